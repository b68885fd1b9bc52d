// SPDX-License-Identifier: GPL-2.0-only
/* What the receiver needs the kernel for: waiting and releasing. */
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>

#include "channel/receive.h"
#include "channel/refill.h"

/* After a spin that finds nothing, at most this many waits go without one. */
#define SPIN_PENALTY_MAX 127U

static void take_releases(struct bslice_channel *channel)
{
	bslice_ring_update(&channel->ring);
	bslice_attachments_drop_released(&channel->attachments);
}

void bslice_channel_notify(struct bslice_channel *channel)
{
	take_releases(channel);
	/* refill_at is set only if a reader may be asleep while a lane has messages. */
	if (READ_ONCE(channel->ring.refill_at) != BSLICE_NONE)
		bslice_refill(channel, false);
}

static u64 load_received(struct bslice_channel *channel)
{
	/* Another thread may be receiving, so this has to come before the head. */
	return smp_load_acquire(&channel->ring.cursor->received);
}

/*
 * Whether another reader has taken the message at @position. If so, senders may have used
 * its room again, and what the caller has seen there means nothing.
 */
bool bslice_channel_cursor_left(struct bslice_channel *channel, u64 position)
{
	/* The cursor must not be older than what the caller saw in the ring. */
	smp_rmb();
	return load_received(channel) != position;
}

/* Returns 0 if a message waits at *@position, else -EAGAIN, -EPIPE, -EBUSY or -EPROTO. */
int bslice_channel_find_message(struct bslice_channel *channel, u64 *position)
{
	u64 received = load_received(channel);
	bool eof = bslice_channel_at_eof(channel) &&
		   /* Barrier I. */
		   !smp_load_acquire(&channel->lanes.busy);
	/* Barrier A. */
	u64 head = smp_load_acquire(&channel->ring.head);

	*position = received;
	if (received > head || !IS_ALIGNED(received, BSLICE_RECORD_SIZE))
		return -EPROTO;
	if (head - received > channel->ring.capacity)
		return bslice_channel_cursor_left(channel, received) ? -EBUSY :
								       -EPROTO;
	if (received < head)
		return 0;
	return eof ? -EPIPE : -EAGAIN;
}

/*
 * As bslice_channel_find_message(), but a message that another reader has taken since the
 * cursor was at @received counts too. Lanes are parked only while the ring is empty, so
 * the caller has to look again before it sleeps.
 */
static int find_since(struct bslice_channel *channel, u64 received)
{
	u64 position;
	int err = bslice_channel_find_message(channel, &position);

	if (err == -EBUSY || (err == -EAGAIN && position != received))
		return 0;
	return err;
}

/* Looks in the lanes too. After -EAGAIN, the ring was empty for the whole call. */
static int look(struct bslice_channel *channel, bool park)
{
	u64 received = load_received(channel);

	bslice_refill(channel, park);
	return find_since(channel, received);
}

/*
 * Spinning pays if the channel has a lane, the last wake-up came from another CPU, and no
 * other task wants this one.
 */
static bool should_spin(struct bslice_channel *channel)
{
	struct bslice_spin *spin = &channel->spin;
	unsigned int skip = READ_ONCE(spin->skip);

	if (!READ_ONCE(channel->lanes.open) || !READ_ONCE(spin->max_ns) ||
	    READ_ONCE(channel->ring.waker_cpu) == raw_smp_processor_id() ||
	    !single_task_running())
		return false;
	if (skip)
		WRITE_ONCE(spin->skip, skip - 1);
	return !skip;
}

static int spin_for_message(struct bslice_channel *channel, u64 timeout_ns)
{
	struct bslice_spin *spin = &channel->spin;
	unsigned int penalty = READ_ONCE(spin->penalty);
	int err = look(channel, false);
	u64 end;

	if (err != -EAGAIN)
		return err;
	end = local_clock() +
	      min_not_zero((u64)READ_ONCE(spin->max_ns), timeout_ns);
	do {
		cpu_relax();
		err = look(channel, false);
	} while (err == -EAGAIN && local_clock() < end &&
		 single_task_running() && !signal_pending(current));
	if (err == -EAGAIN)
		WRITE_ONCE(spin->skip, penalty);
	WRITE_ONCE(spin->penalty,
		   err == -EAGAIN ? min(2 * penalty + 1, SPIN_PENALTY_MAX) :
				    penalty / 2);
	return err;
}

static int sleep_for_message(struct bslice_channel *channel,
			     struct bslice_deadline *deadline)
{
	DEFINE_WAIT(wait);
	unsigned int news;
	u64 received;
	int err;

	for (;;) {
		/* Barrier H. */
		news = smp_load_acquire(&channel->lanes.news);
		received = load_received(channel);
		err = look(channel, true);
		if (err != -EAGAIN)
			return err;
		/* This has the reader's half of barriers C and H. */
		prepare_to_wait(&channel->ring.sleepers, &wait,
				TASK_INTERRUPTIBLE);
		err = find_since(channel, received);
		if (err != -EAGAIN)
			break;
		if (READ_ONCE(channel->lanes.news) == news)
			err = bslice_deadline_sleep(deadline);
		else
			err = bslice_deadline_check(deadline);
		if (err)
			break;
		finish_wait(&channel->ring.sleepers, &wait);
	}
	finish_wait(&channel->ring.sleepers, &wait);
	return err;
}

int bslice_channel_wait(struct bslice_channel *channel,
			struct bslice_deadline *deadline)
{
	int err = -EAGAIN;

	/* An idle receiver lets senders go out of order, so look at their queue again. */
	take_releases(channel);
	if (deadline->nowait)
		return look(channel, false);
	if (should_spin(channel))
		err = spin_for_message(channel, deadline->timeout_ns);
	return err == -EAGAIN ? sleep_for_message(channel, deadline) : err;
}

/* The caller has called poll_wait(), and asks for the events in @wanted. */
__poll_t bslice_channel_poll_messages(struct bslice_channel *channel,
				      __poll_t wanted)
{
	__poll_t events = 0;
	int err;

	bslice_ring_update(&channel->ring);
	/* Barriers C and H. */
	smp_mb();
	if (bslice_channel_at_eof(channel))
		events |= EPOLLHUP;
	err = look(channel, false);
	/* Even with all senders closed, lanes may have messages that wait for room. */
	if (err == -EAGAIN && wanted & (EPOLLIN | EPOLLRDNORM))
		events = 0;
	/* To a reader of a FIFO, a short read with EPOLLHUP means that nothing is left. */
	if (!err && wanted & (EPOLLIN | EPOLLRDNORM))
		events = EPOLLIN | EPOLLRDNORM;
	return err == -EPROTO ? EPOLLERR : events;
}

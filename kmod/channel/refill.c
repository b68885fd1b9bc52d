// SPDX-License-Identifier: GPL-2.0-only
/* When the lanes are drained, and by how much. */
#include <linux/sched/clock.h>
#include <linux/sizes.h>

#include "channel/drain.h"
#include "channel/refill.h"

/* Where senders compete, a drain gives the receiver about this much work. */
#define TURN_NS (25 * NSEC_PER_USEC)
#define TURN_MIN 2

/* Sends by system call may pass lanes that are empty by this much. */
#define DUE_BYTES SZ_32K

/* The receiver has got through the last drain, which shows its pace. */
static unsigned int turn_length(struct bslice_lanes *lanes, u64 now)
{
	u64 took = max_t(s64, now - lanes->drained_at, 1);

	return clamp_t(u64, TURN_NS * lanes->drained / took, TURN_MIN,
		       UINT_MAX);
}

/* Lanes that have more get as much of the ring as system calls do. */
static void count_drain(struct bslice_drain *drain)
{
	struct bslice_lanes *lanes = &drain->channel->lanes;
	struct bslice_ring *ring = &drain->channel->ring;

	lanes->drains++;
	if (lanes->busy)
		WRITE_ONCE(lanes->due,
			   ring->head + (drain->lacked ?
						 ring->head - drain->start :
						 DUE_BYTES));
	bslice_lanes_leave_queue(drain->channel);
}

static void drain_for_receiver(struct bslice_drain *drain, bool park)
{
	struct bslice_channel *channel = drain->channel;
	struct bslice_lanes *lanes = &channel->lanes;
	bool compete = lanes->open > 1 || refcount_read(&channel->ref) > 2;
	u64 now = compete ? local_clock() : 0;

	if (compete)
		drain->left = turn_length(lanes, now);
	/* No lane is parked for being empty while another has messages. */
	if (!park || lanes->busy > 1)
		bslice_drain_turns(drain, false);
	if (park && !drain->moved)
		bslice_drain_turns(drain, true);
	if (!drain->moved)
		return;
	lanes->drained_at = now;
	lanes->drained = drain->moved;
	count_drain(drain);
}

/*
 * Has the receiver notify us at @position, since no sender will while its lane is busy.
 * Returns false if it has passed that already.
 */
static bool refill_at(struct bslice_channel *channel, u64 position)
{
	struct bslice_ring *ring = &channel->ring;

	if (position != ring->refill_at)
		bslice_ring_notify_at(ring, &ring->refill_at, position);
	if (position == BSLICE_NONE)
		return true;
	/* Barrier D. */
	smp_mb();
	bslice_ring_update(ring);
	return READ_ONCE(ring->tail) < position;
}

bool __bslice_refill(struct bslice_channel *channel, bool park)
{
	struct bslice_ring *ring = &channel->ring;
	struct bslice_drain drain;
	u64 again = BSLICE_NONE;
	bool polled, missed, marked, lacked;

	mutex_lock(&channel->send_lock);
	/* With an edge-triggered poll, the receiver may sleep and not tell us. */
	polled = waitqueue_active(&ring->pollers);
	marked = ring->refill_at != BSLICE_NONE;
	lacked = channel->lanes.lacking;
	bslice_drain_init(&drain, channel, bslice_ring_room(ring));
	if (READ_ONCE(ring->cursor->received) == ring->head)
		drain_for_receiver(&drain, park || polled);
	channel->lanes.lacking = drain.lacked && !drain.moved;
	if (channel->lanes.lacking)
		again = ring->head + drain.lacked - ring->capacity;
	else if (polled && channel->lanes.busy)
		again = ring->head;
	missed = !refill_at(channel, again);
	/* Another reader may take what the ring has, and then the caller must look again. */
	if (missed ||
	    (park && channel->lanes.busy && (drain.moved || !drain.lacked)))
		bslice_lanes_add_news(&channel->lanes);
	mutex_unlock(&channel->send_lock);
	bslice_lanes_free(&drain.dead);
	/* Those who slept until the mark have a message now, or perhaps end of file. */
	if (missed || (lacked && drain.moved) ||
	    (marked && !READ_ONCE(channel->lanes.busy) &&
	     bslice_channel_at_eof(channel)))
		bslice_ring_wake_reader(ring);
	return drain.moved;
}

/*
 * Before a send by system call, moves some of what has to go first: what is marked in
 * the sender's own lanes, or else a turn of all lanes if that is due. Without the
 * latter, a flood of calls would keep the receiver from ever running out.
 *
 * The caller holds the send lock, and may use @granted bytes of the ring. Returns the
 * room that its own lanes need next, or 0. It never waits for others' lanes.
 */
u64 bslice_refill_before_send(struct bslice_sender *sender, u64 granted,
			      struct list_head *dead)
{
	struct bslice_channel *channel = sender->channel;
	struct bslice_ring *ring = &channel->ring;
	u64 room = bslice_ring_room(ring),
	    spare = room - min(room, READ_ONCE(ring->reserved));
	struct bslice_drain drain;
	bool more;

	bslice_drain_init(&drain, channel, min(room, max(granted, spare)));
	more = bslice_drain_marked(&drain, sender);
	if (!more && ring->head >= channel->lanes.due) {
		/* A ticket whose room this takes is checked again when its holder comes. */
		bslice_drain_init(&drain, channel, room);
		bslice_drain_turns(&drain, false);
		if (drain.moved || !drain.lacked)
			count_drain(&drain);
		else
			bslice_ring_admit(ring, &channel->lanes.ticket,
					  drain.lacked);
	}
	list_splice(&drain.dead, dead);
	return more ? max_t(u64, drain.lacked, BSLICE_RECORD_SIZE) : 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* When the lanes are drained, and by how much. */
#include <linux/sched/clock.h>
#include <linux/sizes.h>

#include "channel/drain.h"
#include "channel/refill.h"

/* Where senders compete, a drain gives the receiver about this much work. */
#define TURN_NS (25 * NSEC_PER_USEC)
#define TURN_MIN 2

/* After a drain that had enough room, system calls may send this much before the next. */
#define DUE_BYTES SZ_32K

/*
 * Returns how many messages the receiver handles in TURN_NS, going by the time that it
 * took for those of the last drain.
 */
static unsigned int turn_length(struct bslice_lanes *lanes, u64 now)
{
	u64 took = max_t(s64, now - lanes->drained_at, 1);

	return clamp_t(u64, TURN_NS * lanes->drained / took, TURN_MIN,
		       UINT_MAX);
}

/*
 * Sets when the next drain is due. If this one ran out of room, system calls get only as
 * much of the ring before then as the lanes just did.
 */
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
	/* Try all lanes first: empty ones are parked for the sleep only if nothing moved. */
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
 * Asks the receiver to notify us when released reaches @position, since the sender of a
 * busy lane will not. Returns false if released is there already.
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

void __bslice_refill(struct bslice_channel *channel, bool park)
{
	struct bslice_ring *ring = &channel->ring;
	struct bslice_drain drain;
	bool polled, marked, missed;
	u64 again = BSLICE_NONE;

	mutex_lock(&channel->send_lock);
	/* With edge-triggered epoll, the receiver may go to sleep without calling us. */
	polled = waitqueue_active(&ring->pollers);
	/* While there is a mark, a reader may be asleep although lanes are busy. */
	marked = ring->refill_at != BSLICE_NONE;
	bslice_drain_init(&drain, channel, ring->capacity);
	if (READ_ONCE(ring->cursor->received) == ring->head)
		drain_for_receiver(&drain, park || polled);
	if (drain.lacked && !drain.moved)
		again = ring->head + drain.lacked - ring->capacity;
	else if (polled && channel->lanes.busy)
		again = ring->head;
	/*
	 * Only a miss that another drain can make good counts. Otherwise a wrong cursor
	 * would have each poll wake the next, which io_uring repeats without end.
	 */
	missed = !refill_at(channel, again) &&
		 READ_ONCE(ring->cursor->received) == ring->head;
	if (missed)
		bslice_lanes_add_news(&channel->lanes);
	mutex_unlock(&channel->send_lock);
	bslice_lanes_free(&drain.dead);
	/* Readers that slept until the mark have a message now, or perhaps end of file. */
	if (missed || (marked && drain.moved) ||
	    (marked && !READ_ONCE(channel->lanes.busy) &&
	     bslice_channel_at_eof(channel)))
		bslice_ring_wake_reader(ring);
}

/*
 * Before a send by system call, moves some of what has to go first: notices, and what
 * bslice_drain_mark() noted in the sender's own lanes. If none is left, it drains all
 * lanes if that is due. Without that, a flood of system calls would starve the lanes,
 * since the receiver drains them only when it has no message left.
 *
 * The caller holds the send lock, and may use @granted bytes of the ring. Returns the
 * room that the next notice or message of its own needs, or 0 when it may send. It is
 * never made to wait for other senders' lanes.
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

	bslice_drain_init(&drain, channel, max(granted, spare));
	more = bslice_drain_marked(&drain, sender);
	if (!more && ring->head >= channel->lanes.due) {
		/*
		 * This may use room granted to a ticket, whose holder checks again before
		 * it writes.
		 */
		bslice_drain_init(&drain, channel, ring->capacity);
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

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lane: a ring that one sender writes and the module reads.
 *
 * The sender can change any byte of it at any time, so we read each once, check it,
 * and keep our own position. A lane is either busy or parked. Each drain looks for
 * messages in the busy lanes. A parked lane costs nothing, and its sender must call
 * BSLICE_IOC_NOTIFY to make it busy.
 *
 * The barriers pair like this:
 *
 * E. The sender stores a message, and then written with release. We load written
 *    with acquire, and then read the message.
 * F. We read a message, and then store drained with release. The sender loads
 *    drained with acquire, and then overwrites the message.
 * G. The sender stores written, and after a full barrier loads need_notify. We store
 *    need_notify, and after a full barrier load written again. So either we see the
 *    message and do not park the lane, or we are notified.
 * H. Whoever makes a lane busy raises lanes.news with release, and then wakes readers
 *    with barrier C. A reader loads news with acquire, drains, joins the wait queue,
 *    and after a full barrier loads news again. So either it drains again, or it is
 *    woken.
 * I. A drain publishes the head, and then lowers lanes.busy with release. A reader
 *    loads busy with acquire, and then the head. So end of file hides no message.
 * J. We count a lane as busy, and then clear need_notify with release. The sender
 *    loads that with acquire. So its next system call sees the count, with no lock, and
 *    does not overtake the message in the lane.
 */
#ifndef BSLICE_CHANNEL_LANE_H
#define BSLICE_CHANNEL_LANE_H

#include "channel/channel.h"
#include "channel/deadline.h"

struct bslice_lane *bslice_lane_alloc(struct bslice_sender *sender,
				      u64 capacity);
void bslice_lane_close(struct bslice_lane *lane);
int bslice_lane_notify(struct bslice_lane *lane);
int bslice_lane_wait(struct bslice_lane *lane,
		     struct bslice_deadline *deadline);
void bslice_lane_wake(struct bslice_lane *lane);
void bslice_lane_park(struct bslice_lane *lane, struct list_head *dead);
void bslice_lanes_free(struct list_head *dead);
void bslice_lanes_close(struct bslice_channel *channel);

/* Where the sender says that its last message ends. The caller must check the value. */
static inline u64 bslice_lane_written(struct bslice_lane *lane)
{
	if (lane->orphan)
		return lane->end;
	/* Barrier E. */
	return smp_load_acquire(&lane->cursor->written);
}

#endif

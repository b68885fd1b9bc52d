/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_REFILL_H
#define BSLICE_CHANNEL_REFILL_H

#include "channel/channel.h"

void __bslice_refill(struct bslice_channel *channel, bool park);
u64 bslice_refill_before_send(struct bslice_sender *sender, u64 granted,
			      struct list_head *dead);

/*
 * Drains the lanes if the receiver has received all that is in the ring. With @park the
 * caller is about to sleep, so if nothing is moved, the empty lanes are parked, and their
 * senders will wake it.
 */
static inline void bslice_refill(struct bslice_channel *channel, bool park)
{
	if (READ_ONCE(channel->lanes.busy) ||
	    READ_ONCE(channel->ring.refill_at) != BSLICE_NONE)
		__bslice_refill(channel, park);
}

#endif

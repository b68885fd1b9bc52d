/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_REFILL_H
#define BSLICE_CHANNEL_REFILL_H

#include "channel/channel.h"

bool __bslice_refill(struct bslice_channel *channel, bool park);
u64 bslice_refill_before_send(struct bslice_sender *sender, u64 granted,
			      struct list_head *dead);

/*
 * Drains the lanes if the receiver has received all that is in the ring, and returns
 * whether anything was moved. With @park the caller is about to sleep, so if nothing is,
 * the empty lanes are parked, and their senders will wake it.
 */
static inline bool bslice_refill(struct bslice_channel *channel, bool park)
{
	return (READ_ONCE(channel->lanes.busy) ||
		READ_ONCE(channel->ring.refill_at) != BSLICE_NONE) &&
	       __bslice_refill(channel, park);
}

#endif

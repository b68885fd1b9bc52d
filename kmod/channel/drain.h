/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_DRAIN_H
#define BSLICE_CHANNEL_DRAIN_H

#include "channel/lane.h"
#include "simd/simd.h"

/* One visit to the lanes, all of it under the send lock. */
struct bslice_drain {
	struct bslice_channel *channel;
	/* The head may not pass @limit, nor @enough except with the first message. */
	u64 start, enough, limit;
	/* The messages that may yet be moved, and those that were. */
	unsigned int left, moved;
	/* The length of those from the lane that it is at. */
	u64 bytes;
	/* The least room that a message found lacking, or 0. */
	u64 lacked;
	struct bslice_simd simd;
	/* For bslice_lanes_free(), after the lock is dropped. */
	struct list_head dead;
};

void bslice_drain_init(struct bslice_drain *drain,
		       struct bslice_channel *channel, u64 room);
void bslice_drain_turns(struct bslice_drain *drain, bool park);
void bslice_drain_mark(struct bslice_sender *sender);
bool bslice_drain_marked(struct bslice_drain *drain,
			 struct bslice_sender *sender);

#endif

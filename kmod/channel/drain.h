/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_DRAIN_H
#define BSLICE_CHANNEL_DRAIN_H

#include "channel/lane.h"
#include "simd/simd.h"

/* One pass that moves messages from lanes into the ring, all of it under the send lock. */
struct bslice_drain {
	struct bslice_channel *channel;
	/*
	 * The head at the start. It may never pass @limit. Only the drain's first message
	 * may take it past @enough.
	 */
	u64 start, enough, limit;
	/* The messages that may yet be moved, and those that were. */
	unsigned int left, moved;
	/* The total length of the messages moved from the current lane. */
	u64 bytes;
	/* The size in the ring of the smallest message or notice that did not fit, or 0. */
	u64 lacked;
	struct bslice_simd simd;
	/* For bslice_lanes_free(), after the lock is dropped. */
	struct list_head dead;
};

void bslice_drain_init(struct bslice_drain *drain,
		       struct bslice_channel *channel, u64 most);
void bslice_drain_turns(struct bslice_drain *drain, bool park);
void bslice_drain_mark(struct bslice_sender *sender);
bool bslice_drain_marked(struct bslice_drain *drain,
			 struct bslice_sender *sender);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_SEND_H
#define BSLICE_CHANNEL_SEND_H

#include "channel/channel.h"
#include "channel/deadline.h"

/* One system call's sending, of any number of messages. */
struct bslice_send {
	struct bslice_sender *sender;
	struct bslice_deadline deadline;
	/* The bytes sent since the receiver was last woken. */
	u64 unannounced;
	/* Set on -EILSEQ. */
	u64 first_invalid;
};

int bslice_send_small(struct bslice_send *send, const void __user *from,
		      u64 len, u64 tag);
int bslice_send_parts(struct bslice_send *send, struct bslice_operand *parts,
		      size_t count, u64 tag);
int bslice_send_converted(struct bslice_send *send,
			  struct bslice_operand *parts, size_t count, u64 tag,
			  u32 rights);
int bslice_send_handle(struct bslice_send *send, struct bslice_handle *handle,
		       u64 tag);

/*
 * A batch wakes the receiver once, and not for each message. Call this at the end,
 * and before anything that can wait or take long.
 */
static inline void bslice_send_announce(struct bslice_send *send)
{
	if (send->unannounced)
		bslice_ring_wake_reader(&send->sender->channel->ring);
	send->unannounced = 0;
}

#endif

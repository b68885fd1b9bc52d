/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_SEND_H
#define BSLICE_CHANNEL_SEND_H

#include "channel/channel.h"
#include "channel/deadline.h"
#include "yield.h"

/* One system call's sending, of any number of messages. */
struct bslice_send {
	struct bslice_sender *sender;
	struct bslice_deadline deadline;
	/* The bytes sent since the receiver was last woken. */
	u64 unannounced;
	/* What was in the sender's lanes has been marked, and has been moved. */
	bool marked, flushed;
	/* Set on -EILSEQ. */
	u64 first_invalid;
};

int bslice_send_small(struct bslice_send *send, const void __user *from,
		      u64 len, u64 tag);
int bslice_send_copy(struct bslice_send *send, struct bslice_operand *parts,
		     size_t count, u64 len, u64 tag);
int bslice_send_attachment(struct bslice_send *send,
			   struct bslice_attachment *attachment, u64 len,
			   u64 tag, const struct bslice_facts *facts);

static inline int bslice_send_check_valid(struct bslice_send *send,
					  const struct bslice_facts *facts)
{
	if (!(send->sender->channel->options & BSLICE_CHANNEL_VALID_ONLY) ||
	    facts->valid)
		return 0;
	send->first_invalid = facts->first_invalid;
	return -EILSEQ;
}

/*
 * A source that will not stay in memory is copied before the send waits. Threads could
 * pile such copies up, so a send-only sender has one at a time.
 */
static inline int bslice_copy_begin(struct bslice_sender *sender)
{
	return sender->send_only && atomic_xchg(&sender->copying, 1) ? -ENOMEM :
								       0;
}

static inline void bslice_copy_end(struct bslice_sender *sender)
{
	atomic_set(&sender->copying, 0);
}

/* Whether the caller will try again at once. One that is being stopped will not. */
static inline bool bslice_is_expected_back(int err)
{
	if (err == -EINTR || err == -ERESTARTSYS || err == -ERESTARTNOHAND)
		return !fatal_signal_pending(current) &&
		       !bslice_pause_pending();
	return err == -ETIMEDOUT;
}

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

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_SEND_H
#define BSLICE_CHANNEL_SEND_H

#include "channel/channel.h"
#include "channel/deadline.h"
#include "yield.h"

/* The state of one system call, which may send many messages. */
struct bslice_send {
	struct bslice_sender *sender;
	struct bslice_deadline deadline;
	/* The bytes of the ring that were filled since the receiver was last woken. */
	u64 unannounced;
	/* The ends of the sender's lanes have been noted; the lanes are drained that far. */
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
 * If a message's pages are absent again after being faulted in, the send makes a private
 * copy, and keeps it while it waits. Many threads could pile such copies up, so a
 * send-only sender may have only one at a time.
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

/*
 * Whether a call that fails with @err is likely to be repeated at once, and so keeps its
 * place in the queue. A task that is being stopped or killed loses it.
 */
static inline bool bslice_is_expected_back(int err)
{
	if (err == -EINTR || err == -ERESTARTSYS || err == -ERESTARTNOHAND)
		return !fatal_signal_pending(current) &&
		       !bslice_pause_pending();
	return err == -ETIMEDOUT;
}

/*
 * Wakes the receiver, which a batch does not do for each message. Call this at the end,
 * and before anything that can wait or take long.
 */
static inline void bslice_send_announce(struct bslice_send *send)
{
	if (send->unannounced)
		bslice_ring_wake_reader(&send->sender->channel->ring);
	send->unannounced = 0;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_CHANNEL_H
#define BSLICE_CHANNEL_CHANNEL_H

#include "channel/attachments.h"

/* Fields with no note are constant. */
struct bslice_channel {
	/* One for the receiver, and one for each struct bslice_sender. */
	refcount_t ref;
	kuid_t user;
	u64 id;
	u32 options;
	u64 max_len;
	u64 max_copy;
	/*
	 * Lets one sender at a time write at the head. User memory is touched
	 * under it only with page faults disabled, and nothing is allocated.
	 */
	struct mutex send_lock;
	struct bslice_ring ring;
	struct bslice_attachments attachments;
	/* Lets one read() or one taking of an attachment run at a time. */
	struct mutex receive_lock;
	/* Under that lock: read() has given @read_len bytes of the message at @read_at. */
	u64 read_at, read_len;
	/* BSLICE_OPTION_BYTE_STREAM, which can change at any time. */
	bool byte_stream;
	/* The number of sending handles. */
	atomic_long_t senders;
	/* Set after @senders first rises. Until then there is no end of file. */
	bool had_senders;
};

/*
 * What a sending handle shares with its copies. They have one ticket between them,
 * so that making copies buys no more places in the queue.
 */
struct bslice_sender {
	refcount_t ref;
	struct bslice_channel *channel;
	kuid_t user;
	u64 badge;
	struct bslice_ticket ticket;
	struct bslice_request request;
};

struct bslice_channel *bslice_channel_alloc(u32 options, u64 capacity,
					    u64 max_len);
void bslice_channel_close(struct bslice_channel *channel);
struct bslice_sender *bslice_sender_alloc(struct bslice_channel *channel,
					  u64 badge);
struct bslice_sender *bslice_sender_get(struct bslice_sender *sender);
void bslice_sender_put(struct bslice_sender *sender);
bool bslice_channel_at_eof(struct bslice_channel *channel);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_CHANNEL_H
#define BSLICE_CHANNEL_CHANNEL_H

#include "channel/attachments.h"

/* What a channel knows of its lanes. It is written under the send lock. */
struct bslice_lanes {
	/* The senders that have busy lanes, in the order of their turns. */
	struct list_head senders;
	/* The lanes that exist, and those of them that are busy. */
	unsigned int open, busy;
	/* Rises when a drain could find more than the last one did. */
	unsigned int news;
	/* The head at which a send has to give the lanes a turn, or BSLICE_NONE. */
	u64 due;
	/* Has room set aside for a message that lacks it while calls flood the ring. */
	struct bslice_ticket ticket;
	/* The drains so far, and when the last one moved how many messages. */
	u64 drains, drained_at;
	unsigned int drained;
	/* The sender that had the last turn is first, and goes to the back. */
	bool rotate;
	/* The receiver's last drain lacked room, so readers may sleep until a release. */
	bool lacking;
	bool closed;
};

/* How long a receiver spins before it sleeps. No lock guards these hints. */
struct bslice_spin {
	unsigned int max_ns;
	/* The waits that go without a spin after the next failure, and those still left. */
	unsigned int penalty, skip;
};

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
	 * Lets one sender, or one drain of the lanes, write at the head. User memory is touched
	 * under it only with page faults disabled, and nothing is allocated.
	 */
	struct mutex send_lock;
	struct bslice_ring ring;
	struct bslice_lanes lanes;
	struct bslice_spin spin;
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
 * What a sending handle shares with its copies. They have one ticket and one
 * turn between them, so that making copies or lanes buys no more.
 */
struct bslice_sender {
	refcount_t ref;
	struct bslice_channel *channel;
	kuid_t user;
	u64 badge;
	struct bslice_ticket ticket;
	struct bslice_request request;
	/* The rest is written under the send lock. @node is in the channel's lanes. */
	struct list_head node;
	struct list_head busy_lanes;
	unsigned int lanes, busy;
	/* A send was refused for lack of room in a lane, so it does not poll ready. */
	bool lane_full;
};

struct bslice_channel *bslice_channel_alloc(u32 options, u64 capacity,
					    u64 max_len);
void bslice_channel_close(struct bslice_channel *channel);
struct bslice_sender *bslice_sender_alloc(struct bslice_channel *channel,
					  u64 badge);
struct bslice_sender *bslice_sender_get(struct bslice_sender *sender);
void bslice_sender_unref(struct bslice_sender *sender);
void bslice_sender_put(struct bslice_sender *sender);
bool bslice_channel_at_eof(struct bslice_channel *channel);

static inline void bslice_lanes_leave_queue(struct bslice_channel *channel)
{
	/* The ticket joins and leaves only under the send lock, which the caller holds. */
	if (data_race(bslice_ticket_queued(&channel->lanes.ticket)))
		bslice_ring_leave(&channel->ring, &channel->lanes.ticket);
}

#endif

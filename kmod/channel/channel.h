/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_CHANNEL_H
#define BSLICE_CHANNEL_CHANNEL_H

#include "channel/attachments.h"

/* What a channel knows of its lanes. It is written under the send lock. */
struct bslice_lanes {
	/* The senders that have busy lanes, in the order of their turns. */
	struct list_head senders;
	/* The badges whose notices wait for a drain. */
	struct list_head gone;
	/* The lanes that exist, and the busy lanes and waiting notices. */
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

/* What fdinfo shows of a sender, or of all of them. */
struct bslice_traffic {
	/* Written under the send lock. */
	u64 messages, bytes;
	/* The sends that found no room or memory, and those that sleep now. */
	atomic_long_t waits;
	atomic_t waiting;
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
	/* Under the send lock: the badges that have handles, by value. */
	struct rb_root badges;
	/* The badges that exist, and so could yet give a notice. */
	atomic_long_t live_badges;
	/* BSLICE_OPTION_NOTICES, which can change at any time. */
	bool notices;
	struct bslice_traffic traffic;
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
	/* As its handles. Constant once the first is installed. */
	bool send_only;
	/* It holds @owner, and is on its list by @badge_node, under the send lock. */
	struct bslice_badge *owner;
	struct list_head badge_node;
	struct bslice_traffic traffic;
	struct bslice_ticket ticket;
	struct bslice_request request;
	/* 1 while a send-only send holds a copy of its source that no bound counts. */
	atomic_t copying;
	/* The rest is written under the send lock. @node is in the channel's lanes. */
	struct list_head node;
	struct list_head busy_lanes;
	unsigned int lanes, busy;
	/* A send was refused for lack of room in a lane, so it does not poll ready. */
	bool lane_full;
	/* The receiver has cut it off. Those who wait peek at this. */
	bool cut_off;
	/* A lane has reached userspace. This is set with no lock, while @lanes counts it. */
	bool had_lane;
};

/* channel/lane.h has the protocol. */
struct bslice_lane {
	/* These are constant. The lane holds a reference to @sender. */
	struct bslice_sender *sender;
	kuid_t user;
	struct bslice_array *array;
	struct bslice_array *cursor_page;
	struct bslice_lane_cursor *cursor;
	u64 capacity, max_len;
	/* Those who wait for room in it. */
	wait_queue_head_t wait;

	/* The rest is under the channel's send lock. @node is empty while it is parked. */
	struct list_head node;
	/* Where the next message starts. */
	u64 tail;
	/* Where a send by system call found it to end, and so has to drain it to. */
	u64 flush_to;
	/* The channel's count of drains when it last had a message. */
	u64 active_at;
	/* Its handle is closed, at position @end. Parking it frees it. */
	bool orphan;
	u64 end;
	/* Somebody waits for room. Those who sleep peek at this. */
	bool full;
	/* It held garbage, and is parked for good. */
	bool broken;
};

struct bslice_channel *bslice_channel_alloc(u32 options, u64 capacity,
					    u64 max_len);
void bslice_channel_close(struct bslice_channel *channel);
void bslice_channel_put(struct bslice_channel *channel);
bool bslice_channel_at_eof(struct bslice_channel *channel);

/* The caller of these three holds the send lock. */
static inline void bslice_lanes_add_news(struct bslice_lanes *lanes)
{
	/* Barrier H. */
	smp_store_release(&lanes->news, lanes->news + 1);
}

static inline void bslice_lanes_leave_queue(struct bslice_channel *channel)
{
	/* The ticket joins and leaves only under that lock. */
	if (data_race(bslice_ticket_queued(&channel->lanes.ticket)))
		bslice_ring_leave(&channel->ring, &channel->lanes.ticket);
}

/* A busy lane or a notice is done with. */
static inline void bslice_lanes_one_less(struct bslice_channel *channel)
{
	struct bslice_lanes *lanes = &channel->lanes;

	/* Barrier I. */
	smp_store_release(&lanes->busy, lanes->busy - 1);
	if (lanes->busy)
		return;
	WRITE_ONCE(lanes->due, BSLICE_NONE);
	bslice_lanes_leave_queue(channel);
}

#endif

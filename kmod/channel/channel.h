/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_CHANNEL_H
#define BSLICE_CHANNEL_CHANNEL_H

#include "channel/attachments.h"

/*
 * The state of a channel's lanes. It is written under the send lock. A drain is one pass
 * that moves messages from lanes into the ring. It visits only the busy lanes: see
 * channel/lane.h. It also writes the notices, which are the records that tell the
 * receiver that the last sender with a badge has closed.
 */
struct bslice_lanes {
	/* The senders that have busy lanes, in the order of their turns. */
	struct list_head senders;
	/* The badges whose notices wait for a drain. */
	struct list_head gone;
	/* @open counts all lanes. @busy counts the busy lanes and the badges on @gone. */
	unsigned int open, busy;
	/* Rises whenever a drain may have new work. A reader checks it before it sleeps. */
	unsigned int news;
	/* Once the ring's head reaches this, a send first drains the lanes. Or BSLICE_NONE. */
	u64 due;
	/* Queues for room on behalf of the lanes, while system calls keep the ring full. */
	struct bslice_ticket ticket;
	/* The number of drains; the time of the receiver's last, and the messages it moved. */
	u64 drains, drained_at;
	unsigned int drained;
	/* The first of @senders has had its turn, so the next drain moves it to the back. */
	bool rotate;
	bool closed;
};

/* How long a receiver spins before it sleeps. No lock guards these hints. */
struct bslice_spin {
	unsigned int max_ns;
	/* How many waits will not spin after the next vain spin, and how many are left now. */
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

/* The embedded structs describe their own locking. Other fields with no note are constant. */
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
 * What a sending handle shares with its copies. They have one place in the queue for room
 * and one turn in a drain between them, so that making copies or lanes gains nothing.
 */
struct bslice_sender {
	refcount_t ref;
	struct bslice_channel *channel;
	kuid_t user;
	u64 badge;
	/* The same as in each of its handles. Constant once the first is installed. */
	bool send_only;
	/* Its badge, and its entry in that badge's list of senders, under the send lock. */
	struct bslice_badge *owner;
	struct list_head badge_node;
	struct bslice_traffic traffic;
	struct bslice_ticket ticket;
	struct bslice_request request;
	/* 1 while a send-only sender has a private copy of a message, outside the budget. */
	atomic_t copying;
	/* The rest is written under the send lock. @node is in the channel's lanes. */
	struct list_head node;
	struct list_head busy_lanes;
	unsigned int lanes, busy;
	/*
	 * A wait that may give up has found a lane full, so the sender does not poll
	 * POLLOUT.
	 */
	bool lane_full;
	/* The receiver has cut it off. Waiters read this without the lock. */
	bool cut_off;
	/*
	 * Userspace has been given a lane. Set with no lock, while @lanes still counts
	 * that lane.
	 */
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
	/* The tasks that wait for room in the lane. */
	wait_queue_head_t wait;

	/* The rest is under the channel's send lock. @node is empty while it is parked. */
	struct list_head node;
	/* Where the next message starts. */
	u64 tail;
	/*
	 * The lane's end when a send by system call began. That send first drains it to
	 * here.
	 */
	u64 flush_to;
	/* The channel's count of drains when the lane last had a message, or became busy. */
	u64 active_at;
	/* Its handle was closed, with messages up to @end. It is freed when it is parked. */
	bool orphan;
	u64 end;
	/* Its sender waits for room. Sleepers read this without the lock. */
	bool full;
	/* It had a bad position, length or text, and stays parked. */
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

/* Call this after parking a lane or removing a notice. */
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

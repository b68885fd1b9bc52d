/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A ring of messages that the kernel writes and one receiver reads.
 *
 * Positions count bytes, and tail <= released <= received <= head = sent. They only
 * rise, except that a receiver which takes over may set received back to released. The
 * module keeps head and tail for itself, and shows head as cursor->sent. The receiver
 * writes cursor->received and cursor->released, so we trust neither.
 *
 * The barriers pair like this:
 *
 * A. A sender stores a message, and then sent with release. The receiver loads
 *    sent with acquire, and then reads the message.
 * B. The receiver reads a message, and then stores released with release. We load
 *    released with acquire, and then overwrite the message. tail passes that on to
 *    other senders, with a release and an acquire of its own.
 * C. A sender stores sent, and after a full barrier looks for a sleeping reader. A
 *    reader joins the wait queue, and after a full barrier loads head. So either
 *    the reader sees the message, or it is woken.
 * D. We store notify_at, and after a full barrier load released again. The
 *    receiver stores released, and after a full barrier loads notify_at. So either
 *    we see the room, or we are notified of it.
 *
 * channel/lane.h lists the barriers of lanes.
 */
#ifndef BSLICE_CHANNEL_RING_H
#define BSLICE_CHANNEL_RING_H

#include <linux/bslice.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "memory/array.h"

#define BSLICE_RECORD_SIZE sizeof(struct bslice_record)

struct bslice_ring {
	/* These four are constant. The array wraps round at its end. */
	struct bslice_array *array;
	struct bslice_array *cursor_page;
	struct bslice_cursor *cursor;
	u64 capacity;
	/* Messages shorter than this get room for a NUL. It can change at any time. */
	u64 pad_below;
	/* Written under the channel's send lock. */
	u64 head;
	/* Those who poll the receiver, and those who sleep in a call on it. */
	wait_queue_head_t pollers, sleepers;
	/* The CPU that last woke a sleeper, or -1. It is only a hint. */
	int waker_cpu;

	/* Guards the rest. @tail, @reserved and @refill_at are also read without it. */
	spinlock_t lock;
	u64 tail;
	/* A queued ticket is on one of these two. @waiting is in order of arrival. */
	struct list_head granted;
	struct list_head waiting;
	/* The waiting tickets that are not ready. */
	struct list_head unready;
	/* Tickets that were ever polled, queued or not. Closing wakes their pollers. */
	struct list_head polled;
	/* The sum of the sizes of all tickets, and of the granted ones. */
	u64 reserved;
	u64 promised;
	/* How many of the granted tickets belong to a task that waits in a call. */
	unsigned int granted_tasks;
	/*
	 * The receiver has to notify us when released reaches this, so that we drop an
	 * attachment. BSLICE_NONE if there is no need.
	 */
	u64 drop_at;
	/* The same, so that we drain the lanes. It is written under the send lock too. */
	u64 refill_at;
	/* After a tick, wakes senders whose message fits but whose wake-up was put off. */
	struct delayed_work overdue;
	/* Set under the send lock too. From then on the arrays may be freed at any time. */
	bool closed;
};

void *bslice_ring_alloc_arrays(u64 capacity, struct bslice_array **ring,
			       struct bslice_array **cursor_page);
int bslice_ring_init(struct bslice_ring *ring, u64 capacity);
void bslice_ring_destroy(struct bslice_ring *ring);
void bslice_ring_wake_reader(struct bslice_ring *ring);
void bslice_ring_wake_all(struct bslice_ring *ring);
u64 bslice_ring_queued(struct bslice_ring *ring);

/*
 * The room that a copied message of @len bytes takes. Call this once for each message,
 * since pad_below can change.
 */
static inline u64 bslice_record_size(const struct bslice_ring *ring, u64 len)
{
	return ALIGN(BSLICE_RECORD_SIZE + len +
			     (len < READ_ONCE(ring->pad_below)),
		     BSLICE_RECORD_SIZE);
}

/* Stores a NUL after the message at @position, if its @size leaves room. */
static inline void bslice_ring_terminate(struct bslice_ring *ring, u64 position,
					 u64 size, u64 len)
{
	u8 *end;

	if (size == BSLICE_RECORD_SIZE + len)
		return;
	bslice_array_bytes(ring->array, position + BSLICE_RECORD_SIZE + len,
			   &end);
	*end = 0;
}

/* The bytes that are known to be free. The caller holds the send lock. */
static inline u64 bslice_ring_room(struct bslice_ring *ring)
{
	/* Barrier B. */
	return smp_load_acquire(&ring->tail) + ring->capacity - ring->head;
}

/* Whether @size bytes are known to be free, beyond what the tickets need. */
static inline bool bslice_ring_has_room(struct bslice_ring *ring, u64 size)
{
	return READ_ONCE(ring->reserved) + size <= bslice_ring_room(ring);
}

/* A record is aligned to its own size, so it never straddles a page. */
static inline struct bslice_record *bslice_ring_record(struct bslice_ring *ring,
						       u64 position)
{
	u8 *bytes;

	bslice_array_bytes(ring->array, position, &bytes);
	return (struct bslice_record *)bytes;
}

/* Fills in all but the facts. */
static inline void bslice_record_fill(struct bslice_record *record, u32 size,
				      u32 attached, u64 len, u64 tag, u64 badge)
{
	record->size = size;
	record->attached = attached;
	record->len = len;
	record->tag = tag;
	record->badge = badge;
	record->flags = 0;
}

/* Delivers the @size bytes of messages at head. The caller holds the send lock. */
static inline void bslice_ring_publish(struct bslice_ring *ring, u64 size)
{
	u64 head = ring->head + size;

	/* Barrier A, for read(). It comes first, since sent must not be ahead of it. */
	smp_store_release(&ring->head, head);
	/* Barrier A. */
	smp_store_release(&ring->cursor->sent, head);
}

#endif

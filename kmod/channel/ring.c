// SPDX-License-Identifier: GPL-2.0-only
/* A ring's memory, and waking its receiver. */
#include <linux/poll.h>

#include "channel/ring.h"

int bslice_ring_init(struct bslice_ring *ring, u64 capacity)
{
	u8 *cursor;

	*ring = (struct bslice_ring){ .capacity = capacity,
				      .drop_at = BSLICE_NONE };
	init_waitqueue_head(&ring->readers);
	bslice_nap_init(&ring->nap);
	spin_lock_init(&ring->lock);
	INIT_LIST_HEAD(&ring->granted);
	INIT_LIST_HEAD(&ring->waiting);
	INIT_LIST_HEAD(&ring->unready);
	INIT_LIST_HEAD(&ring->polled);

	ring->array = bslice_array_alloc_ring(capacity);
	if (IS_ERR(ring->array))
		return PTR_ERR(ring->array);
	ring->cursor_page = bslice_array_alloc(PAGE_SIZE);
	if (IS_ERR(ring->cursor_page)) {
		bslice_array_put(ring->array, false);
		return PTR_ERR(ring->cursor_page);
	}
	bslice_array_bytes(ring->cursor_page, 0, &cursor);
	ring->cursor = (struct bslice_cursor *)cursor;
	ring->cursor->notify_at = BSLICE_NONE;
	return 0;
}

/* The ring is closed, and no sender is writing to it. */
void bslice_ring_destroy(struct bslice_ring *ring)
{
	bslice_array_put(ring->cursor_page, false);
	bslice_array_put(ring->array, false);
}

static bool is_crowded(struct bslice_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail) >=
	       ring->capacity / 2;
}

void bslice_ring_wake_reader(struct bslice_ring *ring)
{
	if (bslice_napping(&ring->nap))
		bslice_nap_count_send(&ring->nap, is_crowded(ring));
	/* This has the sender's half of barrier C. */
	if (!wq_has_sleeper(&ring->readers))
		return;
	bslice_nap_count_wake_up(&ring->nap);
	wake_up_interruptible_sync_poll(&ring->readers, EPOLLIN | EPOLLRDNORM);
}

/* The bytes that are not released. The caller holds the receiver. It wakes nobody. */
u64 bslice_ring_queued(struct bslice_ring *ring)
{
	u64 released = READ_ONCE(ring->cursor->released);
	/* The tail must not be newer than the head. */
	u64 tail = smp_load_acquire(&ring->tail), head = READ_ONCE(ring->head);

	return head - (released > head ? tail : max(tail, released));
}

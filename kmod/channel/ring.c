// SPDX-License-Identifier: GPL-2.0-only
/* A ring's memory, and waking its receiver. */
#include "channel/ring.h"

/*
 * Allocates the memory of a ring or a lane, and returns the address of its cursor page.
 * On failure it returns an ERR_PTR, and sets neither array.
 */
void *bslice_ring_alloc_arrays(u64 capacity, struct bslice_array **ring,
			       struct bslice_array **cursor_page)
{
	struct bslice_array *page, *array = bslice_array_alloc_ring(capacity);

	if (IS_ERR(array))
		return array;
	page = bslice_array_alloc(PAGE_SIZE);
	if (IS_ERR(page)) {
		bslice_array_put(array, false);
		return page;
	}
	*ring = array;
	*cursor_page = page;
	return page_address(bslice_array_page(page, 0));
}

int bslice_ring_init(struct bslice_ring *ring, u64 capacity)
{
	*ring = (struct bslice_ring){ .capacity = capacity,
				      .drop_at = BSLICE_NONE,
				      .refill_at = BSLICE_NONE,
				      .waker_cpu = -1 };
	init_waitqueue_head(&ring->pollers);
	init_waitqueue_head(&ring->sleepers);
	spin_lock_init(&ring->lock);

	ring->cursor = bslice_ring_alloc_arrays(capacity, &ring->array,
						&ring->cursor_page);
	if (IS_ERR(ring->cursor))
		return PTR_ERR(ring->cursor);
	ring->cursor->notify_at = BSLICE_NONE;
	return 0;
}

/* The ring is closed, and no sender is writing to it. */
void bslice_ring_destroy(struct bslice_ring *ring)
{
	bslice_array_put(ring->cursor_page, false);
	bslice_array_put(ring->array, false);
}

/* Call this when the ring or a lane has something new for the receiver. */
void bslice_ring_wake_reader(struct bslice_ring *ring)
{
	/* This has the sender's half of barrier C. */
	if (wq_has_sleeper(&ring->sleepers)) {
		WRITE_ONCE(ring->waker_cpu, raw_smp_processor_id());
		wake_up_interruptible_sync(&ring->sleepers);
	}
	/* Pass no poll mask, so that io_uring calls ->poll again, which drains the lanes. */
	if (waitqueue_active(&ring->pollers))
		wake_up_interruptible_sync(&ring->pollers);
}

/* Call this when the channel may have reached end of file. */
void bslice_ring_wake_all(struct bslice_ring *ring)
{
	wake_up_interruptible_all(&ring->sleepers);
	wake_up_interruptible_all(&ring->pollers);
}

/*
 * Returns the bytes that are not released, and wakes nobody. The caller has a reference
 * to the receiver, so the cursor page exists.
 */
u64 bslice_ring_queued(struct bslice_ring *ring)
{
	u64 released = READ_ONCE(ring->cursor->released);
	/* The tail must not be newer than the head. */
	u64 tail = smp_load_acquire(&ring->tail), head = READ_ONCE(ring->head);

	/* Senders may have gone round the ring between the loads. */
	return min(head - (released > head ? tail : max(tail, released)),
		   ring->capacity);
}

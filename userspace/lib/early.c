// SPDX-License-Identifier: MIT
/*
 * Releasing out of order. The cursor can only say "all up to here", so a message is
 * marked, and the cursor passes it once all before it are released or marked.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "early.h"

#define SLOT sizeof(struct bslice_record)
#define WORD_BITS 64

int bslice__early_init(struct early *early, size_t capacity)
{
	*early = (struct early){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.marks = calloc(howmany(capacity / SLOT, WORD_BITS),
				sizeof(*early->marks)),
	};
	return early->marks ? 0 : -ENOMEM;
}

/*
 * The ring is divided into slots of SLOT bytes. A message is marked by the bit of its
 * last slot.
 */
static size_t slot_before(const struct ring *ring, uint64_t end)
{
	return ((end - SLOT) & ring->mask) / SLOT;
}

static bool is_marked(const struct early *early, size_t slot)
{
	return early->marks[slot / WORD_BITS] >> slot % WORD_BITS & 1;
}

static void set_count(struct early *early, size_t count)
{
	/* Pairs with needs_sweep(). */
	__atomic_store_n(&early->count, count, __ATOMIC_SEQ_CST);
}

static uint64_t load_released(const struct ring *ring)
{
	return __atomic_load_n(&ring->cursor->released, __ATOMIC_SEQ_CST);
}

/* Clears the marks that the cursor has passed. The bits of a ring fill whole words. */
static void forget_to(struct early *early, const struct ring *ring,
		      uint64_t released)
{
	size_t left = MIN(released - early->swept, ring->mask + 1) / SLOT;
	size_t slot = (early->swept & ring->mask) / SLOT, count = early->count;

	while (left && count) {
		size_t shift = slot % WORD_BITS;
		size_t bits = MIN(left, WORD_BITS - shift);
		uint64_t *word = &early->marks[slot / WORD_BITS];
		uint64_t run = UINT64_MAX >> (WORD_BITS - bits);
		uint64_t gone = *word & run << shift;

		count -= __builtin_popcountll(gone);
		*word ^= gone;
		left -= bits;
		slot = (slot + bits) & ring->mask / SLOT;
	}
	if (count != early->count)
		set_count(early, count);
	early->swept = released;
}

/*
 * Returns the end of the run of marked messages that starts at @position. While a mark is
 * left, the record there has been received, and can be read. If another thread moves the
 * cursor meanwhile the result may be wrong, and the caller's compare-and-swap fails.
 */
static uint64_t skip_marked(const struct early *early, const struct ring *ring,
			    uint64_t position)
{
	for (size_t left = early->count; left; left--) {
		uint64_t end = position + record_at(ring, position)->size;

		if (!is_marked(early, slot_before(ring, end)))
			break;
		position = end;
	}
	return position;
}

static uint64_t sweep_and_unlock(struct early *early, const struct ring *ring)
{
	__u64 released = load_released(ring);
	uint64_t end;

	for (;;) {
		forget_to(early, ring, released);
		end = skip_marked(early, ring, released);
		if (end == released)
			break;
		/* bslice_receiver_release() moves it without the lock. */
		if (__atomic_compare_exchange_n(
			    &ring->cursor->released, &released, end, false,
			    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			released = end;
	}
	pthread_mutex_unlock(&early->lock);
	return end;
}

/* Moves the cursor's released past what is marked, and returns it. */
uint64_t bslice__early_sweep(struct early *early, const struct ring *ring)
{
	pthread_mutex_lock(&early->lock);
	return sweep_and_unlock(early, ring);
}

/* The same, after marking the message that ends at @end. */
uint64_t bslice__early_add(struct early *early, const struct ring *ring,
			   uint64_t end)
{
	size_t slot = slot_before(ring, end);

	pthread_mutex_lock(&early->lock);
	forget_to(early, ring, load_released(ring));
	if (end > early->swept && !is_marked(early, slot)) {
		early->marks[slot / WORD_BITS] |= 1ULL << slot % WORD_BITS;
		set_count(early, early->count + 1);
	}
	return sweep_and_unlock(early, ring);
}

/* Whether the message that ends at @end is released, in order or not. */
bool bslice__early_has(struct early *early, const struct ring *ring,
		       uint64_t end)
{
	bool marked = false;

	if (needs_sweep(early)) {
		pthread_mutex_lock(&early->lock);
		marked = is_marked(early, slot_before(ring, end));
		pthread_mutex_unlock(&early->lock);
	}
	return marked || end <= load_released(ring);
}

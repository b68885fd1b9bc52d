/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_EARLY_H
#define BSLICE_LIB_EARLY_H

#include <pthread.h>

#include <bslice.h>

/* A receiver's mappings. They are constant. */
struct ring {
	struct bslice_cursor *cursor;
	const uint8_t *bytes;
	size_t mask; /* the capacity less 1 */
};

/* The messages that were released while one before them was still held. */
struct early {
	/* Guards the rest, but @count is also read without it. */
	pthread_mutex_t lock;
	size_t count;
	/* A bit for each place in the ring where a message can end. */
	uint64_t *marks;
	/* Every marked message ends after this position, by at most the ring's capacity. */
	uint64_t swept;
};

int bslice__early_init(struct early *early, size_t capacity);
bool bslice__early_has(struct early *early, const struct ring *ring,
		       uint64_t end);
uint64_t bslice__early_add(struct early *early, const struct ring *ring,
			   uint64_t end);
uint64_t bslice__early_sweep(struct early *early, const struct ring *ring);

/*
 * Call this after moving the cursor's released. bslice__early_add() stores count and
 * then loads released. We do the reverse, so one of us sees the other's store.
 */
static inline bool needs_sweep(const struct early *early)
{
	return __atomic_load_n(&early->count, __ATOMIC_SEQ_CST);
}

static inline const struct bslice_record *record_at(const struct ring *ring,
						    uint64_t position)
{
	return (const void *)(ring->bytes + (position & ring->mask));
}

#endif

// SPDX-License-Identifier: MIT
/*
 * A pool keeps its idle slices in a ring, in the order that they were put. A
 * get takes the newest, which is warmest, and a trim takes the oldest.
 */
#include <stdlib.h>

#include "buf.h"
#include "clock.h"
#include "fork.h"

struct idle_slice {
	struct bslice_buf buf;
	uint64_t since_ms;
};

struct bslice_pool {
	size_t cap;
	unsigned int idle_ms;

	/* Guards the fields below. It is dropped to make or close a slice. */
	struct fork_mutex lock;
	struct idle_slice *ring;
	size_t ring_size; /* 0 or a power of two */
	size_t oldest;
	size_t count;
};

static struct idle_slice *nth_oldest(struct bslice_pool *pool, size_t n)
{
	return &pool->ring[(pool->oldest + n) & (pool->ring_size - 1)];
}

int bslice_pool_new(struct bslice_pool **pool, size_t cap, unsigned int idle_ms)
{
	*pool = malloc(sizeof(**pool));
	if (!*pool)
		return -ENOMEM;
	**pool = (struct bslice_pool){ .cap = cap, .idle_ms = idle_ms };
	bslice__fork_mutex_init(&(*pool)->lock);
	return 0;
}

void bslice_pool_free(struct bslice_pool *pool)
{
	if (!pool)
		return;
	for (size_t i = 0; i < pool->count; i++)
		bslice_buf_close(&nth_oldest(pool, i)->buf);
	bslice__fork_mutex_destroy(&pool->lock);
	free(pool->ring);
	free(pool);
}

static bool alive_across_fork(const struct bslice_buf *buf)
{
	return buf->priv.forks != bslice__fork_count();
}

/* Slices from before a fork are older than all others, so they go first too. */
static bool pop_expired(struct bslice_pool *pool, struct bslice_buf *buf)
{
	struct idle_slice *oldest;

	if (!pool->count)
		return false;
	oldest = nth_oldest(pool, 0);
	if (!alive_across_fork(&oldest->buf) &&
	    coarse_now_ms() - oldest->since_ms < pool->idle_ms)
		return false;
	*buf = oldest->buf;
	pool->oldest++;
	pool->count--;
	return true;
}

/* Returns with the lock held, and no expired slice in the pool. */
static void lock_trimmed(struct bslice_pool *pool)
{
	struct bslice_buf expired;

	pthread_mutex_lock(&pool->lock.mutex);
	while (pop_expired(pool, &expired)) {
		pthread_mutex_unlock(&pool->lock.mutex);
		bslice_buf_close(&expired);
		pthread_mutex_lock(&pool->lock.mutex);
	}
}

size_t bslice_pool_trim(struct bslice_pool *pool)
{
	size_t count;

	lock_trimmed(pool);
	count = pool->count;
	pthread_mutex_unlock(&pool->lock.mutex);
	return count;
}

int bslice_pool_get(struct bslice_pool *pool, struct bslice_buf *dst)
{
	/* Read first: a fork in another thread may copy the new handle. */
	uint32_t forks = bslice__fork_count();
	struct bslice_buf buf = {};
	int err;

	lock_trimmed(pool);
	if (pool->count)
		buf = nth_oldest(pool, --pool->count)->buf;
	pthread_mutex_unlock(&pool->lock.mutex);

	if (!buf.type) {
		err = bslice_buf_make(&buf, 0, pool->cap);
		if (err)
			return err;
		buf.priv.forks = forks;
		buf.priv.state |= BUF_REUSABLE;
	}
	buf_move(dst, &buf);
	return 0;
}

static bool make_room(struct bslice_pool *pool)
{
	size_t size = pool->ring_size ? 2 * pool->ring_size : 8;
	struct idle_slice *ring;

	if (pool->count < pool->ring_size)
		return true;
	ring = reallocarray(NULL, size, sizeof(*ring));
	if (!ring)
		return false;
	for (size_t i = 0; i < pool->count; i++)
		ring[i] = *nth_oldest(pool, i);
	free(pool->ring);
	pool->ring = ring;
	pool->ring_size = size;
	pool->oldest = 0;
	return true;
}

void bslice_pool_put(struct bslice_pool *pool, struct bslice_buf *buf)
{
	lock_trimmed(pool);
	if ((buf->priv.state & BUF_REUSABLE) && !buf_owner(buf) &&
	    !alive_across_fork(buf) && buf->ptr && buf->cap >= pool->cap &&
	    make_room(pool)) {
		buf->len = 0;
		buf->priv.state |= BUF_OLD_CONTENTS;
		*nth_oldest(pool, pool->count++) =
			(struct idle_slice){ *buf, coarse_now_ms() };
		*buf = (struct bslice_buf){};
	}
	pthread_mutex_unlock(&pool->lock.mutex);
	bslice_buf_close(buf);
}

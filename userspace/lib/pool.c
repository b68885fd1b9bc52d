// SPDX-License-Identifier: MIT
/* A pool is a stack of idle slices: the warmest on top, the oldest below. */
#include <stdlib.h>
#include <time.h>

#include "buf.h"
#include "fork.h"

struct idle {
	struct bslice_buf buf;
	uint64_t since_ms;
};

struct bslice_pool {
	size_t cap;
	unsigned int idle_ms;

	/* Under bslice__lock_pools(), which is dropped to make or close a slice. */
	struct idle *stack;
	size_t count;
	size_t room;
};

/* The vDSO has the coarse clock whatever the hardware, so this is no syscall. */
static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int bslice_pool_new(struct bslice_pool **pool, size_t cap, unsigned int idle_ms)
{
	*pool = malloc(sizeof(**pool));
	if (!*pool)
		return -ENOMEM;
	**pool = (struct bslice_pool){ .cap = cap, .idle_ms = idle_ms };
	return 0;
}

void bslice_pool_free(struct bslice_pool *pool)
{
	if (!pool)
		return;
	for (size_t i = 0; i < pool->count; i++)
		bslice_buf_close(&pool->stack[i].buf);
	free(pool->stack);
	free(pool);
}

static bool alive_across_fork(const struct bslice_buf *buf)
{
	return buf->priv.forks != bslice__fork_count();
}

/* Slices from before a fork lie below all others, as the oldest do. */
static bool pop_stale(struct bslice_pool *pool, struct bslice_buf *buf)
{
	struct idle *oldest = pool->stack;

	if (!pool->count || (!alive_across_fork(&oldest->buf) &&
			     now_ms() - oldest->since_ms < pool->idle_ms))
		return false;
	*buf = oldest->buf;
	memmove(oldest, oldest + 1, --pool->count * sizeof(*oldest));
	return true;
}

/* Returns with the lock held, and no stale slice in the pool. */
static void lock_trimmed(struct bslice_pool *pool)
{
	struct bslice_buf stale;

	bslice__lock_pools();
	while (pop_stale(pool, &stale)) {
		bslice__unlock_pools();
		bslice_buf_close(&stale);
		bslice__lock_pools();
	}
}

size_t bslice_pool_trim(struct bslice_pool *pool)
{
	size_t count;

	lock_trimmed(pool);
	count = pool->count;
	bslice__unlock_pools();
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
		buf = pool->stack[--pool->count].buf;
	bslice__unlock_pools();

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

static bool has_room(struct bslice_pool *pool)
{
	size_t room = pool->room ? 2 * pool->room : 8;
	struct idle *stack;

	if (pool->count < pool->room)
		return true;
	stack = reallocarray(pool->stack, room, sizeof(*stack));
	if (!stack)
		return false;
	pool->stack = stack;
	pool->room = room;
	return true;
}

void bslice_pool_put(struct bslice_pool *pool, struct bslice_buf *buf)
{
	lock_trimmed(pool);
	if ((buf->priv.state & BUF_REUSABLE) && !alive_across_fork(buf) &&
	    buf->ptr && buf->cap >= pool->cap && has_room(pool)) {
		buf->len = 0;
		pool->stack[pool->count++] = (struct idle){ *buf, now_ms() };
		*buf = (struct bslice_buf){};
	}
	bslice__unlock_pools();
	bslice_buf_close(buf);
}

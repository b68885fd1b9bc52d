/* SPDX-License-Identifier: MIT */
/* Reuse of slices, as with Go's sync.Pool. */
#ifndef BSLICE_POOL_H
#define BSLICE_POOL_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bslice_pool;

/**
 * bslice_pool_new() - make a pool of slices that any thread may use
 * @pool: Receives the pool, for bslice_pool_free().
 * @cap: The capacity of a new slice.
 * @idle_ms: How long a slice may lie unused before it is given back to the
 *	system. The pool has no thread: the next get, put or trim does that.
 *
 * Return: 0.
 */
int bslice_pool_new(struct bslice_pool **pool, size_t cap,
		    unsigned int idle_ms);

/**
 * bslice_pool_free() - release a pool and its idle slices
 * @pool: The pool, or NULL. Slices that were taken from it stay valid.
 */
void bslice_pool_free(struct bslice_pool *pool);

/**
 * bslice_pool_get() - take a slice from a pool
 * @pool: The pool.
 * @dst: Receives a mapped slice with len 0 and at least the pool's cap. Past
 *	len it holds whatever its last user in this process left.
 *
 * No other handle shows those old bytes by accident: the first call that could
 * expose them zeroes everything past len. Such calls are freezing, taking the
 * raw descriptor, and sharing or reslicing with BSLICE_RIGHT_EDGES or with a cap
 * that reaches past len. So set len first, after storing through the pointer. A
 * reslice whose own len reaches past the slice's zeroes nothing.
 *
 * Once the pool is warm, getting and putting make no system call, unless a
 * thread has to wait for another.
 *
 * Return: 0.
 */
int bslice_pool_get(struct bslice_pool *pool, struct bslice_buf *dst);

/**
 * bslice_pool_put() - give a buffer to a pool, and leave it nil
 * @pool: The pool.
 * @buf: Any buffer. Its views become invalid.
 *
 * The buffer is kept only if it came from a pool and nothing else can reach it.
 * One that was shared, sent, resliced, frozen, asked for its raw descriptor or
 * alive across fork(2) is closed.
 *
 * After _Fork(3) or a raw clone(2), the child never gets a slice of its parent's
 * from a pool. But the parent cannot tell that it forked and goes on reusing
 * them, so such a child must not rely on the bytes of one that it inherited.
 */
void bslice_pool_put(struct bslice_pool *pool, struct bslice_buf *buf);

/**
 * bslice_pool_trim() - give back the slices that have been idle too long
 * @pool: The pool. A program that may stop using it calls this from a timer.
 *
 * Return: The number of slices that the pool still holds.
 */
size_t bslice_pool_trim(struct bslice_pool *pool);

#ifdef __cplusplus
}
#endif

#endif

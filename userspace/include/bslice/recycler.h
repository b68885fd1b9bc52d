/* SPDX-License-Identifier: MIT */
/* A pool whose slices come back after they were frozen or sent. */
#ifndef BSLICE_RECYCLER_H
#define BSLICE_RECYCLER_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Recyclers
 *
 * A recycler is a pool of slices of many sizes, with a bound on its memory. Get
 * a slice, fill it, freeze or send it with the usual calls, and close it. Once
 * every reader has let go too, the same memory is handed out again, with nothing
 * allocated or cleared. Until then the strings that were made of it never change.
 *
 * A slice is not reused if it grew, if its raw descriptor was taken, if something
 * else could still write it when it was closed, or if it was alive across
 * fork(2). It then stops counting against the bound. As bslice_pool_put() says, a
 * parent does not notice _Fork(3) or a raw clone(2).
 */
struct bslice_recycler;

/**
 * bslice_recycler_new() - make a recycler that any thread may use
 * @recycler: Receives it, for bslice_recycler_free().
 * @max_bytes: The most that the caps of its slices may add up to: those that are
 *	idle, those in use, and those that readers still hold. It is rounded up
 *	to a page.
 *
 * It uses two descriptors, and one more for each slice and each waiting thread. It
 * keeps no more idle slices than a sixteenth of RLIMIT_NOFILE, and frees them before
 * a get would fail for lack of descriptors or memory. It has no thread: a slice
 * whose readers have let go keeps its descriptor until a later get, close or trim.
 *
 * Return: 0, or -EINVAL if @max_bytes is less than a page.
 */
int bslice_recycler_new(struct bslice_recycler **recycler, size_t max_bytes);

/**
 * bslice_recycler_free() - release a recycler and its idle slices
 * @recycler: The recycler, or NULL. Slices and strings from it stay valid.
 */
void bslice_recycler_free(struct bslice_recycler *recycler);

/**
 * bslice_recycler_get() - take a slice, which closing gives back
 * @recycler: The recycler.
 * @dst: Receives a mapped slice with len 0. Past len it may hold bytes of an
 *	earlier use. They are zeroed before another handle could show them, so
 *	after storing through the pointer, set len before you freeze or share.
 * @size: The least cap. Sizes are rounded up to a power of two, and to a page.
 * @timeout_ms: How long to wait for readers if the bound is reached: 0 not to
 *	wait, or BSLICE_FOREVER. Below the bound it makes a slice and never waits.
 *
 * What @dst held is closed only on success, so close it first if it may be the
 * slice that the call would wait for.
 *
 * To keep a short text from holding a large slice, bslice_string_freeze() with
 * BSLICE_FREEZE_OR_COPY copies one that fills less than a sixteenth of its cap.
 *
 * Return: 0.
 *
 * Errors:
 * * EAGAIN, ETIMEDOUT - The bound is reached, and nothing came back in time.
 * * EINTR - A signal ended the wait.
 * * EFBIG - @size is above the bound.
 */
int bslice_recycler_get(struct bslice_recycler *recycler,
			struct bslice_buf *dst, size_t size, int timeout_ms);

/**
 * bslice_recycler_fd() - borrow a descriptor for poll(2) or epoll(7)
 * @recycler: The recycler.
 *
 * Watch it for POLLIN after a get was refused. It is readable once a slice has
 * come back, and may stay so until a get is refused again. Do not read from it.
 *
 * Return: The descriptor, which lasts until @recycler is freed.
 */
int bslice_recycler_fd(struct bslice_recycler *recycler);

/**
 * bslice_recycler_trim() - give the idle slices back to the system
 * @recycler: The recycler.
 *
 * Return: The bytes that still count against the bound.
 */
size_t bslice_recycler_trim(struct bslice_recycler *recycler);

#ifdef __cplusplus
}
#endif

#endif

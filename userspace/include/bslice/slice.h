/* SPDX-License-Identifier: MIT */
/* Making, growing and filling slices. */
#ifndef BSLICE_SLICE_H
#define BSLICE_SLICE_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * bslice_buf_make() - dst = make([]byte, len, cap)
 * @dst: Receives a zeroed, mapped slice with every right.
 * @len: The length.
 * @cap: The capacity.
 *
 * Return: 0.
 */
int bslice_buf_make(struct bslice_buf *dst, size_t len, size_t cap);

/**
 * bslice_buf_from() - dst = []byte(src)
 * @dst: Receives a copy of the bytes. A writable slice is reused, as by
 *	append(dst[:0], src...), so its aliases see the new bytes; if the call
 *	fails, that keeps its len, but may have been partly written.
 * @src: The bytes.
 *
 * With a nil @dst this clones a slice.
 *
 * Return: 0.
 */
int bslice_buf_from(struct bslice_buf *dst, struct bslice_span src);

/**
 * bslice_buf_set_len() - buf = buf[:len]
 * @buf: A slice.
 * @len: The new length: 0 to reuse the slice, or more after storing bytes
 *	through its pointer or a view.
 *
 * Return: 0, -ERANGE if @len is above cap, or -EBADFD if @buf is no slice.
 */
static inline int bslice_buf_set_len(struct bslice_buf *buf, size_t len)
{
	if (buf->type && buf->type != BSLICE_TYPE_SLICE)
		return -EBADFD;
	if (len > buf->cap)
		return -ERANGE;
	buf->len = len;
	return 0;
}

/**
 * bslice_buf_reserve() - make room to append
 * @buf: A slice, which is mapped, and grows as it would for an append of @room
 *	bytes.
 * @room: The bytes that must fit between len and cap.
 *
 * Return: 0.
 */
int bslice_buf_reserve(struct bslice_buf *buf, size_t room);

/**
 * bslice_buf_append_span() - buf = append(buf, src...)
 * @buf: A slice.
 * @src: Memory, or part of a slice or string. It may be part of @buf.
 *
 * Past its cap the slice grows, which invalidates its views. Nothing is copied if
 * no other handle or process holds its array. A failure leaves the slice and its
 * views as they were, except that one for lack of address space, ENOMEM, may
 * leave it unmapped.
 *
 * Return: 0.
 *
 * Errors:
 * * EACCES - @buf lacks BSLICE_RIGHT_WRITE.
 * * ENOSPC - The bytes do not fit, and @buf lacks BSLICE_RIGHT_GROW.
 */
int bslice_buf_append_span(struct bslice_buf *buf, struct bslice_span src);

/**
 * bslice_buf_append() - append memory to a slice
 * @buf: A slice.
 * @src: The bytes, which may be part of @buf.
 * @len: Their number.
 *
 * Within the cap of a mapped slice this is a bounds check and a copy. Otherwise
 * it is bslice_buf_append_span().
 *
 * Return: 0.
 */
static inline int bslice_buf_append(struct bslice_buf *buf, const void *src,
				    size_t len)
{
	size_t old = buf->len, end = old + len;

	if (__builtin_expect(end <= old || end > buf->priv.limit, 0))
		return bslice_buf_append_span(buf, bslice_span_mem(src, len));
	memmove(buf->ptr + old, src, len);
	buf->len = end;
	return 0;
}

/**
 * bslice_buf_append_rune() - append a rune as UTF-8
 * @buf: A slice, as for bslice_buf_append().
 * @rune: The rune. A surrogate or a value past U+10FFFF is written as U+FFFD.
 *
 * Return: 0.
 */
static inline int bslice_buf_append_rune(struct bslice_buf *buf, uint32_t rune)
{
	uint8_t bytes[BSLICE_UTF_MAX];

	return bslice_buf_append(buf, bytes, bslice_rune_encode(bytes, rune));
}

/**
 * bslice_buf_printf() - append formatted text, with no NUL
 * @buf: A slice, as for bslice_buf_append().
 * @format: As for printf(3). The arguments may point into @buf.
 *
 * Return: 0.
 */
__attribute__((__format__(__printf__, 2, 3))) int
bslice_buf_printf(struct bslice_buf *buf, const char *format, ...);

/**
 * bslice_buf_read() - append what a file, pipe or socket gives
 * @buf: A slice, which is mapped and grows as needed.
 * @fd: The descriptor to read.
 * @max: The most bytes to read; SIZE_MAX reads to the end.
 *
 * After a failure @buf holds every byte that was read, and its len counts them.
 * As with read(2), a datagram that is longer than the room left is cut short.
 *
 * Return: The bytes read. They are fewer than @max at the end of the input, or
 * if @fd does not block and has no more for now. Then call again: 0 means the
 * end, and -EAGAIN that nothing has arrived.
 */
ssize_t bslice_buf_read(struct bslice_buf *buf, int fd, size_t max);

/**
 * bslice_buf_read_some() - append what has arrived, without waiting for more
 * @buf: A slice, which is mapped. It grows only if it is full.
 * @fd: The descriptor to read, once. If it blocks, the call waits for one byte.
 * @max: The most bytes to read. No more are read than fit in cap.
 *
 * Return: The bytes read, 0 at the end of the input, or an error of read(2), such
 * as -EAGAIN or -EINTR.
 */
ssize_t bslice_buf_read_some(struct bslice_buf *buf, int fd, size_t max);

/**
 * bslice_buf_copy() - copy(buf[offset:], src)
 * @buf: A slice, mapped or not. Its len stays.
 * @offset: Where the bytes go, at most len.
 * @src: The bytes, which may overlap the destination.
 *
 * Return: The number copied, which is the smaller of the two lengths.
 */
ssize_t bslice_buf_copy(struct bslice_buf *buf, size_t offset,
			struct bslice_span src);

/**
 * bslice_page_round() - round a size up to whole pages
 * @size: The size.
 *
 * Return: The room that bslice_buf_cut() takes for a window of @size bytes, or
 * SIZE_MAX if that overflows.
 */
size_t bslice_page_round(size_t size);

/**
 * bslice_buf_cut() - cut the next page-aligned window from a slice
 * @dst: Receives a window that can be mapped without BSLICE_RIGHT_EDGES. Its
 *	len and cap are @size rounded up to whole pages.
 * @src: The slice.
 * @offset: The first byte of @src that is still free. The window starts at the
 *	next page boundary, and *@offset is moved to its end.
 * @size: The bytes that the window must hold.
 * @rights: A mask of enum bslice_right, which @src must have.
 *
 * Return: 0, or -ERANGE if the window would pass the cap of @src.
 */
int bslice_buf_cut(struct bslice_buf *dst, struct bslice_buf *src,
		   size_t *offset, size_t size, unsigned int rights);

#ifdef __cplusplus
}
#endif

#endif

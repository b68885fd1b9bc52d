/* SPDX-License-Identifier: MIT */
/* Buffers of any type, and the spans that name their bytes. */
#ifndef BSLICE_BUF_H
#define BSLICE_BUF_H

#include <sys/types.h>

#include <linux/bslice.h>
#include <bslice/view.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A timeout in milliseconds that never passes. */
#define BSLICE_FOREVER (-1)

/**
 * struct bslice_buf - the owner of a slice, string or table
 * @ptr: The first byte, or NULL while the buffer is not mapped. Calls that make,
 *	grow or fill a slice map it; after any other, use bslice_buf_map().
 * @len: The length in bytes. It is kept in the process, and library calls
 *	publish it to the handle.
 * @cap: The capacity of a slice, or the length of a string.
 * @type: An enum bslice_type, or 0 for a nil slice that has no handle yet.
 * @rights: The handle's mask of enum bslice_right. With no handle it is 0, and
 *	the buffer may do anything.
 * @priv: Private to the library.
 *
 * Read the fields freely, and change them only through the library.
 */
struct bslice_buf {
	uint8_t *ptr;
	size_t len;
	size_t cap;
	uint32_t type;
	uint32_t rights;
	struct {
		size_t limit; /* cap while mapped writable, else 0 */
		size_t published; /* the handle's len */
		size_t map_start;
		size_t map_end;
		uint64_t array_id;
		uint64_t array_offset;
		uint32_t page_offset;
		uint32_t forks;
		uint32_t state;
		int32_t fd; /* meaningful only if type is not 0 */
		uint64_t owner;
		uint64_t reserved;
	} priv;
};

/**
 * bslice_buf_close() - release a buffer, and leave it nil
 * @buf: The buffer. Its views become invalid; other holders are not affected.
 *	A slice from a recycler goes back to it.
 */
void bslice_buf_close(struct bslice_buf *buf);

/**
 * bslice_buf_map() - give a buffer its pointer
 * @buf: A slice or string. If it is mapped already, nothing happens.
 *
 * The mapping is shared, covers cap, and is writable if the buffer has
 * BSLICE_RIGHT_WRITE. A string without BSLICE_RIGHT_EDGES still gets one
 * contiguous pointer: its first and last bytes are read into private pages
 * beside the mapped ones. For a NUL after the text, use bslice_buf_map_padded().
 *
 * Return: 0.
 *
 * Errors:
 * * ENXIO - A slice lacks BSLICE_RIGHT_EDGES and is not page-aligned, as is usual
 *   for one that was sent with no rights. Map a copy from bslice_string_from(),
 *   or use pread(2) and pwrite(2) on bslice_buf_fd(). Or have the sender freeze
 *   it, grant the right, or cut the window with bslice_buf_cut().
 */
int bslice_buf_map(struct bslice_buf *buf);

/**
 * bslice_buf_map_padded() - map a string so that it can be parsed in place
 * @buf: A string. If it is mapped already and lacks the padding, it is mapped anew,
 *	and its views become invalid.
 *
 * Its bytes are followed by a NUL and 64 more zeros, until it is unmapped. At most
 * its first and last pages are copied.
 *
 * Return: 0, or -EBADFD if @buf is no string.
 */
int bslice_buf_map_padded(struct bslice_buf *buf);

/**
 * bslice_buf_unmap() - drop a buffer's mapping, and keep its handle
 * @buf: The buffer. Its views become invalid.
 */
void bslice_buf_unmap(struct bslice_buf *buf);

/**
 * bslice_buf_take_mapping() - as bslice_buf_unmap(), but leave the pages mapped
 * @buf: The buffer. Its memory is not reused while the pages show it.
 * @start: Receives their address, for the caller's munmap(2).
 *
 * Return: Their size in bytes, which is 0 if nothing was mapped.
 */
size_t bslice_buf_take_mapping(struct bslice_buf *buf, void **start);

/**
 * bslice_buf_view() - borrow a buffer's bytes
 * @buf: A slice or string, which is mapped as by bslice_buf_map().
 * @view: Receives its pointer, len and cap, or nil on failure.
 *
 * Return: 0.
 */
static inline int bslice_buf_view(struct bslice_buf *buf,
				  struct bslice_view *view)
{
	int err = buf->ptr ? 0 : bslice_buf_map(buf);

	*view = err ? bslice_view_wrap(NULL, 0, 0) :
		      bslice_view_wrap(buf->ptr, buf->len, buf->cap);
	return err;
}

/**
 * bslice_buf_slice() - dst = src[lo:hi]
 * @dst: Receives a new handle on the same bytes, with the same rights.
 * @src: A slice or string.
 * @lo: The start, in bytes.
 * @hi: The end of the new len, at most cap.
 *
 * Within one process a view does the same with no system call.
 *
 * Return: 0.
 */
int bslice_buf_slice(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		     size_t hi);

/**
 * bslice_buf_slice3() - dst = src[lo:hi:max]
 * @dst: Receives a new handle on the same bytes, with the same rights.
 * @src: A slice or string.
 * @lo: The start, in bytes.
 * @hi: The end of the new len.
 * @max: The end of the new cap.
 *
 * Return: 0.
 */
int bslice_buf_slice3(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		      size_t hi, size_t max);

/**
 * bslice_buf_window() - dst = src[lo:hi:hi], with fewer rights
 * @dst: Receives a new handle that reaches those bytes and no others.
 * @src: A slice or string.
 * @lo: The start, in bytes.
 * @hi: The end.
 * @rights: A mask of enum bslice_right, which @src must have.
 *
 * Return: 0.
 */
int bslice_buf_window(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		      size_t hi, unsigned int rights);

/**
 * bslice_buf_fd() - publish len, and borrow the raw descriptor
 * @buf: The buffer, which still owns the descriptor. No pool will reuse it.
 *
 * After changing a slice through the descriptor, call bslice_buf_sync().
 *
 * Return: The descriptor, which lasts until @buf is closed or assigned to.
 */
int bslice_buf_fd(struct bslice_buf *buf);

/**
 * bslice_buf_sync() - make a slice and its raw descriptor agree
 * @buf: The buffer.
 *
 * Publishes len if this process has changed it, and then reads back any change
 * made through the descriptor. If that grew the slice past its cap, its views
 * become invalid, here or in the next library call on it.
 *
 * Return: 0.
 */
int bslice_buf_sync(struct bslice_buf *buf);

/**
 * bslice_buf_ioctl() - publish len, and issue an ioctl of bslice(4)
 * @buf: The buffer. Any call but a query counts as bslice_buf_fd().
 * @request: A BSLICE_IOC_ constant.
 * @args: Its struct.
 *
 * Return: What the call returns.
 */
int bslice_buf_ioctl(struct bslice_buf *buf, unsigned long request, void *args);

/**
 * bslice_fd_ioctl() - issue an ioctl of bslice(4) on a raw descriptor
 * @fd: The descriptor. It is first checked to be bslice's, because the request
 *	may mean anything to another driver.
 * @request: A BSLICE_IOC_ constant.
 * @args: Its struct.
 *
 * Return: What the call returns, or -EBADFD if @fd is not bslice's.
 */
int bslice_fd_ioctl(int fd, unsigned long request, void *args);

/**
 * bslice_fd_set_name() - label a raw descriptor, such as an end of a channel
 * @fd: The descriptor.
 * @name: As for bslice_buf_set_name().
 *
 * Return: 0.
 */
int bslice_fd_set_name(int fd, const char *name);

/**
 * bslice_buf_set_name() - label a buffer in /proc and in "bslice list"
 * @buf: The buffer. Handles and mappings made from it afterwards get the name too.
 * @name: Up to 31 printable ASCII characters other than space and slash, or ""
 *	to remove the label.
 *
 * Return: 0, -ENAMETOOLONG, or -EINVAL for any other character.
 */
int bslice_buf_set_name(struct bslice_buf *buf, const char *name);

/**
 * bslice_buf_query() - describe a buffer: its identity, state, facts and more
 * @buf: The buffer.
 * @flags: BSLICE_QUERY_NO_FACTS, BSLICE_QUERY_NOWAIT or 0.
 * @info: Receives the answer, as bslice(4) describes it.
 *
 * Return: 0.
 */
static inline int bslice_buf_query(struct bslice_buf *buf, unsigned int flags,
				   struct bslice_query_args *info)
{
	/* Inline, so that the size is the one that the caller was built with. */
	memset(info, 0, sizeof(*info));
	info->size = sizeof(*info);
	info->flags = flags;
	return bslice_buf_ioctl(buf, BSLICE_IOC_QUERY, info);
}

/**
 * bslice_span_buf() - name the len bytes of a buffer
 * @buf: A slice or string, mapped or not.
 *
 * Return: The span.
 */
struct bslice_span bslice_span_buf(const struct bslice_buf *buf);

/**
 * bslice_span_range() - name buf[lo:hi]
 * @buf: A slice or string, mapped or not.
 * @lo: The start, in bytes.
 * @hi: The end, at most cap.
 *
 * Return: The span. If the bounds are bad, the call that takes it fails with
 * ERANGE.
 */
struct bslice_span bslice_span_range(const struct bslice_buf *buf, size_t lo,
				     size_t hi);

/**
 * bslice_span_mem() - name some memory
 * @ptr: The first byte.
 * @len: The length.
 *
 * Return: The span.
 */
static inline struct bslice_span bslice_span_mem(const void *ptr, size_t len)
{
	struct bslice_span span = { BSLICE_SPAN_MEMORY, 0, (uintptr_t)ptr,
				    len };

	return span;
}

/**
 * bslice_span_view() - name the len bytes of a view
 * @view: The view. For a whole string use bslice_span_buf(), so that the call
 *	can use the string's stored facts, hash and index.
 *
 * Return: The span.
 */
static inline struct bslice_span bslice_span_view(struct bslice_view view)
{
	return bslice_span_mem(view.ptr, view.len);
}

/**
 * bslice_span_cstr() - name a C string, without its NUL
 * @text: The string.
 *
 * Return: The span.
 */
static inline struct bslice_span bslice_span_cstr(const char *text)
{
	return bslice_span_mem(text, strlen(text));
}

#ifdef __cplusplus
}
#endif

#endif

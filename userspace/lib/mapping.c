// SPDX-License-Identifier: MIT
/*
 * A buffer's mapping. It covers the pages of the window: priv.page_offset bytes
 * before ptr, to the end of the page that holds the last byte of cap, or of
 * the padding that follows it.
 */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "error.h"
#include "internal.h"
#include "mapping.h"

#define RESERVE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* A mapped buffer with cap 0 points here: memcpy() must not be given NULL. */
const uint8_t bslice__no_bytes[PADDING];

size_t bslice_page_round(size_t size)
{
	size_t mask = (size_t)getpagesize() - 1;

	return size > SIZE_MAX - mask ? SIZE_MAX : (size + mask) & ~mask;
}

static size_t window_size(const struct bslice_buf *buf)
{
	if (!buf->cap)
		return 0;
	return bslice_page_round(buf->priv.page_offset + buf->cap);
}

static size_t map_size(const struct bslice_buf *buf)
{
	if (!(buf->priv.state & BUF_PADDED))
		return window_size(buf);
	return bslice_page_round(buf->priv.page_offset + buf->cap + PADDING);
}

static uint8_t *map_base(const struct bslice_buf *buf)
{
	return buf->ptr - buf->priv.page_offset;
}

/* Whether the handle may map every page of its window. */
bool bslice__can_map(const struct bslice_buf *buf)
{
	return buf->priv.map_end - buf->priv.map_start >= window_size(buf);
}

/*
 * Reserves address space for the window, aligned so that its huge pages can be
 * mapped by PMDs. The kernel aligns a mapping only if it picks the address.
 */
static uint8_t *reserve_addresses(const struct bslice_buf *buf)
{
	size_t page = getpagesize(), size = map_size(buf), skip;
	size_t huge = page * (page / sizeof(uint64_t));
	size_t slack = size >= huge ? huge : 0;
	uint8_t *area;

	area = mmap(NULL, size + slack, PROT_READ, RESERVE_FLAGS, -1, 0);
	if (area == MAP_FAILED || !slack)
		return area;
	skip = buf->priv.array_offset - buf->priv.page_offset - (uintptr_t)area;
	skip %= huge;
	if (skip)
		munmap(area, skip);
	munmap(area + skip + size, slack - skip);
	return area + skip;
}

/* Fills the pages from @start to @end with the string's own bytes. */
static int read_edge(const struct bslice_buf *buf, uint8_t *base, size_t start,
		     size_t end)
{
	size_t first = buf->priv.page_offset;
	size_t from = MAX(start, first), to = MIN(end, first + buf->len);
	ssize_t got;

	if (start == end)
		return 0;
	if (mprotect(base + start, end - start, PROT_READ | PROT_WRITE))
		return bslice__handle_error();
	got = pread(buf->priv.fd, base + from, to - from,
		    (off_t)(from - first));
	if (got != (ssize_t)(to - from))
		return got < 0 ? bslice__handle_error() : -EIO;
	return (int)os_result(mprotect(base + start, end - start, PROT_READ));
}

/*
 * A MAP_FIXED that the module refuses has removed the old mapping already, and
 * another thread may be given the hole. Returns whether we got it back first.
 */
static bool regain_hole(uint8_t *start, size_t size)
{
	return mmap(start, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED_NOREPLACE,
		    -1, 0) != MAP_FAILED ||
	       errno != EEXIST;
}

/*
 * Maps the string's pages from priv.map_start to @end. Its bytes outside those are copied
 * into private pages around them.
 */
static int map_without_edges(struct bslice_buf *buf, size_t end)
{
	size_t start = buf->priv.map_start;
	uint8_t *base = reserve_addresses(buf);
	int err = 0;

	if (base == MAP_FAILED)
		return bslice__handle_error();
	if (start >= end) {
		start = end = 0;
	} else if (mmap(base + start, end - start, PROT_READ,
			MAP_SHARED | MAP_FIXED, buf->priv.fd,
			(off_t)start) == MAP_FAILED) {
		err = bslice__handle_error();
		if (!regain_hole(base + start, end - start)) {
			munmap(base, start);
			munmap(base + end, map_size(buf) - end);
			return err;
		}
	}
	if (!err)
		err = read_edge(buf, base, 0, start);
	if (!err)
		err = read_edge(buf, base, end, window_size(buf));
	if (err)
		munmap(base, map_size(buf));
	else
		buf->ptr = base + buf->priv.page_offset;
	return err;
}

/* With PROT_NONE, keeps the addresses reserved but no longer maps the array. */
static int map_at(struct bslice_buf *buf, uint8_t *base, int prot)
{
	int flags = prot == PROT_NONE ? RESERVE_FLAGS : MAP_SHARED, err;
	uint8_t *got;

	got = mmap(base, map_size(buf), prot, flags | (base ? MAP_FIXED : 0),
		   prot == PROT_NONE ? -1 : buf->priv.fd, 0);
	if (got != MAP_FAILED) {
		buf->ptr = got + buf->priv.page_offset;
		buf->priv.limit = prot & PROT_WRITE ? buf->cap : 0;
		return 0;
	}
	err = bslice__handle_error();
	if (base && prot != PROT_NONE && !regain_hole(base, map_size(buf)))
		buf->ptr = NULL;
	return err;
}

/*
 * Replaces a slice's mapping, if it has one, at the same address. mprotect(2)
 * is not enough: the module counts a mapping as a writer if it was created with
 * PROT_WRITE, whatever its protection is now.
 */
int bslice__remap(struct bslice_buf *buf, int prot)
{
	int err;

	if (!buf->ptr || !buf->cap)
		return 0;
	err = map_at(buf, map_base(buf), prot);
	if (err)
		bslice_buf_unmap(buf);
	return err;
}

/* Maps an unmapped slice or string whose header is up to date. */
int bslice__map(struct bslice_buf *buf)
{
	int prot = PROT_READ | (buf_is_writable(buf) ? PROT_WRITE : 0);

	if (!buf->cap) {
		buf->ptr = (uint8_t *)bslice__no_bytes;
		return 0;
	}
	if (bslice__can_map(buf))
		return map_at(buf, NULL, prot);
	if (buf->type == BSLICE_TYPE_STRING)
		return map_without_edges(buf, buf->priv.map_end);
	return own_error(ENXIO);
}

static bool has_room_for_padding(const struct bslice_buf *buf)
{
	return map_size(buf) - buf->priv.page_offset - buf->len >= PADDING;
}

int bslice_buf_map_padded(struct bslice_buf *buf)
{
	struct bslice_buf padded = *buf;
	size_t end = buf->priv.page_offset + buf->len;
	int err;

	if (buf->type != BSLICE_TYPE_STRING)
		return error_because(
			EBADFD,
			"only a string can be padded: a slice may grow into the bytes after it");
	if (!buf->len || buf->priv.state & BUF_PADDED)
		return buf->ptr ? 0 : bslice__map(buf);
	/*
	 * Most strings end their array, and have zeros after them in their last page.
	 * Those will stay, since no byte of a string's page can change.
	 */
	if (has_room_for_padding(buf)) {
		err = buf->ptr ? 0 : bslice__map(buf);
		if (!buf->ptr ||
		    !memcmp(buf->ptr + buf->len, bslice__no_bytes, PADDING))
			return err;
	}
	padded.priv.state |= BUF_PADDED;
	err = map_without_edges(&padded, MIN(buf->priv.map_end,
					     end - end % getpagesize()));
	if (err)
		return err;
	bslice_buf_unmap(buf);
	*buf = padded;
	return 0;
}

void bslice_buf_unmap(struct bslice_buf *buf)
{
	if (buf->ptr && buf->cap)
		munmap(map_base(buf), map_size(buf));
	buf->priv.state &= ~BUF_PADDED;
	buf->ptr = NULL;
	buf->priv.limit = 0;
}

size_t bslice_buf_take_mapping(struct bslice_buf *buf, void **start)
{
	size_t size = buf->ptr ? map_size(buf) : 0;

	*start = size ? map_base(buf) : NULL;
	buf->priv.state &= ~(BUF_REUSABLE | BUF_PADDED);
	buf->ptr = NULL;
	buf->priv.limit = 0;
	return size;
}

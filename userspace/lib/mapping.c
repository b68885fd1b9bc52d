// SPDX-License-Identifier: MIT
/*
 * A buffer's mapping. It covers the pages of the window: priv.page_offset bytes
 * before ptr, to the end of the page that holds the last byte of cap.
 */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "error.h"
#include "internal.h"
#include "mapping.h"

#define RESERVE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* A mapped buffer with cap 0 points here: memcpy() must not be given NULL. */
static const uint8_t no_bytes[1];

size_t bslice_page_round(size_t size)
{
	size_t mask = (size_t)getpagesize() - 1;

	return size > SIZE_MAX - mask ? SIZE_MAX : (size + mask) & ~mask;
}

static size_t map_size(const struct bslice_buf *buf)
{
	if (!buf->cap)
		return 0;
	return bslice_page_round(buf->priv.page_offset + buf->cap);
}

static uint8_t *map_base(const struct bslice_buf *buf)
{
	return buf->ptr - buf->priv.page_offset;
}

/* Whether the handle may map every page of its window. */
bool bslice__can_map(const struct bslice_buf *buf)
{
	return buf->priv.map_end - buf->priv.map_start >= map_size(buf);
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

	area = mmap(NULL, size + slack, PROT_NONE, RESERVE_FLAGS, -1, 0);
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

static int map_without_edges(struct bslice_buf *buf)
{
	size_t start = buf->priv.map_start, end = buf->priv.map_end;
	uint8_t *base = reserve_addresses(buf);
	int err = 0;

	if (base == MAP_FAILED)
		return bslice__handle_error();
	if (start == end)
		start = end = 0;
	else if (mmap(base + start, end - start, PROT_READ,
		      MAP_SHARED | MAP_FIXED, buf->priv.fd,
		      (off_t)start) == MAP_FAILED)
		err = bslice__handle_error();
	if (!err)
		err = read_edge(buf, base, 0, start);
	if (!err)
		err = read_edge(buf, base, end, map_size(buf));
	if (err)
		munmap(base, map_size(buf));
	else
		buf->ptr = base + buf->priv.page_offset;
	return err;
}

/* With PROT_NONE, keeps the addresses reserved but no longer maps the array. */
static int map_at(struct bslice_buf *buf, uint8_t *base, int prot)
{
	int flags = prot == PROT_NONE ? RESERVE_FLAGS : MAP_SHARED;

	base = mmap(base, map_size(buf), prot, flags | (base ? MAP_FIXED : 0),
		    prot == PROT_NONE ? -1 : buf->priv.fd, 0);
	if (base == MAP_FAILED)
		return bslice__handle_error();
	buf->ptr = base + buf->priv.page_offset;
	buf->priv.limit = prot & PROT_WRITE ? buf->cap : 0;
	return 0;
}

bool bslice__addresses_kept(const struct bslice_buf *buf)
{
	return buf->priv.state & BUF_KEEP_ADDRESSES;
}

/*
 * For a caller that cannot know when a pointer into a mapped buffer is last used.
 * From now on no access there faults. Where the library would unmap the buffer it
 * leaves zeroes, and where it would make it read-only it leaves a private mapping.
 * Returns the addresses, which the caller must unmap once the buffer has left them.
 */
struct iovec bslice__keep_addresses(struct bslice_buf *buf)
{
	buf->priv.state |= BUF_KEEP_ADDRESSES;
	return (struct iovec){ map_base(buf), map_size(buf) };
}

/* Makes the present addresses the library's to unmap again. */
void bslice__stop_keeping_addresses(struct bslice_buf *buf)
{
	buf->priv.state &= ~BUF_KEEP_ADDRESSES;
}

/*
 * Covers kept addresses with a mapping whose stores reach nothing: of the slice's
 * bytes with PROT_READ, and of zeroes with PROT_NONE. Neither counts as a writer.
 */
static int cover_kept(struct bslice_buf *buf, int prot)
{
	int fd = prot == PROT_NONE ? -1 : buf->priv.fd;
	int flags = fd < 0 ? RESERVE_FLAGS : MAP_PRIVATE | MAP_NORESERVE;

	buf->priv.limit = 0;
	if (buf->type == BSLICE_TYPE_SLICE &&
	    mmap(map_base(buf), map_size(buf), PROT_READ | PROT_WRITE,
		 flags | MAP_FIXED, fd, 0) != MAP_FAILED)
		return 0;
	/* Strict overcommit or RLIMIT_DATA can refuse only a writable one. */
	if (mmap(map_base(buf), map_size(buf), PROT_READ, flags | MAP_FIXED, fd,
		 0) == MAP_FAILED)
		return bslice__handle_error();
	return 0;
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
	if (bslice__addresses_kept(buf) && !(prot & PROT_WRITE))
		err = cover_kept(buf, prot);
	else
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
		buf->ptr = (uint8_t *)no_bytes;
		return 0;
	}
	if (bslice__can_map(buf))
		return map_at(buf, NULL, prot);
	if (buf->type == BSLICE_TYPE_STRING)
		return map_without_edges(buf);
	return own_error(ENXIO);
}

void bslice_buf_unmap(struct bslice_buf *buf)
{
	if (bslice__addresses_kept(buf))
		cover_kept(buf, PROT_NONE);
	else if (buf->ptr && buf->cap)
		munmap(map_base(buf), map_size(buf));
	bslice__stop_keeping_addresses(buf);
	buf->ptr = NULL;
	buf->priv.limit = 0;
}

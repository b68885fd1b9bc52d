// SPDX-License-Identifier: GPL-2.0-only
/* Operations that make and use mappings. */
#include <sys/param.h>

#include "side.h"

static struct map *draw_map(struct side *side)
{
	return &side->maps[draw(side, MAPS)];
}

/*
 * Mapping past len: only pages that hold some of the file are mapped. A private
 * mapping gets whole pages of it, since it would copy the old bytes past len.
 */
static int64_t op_mmap(struct side *side)
{
	bool shared = draw(side, 3);
	size_t len = MIN(side_len(side), SPAN_MAX);
	size_t pages = (shared ? page_round(len) : len) / PAGE;
	struct map *slot = draw_map(side), map;
	int fd = draw_file(side), flags;

	if (!pages)
		return IDLE;
	map.offset = draw(side, 2) * draw(side, pages);
	map.len = (1 + draw(side, pages - map.offset)) * PAGE;
	map.offset *= PAGE;
	map.prot = DRAW_FROM(side, PROT_READ, PROT_RW, PROT_RW);
	map.first_prot = map.prot;
	map.shared = shared;
	flags = map.shared ? MAP_SHARED : MAP_PRIVATE;
	flags |= DRAW_FROM(side, 0, 0, MAP_POPULATE, MAP_NORESERVE);
	NOTE(side, "%zu bytes at %zu, prot %d, flags %#x", map.len, map.offset,
	     map.prot, flags);
	map.at = mmap(NULL, map.len, map.prot, flags, fd, (off_t)map.offset);
	if (map.at == MAP_FAILED)
		return -errno;
	side_unmap(slot);
	*slot = map;
	return 0;
}

/*
 * Chooses some bytes of a mapping that allows @prot, or returns NULL.
 *
 * Mapping past len: all of them lie within the file.
 */
static char *draw_mapped(struct side *side, int prot, size_t *len)
{
	struct map *map = draw_map(side);
	size_t end = side_len(side), at;

	if (!map->at || (map->prot & prot) != prot || end <= map->offset)
		return NULL;
	end = MIN(end - map->offset, map->len);
	at = draw(side, 2) * draw(side, end);
	*len = draw(side, 2) ? end - at : 1 + draw(side, end - at);
	NOTE(side, "%zu bytes at %zu, %s", *len, map->offset + at,
	     map->shared ? "shared" : "private");
	return map->at + at;
}

static int64_t op_load(struct side *side)
{
	size_t len;
	char *at = draw_mapped(side, PROT_READ, &len);

	if (!at)
		return IDLE;
	memcpy(side->out, at, len);
	return 0;
}

static int64_t op_store(struct side *side)
{
	size_t len;
	char *at = draw_mapped(side, PROT_RW, &len);

	if (!at)
		return IDLE;
	memcpy(at, draw_bytes(side), len);
	return 0;
}

/* The kernel reads the mapping. It appends, so that the copy cannot overlap. */
static int64_t op_append_from_mapping(struct side *side)
{
	struct iovec iov;

	iov.iov_base = draw_mapped(side, PROT_READ, &iov.iov_len);
	if (!iov.iov_base)
		return IDLE;
	return sys(pwritev2(draw_file(side), &iov, 1, 0, RWF_APPEND));
}

/* The kernel writes to the mapping, or fails to. */
static int64_t op_read_into_mapping(struct side *side)
{
	size_t len;
	char *at = draw_mapped(side, PROT_NONE, &len);

	if (!at)
		return IDLE;
	MUST(pwrite(side->other, draw_bytes(side), len, 0));
	return sys(pread(side->other, at, len, 0));
}

/* Like draw_mapped(), but from the start of a page. */
static char *draw_pages(struct side *side, size_t *len)
{
	char *at = draw_mapped(side, PROT_READ, len);

	if (!at)
		return NULL;
	*len += (uintptr_t)at % PAGE;
	return at - (uintptr_t)at % PAGE;
}

/* Holes: MADV_REMOVE is left out. */
static int64_t op_madvise(struct side *side)
{
	int advice = DRAW_FROM(side, MADV_DONTNEED, MADV_DONTNEED, MADV_NORMAL,
			       MADV_WILLNEED, MADV_FREE, MADV_COLD,
			       MADV_PAGEOUT, MADV_POPULATE_READ,
			       MADV_POPULATE_WRITE);
	size_t len;
	char *at = draw_pages(side, &len);

	if (!at)
		return IDLE;
	NOTE(side, "%zu bytes, advice %d", len, advice);
	return sys(madvise(at, len, advice));
}

static int64_t op_msync(struct side *side)
{
	size_t len;
	char *at = draw_pages(side, &len);

	if (!at)
		return IDLE;
	return sys(msync(at, len,
			 DRAW_FROM(side, MS_SYNC, MS_ASYNC, MS_INVALIDATE)));
}

static int64_t op_mlock(struct side *side)
{
	size_t len;
	char *at = draw_pages(side, &len);

	if (!at)
		return IDLE;
	if (mlock(at, len))
		return -errno;
	return sys(munlock(at, len));
}

/* Mappings: none is made executable, nor a shared one newly writable. */
static int64_t op_mprotect(struct side *side)
{
	struct map *map = draw_map(side);
	int prot = DRAW_FROM(side, PROT_NONE, PROT_READ, PROT_RW, PROT_RW);

	if (!map->at)
		return IDLE;
	if (map->shared)
		prot &= map->first_prot;
	NOTE(side, "prot %d", prot);
	if (mprotect(map->at, map->len, prot))
		return -errno;
	map->prot = prot;
	return 0;
}

/* Mappings: they are moved and shortened, but not enlarged. */
static int64_t op_mremap(struct side *side)
{
	struct map *map = draw_map(side);
	size_t len;
	char *to;

	if (!map->at)
		return IDLE;
	len = (1 + draw(side, map->len / PAGE)) * PAGE;
	to = scratch(len - 1);
	NOTE(side, "%zu bytes to %zu", map->len, len);
	/* Advice may have split the mapping, and mremap() takes one VMA. */
	for (size_t at = 0; at < len; at += PAGE)
		if (mremap(map->at + at, PAGE, PAGE,
			   MREMAP_MAYMOVE | MREMAP_FIXED,
			   to + at) == MAP_FAILED)
			return -errno;
	side_unmap(map);
	map->at = to;
	map->len = len;
	return 0;
}

const struct operation map_operations[] = {
	{ "mmap", op_mmap, 12 },
	{ "load", op_load, 14 },
	{ "store", op_store, 12 },
	{ "append_from_mapping", op_append_from_mapping, 2 },
	{ "read_into_mapping", op_read_into_mapping, 3 },
	{ "madvise", op_madvise, 5 },
	{ "msync", op_msync, 3 },
	{ "mlock", op_mlock, 2 },
	{ "mprotect", op_mprotect, 2 },
	{ "mremap", op_mremap, 2 },
	{},
};

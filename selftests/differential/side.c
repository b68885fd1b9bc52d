// SPDX-License-Identifier: GPL-2.0-only
/* Setting a side up, and drawing random arguments for it. */
#include "side.h"

void side_init(struct side *side, int fd)
{
	*side = (struct side){ .files = { fd }, .out = scratch(SPAN_MAX) };
	for (int i = 1; i < FILES; i++)
		side->files[i] = MUST(dup(fd));
	MUST(pipe2(side->pipe, O_NONBLOCK));
	MUST(fcntl(side->pipe[1], F_SETPIPE_SZ, 4 * SPAN_MAX));
	side->other = MUST(memfd_create("other", 0));
}

size_t side_len(const struct side *side)
{
	return stat_of(side->files[0]).st_size;
}

void side_unmap(struct map *map)
{
	if (map->at)
		MUST(munmap(map->at, map->len));
	map->at = NULL;
}

uint64_t draw(struct side *side, uint64_t bound)
{
	return prng_below(&side->prng, bound);
}

/* Often tiny, or within a byte of a page boundary. */
size_t draw_size(struct side *side)
{
	size_t pages = 1 + draw(side, SPAN_MAX / PAGE - 1);

	switch (draw(side, 4)) {
	case 0:
		return draw(side, 4);
	case 1:
		return draw(side, 300);
	case 2:
		return pages * PAGE - 1 + draw(side, 3);
	default:
		return draw(side, SPAN_MAX);
	}
}

/* Often within a byte of the end, and now and then negative. */
off_t draw_offset(struct side *side)
{
	size_t len = side_len(side);

	if (!draw(side, 30))
		return -2;
	if (len < SPAN_MAX && !draw(side, 4))
		return (off_t)len - 1 + (off_t)draw(side, 3);
	return draw_size(side);
}

int draw_file(struct side *side)
{
	return side->files[draw(side, FILES)];
}

char *draw_bytes(struct side *side)
{
	static char *bytes;

	if (!bytes) {
		bytes = scratch(2 * SPAN_MAX);
		prng_fill(&(struct prng){ 1 }, bytes, 2 * SPAN_MAX);
	}
	return bytes + draw(side, SPAN_MAX);
}

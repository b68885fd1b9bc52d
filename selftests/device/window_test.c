// SPDX-License-Identifier: GPL-2.0-only
/* A handle reaches nothing outside its window. */
#include "objects.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* @fd has no rights and shows bytes [@lo, @lo + @len) of @whole. */
FIXTURE(window) {
	struct counters before;
	size_t size, lo, len;
	int whole, fd;
	char *text;
};

/* In pages, 512 of which are a huge page. */
FIXTURE_VARIANT(window) {
	int (*make)(const void *data, size_t len);
	size_t size, lo, len;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(window, small) { slice_of, 16, 5, 4 };
FIXTURE_VARIANT_ADD(window, within_huge) { slice_of, 512, 1, 510 };
FIXTURE_VARIANT_ADD(window, across_huge) { frozen_of, 1536, 510, 516 };
FIXTURE_VARIANT_ADD(window, adopted) { adopted_of, 16, 5, 4 };
/* clang-format on */

FIXTURE_SETUP(window)
{
	size_t lo = variant->lo * PAGE, hi = lo + variant->len * PAGE;
	char *all;

	fixture_begin(_metadata, &self->before);
	self->size = variant->size * PAGE;
	self->lo = lo;
	self->len = hi - lo;
	all = pattern(self->size);
	self->text = all + lo;
	self->whole = variant->make(all, self->size);
	self->fd = bs_window(self->whole, lo, hi, hi, 0);
	ASSERT_LE(0, self->fd);
}

COUNTING_TEARDOWN(window);

/* Unlike a look at the VMAs, this notices a PMD that maps past the VMA's end. */
static bool readable(const char *at)
{
	return write(dev, at, 1) == 1;
}

static char *map_at(const FIXTURE_DATA(window) * self, size_t offset, int flags)
{
	return mmap(clearing(self->size, offset), self->len, PROT_READ,
		    flags | MAP_FIXED, self->fd, 0);
}

static bool shows_just_the_window(const FIXTURE_DATA(window) * self,
				  const char *map)
{
	return map != MAP_FAILED && !memcmp(map, self->text, self->len) &&
	       readable(map) && !readable(map - 1) &&
	       !readable(map + self->len);
}

TEST_F(window, calls_stop_at_its_end)
{
	struct bslice_span over = span_part(self->fd, 1, self->len);
	size_t len = self->len;
	int fd = self->fd;

	EXPECT_TRUE(holds(fd, self->text, len));
	EXPECT_EQ(-ERANGE, bs_reslice(fd, 0, len + 1, len + 1));
	EXPECT_EQ(-ERANGE, bs_reslice(fd, 0, len, len + 1));
	EXPECT_EQ(-ERANGE, bs_reslice(fd, -(__u64)PAGE, 0, 0));
	EXPECT_GT(0, bs_set_len(fd, len + 1));
	EXPECT_EQ(-ERANGE, bs_string(dev, over));
	EXPECT_EQ(-ERANGE, bs_append(dev, over));
	EXPECT_EQ(-ERANGE, bs_bytes(dev, span_part(fd, -1ULL, 2)));
}

TEST_F(window, mmap_stops_at_its_end)
{
	size_t len = self->len;

	for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
		EXPECT_EQ(-ENXIO,
			  try_map(self->fd, 0, len + 1, PROT_READ, flags));
		EXPECT_EQ(-ENXIO, try_map(self->fd, len, 1, PROT_NONE, flags));
		EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, flags,
					   self->fd, -(off_t)PAGE));
		EXPECT_EQ(0,
			  try_map(self->fd, len - PAGE, 1, PROT_READ, flags));
	}
}

TEST_F(window, no_alignment_shows_other_pages)
{
	size_t offsets[] = { self->lo, 0, self->lo + PAGE };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		EXPECT_TRUE(shows_just_the_window(self, map_at(self, offsets[i],
							       MAP_SHARED)));
	EXPECT_TRUE(shows_just_the_window(
		self, map_at(self, self->lo, MAP_PRIVATE | MAP_POPULATE)));
}

TEST_F(window, madvise_brings_in_no_neighbour)
{
	int advice[] = { MADV_HUGEPAGE, MADV_DONTNEED, MADV_WILLNEED,
			 MADV_POPULATE_READ, MADV_COLLAPSE };
	char *map = map_at(self, self->lo, MAP_SHARED), byte;
	int mem = open("/proc/self/mem", O_RDONLY);

	for (size_t i = 0; i < ARRAY_SIZE(advice); i++)
		madvise(map, self->len, advice[i]);
	EXPECT_TRUE(shows_just_the_window(self, map));
	EXPECT_EQ(0, munmap(map + self->len, PAGE));
	EXPECT_EQ(-EIO, sys(pread(mem, &byte, 1, (uintptr_t)map + self->len)));
}

TEST_F(window, mremap_moves_it_and_no_more)
{
	char *map = map_at(self, self->lo, MAP_SHARED), *last;
	size_t len = self->len;

	EXPECT_EQ(0, munmap(map + len, PAGE));
	EXPECT_EQ(MAP_FAILED, mremap(map, len, len + PAGE, 0));
	EXPECT_EQ(MAP_FAILED, mremap(map, len, len + PAGE, MREMAP_MAYMOVE));
	/* An old size of 0 asks for a second mapping. */
	last = map + len - PAGE;
	EXPECT_EQ(MAP_FAILED, mremap(last, 0, 2 * PAGE, MREMAP_MAYMOVE));
	EXPECT_TRUE(shows_just_the_window(self, map));

	map = mremap(map, len, len, MREMAP_MAYMOVE | MREMAP_FIXED,
		     clearing(len, 0));
	EXPECT_TRUE(shows_just_the_window(self, map));
	EXPECT_EQ(0, madvise(map, len, MADV_DONTNEED));
	EXPECT_TRUE(shows_just_the_window(self, map));
}

TEST_F(window, remap_file_pages_is_refused)
{
	size_t pages[] = { 0, variant->len, variant->size - 1 };
	char *map = map_at(self, self->lo, MAP_SHARED);

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		EXPECT_EQ(-1, remap_file_pages(map, PAGE, 0, pages[i], 0));
	EXPECT_TRUE(shows_just_the_window(self, map));
}

TEST_F(window, cannot_be_written_run_or_reopened_for_writing)
{
	char *map = map_at(self, self->lo, MAP_SHARED);
	int fd = self->fd, exec = PROT_READ | PROT_EXEC;

	EXPECT_EQ(-EACCES, try_map(fd, 0, PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EACCES, sys(mprotect(map, self->len, PROT_RW)));
	EXPECT_EQ(-EIO, force_write(map, '!'));
	EXPECT_EQ(-1, madvise(map, PAGE, MADV_REMOVE));
	EXPECT_EQ(-EPERM, try_map(fd, 0, PAGE, exec, MAP_SHARED));
	EXPECT_EQ(-EPERM, try_map(fd, 0, PAGE, exec, MAP_PRIVATE));
	EXPECT_EQ(-EACCES, sys(mprotect(map, self->len, exec)));
	EXPECT_TRUE(reopens_as_it_is(fd, map, self->len));
	EXPECT_EQ(-1, truncate(proc_path("fd", fd), self->size));
	EXPECT_EQ(-1, truncate(map_file(map, self->len), 0));
	EXPECT_TRUE(shows_just_the_window(self, map));
}

TEST_F(window, a_shared_page_needs_edges)
{
	size_t lo = self->lo + 1, hi = self->lo + self->len - 1;
	int bare = bs_window(self->whole, lo, hi, hi, 0);
	int edged = bs_window(self->whole, lo, hi, hi, BSLICE_RIGHT_EDGES);
	size_t last = self->len - PAGE;
	char *inner = map_shared(bare, PAGE, last - PAGE, PROT_READ);

	EXPECT_EQ(1, bs_info(bare).page_offset);
	EXPECT_EQ(PAGE, bs_info(bare).map_start);
	EXPECT_EQ(last, bs_info(bare).map_end);
	ASSERT_NE(NULL, inner);
	EXPECT_EQ(0, memcmp(inner, self->text + PAGE, last - PAGE));
	for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
		EXPECT_EQ(-EACCES, try_map(bare, 0, 1, PROT_READ, flags));
		EXPECT_EQ(-EACCES, try_map(bare, last, 1, PROT_NONE, flags));
		EXPECT_EQ(0, try_map(edged, 0, self->len, PROT_READ, flags));
	}
	EXPECT_TRUE(holds(bare, self->text + 1, self->len - 2));
	EXPECT_EQ(0, bs_info(edged).map_start);
	EXPECT_EQ(self->len, bs_info(edged).map_end);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/*
 * No byte from before an array was allocated is ever visible. Debian's kernels
 * zero every allocation, so stale pages can show only on the debug kernel.
 */
#include "fixture.h"

static const size_t sizes[] = { 6, 1020, 1026, 4098, 70002, 2 * MIB + 6 };

/* A slice of @size bytes whose last page is dirty to its end. */
static int with_dirty_padding(size_t size)
{
	int fd = bs_make(dev, size, size);
	char *map = map_shared(fd, 0, size, PROT_RW);

	memset(map, '#', page_round(size));
	munmap(map, size);
	return fd;
}

/* Frees dirty folios of the orders that an array of @size will ask for. */
static void litter(size_t size)
{
	close(with_dirty_padding(size));
}

/* Whether all that can be mapped past @len bytes is zero. Closes @fd. */
static bool zero_after(int fd, size_t len)
{
	size_t end = bs_info(fd).map_end;
	char *map = map_shared(fd, 0, end, PROT_READ);
	bool zero = map && filled(map + len, 0, end - len);

	munmap(map, end);
	close(fd);
	return zero;
}

/* clang-format off */
enum maker { MADE, GROWN, APPENDED, COPIED, CONVERTED, REPAIRED, ENCODED, THINNED,
	     JOINED, MAKERS };
/* clang-format on */

/* Each way to get a new array, of about the length of @src. */
static int make_by(enum maker maker, struct bslice_span src)
{
	struct bslice_span parts[] = { src, span_str("x") };
	int fd;

	switch (maker) {
	case MADE:
		fd = bs_make(dev, src.len, src.len);
		MUST(bs_set_len(fd, 0));
		return fd;
	case GROWN:
		fd = slice_from("x");
		MUST(bs_reserve(fd, src.len));
		return fd;
	case APPENDED:
		fd = bs_open();
		MUST(bs_append(fd, src));
		return fd;
	case COPIED:
		return bs_bytes(dev, src);
	case CONVERTED:
		return bs_string(dev, src);
	case REPAIRED:
		return bs_repair(dev, src);
	case ENCODED:
		return bs_encode(dev, src, 2);
	case THINNED:
		return bs_rune_slice(dev, src, 0, 50000, 2, 0);
	default:
		return bs_concat(dev, parts, 2);
	}
}

TEST_F(bslice, new_arrays_are_zero_after_their_contents)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *text = pattern(sizes[i]);

		text[0] = '\xff';
		for (size_t j = 0; j < MAKERS; j++) {
			int fd;

			litter(sizes[i]);
			fd = make_by(j, span_mem(text, sizes[i]));
			EXPECT_TRUE(zero_after(fd, bs_info(fd).len))
			TH_LOG("maker %zu, %zu bytes", j, sizes[i]);
		}
	}
}

TEST_F(bslice, a_gap_in_a_new_array_is_zero)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int fd = bs_open();

		litter(sizes[i]);
		EXPECT_EQ(1, pwrite(fd, "", 1, sizes[i]));
		EXPECT_TRUE(zero_after(fd, 0));
	}
}

TEST_F(bslice, freeze_zeroes_the_padding)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		EXPECT_TRUE(zero_after(bs_freeze(with_dirty_padding(sizes[i])),
				       sizes[i]));
}

TEST_F(bslice, growth_in_place_zeroes_all_after_len)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int fd = with_dirty_padding(sizes[i]);
		__u64 array = bs_info(fd).array_id;

		EXPECT_EQ(0, bs_set_len(fd, 2));
		EXPECT_EQ(0, bs_reserve(fd, sizes[i]));
		EXPECT_EQ(array, bs_info(fd).array_id);
		EXPECT_TRUE(holds_text(fd, "##"));
		EXPECT_TRUE(zero_after(fd, 2));
	}
}

TEST_HARNESS_MAIN

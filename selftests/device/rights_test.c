// SPDX-License-Identifier: GPL-2.0-only
/* A handle does nothing beyond its rights, and those only narrow. */
#include "fixture.h"

TEST_F(bslice, rights_only_narrow)
{
	int whole = slice_from("text");

	for (__u32 held = 0; held <= BSLICE_RIGHTS_ALL; held++) {
		int fd = bs_narrow(whole, held);

		EXPECT_EQ(held, bs_info(bs_reslice(fd, 1, 2, 3)).rights);
		for (__u32 asked = 0; asked <= BSLICE_RIGHTS_ALL; asked++) {
			int derived = bs_narrow(fd, asked);

			EXPECT_EQ(asked & ~held ? -EACCES : (int)asked,
				  derived < 0 ? derived :
						(int)bs_info(derived).rights);
		}
	}
}

TEST_F(bslice, without_write_nothing_is_stored)
{
	int owner = slice_with_cap("text", 4, 8);
	int fd = bs_narrow(owner, BSLICE_RIGHT_GROW | BSLICE_RIGHT_EDGES);
	struct bslice_span x = span_str("x");

	EXPECT_EQ(-EBADF, sys(write(fd, "x", 1)));
	EXPECT_EQ(-EACCES, bs_append(fd, x));
	EXPECT_EQ(-EACCES, bs_reserve(fd, 100));
	EXPECT_EQ(-EACCES, bs_copy(fd, 0, 1, x));
	EXPECT_EQ(-EACCES, bs_decode(dev, span_fd(fd), x, 1));
	EXPECT_EQ(-EACCES, bs_copy_runes(dev, span_fd(fd), 1, x, 1));
	EXPECT_EQ(-EACCES, bs_freeze(fd));
	EXPECT_EQ(-EACCES, bs_freeze_or_copy(fd, &(__u64){ 0 }));
	EXPECT_EQ(0, try_map(fd, 0, PAGE, PROT_RW, MAP_PRIVATE));
	EXPECT_TRUE(holds_text(bs_reslice(owner, 0, 5, 5), "text\0"));
}

TEST_F(bslice, a_read_only_mapping_stays_so)
{
	char *map = map_shared(slice_from("text"), 0, PAGE, PROT_READ);

	ASSERT_NE(NULL, map);
	EXPECT_EQ(-EACCES, sys(mprotect(map, PAGE, PROT_RW)));
	EXPECT_EQ(-EIO, force_write(map, 'x'));
}

/* Unlike other handles it is on devtmpfs, which may not be mounted noexec. */
TEST_F(bslice, the_device_cannot_be_mapped_to_run)
{
	EXPECT_EQ(4, write(dev, "code", 4));
	EXPECT_EQ(-EPERM, try_map(dev, 0, PAGE, PROT_EXEC, MAP_PRIVATE));
}

TEST_F(bslice, without_grow_a_worker_stays_in_its_window)
{
	int whole = slice_from("<....>");
	int fd = bs_window(whole, 1, 1, 5, BSLICE_RIGHT_WRITE);

	EXPECT_EQ(0, bs_append(fd, span_str("abc")));
	EXPECT_EQ(-ENOSPC, bs_append(fd, span_str("de")));
	EXPECT_EQ(-ENOSPC, sys(pwrite(fd, "de", 2, 3)));
	EXPECT_EQ(-ENOSPC, bs_reserve(fd, 2));
	EXPECT_EQ(-ERANGE, bs_copy(fd, 3, 2, span_str("de")));
	EXPECT_EQ(-ERANGE,
		  bs_decode(dev, span_part(fd, 3, 2), span_str("d"), 2));
	EXPECT_TRUE(holds_text(whole, "<abc.>"));
	EXPECT_EQ(1, pwrite(fd, "d", 1, 3));
	EXPECT_TRUE(holds_text(whole, "<abcd>"));
	EXPECT_TRUE(same_array(fd, whole));
}

TEST_F(bslice, growth_takes_no_neighbour_and_adds_no_right)
{
	__u32 rights = BSLICE_RIGHT_WRITE | BSLICE_RIGHT_GROW;
	int whole = slice_from("secret mine secret");
	int fd = replacing(whole, bs_window(whole, 7, 11, 11, rights));
	char *map;

	EXPECT_EQ(0, bs_reserve(fd, 1));
	EXPECT_EQ(rights, bs_info(fd).rights);
	map = must_map(fd, PAGE, PROT_READ, MAP_SHARED);
	EXPECT_STREQ("mine", map);
	EXPECT_TRUE(filled(map + 4, 0, PAGE - 4));
}

TEST_F(bslice, padding_needs_no_edges)
{
	size_t size = PAGE + 10;
	int whole = bs_make(dev, size, size);
	int end = bs_window(whole, PAGE, PAGE, size, 0);
	int short_of_it = bs_window(whole, PAGE, PAGE, size - 1, 0);

	EXPECT_EQ(0, try_map(end, 0, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-EACCES,
		  try_map(short_of_it, 0, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(bs_info(short_of_it).map_start, bs_info(short_of_it).map_end);
}

TEST_F(bslice, no_string_call_gives_back_edges)
{
	int whole = frozen_of(pattern(3 * PAGE), 3 * PAGE);
	int bare = bs_window(whole, 10, 5000, 5000, 0);
	struct bslice_span all = span_fd(bare), parts[] = { {}, all };
	int derived[] = {
		bs_reslice(bare, 1, 2000, 2000),
		bs_string(dev, all),
		bs_string(dev, span_part(bare, 1, 2000)),
		bs_rune_slice(dev, all, 1, 2000, 1, 0),
		bs_repair(dev, all),
		bs_repair(dev, span_part(bare, 1, 2000)),
		bs_concat(dev, parts, 2),
		bs_clone(dev, all),
		bs_encode(dev, all, 1),
		bs_rune_slice(dev, all, 1, 2000, 2, 0),
	};

	EXPECT_EQ(-EACCES, bs_narrow(bare, BSLICE_RIGHT_EDGES));
	for (size_t i = 0; i < ARRAY_SIZE(derived); i++)
		EXPECT_EQ(0, bs_info(derived[i]).rights);
}

TEST_F(bslice, a_short_substring_maps_no_neighbour)
{
	int part = bs_window(string_from("secret mine secret"), 7, 11, 11, 0);
	char *map = must_map(part, PAGE, PROT_READ, MAP_SHARED);

	EXPECT_STREQ("mine", map);
	EXPECT_TRUE(filled(map + 4, 0, PAGE - 4));
	EXPECT_EQ(-ENXIO, try_map(part, 0, PAGE + 1, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-ENXIO, try_map(dev, 0, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-ENXIO,
		  try_map(string_from(""), 0, PAGE, PROT_READ, MAP_SHARED));
}

TEST_HARNESS_MAIN

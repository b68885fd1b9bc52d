// SPDX-License-Identifier: GPL-2.0-only
/* Making, reslicing and copying slices. slice_oracle_test.c has random cases. */
#include "fixture.h"

static void expect_nil(struct __test_metadata *_metadata, int fd)
{
	struct bslice_query_args info = bs_info(fd);

	EXPECT_EQ(BSLICE_TYPE_SLICE, info.type);
	EXPECT_EQ(0, info.len);
	EXPECT_EQ(0, info.cap);
	EXPECT_EQ(0, info.array_id);
	EXPECT_EQ(info.map_start, info.map_end);
}

TEST_F(bslice, open_gives_a_nil_slice)
{
	int reader = open(BS_DEVICE, O_RDONLY);

	EXPECT_EQ(BSLICE_ABI_VERSION, bs_version(dev));
	expect_nil(_metadata, dev);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, bs_info(dev).rights);
	expect_nil(_metadata, reader);
	EXPECT_EQ(BSLICE_RIGHT_EDGES, bs_info(reader).rights);
	EXPECT_EQ(-EACCES, bs_append(reader, span_str("x")));
}

TEST_F(bslice, everything_works_on_nil)
{
	struct bslice_facts facts;
	int empty = string_from("");

	EXPECT_TRUE(holds_text(dev, ""));
	EXPECT_EQ(0, bs_set_len(dev, 0));
	EXPECT_EQ(0, bs_append(dev, span_fd(dev)));
	EXPECT_EQ(0, bs_append(dev, (struct bslice_span){}));
	EXPECT_EQ(0, bs_reserve(dev, 0));
	EXPECT_EQ(0, bs_copy(dev, 0, BSLICE_END, span_str("x")));
	EXPECT_EQ(0, bs_scan(dev, span_fd(dev), &facts));
	expect_facts(_metadata, (struct bslice_facts){ 0, BSLICE_NONE, 1 },
		     facts);
	expect_nil(_metadata, dev);
	expect_nil(_metadata, bs_reslice(dev, 0, 0, 0));
	expect_nil(_metadata, bs_bytes(dev, span_fd(dev)));
	expect_nil(_metadata, bs_make(dev, 0, 0));
	EXPECT_TRUE(same_string(empty, bs_string(dev, span_fd(dev))));
	EXPECT_TRUE(same_string(empty, bs_freeze(dev)));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
}

TEST_F(bslice, make_keeps_len_and_cap_to_the_byte)
{
	int fd = bs_make(dev, 5, PAGE + 7);
	struct bslice_query_args info = bs_info(fd);

	EXPECT_EQ(5, info.len);
	EXPECT_EQ(PAGE + 7, info.cap);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, info.rights);
	EXPECT_EQ(0, info.id);
	EXPECT_NE(0, info.array_id);
	EXPECT_EQ(2 * PAGE, info.map_end);
	EXPECT_TRUE(holds_text(fd, "\0\0\0\0\0"));
	EXPECT_EQ(-ERANGE, bs_make(dev, 2, 1));
	EXPECT_EQ(-EFBIG, bs_make(dev, 0, BSLICE_LEN_MAX + 1));
}

TEST_F(bslice, any_handle_takes_the_constructors)
{
	int handles[] = { bs_narrow(dev, 0), string_from("sandbox"),
			  bs_make_table(dev) };

	close(dev);
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		int fd = handles[i];

		EXPECT_EQ(BSLICE_RIGHTS_ALL, bs_info(bs_make(fd, 1, 1)).rights);
		EXPECT_TRUE(holds_text(bs_string(fd, span_str("new")), "new"));
		EXPECT_EQ(BSLICE_TYPE_TABLE, bs_info(bs_make_table(fd)).type);
	}
}

TEST_F(bslice, handles_close_on_exec_unless_asked)
{
	struct bslice_make_args args = { .flags = BSLICE_INHERIT, .cap = 1 };

	EXPECT_EQ(FD_CLOEXEC, fcntl(bs_make(dev, 0, 1), F_GETFD));
	EXPECT_EQ(0, fcntl(bs_call(dev, MAKE, &args), F_GETFD));
}

TEST_F(bslice, reslice_reaches_up_to_cap)
{
	int fd = slice_from("0123456789"), part, wider;

	ASSERT_EQ(0, bs_set_len(fd, 4));
	part = bs_reslice(fd, 2, BSLICE_END, BSLICE_END);
	EXPECT_TRUE(holds_text(part, "23"));
	EXPECT_EQ(8, bs_info(part).cap);

	wider = bs_reslice(part, 1, 6, 7);
	EXPECT_TRUE(holds_text(wider, "34567"));
	EXPECT_TRUE(same_array(fd, wider));
	EXPECT_EQ(3, bs_info(wider).array_offset);
	EXPECT_EQ(3, bs_info(wider).page_offset);

	EXPECT_EQ(-ERANGE, bs_reslice(wider, 0, 7, BSLICE_END));
	EXPECT_EQ(-ERANGE, bs_reslice(fd, 5, BSLICE_END, BSLICE_END));
	expect_nil(_metadata, bs_reslice(fd, 10, 10, 10));
}

TEST_F(bslice, set_len_publishes_what_was_mapped)
{
	int fd = bs_make(dev, 0, 100), reader = bs_narrow(fd, 0);
	char *map = must_map(fd, 100, PROT_RW, MAP_SHARED);

	memcpy(map, "hello", 5);
	EXPECT_EQ(0, bs_set_len(fd, 5));
	EXPECT_TRUE(holds_text(fd, "hello"));
	EXPECT_TRUE(holds_text(dup(fd), "hello"));

	/* Another handle has its own len, and needs no right to move it. */
	EXPECT_TRUE(holds_text(reader, ""));
	EXPECT_EQ(0, bs_set_len(fd, 0));
	EXPECT_EQ(0, bs_set_len(reader, 4));
	EXPECT_TRUE(holds_text(reader, "hell"));
	EXPECT_EQ(-ERANGE, bs_set_len(reader, 101));
}

TEST_F(bslice, bytes_is_a_writable_copy)
{
	size_t len = PAGE + 10;
	char *text = pattern(len);
	int string = string_of(text, len);
	int copy = bs_bytes(dev, span_fd(string));

	EXPECT_TRUE(holds(copy, text, len));
	EXPECT_EQ(2 * PAGE, bs_info(copy).cap);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, bs_info(copy).rights);
	EXPECT_EQ(1, pwrite(copy, "!", 1, 0));
	EXPECT_TRUE(holds(string, text, len));
	EXPECT_TRUE(holds_text(bs_bytes(dev, span_str("mem")), "mem"));
}

TEST_F(bslice, copy_takes_the_smaller_length)
{
	int fd = slice_with_cap("......", 6, 8);

	EXPECT_EQ(2, bs_copy(fd, 0, BSLICE_END, span_fd(string_from("ab"))));
	EXPECT_EQ(3, bs_copy(fd, 3, BSLICE_END, span_str("cdefg")));
	EXPECT_EQ(1, bs_copy(fd, 7, 1, span_str("hi")));
	EXPECT_TRUE(holds_text(fd, "ab.cde"));
	EXPECT_TRUE(holds_text(bs_reslice(fd, 6, 8, 8), "\0h"));
}

TEST_F(bslice, copy_is_memmove)
{
	size_t size = 300 * KIB + 1;
	size_t shifts[] = { 1, PAGE - 1, PAGE, 64 * KIB + 3 };
	char *want = pattern(size);
	int fd = slice_of(want, size), alias = bs_narrow(fd, 0);

	for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
		size_t shift = shifts[i], len = size - shift;

		memmove(want + shift, want, len);
		EXPECT_EQ(len, bs_copy(fd, shift, len, span_fd(fd)));
		EXPECT_TRUE(holds(fd, want, size));

		memmove(want, want + shift, len);
		EXPECT_EQ(len,
			  bs_copy(fd, 0, size, span_part(alias, shift, len)));
		EXPECT_TRUE(holds(fd, want, size));
	}
}

TEST_F(bslice, append_within_cap_is_seen_by_aliases)
{
	int fd = slice_with_cap("ab", 2, 6), alias = bs_reslice(fd, 0, 6, 6);

	EXPECT_EQ(0, bs_append(fd, span_fd(string_from("cd"))));
	EXPECT_EQ(0, bs_append(fd, span_part(fd, 0, 2)));
	EXPECT_TRUE(holds_text(alias, "abcdab"));
	EXPECT_TRUE(same_array(fd, alias));
}

TEST_F(bslice, append_past_a_clamped_cap_spares_the_neighbour)
{
	int whole = slice_from("left|right"), left = bs_reslice(whole, 0, 4, 4);

	EXPECT_EQ(0, bs_append(left, span_str("over")));
	EXPECT_TRUE(holds_text(left, "leftover"));
	EXPECT_TRUE(holds_text(whole, "left|right"));
	EXPECT_FALSE(same_array(left, whole));
}

TEST_F(bslice, growth_follows_the_rule)
{
	const struct {
		size_t len, cap, room, grown;
	} cases[] = {
		{ 0, 0, 1, 1 },
		{ 10, 9000, 8990, 9000 },
		{ 1023, 40000, 39000, 80000 },
		{ 1024, 40000, 39000, 50000 },
		{ 40000, 40000, 10000, 50000 },
		{ 40000, 40000, 10001, 62500 },
		{ 40000, 40000, 40000, 97656 },
		{ 40000, 40000, 40001, 80001 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t len = cases[i].len, room = cases[i].room;
		size_t cap = cases[i].cap, grown = cases[i].grown;
		int reserved = bs_make(dev, len, cap);
		int appended = bs_make(dev, len, cap);

		EXPECT_EQ(0, bs_reserve(reserved, room));
		EXPECT_EQ(0,
			  bs_append(appended, span_mem(scratch(room), room)));
		EXPECT_EQ(grown == cap ? cap : page_round(grown),
			  bs_info(reserved).cap);
		EXPECT_EQ(bs_info(reserved).cap, bs_info(appended).cap);
		EXPECT_EQ(len, bs_info(reserved).len);
		EXPECT_EQ(len + room, bs_info(appended).len);
	}
}

/* Whether growing a full slice kept its array. */
static bool grows_in_place(struct __test_metadata *_metadata, int fd)
{
	struct bslice_query_args before = bs_info(fd);

	EXPECT_EQ(0, bs_append(fd, span_str("+")));
	EXPECT_LT(before.cap, bs_info(fd).cap);
	return before.array_id == bs_info(fd).array_id;
}

TEST_F(bslice, unshared_growth_keeps_the_array)
{
	size_t size = HUGE_PAGE + MIB, step = 24 * KIB;
	char *text = pattern(size + step), *map;
	int fd = slice_of(text, step);
	__u64 array = bs_info(fd).array_id;

	/* Sharing that has ended does not count. */
	close(bs_narrow(fd, 0));
	EXPECT_EQ(0, try_map(fd, 0, PAGE, PROT_RW, MAP_SHARED | MAP_POPULATE));

	for (size_t len = step; len < size; len += step)
		EXPECT_EQ(0, bs_append(fd, span_mem(text + len, step)));
	EXPECT_EQ(array, bs_info(fd).array_id);
	map = must_map(fd, size, PROT_READ, MAP_SHARED);
	EXPECT_EQ(0, memcmp(map, text, size));
}

TEST_F(bslice, growth_leaves_the_array_to_another_handle)
{
	int fd = slice_from("old"), alias = bs_narrow(fd, 0);

	EXPECT_FALSE(grows_in_place(_metadata, fd));
	EXPECT_EQ(3, pwrite(fd, "new", 3, 0));
	EXPECT_TRUE(holds_text(alias, "old"));
}

TEST_F(bslice, growth_leaves_the_array_to_a_mapping)
{
	int fd = slice_from("old");
	char *map = must_map(fd, PAGE, PROT_RW, MAP_SHARED);

	EXPECT_FALSE(grows_in_place(_metadata, fd));
	EXPECT_STREQ("old", map);
	map[0] = 'X';
	EXPECT_TRUE(holds_text(fd, "old+"));
}

TEST_F(bslice, growth_leaves_the_array_to_a_pin)
{
	int fd = slice_from("old"), pinned;
	char *map = map_shared(fd, 0, PAGE, PROT_READ), seen[5] = {};

	pinned = pin(map);
	ASSERT_EQ(0, munmap(map, PAGE));
	EXPECT_FALSE(grows_in_place(_metadata, fd));
	EXPECT_EQ(4, read(pinned, seen, 4));
	EXPECT_STREQ("old", seen);
}

TEST_F(bslice, growth_of_a_part_moves_it)
{
	int whole = slice_from("head, tail"), head, tail;

	head = bs_reslice(whole, 0, 4, 4);
	tail = replacing(whole, bs_reslice(whole, 6, 10, 10));
	EXPECT_FALSE(grows_in_place(_metadata, tail));
	EXPECT_FALSE(grows_in_place(_metadata, head));
	EXPECT_TRUE(holds_text(tail, "tail+"));
	EXPECT_TRUE(holds_text(head, "head+"));
}

TEST_F(bslice, a_slice_appends_to_itself)
{
	size_t size = 7 << 15;
	int fd = slice_from("double ");

	while (bs_info(fd).len < size)
		ASSERT_EQ(0, bs_append(fd, span_fd(fd)));
	EXPECT_TRUE(holds(fd, repeated("double ", size), size));
}

TEST_HARNESS_MAIN

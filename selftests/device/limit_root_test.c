// SPDX-License-Identifier: GPL-2.0-only
/* Memory is charged to the caller, and past a limit a call just fails. */
#include "lanes.h"
#include "pressure.h"

#define LIMIT (8 * MIB)
#define KEEP (BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_NO_FD)
#define OTHER_USER 4242

#define LIMITS_FIXTURE(name)                           \
	FIXTURE(name) {                                \
		struct limits saved;                   \
	};                                             \
	FIXTURE_SETUP(name)                            \
	{                                              \
		limits_begin(_metadata, &self->saved); \
	}                                              \
	FIXTURE_TEARDOWN_PARENT(name)                  \
	{                                              \
		limits_end(_metadata, &self->saved);   \
	}                                              \
	struct takes_the_semicolon

LIMITS_FIXTURE(quota);

/* Either the user's limit or a cgroup's. */
LIMITS_FIXTURE(limit);

FIXTURE_VARIANT(limit) {
	int error;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(limit, user) { -EDQUOT };
FIXTURE_VARIANT_ADD(limit, cgroup) { -ENOMEM };
/* clang-format on */

/* Sets user_limit to @room above what is in use, all of which is root's. */
static int leave_user(int64_t room)
{
	return write_number(USER_LIMIT, counter("bytes") + room);
}

static void impose(const FIXTURE_VARIANT(limit) * variant, int64_t room)
{
	if (variant->error == -EDQUOT)
		MUST(leave_user(room));
	else
		confine(room);
}

static int64_t charged(const FIXTURE_VARIANT(limit) * variant)
{
	if (variant->error == -EDQUOT)
		return counter("bytes");
	return read_number(CGROUP "memory.current");
}

TEST_F(limit, every_allocation_past_it_fails)
{
	size_t size = LIMIT + MIB;
	int source = bs_make(dev, size, size), table = bs_make_table(dev);
	int slice = slice_from("kept"), error = variant->error;
	struct bslice_span src = span_fd(source), parts[] = { src, src };
	struct counters start = counters_now();

	impose(variant, LIMIT);
	EXPECT_EQ(error, bs_make(dev, 0, size));
	EXPECT_EQ(error, bs_bytes(dev, src));
	EXPECT_EQ(error, bs_string(dev, src));
	EXPECT_EQ(error, bs_concat(dev, parts, 2));
	EXPECT_EQ(error, bs_repair(dev, src));
	EXPECT_EQ(error, bs_encode(dev, src, 1));
	EXPECT_EQ(error, bs_intern(table, src, 0, NULL));
	EXPECT_EQ(error, bs_append(slice, src));
	EXPECT_EQ(error, bs_reserve(slice, size));
	EXPECT_EQ(error, sys(pwrite(slice, "x", 1, size)));
	EXPECT_TRUE(holds_text(slice, "kept"));
	EXPECT_EQ(4, bs_info(slice).cap);
	expect_counters(_metadata, start);
}

TEST_F(limit, closing_gives_the_room_back)
{
	int first;

	impose(variant, LIMIT);
	first = bs_make(dev, 0, 5 * MIB);
	EXPECT_LE(5 * MIB, charged(variant));
	EXPECT_EQ(variant->error, bs_make(dev, 0, 5 * MIB));
	close(first);
	EXPECT_LE(0, bs_make(dev, 0, 5 * MIB));
}

TEST_F(limit, a_lane_counts_until_it_is_drained)
{
	struct receiver rx = receiver_make(0, PAGE);
	int tx = bs_make_sender(rx.fd, 0);
	struct lane lane;

	impose(variant, LIMIT - MIB);
	lane = lane_make(tx, 4 * MIB);
	EXPECT_LE(4 * MIB, charged(variant));
	ASSERT_EQ(0, lane_send_text(&lane, "kept"));
	lane_close(&lane);
	EXPECT_EQ(variant->error, bs_make_lane(tx, 4 * MIB));
	EXPECT_TRUE(receives_text(&rx, "kept"));
	EXPECT_LE(0, bs_make_lane(tx, 4 * MIB));
}

/* The margins allow for a cgroup that is charged in batches. */
TEST_F(limit, table_entries_count)
{
	int table = bs_make_table(dev);
	int64_t start, keys[100] = {};

	impose(variant, LIMIT);
	start = charged(variant);
	for (; keys[0] < 2500; keys[0]++)
		EXPECT_EQ(0, bs_intern(table, span_mem(keys, sizeof(keys)),
				       KEEP, NULL));
	EXPECT_LE(start + MIB, charged(variant));
}

TEST_F(quota, small_things_count_too)
{
	int table = bs_make_table(dev), word = string_from("word");
	int memfd = sealed_memfd("text", 4, STRONG_SEALS);

	ASSERT_EQ(0, leave_user(0));
	EXPECT_EQ(-EDQUOT, string_from("short"));
	EXPECT_EQ(-EDQUOT, bs_intern(table, span_fd(word), KEEP, NULL));
	EXPECT_EQ(-EDQUOT, try_map(word, 0, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-EDQUOT, bs_adopt(dev, memfd));
	EXPECT_EQ(0, bs_info(table).len);
}

TEST_F(quota, what_is_held_still_works_at_the_limit)
{
	size_t len = 300000;
	int text = string_of(repeated("\u20ac", len), len);
	int slice = bs_make(dev, 0, 4), table = bs_make_table(dev);
	struct bslice_rune_at_args at;
	int64_t bytes = counter("bytes");
	__u64 hash;
	__s64 order;

	ASSERT_EQ(0, write_text(USER_LIMIT, "0"));
	EXPECT_EQ(0, bs_append(slice, span_str("fits")));
	EXPECT_LE(0, bs_narrow(slice, 0));

	/* There is no room for an index, nor for a conversion. */
	EXPECT_EQ(0, bs_rune_at(dev, span_fd(text), 77777, &at));
	EXPECT_EQ(3 * 77777, at.offset);
	EXPECT_EQ(0, bs_hash(dev, span_fd(slice), &hash));
	EXPECT_EQ(0, bs_compare(dev, span_fd(slice), span_str("fit"), &order));
	EXPECT_EQ(-ENOENT,
		  bs_intern(table, span_fd(slice), BSLICE_INTERN_LOOKUP, NULL));
	/* A static string needs no room. */
	EXPECT_LE(0, bs_intern(table, span_str("a"), 0, NULL));
	EXPECT_LE(0, bs_intern(table, span_str("\u00e9"), 0, NULL));
	EXPECT_EQ(bytes, counter("bytes"));
}

/* The effective user stays root throughout. */
static int become(uid_t real)
{
	return setresuid(real, -1, -1);
}

TEST_F(quota, each_real_user_has_its_own)
{
	int theirs;

	ASSERT_EQ(0, write_text(USER_LIMIT, "3M"));
	EXPECT_LE(0, bs_make(dev, 0, 2 * MIB));
	ASSERT_EQ(0, become(OTHER_USER));
	theirs = bs_make(dev, 0, 2 * MIB);
	EXPECT_LE(0, theirs);
	EXPECT_EQ(-EDQUOT, bs_make(dev, 0, 2 * MIB));

	/* The refund goes to whoever paid, not to whoever closes. */
	ASSERT_EQ(0, become(0));
	close(theirs);
	EXPECT_EQ(-EDQUOT, bs_make(dev, 0, 2 * MIB));
	ASSERT_EQ(0, become(OTHER_USER));
	EXPECT_LE(0, bs_make(dev, 0, 2 * MIB));
}

TEST_F(quota, the_sender_pays_for_a_lane)
{
	int tx = bs_make_sender(bs_make_channel(dev, 0, PAGE, 0), 0);

	ASSERT_EQ(0, write_text(USER_LIMIT, "3M"));
	ASSERT_EQ(0, become(OTHER_USER));
	EXPECT_LE(0, bs_make_lane(tx, 2 * MIB));
	EXPECT_EQ(-EDQUOT, bs_make_lane(tx, 2 * MIB));
	ASSERT_EQ(0, become(0));
	EXPECT_LE(0, bs_make(dev, 0, 2 * MIB));
}

TEST_F(quota, a_receiver_pays_for_what_it_causes)
{
	size_t len = 300000;
	int text = string_of(repeated("\u20ac", len), len);
	int word = string_from("word"), slice = slice_from("full");
	__u64 array = bs_info(slice).array_id;
	int64_t bytes = counter("bytes");
	struct bslice_rune_at_args at;

	ASSERT_EQ(0, leave_user(0));
	ASSERT_EQ(0, become(OTHER_USER));
	EXPECT_EQ(0, bs_rune_at(dev, span_fd(text), 77777, &at));
	EXPECT_LT(bytes, counter("bytes"));
	EXPECT_EQ(0, try_map(word, 0, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(0, bs_append(slice, span_str("er")));
	EXPECT_NE(array, bs_info(slice).array_id);
}

TEST_F(quota, a_small_window_cannot_make_its_receiver_index_the_whole)
{
	size_t len = 3 * MIB;
	int text = string_of(repeated("\u20ac", len), len),
	    window = bs_reslice(text, 3, 30003, 30003);
	int64_t bytes = counter("bytes");
	struct bslice_rune_at_args at;

	ASSERT_EQ(0, become(OTHER_USER));
	EXPECT_EQ(10000, bs_facts(window).runes);
	EXPECT_EQ(0, bs_rune_at(dev, span_fd(window), 7777, &at));
	EXPECT_EQ(3 * 7777, at.offset);
	EXPECT_GE(bytes + 30000 / 50, counter("bytes"));
	close(window);
	EXPECT_GT(bytes, counter("bytes"));
}

TEST_HARNESS_MAIN

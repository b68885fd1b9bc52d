// SPDX-License-Identifier: GPL-2.0-only
/* Tables, and the four states of a string. */
#include "fixture.h"

#define KEEP (BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_NO_FD)

static int intern(int table, const char *text, __u32 flags)
{
	return bs_intern(table, span_str(text), flags, NULL);
}

/* The identity of @src in @table, or -errno. */
static int64_t look_up(int table, struct bslice_span src)
{
	__u32 flags = BSLICE_INTERN_LOOKUP | BSLICE_INTERN_NO_FD;
	__u64 id;
	int err;

	err = bs_intern(table, src, flags, &id);
	if (err)
		return err;
	return (int64_t)id;
}

TEST_F(bslice, equal_bytes_are_one_string)
{
	size_t lengths[] = { 2, BSLICE_SHORT_MAX, BSLICE_SHORT_MAX + 1, 70000 };
	int table = bs_make_table(dev);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		size_t len = lengths[i];
		char *text = pattern(len);
		struct bslice_span slice = span_fd(slice_of(text, len));
		struct bslice_span string = span_fd(adopted_of(text, len));
		__u64 id;
		int fd;

		EXPECT_EQ(-ENOENT, look_up(table, slice));
		fd = bs_intern(table, span_mem(text, len), 0, &id);
		EXPECT_TRUE(holds(fd, text, len));
		EXPECT_EQ(id, bs_info(fd).id);
		EXPECT_TRUE(same_string(fd, bs_intern(table, slice, 0, NULL)));
		EXPECT_TRUE(same_string(fd, bs_intern(table, string, 0, NULL)));
		EXPECT_EQ(id, look_up(table, slice));
		EXPECT_EQ(id, look_up(table, span_fd(fd)));
		EXPECT_EQ(i + 1, bs_info(table).len);
	}
}

TEST_F(bslice, the_table_takes_a_compact_copy)
{
	int table = bs_make_table(dev), large = frozen_of(pattern(MIB), MIB);
	int part = replacing(large, bs_reslice(large, 0, 2000, 2000));
	int own = bs_intern(table, span_fd(part), 0, NULL);

	EXPECT_FALSE(same_string(own, part));
	EXPECT_EQ(BSLICE_STATE_NOT_INTERNED, bs_info(part).state);
	close(part);
	EXPECT_TRUE(holds(own, pattern(2000), 2000));
	EXPECT_GT(self->before.bytes + 4 * PAGE, counter("bytes"));
}

TEST_F(bslice, a_mortal_leaves_with_its_last_handle)
{
	int table = bs_make_table(dev), first = intern(table, "mortal", 0);
	int found = intern(table, "mortal", BSLICE_INTERN_LOOKUP);
	int derived = bs_narrow(first, 0);
	__u64 id = bs_info(first).id;

	EXPECT_EQ(BSLICE_STATE_MORTAL, bs_info(found).state);
	close(first);
	close(found);
	EXPECT_EQ(id, look_up(table, span_str("mortal")));
	close(derived);
	EXPECT_EQ(-ENOENT, look_up(table, span_str("mortal")));
	EXPECT_EQ(0, bs_info(table).len);
	EXPECT_NE(id, bs_info(intern(table, "mortal", 0)).id);
}

TEST_F(bslice, an_immortal_lives_as_long_as_its_table)
{
	int table = bs_make_table(dev), fd = intern(table, "promoted", 0);
	__u64 id = bs_info(fd).id;

	EXPECT_EQ(0, intern(table, "promoted", KEEP));
	EXPECT_EQ(0, intern(table, "promoted", KEEP));
	EXPECT_EQ(BSLICE_STATE_IMMORTAL, bs_info(fd).state);
	close(fd);
	fd = intern(table, "promoted", 0);
	EXPECT_EQ(id, bs_info(fd).id);
	EXPECT_EQ(BSLICE_STATE_IMMORTAL, bs_info(fd).state);
	close(fd);
	EXPECT_EQ(self->before.strings + 1, counter("strings"));
	close(table);
	EXPECT_EQ(self->before.strings, counter("strings"));
}

TEST_F(bslice, a_static_string_is_in_every_table)
{
	int table = bs_make_table(dev);

	EXPECT_EQ(bs_info(string_from("")).id, look_up(table, span_str("")));
	EXPECT_EQ(bs_info(string_from("\u00ff")).id,
		  look_up(table, span_str("\u00ff")));
	EXPECT_EQ(BSLICE_STATE_STATIC,
		  bs_info(intern(table, "a", BSLICE_INTERN_IMMORTAL)).state);
	EXPECT_EQ(0, bs_info(table).len);
}

TEST_F(bslice, survivors_of_a_closed_table_are_not_interned)
{
	int table = bs_make_table(dev), reader = bs_narrow(table, 0);
	int mortal = intern(table, "mortal", 0);
	int immortal = intern(table, "immortal", BSLICE_INTERN_IMMORTAL);

	close(table);
	EXPECT_EQ(BSLICE_STATE_MORTAL, bs_info(mortal).state);
	close(reader);
	EXPECT_EQ(BSLICE_STATE_NOT_INTERNED, bs_info(mortal).state);
	EXPECT_EQ(BSLICE_STATE_NOT_INTERNED, bs_info(immortal).state);
	EXPECT_TRUE(holds_text(mortal, "mortal"));
	EXPECT_TRUE(holds_text(immortal, "immortal"));
}

TEST_F(bslice, tables_tell_nothing_of_each_other)
{
	int one = bs_make_table(dev), other = bs_make_table(dev);
	int word = intern(one, "word", 0);

	EXPECT_NE(bs_info(one).id, bs_info(other).id);
	EXPECT_EQ(-ENOENT, look_up(other, span_fd(word)));
	EXPECT_FALSE(
		same_string(word, bs_intern(other, span_fd(word), 0, NULL)));
}

TEST_F(bslice, a_reader_of_a_table_can_only_look_up)
{
	int table = bs_make_table(dev), reader = bs_narrow(table, 0);
	int word = intern(table, "word", 0);

	EXPECT_EQ(BSLICE_RIGHT_WRITE, bs_info(table).rights);
	EXPECT_EQ(bs_info(table).id, bs_info(reader).id);
	EXPECT_TRUE(same_string(word,
				intern(reader, "word", BSLICE_INTERN_LOOKUP)));
	EXPECT_EQ(-EACCES, intern(reader, "other", 0));
	EXPECT_EQ(-EACCES, intern(reader, "word", KEEP));
	EXPECT_EQ(-EACCES, bs_narrow(reader, BSLICE_RIGHT_WRITE));
	EXPECT_EQ(BSLICE_STATE_MORTAL, bs_info(word).state);
}

TEST_F(bslice, immortals_are_cheap_and_need_no_descriptor)
{
	static __u64 ids[5000];
	int table = bs_make_table(dev);
	struct counters start = counters_now();
	int64_t count = ARRAY_SIZE(ids);

	for (int64_t key = 0; key < count; key++)
		EXPECT_EQ(0, bs_intern(table, span_mem(&key, sizeof(key)), KEEP,
				       &ids[key]));
	for (int64_t key = 0; key < count; key++)
		EXPECT_EQ(ids[key],
			  look_up(table, span_mem(&key, sizeof(key))));
	EXPECT_EQ(count, bs_info(table).len);
	EXPECT_EQ(start.handles, counter("handles"));
	EXPECT_LE(start.bytes + count * 8, counter("bytes"));
	EXPECT_GE(start.bytes + count * (8 + 128), counter("bytes"));
}

/*
 * Each racer publishes its string's ID in @held for as long as it has the handle.
 * Two different IDs there at once would be two strings for the same bytes.
 */
static int race_to_intern(int table, _Atomic __u64 *held, int me, int racers)
{
	for (int round = 0; round < 1500; round++) {
		__u64 id;
		int fd = bs_intern(table, span_str("contested"), 0, &id);

		if (fd < 0 || look_up(table, span_str("contested")) != id)
			return 1;
		held[me] = id;
		for (int i = 0; i < racers; i++)
			if ((held[i] ?: id) != id)
				return 2;
		held[me] = 0;
		close(fd);
	}
	return 0;
}

TEST_F(bslice, racers_get_one_identity_while_the_last_holder_closes)
{
	_Atomic __u64 *held = shared_memory(PAGE);
	int table = bs_make_table(dev);
	pid_t racers[3];

	for (size_t i = 0; i < ARRAY_SIZE(racers); i++) {
		racers[i] = SPAWN(
			race_to_intern(table, held, i, ARRAY_SIZE(racers)));
	}
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		EXPECT_EQ(0, reap(racers[i]));
	EXPECT_EQ(0, bs_info(table).len);
	EXPECT_EQ(self->before.strings, counter("strings"));
}

TEST_HARNESS_MAIN

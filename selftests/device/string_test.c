// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which strings are the same, which share storage, and what each costs.
 * text_oracle_test.c checks their bytes and facts.
 */
#include "fixture.h"

#define HAN "\xe4\xb8\xad"
#define LONG (3 * 10000)
#define WHOLE (BSLICE_RUNE_SLICE_NO_START | BSLICE_RUNE_SLICE_NO_STOP)

static int long_string(void)
{
	return string_of(repeated(HAN, LONG), LONG);
}

static bool facts_known(int fd)
{
	struct bslice_query_args info;

	return !bs_query(fd, BSLICE_QUERY_NOWAIT, &info);
}

static int concat2(struct bslice_span a, struct bslice_span b)
{
	struct bslice_span parts[] = { a, b };

	return bs_concat(dev, parts, 2);
}

TEST_F(bslice, a_conversion_is_a_snapshot)
{
	int slice = slice_from("before");
	int string = bs_string(dev, span_fd(slice));

	EXPECT_EQ(6, pwrite(slice, "\xff later", 6, 0));
	EXPECT_TRUE(holds_text(string, "before"));
	EXPECT_EQ(1, bs_facts(string).valid);
	EXPECT_EQ(BSLICE_TYPE_STRING, bs_info(string).type);
	EXPECT_EQ(BSLICE_RIGHT_EDGES, bs_info(string).rights);
}

TEST_F(bslice, there_are_257_static_strings)
{
	__u64 ids[256], empty = bs_info(string_from("")).id;

	for (int rune = 0; rune < 256; rune++) {
		char utf8[] = { 0xc0 | rune >> 6, 0x80 | (rune & 0x3f) };
		int encoded = bs_encode(dev, span_mem(&rune, 4), 4);
		int copied = rune < 0x80 ? string_of(&rune, 1) :
					   string_of(utf8, 2);

		EXPECT_TRUE(same_string(encoded, copied));
		EXPECT_EQ(BSLICE_STATE_STATIC, bs_info(copied).state);
		EXPECT_EQ(rune >> 7, bs_facts(copied).kind);
		ids[rune] = bs_info(copied).id;
		EXPECT_NE(empty, ids[rune]);
		for (int lower = 0; lower < rune; lower++)
			EXPECT_NE(ids[lower], ids[rune]);
	}
	EXPECT_EQ(self->before.strings, counter("strings"));
	EXPECT_FALSE(same_string(string_from("\xe9"), string_from("\xe9")));
	EXPECT_FALSE(same_string(string_from("\u0100"), string_from("\u0100")));
}

TEST_F(bslice, every_call_gives_the_static_string)
{
	struct bslice_span text = span_fd(frozen_of("caf\u00e9s", 6));
	int results[] = {
		bs_reslice(text.fd, 3, 5, 5),
		bs_string(dev, span_part(text.fd, 3, 2)),
		bs_clone(dev, span_part(text.fd, 3, 2)),
		bs_repair(dev, span_part(text.fd, 3, 2)),
		bs_rune_slice(dev, text, 3, 4, 1, 0),
		bs_rune_slice(dev, text, 3, 0, -9, 0),
		concat2(span_str("\xc3"), span_str("\xa9")),
		bs_intern(bs_make_table(dev), span_str("\u00e9"), 0, NULL),
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		EXPECT_TRUE(same_string(string_from("\u00e9"), results[i]));
}

TEST_F(bslice, identities_are_not_reused)
{
	int first = string_from("same bytes");
	__u64 id = bs_info(first).id;

	EXPECT_NE(0, id);
	EXPECT_FALSE(same_string(first, string_from("same bytes")));
	EXPECT_FALSE(same_string(first, bs_clone(dev, span_fd(first))));
	close(first);
	EXPECT_NE(id, bs_info(string_from("same bytes")).id);
}

TEST_F(bslice, a_short_string_has_no_page_until_it_is_mapped)
{
	char *text = pattern(BSLICE_SHORT_MAX + 1), *map;
	int fd = string_of(text, BSLICE_SHORT_MAX);
	struct counters unmapped = counters_now();

	EXPECT_EQ(0, bs_info(fd).array_id);
	EXPECT_GT(self->before.bytes + PAGE, unmapped.bytes);
	map = must_map(fd, PAGE, PROT_READ, MAP_SHARED);
	EXPECT_EQ(0, memcmp(map, text, BSLICE_SHORT_MAX));
	EXPECT_LE(unmapped.bytes + PAGE, counter("bytes"));
	munmap(map, PAGE);
	expect_counters(_metadata, unmapped);

	EXPECT_TRUE(facts_known(bs_reslice(fd, 5, 50, 50)));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	EXPECT_NE(0, bs_info(string_of(text, BSLICE_SHORT_MAX + 1)).array_id);
}

TEST_F(bslice, the_whole_and_the_empty_allocate_nothing)
{
	int fd = long_string(), empty = string_from("");
	struct bslice_span all = span_fd(fd), none = {};
	struct counters start = counters_now();
	int wholes[] = {
		bs_reslice(fd, 0, BSLICE_END, BSLICE_END),
		bs_string(dev, all),
		bs_rune_slice(dev, all, 0, 0, 1, WHOLE),
		bs_rune_slice(dev, all, INT64_MIN, INT64_MAX, 1, 0),
		bs_repair(dev, all),
		concat2(none, all),
		concat2(all, span_fd(empty)),
	};
	int empties[] = {
		bs_reslice(fd, 9, 9, 9),
		bs_clone(dev, span_part(fd, LONG, 0)),
		bs_rune_slice(dev, all, 5, 5, 1, 0),
		bs_rune_slice(dev, all, 1, 9, -1, 0),
		bs_concat(dev, NULL, 0),
		concat2(none, none),
	};

	for (size_t i = 0; i < ARRAY_SIZE(wholes); i++)
		EXPECT_TRUE(same_string(fd, wholes[i]));
	for (size_t i = 0; i < ARRAY_SIZE(empties); i++)
		EXPECT_TRUE(same_string(empty, empties[i]));
	EXPECT_EQ(start.arrays, counter("arrays"));
	EXPECT_EQ(start.strings, counter("strings"));
}

TEST_F(bslice, step_one_shares_and_other_steps_copy)
{
	int fd = long_string();
	int64_t arrays = counter("arrays"), bytes = counter("bytes");
	int part = bs_rune_slice(dev, span_fd(fd), 100, -100, 1, 0);

	EXPECT_TRUE(same_array(fd, part));
	EXPECT_EQ(300, bs_info(part).array_offset);
	EXPECT_TRUE(same_array(fd, bs_reslice(part, 1, 8, BSLICE_END)));
	EXPECT_EQ(arrays, counter("arrays"));
	EXPECT_GT(bytes + PAGE, counter("bytes"));
	EXPECT_FALSE(same_array(fd, bs_rune_slice(dev, span_fd(fd), 0, 0, -1,
						  WHOLE)));
	EXPECT_EQ(-EINVAL, bs_rune_slice(dev, span_fd(fd), 0, 1, 0, 0));
}

TEST_F(bslice, a_clone_lets_a_large_array_go)
{
	int large = frozen_of(pattern(MIB), MIB);
	int part = replacing(large, bs_reslice(large, 100, 110, 110)), clone;

	EXPECT_LE(self->before.bytes + MIB, counter("bytes"));
	clone = replacing(part, bs_clone(dev, span_fd(part)));
	EXPECT_TRUE(holds(clone, pattern(110) + 100, 10));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	EXPECT_GT(self->before.bytes + PAGE, counter("bytes"));
}

TEST_F(bslice, facts_are_scanned_once_whoever_asks)
{
	int fd = frozen_of(repeated(HAN, LONG), LONG), other = bs_narrow(fd, 0);
	int64_t scanned = counter("scanned");
	struct bslice_facts facts;
	pid_t child = SPAWN(bs_facts(other).runes != LONG / 3);

	EXPECT_EQ(LONG / 3, bs_facts(fd).runes);
	EXPECT_EQ(0, reap(child));
	EXPECT_TRUE(facts_known(other));
	EXPECT_EQ(0, bs_scan(dev, span_fd(fd), &facts));
	EXPECT_EQ(LONG / 3, facts.runes);
	EXPECT_TRUE(same_string(fd, bs_repair(dev, span_fd(fd))));
	EXPECT_EQ(scanned + LONG, counter("scanned"));
}

TEST_F(bslice, copies_come_with_facts_and_substrings_without)
{
	int fd = long_string(), part = bs_reslice(fd, 1, LONG, LONG);

	EXPECT_TRUE(facts_known(fd));
	EXPECT_TRUE(facts_known(bs_clone(dev, span_fd(part))));
	EXPECT_TRUE(facts_known(concat2(span_fd(part), span_fd(fd))));
	EXPECT_TRUE(facts_known(bs_encode(dev, span_fd(fd), 1)));
	EXPECT_FALSE(facts_known(part));
	EXPECT_TRUE(facts_known(bs_repair(dev, span_fd(part))));
}

TEST_F(bslice, concat_does_not_scan_valid_strings_again)
{
	struct bslice_span parts[] = { span_fd(long_string()),
				       span_fd(string_from("\U0001f600!")),
				       span_fd(long_string()) };
	int64_t scanned = counter("scanned"), arrays = counter("arrays");
	struct bslice_facts want = { 2 * LONG / 3 + 2, BSLICE_NONE, 1,
				     BSLICE_KIND_UCS4 };

	expect_facts(_metadata, want, bs_facts(bs_concat(dev, parts, 3)));
	EXPECT_EQ(scanned, counter("scanned"));
	EXPECT_EQ(arrays + 1, counter("arrays"));
}

TEST_F(bslice, concat_joins_bad_pieces)
{
	struct bslice_span head = span_fd(string_from("\xe2\x82"));
	struct bslice_span tail = span_fd(string_from("\xac"));
	struct bslice_span parts[] = { head, span_fd(string_from("ok")), tail };

	expect_facts(_metadata,
		     (struct bslice_facts){ 1, BSLICE_NONE, 1,
					    BSLICE_KIND_UCS2 },
		     bs_facts(concat2(head, tail)));
	expect_facts(_metadata,
		     (struct bslice_facts){ 5, 0, 0, BSLICE_KIND_UCS2 },
		     bs_facts(bs_concat(dev, parts, 3)));
}

TEST_F(bslice, concat_takes_its_most_parts)
{
	static struct bslice_span parts[BSLICE_CONCAT_MAX + 1];
	const char *text = repeated(HAN "a", 4 * BSLICE_CONCAT_MAX);
	int fd;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = span_mem(text + i, 1);
	fd = bs_concat(dev, parts, BSLICE_CONCAT_MAX);
	EXPECT_TRUE(holds(fd, text, BSLICE_CONCAT_MAX));
	EXPECT_EQ(BSLICE_CONCAT_MAX / 2, bs_facts(fd).runes);
	EXPECT_EQ(-E2BIG, bs_concat(dev, parts, ARRAY_SIZE(parts)));
}

TEST_F(bslice, the_rune_index_is_small_and_built_once)
{
	size_t runes = 750000, len = 3 * runes;
	int fd = string_of(repeated(HAN, len), len);
	int ascii = string_of(pattern(LONG), LONG);
	int64_t bare = counter("bytes"), indexed;
	struct bslice_rune_at_args at;
	struct prng prng = { 1 };

	EXPECT_EQ(0, bs_rune_at(dev, span_fd(ascii), LONG / 2, &at));
	EXPECT_EQ(bare, counter("bytes"));

	EXPECT_EQ(0, bs_rune_at(dev, span_fd(fd), (__s64)runes / 2, &at));
	indexed = counter("bytes");
	EXPECT_LT(bare, indexed);
	EXPECT_GE(bare + len / 50, indexed);
	for (int i = 0; i < 200; i++) {
		__s64 index = (__s64)prng_below(&prng, runes);

		EXPECT_EQ(0, bs_rune_at(dev, span_fd(fd), index, &at));
		EXPECT_EQ(3 * index, at.offset);
	}
	EXPECT_EQ(indexed, counter("bytes"));
	EXPECT_EQ(-ERANGE, bs_rune_at(dev, span_fd(fd), INT64_MIN, &at));
	EXPECT_EQ(-ERANGE, bs_rune_at(dev, span_fd(fd), INT64_MAX, &at));
}

TEST_HARNESS_MAIN

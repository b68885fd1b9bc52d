// SPDX-License-Identifier: GPL-2.0-only
/* The facts and runes of windows of a scanned string, against Go, and what they cost. */
#include "fixture.h"
#include "replay.h"

#define FEW_BLOCKS (5 * KIB)

static void expect_positions(struct __test_metadata *_metadata,
			     struct replay *go, struct bslice_span span)
{
	for (int64_t left = next(go); left; left--) {
		int64_t offset = next(go), index = next(go), start = next(go),
			width = next(go);
		struct bslice_rune_at_args at;
		__u64 found;

		EXPECT_EQ(index, bs_rune_index(dev, span, offset, &found));
		EXPECT_EQ(start, found);
		EXPECT_EQ(width ? 0 : -ERANGE,
			  bs_rune_at(dev, span, index, &at));
		EXPECT_EQ(width ? start : 0, at.offset);
		EXPECT_EQ(width, at.width);
	}
}

/* A window is a span, a substring, or a substring of a substring, in turn. */
static struct bslice_span cut(int whole, int way, __u64 lo, __u64 hi)
{
	int outer;

	if (way == 0)
		return span_part(dup(whole), lo, hi - lo);
	if (way == 1)
		return span_fd(bs_reslice(whole, lo, hi, hi));
	outer = bs_reslice(whole, lo / 2, BSLICE_END, BSLICE_END);
	return span_fd(replacing(outer, bs_reslice(outer, lo - lo / 2,
						   hi - lo / 2, hi - lo / 2)));
}

TEST_F(bslice, windows_cut_anywhere_agree_with_go)
{
	struct replay go = replay_open(_metadata, "windows");
	int windows = 0;

	for (int i = 0; replay_more(&go); i++) {
		struct blob text = next_blob(&go);
		int whole = (i % 2 ? adopted_of : string_of)(text.data,
							     text.len);

		bs_facts(whole);
		for (int64_t left = next(&go); left; left--) {
			int64_t lo = next(&go), hi = next(&go),
				scanned = counter("scanned");
			struct bslice_span span = cut(whole, ++windows % 3, lo,
						      hi);
			struct bslice_facts facts;

			ASSERT_EQ(0, bs_scan(dev, span, &facts));
			EXPECT_GE(scanned + FEW_BLOCKS, counter("scanned"));
			expect_facts(_metadata, next_facts(&go), facts);
			expect_positions(_metadata, &go, span);
			ASSERT_TRUE(__test_passed(_metadata))
			TH_LOG("text %d, from %jd to %jd", i, (intmax_t)lo,
			       (intmax_t)hi);
			close(span.fd);
		}
		close(whole);
	}
	EXPECT_LT(500, windows);
}

TEST_F(bslice, a_window_of_ascii_needs_no_scan_and_no_index)
{
	int whole = frozen_of(pattern(MIB), MIB),
	    early = bs_reslice(whole, 5, MIB - 5, MIB - 5);
	struct bslice_query_args info;
	int64_t scanned, bytes = counter("bytes");

	EXPECT_EQ(-EAGAIN, bs_query(early, BSLICE_QUERY_NOWAIT, &info));
	bs_facts(whole);
	scanned = counter("scanned");
	ASSERT_EQ(0, bs_query(early, BSLICE_QUERY_NOWAIT, &info));
	expect_facts(_metadata,
		     (struct bslice_facts){ MIB - 10, BSLICE_NONE, 1 },
		     info.facts);
	EXPECT_EQ(scanned, counter("scanned"));
	EXPECT_EQ(bytes, counter("bytes"));
}

TEST_F(bslice, windows_share_one_small_index_that_outlives_their_parent)
{
	size_t len = 3 * MIB;
	int string = string_of(repeated("世", len), len);
	int64_t bytes = counter("bytes"), scanned = counter("scanned");

	for (int step = 1; step <= 20; step++) {
		string = replacing(string,
				   bs_rune_slice(dev, span_fd(string), 500, 0,
						 1, BSLICE_RUNE_SLICE_NO_STOP));
		ASSERT_EQ(MIB - 500 * step, bs_facts(string).runes);
	}
	EXPECT_EQ(1, counter("strings"));
	EXPECT_GE(scanned + 20 * FEW_BLOCKS, counter("scanned"));
	EXPECT_GE(bytes + len / 50, counter("bytes"));
}

TEST_F(bslice, a_scanned_window_serves_its_own_parts)
{
	int whole = frozen_of(repeated("é", MIB), MIB),
	    window = bs_reslice(whole, 2, MIB / 2, MIB / 2);
	int64_t scanned;

	bs_facts(window);
	scanned = counter("scanned");
	EXPECT_EQ(50000, bs_facts(bs_reslice(window, 0, 100000, 100000)).runes);
	EXPECT_GE(scanned + FEW_BLOCKS, counter("scanned"));
}

TEST_F(bslice, an_index_is_at_most_a_fiftieth_at_any_length)
{
	char *text = repeated("é", 70 * KIB);
	__u64 start;

	for (size_t len = 4 * KIB; len < 70 * KIB;
	     len += len % KIB ? KIB - 2 : 2) {
		int string = string_of(text, len);
		int64_t bytes = counter("bytes");

		ASSERT_EQ(len / 2 - 1,
			  bs_rune_index(dev, span_fd(string), len - 1, &start));
		ASSERT_GE(bytes + len / 50, counter("bytes"));
		close(string);
	}
}

TEST_F(bslice, an_offset_may_be_the_end_and_no_more)
{
	struct bslice_span spans[] = { span_str("aé"),
				       span_fd(slice_from("aé")),
				       span_fd(string_from("aé")) };
	__u64 start;

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		EXPECT_EQ(1, bs_rune_index(dev, spans[i], 2, &start));
		EXPECT_EQ(1, start);
		EXPECT_EQ(2, bs_rune_index(dev, spans[i], 3, &start));
		EXPECT_EQ(3, start);
		EXPECT_EQ(-ERANGE, bs_rune_index(dev, spans[i], 4, &start));
		EXPECT_EQ(-ERANGE,
			  bs_rune_index(dev, spans[i], UINT64_MAX, &start));
	}
	EXPECT_EQ(0, bs_rune_index(dev, span_str(""), 0, &start));
}

TEST_HARNESS_MAIN

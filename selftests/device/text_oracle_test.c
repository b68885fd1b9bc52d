// SPDX-License-Identifier: GPL-2.0-only
/*
 * Puts each text of oracle/texts.go into each kind of storage, and compares
 * what the device says of it with what Go and Python said.
 */
#include "fixture.h"
#include "replay.h"

#define TEXT_MAX (128 * KIB)

/* The current text, and the oracle's answers for it. */
struct subject {
	struct blob text;
	struct bslice_span span;
	struct replay answers;
};

typedef void check_fn(struct __test_metadata *_metadata, struct subject *s);

/* Surrounds @text with bytes that change the result if a call reads them. */
static void write_fenced(int slice, size_t at, struct blob text)
{
	MUST(bs_copy(slice, at - 1, 1, span_str("\xf0")));
	MUST(bs_copy(slice, at, text.len, in_memory(text)));
	MUST(bs_copy(slice, at + text.len, 3, span_str("\x80\x80\x80")));
}

static struct bslice_span in_string(struct blob text)
{
	return span_fd(string_of(text.data, text.len));
}

/* Every page of a memfd is a folio of its own. */
static struct bslice_span in_adopted(struct blob text)
{
	return span_fd(adopted_of(text.data, text.len));
}

/* Part of a slice, with its middle at the end of a huge folio. */
static struct bslice_span in_slice(struct blob text)
{
	size_t at = HUGE_PAGE - text.len / 2;
	static int slice;

	if (!slice)
		slice = MUST(bs_make(dev, 0, HUGE_PAGE + TEXT_MAX));
	write_fenced(slice, at, text);
	return span_part(dup(slice), at, text.len);
}

/* An unaligned substring of a frozen array, whose facts are not known yet. */
static struct bslice_span in_substring(struct blob text)
{
	size_t at = PAGE - 1 - text.len / 2 % 64, end = at + text.len;
	int slice = bs_make(dev, end + 3, end + 3), whole;

	write_fenced(slice, at, text);
	whole = replacing(slice, bs_freeze(slice));
	return span_fd(replacing(whole, bs_reslice(whole, at, end, end)));
}

COUNTING_FIXTURE(text);

FIXTURE_VARIANT(text) {
	struct bslice_span (*place)(struct blob text);
};

/* clang-format off */
FIXTURE_VARIANT_ADD(text, memory) { in_memory };
FIXTURE_VARIANT_ADD(text, string) { in_string };
FIXTURE_VARIANT_ADD(text, adopted) { in_adopted };
FIXTURE_VARIANT_ADD(text, slice) { in_slice };
FIXTURE_VARIANT_ADD(text, substring) { in_substring };
/* clang-format on */

static void check_all(struct __test_metadata *_metadata,
		      const FIXTURE_VARIANT(text) * variant, const char *topic,
		      check_fn *check)
{
	struct subject s = { .answers = replay_open(_metadata, topic) };
	struct replay texts = replay_open(_metadata, "texts");
	char *buf = scratch(TEXT_MAX);

	for (int i = 0; replay_more(&texts); i++) {
		size_t filler = next(&texts);
		struct blob rest = next_blob(&texts);

		memset(buf, 'a', filler);
		memcpy(buf + filler, rest.data, rest.len);
		s.text = (struct blob){ buf, filler + rest.len };
		s.span = variant->place(s.text);
		check(_metadata, &s);
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("text %d, of %zu bytes", i, s.text.len);
		if (s.span.type == BSLICE_SPAN_FD)
			close(s.span.fd);
	}
	EXPECT_FALSE(replay_more(&s.answers));
}

static struct bslice_span part_of(const struct subject *s, __u64 lo, __u64 hi)
{
	struct bslice_span part = s->span;

	part.offset += lo;
	part.len = hi - lo;
	return part;
}

static void expect_same_text(struct __test_metadata *_metadata,
			     const struct subject *s, struct bslice_facts want,
			     int string)
{
	EXPECT_TRUE(holds(string, s->text.data, s->text.len));
	expect_facts(_metadata, want, bs_facts(string));
	close(string);
}

static void check_facts(struct __test_metadata *_metadata, struct subject *s)
{
	struct bslice_facts want = next_facts(&s->answers), seen;

	EXPECT_EQ(0, bs_scan(dev, s->span, &seen));
	expect_facts(_metadata, want, seen);
	expect_same_text(_metadata, s, want, bs_string(dev, s->span));
	expect_same_text(_metadata, s, want, bs_clone(dev, s->span));
}

TEST_F(text, facts_match_go)
{
	check_all(_metadata, variant, "facts", check_facts);
}

/* Cuts the text in three, near its end where the straddling rune is. */
static void check_joins(struct __test_metadata *_metadata, struct subject *s)
{
	struct bslice_facts want = next_facts(&s->answers);
	size_t len = s->text.len, tries = len < 8 ? 6 : 2;
	static struct prng prng;

	while (tries--) {
		__u64 hi = len - prng_below(&prng, (len < 80 ? len : 80) + 1);
		__u64 cuts[] = { 0, prng_below(&prng, hi + 1), hi, len };
		struct bslice_span parts[3];

		/* Clones come with their facts, which a concatenation reuses. */
		for (int i = 0; i < 3; i++) {
			parts[i] = part_of(s, cuts[i], cuts[i + 1]);
			if (tries % 2)
				parts[i] = span_fd(bs_clone(dev, parts[i]));
		}
		expect_same_text(_metadata, s, want, bs_concat(dev, parts, 3));
		for (int i = 0; i < 3 && tries % 2; i++)
			close(parts[i].fd);
	}
}

TEST_F(text, joins_match_go)
{
	check_all(_metadata, variant, "facts", check_joins);
}

static void check_cuts(struct __test_metadata *_metadata, struct subject *s)
{
	for (int64_t cuts = next(&s->answers); cuts; cuts--) {
		__u64 lo = next(&s->answers), hi = next(&s->answers);

		expect_string(_metadata, &s->answers,
			      bs_string(dev, part_of(s, lo, hi)));
	}
}

TEST_F(text, substrings_match_go)
{
	check_all(_metadata, variant, "cuts", check_cuts);
}

static void check_range(struct __test_metadata *_metadata, struct subject *s)
{
	int64_t runes = next(&s->answers);
	struct bslice_rune_at_args at;

	for (int64_t left = next(&s->answers); left; left--) {
		int64_t index = next(&s->answers) - left % 2 * runes;

		EXPECT_EQ(0, bs_rune_at(dev, s->span, index, &at));
		EXPECT_EQ(next(&s->answers), at.offset);
		EXPECT_EQ(next(&s->answers), at.rune);
		EXPECT_EQ(next(&s->answers), at.width);
	}
	EXPECT_EQ(-ERANGE, bs_rune_at(dev, s->span, runes, &at));
	EXPECT_EQ(-ERANGE, bs_rune_at(dev, s->span, -runes - 1, &at));
}

TEST_F(text, range_matches_go)
{
	check_all(_metadata, variant, "ranges", check_range);
}

static void check_runes(struct __test_metadata *_metadata, struct subject *s)
{
	static char runes[4 * TEXT_MAX];
	struct bslice_span dst = span_mem(runes, sizeof(runes));
	struct bslice_decode_args args = { .dst = dst, .src = s->span };
	struct replay repaired;

	expect_digest(_metadata, &s->answers, runes,
		      4 * bs_decode(dev, dst, s->span, 4));

	EXPECT_EQ(0, bs_call(dev, DECODE, &args));
	EXPECT_EQ(next(&s->answers), args.width);
	dst.len = args.runes * args.width;
	expect_digest(_metadata, &s->answers, runes, (int64_t)dst.len);

	repaired = s->answers;
	expect_string(_metadata, &s->answers, bs_encode(dev, dst, args.width));
	expect_string(_metadata, &repaired, bs_repair(dev, s->span));
}

TEST_F(text, runes_and_repair_match_go)
{
	check_all(_metadata, variant, "runes", check_runes);
}

static void check_slices(struct __test_metadata *_metadata, struct subject *s)
{
	for (int64_t cases = next(&s->answers); cases; cases--) {
		struct {
			int64_t no_start, no_stop, start, stop, step;
		} c;
		__u32 flags;

		memcpy(&c, next_bytes(&s->answers, sizeof(c)), sizeof(c));
		flags = c.no_start * BSLICE_RUNE_SLICE_NO_START |
			c.no_stop * BSLICE_RUNE_SLICE_NO_STOP;
		expect_string(_metadata, &s->answers,
			      bs_rune_slice(dev, s->span, c.start, c.stop,
					    c.step, flags));
		EXPECT_TRUE(__test_passed(_metadata))
		{
			TH_LOG("[%jd:%jd:%jd], flags %u", (intmax_t)c.start,
			       (intmax_t)c.stop, (intmax_t)c.step, flags);
			return;
		}
	}
}

TEST_F(text, rune_slices_match_python)
{
	check_all(_metadata, variant, "rune_slices", check_slices);
}

TEST_F(bslice, encodings_match_go)
{
	struct replay go = replay_open(_metadata, "encodings");

	while (replay_more(&go)) {
		__u32 width = next(&go);
		struct blob runes = next_blob(&go);
		struct bslice_span slice = in_slice(runes);
		struct replay again = go;

		expect_string(_metadata, &go,
			      bs_encode(dev, in_memory(runes), width));
		expect_string(_metadata, &again, bs_encode(dev, slice, width));
		close(slice.fd);
	}
}

TEST_HARNESS_MAIN

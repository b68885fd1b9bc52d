// SPDX-License-Identifier: GPL-2.0-only
/*
 * UTF-16, strict encoding and repair by maximal subparts. The answers are those
 * of answers.go and answers.py in selftests/native, which describe the format.
 */
#include "fixture.h"
#include "replay.h"

#define END UINT32_MAX
/* Long enough to cross many folios, and every buffer in the module. */
#define LONG_TEXT (200 * KIB)
#define SHORT_CASES 200

static const __u32 orders[] = { BSLICE_UTF16LE, BSLICE_UTF16BE };

static uint32_t next_32(struct replay *replay)
{
	uint32_t number;

	memcpy(&number, next_bytes(replay, sizeof(number)), sizeof(number));
	return number;
}

static struct blob next_text(struct replay *replay)
{
	size_t len = next_32(replay);

	return (struct blob){ next_bytes(replay, len), len };
}

/* Adds @part and then @gap, which keeps its end from joining the next part. */
static void extend(struct blob *whole, struct blob part, const char *gap,
		   size_t gap_len)
{
	char *data = whole->data ? (char *)whole->data : scratch(4 * LONG_TEXT);

	memcpy(mempcpy(data + whole->len, part.data, part.len), gap, gap_len);
	*whole = (struct blob){ data, whole->len + part.len + gap_len };
}

/* Starts @offset bytes into a memfd, every page of which is a folio of its own. */
static struct bslice_span in_pages(struct blob text, size_t offset)
{
	char *padded = scratch(offset + text.len);

	memcpy(padded + offset, text.data, text.len);
	return span_part(MUST(adopted_of(padded, offset + text.len)), offset,
			 text.len);
}

static int encode(struct bslice_span src, __u32 width, __u32 flags, __u32 max,
		  struct bslice_misfit *misfit)
{
	struct bslice_encode_args args = {
		.flags = flags,
		.src = src,
		.width = width,
		.max_rune = max,
	};
	int ret = bs_call(dev, ENCODE, &args);

	if (misfit)
		*misfit = args.misfit;
	return ret;
}

static int repair(struct bslice_span src)
{
	struct bslice_repair_args args = { .flags = BSLICE_REPAIR_MAXIMAL,
					   .src = src };

	return bs_call(dev, REPAIR, &args);
}

/* The encoder works out a string's facts without scanning it. Closes @string. */
static void expect_text(struct __test_metadata *_metadata, int string,
			struct blob want)
{
	ASSERT_LE(0, string);
	EXPECT_TRUE(bs_facts(string).valid);
	expect_true_copy(_metadata, string, want.data, want.len);
}

static void expect_units(struct __test_metadata *_metadata,
			 struct bslice_span src, __u32 order, struct blob want)
{
	struct bslice_decode_args args = {
		.flags = order | BSLICE_DECODE_MEASURE, .src = src
	};
	char *got = malloc(want.len + 2);

	ASSERT_EQ(0, bs_call(dev, DECODE, &args));
	EXPECT_EQ(2, args.width);
	EXPECT_EQ(want.len / 2, args.runes);

	memset(got, '#', want.len + 2);
	args = (struct bslice_decode_args){
		.flags = order,
		.src = src,
		.dst = span_mem(got, want.len + 2),
	};
	ASSERT_EQ(0, bs_call(dev, DECODE, &args));
	EXPECT_EQ(want.len / 2, args.runes);
	EXPECT_EQ(0, memcmp(got, want.data, want.len));
	EXPECT_TRUE(filled(got + want.len, '#', 2));
	free(got);
}

struct utf16_case {
	__u32 order;
	/* With lone surrogates, as UTF-8, and as UTF-16 again. */
	struct blob units, text, back;
	size_t first_bad;
};

static void expect_short(struct __test_metadata *_metadata, struct utf16_case c)
{
	struct bslice_span src = in_memory(c.units);
	struct bslice_misfit misfit;
	int strict = encode(src, 2, c.order | BSLICE_ENCODE_STRICT, 0, &misfit);

	expect_text(_metadata, encode(src, 2, c.order, 0, NULL), c.text);
	expect_units(_metadata, in_memory(c.text), c.order, c.back);
	if (c.first_bad == c.units.len / 2) {
		expect_text(_metadata, strict, c.text);
	} else {
		const __u8 *unit = (const __u8 *)c.units.data + 2 * c.first_bad;
		bool big = c.order == BSLICE_UTF16BE;

		EXPECT_EQ(-EILSEQ, strict);
		EXPECT_EQ(c.first_bad, misfit.index);
		EXPECT_EQ(unit[big] | unit[!big] << 8, misfit.rune);
	}
}

static void expect_long(struct __test_metadata *_metadata, struct utf16_case c)
{
	expect_text(_metadata, encode(in_memory(c.units), 2, c.order, 0, NULL),
		    c.text);
	for (size_t offset = 0; offset < 2; offset++) {
		expect_text(_metadata,
			    encode(in_pages(c.units, offset), 2, c.order, 0,
				   NULL),
			    c.text);
		expect_units(_metadata, in_pages(c.text, offset), c.order,
			     c.back);
	}
}

/* The first cases one by one, and then many of them end to end. */
static void replay_utf16(struct __test_metadata *_metadata, const char *topic)
{
	struct utf16_case all[2] = { { orders[0] }, { orders[1] } };
	struct replay replay = replay_open(_metadata, topic);

	for (size_t i = 0; all[0].units.len < LONG_TEXT; i++) {
		uint32_t big = next_32(&replay);
		struct utf16_case c = { orders[big & 1] };

		ASSERT_NE(END, big);
		c.units = next_text(&replay);
		c.first_bad = next_32(&replay);
		c.text = next_text(&replay);
		c.back = next_text(&replay);
		if (i < SHORT_CASES)
			expect_short(_metadata, c);
		extend(&all[big].units, c.units, "\0", 2);
		extend(&all[big].text, c.text, "", 1);
		extend(&all[big].back, c.back, "\0", 2);
	}
	expect_long(_metadata, all[0]);
	expect_long(_metadata, all[1]);
}

TEST_F(bslice, utf16_is_gos)
{
	replay_utf16(_metadata, "go-utf16");
}

TEST_F(bslice, utf16_is_pythons)
{
	replay_utf16(_metadata, "python-utf16");
}

TEST_F(bslice, maximal_subparts_are_pythons)
{
	struct replay replay = replay_open(_metadata, "python-subparts");
	struct blob all = {}, want = {};

	/* The inputs are in batches first, and then alone. */
	for (size_t i = 0; replay.end - replay.at > 4; i++) {
		struct blob text = next_text(&replay),
			    repaired = next_text(&replay);

		if (i % 13)
			continue;
		if (text.len <= 3)
			expect_text(_metadata, repair(in_memory(text)),
				    repaired);
		extend(&all, text, ".", 1);
		extend(&want, repaired, ".", 1);
	}
	ASSERT_LT(LONG_TEXT / 2, all.len);
	expect_text(_metadata, repair(in_memory(all)), want);
	expect_text(_metadata, repair(in_pages(all, 1)), want);
}

#define BLOB(literal) ((struct blob){ literal, sizeof(literal) - 1 })

TEST_F(bslice, runes_across_two_folios)
{
	const struct blob text = BLOB("😀😀"),
			  units = BLOB("\x3d\xd8\0\xde\x3d\xd8\0\xde");
	int slice = MUST(bs_make(dev, HUGE_PAGE + PAGE, HUGE_PAGE + PAGE));

	for (size_t back = 1; back < 8; back++) {
		struct bslice_decode_args args = {
			.flags = BSLICE_UTF16LE,
			.src = in_pages(text, PAGE - back),
			.dst = span_part(slice, HUGE_PAGE - back, units.len),
		};
		char got[8];

		ASSERT_EQ(0, bs_call(dev, DECODE, &args));
		ASSERT_EQ(8, pread(slice, got, 8, HUGE_PAGE - back));
		EXPECT_EQ(0, memcmp(got, units.data, 8));
		expect_text(_metadata,
			    encode(in_pages(units, PAGE - back), 2,
				   BSLICE_UTF16LE | BSLICE_ENCODE_STRICT, 0,
				   NULL),
			    text);
		expect_text(_metadata,
			    repair(in_pages(BLOB("\xf0\x9f\x98.\xe2\x80"),
					    PAGE - back)),
			    BLOB("\ufffd.\ufffd"));
	}
}

TEST_F(bslice, ucs2_has_no_pairs)
{
	char got[4];

	EXPECT_EQ(-EILSEQ, bs_decode(dev, span_mem(got, 4), span_str("😀"), 2));
	expect_text(_metadata, bs_encode(dev, span_mem("\x3d\xd8\0\xde", 4), 2),
		    BLOB("\ufffd\ufffd"));
}

TEST_F(bslice, bad_bytes_decode_as_in_go)
{
	expect_units(_metadata, span_str("\xe2\x80😀"), BSLICE_UTF16BE,
		     BLOB("\xff\xfd\xff\xfd\xd8\x3d\xde\0"));
}

TEST_F(bslice, decode_tells_the_room_needed)
{
	char got[6] = "#####";
	struct bslice_decode_args args = {
		.flags = BSLICE_UTF16LE,
		.src = span_str("a😀"),
		.dst = span_mem(got, 5),
	};

	EXPECT_EQ(-ENOSPC, bs_call(dev, DECODE, &args));
	EXPECT_EQ(3, args.runes);
	EXPECT_STREQ("#####", got);

	args = (struct bslice_decode_args){
		.flags = BSLICE_DECODE_MEASURE,
		.src = span_str("a😀"),
		.dst = span_fd(-1),
		.max_rune = 1,
	};
	EXPECT_EQ(0, bs_call(dev, DECODE, &args));
	EXPECT_EQ(4, args.width);
	EXPECT_EQ(2, args.runes);
}

TEST_F(bslice, max_rune_applies_to_whole_pairs)
{
	const struct blob units = BLOB("\xd8\0\xdc\0\0a\xd8\x3d\xde\0");
	char got[11] = "##########";
	struct bslice_decode_args args = {
		.flags = BSLICE_UTF16BE,
		.src = span_str("\U00010000a😀"),
		.dst = span_mem(got, 10),
		.max_rune = 0x1f5ff,
	};
	struct bslice_misfit misfit;

	EXPECT_EQ(-EILSEQ, bs_call(dev, DECODE, &args));
	EXPECT_EQ(2, args.misfit.index);
	EXPECT_EQ(0x1f600, args.misfit.rune);
	EXPECT_EQ(0, memcmp(got, "\xd8\0\xdc\0\0a####", 10));

	EXPECT_EQ(-EILSEQ, encode(in_memory(units), 2, BSLICE_UTF16BE, 0x1f5ff,
				  &misfit));
	EXPECT_EQ(3, misfit.index);
	EXPECT_EQ(0x1f600, misfit.rune);
	expect_text(_metadata,
		    encode(in_memory(units), 2, BSLICE_UTF16BE, 0x1f600, NULL),
		    BLOB("\U00010000a😀"));
}

TEST_F(bslice, strict_names_the_first_misfit)
{
	const size_t count = LONG_TEXT / 4, at = count - 1000;
	__u32 *runes = (__u32 *)scratch(LONG_TEXT);
	struct bslice_span src = span_mem(runes, LONG_TEXT);
	struct bslice_misfit misfit;

	runes[at] = 0x110000;
	runes[at + 1] = 0xd800;
	EXPECT_EQ(-EILSEQ, encode(src, 4, BSLICE_ENCODE_STRICT, 0, &misfit));
	EXPECT_EQ(at, misfit.index);
	EXPECT_EQ(0x110000, misfit.rune);
	EXPECT_EQ(-EILSEQ, encode(src, 2, BSLICE_ENCODE_STRICT, 0, &misfit));
	EXPECT_EQ(2 * (at + 1), misfit.index);
	EXPECT_EQ(0xd800, misfit.rune);

	runes[at - 1] = 0x100;
	EXPECT_EQ(-EILSEQ, encode(src, 4, BSLICE_ENCODE_STRICT, 0xff, &misfit));
	EXPECT_EQ(at - 1, misfit.index);
	EXPECT_EQ(0x100, misfit.rune);
}

TEST_F(bslice, utf16_needs_one_order_and_width_2)
{
	const __u32 both = BSLICE_UTF16LE | BSLICE_UTF16BE;
	struct bslice_decode_args args = { .flags = both };

	EXPECT_EQ(-EINVAL, bs_call(dev, DECODE, &args));
	args = (struct bslice_decode_args){ .flags = BSLICE_UTF16LE,
					    .width = 4 };
	EXPECT_EQ(-EINVAL, bs_call(dev, DECODE, &args));
	EXPECT_EQ(-EINVAL, encode(span_str("abcd"), 2, both, 0, NULL));
	EXPECT_EQ(-EINVAL,
		  encode(span_str("abcd"), 0, BSLICE_UTF16BE, 0, NULL));
	EXPECT_EQ(-EINVAL,
		  encode(span_str("abcd"), 4, BSLICE_UTF16BE, 0, NULL));
	EXPECT_EQ(-EINVAL, encode(span_str("abc"), 2, BSLICE_UTF16LE, 0, NULL));
}

/* From 32 MiB, the copy from a slice bypasses the cache. */
TEST_F(bslice, huge_copy_has_true_facts)
{
	const size_t len = 32 * MIB + 4, bad = 9 * MIB + 6;
	int slice = MUST(bs_make(dev, len, len)), string;
	char *text = repeat_into(map_shared(slice, 0, len, PROT_RW), "aé世😀",
				 len);
	__s64 order;

	text[bad] = '\xff';
	string = MUST(bs_string(dev, span_fd(slice)));
	ASSERT_EQ(0, bs_compare(dev, span_fd(string), span_fd(slice), &order));
	EXPECT_EQ(0, order);
	/* The bad byte replaced an "a", and the text ends after a whole 世. */
	EXPECT_EQ(bad, bs_facts(string).first_invalid);
	EXPECT_EQ(len / 10 * 4 + 3, bs_facts(string).runes);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Fixed-width runes: their limits, and copies between widths. */
#include "fixture.h"

#define RUNES 20000

/* Every machine that the tests run on is little-endian. */
static char *runes_of_width(size_t width, __u32 mask)
{
	char *buf = scratch(RUNES * width);

	for (__u32 i = 0; i < RUNES; i++) {
		__u32 rune = (i * 2654435761U >> 7) & mask;

		memcpy(buf + i * width, &rune, width);
	}
	return buf;
}

/* At an odd offset, some runes lie across two folios. */
static struct bslice_span in_slice(const void *data, size_t len)
{
	int fd = bs_make(dev, 1, len + 1);

	bs_append(fd, span_mem(data, len));
	return span_fd(bs_reslice(fd, 1, len + 1, len + 1));
}

static void expect_copy(struct __test_metadata *_metadata, size_t to,
			size_t from)
{
	__u32 mask = (to | from) & 1 ? 0xff :
		     (to | from) & 2 ? 0xffff :
				       0xfffff;
	char *src = runes_of_width(from, mask),
	     *want = runes_of_width(to, mask);
	struct bslice_span sources[] = { span_mem(src, RUNES * from),
					 in_slice(src, RUNES * from) };
	size_t len = RUNES * to;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		char *memory = scratch(len);
		struct bslice_span slice = in_slice(memory, len);

		EXPECT_EQ(RUNES,
			  bs_copy_runes(dev, slice, to, sources[i], from));
		EXPECT_TRUE(holds(slice.fd, want, len));
		EXPECT_EQ(RUNES, bs_copy_runes(dev, span_mem(memory, len), to,
					       sources[i], from));
		EXPECT_EQ(0, memcmp(memory, want, len));
	}
}

TEST_F(bslice, copy_between_all_widths)
{
	for (size_t to = 1; to <= 4; to *= 2)
		for (size_t from = 1; from <= 4; from *= 2)
			expect_copy(_metadata, to, from);
}

TEST_F(bslice, copy_takes_the_smaller_count)
{
	int fd = slice_from(".......");

	EXPECT_EQ(3, bs_copy_runes(dev, span_fd(fd), 2, span_str("abcde"), 1));
	EXPECT_TRUE(holds_text(fd, "a\0b\0c\0."));
	EXPECT_EQ(1, bs_copy_runes(dev, span_fd(fd), 4, span_str("z"), 1));
	EXPECT_TRUE(holds_text(fd, "z\0\0\0c\0."));
	EXPECT_EQ(0, bs_copy_runes(dev, span_fd(dev), 4, span_str("z"), 1));
	EXPECT_EQ(-EINVAL,
		  bs_copy_runes(dev, span_fd(fd), 2, span_str("z"), 2));
}

TEST_F(bslice, copy_within_one_slice)
{
	int fd = bs_make(dev, 4 * RUNES, 4 * RUNES);
	struct bslice_span wide = span_fd(fd), narrow = span_part(fd, 0, RUNES);
	char *bytes = runes_of_width(1, 0xff), *want = runes_of_width(4, 0xff);

	EXPECT_EQ(RUNES, pwrite(fd, bytes, RUNES, 0));
	EXPECT_EQ(RUNES, bs_copy_runes(dev, wide, 4, narrow, 1));
	EXPECT_TRUE(holds(fd, want, 4 * RUNES));

	memmove(want + 4, want, 4 * RUNES - 4);
	EXPECT_EQ(RUNES - 1,
		  bs_copy_runes(dev, span_part(fd, 4, BSLICE_END), 4, wide, 4));
	EXPECT_TRUE(holds(fd, want, 4 * RUNES));

	narrow.offset = 2 * RUNES;
	want[2 * RUNES] = bytes[0];
	memcpy(want + 2 * RUNES + 1, bytes, RUNES - 1);
	EXPECT_EQ(RUNES, bs_copy_runes(dev, narrow, 1, wide, 4));
	EXPECT_TRUE(holds(fd, want, 4 * RUNES));
}

TEST_F(bslice, copy_names_the_first_misfit)
{
	const struct {
		__u32 to, from, max_rune, misfit;
	} cases[] = {
		{ 1, 2, 0, 0x100 },    { 1, 4, 0, 0x100 },
		{ 2, 4, 0, 0x10000 },  { 1, 1, 0x7f, 0x80 },
		{ 2, 2, 0xff, 0x100 }, { 4, 4, 0x10ffff, 0xffffffff },
		{ 4, 1, 0x7f, 0xe9 },  { 1, 4, 0xffff, 0x100 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		size_t from = cases[i].from, index = RUNES - 100 - i;
		char *src = runes_of_width(from, 0x7f);
		struct bslice_copy_runes_args args = {
			.dst = span_mem(scratch(4 * RUNES), 4 * RUNES),
			.src = span_mem(src, RUNES * from),
			.dst_width = cases[i].to,
			.src_width = from,
			.max_rune = cases[i].max_rune,
		};

		EXPECT_EQ(0, bs_call(dev, COPY_RUNES, &args));
		memcpy(src + index * from, &cases[i].misfit, from);
		memset(src + (index + 1) * from, 0xff, from);
		EXPECT_EQ(-EILSEQ, bs_call(dev, COPY_RUNES, &args));
		EXPECT_EQ(index, args.misfit.index);
		EXPECT_EQ(cases[i].misfit, args.misfit.rune);
	}
}

TEST_F(bslice, decode_into_a_slice_leaves_its_len)
{
	int fd = slice_with_cap("..", 2, 7);

	EXPECT_EQ(3, bs_decode(dev, span_part(fd, 1, 6),
			       span_str("a\u20ac\xff"), 2));
	EXPECT_EQ(2, bs_info(fd).len);
	EXPECT_TRUE(
		holds_text(bs_reslice(fd, 0, 7, 7), ".a\0\xac\x20\xfd\xff"));
}

TEST_F(bslice, decode_tells_the_room_it_needs)
{
	char buf[6];
	struct bslice_decode_args args = { .src = span_str("a\u20acb") };

	args.dst = span_mem(buf, 5);
	EXPECT_EQ(-ENOSPC, bs_call(dev, DECODE, &args));
	EXPECT_EQ(2, args.width);
	EXPECT_EQ(3, args.runes);
	args.dst.len = 6;
	EXPECT_EQ(0, bs_call(dev, DECODE, &args));
}

TEST_F(bslice, decode_names_the_first_misfit)
{
	const struct {
		__u32 width, max_rune, index, rune;
	} cases[] = {
		{ 1, 0x7f, 0, 0xe9 }, { 4, 0xe8, 0, 0xe9 },
		{ 1, 0, 1, 0xfffd },  { 0, 0xe9, 1, 0xfffd },
		{ 2, 0, 2, 0x1f600 }, { 2, 0x10ffff, 2, 0x1f600 },
	};
	struct bslice_span parts[] = { span_mem(pattern(RUNES), RUNES),
				       span_str("\u00e9\xff\U0001f600") };
	int text = bs_concat(dev, parts, 2);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bslice_decode_args args = {
			.dst = span_mem(scratch(5 * RUNES), 5 * RUNES),
			.src = span_fd(text),
			.width = cases[i].width,
			.max_rune = cases[i].max_rune,
		};

		EXPECT_EQ(-EILSEQ, bs_call(dev, DECODE, &args));
		EXPECT_EQ(RUNES + cases[i].index, args.misfit.index);
		EXPECT_EQ(cases[i].rune, args.misfit.rune);
	}
}

TEST_F(bslice, encode_checks_the_largest_rune)
{
	char *latin1 = pattern(RUNES);
	struct bslice_encode_args args = { .width = 1, .max_rune = 0xe9 };

	latin1[RUNES - 2] = '\xe9';
	args.src = span_mem(latin1, RUNES);
	EXPECT_EQ(RUNES + 1, bs_info(bs_call(dev, ENCODE, &args)).len);
	args.max_rune = 0x7f;
	EXPECT_EQ(-EILSEQ, bs_call(dev, ENCODE, &args));
	EXPECT_EQ(RUNES - 2, args.misfit.index);
	EXPECT_EQ(0xe9, args.misfit.rune);
	EXPECT_EQ(-EINVAL, bs_encode(dev, span_str("odd"), 2));
}

TEST_HARNESS_MAIN

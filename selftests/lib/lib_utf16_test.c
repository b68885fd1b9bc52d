// SPDX-License-Identifier: GPL-2.0-only
/* UTF-16, with the values of Python's encode() and decode(). */
#include "lib_fixture.h"

#define TEXT "aé世😀"
#define LE "a\0\xe9\0\x16\x4e\x3d\xd8\x00\xde"
#define BE "\0a\0\xe9\x4e\x16\xd8\x3d\xde\x00"
#define span_of(literal) bslice_span_mem(literal, sizeof(literal) - 1)

static const uint16_t native[] = u"aé世😀";

TEST_F(lib, text_converts_to_utf16_in_each_byte_order)
{
	uint16_t out[5];
	uint64_t units;
	DEFINE_BUF(buf);

	EXPECT_EQ(0, bslice_buf_to_utf16(&buf, span_of(TEXT), BSLICE_UTF16LE));
	EXPECT_TRUE(buf_says(&buf, LE));
	EXPECT_EQ(0, bslice_buf_to_utf16(&buf, span_of(TEXT), BSLICE_UTF16BE));
	EXPECT_TRUE(buf_says(&buf, BE));
	EXPECT_EQ(0, bslice_buf_to_utf16(&buf, span_of(""), 0));
	EXPECT_EQ(0, buf.len);

	EXPECT_EQ(5, bslice_span_to_utf16(bslice_span_mem(out, 10),
					  span_of(TEXT), 0));
	EXPECT_EQ(0, memcmp(out, native, 10));
	EXPECT_EQ(-ENOSPC, bslice_span_to_utf16(bslice_span_mem(out, 8),
						span_of(TEXT), 0));
	EXPECT_EQ(0, bslice_span_utf16_len(span_of(TEXT "\xff"), &units));
	EXPECT_EQ(6, units);

	EXPECT_EQ(-EOPNOTSUPP, bslice_buf_to_utf16(&buf, span_of(TEXT),
						   BSLICE_DECODE_MEASURE));
	EXPECT_EQ(-EOPNOTSUPP,
		  bslice_span_to_utf16(bslice_span_mem(out, 10), span_of(TEXT),
				       BSLICE_DECODE_MEASURE));
}

TEST_F(lib, utf16_converts_to_a_string)
{
	struct bslice_span lone = span_of("a\0\x3d\xd8z\0");
	struct bslice_misfit misfit;
	DEFINE_BUF(text);

	EXPECT_EQ(0, bslice_string_from_utf16(&text, span_of(BE),
					      BSLICE_UTF16BE, NULL));
	EXPECT_TRUE(buf_says(&text, TEXT));
	EXPECT_EQ(0,
		  bslice_string_from_utf16(&text, lone, BSLICE_UTF16LE, NULL));
	EXPECT_TRUE(buf_says(&text, "a\xef\xbf\xbdz"));
	EXPECT_EQ(0,
		  bslice_string_from_utf16(&text, bslice_span_mem(native, 10),
					   BSLICE_ENCODE_STRICT, NULL));
	EXPECT_TRUE(buf_says(&text, TEXT));

	EXPECT_EQ(-EILSEQ,
		  bslice_string_from_utf16(
			  &text, lone, BSLICE_UTF16LE | BSLICE_ENCODE_STRICT,
			  &misfit));
	EXPECT_TRUE(says(-EILSEQ, "surrogate"));
	EXPECT_EQ(1, misfit.index);
	EXPECT_EQ(0xD83D, misfit.rune);
	EXPECT_EQ(-EINVAL,
		  bslice_string_from_utf16(&text, span_of("a"), 0, NULL));
	EXPECT_EQ(-EOPNOTSUPP,
		  bslice_string_from_utf16(&text, lone, BSLICE_INHERIT, NULL));
}

TEST_F(lib, the_maximal_repair_is_pythons)
{
	DEFINE_BUF(text);

	EXPECT_EQ(0, bslice_string_repair_maximal(&text, span_of("\xe2\x80z")));
	EXPECT_TRUE(buf_says(&text, "\xef\xbf\xbdz"));
}

TEST_HARNESS_MAIN

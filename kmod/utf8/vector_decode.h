/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The vector decoder. Every lane works out the rune that would start there, as
 * three planes of bytes. store_lanes() then keeps the lanes where one really
 * starts, and interleaves the planes to the width wanted.
 */
#ifndef BSLICE_UTF8_VECTOR_DECODE_H
#define BSLICE_UTF8_VECTOR_DECODE_H

#include "vector_check.h"

/* Right in the lanes that start a well-formed sequence that fits @width. */
static __always_inline struct planes decode_lanes(const uint8_t *src,
						  unsigned int width)
{
	struct planes runes = { .high = vec_splat(0) };
	vec_t lead = vec_load(src), zero = vec_splat(0);
	/* The bytes of each sequence, counted from its end. */
	vec_t last = vec_load(src + 1), second = lead, third = zero;

	if (width > 1) {
		vec_t is_long = reaches(lead, 0xE0);

		third = vec_select(is_long, second, third);
		second = vec_select(is_long, last, second);
		last = vec_select(is_long, vec_load(src + 2), last);
	}
	if (width > 2) {
		vec_t is_four = reaches(lead, 0xF0);

		third = vec_select(is_four, second, third);
		second = vec_select(is_four, last, second);
		last = vec_select(is_four, vec_load(src + 3), last);
		runes.high = vec_shl(lead & vec_splat(0x07), 2) |
			     vec_shr(third & vec_splat(0x30), 4);
		runes.high = vec_select(is_four, runes.high, zero);
	}
	runes.low = vec_shl(second, 6) | (last & vec_splat(0x3F));
	runes.low = vec_select(lead, runes.low, lead);
	runes.middle = vec_shl(third, 4) |
		       (vec_shr(second, 2) & vec_splat(0x0F));
	runes.middle &= vec_less_signed(lead, zero);
	return runes;
}

/*
 * Turns decode_lanes() at width 2 into UTF-16, for valid text. The first two
 * lanes of a sequence of 4 bytes get its high and its low surrogate.
 */
static __always_inline void make_pairs(struct planes *runes, const uint8_t *src)
{
	vec_t lead = vec_load(src), next = vec_load(src + 1);
	vec_t after = vec_load(src + 2);
	vec_t is_first = reaches(lead, 0xF0), is_second = trail_mask(lead);
	/* Bits 10 to 17 of the rune, and whether adding HIGH_BIAS carries. */
	vec_t bits = vec_shl(next, 2) | (vec_shr(after, 4) & vec_splat(3));
	vec_t carry = vec_less_signed(vec_splat(0x8F), next);
	vec_t high = vec_add(lead, vec_splat((HIGH_BIAS >> 8) - 0xF0));

	runes->low = vec_select(is_first,
				vec_add(bits, vec_splat(HIGH_BIAS & 0xFF)),
				runes->low);
	runes->middle = vec_select(is_first, vec_sub(high, carry),
				   runes->middle);

	runes->low = vec_select(is_second,
				vec_shl(next, 6) | (after & vec_splat(0x3F)),
				runes->low);
	runes->middle = vec_select(is_second,
				   (vec_shr(next, 2) & vec_splat(3)) |
					   vec_splat(LOW_SURROGATE >> 8),
				   runes->middle);
}

/* Puts U+FFFD in the lanes where no well-formed sequence or ASCII starts. */
static __always_inline void replace_bad(struct planes *runes, vec_t bytes,
					vec_t lengths)
{
	vec_t bad = bytes & vec_equal(lengths, vec_splat(0));

	runes->low = vec_select(bad, vec_splat(0xFD), runes->low);
	runes->middle = vec_select(bad, vec_splat(0xFF), runes->middle);
	runes->high = vec_select(bad, vec_splat(0), runes->high);
}

static __always_inline void store_ascii(uint8_t *dst, const uint8_t *src,
					enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form), i;

#pragma GCC unroll 4
	for (i = 0; i < width; i++) {
		vec_t units = vec_load_wide(src + i * VEC_BYTES / width, 1,
					    width);

		if (is_swapped(form))
			units = (vec_t)((vec16_t)units << 8);
		vec_store(dst + i * VEC_BYTES, units);
	}
}

/*
 * Decodes to *@dst while there is a vector of text and of room, and returns the
 * bytes consumed. In invalid text, it stops short of a surrogate pair.
 */
static __always_inline size_t decode_loop(enum bs_utf8_form form, uint8_t **dst,
					  const uint8_t *end,
					  const uint8_t *src, size_t len,
					  bool valid)
{
	unsigned int width = bs_utf8_unit_size(form);
	/* In valid text: 1 if the last lane stored was a high surrogate. */
	uint64_t carry = 0;
	uint8_t *out = *dst;
	size_t pos;

	for (pos = 0; len - pos >= VEC_BYTES + LOOK_AROUND &&
		      (size_t)(end - out) >= VEC_BYTES * width;
	     pos += VEC_BYTES) {
		vec_t bytes = vec_load(src + pos);
		struct planes lanes;
		uint64_t starts;

		if (!vec_any_top(bytes)) {
			store_ascii(out, src + pos, form);
			out += VEC_BYTES * width;
			continue;
		}
		lanes = decode_lanes(src + pos, width);
		starts = ~valid_trail_bits(bytes);
		if (!valid) {
			vec_t lengths = trail_lengths(src + pos);

			if (bs_utf8_is_utf16(form) &&
			    vec_less_signed_bits(vec_splat(2), lengths))
				break;
			replace_bad(&lanes, bytes, lengths);
			starts = ~trail_bits(lengths, &carry);
		} else if (bs_utf8_is_utf16(form)) {
			uint64_t firsts = vec_top_bits(reaches(bytes, 0xF0));

			if (firsts | carry) {
				make_pairs(&lanes, src + pos);
				starts |= firsts << 1 | carry;
				carry = firsts >> (VEC_BYTES - 1);
			}
		}
		if (is_swapped(form))
			lanes = (struct planes){ lanes.middle, lanes.low,
						 lanes.high };
		out = store_lanes(out, width, lanes, starts);
	}

	/* Take back half a pair, or else step over the rest of the last rune. */
	*dst = valid && carry ? out - width : out;
	if (carry)
		return valid ? pos - 1 : pos + count_bits(carry);
	while (valid && pos < len && is_trail(src[pos]))
		pos++;
	return pos;
}

static __never_inline size_t decode_valid(uint8_t **dst, const uint8_t *end,
					  enum bs_utf8_form form,
					  const uint8_t *src, size_t len)
{
	return WITH_FORM(decode_loop, form, dst, end, src, len, true);
}

static __never_inline size_t decode_invalid(uint8_t **dst, const uint8_t *end,
					    enum bs_utf8_form form,
					    const uint8_t *src, size_t len)
{
	/* U+FFFD does not fit one byte, so such text is valid. */
	if (form == BS_UTF8_WIDTH_1)
		return decode_valid(dst, end, form, src, len);
	return WITH_FORM(decode_loop, form, dst, end, src, len, false);
}

static size_t vector_decode(void *dst, size_t *units, enum bs_utf8_form form,
			    const uint8_t *src, size_t len, bool valid)
{
	unsigned int width = bs_utf8_unit_size(form);
	/* There are never more units than bytes. */
	uint8_t *out = dst, *end = out + min_size(*units, len) * width;
	size_t pos = 0, count;

	do {
		pos += valid ? decode_valid(&out, end, form, src + pos,
					    len - pos) :
			       decode_invalid(&out, end, form, src + pos,
					      len - pos);
		count = min_size((size_t)(end - out) / width, VEC_BYTES);
		pos += bs_utf8_decode(out, &count, form, src + pos, len - pos,
				      valid);
		out += count * width;
	} while (count && pos < len);

	*units = (size_t)(out - (uint8_t *)dst) / width;
	return pos;
}

#endif

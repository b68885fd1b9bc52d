/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The vector encoder. It works on 16-bit lanes, two vectors at a time, by the
 * cheapest method that their largest rune allows. Every lane gets all the bytes
 * that its rune could need, and store_encoded() keeps those that it does need.
 * A block that has anything to replace is left to the portable code.
 */
#ifndef BSLICE_UTF8_VECTOR_ENCODE_H
#define BSLICE_UTF8_VECTOR_ENCODE_H

#include "vector_units.h"

#define ENCODE_UNITS (2 * VEC_UNITS)

/* The first byte of a rune of 3, in its place in struct encoded. */
static __always_inline vec16_t encode_front(vec16_t units)
{
	return (units >> 4 & vec16_splat(0x0F00)) | vec16_splat(0xE000);
}

/* The 6 bits of a rune that go in each of its last two bytes. */
static __always_inline vec16_t back_bits(vec16_t units)
{
	return (units >> 6 & vec16_splat(0x003F)) |
	       (units << 8 & vec16_splat(0x3F00));
}

/* Fills in the last two bytes of each rune, once its length is known. */
static __always_inline void encode_back(struct encoded *runes, vec16_t units,
					vec16_t markers)
{
	runes->back = vec16_select(runes->one, units << 8,
				   back_bits(units) | markers);
}

static __always_inline struct encoded encode_short(vec16_t units)
{
	struct encoded runes = { .one = is_below(units, 0x80) };

	encode_back(&runes, units, vec16_splat(0x80C0));
	return runes;
}

/* Encodes 16 bits of each rune, given the lanes that are to have 1 or 2 bytes. */
static __always_inline struct encoded encode_as(vec16_t units, mask16_t one,
						mask16_t up_to_two)
{
	struct encoded runes = { .one = one, .up_to_two = up_to_two };

	encode_back(&runes, units,
		    vec16_select(up_to_two, vec16_splat(0x80C0),
				 vec16_splat(0x8080)));
	runes.front = encode_front(units);
	return runes;
}

/* Encodes units up to U+FFFF, none of them a surrogate, to @dst. */
static __always_inline uint8_t *put_long(uint8_t *dst, vec16_t units)
{
	mask16_t up_to_two = is_below(units, 0x800);
	struct encoded runes;

	if (mask16_any(up_to_two))
		return store_encoded(dst,
				     encode_as(units, is_below(units, 0x80),
					       up_to_two));
	runes.front = encode_front(units);
	runes.back = back_bits(units) | vec16_splat(0x8080);
	return store_triples(dst, runes);
}

/* A high surrogate's lane gets 3 bytes of its rune, and the next lane the last. */
static __always_inline struct encoded encode_pairs(const uint8_t *src,
						   enum bs_utf8_form form)
{
	vec16_t units = load_units(src, form), next = load_units(src + 2, form);
	mask16_t high = is_half(units, HIGH_SURROGATE);
	mask16_t low = is_half(units, LOW_SURROGATE);
	/* Bits 6 to 20 of the rune, and its last byte. */
	vec16_t upper = (units - vec16_splat(HIGH_BIAS)) << 4 |
			(next >> 6 & vec16_splat(0x0F));
	vec16_t last = (units & vec16_splat(0x3F)) | vec16_splat(0x80);
	struct encoded runes;

	runes = encode_as(
		vec16_select(high, upper, vec16_select(low, last, units)),
		is_below(units, 0x80) | low, is_below(units, 0x800) | low);
	runes.front = vec16_select(high, runes.front | vec16_splat(0xF000),
				   runes.front);
	return runes;
}

static __always_inline struct encoded encode_wide(struct halves halves)
{
	vec16_t lower = halves.lower, upper = halves.upper;
	mask16_t first_plane = vec16_equal(upper, vec16_splat(0));
	struct encoded runes = encode_as(lower,
					 first_plane & is_below(lower, 0x80),
					 first_plane & is_below(lower, 0x800));
	vec16_t front = upper >> 2 |
			((upper << 12 | lower >> 4) & vec16_splat(0x3F00));

	runes.front = vec16_select(first_plane, runes.front,
				   front | vec16_splat(0x80F0));
	runes.four = ~first_plane;
	return runes;
}

static __always_inline vec_t narrow_ascii(const uint8_t *src,
					  enum bs_utf8_form form)
{
	const uint8_t *rest = src + VEC_UNITS * bs_utf8_unit_size(form);

	if (form == BS_UTF8_WIDTH_1)
		return vec_load(src);
	return vec_narrow((vec_t)load_units(src, form),
			  (vec_t)load_units(rest, form), 2);
}

/*
 * Encodes a vector of units to *@dst, which has room for 4 bytes a unit, and
 * advances both pointers. Returns false if it has something to replace, or if
 * it has surrogates and ends at @end.
 */
static __always_inline bool encode_vector(uint8_t **dst, const uint8_t **from,
					  const uint8_t *end,
					  enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form);
	const uint8_t *src = *from, *next = src + VEC_UNITS * width;
	vec16_t units = load_units(src, form);

	if (width == 4 && any_above(all_bits(src, 2), form, 0xFFFF)) {
		struct halves halves = load_halves(src);

		if (mask16_any(is_unencodable(halves)))
			return false;
		*dst = store_encoded(*dst, encode_wide(halves));
	} else if (width == 1 ||
		   !any_above((vec_t)units, BS_UTF8_WIDTH_2, 0x7FF)) {
		*dst = store_short(*dst, encode_short(units));
	} else if (!mask16_any(is_surrogate(units))) {
		*dst = put_long(*dst, units);
	} else {
		if (!bs_utf8_is_utf16(form) || next == end ||
		    !all_paired(src, 1, form))
			return false;
		*dst = store_encoded(*dst, encode_pairs(src, form));
		/* Finish a pair that the vector's end cuts. */
		if (is_high(load_unit(src, VEC_UNITS - 1, form))) {
			*(*dst)++ = 0x80 | (load_unit(next, 0, form) & 0x3F);
			next += width;
		}
	}
	*from = next;
	return true;
}

/* Encodes while there are two vectors of units before @stop. */
static __always_inline bool encode_vectors(uint8_t **dst, const uint8_t **from,
					   const uint8_t *stop,
					   const uint8_t *end,
					   enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form);
	const uint8_t *last = stop - ENCODE_UNITS * width;

	while (*from <= last) {
		if (__builtin_expect(!any_above(all_bits(*from, width), form,
						0x7F),
				     1)) {
			vec_store(*dst, narrow_ascii(*from, form));
			*dst += ENCODE_UNITS;
			*from += ENCODE_UNITS * width;
		} else if (!encode_vector(dst, from, end, form)) {
			return false;
		}
	}
	return true;
}

static __always_inline size_t encode_form(enum bs_utf8_form form, uint8_t *dst,
					  size_t room, const uint8_t *src,
					  size_t *units)
{
	unsigned int width = bs_utf8_unit_size(form);
	const uint8_t *from = src, *end = src + *units * width;
	uint8_t *out = dst;
	size_t left, count;

	do {
		/* So many units are sure to fit. */
		count = min_size((size_t)(end - from) / width,
				 (room - (out - dst)) / BSLICE_UTF_MAX);
		if (count >= ENCODE_UNITS &&
		    encode_vectors(&out, &from, from + count * width, end,
				   form))
			continue;
		left = (size_t)(end - from) / width;
		count = left > ENCODE_UNITS ?
				bs_utf8_whole_units(from, ENCODE_UNITS, form) :
				left;
		out += bs_utf8_encode(out, room - (out - dst), from, &count,
				      form);
		from += count * width;
	} while (count);

	*units = (size_t)(from - src) / width;
	return out - dst;
}

static size_t vector_encode(uint8_t *dst, size_t room, const uint8_t *src,
			    size_t *units, enum bs_utf8_form form)
{
	return WITH_FORM(encode_form, form, dst, room, src, units);
}

#endif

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

struct position {
	uint8_t *dst;
	const uint8_t *src;
};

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

static __always_inline struct encoded encode_long(vec16_t units)
{
	return encode_as(units, is_below(units, 0x80), is_below(units, 0x800));
}

static __always_inline struct encoded encode_triples(vec16_t units)
{
	return (struct encoded){ encode_front(units),
				 back_bits(units) | vec16_splat(0x8080) };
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

/* The next three encode a block. Two may refuse it, and then change nothing. */
static __always_inline bool put_wide(struct position *at)
{
	struct halves a = load_halves(at->src),
		      b = load_halves(at->src + 2 * VEC_BYTES);

	if (mask16_any(is_unencodable(a) | is_unencodable(b)))
		return false;
	at->dst = store_encoded(at->dst, encode_wide(a));
	at->dst = store_encoded(at->dst, encode_wide(b));
	return true;
}

static __always_inline bool put_pairs(struct position *at, const uint8_t *end,
				      enum bs_utf8_form form)
{
	const uint8_t *src = at->src;
	struct encoded a, b;

	/* Both of these read one unit past the block. */
	if (src + 2 * ENCODE_UNITS == end || !all_paired(src, 2, form))
		return false;
	a = encode_pairs(src, form);
	b = encode_pairs(src + VEC_BYTES, form);
	at->dst = store_encoded(at->dst, a);
	at->dst = store_encoded(at->dst, b);
	/* Finish a pair that the block's end cuts, and take its second unit. */
	if (is_high(load_unit(src, ENCODE_UNITS - 1, form))) {
		*at->dst++ = 0x80 | (load_unit(src, ENCODE_UNITS, form) & 0x3F);
		at->src += 2;
	}
	return true;
}

static __always_inline void put_long(struct position *at, vec16_t a, vec16_t b)
{
	if (mask16_any(is_below(a, 0x800) | is_below(b, 0x800))) {
		at->dst = store_encoded(at->dst, encode_long(a));
		at->dst = store_encoded(at->dst, encode_long(b));
	} else {
		at->dst = store_triples(at->dst, encode_triples(a));
		at->dst = store_triples(at->dst, encode_triples(b));
	}
}

/* Encodes a block to room for 4 bytes a unit, unless it has something to replace. */
static __always_inline bool put_block(struct position *at, const uint8_t *end,
				      enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form);
	vec_t bits = all_bits(at->src, width);
	vec16_t a = load_units(at->src, form),
		b = load_units(at->src + VEC_UNITS * width, form);
	bool ok = true;

	if (__builtin_expect(!any_above(bits, form, 0x7F), true)) {
		vec_store(at->dst, width == 1 ?
					   bits :
					   vec_narrow((vec_t)a, (vec_t)b, 2));
		at->dst += ENCODE_UNITS;
	} else if (!any_above(bits, form, 0x7FF)) {
		at->dst = store_short(at->dst, encode_short(a));
		at->dst = store_short(at->dst, encode_short(b));
	} else if (any_above(bits, form, 0xFFFF)) {
		ok = put_wide(at);
	} else if (mask16_any(is_surrogate(a) | is_surrogate(b))) {
		ok = bs_utf8_is_utf16(form) && put_pairs(at, end, form);
	} else {
		put_long(at, a, b);
	}
	return ok;
}

/* Encodes the blocks that end by @stop. Returns false if one was refused. */
static __always_inline bool encode_loop(enum bs_utf8_form form,
					struct position *at,
					const uint8_t *stop, const uint8_t *end)
{
	size_t step = ENCODE_UNITS * bs_utf8_unit_size(form);
	const uint8_t *last = stop - step;
	struct position local = *at;

	while (local.src <= last && put_block(&local, end, form))
		local.src += step;
	*at = local;
	return local.src > last;
}

static __never_inline bool encode_blocks(struct position *at,
					 const uint8_t *stop,
					 const uint8_t *end,
					 enum bs_utf8_form form)
{
	return WITH_FORM(encode_loop, form, at, stop, end);
}

static size_t vector_encode(uint8_t *dst, size_t room, const uint8_t *src,
			    size_t *units, enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form);
	const uint8_t *end = src + *units * width;
	struct position at = { dst, src };
	size_t count;

	do {
		/* So many units are sure to fit. */
		count = min_size((end - at.src) / width,
				 (dst + room - at.dst) / BSLICE_UTF_MAX);
		if (count >= ENCODE_UNITS &&
		    encode_blocks(&at, at.src + count * width, end, form))
			continue;
		count = (end - at.src) / width;
		if (count > ENCODE_UNITS)
			count = bs_utf8_whole_units(at.src, ENCODE_UNITS, form);
		at.dst += bs_utf8_encode(at.dst, dst + room - at.dst, at.src,
					 &count, form);
		at.src += count * width;
	} while (count);

	*units = (at.src - src) / width;
	return at.dst - dst;
}

#endif

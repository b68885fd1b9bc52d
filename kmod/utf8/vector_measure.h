/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The length and the facts of the UTF-8 that units would encode to. A block
 * that has anything to replace is left to the portable code.
 */
#ifndef BSLICE_UTF8_VECTOR_MEASURE_H
#define BSLICE_UTF8_VECTOR_MEASURE_H

#include "vector_units.h"

#define MEASURE_VECTORS 8
#define MEASURE_UNITS (MEASURE_VECTORS * VEC_UNITS)

/*
 * The next two add up, in the bytes of *@trail, the trail bytes that a block
 * encodes to. This one is for runes of width 4, some of them past U+FFFF.
 */
static __always_inline bool measure_wide(vec_t *trail, const uint8_t *src)
{
	vec16_t sum = vec16_splat(3 * MEASURE_VECTORS);
	mask16_t bad = { 0 };
	int i;

	for (i = 0; i < MEASURE_VECTORS; i++, src += 2 * VEC_BYTES) {
		struct halves runes = load_halves(src);
		mask16_t first_plane = vec16_equal(runes.upper, vec16_splat(0));

		bad |= is_unencodable(runes);
		sum = vec16_decrement(sum, first_plane);
		sum = vec16_decrement(sum, first_plane & is_below(runes.lower,
								  0x800));
		sum = vec16_decrement(sum, first_plane &
						   is_below(runes.lower, 0x80));
	}
	*trail = (vec_t)sum;
	return !mask16_any(bad);
}

/*
 * A byte for each of two vectors of units, in no fixed order: its bits 7 to 15,
 * with signed saturation. That is 0 for ASCII, under 0x10 up to U+07FF, and
 * 0xB0 to 0xBF for a surrogate.
 */
static __always_inline vec_t classify(const uint8_t *src,
				      enum bs_utf8_form form)
{
	const uint8_t *rest = src + VEC_UNITS * bs_utf8_unit_size(form);

	if (form == BS_UTF8_WIDTH_1)
		return vec_shr(vec_load(src), 7);
	if (form == BS_UTF8_WIDTH_4)
		return vec16_pack_shifted(
			(vec16_t)vec_pack(vec_load(src),
					  vec_load(src + VEC_BYTES), 4),
			(vec16_t)vec_pack(vec_load(rest),
					  vec_load(rest + VEC_BYTES), 4),
			7);
	return vec16_pack_shifted(load_units(src, form), load_units(rest, form),
				  7);
}

/* For units up to U+FFFF. Counts a surrogate as any other, but returns false. */
static __always_inline bool measure_narrow(vec_t *trail, const uint8_t *src,
					   enum bs_utf8_form form)
{
	size_t step = 2 * VEC_UNITS * bs_utf8_unit_size(form);
	vec_t one = vec_splat(1), nearest = vec_splat(0xFF);
	int i;

	*trail = vec_splat(0);
#pragma GCC unroll 16
	for (i = 0; i < MEASURE_VECTORS / 2; i++, src += step) {
		vec_t class = classify(src, form),
		      high = class & vec_splat(0xF0);

		*trail = vec_add(*trail, vec_min(class, one));
		if (form == BS_UTF8_WIDTH_1)
			continue;
		*trail = vec_add(*trail, vec_min(high, one));
		nearest = vec_min(nearest, high ^ vec_splat(0xB0));
	}
	return !vec_any_top(vec_equal(nearest, vec_splat(0)));
}

static __always_inline size_t count_high(const uint8_t *src,
					 enum bs_utf8_form form)
{
	vec16_t minus = vec16_splat(0);
	int i;

#pragma GCC unroll 16
	for (i = 0; i < MEASURE_VECTORS; i++, src += VEC_BYTES)
		minus = vec16_decrement(minus, is_half(load_units(src, form),
						       HIGH_SURROGATE));
	return vec_total(vec_accumulate(vec_splat(0), (vec_t)-minus));
}

/*
 * Measures blocks until one has something to replace, or less than a block
 * is left. Returns the units that it took.
 */
static __always_inline size_t measure_loop(enum bs_utf8_form form,
					   struct bs_utf8_scan *scan,
					   const uint8_t *src, size_t units)
{
	unsigned int width = bs_utf8_unit_size(form);
	vec_t total = vec_splat(0), seen = vec_splat(0);
	size_t pos, pairs = 0, extra = 0, trail_bytes;

	for (pos = 0; units - pos >= MEASURE_UNITS; pos += MEASURE_UNITS) {
		const uint8_t *block = src + pos * width;
		vec_t bits = all_bits(block, MEASURE_VECTORS * width / 2);
		vec_t trail;

		if (!any_above(bits, form, 0x7F))
			continue;
		if (any_above(bits, form, 0xFFFF)) {
			if (!measure_wide(&trail, block))
				break;
		} else if (!measure_narrow(&trail, block, form)) {
			if (!bs_utf8_is_utf16(form) ||
			    units - pos == MEASURE_UNITS ||
			    !all_paired(block, MEASURE_VECTORS, form))
				break;
			pairs += count_high(block, form);
			/* Take the low surrogate that ends the last pair, too. */
			if (is_high(load_unit(block, MEASURE_UNITS - 1,
					      form))) {
				pos++;
				extra += 2;
			}
		}
		total = vec_accumulate(total, trail);
		seen |= bits;
	}

	/* A pair was counted as 2 runes with 2 trail bytes each. It is 1 with 3. */
	trail_bytes = vec_total(total) + extra - pairs;
	scan->trail += trail_bytes;
	scan->bytes += pos - pairs + trail_bytes;
	if (pairs || any_above(seen, form, 0xFFFF))
		scan->rune_bits |= FIRST_PAIRED;
	else if (any_above(seen, form, 0xFF))
		scan->rune_bits |= 0x100;
	else if (trail_bytes)
		scan->rune_bits |= 0x80;
	return pos;
}

static __never_inline size_t measure_blocks(struct bs_utf8_scan *scan,
					    const uint8_t *src, size_t units,
					    enum bs_utf8_form form)
{
	return WITH_FORM(measure_loop, form, scan, src, units);
}

static size_t vector_measure(struct bs_utf8_scan *scan, const uint8_t *src,
			     size_t units, enum bs_utf8_form form)
{
	unsigned int width = bs_utf8_unit_size(form);
	size_t pos = 0, first_bad = units, count, bad;

	while (pos < units) {
		pos += measure_blocks(scan, src + pos * width, units - pos,
				      form);
		count = units - pos;
		if (count > MEASURE_UNITS)
			count = bs_utf8_whole_units(src + pos * width,
						    MEASURE_UNITS, form);
		bad = bs_utf8_measure(scan, src + pos * width, count, form);
		if (bad < count)
			first_bad = min_size(first_bad, pos + bad);
		pos += count;
	}
	return first_bad;
}

#endif

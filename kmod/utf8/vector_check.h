/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finding the well-formed sequences in a vector of text.
 *
 * A byte's neighbours come from loading the same text again at another offset,
 * which leaves the shuffle unit to the table lookups.
 */
#ifndef BSLICE_UTF8_VECTOR_CHECK_H
#define BSLICE_UTF8_VECTOR_CHECK_H

#include "vector.h"

/* Sets the top bit of the bytes that are at least @min: (byte + 256 - @min) / 2. */
static __always_inline vec_t reaches(vec_t bytes, uint8_t min)
{
	return vec_average_up(bytes, vec_splat(0xFF - min));
}

static __always_inline bool any_reaches(vec_t bytes, uint8_t min)
{
	return vec_any_top(reaches(bytes, min));
}

/* Trail bytes, 0x80 to 0xBF, are the lowest of all when taken as signed. */
static __always_inline vec_t trail_mask(vec_t bytes)
{
	return vec_less_signed(bytes, vec_splat(0xC0));
}

/*
 * What can be wrong with two adjacent bytes. Three nibbles each look up the
 * faults that they could be part of, and a fault is real if all three agree.
 * The method is from Keiser and Lemire, "Validating UTF-8 in less than one
 * instruction per byte".
 */
enum pair_fault {
	NO_TRAIL = 0x01, /* C0..FF, then no trail byte */
	NO_LEAD = 0x02, /* 00..7F 80..BF */
	LONG_2 = 0x04, /* C0..C1 80..BF */
	LONG_3 = 0x08, /* E0 80..9F */
	SURROGATE = 0x10, /* ED A0..BF */
	RANGE_8X = 0x20, /* F0 or F5..FF, then 80..8F */
	RANGE_9X = 0x40, /* F4..FF 90..BF */
	TWO_TRAILS = 0x80, /* 80..BF 80..BF: right only late in a sequence */

	ANY_LOW = NO_TRAIL | NO_LEAD | TWO_TRAILS,
	PAST_F4 = ANY_LOW | RANGE_8X | RANGE_9X,
	ANY_TRAIL = NO_LEAD | LONG_2 | TWO_TRAILS,
};

static const uint8_t faults_by_first_high[16] = {
	[0x0 ... 0x7] = NO_LEAD,
	[0x8 ... 0xB] = TWO_TRAILS,
	[0xC] = NO_TRAIL | LONG_2,
	[0xD] = NO_TRAIL,
	[0xE] = NO_TRAIL | LONG_3 | SURROGATE,
	[0xF] = NO_TRAIL | RANGE_8X | RANGE_9X,
};

static const uint8_t faults_by_first_low[16] = {
	[0x0] = ANY_LOW | LONG_2 | LONG_3 | RANGE_8X,
	[0x1] = ANY_LOW | LONG_2,
	[0x2 ... 0x3] = ANY_LOW,
	[0x4] = ANY_LOW | RANGE_9X,
	[0x5 ... 0xC] = PAST_F4,
	[0xD] = PAST_F4 | SURROGATE,
	[0xE ... 0xF] = PAST_F4,
};

static const uint8_t faults_by_second_high[16] = {
	[0x0 ... 0x7] = NO_TRAIL,
	[0x8] = ANY_TRAIL | LONG_3 | RANGE_8X,
	[0x9] = ANY_TRAIL | LONG_3 | RANGE_9X,
	[0xA ... 0xB] = ANY_TRAIL | SURROGATE | RANGE_9X,
	[0xC ... 0xF] = NO_TRAIL,
};

static __always_inline vec_t pair_faults(vec_t first, vec_t second)
{
	return vec_lookup(faults_by_first_high, vec_shr(first, 4)) &
	       vec_lookup(faults_by_first_low, first & vec_splat(0x0F)) &
	       vec_lookup(faults_by_second_high, vec_shr(second, 4));
}

/*
 * For any text: the number of trail bytes in the well-formed sequence that
 * starts at each byte, or 0 if none does. Reads 3 bytes past the vector.
 */
static __always_inline vec_t trail_lengths(const uint8_t *src)
{
	static const uint8_t wanted_by_high[16] = { [0xC] = 1, 1, 2, 3 };
	vec_t lead = vec_load(src);
	vec_t wanted = vec_lookup(wanted_by_high, vec_shr(lead, 4));
	vec_t faults = pair_faults(lead, vec_load(src + 1));
	vec_t third = trail_mask(vec_load(src + 2));
	vec_t fourth = trail_mask(vec_load(src + 3)) & third;
	vec_t found = vec_sub(vec_sub(vec_splat(1), third), fourth);

	return wanted & vec_equal(faults, vec_splat(0)) &
	       ~vec_less_signed(found, wanted);
}

/* The lanes, as bits, that hold a trail byte of valid text. */
static __always_inline uint64_t valid_trail_bits(vec_t bytes)
{
	return vec_less_signed_bits(bytes, vec_splat(0xC0));
}

/*
 * The same for any text, from its trail_lengths(). *@carry has the bits that the
 * previous vector's last sequence reaches, and gets those for the next vector.
 */
static __always_inline uint64_t trail_bits(vec_t lengths, uint64_t *carry)
{
	uint64_t trail = *carry;
	int i;

	*carry = 0;
#pragma GCC unroll 3
	for (i = 1; i < BSLICE_UTF_MAX; i++) {
		uint64_t leads = vec_less_signed_bits(vec_splat(i - 1),
						      lengths);

		trail |= leads << i;
		*carry |= leads >> (VEC_BYTES - i);
	}
	return trail & ALL_LANES;
}

#endif

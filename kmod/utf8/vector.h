/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The vector_*.h files hold routines that are written once for all instruction
 * sets. Each of avx2.c, avx512.c and neon.c defines the vec_*() operations,
 * which avx2.c describes, and then includes them. All are little-endian.
 *
 * This one has what the others share.
 */
#ifndef BSLICE_UTF8_VECTOR_H
#define BSLICE_UTF8_VECTOR_H

#include "units.h"

/* A bit for each byte of a vector. */
#define ALL_LANES (~0ULL >> (64 - VEC_BYTES))

/* How far a sequence can reach beyond a vector, at either end. */
#define LOOK_AROUND (BSLICE_UTF_MAX - 1)

/* For the hot loops: inlined into their callers, they run out of registers. */
#define __never_inline __attribute__((__noinline__))

/* The 16-bit lanes in a vector. */
#define VEC_UNITS (VEC_BYTES / 2)

/* Bits 0 to 7, 8 to 15 and 16 to 20 of the rune in each lane. */
struct planes {
	vec_t low, middle, high;
};

/*
 * The UTF-8 of VEC_UNITS runes. Each is right-aligned in 4 bytes, of which
 * @front has the first two and @back the last two. The masks give the lengths.
 */
struct encoded {
	vec16_t front, back;
	mask16_t one, up_to_two, four;
};

static __always_inline vec16_t vec16_splat(uint16_t unit)
{
	return (vec16_t)vec_splat_32(0x00010001U * unit);
}

static __always_inline unsigned int count_bits(uint64_t bits)
{
	return __builtin_popcountll(bits);
}

/* The bitwise OR of some vectors of units. */
static __always_inline vec_t all_bits(const uint8_t *src, unsigned int vectors)
{
	vec_t bits = vec_load(src);
	unsigned int i;

#pragma GCC unroll 16
	for (i = 1; i < vectors; i++)
		bits |= vec_load(src + i * VEC_BYTES);
	return bits;
}

/* Whether any unit is above @max, which is one less than a power of two. */
static __always_inline bool any_above(vec_t units, enum bs_utf8_form form,
				      uint32_t max)
{
	uint16_t half = is_swapped(form) ? __builtin_bswap16(~max) : ~max;

	if (form == BS_UTF8_WIDTH_1)
		return max < 0xFF && vec_any_top(units);
	if (form == BS_UTF8_WIDTH_4)
		return vec_any_of(units, vec_splat_32(~max));
	return half && vec_any_of(units, (vec_t)vec16_splat(half));
}

/* Loads VEC_UNITS units, which must all fit 16 bits, in native byte order. */
static __always_inline vec16_t load_units(const uint8_t *src,
					  enum bs_utf8_form form)
{
	if (form == BS_UTF8_WIDTH_1)
		return (vec16_t)vec_load_wide(src, 1, 2);
	if (form == BS_UTF8_WIDTH_4)
		return (vec16_t)vec_narrow(vec_load(src),
					   vec_load(src + VEC_BYTES), 4);
	return (vec16_t)(is_swapped(form) ? vec_swap_16(vec_load(src)) :
					    vec_load(src));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Checking vectors of units for what UTF-8 cannot encode. */
#ifndef BSLICE_UTF8_VECTOR_UNITS_H
#define BSLICE_UTF8_VECTOR_UNITS_H

#include "vector.h"

static __always_inline mask16_t is_surrogate(vec16_t units)
{
	return vec16_equal(units & vec16_splat(0xF800),
			   vec16_splat(HIGH_SURROGATE));
}

/* @half is HIGH_SURROGATE or LOW_SURROGATE. */
static __always_inline mask16_t is_half(vec16_t units, uint16_t half)
{
	return vec16_equal(units & vec16_splat(0xFC00), vec16_splat(half));
}

static __always_inline mask16_t is_below(vec16_t units, uint16_t power_of_2)
{
	return vec16_lacks(units, vec16_splat(-power_of_2));
}

/*
 * Whether every surrogate in these vectors of UTF-16 is part of a pair. The
 * last pair may end one unit past them; that unit is read in any case.
 */
static __always_inline bool all_paired(const uint8_t *src, int vectors,
				       enum bs_utf8_form form)
{
	mask16_t lone = { 0 };
	int i;

	if (is_low(load_unit(src, 0, form)))
		return false;
#pragma GCC unroll 16
	for (i = 0; i < vectors; i++, src += VEC_BYTES)
		lone |= is_half(load_units(src, form), HIGH_SURROGATE) ^
			is_half(load_units(src + 2, form), LOW_SURROGATE);
	return !mask16_any(lone);
}

/* VEC_UNITS runes of width 4, as their lower and upper 16 bits. */
struct halves {
	vec16_t lower, upper;
};

static __always_inline struct halves load_halves(const uint8_t *src)
{
	vec32_t a = (vec32_t)vec_load(src),
		b = (vec32_t)vec_load(src + VEC_BYTES);
	vec32_t mask = (vec32_t)vec_splat_32(0xFFFF);

	return (struct halves){
		(vec16_t)vec_narrow((vec_t)(a & mask), (vec_t)(b & mask), 4),
		(vec16_t)vec_narrow((vec_t)(a >> 16), (vec_t)(b >> 16), 4),
	};
}

/* The lanes that hold a surrogate, or a value past the 17th plane. */
static __always_inline mask16_t is_unencodable(struct halves runes)
{
	mask16_t first_plane = vec16_equal(runes.upper, vec16_splat(0));

	return (first_plane & is_surrogate(runes.lower)) |
	       ~(first_plane | is_below(runes.upper - vec16_splat(1), 16));
}

#endif

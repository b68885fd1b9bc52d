/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reading and writing the units of each enum bs_utf8_form. */
#ifndef BSLICE_UTF8_UNITS_H
#define BSLICE_UTF8_UNITS_H

#include "internal.h"

#define HIGH_SURROGATE 0xD800
#define LOW_SURROGATE 0xDC00
#define SURROGATE_BITS 10
#define SURROGATE_MASK 0x3FF
#define FIRST_PAIRED 0x10000

/* A high surrogate is this, plus the rune shifted right by SURROGATE_BITS. */
#define HIGH_BIAS (HIGH_SURROGATE - (FIRST_PAIRED >> SURROGATE_BITS))

/*
 * Calls an inline function with @form as its first argument, and a constant.
 * That gives each form a loop of its own, which tests no form for every rune.
 */
/* clang-format off */
#define WITH_FORM(function, form, ...) ({ \
	enum bs_utf8_form form__ = (form); \
	form__ == BS_UTF8_WIDTH_1 ? function(BS_UTF8_WIDTH_1, __VA_ARGS__) : \
	form__ == BS_UTF8_WIDTH_2 ? function(BS_UTF8_WIDTH_2, __VA_ARGS__) : \
	form__ == BS_UTF8_WIDTH_4 ? function(BS_UTF8_WIDTH_4, __VA_ARGS__) : \
	form__ == BS_UTF8_UTF16LE ? function(BS_UTF8_UTF16LE, __VA_ARGS__) : \
				    function(BS_UTF8_UTF16BE, __VA_ARGS__); })
/* clang-format on */

static __always_inline bool is_swapped(enum bs_utf8_form form)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	return form == BS_UTF8_UTF16LE;
#else
	return form == BS_UTF8_UTF16BE;
#endif
}

static __always_inline bool is_high(uint32_t unit)
{
	return (unit & ~SURROGATE_MASK) == HIGH_SURROGATE;
}

static __always_inline bool is_low(uint32_t unit)
{
	return (unit & ~SURROGATE_MASK) == LOW_SURROGATE;
}

static __always_inline uint32_t load_unit(const uint8_t *src, size_t index,
					  enum bs_utf8_form form)
{
	uint32_t unit;
	uint16_t half;

	if (form == BS_UTF8_WIDTH_1)
		return src[index];
	if (form == BS_UTF8_WIDTH_4) {
		__builtin_memcpy(&unit, src + 4 * index, 4);
		return unit;
	}
	__builtin_memcpy(&half, src + 2 * index, 2);
	return is_swapped(form) ? __builtin_bswap16(half) : half;
}

static __always_inline void store_unit(uint8_t *dst, size_t index,
				       enum bs_utf8_form form, uint32_t unit)
{
	uint16_t half = is_swapped(form) ? __builtin_bswap16(unit) : unit;

	if (form == BS_UTF8_WIDTH_1)
		dst[index] = unit;
	else if (form == BS_UTF8_WIDTH_4)
		__builtin_memcpy(dst + 4 * index, &unit, 4);
	else
		__builtin_memcpy(dst + 2 * index, &half, 2);
}

/*
 * Reads the rune at @index, and returns how many of the @units it takes. A
 * surrogate that is not part of a UTF-16 pair is given as it is.
 */
static __always_inline size_t load_rune(const uint8_t *src, size_t index,
					size_t units, enum bs_utf8_form form,
					uint32_t *rune)
{
	uint32_t low;

	*rune = load_unit(src, index, form);
	if (!bs_utf8_is_utf16(form) || !is_high(*rune) || index + 1 == units)
		return 1;
	low = load_unit(src, index + 1, form);
	if (!is_low(low))
		return 1;
	*rune = (*rune - HIGH_BIAS) << SURROGATE_BITS | (low & SURROGATE_MASK);
	return 2;
}

#endif

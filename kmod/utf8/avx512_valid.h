/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Validation with vpermb. Its tables have 64 entries, one for every lead byte,
 * so two lookups check a pair of bytes where AVX2 needs three.
 */
#ifndef BSLICE_UTF8_AVX512_VALID_H
#define BSLICE_UTF8_AVX512_VALID_H

#include "vector.h"

/* What a byte is. The byte before it looks up what it must not be. */
enum byte_class {
	COUNTS = 0x01, /* any trail byte: these low bits are added up */
	COUNT_BITS = 0x07,
	IS_8X = 0x08,
	IS_9X = 0x10,
	IS_AX_BX = 0x20,
	IS_OTHER = 0x40, /* no trail byte */
	IS_TRAIL = 0x80,

	IS_ANY = IS_8X | IS_9X | IS_AX_BX | IS_OTHER,
};

static const uint8_t class_by_top_bits[VEC_BYTES] = {
	[0x00 / 4 ... 0x7F / 4] = IS_OTHER,
	[0x80 / 4 ... 0x8F / 4] = IS_TRAIL | COUNTS | IS_8X,
	[0x90 / 4 ... 0x9F / 4] = IS_TRAIL | COUNTS | IS_9X,
	[0xA0 / 4 ... 0xBF / 4] = IS_TRAIL | COUNTS | IS_AX_BX,
	[0xC0 / 4 ... 0xFF / 4] = IS_OTHER,
};

static const uint8_t forbidden_by_lead[VEC_BYTES] = {
	[0xC0 % 64 ... 0xC1 % 64] = IS_ANY,
	[0xC2 % 64 ... 0xDF % 64] = IS_OTHER,
	[0xE0 % 64] = IS_OTHER | IS_8X | IS_9X,
	[0xE1 % 64 ... 0xEC % 64] = IS_OTHER,
	[0xED % 64] = IS_OTHER | IS_AX_BX,
	[0xEE % 64 ... 0xEF % 64] = IS_OTHER,
	[0xF0 % 64] = IS_OTHER | IS_8X,
	[0xF1 % 64 ... 0xF3 % 64] = IS_OTHER,
	[0xF4 % 64] = IS_OTHER | IS_9X | IS_AX_BX,
	[0xF5 % 64 ... 0xFF % 64] = IS_ANY,
};

/* The truth tables of vpternlog's operands, to write its function with. */
enum {
	ARG_A = 0xF0,
	ARG_B = 0xCC,
	ARG_C = 0xAA
};

/* IS_TRAIL in the lanes that must be the third or fourth byte of a sequence. */
static __always_inline vec_t late_trail(const uint8_t *src, int longest)
{
	vec_t third = _mm512_subs_epu8(vec_load(src - 2),
				       vec_splat(0xE0 - 0x80));
	vec_t fourth = _mm512_subs_epu8(vec_load(src - 3),
					vec_splat(0xF0 - 0x80));

	if (longest == 3)
		return third & vec_splat(IS_TRAIL);
	return _mm512_ternarylogic_epi32(third, fourth, vec_splat(IS_TRAIL),
					 (ARG_A | ARG_B) & ARG_C);
}

/* As in vector_valid.h. */
static __always_inline bool check_vectors(const uint8_t *src, int vectors,
					  int longest, vec_t *trail)
{
	vec_t faults = vec_splat(0), sum = vec_splat(0);
	int i;

	*trail = vec_splat(0);
	/* Stop GCC from hoisting what the three checks share: it spills. */
	__asm__("" : "+r"(src) : "X"(longest));
#pragma GCC unroll 16
	for (i = 0; i < vectors; i++, src += VEC_BYTES) {
		vec_t before = vec_load(src - 1), class, forbidden;

		/* One load for both uses, since it crosses a cache line. */
		vec_settle(&before);
		/* vpermb ignores the top two bits of each index. */
		class = _mm512_permutexvar_epi8(
			(vec_t)((vec16_t)vec_load(src) >> 2),
			vec_load(class_by_top_bits));
		forbidden = _mm512_mask_permutexvar_epi8(
			vec_splat(IS_TRAIL),
			_mm512_cmpge_epu8_mask(before, vec_splat(0xC0)), before,
			vec_load(forbidden_by_lead));

		sum = vec_add(sum, class);
		if (longest == 2)
			faults = _mm512_ternarylogic_epi32(
				faults, forbidden, class,
				ARG_A | (ARG_B & ARG_C));
		else
			faults |= _mm512_ternarylogic_epi32(
				forbidden, class, late_trail(src, longest),
				(ARG_A & ARG_B) ^ ARG_C);
		/* Before the count can overflow COUNT_BITS. */
		if (i % 4 == 3 || i == vectors - 1) {
			*trail = vec_add(*trail, sum & vec_splat(COUNT_BITS));
			sum = vec_splat(0);
		}
	}
	return !vec_any_of(faults, faults);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The vector routines on AVX2. Kernel callers need kernel_fpu_begin().
 *
 * Operations work on unsigned bytes unless named otherwise, and a comparison
 * gives 0xFF or 0. neon.c defines the same set.
 */
#include "internal.h"

/* Sparse has no vector types. */
#ifndef __CHECKER__
#include <immintrin.h>

#define vec_t __m256i
#define VEC_BYTES 32

#define vec_add _mm256_add_epi8
#define vec_sub _mm256_sub_epi8
#define vec_sub_sat _mm256_subs_epu8
#define vec_average_up _mm256_avg_epu8
#define vec_max _mm256_max_epu8
#define vec_min_signed _mm256_min_epi8
#define vec_equal _mm256_cmpeq_epi8
#define vec_less_signed(a, b) _mm256_cmpgt_epi8(b, a)

/* Picks bytes by index, 0 to 15, within each 16 bytes. */
#define vec_shuffle _mm256_shuffle_epi8

/* Reduces an index of 16 to 0. vpshufb does that by itself. */
#define vec_wrap_index(index) (index)

/* clang-format off */
#define SPLAT(byte) (0x01010101U * (byte))
#define SPLATS_4(n) { SPLAT(n), SPLAT((n) + 1), SPLAT((n) + 2), SPLAT((n) + 3) }
#define SPLATS_16(n) \
	{ SPLATS_4(n), SPLATS_4((n) + 4), SPLATS_4((n) + 8), SPLATS_4((n) + 12) }
#define SPLATS_64(n) \
	{ SPLATS_16(n), SPLATS_16((n) + 16), SPLATS_16((n) + 32), SPLATS_16((n) + 48) }
/* clang-format on */

/*
 * Repeats a byte in every lane. GCC would rebuild the constant in each basic
 * block with two shuffle-port operations; a broadcast from memory needs none.
 */
static __always_inline vec_t vec_splat(uint8_t byte)
{
	static const union {
		uint32_t by_digit[4][4][4][4];
		uint32_t of[256];
	} splats = { { SPLATS_64(0), SPLATS_64(64), SPLATS_64(128),
		       SPLATS_64(192) } };
	vec_t v;

	if (byte == 0 || byte == 0xFF)
		return _mm256_set1_epi8((char)byte);
	__asm__("vpbroadcastd %1, %0" : "=x"(v) : "m"(splats.of[byte]));
	return v;
}

static __always_inline vec_t vec_load(const uint8_t *src)
{
	return _mm256_loadu_si256((const void *)src);
}

static __always_inline void vec_store(uint8_t *dst, vec_t v)
{
	_mm256_storeu_si256((void *)dst, v);
}

/* An optimization barrier: *@v must be computed, into a register, here. */
static __always_inline void vec_settle(vec_t *v)
{
	__asm__("" : "+x"(*v));
}

/*
 * Takes @yes where the top bit of @mask is set. With the kernel's unsigned char,
 * GCC 12 folds the intrinsic for this to @no.
 */
static __always_inline vec_t vec_select(vec_t mask, vec_t yes, vec_t no)
{
	vec_t v;

	__asm__("vpblendvb %1, %2, %3, %0"
		: "=x"(v)
		: "x"(mask), "x"(yes), "x"(no));
	return v;
}

static __always_inline vec_t vec_shl(vec_t v, int bits)
{
	return _mm256_slli_epi16(v, bits) & vec_splat(0xFF << bits);
}

static __always_inline vec_t vec_shr(vec_t v, int bits)
{
	return _mm256_srli_epi16(v, bits) & vec_splat(0xFF >> bits);
}

static __always_inline vec_t vec_lookup(const uint8_t table[16], vec_t index)
{
	vec_t twice;

	__asm__("vbroadcasti128 %1, %0"
		: "=x"(twice)
		: "m"(*(const __m128i_u *)table));
	return vec_shuffle(twice, index);
}

/* The top bit of each byte, that of the first in bit 0. */
static __always_inline uint64_t vec_top_bits(vec_t v)
{
	return (uint32_t)_mm256_movemask_epi8(v);
}

static __always_inline bool vec_any_top(vec_t v)
{
	return vec_top_bits(v);
}

static __always_inline bool vec_any(vec_t v)
{
	return !_mm256_testz_si256(v, v);
}

/* Adds bytes to a sum that starts as zeros and that vec_total() reads. */
static __always_inline vec_t vec_accumulate(vec_t sum, vec_t v)
{
	return _mm256_add_epi64(sum, _mm256_sad_epu8(v, vec_splat(0)));
}

static __always_inline uint64_t vec_total(vec_t sum)
{
	return sum[0] + sum[1] + sum[2] + sum[3];
}

/* Interleaves the first or the second halves of each 16 bytes. */
static __always_inline vec_t vec_zip_8(vec_t a, vec_t b, bool second)
{
	return second ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
}

static __always_inline vec_t vec_zip_16(vec_t a, vec_t b, bool second)
{
	return second ? _mm256_unpackhi_epi16(a, b) :
			_mm256_unpacklo_epi16(a, b);
}

/* Stores the 8 or the 16 bytes that are number @part of the vector. */
static __always_inline void vec_store_8(uint8_t *dst, vec_t v, int part)
{
	uint64_t bytes = v[part];

	__builtin_memcpy(dst, &bytes, sizeof(bytes));
}

static __always_inline void vec_store_16(uint8_t *dst, vec_t v, int part)
{
	_mm_storeu_si128((void *)dst, part ? _mm256_extracti128_si256(v, 1) :
					     _mm256_castsi256_si128(v));
}

/* Stores a vector of bytes from @src, each extended to @width. */
static __always_inline void vec_store_wide(uint8_t *dst, const uint8_t *src,
					   unsigned int width)
{
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < width; i++, dst += VEC_BYTES) {
		const void *part = src + i * VEC_BYTES / width;

		if (width == 1)
			vec_store(dst, vec_load(part));
		else if (width == 2)
			vec_store(dst,
				  _mm256_cvtepu8_epi16(_mm_loadu_si128(part)));
		else
			vec_store(dst,
				  _mm256_cvtepu8_epi32(_mm_loadl_epi64(part)));
	}
}

/* A shuffle that orders each 8 bytes by the row that a byte of @picks names. */
static __always_inline vec_t vec_group_order(const uint64_t rows[256],
					     uint32_t picks)
{
	vec_t a = _mm256_set1_epi64x(rows[picks & 0xFF]);
	vec_t b = _mm256_set1_epi64x(rows[picks >> 8 & 0xFF]);
	vec_t c = _mm256_set1_epi64x(rows[picks >> 16 & 0xFF]);
	vec_t d = _mm256_set1_epi64x(rows[picks >> 24]);

	return _mm256_blend_epi32(_mm256_blend_epi32(a, b, 0x0C),
				  _mm256_blend_epi32(c, d, 0xC0), 0xF0) |
	       _mm256_setr_epi64x(0, 8 * WORD_ONES, 0, 8 * WORD_ONES);
}

#include "vector_decode.h"
#include "vector_scan.h"

const struct bs_utf8_ops bs_utf8_avx2 = {
	.name = "avx2",
	.scan = vector_scan,
	.copy = vector_copy,
	.decode = vector_decode,
};
#endif

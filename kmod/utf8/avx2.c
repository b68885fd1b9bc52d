// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The vector routines on AVX2. Kernel callers need kernel_fpu_begin().
 *
 * Operations work on unsigned bytes unless named otherwise, and a comparison
 * gives 0xFF or 0. neon.c defines the same set, and avx512.c those it needs.
 */
#include "internal.h"

/* Sparse has no vector types. */
#ifndef __CHECKER__
#include <immintrin.h>

#define vec_t __m256i
#define VEC_BYTES 32

/* The same bits as unsigned lanes of each size, for C's operators. */
#define vec8_t __v32qu
#define vec16_t __v16hu
#define vec32_t __v8su

/* A yes or no for each 16-bit lane. C's bitwise operators work on it. */
#define mask16_t __m256i

#include "rest.h"
#include "x86.h"

#define vec_add _mm256_add_epi8
#define vec_sub _mm256_sub_epi8
#define vec_sub_sat _mm256_subs_epu8
#define vec_average_up _mm256_avg_epu8
#define vec_min _mm256_min_epu8
#define vec_max _mm256_max_epu8
#define vec_min_signed _mm256_min_epi8
#define vec_equal _mm256_cmpeq_epi8
#define vec_less_signed(a, b) _mm256_cmpgt_epi8(b, a)

/* Picks bytes by index, 0 to 15, within each 16 bytes. */
#define vec_shuffle _mm256_shuffle_epi8

/* Reduces an index of 16 to 0. vpshufb does that by itself. */
#define vec_wrap_index(index) (index)

/* Non-temporal stores, to an aligned address, and the fence that orders them. */
#define VEC_STREAMS true
#define vec_stream(dst, v) _mm256_stream_si256((void *)(dst), v)
#define vec_stream_fence _mm_sfence

static __always_inline vec_t vec_load(const uint8_t *src)
{
	return _mm256_loadu_si256((const void *)src);
}

static __always_inline void vec_store(uint8_t *dst, vec_t v)
{
	_mm256_storeu_si256((void *)dst, v);
}

/* The last @len % VEC_BYTES bytes of a text, which are not none, and then zeros. */
static __always_inline vec_t vec_load_rest(const uint8_t *src, size_t len)
{
	uint64_t low, high;
	__m128i last;

	if (len < 16) {
		load_words(src, len, &low, &high);
		return _mm256_zextsi128_si256(
			_mm_set_epi64x((long long)high, (long long)low));
	}
	last = _mm_shuffle_epi8(
		_mm_loadu_si128((const void *)(src + len - 16)),
		_mm_loadu_si128((const void *)(keep_last + 16 - len % 16)));
	if (len % VEC_BYTES < 16)
		return _mm256_zextsi128_si256(last);
	return _mm256_set_m128i(
		last,
		_mm_loadu_si128((const void *)(src + len - len % VEC_BYTES)));
}

/* In each lane of @v, the byte @count lanes earlier in @previous and then @v. */
#define vec_before(previous, v, count)                                      \
	_mm256_alignr_epi8(v, _mm256_permute2x128_si256(previous, v, 0x21), \
			   16 - (count))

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

static __always_inline uint64_t vec_less_signed_bits(vec_t a, vec_t b)
{
	return vec_top_bits(vec_less_signed(a, b));
}

static __always_inline bool vec_any_of(vec_t v, vec_t bits)
{
	return !_mm256_testz_si256(v, bits);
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

/* Loads enough units of @from bytes to fill a vector when extended to @to. */
static __always_inline vec_t vec_load_wide(const uint8_t *src,
					   unsigned int from, unsigned int to)
{
	if (from == to)
		return vec_load(src);
	if (from == 2)
		return _mm256_cvtepu16_epi32(
			_mm_loadu_si128((const void *)src));
	if (to == 2)
		return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)src));
	return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)src));
}

/* Joins two vectors of units of @from bytes at half that size, in any order. */
static __always_inline vec_t vec_pack(vec_t a, vec_t b, unsigned int from)
{
	return from == 2 ? _mm256_packus_epi16(a, b) :
			   _mm256_packus_epi32(a, b);
}

/* The same in order. For both, the units must fit. */
static __always_inline vec_t vec_narrow(vec_t a, vec_t b, unsigned int from)
{
	return _mm256_permute4x64_epi64(vec_pack(a, b, from), 0xD8);
}

/* Shifts signed lanes right, and packs them with saturation, in any order. */
#define vec16_pack_shifted(a, b, bits)                          \
	_mm256_packs_epi16(_mm256_srai_epi16((vec_t)(a), bits), \
			   _mm256_srai_epi16((vec_t)(b), bits))

/* Swaps the bytes of each 16-bit lane. */
static __always_inline vec_t vec_swap_16(vec_t v)
{
	const long long low = 0x0607040502030001, high = 0x0E0F0C0D0A0B0809;

	return vec_shuffle(v, _mm256_setr_epi64x(low, high, low, high));
}

static __always_inline mask16_t vec16_equal(vec16_t a, vec16_t b)
{
	return (mask16_t)(a == b);
}

/* The lanes that have none of @bits. */
static __always_inline mask16_t vec16_lacks(vec16_t v, vec16_t bits)
{
	return (mask16_t)((v & bits) == 0);
}

static __always_inline vec16_t vec16_select(mask16_t mask, vec16_t yes,
					    vec16_t no)
{
	return (vec16_t)vec_select(mask, (vec_t)yes, (vec_t)no);
}

/* Subtracts 1 from the lanes in @mask. */
static __always_inline vec16_t vec16_decrement(vec16_t v, mask16_t mask)
{
	return v + (vec16_t)mask;
}

#define mask16_any vec_any_top

/* A bit for each lane: the first 8 in bits 0 to 7, and the next in 16 to 23. */
static __always_inline uint32_t mask16_bits(mask16_t mask)
{
	return vec_top_bits(_mm256_packs_epi16(mask, mask));
}

/* Loads each 16 bytes of a vector from an address of its own. */
static __always_inline vec_t vec_load_16s(const uint8_t *first,
					  const uint8_t *second)
{
	return _mm256_loadu2_m128i((const void *)second, (const void *)first);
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

#include "vector_pack.h"
#include "vector_valid.h"

#include "vector_ops.h"

const struct bs_utf8_ops bs_utf8_avx2 = VECTOR_OPS("avx2");
#endif

// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The vector routines on AVX-512 with VBMI2. Kernel callers need
 * kernel_fpu_begin(). avx2.c says what each operation does.
 */
#include "internal.h"

/* Sparse has no vector types. */
#ifndef __CHECKER__
#include <immintrin.h>

#define vec_t __m512i
#define VEC_BYTES 64

#define vec8_t __v64qu
#define vec16_t __v32hu
#define vec32_t __v16su
#define mask16_t __mmask32

#include "x86.h"

#define VEC_STREAMS true
#define vec_stream(dst, v) _mm512_stream_si512((void *)(dst), v)
#define vec_stream_fence _mm_sfence

#define vec_load _mm512_loadu_si512
#define vec_store _mm512_storeu_si512
#define vec_add _mm512_add_epi8
#define vec_sub _mm512_sub_epi8
#define vec_sub_sat _mm512_subs_epu8
#define vec_average_up _mm512_avg_epu8
#define vec_min _mm512_min_epu8
#define vec_max _mm512_max_epu8
#define vec_min_signed _mm512_min_epi8
#define vec_top_bits _mm512_movepi8_mask
#define vec_less_signed_bits _mm512_cmplt_epi8_mask
#define vec_less_signed(a, b) _mm512_movm_epi8(vec_less_signed_bits(a, b))
#define vec_equal(a, b) _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b))
#define vec_select(mask, yes, no) \
	_mm512_mask_blend_epi8(vec_top_bits(mask), no, yes)

#define vec_before(previous, v, count) \
	_mm512_alignr_epi8(v, _mm512_alignr_epi64(v, previous, 6), 16 - (count))

static __always_inline vec_t vec_load_rest(const uint8_t *src, size_t len)
{
	size_t rest = len % VEC_BYTES;

	return _mm512_maskz_loadu_epi8((1ULL << rest) - 1, src + len - rest);
}

static __always_inline vec_t vec_lookup(const uint8_t table[16], vec_t index)
{
	return _mm512_shuffle_epi8(
		_mm512_broadcast_i32x4(_mm_loadu_si128((const void *)table)),
		index);
}

static __always_inline bool vec_any_top(vec_t v)
{
	return vec_top_bits(v);
}

static __always_inline bool vec_any_of(vec_t v, vec_t bits)
{
	return _mm512_test_epi32_mask(v, bits);
}

static __always_inline vec_t vec_accumulate(vec_t sum, vec_t v)
{
	return _mm512_add_epi64(sum, _mm512_sad_epu8(v, vec_splat(0)));
}

static __always_inline uint64_t vec_total(vec_t sum)
{
	return _mm512_reduce_add_epi64(sum);
}

static __always_inline vec_t vec_load_wide(const uint8_t *src,
					   unsigned int from, unsigned int to)
{
	if (from == to)
		return vec_load(src);
	if (from == 2)
		return _mm512_cvtepu16_epi32(
			_mm256_loadu_si256((const void *)src));
	if (to == 2)
		return _mm512_cvtepu8_epi16(
			_mm256_loadu_si256((const void *)src));
	return _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)src));
}

static __always_inline vec_t vec_pack(vec_t a, vec_t b, unsigned int from)
{
	return from == 2 ? _mm512_packus_epi16(a, b) :
			   _mm512_packus_epi32(a, b);
}

static __always_inline vec_t vec_narrow(vec_t a, vec_t b, unsigned int from)
{
	return _mm512_permutexvar_epi64(
		_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), vec_pack(a, b, from));
}

#define vec16_pack_shifted(a, b, bits)                          \
	_mm512_packs_epi16(_mm512_srai_epi16((vec_t)(a), bits), \
			   _mm512_srai_epi16((vec_t)(b), bits))

static __always_inline vec_t vec_swap_16(vec_t v)
{
	return _mm512_shldi_epi16(v, v, 8);
}

static __always_inline mask16_t vec16_equal(vec16_t a, vec16_t b)
{
	return _mm512_cmpeq_epi16_mask((vec_t)a, (vec_t)b);
}

static __always_inline mask16_t vec16_lacks(vec16_t v, vec16_t bits)
{
	return _mm512_testn_epi16_mask((vec_t)v, (vec_t)bits);
}

static __always_inline vec16_t vec16_select(mask16_t mask, vec16_t yes,
					    vec16_t no)
{
	return (vec16_t)_mm512_mask_blend_epi16(mask, (vec_t)no, (vec_t)yes);
}

static __always_inline vec16_t vec16_decrement(vec16_t v, mask16_t mask)
{
	return (vec16_t)_mm512_mask_add_epi16((vec_t)v, mask, (vec_t)v,
					      vec_splat(0xFF));
}

static __always_inline bool mask16_any(mask16_t mask)
{
	return mask;
}

#include "avx512_pack.h"
#include "avx512_valid.h"

#include "vector_ops.h"

const struct bs_utf8_ops bs_utf8_avx512 = VECTOR_OPS("avx512");
#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The intrinsics that avx512.c uses, for a CPU that has only AVX2. Most come
 * from SIMDe. Debian 12's version lacks those that are defined here.
 */
#ifndef NATIVE_EMULATE_AVX512_H
#define NATIVE_EMULATE_AVX512_H

#define SIMDE_ENABLE_NATIVE_ALIASES
/* Inlined everywhere, it takes minutes to compile. */
#define SIMDE_NO_INLINE
#include <simde/x86/avx512.h>
#include <stdlib.h>

static __attribute__((__noinline__)) __mmask32 equal_16(__m512i a, __m512i b)
{
	__mmask32 mask = 0;

	for (int i = 0; i < 32; i++)
		mask |= (__mmask32)(((__v32hu)a)[i] == ((__v32hu)b)[i]) << i;
	return mask;
}

static __attribute__((__noinline__)) __m512i
compress_8(__m512i rest, __mmask64 keep, __m512i v)
{
	__v64qu packed = (__v64qu)rest;

	for (int i = 0; keep; keep &= keep - 1)
		packed[i++] = ((__v64qu)v)[__builtin_ctzll(keep)];
	return (__m512i)packed;
}

static __attribute__((__noinline__)) long long sum_64(__m512i v)
{
	return v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7];
}

static __attribute__((__noinline__)) void stream(void *dst, __m512i v)
{
	if ((uintptr_t)dst % sizeof(v))
		abort();
	_mm512_storeu_si512(dst, v);
}

static __attribute__((__noinline__)) __m512i load_masked(__mmask64 keep,
							 const uint8_t *src)
{
	__v64qu v = { 0 };

	for (; keep; keep &= keep - 1)
		v[__builtin_ctzll(keep)] = src[__builtin_ctzll(keep)];
	return (__m512i)v;
}

/* Shifts @high and @low, joined, down by @bytes within each @lane bytes. */
static __attribute__((__noinline__)) __m512i
align_right(__m512i high, __m512i low, int bytes, int lane)
{
	uint8_t joined[128];
	__m512i v;

	for (int at = 0; at < 64; at += lane) {
		__builtin_memcpy(joined, (uint8_t *)&low + at, lane);
		__builtin_memcpy(joined + lane, (uint8_t *)&high + at, lane);
		__builtin_memcpy((uint8_t *)&v + at, joined + bytes, lane);
	}
	return v;
}

#undef _mm512_maskz_loadu_epi8
#undef _mm512_alignr_epi8
#undef _mm512_alignr_epi64
#undef _mm512_cmpeq_epi16_mask
#undef _mm512_testn_epi16_mask
#undef _mm512_mask_compress_epi8
#undef _mm512_reduce_add_epi64
#undef _mm512_stream_si512
#undef _mm512_shldi_epi16
#undef _mm512_cvtepu8_epi16
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepu16_epi32

#define EXTEND(v, from, to) ((__m512i) __builtin_convertvector((from)(v), to))

#define _mm512_maskz_loadu_epi8 load_masked
#define _mm512_alignr_epi8(high, low, n) align_right(high, low, n, 16)
#define _mm512_alignr_epi64(high, low, n) align_right(high, low, 8 * (n), 64)
#define _mm512_cmpeq_epi16_mask equal_16
#define _mm512_testn_epi16_mask(a, b) \
	equal_16((a) & (b), _mm512_setzero_si512())
#define _mm512_mask_compress_epi8 compress_8
#define _mm512_reduce_add_epi64 sum_64
#define _mm512_stream_si512 stream
#define _mm512_shldi_epi16(a, b, n) \
	((__m512i)((__v32hu)(a) << (n) | (__v32hu)(b) >> (16 - (n))))
#define _mm512_cvtepu8_epi16(v) EXTEND(v, __v32qu, __v32hu)
#define _mm512_cvtepu8_epi32(v) EXTEND(v, __v16qu, __v16su)
#define _mm512_cvtepu16_epi32(v) EXTEND(v, __v16hu, __v16su)

#define bs_utf8_avx512 bs_utf8_emulated

#endif

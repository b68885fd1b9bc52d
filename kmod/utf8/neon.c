// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The vector routines on little-endian arm64. Kernel callers need
 * kernel_neon_begin(). avx2.c says what each operation does.
 */
#include "internal.h"

/* Sparse has no vector types. */
#ifndef __CHECKER__
#ifdef __KERNEL__
#include <asm/neon-intrinsics.h>
#else
#include <arm_neon.h>
#endif

#ifdef __AARCH64EB__
#error "the NEON routines need a little-endian kernel"
#endif

#include "rest.h"

#define vec_t uint8x16_t
#define VEC_BYTES 16

#define vec8_t uint8x16_t
#define vec16_t uint16x8_t
#define vec32_t uint32x4_t
#define mask16_t uint16x8_t

/* These CPUs detect streaming stores by themselves. */
#define VEC_STREAMS false
#define vec_stream vst1q_u8
#define vec_stream_fence forget_stores

#define vec_splat vdupq_n_u8
#define vec_load vld1q_u8
#define vec_store vst1q_u8
#define vec_add vaddq_u8
#define vec_sub vsubq_u8
#define vec_sub_sat vqsubq_u8
#define vec_average_up vrhaddq_u8
#define vec_min vminq_u8
#define vec_max vmaxq_u8
#define vec_equal vceqq_u8
#define vec_shl vshlq_n_u8
#define vec_shr vshrq_n_u8
#define vec_shuffle vqtbl1q_u8
#define vec_before(previous, v, count) vextq_u8(previous, v, 16 - (count))
#define vec_swap_16 vrev16q_u8
#define vec16_equal vceqq_u16
#define vec16_select vbslq_u16
#define vec16_decrement vaddq_u16

static __always_inline vec_t vec_splat_32(uint32_t value)
{
	return (vec_t)vdupq_n_u32(value);
}

static __always_inline vec_t vec_load_rest(const uint8_t *src, size_t len)
{
	uint64_t low, high;

	if (len >= VEC_BYTES)
		return vec_shuffle(
			vec_load(src + len - VEC_BYTES),
			vec_load(keep_last + VEC_BYTES - len % VEC_BYTES));
	load_words(src, len, &low, &high);
	return vcombine_u8(vcreate_u8(low), vcreate_u8(high));
}

static __always_inline vec_t vec_min_signed(vec_t a, vec_t b)
{
	return (vec_t)vminq_s8((int8x16_t)a, (int8x16_t)b);
}

static __always_inline vec_t vec_less_signed(vec_t a, vec_t b)
{
	return vcltq_s8((int8x16_t)a, (int8x16_t)b);
}

static __always_inline vec_t vec_select(vec_t mask, vec_t yes, vec_t no)
{
	return vbslq_u8(vcltzq_s8((int8x16_t)mask), yes, no);
}

static __always_inline vec_t vec_wrap_index(vec_t index)
{
	return index & vec_splat(0x0F);
}

static __always_inline void vec_settle(vec_t *v)
{
	__asm__("" : "+w"(*v));
}

static __always_inline vec_t vec_lookup(const uint8_t table[16], vec_t index)
{
	return vec_shuffle(vec_load(table), index);
}

static __always_inline uint64_t vec_top_bits(vec_t v)
{
	vec_t weights = (vec_t)vdupq_n_u64(0x8040201008040201ULL);
	vec_t bits = vcltzq_s8((int8x16_t)v) & weights;

	return vaddv_u8(vget_low_u8(bits)) | vaddv_u8(vget_high_u8(bits)) << 8;
}

/* The larger byte of each pair: quicker to get than the largest of all. */
static __always_inline uint64_t fold_pairs(vec_t v)
{
	return vgetq_lane_u64((uint64x2_t)vpmaxq_u8(v, v), 0);
}

static __always_inline bool vec_any_top(vec_t v)
{
	return fold_pairs(v) & WORD_HIGH;
}

static __always_inline uint64_t vec_less_signed_bits(vec_t a, vec_t b)
{
	return vec_top_bits(vec_less_signed(a, b));
}

static __always_inline bool vec_any_of(vec_t v, vec_t bits)
{
	return fold_pairs(v & bits);
}

static __always_inline vec_t vec_accumulate(vec_t sum, vec_t v)
{
	return (vec_t)vpadalq_u16((uint32x4_t)sum, vpaddlq_u8(v));
}

static __always_inline uint64_t vec_total(vec_t sum)
{
	return vaddlvq_u32((uint32x4_t)sum);
}

static __always_inline vec_t vec_zip_8(vec_t a, vec_t b, bool second)
{
	return second ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
}

static __always_inline vec_t vec_zip_16(vec_t a, vec_t b, bool second)
{
	return (vec_t)(second ? vzip2q_u16((uint16x8_t)a, (uint16x8_t)b) :
				vzip1q_u16((uint16x8_t)a, (uint16x8_t)b));
}

static __always_inline void vec_store_8(uint8_t *dst, vec_t v, int part)
{
	vst1_u8(dst, part ? vget_high_u8(v) : vget_low_u8(v));
}

static __always_inline void vec_store_16(uint8_t *dst, vec_t v, int part)
{
	vec_store(dst, v);
}

static __always_inline vec_t vec_load_wide(const uint8_t *src,
					   unsigned int from, unsigned int to)
{
	uint32_t four;

	if (from == to)
		return vec_load(src);
	if (from == 2)
		return (vec_t)vmovl_u16((uint16x4_t)vld1_u8(src));
	if (to == 2)
		return (vec_t)vmovl_u8(vld1_u8(src));
	__builtin_memcpy(&four, src, sizeof(four));
	return (vec_t)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}

static __always_inline vec_t vec_narrow(vec_t a, vec_t b, unsigned int from)
{
	return from == 2 ? vuzp1q_u8(a, b) :
			   (vec_t)vuzp1q_u16((vec16_t)a, (vec16_t)b);
}

#define vec_pack vec_narrow
#define vec16_pack_shifted(a, b, bits)                                \
	((vec_t)vqshrn_high_n_s16(vqshrn_n_s16((int16x8_t)(a), bits), \
				  (int16x8_t)(b), bits))

static __always_inline mask16_t vec16_lacks(vec16_t v, vec16_t bits)
{
	return vceqzq_u16(v & bits);
}

static __always_inline bool mask16_any(mask16_t mask)
{
	return fold_pairs((vec_t)mask);
}

static __always_inline uint32_t mask16_bits(mask16_t mask)
{
	return vaddv_u8(vmovn_u16(mask) & vcreate_u8(0x8040201008040201ULL));
}

static __always_inline vec_t vec_load_16s(const uint8_t *first,
					  const uint8_t *second)
{
	return vec_load(first);
}

static __always_inline vec_t vec_group_order(const uint64_t rows[256],
					     uint32_t picks)
{
	return vcombine_u8(vcreate_u8(rows[picks & 0xFF]),
			   vcreate_u8(rows[picks >> 8 & 0xFF] | 8 * WORD_ONES));
}

#include "vector_pack.h"
#include "vector_valid.h"

#include "vector_ops.h"

const struct bs_utf8_ops bs_utf8_neon = VECTOR_OPS("neon");
#endif

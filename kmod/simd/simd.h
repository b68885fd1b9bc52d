/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_SIMD_SIMD_H
#define BSLICE_SIMD_SIMD_H

#include "compat.h"
#include "utf8/utf8.h"

/* The vector registers, for many short texts in a row. @ops is NULL unless they are held. */
struct bslice_simd {
	const struct bs_utf8_ops *ops;
	struct bslice_vector_state state;
};

int bslice_simd_init(void);
void __bslice_simd_hold(struct bslice_simd *simd);
void __bslice_simd_release(struct bslice_simd *simd);

/* Until the release, the caller may not sleep or take a lock. */
static inline const struct bs_utf8_ops *
bslice_simd_hold(struct bslice_simd *simd)
{
	if (!simd->ops)
		__bslice_simd_hold(simd);
	return simd->ops;
}

static inline void bslice_simd_release(struct bslice_simd *simd)
{
	if (simd->ops)
		__bslice_simd_release(simd);
}

/* The routines of struct bs_utf8_ops, in the implementation chosen at load. */
void bslice_simd_scan(struct bs_utf8_scan *scan, const u8 *src, size_t len);
void bslice_simd_copy(struct bs_utf8_scan *scan, u8 *dst, const u8 *src,
		      size_t len);
size_t bslice_simd_skip(const u8 *src, size_t len, u64 *runes, bool valid);
size_t bslice_simd_count_pairs(const u8 *src, size_t len, bool valid);
size_t bslice_simd_repair(u8 *dst, const u8 *src, size_t len,
			  enum bs_utf8_rule rule);
size_t bslice_simd_decode(void *dst, size_t *units, enum bs_utf8_form form,
			  const u8 *src, size_t len, bool valid);
size_t bslice_simd_measure(struct bs_utf8_scan *scan, const u8 *src,
			   size_t units, enum bs_utf8_form form);
size_t bslice_simd_encode(u8 *dst, size_t room, const u8 *src, size_t *units,
			  enum bs_utf8_form form);
size_t bslice_simd_transcode(void *dst, unsigned int dst_width, const void *src,
			     unsigned int src_width, size_t runes, u32 max);

#endif

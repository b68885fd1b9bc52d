/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_SIMD_SIMD_H
#define BSLICE_SIMD_SIMD_H

#include "utf8/utf8.h"

int bslice_simd_init(void);

/* The routines of struct bs_utf8_ops, in the implementation chosen at load. */
void bslice_simd_scan(struct bs_utf8_scan *scan, const u8 *src, size_t len);
void bslice_simd_copy(struct bs_utf8_scan *scan, u8 *dst, const u8 *src,
		      size_t len);
size_t bslice_simd_decode(void *dst, size_t *runes, unsigned int width,
			  const u8 *src, size_t len, bool valid);

#endif

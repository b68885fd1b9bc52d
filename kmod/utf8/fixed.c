// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Copying fixed-width runes from one width to another, without vectors. */
#include "units.h"

static __always_inline size_t transcode(uint8_t *dst, unsigned int dst_width,
					const uint8_t *src,
					unsigned int src_width, size_t runes,
					uint32_t max)
{
	size_t i;

	for (i = 0; i < runes; i++) {
		uint32_t rune = load_unit(src, i, src_width);

		/* The source may change: forbid the compiler to load it again. */
		__asm__("" : "+r"(rune));
		if (rune > max)
			break;
		store_unit(dst, i, dst_width, rune);
	}
	return i;
}

static __always_inline size_t transcode_to(uint8_t *dst, unsigned int dst_width,
					   const uint8_t *src,
					   unsigned int src_width, size_t runes,
					   uint32_t max)
{
	if (src_width == 1)
		return transcode(dst, dst_width, src, 1, runes, max);
	if (src_width == 2)
		return transcode(dst, dst_width, src, 2, runes, max);
	return transcode(dst, dst_width, src, 4, runes, max);
}

size_t bs_utf8_transcode(void *dst, unsigned int dst_width, const void *src,
			 unsigned int src_width, size_t runes, uint32_t max)
{
	if (dst_width == src_width && max == ~0U >> (32 - 8 * src_width)) {
		__builtin_memcpy(dst, src, runes * src_width);
		return runes;
	}
	if (dst_width == 1)
		return transcode_to(dst, 1, src, src_width, runes, max);
	if (dst_width == 2)
		return transcode_to(dst, 2, src, src_width, runes, max);
	return transcode_to(dst, 4, src, src_width, runes, max);
}

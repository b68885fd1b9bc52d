/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Copying fixed-width runes from one width to another. */
#ifndef BSLICE_UTF8_VECTOR_FIXED_H
#define BSLICE_UTF8_VECTOR_FIXED_H

#include "vector.h"

/* Sets all bits of the lanes, of @width bytes, that are above @max. */
static __always_inline vec_t lanes_above(vec_t v, unsigned int width,
					 uint32_t max)
{
	if (width == 1)
		return (vec_t)((vec8_t)v > (uint8_t)max);
	if (width == 2)
		return (vec_t)((vec16_t)v > (uint16_t)max);
	return (vec_t)((vec32_t)v > max);
}

/* Loads a vector of runes at @width, and notes in *@over those above @max. */
static __always_inline vec_t load_checked(const uint8_t *src,
					  unsigned int src_width,
					  unsigned int width, uint32_t max,
					  vec_t *over)
{
	vec_t runes = vec_load_wide(src, src_width, width);

	/* The source may change: forbid the compiler to load it again. */
	vec_settle(&runes);
	*over |= lanes_above(runes, width, max);
	return runes;
}

/* The same, from two vectors of runes of @width to one of half that width. */
static __always_inline vec_t load_halved(const uint8_t *src, unsigned int width,
					 uint32_t max, vec_t *over)
{
	vec_t first = load_checked(src, width, width, max, over);

	return vec_narrow(
		first, load_checked(src + VEC_BYTES, width, width, max, over),
		width);
}

/* Copies whole vectors of runes while they fit; returns the runes copied. */
static __always_inline size_t transcode_vectors(uint8_t *dst,
						unsigned int dst_width,
						const uint8_t *src,
						unsigned int src_width,
						size_t runes, uint32_t max)
{
	size_t pos, step = VEC_BYTES / dst_width;

	for (pos = 0; runes - pos >= step; pos += step) {
		const uint8_t *from = src + pos * src_width;
		vec_t over = vec_splat(0), v;

		if (src_width <= dst_width) {
			v = load_checked(from, src_width, dst_width, max,
					 &over);
		} else {
			v = load_halved(from, src_width, max, &over);
			if (src_width == 4 * dst_width)
				v = vec_narrow(v,
					       load_halved(from + 2 * VEC_BYTES,
							   4, max, &over),
					       2);
		}
		if (vec_any_top(over))
			break;
		vec_store(dst + pos * dst_width, v);
	}
	return pos;
}

static __always_inline size_t transcode_to(uint8_t *dst, unsigned int dst_width,
					   const uint8_t *src,
					   unsigned int src_width, size_t runes,
					   uint32_t max)
{
	if (src_width == 1)
		return transcode_vectors(dst, dst_width, src, 1, runes, max);
	if (src_width == 2)
		return transcode_vectors(dst, dst_width, src, 2, runes, max);
	return transcode_vectors(dst, dst_width, src, 4, runes, max);
}

static size_t vector_transcode(void *dst, unsigned int dst_width,
			       const void *src, unsigned int src_width,
			       size_t runes, uint32_t max)
{
	size_t done;

	if (dst_width == 1)
		done = transcode_to(dst, 1, src, src_width, runes, max);
	else if (dst_width == 2)
		done = transcode_to(dst, 2, src, src_width, runes, max);
	else
		done = transcode_to(dst, 4, src, src_width, runes, max);
	return done + bs_utf8_transcode((uint8_t *)dst + done * dst_width,
					dst_width,
					(const uint8_t *)src + done * src_width,
					src_width, runes - done, max);
}

#endif

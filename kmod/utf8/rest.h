/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Loading the end of a text without reading past it, where no load can be masked. */
#ifndef BSLICE_UTF8_REST_H
#define BSLICE_UTF8_REST_H

#include "internal.h"

/* From index 16 - N, a shuffle that moves the last N of 16 bytes down, before zeros. */
static const uint8_t keep_last[32] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, [16 ... 31] = 0x80
};

/* Loads 1 to 8 bytes. Where the loads overlap, they agree. */
static __always_inline uint64_t load_part(const uint8_t *src, size_t len)
{
	uint32_t first, last;

	if (len < sizeof(first))
		return src[0] | src[len / 2] << len / 2 * 8 |
		       src[len - 1] << (len - 1) * 8;
	__builtin_memcpy(&first, src, sizeof(first));
	__builtin_memcpy(&last, src + len - sizeof(last), sizeof(last));
	return first | (uint64_t)last << (len - sizeof(last)) * 8;
}

/* Loads 1 to 15 bytes as two little-endian words, with zeros after them. */
static __always_inline void load_words(const uint8_t *src, size_t len,
				       uint64_t *low, uint64_t *high)
{
	if (len <= WORD_BYTES) {
		*low = load_part(src, len);
		*high = 0;
	} else {
		*low = load_word(src);
		*high = load_word(src + len - WORD_BYTES) >>
			(2 * WORD_BYTES - len) * 8;
	}
}

#endif

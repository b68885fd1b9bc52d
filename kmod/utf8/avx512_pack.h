/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Storing only the wanted bytes of a vector, with vpcompressb. */
#ifndef BSLICE_UTF8_AVX512_PACK_H
#define BSLICE_UTF8_AVX512_PACK_H

#include "vector.h"

/*
 * Moves the bytes named in @keep to the front. On AMD's CPUs the form that
 * stores is microcoded, and the one that zeroes waits for its old destination.
 */
static __always_inline vec_t compress(vec_t v, uint64_t keep)
{
	return _mm512_mask_compress_epi8(v, keep, v);
}

/* Unpacking works within each 16 bytes. After this, its results are in order. */
static __always_inline vec_t deal_to_2(vec_t v)
{
	return _mm512_permutexvar_epi64(
		_mm512_set_epi64(7, 3, 6, 2, 5, 1, 4, 0), v);
}

/* The same for unpacking twice. */
static __always_inline vec_t deal_to_4(vec_t v)
{
	return _mm512_permutexvar_epi32(_mm512_set_epi32(15, 11, 7, 3, 14, 10,
							 6, 2, 13, 9, 5, 1, 12,
							 8, 4, 0),
					v);
}

static __always_inline void store_zipped_16(uint8_t *dst, vec_t a, vec_t b)
{
	vec_store(dst, _mm512_unpacklo_epi16(a, b));
	vec_store(dst + VEC_BYTES, _mm512_unpackhi_epi16(a, b));
}

/* Stores the lanes named in @starts, in room for a vector of runes. */
static __always_inline uint8_t *store_lanes(uint8_t *dst, unsigned int width,
					    struct planes runes,
					    uint64_t starts)
{
	vec_t low = compress(runes.low, starts), zero = vec_splat(0);
	vec_t middle = compress(runes.middle, starts);
	vec_t high = compress(runes.high, starts);
	size_t count = count_bits(starts);

	if (width == 1) {
		vec_store(dst, low);
	} else if (width == 2) {
		low = deal_to_2(low);
		middle = deal_to_2(middle);
		vec_store(dst, _mm512_unpacklo_epi8(low, middle));
		vec_store(dst + VEC_BYTES, _mm512_unpackhi_epi8(low, middle));
	} else {
		low = deal_to_4(low);
		middle = deal_to_4(middle);
		high = deal_to_4(high);
		store_zipped_16(dst, _mm512_unpacklo_epi8(low, middle),
				_mm512_unpacklo_epi8(high, zero));
		if (count > VEC_BYTES / 2)
			store_zipped_16(dst + 2 * VEC_BYTES,
					_mm512_unpackhi_epi8(low, middle),
					_mm512_unpackhi_epi8(high, zero));
	}
	return dst + count * width;
}

/* Stores the bytes that are at least those of @least, in room for a vector. */
static __always_inline uint8_t *store_from(uint8_t *dst, vec_t bytes,
					   uint32_t least)
{
	uint64_t keep = _mm512_cmpge_epu8_mask(bytes, vec_splat_32(least));

	vec_store(dst, compress(bytes, keep));
	return dst + count_bits(keep);
}

/*
 * Stores runes of 1 or 2 bytes, in room for a vector. The bytes in front of a
 * rune are zero, and only its last byte can be.
 */
static __always_inline uint8_t *store_short(uint8_t *dst, struct encoded runes)
{
	return store_from(dst, (vec_t)runes.back, 0x00010001);
}

/* Stores runes of any length, in room for two vectors. */
static __always_inline uint8_t *store_encoded(uint8_t *dst,
					      struct encoded runes)
{
	vec_t front = deal_to_2((vec_t)vec16_select(
		runes.up_to_two, vec16_splat(0), runes.front));
	vec_t back = deal_to_2((vec_t)runes.back);

	dst = store_from(dst, _mm512_unpacklo_epi16(front, back), 0x00010101);
	return store_from(dst, _mm512_unpackhi_epi16(front, back), 0x00010101);
}

/* For each rune, the second byte of its front and both bytes of its back. */
/* clang-format off */
#define TRIPLE(n) { 2 * (n) + 1, VEC_BYTES + 2 * (n), VEC_BYTES + 2 * (n) + 1 }
#define TRIPLES_4(n) { TRIPLE(n), TRIPLE((n) + 1), TRIPLE((n) + 2), TRIPLE((n) + 3) }
/* clang-format on */

static const union {
	uint8_t by_rune[8][4][3];
	uint8_t order[2][VEC_BYTES];
} triples = { { TRIPLES_4(0), TRIPLES_4(4), TRIPLES_4(8), TRIPLES_4(12),
		TRIPLES_4(16), TRIPLES_4(20), TRIPLES_4(24), TRIPLES_4(28) } };

/* The same, more quickly, if all have 3 bytes. */
static __always_inline uint8_t *store_triples(uint8_t *dst,
					      struct encoded runes)
{
	vec_t front = (vec_t)runes.front, back = (vec_t)runes.back;

	vec_store(dst, _mm512_permutex2var_epi8(
			       front, vec_load(triples.order[0]), back));
	vec_store(dst + VEC_BYTES,
		  _mm512_permutex2var_epi8(front, vec_load(triples.order[1]),
					   back));
	return dst + 3 * VEC_UNITS;
}

#endif

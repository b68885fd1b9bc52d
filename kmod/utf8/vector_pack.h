/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Storing only the wanted bytes of a vector, for AVX2 and NEON. They have no
 * instruction for that, so each 8 or 16 bytes are shuffled by a row of a table,
 * and stored in full. The next store overwrites the excess.
 */
#ifndef BSLICE_UTF8_VECTOR_PACK_H
#define BSLICE_UTF8_VECTOR_PACK_H

#include "vector.h"

#define GROUP_LANES 8
#define VEC_GROUPS (VEC_BYTES / GROUP_LANES)

/* Row N lists the set bits of N, the lowest in its first byte. */
/* clang-format off */
#define ROWS_0(higher) { (higher), (higher) << 8 }
#define ROWS_1(higher) { ROWS_0(higher), ROWS_0((higher) << 8 | 1) }
#define ROWS_2(higher) { ROWS_1(higher), ROWS_1((higher) << 8 | 2) }
#define ROWS_3(higher) { ROWS_2(higher), ROWS_2((higher) << 8 | 3) }
#define ROWS_4(higher) { ROWS_3(higher), ROWS_3((higher) << 8 | 4) }
#define ROWS_5(higher) { ROWS_4(higher), ROWS_4((higher) << 8 | 5) }
#define ROWS_6(higher) { ROWS_5(higher), ROWS_5((higher) << 8 | 6) }
#define ROWS_7(higher) { ROWS_6(higher), ROWS_6((higher) << 8 | 7) }
/* clang-format on */

static const union {
	uint64_t by_bit[2][2][2][2][2][2][2][2];
	uint64_t rows[256];
} set_bits = { ROWS_7(0ULL) };

/* Stores 8 runes. @group is a constant once the caller's loop is unrolled. */
static __always_inline void store_group(uint8_t *dst, unsigned int width,
					const struct planes *runes, int group)
{
	vec_t lower = vec_zip_8(runes->low, runes->middle, group % 2);
	vec_t upper = vec_zip_8(runes->high, vec_splat(0), group % 2);

	if (width == 1) {
		vec_store_8(dst, runes->low, group);
	} else if (width == 2) {
		vec_store_16(dst, lower, group / 2);
	} else {
		vec_store_16(dst, vec_zip_16(lower, upper, 0), group / 2);
		vec_store_16(dst + 16, vec_zip_16(lower, upper, 1), group / 2);
	}
}

/* Stores the lanes named in @starts, in room for a vector of runes. */
static __always_inline uint8_t *store_lanes(uint8_t *dst, unsigned int width,
					    struct planes runes,
					    uint64_t starts)
{
	vec_t order = vec_group_order(set_bits.rows, starts);
	int group;

	runes.low = vec_shuffle(runes.low, order);
	runes.middle = vec_shuffle(runes.middle, order);
	runes.high = vec_shuffle(runes.high, order);
#pragma GCC unroll 4
	for (group = 0; group < VEC_GROUPS; group++, starts >>= GROUP_LANES) {
		store_group(dst, width, &runes, group);
		dst += (size_t)count_bits(starts & 0xFF) * width;
	}
	return dst;
}

/*
 * The tables for encoding. A row is built from its last rune to its first.
 * KEEP_N() puts in front of it the indices of the N bytes before offset @end.
 */
/* clang-format off */
#define KEEP_1(row, end) ((row) << 8 | ((end) - 1))
#define KEEP_2(row, end) ((row) << 16 | (0x0101 * (end) - 0x0102))
#define KEEP_3(row, end) ((row) << 24 | (0x010101 * (end) - 0x010203))
#define KEEP_4(row, end) ((row) << 32 | (0x01010101 * (end) - 0x01020304))

/*
 * The last byte of a row is the number of bytes that it keeps, less one. If it
 * keeps all 16, that is also the right index.
 */
#define ROW(row, kept) ((row) | (__uint128_t)((kept) - 1) << 120)

/* For 8 runes in 2 bytes each. A set bit in the index is a rune of 1 byte. */
#define SHORT_0(r, n) { ROW(KEEP_2(r, 2), (n) + 2), ROW(KEEP_1(r, 2), (n) + 1) }
#define SHORT_1(r, n) { SHORT_0(KEEP_2(r, 4), (n) + 2), SHORT_0(KEEP_1(r, 4), (n) + 1) }
#define SHORT_2(r, n) { SHORT_1(KEEP_2(r, 6), (n) + 2), SHORT_1(KEEP_1(r, 6), (n) + 1) }
#define SHORT_3(r, n) { SHORT_2(KEEP_2(r, 8), (n) + 2), SHORT_2(KEEP_1(r, 8), (n) + 1) }
#define SHORT_4(r, n) { SHORT_3(KEEP_2(r, 10), (n) + 2), SHORT_3(KEEP_1(r, 10), (n) + 1) }
#define SHORT_5(r, n) { SHORT_4(KEEP_2(r, 12), (n) + 2), SHORT_4(KEEP_1(r, 12), (n) + 1) }
#define SHORT_6(r, n) { SHORT_5(KEEP_2(r, 14), (n) + 2), SHORT_5(KEEP_1(r, 14), (n) + 1) }
#define SHORT_7(r, n) { SHORT_6(KEEP_2(r, 16), (n) + 2), SHORT_6(KEEP_1(r, 16), (n) + 1) }

/* For 4 runes in 4 bytes each. Index digits 0 to 3 mean 3, 4, 2 and 1 bytes. */
#define WIDE_0(r, n) { \
	ROW(KEEP_3(r, 4), (n) + 3), ROW(KEEP_4(r, 4), (n) + 4), \
	ROW(KEEP_2(r, 4), (n) + 2), ROW(KEEP_1(r, 4), (n) + 1) }
#define WIDE_1(r, n) { \
	WIDE_0(KEEP_3(r, 8), (n) + 3), WIDE_0(KEEP_4(r, 8), (n) + 4), \
	WIDE_0(KEEP_2(r, 8), (n) + 2), WIDE_0(KEEP_1(r, 8), (n) + 1) }
#define WIDE_2(r, n) { \
	WIDE_1(KEEP_3(r, 12), (n) + 3), WIDE_1(KEEP_4(r, 12), (n) + 4), \
	WIDE_1(KEEP_2(r, 12), (n) + 2), WIDE_1(KEEP_1(r, 12), (n) + 1) }
#define WIDE_3(r, n) { \
	WIDE_2(KEEP_3(r, 16), (n) + 3), WIDE_2(KEEP_4(r, 16), (n) + 4), \
	WIDE_2(KEEP_2(r, 16), (n) + 2), WIDE_2(KEEP_1(r, 16), (n) + 1) }
/* clang-format on */

static const union {
	__uint128_t by_bit[2][2][2][2][2][2][2][2];
	uint8_t rows[256][16];
} short_runes = { SHORT_7((__uint128_t)0, 0) };

static const union {
	__uint128_t by_digit[4][4][4][4];
	uint8_t rows[256][16];
} wide_runes = { WIDE_3((__uint128_t)0, 0) };

struct packed {
	vec_t bytes;
	size_t kept[2]; /* in each 16 bytes */
};

/* Shuffles each 16 bytes by the row that bits 0 to 7, or 16 to 23, of @picks name. */
static __always_inline struct packed
pack(vec_t bytes, const uint8_t rows[256][16], uint64_t picks)
{
	size_t first = (picks & 0xFF) * 16, second = (picks >> 16 & 0xFF) * 16;
	const uint8_t *table = (const uint8_t *)rows;

	/* Stop GCC from working these out again for each use. */
	__asm__("" : "+r"(first), "+r"(second));
	return (struct packed){
		vec_shuffle(bytes, vec_load_16s(table + first, table + second)),
		{ table[first + 15] + 1UL, table[second + 15] + 1UL },
	};
}

static __always_inline uint8_t *
store_packed(uint8_t *dst, const struct packed *packed, int part)
{
	vec_store_16(dst, packed->bytes, part);
	return dst + packed->kept[part];
}

/* Stores runes of 1 or 2 bytes, in room for a vector. */
static __always_inline uint8_t *store_short(uint8_t *dst, struct encoded runes)
{
	struct packed packed = pack((vec_t)runes.back, short_runes.rows,
				    mask16_bits(runes.one));
	int part;

#pragma GCC unroll 2
	for (part = 0; part < VEC_BYTES / 16; part++)
		dst = store_packed(dst, &packed, part);
	return dst;
}

/* Stores runes of any length, in room for two vectors. */
static __always_inline uint8_t *store_encoded(uint8_t *dst,
					      struct encoded runes)
{
	uint64_t picks = vec_top_bits(vec_select(
		(vec_t)vec16_splat(0x0080), (vec_t)(runes.one | runes.four),
		(vec_t)runes.up_to_two));
	vec_t front = (vec_t)runes.front, back = (vec_t)runes.back;
	struct packed even = pack(vec_zip_16(front, back, false),
				  wide_runes.rows, picks);
	struct packed odd = pack(vec_zip_16(front, back, true), wide_runes.rows,
				 picks >> 8);
	int part;

#pragma GCC unroll 2
	for (part = 0; part < VEC_BYTES / 16; part++) {
		dst = store_packed(dst, &even, part);
		dst = store_packed(dst, &odd, part);
	}
	return dst;
}

/* The same, more quickly, if all have 3 bytes. */
static __always_inline uint8_t *store_triples(uint8_t *dst,
					      struct encoded runes)
{
	vec_t front = (vec_t)runes.front, back = (vec_t)runes.back;
	vec_t even = vec_zip_16(front, back, false),
	      odd = vec_zip_16(front, back, true);
	vec_t order = vec_load_16s(wide_runes.rows[0], wide_runes.rows[0]);
	int part;

#pragma GCC unroll 2
	for (part = 0; part < VEC_BYTES / 16; part++, dst += 24) {
		vec_store_16(dst, vec_shuffle(even, order), part);
		vec_store_16(dst + 12, vec_shuffle(odd, order), part);
	}
	return dst;
}

#endif

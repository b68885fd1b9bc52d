/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The vector forms of walk.c: skip runes, count pairs and replace bad bytes. */
#ifndef BSLICE_UTF8_VECTOR_WALK_H
#define BSLICE_UTF8_VECTOR_WALK_H

#include "vector_check.h"

static __always_inline size_t skip_vectors(const uint8_t *src, size_t len,
					   uint64_t *runes, bool valid)
{
	uint64_t left = *runes, carry = 0;
	size_t pos;

	for (pos = 0; len - pos >= VEC_BYTES + LOOK_AROUND; pos += VEC_BYTES) {
		vec_t bytes = vec_load(src + pos);
		uint64_t trail = 0, next = carry, starts;

		if (valid)
			trail = valid_trail_bits(bytes);
		else if (vec_any_top(bytes))
			trail = trail_bits(trail_lengths(src + pos), &next);
		starts = VEC_BYTES - count_bits(trail);
		if (starts > left)
			break;
		left -= starts;
		carry = next;
	}
	*runes = left;
	return pos + count_bits(carry);
}

static size_t vector_skip(const uint8_t *src, size_t len, uint64_t *runes,
			  bool valid)
{
	size_t pos = valid ? skip_vectors(src, len, runes, true) :
			     skip_vectors(src, len, runes, false);

	/* In valid text, this also steps over the rest of the last rune. */
	return pos + bs_utf8_skip(src + pos, len - pos, runes, valid);
}

static size_t vector_count_pairs(const uint8_t *src, size_t len, bool valid)
{
	size_t pos, pairs = 0;

	for (pos = 0; len - pos >= VEC_BYTES + LOOK_AROUND; pos += VEC_BYTES) {
		uint64_t leads =
			vec_top_bits(reaches(vec_load(src + pos), 0xF0));

		if (!valid && leads)
			leads = vec_less_signed_bits(vec_splat(2),
						     trail_lengths(src + pos));
		pairs += count_bits(leads);
	}
	return pairs + bs_utf8_count_pairs(src + pos, len - pos, valid);
}

/* The lanes, as bits, that hold a bad byte. *@carry is as for trail_bits(). */
static __always_inline uint64_t bad_bits(const uint8_t *src, uint64_t *carry)
{
	vec_t bytes = vec_load(src), lengths;

	if (!vec_any_top(bytes))
		return 0;
	lengths = trail_lengths(src);
	return vec_top_bits(bytes & vec_equal(lengths, vec_splat(0))) &
	       ~trail_bits(lengths, carry);
}

/*
 * Each valid stretch is copied as a whole vector, and the next store overwrites
 * the excess. Repair never shortens text, so where a vector can be loaded there
 * is room to store one.
 */
static size_t vector_repair(uint8_t *dst, const uint8_t *src, size_t len,
			    enum bs_utf8_rule rule)
{
	size_t pos = 0, stored = 0, done;
	uint64_t carry = 0;

	for (; len - pos >= 2 * VEC_BYTES + LOOK_AROUND; pos += done) {
		uint64_t bad = bad_bits(src + pos, &carry);

		for (done = 0; bad; stored += 3) {
			size_t at = __builtin_ctzll(bad);
			size_t n = bad_length(src + pos + at, LOOK_AROUND,
					      rule);

			if (dst) {
				vec_store(dst + stored,
					  vec_load(src + pos + done));
				bslice_rune_encode(dst + stored + at - done,
						   BSLICE_RUNE_ERROR);
			}
			stored += at - done;
			for (done = at + n; n; n--)
				bad &= bad - 1;
		}
		if (done >= VEC_BYTES)
			continue;
		if (dst)
			vec_store(dst + stored, vec_load(src + pos + done));
		stored += VEC_BYTES - done;
		done = VEC_BYTES;
	}

	/* Take back the start of a sequence that the last vector ended in. */
	for (; carry && is_trail(src[pos]); pos--)
		stored--;
	return stored + bs_utf8_repair(dst ? dst + stored : NULL, src + pos,
				       len - pos, rule);
}

#endif

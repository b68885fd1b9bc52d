/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The facts of a whole text. The scan takes the ends of a chunk a rune at a time,
 * and for a short text that is most of the cost. Here zeros stand before and after
 * the text, in registers, so its ends are checked as the rest is. Nothing branches
 * on the bytes but the tests for ASCII, since no predictor learns short messages.
 */
#ifndef BSLICE_UTF8_VECTOR_FACTS_H
#define BSLICE_UTF8_VECTOR_FACTS_H

#include "vector_scan.h"

/* Beyond this the scan's cheaper checks repay its ends. No lane's count can wrap. */
#define SHORT_TEXT_MAX (40 * VEC_BYTES)

struct short_check {
	vec_t previous;
	vec_t faults; /* any bit is an error */
	vec_t trail; /* how many trail bytes each lane has seen */
};

static __always_inline void check_next(struct short_check *check, vec_t bytes)
{
	vec_t first = vec_before(check->previous, bytes, 1);
	vec_t late = reaches(vec_before(check->previous, bytes, 2), 0xE0) |
		     reaches(vec_before(check->previous, bytes, 3), 0xF0);

	check->faults |= pair_faults(first, bytes) ^
			 (late & vec_splat(TWO_TRAILS));
	check->trail = vec_sub(check->trail, trail_mask(bytes));
	check->previous = bytes;
}

/* The lanes whose lead byte calls for more bytes than the vector has left. */
static __always_inline vec_t unfinished(vec_t bytes)
{
	static const uint8_t most[VEC_BYTES] = {
		[0 ... VEC_BYTES - 4] = 0xFF, 0xEF, 0xDF, 0xBF
	};

	return vec_sub_sat(bytes, vec_load(most));
}

/* Returns false, and sets nothing, if the text has a bad byte. */
static __always_inline bool short_facts(const uint8_t *src, size_t len,
					struct bs_utf8_facts *facts)
{
	struct short_check check = { vec_splat(0), vec_splat(0), vec_splat(0) };
	size_t whole = len - len % VEC_BYTES, pos, trail;
	vec_t rest = whole < len ? vec_load_rest(src, len) : vec_splat(0);
	vec_t largest = rest;

	for (pos = 0; pos < whole; pos += VEC_BYTES)
		largest = vec_max(largest, vec_load(src + pos));
	if (!vec_any_top(largest)) {
		*facts = valid_facts(len, BS_UTF8_ASCII);
		return true;
	}

	for (pos = 0; pos < whole; pos += VEC_BYTES)
		check_next(&check, vec_load(src + pos));
	if (whole < len)
		check_next(&check, rest);
	else
		check.faults |= unfinished(check.previous);
	if (vec_any_of(check.faults, check.faults))
		return false;
	trail = vec_total(vec_accumulate(vec_splat(0), check.trail));
	*facts = valid_facts(len - trail, BS_UTF8_LATIN1 +
						  any_reaches(largest, 0xC4) +
						  any_reaches(largest, 0xF0));
	return true;
}

/* Whether the text is 1 to 4 words of ASCII. That is quicker than loading a vector. */
static __always_inline bool few_ascii_words(const uint8_t *src, size_t len)
{
	size_t inner = len > 2 * WORD_BYTES ? WORD_BYTES : 0;
	size_t last = len - WORD_BYTES;

	return len >= WORD_BYTES && len <= 4 * WORD_BYTES &&
	       !((load_word(src) | load_word(src + inner) |
		  load_word(src + last - inner) | load_word(src + last)) &
		 WORD_HIGH);
}

static __never_inline void facts_by_scan(const uint8_t *src, size_t len,
					 struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	vector_scan(&scan, src, len);
	bs_utf8_scan_finish(&scan, facts);
}

static void vector_facts_of(const uint8_t *src, size_t len,
			    struct bs_utf8_facts *facts)
{
	if (few_ascii_words(src, len))
		*facts = valid_facts(len, BS_UTF8_ASCII);
	else if (len > SHORT_TEXT_MAX || !short_facts(src, len, facts))
		facts_by_scan(src, len, facts);
}

static __never_inline void facts_by_copy(uint8_t *dst, const uint8_t *src,
					 size_t len,
					 struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	vector_copy(&scan, dst, src, len);
	bs_utf8_scan_finish(&scan, facts);
}

/* A call of memcpy() would cost more than all else, so this is for under a vector. */
static __always_inline void copy_few(uint8_t *dst, const uint8_t *src,
				     size_t len)
{
	size_t pos;

	if (len < WORD_BYTES) {
		for (pos = 0; pos < len; pos++)
			dst[pos] = src[pos];
		return;
	}
	for (pos = 0; pos < len - WORD_BYTES; pos += WORD_BYTES)
		__builtin_memcpy(dst + pos, src + pos, WORD_BYTES);
	pos = len - WORD_BYTES;
	__builtin_memcpy(dst + pos, src + pos, WORD_BYTES);
}

static void vector_copy_whole(uint8_t *dst, const uint8_t *src, size_t len,
			      struct bs_utf8_facts *facts)
{
	if (len > SHORT_TEXT_MAX) {
		facts_by_copy(dst, src, len, facts);
		return;
	}
	if (len < VEC_BYTES)
		copy_few(dst, src, len);
	else
		fill(&(struct chunk){ dst, len, dst, src, 0, false }, len);
	forget_stores();
	vector_facts_of(dst, len, facts);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Stepping by runes through text in kernel memory that does not change. */
#include "simd/simd.h"
#include "text/walk.h"
#include "yield.h"

/*
 * Points *@chunk at the rune that starts at @pos, and returns the length of the
 * whole runes that follow it there: at least one, in at most @max bytes, which
 * must be enough for any rune. A rune that straddles two folios goes in @spare.
 */
size_t bslice_walk_chunk(const struct bslice_range *text, u64 pos, size_t max,
			 u8 spare[BSLICE_UTF_MAX], u8 **chunk)
{
	size_t len = bslice_range_chunk(text, pos, max, chunk);
	u32 rune;

	len = bs_utf8_whole(*chunk, len);
	if (len)
		return len;

	len = min_t(u64, BSLICE_UTF_MAX, text->len - pos);
	bslice_range_read(text, pos, spare, len);
	*chunk = spare;
	return bslice_rune_decode(spare, len, &rune);
}

/* Moves *@pos forward by @runes, which the text has. */
int bslice_walk_skip(const struct bslice_range *text, bool valid, u64 *pos,
		     u64 runes)
{
	u8 *chunk, spare[BSLICE_UTF_MAX];
	int err = 0;

	while (runes && !err) {
		size_t len = bslice_walk_chunk(text, *pos, BS_UTF8_CHUNK, spare,
					       &chunk);

		*pos += bslice_simd_skip(chunk, len, &runes, valid);
		err = bslice_yield_or_stop();
	}
	return err;
}

/* Counts the runes from @pos to @end, which are both the start of one. */
s64 bslice_walk_count(const struct bslice_range *text, bool valid, u64 pos,
		      u64 end)
{
	struct bslice_range part = bslice_subrange(text, 0, end);
	u8 *chunk, spare[BSLICE_UTF_MAX];
	u64 left = U64_MAX;

	while (pos < end) {
		size_t len = bslice_walk_chunk(&part, pos, BS_UTF8_CHUNK, spare,
					       &chunk);
		int err = bslice_yield_or_stop();

		if (err)
			return err;
		pos += bslice_simd_skip(chunk, len, &left, valid);
	}
	return U64_MAX - left;
}

/*
 * Returns where the rune that holds the byte at @pos starts. Well-formed sequences
 * cannot overlap, so the three bytes before it are enough to tell.
 */
u64 bslice_walk_rune_around(const struct bslice_range *text, u64 pos,
			    unsigned int *width)
{
	size_t at, before = min_t(u64, pos, BSLICE_UTF_MAX - 1);
	size_t len = before + min_t(u64, text->len - pos, BSLICE_UTF_MAX);
	u8 bytes[2 * BSLICE_UTF_MAX];
	u32 rune;

	bslice_range_read(text, pos - before, bytes, len);
	for (at = 0;; at++) {
		*width = bslice_rune_decode(bytes + at, len - at, &rune);
		if (at + *width > before)
			return pos - before + at;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
/* From UTF-8 that does not change to fixed-width runes or UTF-16. */
#include <linux/slab.h>

#include "simd/simd.h"
#include "text/transcode.h"
#include "text/walk.h"
#include "yield.h"

enum bs_utf8_form bslice_narrowest_form(enum bs_utf8_kind kind)
{
	if (kind <= BS_UTF8_LATIN1)
		return BS_UTF8_WIDTH_1;
	return kind == BS_UTF8_UCS2 ? BS_UTF8_WIDTH_2 : BS_UTF8_WIDTH_4;
}

/* Returns the number of units that @text decodes to, or an error. */
s64 bslice_decoded_units(const struct bslice_range *text,
			 const struct bs_utf8_facts *facts,
			 enum bs_utf8_form form)
{
	bool valid = facts->first_invalid == BS_UTF8_VALID;
	u8 *chunk, spare[BSLICE_UTF_MAX];
	u64 pos, len, units = facts->runes;
	int err;

	if (!bs_utf8_is_utf16(form) || facts->kind != BS_UTF8_UCS4)
		return units;
	for (pos = 0; pos < text->len; pos += len) {
		len = bslice_walk_chunk(text, pos, BS_UTF8_CHUNK, spare,
					&chunk);
		units += bslice_simd_count_pairs(chunk, len, valid);
		err = bslice_yield_or_stop();
		if (err)
			return err;
	}
	return units;
}

/*
 * If @text has a rune that @to does not allow, shortens it and @dst to what comes
 * before that rune, and returns -EILSEQ.
 */
static int cut_at_misfit(struct bslice_range *dst,
			 const struct bslice_encoding *to,
			 struct bslice_range *text, bool valid, u8 *buffer)
{
	u64 pos = 0, runes = 0, pairs = 0;
	u8 *chunk, spare[BSLICE_UTF_MAX];
	int err = 0;

	while (pos < text->len && !err) {
		size_t len = bslice_walk_chunk(text, pos, BS_UTF8_CHUNK, spare,
					       &chunk);
		size_t count = BSLICE_TRANSCODE_BUFFER / sizeof(u32), fit;
		u64 before;
		u32 rune;

		len = bslice_simd_decode(buffer, &count, BS_UTF8_WIDTH_4, chunk,
					 len, valid);
		fit = bs_utf8_find_above(buffer, count, BS_UTF8_WIDTH_4,
					 bslice_encoding_max(to), &rune);
		before = fit;
		if (fit < count)
			len = bslice_simd_skip(chunk, len, &before, valid);
		if (bs_utf8_is_utf16(to->form))
			pairs += bslice_simd_count_pairs(chunk, len, valid);
		pos += len;
		runes += fit;
		if (fit < count) {
			text->len = pos;
			dst->len = (runes + pairs) *
				   bs_utf8_unit_size(to->form);
			return bslice_encoding_refuse(to, runes, rune);
		}
		err = bslice_yield_or_stop();
	}
	return err;
}

/* The decoder may overwrite all the room that it gets, so @dst has none to spare. */
static int fill_units(const struct bslice_range *dst, enum bs_utf8_form form,
		      const struct bslice_range *text, bool valid, u8 *buffer)
{
	unsigned int size = bs_utf8_unit_size(form);
	u8 *from, *to, spare[BSLICE_UTF_MAX];
	u64 pos = 0, done = 0;
	int err = 0;

	while (done < dst->len && pos < text->len && !err) {
		size_t len = bslice_walk_chunk(text, pos, BS_UTF8_CHUNK, spare,
					       &from);
		size_t units, room = 0;

		if (!dst->is_user)
			room = bslice_range_chunk(dst, done, U64_MAX, &to);
		/* A rune could straddle two folios, or this is user memory. */
		if (room < sizeof(u32)) {
			room = min_t(u64, dst->len - done,
				     BSLICE_TRANSCODE_BUFFER);
			to = buffer;
		}
		units = room / size;
		pos += bslice_simd_decode(to, &units, form, from, len, valid);
		if (to == buffer)
			err = bslice_range_write(dst, done, buffer,
						 units * size);
		if (!err)
			err = bslice_yield();
		done += units * size;
	}
	return err;
}

/*
 * Decodes @text to @dst, which has room for exactly bslice_decoded_units(). With
 * EILSEQ, the runes before the misfit have been stored.
 */
int bslice_decode(const struct bslice_range *dst,
		  const struct bslice_encoding *to,
		  const struct bslice_range *text,
		  const struct bs_utf8_facts *facts)
{
	bool valid = facts->first_invalid == BS_UTF8_VALID;
	u8 *buffer = kmalloc(BSLICE_TRANSCODE_BUFFER, BSLICE_GFP);
	struct bslice_range allowed = *text, room = *dst;
	int err, verdict = 0;

	if (!buffer)
		return -ENOMEM;
	if (bs_utf8_kind_max(facts->kind) > bslice_encoding_max(to))
		verdict = cut_at_misfit(&room, to, &allowed, valid, buffer);
	err = verdict;
	if (!verdict || verdict == -EILSEQ)
		err = fill_units(&room, to->form, &allowed, valid, buffer);
	kfree(buffer);
	return err ? err : verdict;
}

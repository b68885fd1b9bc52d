// SPDX-License-Identifier: GPL-2.0-only
/* Finding runes in a string, with the help of its index. */
#include "text/builder.h"
#include "text/cursor.h"
#include "text/walk.h"

/* Walking this many runes costs less than looking one up. */
#define NEAR_RUNES 128

/* The cursor takes its own references, and copies bytes that could change. */
int bslice_cursor_open(struct bslice_text_cursor *cursor,
		       const struct bslice_operand *src)
{
	struct bslice_string *string = bslice_string_from(src);
	int err;

	if (IS_ERR(string))
		return PTR_ERR(string);
	*cursor = (struct bslice_text_cursor){
		.string = string,
		.range = bslice_string_range(string),
		.rights = src->rights,
		.temporary = !src->string,
	};
	err = bslice_string_facts(string, &cursor->facts);
	if (err)
		bslice_cursor_close(cursor);
	cursor->valid = cursor->facts.first_invalid == BS_UTF8_VALID;
	return err;
}

void bslice_cursor_close(struct bslice_text_cursor *cursor)
{
	bslice_string_put(cursor->string);
}

/* Gives whole runes from @pos on, as bslice_walk_chunk() does. */
size_t bslice_cursor_chunk(struct bslice_text_cursor *cursor, u64 pos,
			   size_t max, u8 **chunk)
{
	return bslice_walk_chunk(&cursor->range, pos, max, cursor->spare,
				 chunk);
}

/* An index would cost a temporary string more than the walk that it saves. */
static int find_index(struct bslice_text_cursor *cursor)
{
	const struct bslice_index *index;

	if (cursor->tried_index || cursor->temporary ||
	    cursor->range.len < BSLICE_INDEX_MIN_LEN)
		return 0;
	cursor->tried_index = true;
	index = bslice_string_index(cursor->string);
	if (!index)
		return 0;
	return bslice_index_view_init(&cursor->view, index, &cursor->range,
				      cursor->valid);
}

/* Moves the cursor to the start of @rune, which may be one past the last. */
int bslice_cursor_seek(struct bslice_text_cursor *cursor, u64 rune)
{
	struct bslice_rune_position from = { cursor->pos, cursor->rune }, found;
	int err;

	if (rune == cursor->facts.runes ||
	    cursor->facts.runes == cursor->range.len) {
		cursor->pos = cursor->range.len - (cursor->facts.runes - rune);
		cursor->rune = rune;
		return 0;
	}
	if (rune < from.rune)
		from = (struct bslice_rune_position){};
	if (rune - from.rune > NEAR_RUNES) {
		err = find_index(cursor);
		if (err)
			return err;
		found = cursor->view.index ?
				bslice_index_before_rune(&cursor->view, rune) :
				from;
		if (found.rune > from.rune)
			from = found;
	}
	cursor->pos = from.pos;
	cursor->rune = rune;
	return bslice_walk_skip(&cursor->range, cursor->valid, &cursor->pos,
				rune - from.rune);
}

/* Moves the cursor to the rune that holds the byte at @pos, or to the end. */
int bslice_cursor_seek_byte(struct bslice_text_cursor *cursor, u64 pos)
{
	struct bslice_rune_position from = {};
	unsigned int width;
	s64 runes;
	int err;

	if (pos == cursor->range.len ||
	    cursor->facts.runes == cursor->range.len)
		return bslice_cursor_seek(cursor,
					  cursor->facts.runes -
						  (cursor->range.len - pos));
	err = find_index(cursor);
	if (err)
		return err;
	cursor->pos = bslice_walk_rune_around(&cursor->range, pos, &width);
	if (cursor->view.index)
		from = bslice_index_before_byte(&cursor->view, cursor->pos);
	runes = bslice_walk_count(&cursor->range, cursor->valid, from.pos,
				  cursor->pos);
	if (runes < 0)
		return runes;
	cursor->rune = from.rune + runes;
	return 0;
}

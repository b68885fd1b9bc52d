// SPDX-License-Identifier: GPL-2.0-only
/* Finding runes in a string, with the help of its index. */
#include "text/builder.h"
#include "text/cursor.h"
#include "text/index.h"
#include "text/walk.h"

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

/* Moves the cursor to the start of @rune, which may be one past the last. */
int bslice_cursor_seek(struct bslice_text_cursor *cursor, u64 rune)
{
	const struct bslice_index *index;
	u64 from;

	if (rune == cursor->facts.runes ||
	    cursor->facts.runes == cursor->range.len) {
		cursor->pos = cursor->range.len - (cursor->facts.runes - rune);
		cursor->rune = rune;
		return 0;
	}
	if (rune < cursor->rune)
		cursor->rune = cursor->pos = 0;
	if (rune > cursor->rune && !cursor->tried_index &&
	    cursor->range.len >= BSLICE_INDEX_MIN_LEN) {
		cursor->index = bslice_string_index(cursor->string);
		cursor->tried_index = true;
	}

	index = cursor->index;
	from = cursor->rune;
	if (index && rune - rune % index->stride > from) {
		from = rune - rune % index->stride;
		cursor->pos = index->pos[rune / index->stride];
	}
	cursor->rune = rune;
	return bslice_walk_skip(&cursor->range, cursor->valid, &cursor->pos,
				rune - from);
}

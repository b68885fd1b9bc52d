/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_CURSOR_H
#define BSLICE_TEXT_CURSOR_H

#include "text/operand.h"

/* A position in a string, for calls that work on its runes. */
struct bslice_text_cursor {
	/* Holds a reference. */
	struct bslice_string *string;
	struct bslice_range range;
	struct bs_utf8_facts facts;
	/* The rights of the source, which a resulting string gets. */
	u32 rights;
	bool valid;
	/* The source was no string, so this is a copy that ends with the call. */
	bool temporary;
	bool tried_index;
	/* Its index is NULL until it is needed, or if there is none. */
	struct bslice_index_view view;
	/* The position, in runes and in bytes. */
	u64 rune;
	u64 pos;
	/* Holds a rune that straddles two folios. */
	u8 spare[BSLICE_UTF_MAX];
};

int bslice_cursor_open(struct bslice_text_cursor *cursor,
		       const struct bslice_operand *src);
void bslice_cursor_close(struct bslice_text_cursor *cursor);
size_t bslice_cursor_chunk(struct bslice_text_cursor *cursor, u64 pos,
			   size_t max, u8 **chunk);
int bslice_cursor_seek_byte(struct bslice_text_cursor *cursor, u64 pos);
int bslice_cursor_seek(struct bslice_text_cursor *cursor, u64 rune);

#endif

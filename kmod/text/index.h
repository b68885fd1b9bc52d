/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_INDEX_H
#define BSLICE_TEXT_INDEX_H

#include "memory/range.h"
#include "utf8/utf8.h"

/* Shorter text is about as quick to scan, and its index would take over 2%. */
#define BSLICE_INDEX_MIN_LEN 5120

struct bslice_index;

/* An index as seen from a part of its text, in the part's own bytes and runes. */
struct bslice_index_view {
	const struct bslice_index *index;
	/* Where the part starts in the text. */
	u64 offset;
	/* The first and last blocks that start within the part. */
	size_t first, last;
	/* What to take from the text's rune numbers to get the part's. */
	u64 rune_shift;
};

/* The start of a rune, in bytes and in runes. */
struct bslice_rune_position {
	u64 pos;
	u64 rune;
};

struct bslice_index *bslice_index_build(const struct bslice_range *text);
void bslice_index_free(struct bslice_index *index);
int bslice_index_facts(const struct bslice_index *index,
		       const struct bslice_range *part,
		       struct bs_utf8_facts *facts);

int bslice_index_view_init(struct bslice_index_view *view,
			   const struct bslice_index *index,
			   const struct bslice_range *part, bool valid);
struct bslice_rune_position
bslice_index_before_rune(const struct bslice_index_view *view, u64 rune);
struct bslice_rune_position
bslice_index_before_byte(const struct bslice_index_view *view, u64 pos);

#endif

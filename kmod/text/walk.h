/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_WALK_H
#define BSLICE_TEXT_WALK_H

#include "memory/range.h"
#include "utf8/utf8.h"

size_t bslice_walk_chunk(const struct bslice_range *text, u64 pos, size_t max,
			 u8 spare[BSLICE_UTF_MAX], u8 **chunk);
u64 bslice_walk_rune_around(const struct bslice_range *text, u64 pos,
			    unsigned int *width);
s64 bslice_walk_count(const struct bslice_range *text, bool valid, u64 pos,
		      u64 end);
int bslice_walk_skip(const struct bslice_range *text, bool valid, u64 *pos,
		     u64 runes);

#endif

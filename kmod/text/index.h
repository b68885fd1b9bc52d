/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_INDEX_H
#define BSLICE_TEXT_INDEX_H

#include "memory/range.h"
#include "utf8/utf8.h"

/* Shorter text is quicker to walk than to index. */
#define BSLICE_INDEX_MIN_LEN 4096

struct bslice_index {
	kuid_t user;
	size_t count;
	u64 stride;
	/* Where rune i * stride starts. */
	u64 pos[];
};

struct bslice_index *bslice_index_build(const struct bslice_range *text,
					const struct bs_utf8_facts *facts);
void bslice_index_free(struct bslice_index *index);

#endif

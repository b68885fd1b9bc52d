// SPDX-License-Identifier: GPL-2.0-only
/* The sparse index that finds a rune quickly. */
#include <linux/cred.h>

#include "memory/account.h"
#include "text/index.h"
#include "text/walk.h"

/*
 * The text per index entry. That makes the index 0.8% of the string, and still
 * under 2% when the allocator rounds it up to a power of two.
 */
#define INDEX_SPACING 1024

void bslice_index_free(struct bslice_index *index)
{
	if (index)
		bslice_free(index->user, index,
			    struct_size(index, pos, index->count));
}

/* Returns NULL if there is no memory, or the caller is killed. */
struct bslice_index *bslice_index_build(const struct bslice_range *text,
					const struct bs_utf8_facts *facts)
{
	u64 stride = DIV_ROUND_UP(facts->runes, text->len / INDEX_SPACING);
	size_t i, count = DIV_ROUND_UP(facts->runes, stride);
	bool valid = facts->first_invalid == BS_UTF8_VALID;
	struct bslice_index *index;

	index = bslice_alloc(current_uid(), struct_size(index, pos, count));
	if (IS_ERR(index))
		return NULL;
	*index = (struct bslice_index){ current_uid(), count, stride };
	index->pos[0] = 0;
	for (i = 1; i < count; i++) {
		index->pos[i] = index->pos[i - 1];
		if (bslice_walk_skip(text, valid, &index->pos[i], stride)) {
			bslice_index_free(index);
			return NULL;
		}
	}
	return index;
}

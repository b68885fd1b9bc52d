/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_SUMMARY_H
#define BSLICE_TEXT_SUMMARY_H

#include <linux/mutex.h>
#include <linux/refcount.h>

#include "text/index.h"

/*
 * What is known about the text of a long string. Substrings share it, and so it
 * can outlive that string. Whoever holds it also holds its array.
 */
struct bslice_summary {
	refcount_t ref;
	kuid_t user;
	struct bslice_array *array;
	u64 offset;
	u64 len;
	/* Held to work out the facts, so that it is done once. */
	struct mutex lock;
	/* These two are published with release, and read with acquire. */
	bool has_facts;
	struct bslice_index *index;
	struct bs_utf8_facts facts;
};

struct bslice_summary *bslice_summary_alloc(const struct bslice_range *text);
void bslice_summary_put(struct bslice_summary *summary);
void bslice_summary_set_facts(struct bslice_summary *summary,
			      const struct bs_utf8_facts *facts);
int bslice_summary_facts(struct bslice_summary *summary,
			 struct bslice_summary *parent,
			 struct bs_utf8_facts *facts);
const struct bslice_index *bslice_summary_index(struct bslice_summary *summary,
						u64 part_len);
bool bslice_summary_part_is_quick(struct bslice_summary *summary, u64 len);
int bslice_summary_part_facts(struct bslice_summary *summary,
			      const struct bslice_range *part,
			      struct bs_utf8_facts *facts);

static inline struct bslice_range
bslice_summary_range(const struct bslice_summary *summary)
{
	return bslice_array_range(summary->array, summary->offset,
				  summary->len);
}

/* Accepts NULL. */
static inline bool bslice_summary_has_facts(struct bslice_summary *summary)
{
	/* Pairs with the release in bslice_summary_set_facts(). */
	return summary && smp_load_acquire(&summary->has_facts);
}

#endif

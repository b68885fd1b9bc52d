// SPDX-License-Identifier: GPL-2.0-only
/* The facts and the index of a text: each is worked out once, and serves its parts too. */
#include <linux/cred.h>

#include "memory/account.h"
#include "text/scan.h"
#include "text/summary.h"

struct bslice_summary *bslice_summary_alloc(const struct bslice_range *text)
{
	struct bslice_summary *summary = bslice_alloc(current_uid(),
						      sizeof(*summary));

	if (IS_ERR(summary))
		return summary;
	*summary = (struct bslice_summary){
		.ref = REFCOUNT_INIT(1),
		.user = current_uid(),
		.array = text->array,
		.offset = text->offset,
		.len = text->len,
	};
	mutex_init(&summary->lock);
	return summary;
}

void bslice_summary_put(struct bslice_summary *summary)
{
	if (!summary || !refcount_dec_and_test(&summary->ref))
		return;
	bslice_index_free(summary->index);
	bslice_free(summary->user, summary, sizeof(*summary));
}

/* The caller holds the lock, or the only reference. */
void bslice_summary_set_facts(struct bslice_summary *summary,
			      const struct bs_utf8_facts *facts)
{
	summary->facts = *facts;
	/* Pairs with the acquire in bslice_summary_has_facts(). */
	smp_store_release(&summary->has_facts, true);
}

/*
 * The caller pays for the index, for as long as anybody keeps the text. So a sender
 * must not be able to make another user index far more than it was given.
 */
static bool may_build_index(const struct bslice_summary *summary, u64 part_len)
{
	return uid_eq(summary->user, current_uid()) ||
	       part_len >= summary->len / 4;
}

/* The index of a scanned text, for a part of @part_len bytes. NULL if there is none. */
const struct bslice_index *bslice_summary_index(struct bslice_summary *summary,
						u64 part_len)
{
	/* Pairs with the cmpxchg() below. */
	struct bslice_index *first, *index = smp_load_acquire(&summary->index);
	struct bslice_range text = bslice_summary_range(summary);

	if (index || !may_build_index(summary, part_len))
		return index;
	/* With no lock, so that no other holder waits for this one's memory. */
	index = bslice_index_build(&text);
	first = cmpxchg(&summary->index, NULL, index);
	if (!first)
		return index;
	bslice_index_free(index);
	return first;
}

/* Whether the facts of a part of @len bytes can be had without a long pass. */
bool bslice_summary_part_is_quick(struct bslice_summary *summary, u64 len)
{
	return bslice_summary_has_facts(summary) &&
	       (summary->facts.kind == BS_UTF8_ASCII ||
		len < BSLICE_INDEX_MIN_LEN || READ_ONCE(summary->index));
}

/* @summary has its facts. */
int bslice_summary_part_facts(struct bslice_summary *summary,
			      const struct bslice_range *part,
			      struct bs_utf8_facts *facts)
{
	const struct bslice_index *index = NULL;

	if (summary->facts.kind == BS_UTF8_ASCII) {
		*facts = summary->facts;
		facts->runes = part->len;
		return 0;
	}
	if (part->len >= BSLICE_INDEX_MIN_LEN)
		index = bslice_summary_index(summary, part->len);
	return index ? bslice_index_facts(index, part, facts) :
		       bslice_scan(part, facts);
}

/* @parent is NULL, or the summary of a text that contains this one. */
int bslice_summary_facts(struct bslice_summary *summary,
			 struct bslice_summary *parent,
			 struct bs_utf8_facts *facts)
{
	struct bslice_range text = bslice_summary_range(summary);
	bool derived;
	int err = 0;

	if (bslice_summary_has_facts(summary)) {
		*facts = summary->facts;
		return 0;
	}
	/* This may allocate the parent's index, so it comes before the lock. */
	derived = bslice_summary_has_facts(parent);
	if (derived)
		err = bslice_summary_part_facts(parent, &text, facts);
	if (!err)
		err = mutex_lock_killable(&summary->lock);
	if (err)
		return err;

	if (summary->has_facts)
		*facts = summary->facts;
	else if (!derived)
		err = bslice_scan(&text, facts);
	if (!err && !summary->has_facts)
		bslice_summary_set_facts(summary, facts);
	mutex_unlock(&summary->lock);
	return err;
}

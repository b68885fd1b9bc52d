/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_SCAN_H
#define BSLICE_TEXT_SCAN_H

#include <linux/bslice.h>

#include "memory/range.h"
#include "utf8/utf8.h"

/* From this length, one pass over user memory repays the finding of its pages. */
#define BSLICE_ONE_PASS_MIN 4096

int bslice_scan_feed(struct bs_utf8_scan *scan, const struct bslice_range *src);
int bslice_scan_copy(struct bs_utf8_scan *scan, const struct bslice_range *dst,
		     u64 pos, const struct bslice_range *src);
int bslice_scan(const struct bslice_range *src, struct bs_utf8_facts *facts);

static_assert(BSLICE_NONE == BS_UTF8_VALID);
static_assert((int)BSLICE_KIND_ASCII == BS_UTF8_ASCII &&
	      (int)BSLICE_KIND_LATIN1 == BS_UTF8_LATIN1 &&
	      (int)BSLICE_KIND_UCS2 == BS_UTF8_UCS2 &&
	      (int)BSLICE_KIND_UCS4 == BS_UTF8_UCS4);

static inline struct bslice_facts
bslice_facts_to_user(const struct bs_utf8_facts *facts)
{
	return (struct bslice_facts){
		.runes = facts->runes,
		.first_invalid = facts->first_invalid,
		.valid = facts->first_invalid == BS_UTF8_VALID,
		.kind = facts->kind,
	};
}

#endif

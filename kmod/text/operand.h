/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_OPERAND_H
#define BSLICE_TEXT_OPERAND_H

#include "text/string.h"

/*
 * What a span resolves to: the bytes that a call reads or writes, and the
 * references that keep them, which bslice_operand_put() drops.
 */
struct bslice_operand {
	struct bslice_range range;
	/* The string that the bytes are part of, if any. */
	struct bslice_string *string;
	/* The rights that a string made from these bytes gets. */
	u32 rights;
	/* The reference to the array counts as a writer. */
	bool writer;
};

/* Bytes that belong to no handle. */
static inline struct bslice_operand
bslice_range_operand(struct bslice_range range)
{
	return (struct bslice_operand){ .range = range,
					.rights = BSLICE_RIGHT_EDGES };
}

/* All of a string. This takes no reference, so the result must not be put. */
static inline struct bslice_operand
bslice_string_operand(struct bslice_string *string)
{
	return (struct bslice_operand){
		.range = bslice_string_range(string),
		.string = string,
	};
}

/* The string that @operand is all of, or NULL. */
static inline struct bslice_string *
bslice_whole_string(const struct bslice_operand *operand)
{
	struct bslice_string *string = operand->string;

	return string && string->len == operand->range.len ? string : NULL;
}

void bslice_operand_put(struct bslice_operand *operand);
int bslice_operand_snapshot(struct bslice_operand *operand);
int bslice_operands_fetch(struct bslice_operand *parts, size_t count,
			  unsigned int *tries);
int bslice_operand_copy_scanned(struct bs_utf8_scan *scan,
				const struct bslice_range *dst, u64 pos,
				const struct bslice_operand *src);
int bslice_operand_facts(const struct bslice_operand *operand,
			 struct bs_utf8_facts *facts);

#endif

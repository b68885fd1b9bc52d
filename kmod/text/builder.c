// SPDX-License-Identifier: GPL-2.0-only
/* Making strings from bytes: conversion, concatenation and substrings. */
#include "text/builder.h"
#include "text/scan.h"
#include "trace.h"

int bslice_builder_start(struct bslice_builder *builder, u64 len)
{
	builder->string = len ? bslice_string_alloc(len) :
				bslice_string_empty();
	if (IS_ERR(builder->string))
		return PTR_ERR(builder->string);
	builder->range = bslice_string_range(builder->string);
	builder->filled = 0;
	bs_utf8_scan_init(&builder->scan, len);
	return 0;
}

int bslice_builder_add(struct bslice_builder *builder,
		       const struct bslice_operand *src)
{
	u64 pos = builder->filled;

	builder->filled += src->range.len;
	return bslice_operand_copy_scanned(&builder->scan, &builder->range, pos,
					   src);
}

/*
 * Call this when every byte has been stored and scanned, or with the error that
 * stopped that. Returns the string or an ERR_PTR(), as do the functions below.
 */
struct bslice_string *bslice_builder_finish(struct bslice_builder *builder,
					    int err)
{
	struct bslice_string *other;
	struct bs_utf8_facts facts;

	other = err ? ERR_PTR(err) : bslice_string_static(&builder->range);
	if (other) {
		bslice_string_put(builder->string);
		return other;
	}
	bs_utf8_scan_finish(&builder->scan, &facts);
	bslice_string_set_facts(builder->string, &facts);
	trace_bslice_convert(builder->string->id, builder->string->len,
			     facts.runes, facts.first_invalid == BS_UTF8_VALID);
	return builder->string;
}

/* @len is the sum of the parts' lengths. */
struct bslice_string *bslice_string_join(const struct bslice_operand *parts,
					 size_t count, u64 len)
{
	struct bslice_builder builder;
	size_t i;
	int err;

	err = bslice_builder_start(&builder, len);
	if (err)
		return ERR_PTR(err);
	for (i = 0; i < count && !err; i++)
		err = bslice_builder_add(&builder, &parts[i]);
	return bslice_builder_finish(&builder, err);
}

struct bslice_string *bslice_string_copy(const struct bslice_operand *src)
{
	return bslice_string_join(src, 1, src->range.len);
}

/* Copies only bytes that could change, or that are not in an array. */
struct bslice_string *bslice_string_from(const struct bslice_operand *src)
{
	const struct bslice_range *range = &src->range;
	struct bslice_string *string;

	if (bslice_whole_string(src))
		return bslice_string_get(src->string);
	if (!src->string || !range->array)
		return bslice_string_copy(src);
	string = bslice_string_static(range);
	if (string)
		return string;
	return bslice_string_part(src->string, range);
}

// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of windows and rights. Nothing here takes a lock or a reference. */
#include "object/header.h"

int bslice_header_cut(struct bslice_header *header,
		      const struct bslice_cut *cut)
{
	u64 hi = cut->hi == BSLICE_END ? header->len : cut->hi;
	u64 max = cut->max == BSLICE_END ? header->cap : cut->max;

	if (cut->trim)
		max = hi;
	if (cut->lo > hi || hi > max || max > header->cap)
		return -ERANGE;
	header->rights &= cut->allowed;
	if (cut->rights & ~header->rights)
		return -EACCES;
	if (!cut->same_rights)
		header->rights = cut->rights;
	header->offset += cut->lo;
	header->len = hi - cut->lo;
	header->cap = max - cut->lo;
	return 0;
}

/* Finds the part of the window that a span names. */
int bslice_header_span(const struct bslice_header *header, u64 offset, u64 len,
		       struct bslice_range *range)
{
	u64 limit = len == BSLICE_END ? header->len : header->cap;

	if (len == BSLICE_END)
		len = limit - offset;
	if (offset > limit || len > limit - offset)
		return -ERANGE;
	*range = bslice_array_range(header->array, header->offset + offset,
				    len);
	return 0;
}

void bslice_header_describe(const struct bslice_header *header,
			    struct bslice_query_args *info)
{
	struct bslice_map_bounds bounds = bslice_map_bounds(header);

	info->rights = header->rights;
	info->len = header->len;
	info->cap = header->cap;
	info->array_id = header->array ? header->array->id : 0;
	info->array_offset = header->offset;
	info->map_start = bounds.start * PAGE_SIZE;
	info->map_end = bounds.end * PAGE_SIZE;
	info->page_offset = offset_in_page(header->offset);
}

struct bslice_map_bounds bslice_map_bounds(const struct bslice_header *header)
{
	size_t head = offset_in_page(header->offset);
	struct bslice_map_bounds bounds = {};

	bounds.count = PFN_UP(head + header->cap);
	bounds.end = bounds.count;
	if (!header->array || header->rights & BSLICE_RIGHT_EDGES)
		return bounds;
	bounds.start = PFN_UP(head);
	if (header->offset + header->cap != header->array->size)
		bounds.end = max_t(pgoff_t, PFN_DOWN(head + header->cap),
				   bounds.start);
	return bounds;
}

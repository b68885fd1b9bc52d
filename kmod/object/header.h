/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_HEADER_H
#define BSLICE_OBJECT_HEADER_H

#include "memory/array.h"
#include "text/operand.h"

/* A window and its rights. Only long strings and slices with a cap have an array. */
struct bslice_header {
	struct bslice_array *array;
	u64 offset;
	u64 len;
	u64 cap;
	u32 rights;
};

/* s[lo:hi:max], as BSLICE_IOC_RESLICE has it. */
struct bslice_cut {
	u64 lo, hi, max;
	u32 rights;
	/* The most rights that the handle has through the caller's file. */
	u32 allowed;
	/* Keep the handle's rights, in place of @rights. */
	bool same_rights;
	/* End the window at @hi, in place of @max. */
	bool trim;
};

/* Pages, counted from the one that holds the first byte of a window. */
struct bslice_map_bounds {
	/* Those that the window touches. */
	pgoff_t count;
	/* Those that its rights allow to be mapped. */
	pgoff_t start, end;
};

int bslice_header_cut(struct bslice_header *header,
		      const struct bslice_cut *cut);
int bslice_header_span(const struct bslice_header *header, u64 offset, u64 len,
		       struct bslice_range *range);
void bslice_header_describe(const struct bslice_header *header,
			    struct bslice_query_args *info);
struct bslice_map_bounds bslice_map_bounds(const struct bslice_header *header);

/* The memory that a handle with this header keeps from being freed. */
static inline u64 bslice_header_held(const struct bslice_header *header)
{
	return header->array ? PAGE_ALIGN(header->array->size) : header->len;
}

#endif

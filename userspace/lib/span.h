/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_SPAN_H
#define BSLICE_LIB_SPAN_H

#include <bslice.h>

struct bslice_span bslice__span_of_own_memory(const struct bslice_buf *buf,
					      struct bslice_span span);
int bslice__resolve_len(struct bslice_span *span);

/* The module would refuse any other span of memory. */
static inline bool is_plain_memory(const struct bslice_span *span)
{
	return span->type == BSLICE_SPAN_MEMORY && !span->fd &&
	       span->offset == (uintptr_t)span->offset &&
	       (span->offset || !span->len);
}

#endif

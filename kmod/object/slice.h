/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_SLICE_H
#define BSLICE_OBJECT_SLICE_H

#include "object/slice_state.h"

struct bslice_handle *bslice_slice_handle(const struct bslice_header *header);
struct bslice_handle *bslice_slice_make(u64 len, u64 cap);
struct bslice_handle *bslice_slice_clone(const struct bslice_range *src);
int bslice_slice_get(struct bslice_slice *slice, bool writer,
		     struct bslice_header *header);
int bslice_slice_set_len(struct bslice_slice *slice, u64 len);

#endif

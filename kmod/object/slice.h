/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_SLICE_H
#define BSLICE_OBJECT_SLICE_H

#include "object/handle.h"

struct bslice_handle *bslice_slice_handle(const struct bslice_header *header);
struct bslice_handle *bslice_slice_make(u64 len, u64 cap);
struct bslice_handle *bslice_slice_clone(const struct bslice_range *src);
int bslice_slice_set_len(struct bslice_handle *handle, u64 len);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_APPEND_H
#define BSLICE_OBJECT_APPEND_H

#include "object/slice_state.h"

int bslice_slice_write(struct bslice_slice *slice, u64 *pos,
		       struct bslice_operand *src);
int bslice_slice_truncate(struct bslice_handle *handle, u64 len);
int bslice_slice_reserve(struct bslice_slice *slice, u64 room);

#endif

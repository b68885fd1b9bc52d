/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_FREEZE_H
#define BSLICE_OBJECT_FREEZE_H

#include "object/slice_state.h"

int bslice_slice_freeze(struct bslice_slice *slice,
			struct bslice_handle *result, bool claim);

#endif

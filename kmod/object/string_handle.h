/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_STRING_HANDLE_H
#define BSLICE_OBJECT_STRING_HANDLE_H

#include "object/handle.h"

struct bslice_handle *bslice_string_handle_alloc(void);
void bslice_string_handle_fill(struct bslice_handle *handle,
			       struct bslice_string *string, u32 rights);
struct bslice_handle *bslice_string_handle(struct bslice_string *string,
					   u32 rights);

#endif

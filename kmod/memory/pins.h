/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_PINS_H
#define BSLICE_MEMORY_PINS_H

#include "memory/array.h"

bool bslice_array_pinned(struct bslice_array *array);
int bslice_array_check_unpinned(struct bslice_array *array);

#endif

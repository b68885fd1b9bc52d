/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_FAULT_H
#define BSLICE_MEMORY_FAULT_H

#include "memory/array.h"

void bslice_fault_setup(struct vm_area_struct *vma,
			const struct bslice_array *array);

#endif

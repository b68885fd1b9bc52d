/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_FAULT_H
#define BSLICE_MEMORY_FAULT_H

#include "memory/array.h"

extern const struct vm_operations_struct bslice_vm_ops;

#endif

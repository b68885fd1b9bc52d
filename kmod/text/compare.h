/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_COMPARE_H
#define BSLICE_TEXT_COMPARE_H

#include "text/operand.h"

void bslice_hash_init(void);
int bslice_hash(const struct bslice_operand *src, u64 *hash);
int bslice_compare(const struct bslice_range *a, const struct bslice_range *b,
		   s64 *order);

#endif

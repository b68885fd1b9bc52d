/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_TABLE_H
#define BSLICE_OBJECT_TABLE_H

#include "object/handle.h"

struct bslice_handle *bslice_table_make(void);
struct bslice_string *bslice_table_lookup(struct bslice_table *table,
					  const struct bslice_operand *src);
struct bslice_string *bslice_table_intern(struct bslice_table *table,
					  const struct bslice_operand *src);
void bslice_table_make_immortal(struct bslice_table *table,
				struct bslice_string *string);

#endif

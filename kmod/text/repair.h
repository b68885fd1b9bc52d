/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_REPAIR_H
#define BSLICE_TEXT_REPAIR_H

#include "text/cursor.h"

struct bslice_string *bslice_repair(struct bslice_text_cursor *cursor,
				    enum bs_utf8_rule rule);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_RUNE_SLICE_H
#define BSLICE_TEXT_RUNE_SLICE_H

#include "text/cursor.h"

struct bslice_string *
bslice_rune_slice(struct bslice_text_cursor *cursor,
		  const struct bslice_rune_slice_args *args);

#endif

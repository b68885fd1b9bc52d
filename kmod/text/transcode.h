/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_TRANSCODE_H
#define BSLICE_TEXT_TRANSCODE_H

#include "text/cursor.h"

/* Takes runes a batch at a time, checks them, and stores them at its own width. */
struct bslice_rune_writer {
	/* With no bytes in it, the runes are only checked. */
	struct bslice_range dst;
	unsigned int width;
	u32 max;
	u64 done;
	struct bslice_misfit *misfit;
	/* Bounce buffers for a batch before and after conversion. */
	u8 *in, *out;
};

int bslice_rune_writer_init(struct bslice_rune_writer *writer,
			    const struct bslice_range *dst, unsigned int width,
			    u32 max, struct bslice_misfit *misfit);
void bslice_rune_writer_free(struct bslice_rune_writer *writer);

unsigned int bslice_narrowest_width(enum bs_utf8_kind kind);
int bslice_decode(struct bslice_rune_writer *writer,
		  struct bslice_text_cursor *cursor);
struct bslice_string *bslice_encode(struct bslice_rune_writer *writer,
				    struct bslice_operand *src);
int bslice_copy_runes(struct bslice_rune_writer *writer,
		      struct bslice_operand *src, unsigned int width);

#endif

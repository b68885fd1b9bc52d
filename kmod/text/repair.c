// SPDX-License-Identifier: GPL-2.0-only
/* Replacing bad bytes with U+FFFD. */
#include <linux/slab.h>

#include "simd/simd.h"
#include "text/builder.h"
#include "text/repair.h"
#include "text/transcode.h"
#include "yield.h"

/* The bytes of U+FFFD, and so the most that one byte can become. */
#define EXPANSION 3

/* As bslice_walk_chunk(), but it does not cut a truncated sequence either. */
static size_t repair_chunk(const struct bslice_range *text, u64 pos,
			   u8 spare[BSLICE_UTF_MAX], u8 **chunk)
{
	size_t len = bslice_range_chunk(
		text, pos, BSLICE_TRANSCODE_BUFFER / EXPANSION, chunk);

	if (len < BSLICE_UTF_MAX) {
		len = min_t(u64, BSLICE_UTF_MAX, text->len - pos);
		bslice_range_read(text, pos, spare, len);
		*chunk = spare;
	}
	return pos + len == text->len ? len : bs_utf8_whole(*chunk, len);
}

/* Returns the length of the repaired text, and adds it to @builder if there is one. */
static s64 repair_chunks(const struct bslice_range *text,
			 enum bs_utf8_rule rule, u8 *buffer,
			 struct bslice_builder *builder)
{
	u8 *chunk, spare[BSLICE_UTF_MAX];
	u64 pos = 0, total = 0;

	while (pos < text->len) {
		size_t len = repair_chunk(text, pos, spare, &chunk);
		size_t stored = bslice_simd_repair(buffer, chunk, len, rule);
		struct bslice_operand out =
			bslice_range_operand(bslice_flat_range(buffer, stored));
		int err = builder ? bslice_builder_add(builder, &out) :
				    bslice_yield_or_stop();

		if (err)
			return err;
		pos += len;
		total += stored;
	}
	return total;
}

struct bslice_string *bslice_repair(struct bslice_text_cursor *cursor,
				    enum bs_utf8_rule rule)
{
	struct bslice_builder builder;
	u8 *buffer;
	s64 len;
	int err;

	if (cursor->valid)
		return bslice_string_get(cursor->string);
	len = repair_chunks(&cursor->range, rule, NULL, NULL);
	if (len < 0)
		return ERR_PTR(len);
	err = bslice_builder_start(&builder, len);
	if (err)
		return ERR_PTR(err);

	buffer = kmalloc(BSLICE_TRANSCODE_BUFFER, BSLICE_GFP);
	len = buffer ? repair_chunks(&cursor->range, rule, buffer, &builder) :
		       -ENOMEM;
	kfree(buffer);
	return bslice_builder_finish(&builder, len < 0 ? len : 0);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Replacing each bad byte with U+FFFD. */
#include <linux/slab.h>

#include "text/builder.h"
#include "text/repair.h"
#include "yield.h"

/* The bytes of U+FFFD, and so the most that one byte can become. */
#define EXPANSION 3

/* Returns the length of the repaired text, and adds it to @builder if there is one. */
static s64 repair_chunks(struct bslice_text_cursor *cursor, u8 *bounce,
			 struct bslice_builder *builder)
{
	u64 pos = 0, total = 0;

	while (pos < cursor->range.len) {
		struct bslice_operand out;
		size_t len, stored;
		u8 *chunk;
		int err;

		len = bslice_cursor_chunk(cursor, pos,
					  BSLICE_BOUNCE / EXPANSION, &chunk);
		stored = bs_utf8_repair(bounce, chunk, len);
		out = bslice_range_operand(bslice_flat_range(bounce, stored));
		err = builder ? bslice_builder_add(builder, &out) :
				bslice_yield();
		if (err)
			return err;
		pos += len;
		total += stored;
	}
	return total;
}

struct bslice_string *bslice_repair(struct bslice_text_cursor *cursor)
{
	struct bslice_builder builder;
	u8 *bounce;
	s64 len;
	int err;

	if (cursor->valid)
		return bslice_string_get(cursor->string);
	len = repair_chunks(cursor, NULL, NULL);
	if (len < 0)
		return ERR_PTR(len);
	err = bslice_builder_start(&builder, len);
	if (err)
		return ERR_PTR(err);

	bounce = kmalloc(BSLICE_BOUNCE, BSLICE_GFP);
	len = bounce ? repair_chunks(cursor, bounce, &builder) : -ENOMEM;
	kfree(bounce);
	return bslice_builder_finish(&builder, len < 0 ? len : 0);
}

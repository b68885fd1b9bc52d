// SPDX-License-Identifier: GPL-2.0-only
/* Calls that index and slice by runes. */
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "text/rune_slice.h"

static int find_rune(struct bslice_text_cursor *cursor,
		     struct bslice_rune_at_args *args)
{
	u64 index = args->index + (args->index < 0 ? cursor->facts.runes : 0);
	size_t len;
	u8 *chunk;
	int err;

	if (index >= cursor->facts.runes)
		return -ERANGE;
	err = bslice_cursor_seek(cursor, index);
	if (err)
		return err;
	len = bslice_cursor_chunk(cursor, cursor->pos, BSLICE_UTF_MAX, &chunk);
	args->offset = cursor->pos;
	args->width = bslice_rune_decode(chunk, len, &args->rune);
	return 0;
}

int bslice_ioctl_rune_at(struct bslice_call *call)
{
	struct bslice_rune_at_args *args = call->args;
	struct bslice_text_cursor cursor;
	int err;

	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = find_rune(&cursor, args);
	bslice_cursor_close(&cursor);
	if (err)
		return err;
	return bslice_call_reply(call);
}

int bslice_ioctl_rune_index(struct bslice_call *call)
{
	struct bslice_rune_index_args *args = call->args;
	struct bslice_text_cursor cursor;
	int err;

	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = args->offset > cursor.range.len ?
		      -ERANGE :
		      bslice_cursor_seek_byte(&cursor, args->offset);
	args->index = cursor.rune;
	args->start = cursor.pos;
	bslice_cursor_close(&cursor);
	if (err)
		return err;
	return bslice_call_reply(call);
}

int bslice_ioctl_rune_slice(struct bslice_call *call)
{
	struct bslice_rune_slice_args *args = call->args;
	struct bslice_text_cursor cursor;
	int err;

	if ((args->flags & BSLICE_RUNE_SLICE_NO_START && args->start) ||
	    (args->flags & BSLICE_RUNE_SLICE_NO_STOP && args->stop))
		return -EOPNOTSUPP;
	if (!args->step)
		return -EINVAL;
	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = bslice_call_return_string(call, bslice_rune_slice(&cursor, args),
					cursor.rights);
	bslice_cursor_close(&cursor);
	return err;
}

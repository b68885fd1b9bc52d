// SPDX-License-Identifier: GPL-2.0-only
/* Calls that convert between UTF-8 and other encodings, or repair it. */
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "text/repair.h"
#include "text/transcode.h"

static bool is_width(u32 width)
{
	return width == 1 || width == 2 || width == 4;
}

/* EILSEQ and ENOSPC come with details in the caller's struct. */
static int reply_with_details(struct bslice_call *call, int result)
{
	int err;

	if (result && result != -EILSEQ && result != -ENOSPC)
		return result;
	err = bslice_call_reply(call);
	return err ? err : result;
}

int bslice_ioctl_repair(struct bslice_call *call)
{
	struct bslice_repair_args *args = call->args;
	struct bslice_text_cursor cursor;
	int err;

	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = bslice_call_return_string(call, bslice_repair(&cursor),
					cursor.rights);
	bslice_cursor_close(&cursor);
	return err;
}

static int decode_to_span(struct bslice_decode_args *args,
			  struct bslice_text_cursor *cursor)
{
	struct bslice_rune_writer writer;
	struct bslice_operand dst;
	int err;

	err = bslice_span_get(&args->dst, true, &dst);
	if (err)
		return err;
	err = bslice_rune_writer_init(&writer, &dst.range, args->width,
				      args->max_rune, &args->misfit);
	if (!err)
		err = bslice_decode(&writer, cursor);
	bslice_rune_writer_free(&writer);
	bslice_operand_put(&dst);
	return err;
}

int bslice_ioctl_decode(struct bslice_call *call)
{
	struct bslice_decode_args *args = call->args;
	struct bslice_text_cursor cursor;
	int err;

	if (args->width && !is_width(args->width))
		return -EINVAL;
	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	if (!args->width)
		args->width = bslice_narrowest_width(cursor.facts.kind);
	args->runes = cursor.facts.runes;
	err = decode_to_span(args, &cursor);
	bslice_cursor_close(&cursor);
	return reply_with_details(call, err);
}

int bslice_ioctl_encode(struct bslice_call *call)
{
	struct bslice_encode_args *args = call->args;
	const struct bslice_range nowhere = {};
	struct bslice_rune_writer writer;
	struct bslice_operand src;
	u32 rights;
	int err;

	if (!is_width(args->width))
		return -EINVAL;
	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	rights = src.rights;
	err = bslice_rune_writer_init(&writer, &nowhere, args->width,
				      args->max_rune, &args->misfit);
	if (!err)
		err = bslice_call_return_string(
			call, bslice_encode(&writer, &src), rights);
	bslice_rune_writer_free(&writer);
	bslice_operand_put(&src);
	return err ? reply_with_details(call, err) : 0;
}

static int copy_runes_to_span(struct bslice_copy_runes_args *args,
			      struct bslice_operand *src)
{
	struct bslice_rune_writer writer;
	struct bslice_operand dst;
	int err;

	err = bslice_span_get(&args->dst, true, &dst);
	if (err)
		return err;
	err = bslice_rune_writer_init(&writer, &dst.range, args->dst_width,
				      args->max_rune, &args->misfit);
	if (!err)
		err = bslice_copy_runes(&writer, src, args->src_width);
	args->runes = writer.done;
	bslice_rune_writer_free(&writer);
	bslice_operand_put(&dst);
	return err;
}

int bslice_ioctl_copy_runes(struct bslice_call *call)
{
	struct bslice_copy_runes_args *args = call->args;
	struct bslice_operand src;
	int err;

	if (args->reserved)
		return -EOPNOTSUPP;
	if (!is_width(args->dst_width) || !is_width(args->src_width))
		return -EINVAL;
	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	err = copy_runes_to_span(args, &src);
	bslice_operand_put(&src);
	return reply_with_details(call, err);
}

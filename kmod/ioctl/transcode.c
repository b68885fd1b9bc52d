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

/* Sets *@form from a call's flags and width. */
static int choose_form(u32 flags, u32 width, enum bs_utf8_form *form)
{
	u32 order = flags & (BSLICE_UTF16LE | BSLICE_UTF16BE);

	if (!order && is_width(width))
		*form = width;
	else if (order == BSLICE_UTF16LE && width == 2)
		*form = BS_UTF8_UTF16LE;
	else if (order == BSLICE_UTF16BE && width == 2)
		*form = BS_UTF8_UTF16BE;
	else
		return -EINVAL;
	return 0;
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
	enum bs_utf8_rule rule = args->flags & BSLICE_REPAIR_MAXIMAL ?
					 BS_UTF8_EACH_SUBPART :
					 BS_UTF8_EACH_BYTE;
	struct bslice_text_cursor cursor;
	int err;

	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = bslice_call_return_string(call, bslice_repair(&cursor, rule),
					cursor.rights);
	bslice_cursor_close(&cursor);
	return err;
}

static int decode_to_span(struct bslice_decode_args *args,
			  struct bslice_encoding *to,
			  struct bslice_text_cursor *cursor)
{
	struct bslice_operand dst;
	s64 units;
	int err;

	if (!args->width && !bs_utf8_is_utf16(to->form))
		to->form = bslice_narrowest_form(cursor->facts.kind);
	args->width = bs_utf8_unit_size(to->form);
	units = bslice_decoded_units(&cursor->range, &cursor->facts, to->form);
	if (units < 0)
		return units;
	args->runes = units;
	if (args->flags & BSLICE_DECODE_MEASURE)
		return 0;

	err = bslice_span_get(&args->dst, true, &dst);
	if (err)
		return err;
	if (dst.range.len / args->width < args->runes) {
		err = -ENOSPC;
	} else {
		dst.range.len = args->runes * args->width;
		err = bslice_decode(&dst.range, to, &cursor->range,
				    &cursor->facts);
	}
	bslice_operand_put(&dst);
	return err;
}

int bslice_ioctl_decode(struct bslice_call *call)
{
	struct bslice_decode_args *args = call->args;
	struct bslice_encoding to = { .max = args->max_rune,
				      .misfit = &args->misfit };
	struct bslice_text_cursor cursor;
	int err;

	/* A width of 0 goes with any flags. It is settled once the text is known. */
	err = choose_form(args->flags, args->width ? args->width : 2, &to.form);
	if (err)
		return err;
	err = bslice_span_cursor(&args->src, &cursor);
	if (err)
		return err;
	err = decode_to_span(args, &to, &cursor);
	bslice_cursor_close(&cursor);
	return reply_with_details(call, err);
}

int bslice_ioctl_encode(struct bslice_call *call)
{
	struct bslice_encode_args *args = call->args;
	struct bslice_encoding from = {
		.max = args->max_rune,
		.strict = args->flags & BSLICE_ENCODE_STRICT,
		.misfit = &args->misfit,
	};
	struct bslice_operand src;
	u32 rights;
	int err;

	err = choose_form(args->flags, args->width, &from.form);
	if (err)
		return err;
	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	/* A snapshot has rights of its own. */
	rights = src.rights;
	err = bslice_call_return_string(call, bslice_encode(&src, &from),
					rights);
	bslice_operand_put(&src);
	return err ? reply_with_details(call, err) : 0;
}

static int copy_runes_to_span(struct bslice_copy_runes_args *args,
			      struct bslice_operand *src)
{
	struct bslice_encoding to = {
		.form = args->dst_width,
		.max = args->max_rune,
		.misfit = &args->misfit,
	};
	struct bslice_operand dst;
	int err;

	err = bslice_span_get(&args->dst, true, &dst);
	if (err)
		return err;
	err = bslice_copy_runes(&dst.range, &to, src, args->src_width,
				&args->runes);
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

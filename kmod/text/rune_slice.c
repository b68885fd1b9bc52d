// SPDX-License-Identifier: GPL-2.0-only
/* Slicing by runes under Python's rules. */
#include <linux/slab.h>

#include "text/builder.h"
#include "text/rune_slice.h"
#include "text/scan.h"
#include "yield.h"

/* The runes that a slice picks, always listed from the lowest. */
struct selection {
	u64 first;
	u64 count;
	u64 stride;
	bool reversed;
};

/* Going backwards, the bounds are one lower: from the last rune to before the first. */
static s64 clip_bound(s64 bound, s64 runes, bool reversed)
{
	return clamp_t(s64, bound < 0 ? bound + runes : bound, -reversed,
		       runes - reversed);
}

static struct selection select_runes(const struct bslice_rune_slice_args *args,
				     s64 runes)
{
	struct selection sel = { .reversed = args->step < 0 };
	s64 start = args->start, stop = args->stop, distance;

	if (args->flags & BSLICE_RUNE_SLICE_NO_START)
		start = sel.reversed ? S64_MAX : 0;
	if (args->flags & BSLICE_RUNE_SLICE_NO_STOP)
		stop = sel.reversed ? S64_MIN : S64_MAX;
	start = clip_bound(start, runes, sel.reversed);
	stop = clip_bound(stop, runes, sel.reversed);

	distance = sel.reversed ? start - stop : stop - start;
	if (distance <= 0)
		return sel;
	sel.stride = sel.reversed ? -(u64)args->step : args->step;
	sel.count = (distance - 1) / sel.stride + 1;
	sel.first = sel.reversed ? start - (sel.count - 1) * sel.stride : start;
	return sel;
}

/*
 * Takes from @sel the runes in the chunk at the cursor, and returns their bytes.
 * They are stored at the start of @bounce, or if reversed at its end.
 */
static size_t pick_from_chunk(struct bslice_text_cursor *cursor,
			      struct selection *sel, u8 *bounce)
{
	size_t at = 0, picked = 0, len;
	u8 *chunk;

	len = bslice_cursor_chunk(cursor, cursor->pos, BSLICE_BOUNCE, &chunk);
	while (at < len) {
		u32 rune;
		size_t width = bslice_rune_decode(chunk + at, len - at, &rune);
		u64 gap = sel->stride - 1;

		memcpy(bounce + (sel->reversed ?
					 BSLICE_BOUNCE - picked - width :
					 picked),
		       chunk + at, width);
		picked += width;
		at += width;
		if (!--sel->count) {
			cursor->rune++;
			break;
		}
		if (gap)
			at += bs_utf8_skip(chunk + at, len - at, &gap,
					   cursor->valid);
		sel->first += sel->stride;
		cursor->rune = sel->first - gap;
	}
	cursor->pos += at;
	return picked;
}

/* Returns the bytes of the selected runes, and stores them if there is a @dst. */
static s64 pick_runes(struct bslice_text_cursor *cursor, struct selection sel,
		      u8 *bounce, const struct bslice_range *dst)
{
	u64 done = 0;

	while (sel.count) {
		int err = bslice_cursor_seek(cursor, sel.first);
		size_t n;

		if (!err)
			err = bslice_yield_or_stop();
		if (err)
			return err;
		n = pick_from_chunk(cursor, &sel, bounce);
		if (dst && sel.reversed)
			bslice_range_write(dst, dst->len - done - n,
					   bounce + BSLICE_BOUNCE - n, n);
		else if (dst)
			bslice_range_write(dst, done, bounce, n);
		done += n;
	}
	return done;
}

static struct bslice_string *copy_selection(struct bslice_text_cursor *cursor,
					    struct selection sel, u8 *bounce)
{
	s64 len = pick_runes(cursor, sel, bounce, NULL);
	struct bslice_builder builder;
	int err;

	if (len < 0)
		return ERR_PTR(len);
	err = bslice_builder_start(&builder, len);
	if (err)
		return ERR_PTR(err);
	len = pick_runes(cursor, sel, bounce, &builder.range);
	err = len < 0 ? len : bslice_scan_feed(&builder.scan, &builder.range);
	return bslice_builder_finish(&builder, err);
}

static struct bslice_string *cut_selection(struct bslice_text_cursor *cursor,
					   struct selection sel)
{
	struct bslice_operand part = bslice_string_operand(cursor->string);
	u64 start;
	int err;

	err = bslice_cursor_seek(cursor, sel.first);
	if (err)
		return ERR_PTR(err);
	start = cursor->pos;
	err = bslice_cursor_seek(cursor, sel.first + sel.count);
	if (err)
		return ERR_PTR(err);
	part.range = bslice_subrange(&cursor->range, start,
				     cursor->pos - start);
	if (cursor->temporary && !bslice_whole_string(&part))
		return bslice_string_copy(&part);
	return bslice_string_from(&part);
}

struct bslice_string *
bslice_rune_slice(struct bslice_text_cursor *cursor,
		  const struct bslice_rune_slice_args *args)
{
	struct selection sel = select_runes(args, cursor->facts.runes);
	struct bslice_string *string;
	u8 *bounce;

	if (args->step == 1)
		return cut_selection(cursor, sel);
	bounce = kmalloc(BSLICE_BOUNCE, BSLICE_GFP);
	if (!bounce)
		return ERR_PTR(-ENOMEM);
	string = copy_selection(cursor, sel, bounce);
	kfree(bounce);
	return string;
}

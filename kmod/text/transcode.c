// SPDX-License-Identifier: GPL-2.0-only
/* Copying fixed-width runes from one width to another. */
#include <linux/slab.h>

#include "simd/simd.h"
#include "text/transcode.h"
#include "yield.h"

/* The buffer has a half for the runes before conversion, and one for after. */
#define HALF_BUFFER (BSLICE_TRANSCODE_BUFFER / 2)

/* Copies the next runes of @src, as many as fit @buffer, and adds to *@copied. */
static int copy_batch(const struct bslice_range *dst,
		      const struct bslice_encoding *to,
		      const struct bslice_range *src, unsigned int width,
		      u8 *buffer, u64 *copied)
{
	unsigned int dst_width = bs_utf8_unit_size(to->form);
	size_t count = min_t(u64, src->len / width - *copied,
			     HALF_BUFFER / max(width, dst_width));
	u8 *out = buffer + HALF_BUFFER;
	size_t fit;
	u32 rune;
	int err;

	err = bslice_range_read(src, *copied * width, buffer, count * width);
	if (err)
		return err;
	fit = bslice_simd_transcode(out, dst_width, buffer, width, count,
				    bslice_encoding_max(to));
	err = bslice_range_write(dst, *copied * dst_width, out,
				 fit * dst_width);
	if (err)
		return err;
	*copied += fit;
	if (fit == count)
		return bslice_yield();

	bs_utf8_find_above(buffer + fit * width, 1, width, 0, &rune);
	return bslice_encoding_refuse(to, *copied, rune);
}

static bool overlap(const struct bslice_range *a, const struct bslice_range *b)
{
	return a->array && a->array == b->array &&
	       a->offset < b->offset + b->len && b->offset < a->offset + a->len;
}

/* Copies as many runes as both sides hold. @src may be replaced by a snapshot. */
int bslice_copy_runes(const struct bslice_range *dst,
		      const struct bslice_encoding *to,
		      struct bslice_operand *src, unsigned int width,
		      u64 *copied)
{
	unsigned int dst_width = bs_utf8_unit_size(to->form);
	u64 total = min(src->range.len / width, dst->len / dst_width);
	u8 *buffer;
	int err = 0;

	*copied = 0;
	if (src->range.len % width)
		return -EINVAL;
	src->range.len = total * width;
	if (width == dst_width && !to->max && !dst->is_user) {
		*copied = total;
		return bslice_range_copy(dst, 0, &src->range, src->range.len);
	}

	buffer = kmalloc(BSLICE_TRANSCODE_BUFFER, BSLICE_GFP);
	if (!buffer)
		return -ENOMEM;
	if (overlap(dst, &src->range))
		err = bslice_operand_snapshot(src);
	while (*copied < total && !err)
		err = copy_batch(dst, to, &src->range, width, buffer, copied);
	kfree(buffer);
	return err;
}

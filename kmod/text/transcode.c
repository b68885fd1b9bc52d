// SPDX-License-Identifier: GPL-2.0-only
/* Fixed-width runes: decoding to them, encoding from them, and copying them. */
#include <linux/slab.h>

#include "simd/simd.h"
#include "text/builder.h"
#include "text/transcode.h"
#include "yield.h"

/* The runes of any width, or their UTF-8, that fit a bounce buffer. */
#define BATCH (BSLICE_BOUNCE / sizeof(u32))

static const u32 kind_max[] = {
	[BS_UTF8_ASCII] = 0x7f,
	[BS_UTF8_LATIN1] = 0xff,
	[BS_UTF8_UCS2] = 0xffff,
	[BS_UTF8_UCS4] = BSLICE_RUNE_MAX,
};

static u32 width_max(unsigned int width)
{
	return BIT_ULL(width * BITS_PER_BYTE) - 1;
}

unsigned int bslice_narrowest_width(enum bs_utf8_kind kind)
{
	return roundup_pow_of_two(BITS_TO_BYTES(fls(kind_max[kind])));
}

int bslice_rune_writer_init(struct bslice_rune_writer *writer,
			    const struct bslice_range *dst, unsigned int width,
			    u32 max, struct bslice_misfit *misfit)
{
	*writer = (struct bslice_rune_writer){
		.dst = *dst,
		.width = width,
		.max = min_not_zero(max, width_max(width)),
		.misfit = misfit,
		.in = kmalloc_array(2, BSLICE_BOUNCE, BSLICE_GFP),
	};
	if (!writer->in)
		return -ENOMEM;
	writer->out = writer->in + BSLICE_BOUNCE;
	return 0;
}

void bslice_rune_writer_free(struct bslice_rune_writer *writer)
{
	kfree(writer->in);
}

/* Checks and stores the @count runes of @width that are in writer->in. */
static int write_batch(struct bslice_rune_writer *writer, size_t count,
		       unsigned int width)
{
	size_t fit = bs_utf8_transcode(writer->out, writer->width, writer->in,
				       width, count, writer->max);
	u32 rune;
	int err;

	if (writer->dst.len) {
		err = bslice_range_write(&writer->dst,
					 writer->done * writer->width,
					 writer->out, fit * writer->width);
		if (err)
			return err;
	}
	writer->done += fit;
	if (fit == count)
		return bslice_yield();

	bs_utf8_transcode(&rune, sizeof(rune), writer->in + fit * width, width,
			  1, U32_MAX);
	*writer->misfit = (struct bslice_misfit){ .index = writer->done,
						  .rune = rune };
	return -EILSEQ;
}

/* Reads into writer->in the next batch of the first @total runes of @src. */
static ssize_t read_batch(struct bslice_rune_writer *writer,
			  const struct bslice_range *src, unsigned int width,
			  u64 total)
{
	size_t count = min_t(u64, total - writer->done, BATCH);
	int err;

	err = bslice_range_read(src, writer->done * width, writer->in,
				count * width);
	if (err)
		return err;
	return count;
}

int bslice_decode(struct bslice_rune_writer *writer,
		  struct bslice_text_cursor *cursor)
{
	bool direct = !writer->dst.is_user &&
		      kind_max[cursor->facts.kind] <= writer->max;
	u64 pos = 0, total = cursor->facts.runes;
	unsigned int width = writer->width;
	int err = 0;

	if (writer->dst.len / width < total)
		return -ENOSPC;
	while (pos < cursor->range.len && !err) {
		size_t len, count = 0;
		u8 *from, *to;

		len = bslice_cursor_chunk(cursor, pos, BS_UTF8_CHUNK, &from);
		/* This is 0 where a rune would straddle two folios. */
		if (direct)
			count = bslice_range_chunk(
					&writer->dst, writer->done * width,
					(total - writer->done) * width, &to) /
				width;
		if (count) {
			pos += bslice_simd_decode(to, &count, width, from, len,
						  cursor->valid);
			writer->done += count;
			err = bslice_yield();
		} else {
			count = BATCH;
			pos += bslice_simd_decode(writer->in, &count,
						  sizeof(u32), from, len,
						  cursor->valid);
			err = write_batch(writer, count, sizeof(u32));
		}
	}
	return err;
}

/*
 * Returns the length of @src in UTF-8, and adds that to @builder if there is
 * one. @src cannot change, so both passes agree.
 */
static s64 encode_batches(struct bslice_rune_writer *writer,
			  const struct bslice_range *src,
			  struct bslice_builder *builder)
{
	u64 len = 0, total = src->len / writer->width;

	for (writer->done = 0; writer->done < total;) {
		size_t count = read_batch(writer, src, writer->width, total);
		size_t n = bs_utf8_encode(builder ? writer->out : NULL,
					  writer->in, count, writer->width);
		struct bslice_operand out =
			bslice_range_operand(bslice_flat_range(writer->out, n));
		int err;

		if (builder) {
			err = bslice_builder_add(builder, &out);
			writer->done += count;
		} else {
			err = write_batch(writer, count, writer->width);
		}
		if (err)
			return err;
		len += n;
	}
	return len;
}

struct bslice_string *bslice_encode(struct bslice_rune_writer *writer,
				    struct bslice_operand *src)
{
	struct bslice_builder builder;
	s64 len;
	int err;

	if (src->range.len % writer->width)
		return ERR_PTR(-EINVAL);
	err = bslice_operand_snapshot(src);
	if (err)
		return ERR_PTR(err);
	len = encode_batches(writer, &src->range, NULL);
	if (len < 0)
		return ERR_PTR(len);
	err = bslice_builder_start(&builder, len);
	if (err)
		return ERR_PTR(err);
	len = encode_batches(writer, &src->range, &builder);
	return bslice_builder_finish(&builder, len < 0 ? len : 0);
}

static bool overlap(const struct bslice_range *a, const struct bslice_range *b)
{
	return a->array && a->array == b->array &&
	       a->offset < b->offset + b->len && b->offset < a->offset + a->len;
}

int bslice_copy_runes(struct bslice_rune_writer *writer,
		      struct bslice_operand *src, unsigned int width)
{
	u64 total = min(src->range.len / width,
			writer->dst.len / writer->width);
	int err = 0;

	if (src->range.len % width)
		return -EINVAL;
	src->range.len = total * width;
	if (width == writer->width && writer->max == width_max(width) &&
	    !writer->dst.is_user) {
		writer->done = total;
		return bslice_range_copy(&writer->dst, 0, &src->range,
					 src->range.len);
	}

	if (overlap(&writer->dst, &src->range))
		err = bslice_operand_snapshot(src);
	while (writer->done < total && !err) {
		ssize_t count = read_batch(writer, &src->range, width, total);

		if (count < 0)
			return count;
		err = write_batch(writer, count, width);
	}
	return err;
}

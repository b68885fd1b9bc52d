// SPDX-License-Identifier: MIT
/* Converting between UTF-8 and fixed-width runes or UTF-16. */
#include <endian.h>

#include "buf.h"
#include "device.h"
#include "error.h"

#define BYTE_ORDERS (BSLICE_UTF16LE | BSLICE_UTF16BE)

/* The module has no default byte order: without one, it would not use UTF-16. */
static unsigned int with_byte_order(unsigned int flags)
{
	if (flags & BYTE_ORDERS)
		return flags;
	return flags | (htole16(1) == 1 ? BSLICE_UTF16LE : BSLICE_UTF16BE);
}

/* @found is the misfit field of @args. On EILSEQ it is copied to @misfit. */
static int ioctl_with_misfit(unsigned long request, void *args,
			     const struct bslice_misfit *found,
			     struct bslice_misfit *misfit)
{
	int ret = bslice__device_ioctl(request, args);

	if (ret == -EILSEQ && misfit)
		*misfit = *found;
	return ret;
}

int bslice_string_encode(struct bslice_buf *dst, struct bslice_span src,
			 unsigned int width, uint32_t max_rune,
			 struct bslice_misfit *misfit)
{
	struct bslice_encode_args args = { .size = sizeof(args),
					   .src = src,
					   .width = width,
					   .max_rune = max_rune };

	return bslice__assign_fd(dst,
				 ioctl_with_misfit(BSLICE_IOC_ENCODE, &args,
						   &args.misfit, misfit));
}

int bslice_string_from_utf16(struct bslice_buf *dst, struct bslice_span src,
			     unsigned int flags, struct bslice_misfit *misfit)
{
	struct bslice_encode_args args = { .size = sizeof(args),
					   .flags = with_byte_order(flags),
					   .src = src,
					   .width = 2 };
	int fd;

	if (flags & ~(BYTE_ORDERS | BSLICE_ENCODE_STRICT))
		return -EOPNOTSUPP;
	fd = ioctl_with_misfit(BSLICE_IOC_ENCODE, &args, &args.misfit, misfit);
	if (fd == -EILSEQ)
		return error_because(EILSEQ, "the UTF-16 has a lone surrogate");
	return bslice__assign_fd(dst, fd);
}

ssize_t bslice_span_to_utf16(struct bslice_span dst, struct bslice_span src,
			     unsigned int flags)
{
	struct bslice_decode_args args = { .size = sizeof(args),
					   .flags = with_byte_order(flags),
					   .dst = dst,
					   .src = src };
	int err;

	if (flags & ~BYTE_ORDERS)
		return -EOPNOTSUPP;
	err = bslice__device_ioctl(BSLICE_IOC_DECODE, &args);
	return err ? err : (ssize_t)args.runes;
}

int bslice_span_utf16_len(struct bslice_span src, uint64_t *units)
{
	struct bslice_decode_args args = {
		.size = sizeof(args),
		.flags = with_byte_order(BSLICE_DECODE_MEASURE),
		.src = src,
	};
	int err = bslice__device_ioctl(BSLICE_IOC_DECODE, &args);

	if (!err)
		*units = args.runes;
	return err;
}

ssize_t bslice_span_decode(struct bslice_span dst, struct bslice_span src,
			   unsigned int width, uint32_t max_rune,
			   struct bslice_misfit *misfit)
{
	struct bslice_decode_args args = { .size = sizeof(args),
					   .dst = dst,
					   .src = src,
					   .width = width,
					   .max_rune = max_rune };
	int err;

	if (!width)
		return own_error(EINVAL);
	err = ioctl_with_misfit(BSLICE_IOC_DECODE, &args, &args.misfit, misfit);
	return err ? err : (ssize_t)args.runes;
}

ssize_t bslice_span_copy_runes(struct bslice_span dst, unsigned int dst_width,
			       struct bslice_span src, unsigned int src_width,
			       uint32_t max_rune, struct bslice_misfit *misfit)
{
	struct bslice_copy_runes_args args = { .size = sizeof(args),
					       .dst = dst,
					       .src = src,
					       .dst_width = dst_width,
					       .src_width = src_width,
					       .max_rune = max_rune };
	int err;

	err = ioctl_with_misfit(BSLICE_IOC_COPY_RUNES, &args, &args.misfit,
				misfit);
	return err ? err : (ssize_t)args.runes;
}

static unsigned int narrowest_width(enum bslice_kind kind)
{
	if (kind == BSLICE_KIND_UCS4)
		return 4;
	return kind == BSLICE_KIND_UCS2 ? 2 : 1;
}

/* Gives @slice a cap of at least @size, and maps it where it can be. */
static int make_room(struct bslice_buf *slice, uint64_t size)
{
	int err;

	if (size > PTRDIFF_MAX)
		return -EOVERFLOW;
	err = bslice_buf_reserve(slice,
				 size > slice->len ? size - slice->len : 0);
	return err == -ENXIO ? 0 : err;
}

/* Sets the width and the number of runes in @args, whose source is a string. */
static int measure(struct bslice_decode_args *args)
{
	struct bslice_facts facts;
	uint64_t units = 0;
	int err;

	if (args->flags & BYTE_ORDERS) {
		err = bslice_span_utf16_len(args->src, &units);
		args->runes = units;
		return err;
	}
	err = bslice_span_facts(args->src, &facts);
	if (err)
		return err;
	if (!args->width)
		args->width = narrowest_width(facts.kind);
	args->runes = facts.runes;
	return 0;
}

static int decode_string(struct bslice_buf *slice,
			 struct bslice_decode_args *args,
			 struct bslice_misfit *misfit)
{
	int err = measure(args);

	if (err)
		return err;
	err = make_room(slice, args->runes * args->width);
	if (err)
		return err;
	args->dst = bslice_span_range(slice, 0, slice->cap);
	err = ioctl_with_misfit(BSLICE_IOC_DECODE, args, &args->misfit, misfit);
	if (err)
		return err;
	slice->len = args->runes * args->width;
	return 0;
}

/*
 * The size must be known before the runes are stored, so the text must not
 * change in between. Making a string of it costs nothing if it is one, and
 * otherwise is the copy that the module would make anyway.
 */
static int decode_to_buf(struct bslice_buf *dst,
			 struct bslice_decode_args *args,
			 struct bslice_misfit *misfit)
{
	struct bslice_buf text = {}, fresh = {};
	struct bslice_buf *slice = buf_is_writable(dst) ? dst : &fresh;
	int err = bslice_string_from(&text, args->src);

	if (err)
		return err;
	args->src = bslice_span_buf(&text);
	err = decode_string(slice, args, misfit);
	if (!err && slice == &fresh)
		buf_move(dst, &fresh);
	bslice_buf_close(&fresh);
	bslice_buf_close(&text);
	return err;
}

int bslice_buf_decode(struct bslice_buf *dst, struct bslice_span src,
		      unsigned int width, uint32_t max_rune,
		      struct bslice_misfit *misfit)
{
	struct bslice_decode_args args = { .size = sizeof(args),
					   .src = src,
					   .width = width,
					   .max_rune = max_rune };
	int err;

	if (width == 3 || width > 4)
		return own_error(EINVAL);
	err = decode_to_buf(dst, &args, misfit);
	return err ? err : (int)args.width;
}

int bslice_buf_to_utf16(struct bslice_buf *dst, struct bslice_span src,
			unsigned int flags)
{
	struct bslice_decode_args args = { .size = sizeof(args),
					   .flags = with_byte_order(flags),
					   .src = src,
					   .width = 2 };

	if (flags & ~BYTE_ORDERS)
		return -EOPNOTSUPP;
	return decode_to_buf(dst, &args, NULL);
}

// SPDX-License-Identifier: MIT
/* Text by the rune: indexing, slicing, and fixed-width forms. */
#include "buf.h"
#include "device.h"

#define OMITTED_BOUNDS (BSLICE_RUNE_SLICE_NO_START | BSLICE_RUNE_SLICE_NO_STOP)

int bslice_span_rune_at(struct bslice_span src, int64_t index,
			struct bslice_rune *rune)
{
	struct bslice_rune_at_args args = { .size = sizeof(args),
					    .src = src,
					    .index = index };
	int err = bslice__device_ioctl(BSLICE_IOC_RUNE_AT, &args);

	if (!err)
		*rune = (struct bslice_rune){ .offset = args.offset,
					      .value = args.rune,
					      .width = args.width };
	return err;
}

int bslice_string_rune_slice(struct bslice_buf *dst, struct bslice_span src,
			     int64_t start, int64_t stop, int64_t step,
			     unsigned int flags)
{
	struct bslice_rune_slice_args args = {
		.size = sizeof(args),
		.flags = flags,
		.src = src,
		.start = flags & BSLICE_RUNE_SLICE_NO_START ? 0 : start,
		.stop = flags & BSLICE_RUNE_SLICE_NO_STOP ? 0 : stop,
		.step = step,
	};

	if (flags & ~OMITTED_BOUNDS)
		return -EOPNOTSUPP;
	return bslice__assign_fd(
		dst, bslice__device_ioctl(BSLICE_IOC_RUNE_SLICE, &args));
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
		return -EINVAL;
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

static int decode_string(struct bslice_buf *slice, struct bslice_span text,
			 unsigned int width, uint32_t max_rune,
			 struct bslice_misfit *misfit)
{
	struct bslice_facts facts;
	ssize_t ret = bslice_span_facts(text, &facts);

	if (ret)
		return (int)ret;
	if (!width)
		width = narrowest_width(facts.kind);
	ret = make_room(slice, facts.runes * width);
	if (!ret)
		ret = bslice_span_decode(bslice_span_range(slice, 0,
							   slice->cap),
					 text, width, max_rune, misfit);
	if (ret < 0)
		return (int)ret;
	slice->len = (size_t)ret * width;
	return (int)width;
}

/*
 * The size must be known before the runes are stored, so the text must not
 * change in between. Making a string of it costs nothing if it is one, and
 * otherwise is the copy that the module would make anyway.
 */
int bslice_buf_decode(struct bslice_buf *dst, struct bslice_span src,
		      unsigned int width, uint32_t max_rune,
		      struct bslice_misfit *misfit)
{
	struct bslice_buf text = {}, fresh = {};
	struct bslice_buf *slice = buf_is_writable(dst) ? dst : &fresh;
	int ret;

	if (width == 3 || width > 4)
		return -EINVAL;
	ret = bslice_string_from(&text, src);
	if (!ret)
		ret = decode_string(slice, bslice_span_buf(&text), width,
				    max_rune, misfit);
	if (ret > 0 && slice == &fresh)
		buf_move(dst, &fresh);
	bslice_buf_close(&fresh);
	bslice_buf_close(&text);
	return ret;
}

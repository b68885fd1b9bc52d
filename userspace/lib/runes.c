// SPDX-License-Identifier: MIT
/* Text by the rune: indexing and slicing. */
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

int bslice_span_rune_index(struct bslice_span src, uint64_t offset,
			   uint64_t *index, uint64_t *start)
{
	struct bslice_rune_index_args args = { .size = sizeof(args),
					       .src = src,
					       .offset = offset };
	int err = bslice__device_ioctl(BSLICE_IOC_RUNE_INDEX, &args);

	if (err)
		return err;
	*index = args.index;
	if (start)
		*start = args.start;
	return 0;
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

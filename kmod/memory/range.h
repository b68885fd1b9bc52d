/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_RANGE_H
#define BSLICE_MEMORY_RANGE_H

#include <linux/types.h>
#include <linux/uio.h>

struct bslice_array;

/* The size of a buffer that user memory passes through. */
#define BSLICE_BOUNCE 4096

/*
 * Bytes in one of four places. A range holds no reference.
 *
 * The last two places are user memory. It can change at any time, and a fault on
 * it can take as long as its owner likes.
 */
struct bslice_range {
	struct bslice_array *array;
	u8 *flat;
	u8 __user *user;
	/* It has exactly @len bytes, and is left wherever it was last used. */
	struct iov_iter *iter;
	/* Where the range starts in @array, @flat or @user. */
	u64 offset;
	u64 len;
	bool is_user;
};

static inline struct bslice_range bslice_array_range(struct bslice_array *array,
						     u64 offset, u64 len)
{
	return (struct bslice_range){ .array = array,
				      .offset = offset,
				      .len = len };
}

static inline struct bslice_range bslice_flat_range(void *bytes, size_t len)
{
	return (struct bslice_range){ .flat = bytes, .len = len };
}

static inline struct bslice_range bslice_user_range(void __user *bytes, u64 len)
{
	return (struct bslice_range){ .user = bytes,
				      .len = len,
				      .is_user = true };
}

static inline struct bslice_range bslice_iter_range(struct iov_iter *iter)
{
	return (struct bslice_range){
		.iter = iter,
		.len = iov_iter_count(iter),
		.is_user = true,
	};
}

/* Part of a range that is not an iterator's. */
static inline struct bslice_range
bslice_subrange(const struct bslice_range *range, u64 pos, u64 len)
{
	struct bslice_range part = *range;

	part.offset += pos;
	part.len = len;
	return part;
}

size_t bslice_range_chunk(const struct bslice_range *range, u64 pos, u64 max,
			  u8 **chunk);
ssize_t bslice_range_peek(const struct bslice_range *range, u64 pos, u8 *bounce,
			  size_t size, u8 **chunk);
int bslice_range_read(const struct bslice_range *range, u64 pos, void *to,
		      size_t len);
int bslice_range_write(const struct bslice_range *range, u64 pos,
		       const void *from, size_t len);
int bslice_range_zero(const struct bslice_range *range, u64 pos, u64 len);
int bslice_range_copy(const struct bslice_range *dst, u64 pos,
		      const struct bslice_range *src, u64 len);
int bslice_range_copy_out(const struct bslice_range *src, u64 *pos,
			  struct iov_iter *to);
int bslice_range_fault_in(const struct bslice_range *range);

#endif

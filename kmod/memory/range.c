// SPDX-License-Identifier: GPL-2.0-only
/* Reading, writing and copying ranges. Callers have checked every bound. */
#include <linux/minmax.h>
#include <linux/pfn.h>

#include "compat.h"
#include "memory/array.h"
#include "memory/range.h"
#include "utf8/utf8.h"
#include "yield.h"

/*
 * Points *@chunk at @pos of a range in kernel memory, and returns how many bytes
 * follow it there, up to @max. A chunk stays in one folio, as hardened usercopy
 * demands, and is short enough to process with preemption off.
 */
size_t bslice_range_chunk(const struct bslice_range *range, u64 pos, u64 max,
			  u8 **chunk)
{
	size_t len = min3(max, range->len - pos, (u64)BS_UTF8_CHUNK);
	u64 at = range->offset + pos;

	if (range->array)
		return min(len, bslice_array_bytes(range->array, at, chunk));
	*chunk = range->flat + at;
	return len;
}

/* Gives a chunk of any range: user memory is copied to @bounce. */
ssize_t bslice_range_peek(const struct bslice_range *range, u64 pos, u8 *bounce,
			  size_t size, u8 **chunk)
{
	size_t len = min_t(u64, size, range->len - pos);
	int err;

	if (!range->is_user)
		return bslice_range_chunk(range, pos, U64_MAX, chunk);
	err = bslice_range_read(range, pos, bounce, len);
	if (err)
		return err;
	*chunk = bounce;
	return len;
}

/*
 * Returns an iterator at @pos of user memory, using @spare if the range has none.
 * Seeking costs as much as the distance, so it starts from the last position.
 */
static struct iov_iter *seek_user(const struct bslice_range *range, u64 pos,
				  unsigned int direction,
				  struct iov_iter *spare)
{
	u64 now;

	if (!range->iter) {
		iov_iter_ubuf(spare, direction,
			      range->user + range->offset + pos,
			      range->len - pos);
		return spare;
	}
	now = range->len - iov_iter_count(range->iter);
	if (pos > now)
		iov_iter_advance(range->iter, pos - now);
	else if (pos < now)
		iov_iter_revert(range->iter, now - pos);
	return range->iter;
}

/* These two do not yield, so @len is at most that of a chunk. */
int bslice_range_read(const struct bslice_range *range, u64 pos, void *to,
		      size_t len)
{
	size_t done, n;
	u8 *chunk;

	if (range->is_user) {
		struct iov_iter spare, *iter;

		iter = seek_user(range, pos, ITER_SOURCE, &spare);
		return copy_from_iter(to, len, iter) == len ? 0 : -EFAULT;
	}
	for (done = 0; done < len; done += n) {
		n = bslice_range_chunk(range, pos + done, len - done, &chunk);
		memmove(to + done, chunk, n);
	}
	return 0;
}

int bslice_range_write(const struct bslice_range *range, u64 pos,
		       const void *from, size_t len)
{
	size_t done, n;
	u8 *chunk;

	if (range->is_user) {
		struct iov_iter spare, *iter;

		iter = seek_user(range, pos, ITER_DEST, &spare);
		return copy_to_iter(from, len, iter) == len ? 0 : -EFAULT;
	}
	for (done = 0; done < len; done += n) {
		n = bslice_range_chunk(range, pos + done, len - done, &chunk);
		memcpy(chunk, from + done, n);
	}
	return 0;
}

int bslice_range_zero(const struct bslice_range *range, u64 pos, u64 len)
{
	int err = 0;
	u64 done, n;
	u8 *chunk;

	for (done = 0; done < len && !err; done += n) {
		n = bslice_range_chunk(range, pos + done, len - done, &chunk);
		memset(chunk, 0, n);
		err = bslice_yield();
	}
	return err;
}

static int copy_backwards(struct bslice_array *array, u64 to, u64 from, u64 len)
{
	int err = 0;

	while (len && !err) {
		/* The last bytes that lie in one page on both sides. */
		u64 n = min3(len, (u64)offset_in_page(to + len - 1) + 1,
			     (u64)offset_in_page(from + len - 1) + 1);
		u8 *dst, *src;

		len -= n;
		bslice_array_bytes(array, to + len, &dst);
		bslice_array_bytes(array, from + len, &src);
		memmove(dst, src, n);
		err = bslice_yield();
	}
	return err;
}

/*
 * Copies the first @len bytes of @src to @pos in @dst, which is kernel memory.
 * The two may overlap in one array.
 */
int bslice_range_copy(const struct bslice_range *dst, u64 pos,
		      const struct bslice_range *src, u64 len)
{
	u64 done, n, to = dst->offset + pos;
	int err = 0;
	u8 *chunk;

	if (src->array && src->array == dst->array && to > src->offset &&
	    to - src->offset < len)
		return copy_backwards(dst->array, to, src->offset, len);

	for (done = 0; done < len && !err; done += n) {
		n = bslice_range_chunk(dst, pos + done, len - done, &chunk);
		err = bslice_range_read(src, done, chunk, n);
		if (!err)
			err = bslice_yield();
	}
	return err;
}

/* Copies from *@pos, and moves that, until @src ends or @to is full. */
int bslice_range_copy_out(const struct bslice_range *src, u64 *pos,
			  struct iov_iter *to)
{
	int err = 0;

	while (*pos < src->len && iov_iter_count(to) && !err) {
		size_t len, copied;
		u8 *chunk;

		len = bslice_range_chunk(src, *pos, iov_iter_count(to), &chunk);
		copied = copy_to_iter(chunk, len, to);
		*pos += copied;
		err = copied < len ? -EFAULT : bslice_yield();
	}
	return err;
}

/* Makes user memory present, though nothing keeps it so. */
int bslice_range_fault_in(const struct bslice_range *range)
{
	struct iov_iter spare;
	int err = 0;
	u64 pos, n;

	for (pos = 0; range->is_user && pos < range->len && !err; pos += n) {
		n = min_t(u64, range->len - pos, BS_UTF8_CHUNK);
		if (fault_in_iov_iter_readable(
			    seek_user(range, pos, ITER_SOURCE, &spare), n))
			return -EFAULT;
		err = bslice_yield_or_stop();
	}
	return err;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Operations that use a slice or string as a file. */
#include <sys/uio.h>

#include "fuzz.h"

#define AT_POSITION (-1)

static struct handle *draw_file(enum bslice_type favourite)
{
	struct handle *handle = draw_typed(favourite) ?: draw_handle();

	return handle->table ? NULL : handle;
}

static struct handle *draw_readable(void)
{
	return draw_file(one_in(2) ? BSLICE_TYPE_SLICE : BSLICE_TYPE_STRING);
}

static size_t draw_offset(const struct handle *handle)
{
	if (one_in(8) && handle->len < LEN_LIMIT)
		return handle->len + draw_size();
	return below(handle->len + 1);
}

static size_t readable(const struct handle *handle, size_t at, size_t len)
{
	return smaller(len, handle->len - smaller(at, handle->len));
}

static void split(struct iovec iov[2], uint8_t *bytes, size_t len)
{
	size_t first = below(len + 1);

	iov[0] = (struct iovec){ bytes, first };
	iov[1] = (struct iovec){ bytes + first, len - first };
}

static void op_read(void)
{
	struct handle *handle = draw_readable();
	size_t len = draw_size(), at, got;
	uint8_t *bytes = from_arena(len);
	bool positioned = one_in(2);
	struct iovec iov[2];

	if (!handle)
		return;
	at = positioned ? draw_offset(handle) : handle->pos;
	split(iov, bytes, len);
	got = judge(preadv2(handle->fd, iov, 2,
			    positioned ? (off_t)at : AT_POSITION, 0));
	CHECK(got, readable(handle, at, len));
	check_bytes(bytes, window(handle) + smaller(at, handle->len), got);
	if (!positioned)
		handle->pos += got;
}

static void expect_write(const struct handle *handle, size_t at, size_t len)
{
	bool refused = !(handle->rights & BSLICE_RIGHT_WRITE);

	/* An empty write succeeds in the VFS, even on a frozen slice. */
	may_fail(refused, EBADF);
	if (!len)
		return;
	must_fail(refused, EBADF);
	expect_room(handle, (uint64_t)at + len);
}

static void op_write(void)
{
	struct handle *handle = draw_file(one_in(30) ? 0 : BSLICE_TYPE_SLICE);
	size_t len = draw_size(), at;
	struct operand src = memory_operand(draw_text(len), len);
	bool positioned = one_in(2);
	struct iovec iov[2];
	off_t offset;
	long written;

	if (!handle || handle->len > LEN_LIMIT)
		return;
	offset = positioned ? (off_t)draw_offset(handle) : AT_POSITION;
	at = positioned ? (size_t)offset : handle->pos;
	if (handle->appends)
		at = handle->len;
	split(iov, src.bytes, len);
	if (iov[1].iov_len && at + len > handle->len &&
	    draw_bad_address(handle))
		iov[1].iov_base = NULL;
	expect_write(handle, at, len);
	written = judge(pwritev2(handle->fd, iov, 2, offset, 0));
	if (written >= 0) {
		CHECK(written, len);
		store(handle, at, &src);
		if (len && !positioned)
			handle->pos = at + len;
	} else if (written == -EFAULT) {
		size_t start = smaller(at, handle->len);

		reload_range(handle, start, at + len - start);
	}
	if (one_in(3))
		verify(handle);
}

static void op_seek(void)
{
	struct handle *handle = draw_readable();
	int whence = below(SEEK_END + 1);
	off_t target, base = 0;

	if (!handle)
		return;
	if (whence != SEEK_SET)
		base = whence == SEEK_CUR ? handle->pos : handle->len;
	target = one_in(20) ? -1 : (off_t)draw_offset(handle);
	must_fail(target < 0, EINVAL);
	if (judge(lseek(handle->fd, target - base, whence)) >= 0)
		handle->pos = target;
	CHECK(lseek(handle->fd, 0, SEEK_CUR), handle->pos);
}

static void op_toggle_append(void)
{
	struct handle *handle = draw_file(BSLICE_TYPE_SLICE);

	if (!handle)
		return;
	handle->appends = !handle->appends;
	judge(fcntl(handle->fd, F_SETFL, handle->appends ? O_APPEND : 0));
}

/* A pipe that is empty between operations. */
const int *the_pipe(void)
{
	static int ends[2];

	if (!ends[1])
		judge(pipe(ends));
	return ends;
}

static void op_splice_out(void)
{
	struct handle *handle = draw_readable();
	size_t len = smaller(draw_size(), 8 * PAGE), at, got;
	const int *ends = the_pipe();
	uint8_t *bytes = from_arena(len);

	if (!handle)
		return;
	at = draw_offset(handle);
	got = judge(splice(handle->fd, &(loff_t){ at }, ends[1], NULL, len, 0));
	CHECK(got, readable(handle, at, len));
	if (!got)
		return;
	CHECK(read(ends[0], bytes, len), got);
	check_bytes(bytes, window(handle) + at, got);
}

static void op_splice_in(void)
{
	struct handle *handle = draw_file(BSLICE_TYPE_SLICE);
	size_t len = 1 + smaller(draw_size(), 4 * PAGE), at;
	struct operand src = memory_operand(draw_text(len), len);
	const int *ends = the_pipe();
	long moved;

	if (!handle || handle->len > LEN_LIMIT)
		return;
	at = draw_offset(handle);
	CHECK(write(ends[1], src.bytes, len), len);
	expect_write(handle, at, len);
	must_fail(handle->appends, EINVAL);
	moved = judge(
		splice(ends[0], NULL, handle->fd, &(loff_t){ at }, len, 0));
	if (moved < 0) {
		CHECK(read(ends[0], src.bytes, len), len);
		return;
	}
	CHECK(moved, len);
	store(handle, at, &src);
}

static bool is_device(const struct handle *handle)
{
	return S_ISCHR(stat_of(handle->fd).st_mode);
}

static void op_truncate(void)
{
	struct handle *slice = draw_typed(BSLICE_TYPE_SLICE);
	size_t len;

	/* The handle from open() is a device to ftruncate(). */
	if (!slice || slice->len > LEN_LIMIT || is_device(slice))
		return;
	len = draw_offset(slice);
	may_fail(!(slice->rights & BSLICE_RIGHT_WRITE), EINVAL);
	must_fail(!(slice->rights & BSLICE_RIGHT_WRITE), EPERM);
	expect_room(slice, len);
	if (judge(ftruncate(slice->fd, len)))
		return;
	make_room(slice, len, false);
	if (len >= slice->len) {
		memset(window(slice) + slice->len, 0, len - slice->len);
		lengthen(slice, len);
	} else {
		memset(window(slice) + len, 0, page_end(slice, len) - len);
		if (slice->stale_end < page_end(slice, slice->len))
			slice->stale_end = page_end(slice, slice->len);
		slice->len = len;
	}
	verify(slice);
}

static void op_reopen(void)
{
	struct handle *handle = draw_readable(), again;
	bool writing = one_in(2);
	char path[32];

	if (!handle || is_device(handle))
		return;
	sprintf(path, "/proc/self/fd/%d", handle->fd);
	must_fail(writing && !(handle->rights & BSLICE_RIGHT_WRITE), EACCES);
	again = *handle;
	again.fd = judge(open(path, writing ? O_RDWR : O_RDONLY));
	if (again.fd < 0)
		return;
	scrub(handle, handle->cap);
	CHECK(query(again.fd, BSLICE_QUERY_NO_FACTS).rights &
		      ~(writing ? handle->rights :
				  handle->rights & ~BSLICE_RIGHT_WRITE),
	      0);
	verify_range(&again, 0, smaller(handle->cap, 4 * PAGE));
	judge(close(again.fd));
}

const struct operation file_ops[] = {
	{ "read", op_read, 300 },
	{ "write", op_write, 300 },
	{ "truncate", op_truncate, 60 },
	{ "reopen", op_reopen, 30 },
	{ "seek", op_seek, 150 },
	{ "toggle_append", op_toggle_append, 30 },
	{ "splice_out", op_splice_out, 30 },
	{ "splice_in", op_splice_in, 30 },
	{},
};

// SPDX-License-Identifier: MIT
/*
 * The life of a buffer. Its header (len, cap and array) exists twice, in the
 * struct and in the kernel's handle, and this file keeps the two in step.
 */
#include <fcntl.h>
#include <unistd.h>

#include "buf.h"
#include "device.h"
#include "error.h"
#include "fork.h"
#include "mapping.h"

void bslice_buf_close(struct bslice_buf *buf)
{
	struct buf_owner *owner = buf_owner(buf);

	if (owner) {
		owner->take_back(owner, buf);
		return;
	}
	bslice_buf_unmap(buf);
	if (buf->type)
		close(buf->priv.fd);
	*buf = (struct bslice_buf){};
}

/* Reads the handle's header. A mapping that no longer matches it is dropped. */
int bslice__read_header(struct bslice_buf *buf)
{
	struct bslice_query_args info = { .size = sizeof(info),
					  .flags = BSLICE_QUERY_NO_FACTS };
	int err = bslice__ioctl(buf->priv.fd, BSLICE_IOC_QUERY, &info);

	if (err)
		return err;
	/* A channel's end, or a type from a newer module. */
	if (info.type > BSLICE_TYPE_TABLE)
		return -EBADFD;
	if (info.type == BSLICE_TYPE_TABLE)
		info.len = 0;
	if (info.cap > PTRDIFF_MAX)
		return -EOVERFLOW;
	if (info.cap != buf->cap || info.array_id != buf->priv.array_id)
		bslice_buf_unmap(buf);

	buf->len = info.len;
	buf->cap = info.cap;
	buf->type = info.type;
	buf->rights = info.rights;
	buf->priv.published = info.len;
	buf->priv.map_start = info.map_start;
	buf->priv.map_end = info.map_end;
	buf->priv.array_id = info.array_id;
	buf->priv.array_offset = info.array_offset;
	buf->priv.page_offset = info.page_offset;
	return 0;
}

/* Makes @dst the owner of @fd. On failure @fd is still the caller's. */
int bslice__wrap_fd(struct bslice_buf *dst, int fd)
{
	struct bslice_buf buf = { .priv.fd = fd,
				  .priv.forks = bslice__fork_count() };
	int err = bslice__read_header(&buf);

	if (!err)
		buf_move(dst, &buf);
	return err;
}

/*
 * The same, but @fd is closed on failure. It may be the -errno of the call that
 * should have made it, and is then returned.
 */
int bslice__assign_fd(struct bslice_buf *dst, int fd)
{
	int err;

	if (fd < 0)
		return fd;
	err = bslice__wrap_fd(dst, fd);
	if (err)
		close(fd);
	return err;
}

static int publish_len(struct bslice_buf *buf)
{
	struct bslice_set_len_args args = { .size = sizeof(args),
					    .len = buf->len };
	int err;

	if (buf->len == buf->priv.published)
		return 0;
	err = bslice__ioctl(buf->priv.fd, BSLICE_IOC_SET_LEN, &args);
	if (!err)
		buf->priv.published = buf->len;
	return err;
}

/*
 * After a fork two processes share one handle, and if either grew the slice the
 * other's mapping would show the wrong array. So each replaces the handle by a
 * private one before it changes anything. The descriptor keeps its number,
 * because spans may hold it.
 */
static int unshare_after_fork(struct bslice_buf *buf)
{
	struct bslice_reslice_args args = {
		.size = sizeof(args),
		.flags = BSLICE_RESLICE_SAME_RIGHTS,
		.hi = buf->len,
		.max = buf->cap,
	};
	uint32_t forks = bslice__fork_count();
	int fd, ret;

	if (buf->priv.forks == forks || (buf->priv.state & BUF_FD_BORROWED))
		return 0;
	/* Reslicing a reclaimed slice zeroes what lies past the handle's len. */
	if (buf_owner(buf)) {
		ret = publish_len(buf);
		if (ret)
			return ret;
	}
	fd = bslice__ioctl(buf->priv.fd, BSLICE_IOC_RESLICE, &args);
	if (fd < 0)
		return fd;
	ret = (int)os_result(dup3(fd, buf->priv.fd, O_CLOEXEC));
	close(fd);
	if (ret < 0)
		return ret;
	buf->priv.forks = forks;
	buf->priv.published = buf->len;
	buf->priv.state &= ~BUF_REUSABLE;
	return 0;
}

/* Makes a slice's len and cap agree with its handle's. It may be unmapped. */
static int sync_header(struct bslice_buf *buf)
{
	int err = unshare_after_fork(buf);

	if (err)
		return err;
	err = publish_len(buf);
	if (err)
		return err;
	if (buf->priv.state & BUF_FD_BORROWED)
		return bslice__read_header(buf);
	return 0;
}

int bslice_buf_map(struct bslice_buf *buf)
{
	int err;

	if (buf->ptr)
		return 0;
	if (buf->type == BSLICE_TYPE_TABLE)
		return -EBADFD;
	if (buf->priv.state & BUF_FD_BORROWED) {
		err = sync_header(buf);
		if (err)
			return err;
	}
	return bslice__map(buf);
}

/* As bslice__assign_fd(), and maps the buffer too. */
int bslice__assign_mapped(struct bslice_buf *dst, int fd)
{
	struct bslice_buf buf = {};
	int err = bslice__assign_fd(&buf, fd);

	if (!err)
		err = bslice_buf_map(&buf);
	if (err)
		bslice_buf_close(&buf);
	else
		buf_move(dst, &buf);
	return err;
}

int bslice_buf_make(struct bslice_buf *dst, size_t len, size_t cap)
{
	struct bslice_make_args args = { .size = sizeof(args),
					 .len = len,
					 .cap = cap };

	return bslice__assign_mapped(dst, bslice__device_ioctl(BSLICE_IOC_MAKE,
							       &args));
}

int bslice_buf_sync(struct bslice_buf *buf)
{
	bool was_mapped = buf->ptr;
	int err;

	if (buf->type != BSLICE_TYPE_SLICE)
		return 0;
	err = sync_header(buf);
	if (err)
		return err;
	return was_mapped ? bslice_buf_map(buf) : 0;
}

/* Syncs a buffer and returns its descriptor. A nil buffer is given a handle. */
int bslice__synced_fd(struct bslice_buf *buf)
{
	int err = buf->type ? bslice_buf_sync(buf) : bslice_buf_make(buf, 0, 0);

	return err ? err : buf->priv.fd;
}

/* Syncs a buffer, and checks that it is a slice that may be written. */
int bslice__prepare_write(struct bslice_buf *buf)
{
	int fd = bslice__synced_fd(buf);

	if (fd < 0)
		return fd;
	if (buf->type != BSLICE_TYPE_SLICE)
		return -EBADFD;
	return buf_is_writable(buf) ? 0 : own_error(EACCES);
}

/*
 * Notes that another handle reaches the array, so no pool may reuse it. Strings
 * are not written to, so that threads can share one without a lock.
 */
void bslice__mark_shared(struct bslice_buf *buf)
{
	if (buf->type == BSLICE_TYPE_SLICE)
		buf->priv.state &= ~BUF_REUSABLE;
}

/*
 * Zeroes what an earlier user of a pooled slice left past len, before another handle can
 * reach it. It is done only once, since that handle may then store its own bytes there.
 */
int bslice__clear_old_contents(struct bslice_buf *buf)
{
	int err;

	if (!(buf->priv.state & BUF_OLD_CONTENTS))
		return 0;
	err = bslice_buf_map(buf);
	if (err)
		return err;
	memset(buf->ptr + buf->len, 0, buf->cap - buf->len);
	buf->priv.state &= ~BUF_OLD_CONTENTS;
	return 0;
}

int bslice_buf_fd(struct bslice_buf *buf)
{
	int fd = bslice__synced_fd(buf), err;

	if (fd < 0 || buf->type != BSLICE_TYPE_SLICE)
		return fd;
	err = bslice__clear_old_contents(buf);
	if (err)
		return err;
	bslice__mark_shared(buf);
	buf->priv.state |= BUF_FD_BORROWED;
	return fd;
}

int bslice_buf_ioctl(struct bslice_buf *buf, unsigned long request, void *args)
{
	int fd = request == BSLICE_IOC_QUERY ? bslice__synced_fd(buf) :
					       bslice_buf_fd(buf);

	return bslice__ioctl(fd, request, args);
}

int bslice_buf_set_name(struct bslice_buf *buf, const char *name)
{
	int fd = bslice__synced_fd(buf);

	return fd < 0 ? fd : bslice_fd_set_name(fd, name);
}

// SPDX-License-Identifier: MIT
/* New handles on the same bytes, for this process or for another. */
#include "buf.h"
#include "device.h"
#include "error.h"

#define SHARE_FLAGS \
	(BSLICE_INHERIT | BSLICE_SHARE_NO_SCAN | BSLICE_SHARE_KEEP_CAP)

static struct bslice_reslice_args same_rights(uint64_t lo, uint64_t hi,
					      uint64_t max)
{
	return (struct bslice_reslice_args){
		.flags = BSLICE_RESLICE_SAME_RIGHTS,
		.lo = lo,
		.hi = hi,
		.max = max,
	};
}

static int reslice_fd(int fd, struct bslice_reslice_args *args)
{
	args->size = sizeof(*args);
	return bslice__ioctl(fd, BSLICE_IOC_RESLICE, args);
}

/* Keeps a pooled slice's earlier contents from the handle that @args describe. */
static int hide_old_contents(struct bslice_buf *src,
			     const struct bslice_reslice_args *args)
{
	bool edges = args->flags & BSLICE_RESLICE_SAME_RIGHTS ||
		     args->rights & BSLICE_RIGHT_EDGES;

	if (!(src->priv.state & BUF_OLD_CONTENTS) || args->max > src->cap)
		return 0;
	/* The caller names bytes past len as data, so it may have stored them. */
	if (args->hi > src->len) {
		src->priv.state &= ~BUF_OLD_CONTENTS;
		return 0;
	}
	if (edges || args->max > src->len)
		return bslice__clear_old_contents(src);
	return 0;
}

/* Returns another handle on the storage of @src. */
static int reslice_buf(struct bslice_buf *src, struct bslice_reslice_args *args)
{
	int fd = bslice__synced_fd(src), err;

	if (fd < 0)
		return fd;
	err = hide_old_contents(src, args);
	if (err)
		return err;
	fd = reslice_fd(fd, args);
	if (fd >= 0)
		bslice__mark_shared(src);
	return fd;
}

int bslice_buf_slice(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		     size_t hi)
{
	return bslice_buf_slice3(dst, src, lo, hi, src->cap);
}

/* A bound that has underflowed to SIZE_MAX must not be taken for BSLICE_END. */
static int assign_reslice(struct bslice_buf *dst, struct bslice_buf *src,
			  struct bslice_reslice_args args)
{
	if (args.hi == BSLICE_END || args.max == BSLICE_END)
		return -ERANGE;
	return bslice__assign_fd(dst, reslice_buf(src, &args));
}

int bslice_buf_slice3(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		      size_t hi, size_t max)
{
	return assign_reslice(dst, src, same_rights(lo, hi, max));
}

int bslice_buf_window(struct bslice_buf *dst, struct bslice_buf *src, size_t lo,
		      size_t hi, unsigned int rights)
{
	struct bslice_reslice_args args = {
		.lo = lo,
		.hi = hi,
		.max = hi,
		.rights = rights,
	};

	return assign_reslice(dst, src, args);
}

int bslice_buf_from_fd(struct bslice_buf *dst, int fd, unsigned int type,
		       size_t max_len)
{
	struct bslice_reslice_args all = same_rights(0, BSLICE_END, BSLICE_END);
	struct bslice_buf buf = {};
	int err = bslice__check_handle(fd);

	if (err)
		return err;
	/* The sender can change its own handle at any time, so check ours. */
	err = bslice__assign_fd(&buf, reslice_fd(fd, &all));
	if (err)
		return err;
	if (type && buf.type != type)
		err = -EBADFD;
	else if (buf.len > max_len)
		err = own_error(EMSGSIZE);
	if (err) {
		bslice_buf_close(&buf);
		return err;
	}
	/*
	 * A sandbox cannot open the device, so take the library's descriptor
	 * from this handle. If that fails, the call that needs it reports it.
	 */
	bslice_init(buf.priv.fd);
	buf_move(dst, &buf);
	return 0;
}

int bslice_buf_cut(struct bslice_buf *dst, struct bslice_buf *src,
		   size_t *offset, size_t size, unsigned int rights)
{
	size_t skew = src->priv.page_offset, lo, hi;
	int err;

	if (*offset > src->cap || size > src->cap)
		return -ERANGE;
	lo = bslice_page_round(*offset + skew) - skew;
	hi = lo + bslice_page_round(size);
	err = bslice_buf_window(dst, src, lo, hi, rights);
	if (!err)
		*offset = hi;
	return err;
}

int bslice_buf_share(struct bslice_buf *buf, unsigned int rights,
		     unsigned int flags)
{
	struct bslice_reslice_args args = { .flags = flags & BSLICE_INHERIT,
					    .rights = rights };
	struct bslice_query_args info;
	int err;

	if (flags & ~SHARE_FLAGS)
		return -EOPNOTSUPP;
	if (buf->type == BSLICE_TYPE_STRING && !(flags & BSLICE_SHARE_NO_SCAN))
		err = bslice_buf_query(buf, 0, &info);
	else
		err = bslice_buf_sync(buf);
	if (err)
		return err;
	args.hi = buf->len;
	args.max = flags & BSLICE_SHARE_KEEP_CAP ? buf->cap : buf->len;
	return reslice_buf(buf, &args);
}

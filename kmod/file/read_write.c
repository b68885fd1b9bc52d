// SPDX-License-Identifier: GPL-2.0-only
/* Reading, writing, polling, seeking and splicing slices and strings. */
#include <linux/fs.h>
#include <linux/pfn.h>
#include <linux/pipe_fs_i.h>
#include <linux/splice.h>

#include "compat.h"
#include "file/read_write.h"
#include "memory/array.h"
#include "object/append.h"
#include "object/claim.h"

/* A slice's lock and growth can wait, so as on a memfd there is no RWF_NOWAIT. */
static bool asks_not_to_wait(struct kiocb *iocb)
{
	return iocb->ki_flags & IOCB_NOWAIT && is_sync_kiocb(iocb);
}

ssize_t bslice_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct bslice_operand src;
	u64 pos = iocb->ki_pos;
	ssize_t done;
	int err;

	if (asks_not_to_wait(iocb))
		return -EOPNOTSUPP;
	err = bslice_contents_get(iocb->ki_filp->private_data, &src);
	if (err)
		return err;
	err = bslice_range_copy_out(&src.range, &pos, to);
	bslice_operand_put(&src);
	done = pos - iocb->ki_pos;
	iocb->ki_pos = pos;
	return done ? done : err;
}

ssize_t bslice_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	u64 pos = iocb->ki_flags & IOCB_APPEND ? BSLICE_END : iocb->ki_pos;
	/* A copy, so that a failed write consumes nothing. */
	struct iov_iter iter = *from;
	struct bslice_operand src =
		bslice_range_operand(bslice_iter_range(&iter));
	size_t len = src.range.len;
	int err;

	if (asks_not_to_wait(iocb))
		return -EOPNOTSUPP;
	if (!len)
		return 0;
	err = bslice_slice_write(bslice_slice(iocb->ki_filp->private_data),
				 &pos, &src);
	bslice_operand_put(&src);
	/* A frozen slice answers like one that was never open for writing. */
	if (err)
		return err == -EACCES ? -EBADF : err;
	iov_iter_advance(from, len);
	iocb->ki_pos = pos;
	return len;
}

/*
 * After a short read of a regular file, io_uring polls it and reads again. It asks for
 * just these events, where poll(), select() and epoll always add EPOLLHUP.
 */
static bool is_retry_of_read(const poll_table *wait)
{
	const __poll_t modes = EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE;

	return (poll_requested_events(wait) & ~modes) ==
	       (EPOLLIN | EPOLLRDNORM | EPOLLPRI | EPOLLERR);
}

__poll_t bslice_slice_poll(struct file *file, poll_table *wait)
{
	struct bslice_slice *slice = bslice_slice(file->private_data);

	/* Only a file that was opened for writing can use a claim, and no read waits for one. */
	if (!(file->f_mode & FMODE_WRITE) || is_retry_of_read(wait))
		return DEFAULT_POLLMASK;
	poll_wait(file, &slice->claim_wait, wait);
	return bslice_claim_poll(slice);
}

loff_t bslice_llseek(struct file *file, loff_t offset, int whence)
{
	return generic_file_llseek_size(
		file, offset, whence, BSLICE_LEN_MAX,
		bslice_handle_peek(file->private_data).len);
}

/* The pages of a string cannot change, so the pipe gets them by reference. */
ssize_t bslice_string_splice_read(struct file *file, loff_t *pos,
				  struct pipe_inode_info *pipe, size_t len,
				  unsigned int flags)
{
	struct bslice_header header = bslice_handle_peek(file->private_data);
	ssize_t done = 0;

	if (!header.array)
		return copy_splice_read(file, pos, pipe, len, flags);

	while (done < len && *pos < header.len) {
		u64 at = header.offset + *pos;
		struct pipe_buffer buf = {
			.ops = &nosteal_pipe_buf_ops,
			.page = bslice_array_page(header.array, PFN_DOWN(at)),
			.offset = offset_in_page(at),
			.len = min3((u64)len - done, header.len - *pos,
				    (u64)PAGE_SIZE - offset_in_page(at)),
		};
		ssize_t added;

		get_page(buf.page);
		added = add_to_pipe(pipe, &buf);
		if (added < 0)
			return done ? done : added;
		done += added;
		*pos += added;
	}
	return done;
}

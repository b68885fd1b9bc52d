/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_READ_WRITE_H
#define BSLICE_FILE_READ_WRITE_H

#include <linux/poll.h>

ssize_t bslice_read_iter(struct kiocb *iocb, struct iov_iter *to);
ssize_t bslice_write_iter(struct kiocb *iocb, struct iov_iter *from);
__poll_t bslice_slice_poll(struct file *file, poll_table *wait);
loff_t bslice_llseek(struct file *file, loff_t offset, int whence);
ssize_t bslice_string_splice_read(struct file *file, loff_t *pos,
				  struct pipe_inode_info *pipe, size_t len,
				  unsigned int flags);

#endif

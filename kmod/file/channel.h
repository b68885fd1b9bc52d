/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_CHANNEL_H
#define BSLICE_FILE_CHANNEL_H

#include <linux/poll.h>

ssize_t bslice_receiver_read_iter(struct kiocb *iocb, struct iov_iter *to);
__poll_t bslice_receiver_poll(struct file *file, poll_table *wait);
int bslice_receiver_mmap(struct file *file, struct vm_area_struct *vma);
int bslice_lane_mmap(struct file *file, struct vm_area_struct *vma);
ssize_t bslice_sender_write_iter(struct kiocb *iocb, struct iov_iter *from);
__poll_t bslice_sender_poll(struct file *file, poll_table *wait);

#endif

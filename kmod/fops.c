// SPDX-License-Identifier: GPL-2.0-only
/* Which function serves each file operation, for each type of handle. */
#include <linux/module.h>

#include "compat.h"
#include "file/channel.h"
#include "file/fdinfo.h"
#include "file/mmap.h"
#include "file/open.h"
#include "file/read_write.h"
#include "fops.h"
#include "ioctl/dispatch.h"

/* clang-format off */
#define HANDLE_FOPS					\
	.owner = THIS_MODULE,				\
	.release = bslice_file_release,			\
	.unlocked_ioctl = bslice_ioctl,			\
	.compat_ioctl = compat_ptr_ioctl,		\
	.show_fdinfo = bslice_show_fdinfo
/* clang-format on */

const struct file_operations bslice_slice_fops = {
	HANDLE_FOPS,
	.open = bslice_file_open,
	.llseek = bslice_llseek,
	.read_iter = bslice_read_iter,
	.write_iter = bslice_write_iter,
	.poll = bslice_slice_poll,
	.splice_read = copy_splice_read,
	.splice_write = iter_file_splice_write,
	.fsync = noop_fsync,
	.mmap = bslice_slice_mmap,
	.get_unmapped_area = bslice_get_unmapped_area,
};

const struct file_operations bslice_string_fops = {
	HANDLE_FOPS,
	.open = bslice_file_open,
	.llseek = bslice_llseek,
	.read_iter = bslice_read_iter,
	.splice_read = bslice_string_splice_read,
	.fsync = noop_fsync,
	.mmap = bslice_string_mmap,
	.get_unmapped_area = bslice_get_unmapped_area,
};

const struct file_operations bslice_table_fops = {
	HANDLE_FOPS,
};

const struct file_operations bslice_receiver_fops = {
	HANDLE_FOPS,
	.open = bslice_file_open,
	.read_iter = bslice_receiver_read_iter,
	.poll = bslice_receiver_poll,
	.mmap = bslice_receiver_mmap,
	.get_unmapped_area = bslice_get_unmapped_area,
};

const struct file_operations bslice_sender_fops = {
	HANDLE_FOPS,
	.open = bslice_file_open,
	.write_iter = bslice_sender_write_iter,
	.poll = bslice_sender_poll,
};

const struct file_operations bslice_lane_fops = {
	HANDLE_FOPS,
	.open = bslice_file_open,
	.write_iter = bslice_sender_write_iter,
	.poll = bslice_sender_poll,
	.mmap = bslice_lane_mmap,
};

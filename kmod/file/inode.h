/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_INODE_H
#define BSLICE_FILE_INODE_H

#include "object/handle.h"

int bslice_fs_init(void);
void bslice_fs_exit(void);
struct inode *bslice_inode_alloc(void);
struct file *bslice_inode_open(struct inode *inode,
			       struct bslice_handle *handle, bool writable,
			       const struct file_operations *fops);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_OPEN_H
#define BSLICE_FILE_OPEN_H

#include "object/handle.h"

struct file *bslice_file_alloc(struct bslice_handle *handle);
struct bslice_handle *bslice_file_handle(struct file *file);
bool bslice_file_restricted(const struct file *file);
u32 bslice_file_rights(const struct file *file);
int bslice_file_open(struct inode *inode, struct file *file);
int bslice_file_release(struct inode *inode, struct file *file);

#endif

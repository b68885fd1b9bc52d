/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_INODE_H
#define BSLICE_FILE_INODE_H

#include "object/handle.h"

int bslice_fs_init(void);
void bslice_fs_exit(void);
struct inode *bslice_inode_alloc(void);
struct file *bslice_inode_open(struct inode *inode, const char *type,
			       const char *name, int access,
			       const struct file_operations *fops);
struct dentry *bslice_dentry_alloc_restricted(struct dentry *original,
					      unsigned long epoch);

/* What the handle's ->open gave for a restricted dentry, and 0 for any other. */
static inline unsigned long bslice_dentry_epoch(const struct dentry *dentry)
{
	return (unsigned long)dentry->d_fsdata;
}

/* Nothing can be written or truncated by way of a restricted dentry. */
static inline bool bslice_dentry_restricted(const struct dentry *dentry)
{
	return bslice_dentry_epoch(dentry);
}

#endif

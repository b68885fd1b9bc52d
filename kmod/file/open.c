// SPDX-License-Identifier: GPL-2.0-only
/* Giving a handle a file, and closing it. */
#include "file/inode.h"
#include "file/open.h"
#include "object/slice.h"

/* On success the file has taken over the caller's reference to @handle. */
struct file *bslice_file_alloc(struct bslice_handle *handle)
{
	bool writable = handle->header.rights & handle->ops->write_rights;
	struct inode *inode = bslice_inode_alloc();
	struct file *file;

	if (IS_ERR(inode))
		return ERR_CAST(inode);
	file = bslice_inode_open(inode, handle, writable, handle->ops->fops);
	iput(inode);
	if (IS_ERR(file))
		return file;
	/* Not FMODE_ATOMIC_POS: a stalled reader would hold its mutex, unkillably. */
	file->f_mode |= FMODE_PREAD | FMODE_PWRITE;
	file->private_data = handle;
	handle->inode = inode;
	i_size_write(inode, handle->header.len);
	return file;
}

/* The handle behind any file, or NULL if the file is not ours. */
struct bslice_handle *bslice_file_handle(struct file *file)
{
	return file->f_op->release == bslice_file_release ? file->private_data :
							    NULL;
}

int bslice_device_open(struct inode *inode, struct file *file)
{
	struct bslice_header nil = { .rights = BSLICE_RIGHT_EDGES };

	if (file->f_mode & FMODE_WRITE)
		nil.rights = BSLICE_RIGHTS_ALL;
	file->private_data = bslice_slice_handle(&nil);
	return PTR_ERR_OR_ZERO(file->private_data);
}

int bslice_file_release(struct inode *inode, struct file *file)
{
	bslice_handle_put(file->private_data);
	return 0;
}

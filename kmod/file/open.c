// SPDX-License-Identifier: GPL-2.0-only
/* The files of a handle: the first, those opened through /proc, and closing them. */
#include "compat.h"
#include "file/inode.h"
#include "file/open.h"
#include "object/slice.h"

static void set_file_mode(struct file *file, struct bslice_handle *handle)
{
	file->private_data = handle;
	/* Without this io_uring polls first, and a claimed slice is not ready. */
	file->f_mode |= FMODE_NOWAIT;
	if (handle->ops->is_stream)
		stream_open(file_inode(file), file);
	else
		/* The VFS copies f_pos around each call, so sharers must take turns. */
		file->f_mode |= FMODE_PREAD | FMODE_PWRITE | FMODE_ATOMIC_POS;
}

/* On success the file has taken over the caller's reference to @handle. */
struct file *bslice_file_alloc(struct bslice_handle *handle)
{
	const struct bslice_handle_ops *ops = handle->ops;
	int access = handle->rights & ops->write_rights ? O_RDWR : ops->access;
	struct inode *inode = bslice_inode_alloc();
	struct file *file;

	if (IS_ERR(inode))
		return ERR_CAST(inode);
	/* Whoever has the descriptor may open it again, whatever its user. */
	if (ops->fops->open) {
		inode->i_fop = ops->fops;
		inode->i_mode = ops->is_stream ? S_IFIFO : S_IFREG;
		inode->i_mode |= access == O_RDONLY ? 0444 : 0666;
	}
	file = bslice_inode_open(inode, ops->name, "", access, ops->fops);
	iput(inode);
	if (IS_ERR(file))
		return file;
	bslice_handle_set_inode(handle, inode);
	set_file_mode(file, handle);
	return file;
}

/* The handle behind any file, or NULL if the file is not ours. */
struct bslice_handle *bslice_file_handle(struct file *file)
{
	return file->f_op->release == bslice_file_release ? file->private_data :
							    NULL;
}

/* Whether this is a read-only file of a handle that also has writable ones. */
bool bslice_file_restricted(const struct file *file)
{
	const struct bslice_handle *handle = file->private_data;

	return handle->inode && bslice_dentry_restricted(file->f_path.dentry);
}

/* The most rights that the handle has through this file. */
u32 bslice_file_rights(const struct file *file)
{
	return bslice_file_restricted(file) ? BSLICE_RIGHT_EDGES :
					      BSLICE_RIGHTS_ALL;
}

static int open_device(struct file *file)
{
	struct bslice_header nil = { .rights = BSLICE_RIGHT_EDGES };
	struct bslice_handle *handle;

	if (file->f_mode & FMODE_WRITE)
		nil.rights = BSLICE_RIGHTS_ALL;
	handle = bslice_slice_handle(&nil);
	if (IS_ERR(handle))
		return PTR_ERR(handle);
	set_file_mode(file, handle);
	return 0;
}

/*
 * Opening /proc/PID/fd/N tells us the dentry of N, but not its file. So a read-only
 * file gets a dentry of its own, or it could be opened again for writing.
 */
static int restrict_file(struct file *file, unsigned long epoch)
{
	struct dentry *old = file->f_path.dentry;
	struct dentry *restricted = bslice_dentry_alloc_restricted(old, epoch);

	if (!restricted)
		return -ENOMEM;
	bslice_set_file_dentry(file, restricted);
	dput(old);
	return 0;
}

static int reopen_handle(struct file *file, struct bslice_handle *handle)
{
	unsigned long epoch = bslice_dentry_epoch(file->f_path.dentry);
	bool writable = file_inode(file)->i_mode & 0200 && !epoch;
	bool writing = file->f_mode & FMODE_WRITE;
	int err;

	if (writing && !writable)
		return -EACCES;
	if (!handle->ops->open)
		return 0;
	err = handle->ops->open(handle, writing, &epoch);
	if (err || writing || !writable)
		return err;
	err = restrict_file(file, epoch);
	if (err)
		handle->ops->close(handle, writing);
	return err;
}

int bslice_file_open(struct inode *inode, struct file *file)
{
	struct bslice_handle *handle;
	int err;

	if (S_ISCHR(inode->i_mode))
		return open_device(file);
	handle = bslice_inode_handle(inode);
	if (!handle)
		return -ENXIO;
	err = reopen_handle(file, handle);
	if (err)
		bslice_handle_put(handle);
	else
		set_file_mode(file, handle);
	return err;
}

int bslice_file_release(struct inode *inode, struct file *file)
{
	struct bslice_handle *handle = file->private_data;

	if (handle->ops->close)
		handle->ops->close(handle, file->f_mode & FMODE_WRITE);
	bslice_handle_put(handle);
	return 0;
}

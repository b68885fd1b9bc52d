// SPDX-License-Identifier: GPL-2.0-only
/* The internal filesystem that gives each handle, and each mapped array, an inode. */
#include <linux/bslice.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pseudo_fs.h>

#include "compat.h"
#include "file/inode.h"

static struct vfsmount *mount __ro_after_init;

static int refuse_setattr(struct mnt_idmap *idmap, struct dentry *dentry,
			  struct iattr *attr)
{
	return -EPERM;
}

static const struct inode_operations inode_ops = {
	.setattr = refuse_setattr,
};

static void bslice_evict_inode(struct inode *inode)
{
	clear_inode(inode);
	if (inode->i_op == &inode_ops)
		module_put(THIS_MODULE);
}

static const struct super_operations super_ops = {
	.statfs = simple_statfs,
	.evict_inode = bslice_evict_inode,
};

static int bslice_init_fs_context(struct fs_context *fc)
{
	struct pseudo_fs_context *ctx = init_pseudo(fc, BSLICE_FS_MAGIC);

	if (!ctx)
		return -ENOMEM;
	ctx->ops = &super_ops;
	fc->s_iflags |= SB_I_NOEXEC | SB_I_NODEV;
	return 0;
}

/* It has no owner, or our own mount would keep the module loaded for ever. */
static struct file_system_type fs_type = {
	.name = "bslice",
	.init_fs_context = bslice_init_fs_context,
	.kill_sb = kill_anon_super,
};

int __init bslice_fs_init(void)
{
	mount = kern_mount(&fs_type);
	return PTR_ERR_OR_ZERO(mount);
}

/*
 * Whoever dropped the last inode may not have dropped the mount yet. Wait for
 * that, so that the superblock dies while the code and data it points to exist.
 */
void bslice_fs_exit(void)
{
	struct super_block *sb = mount->mnt_sb;

	atomic_inc(&sb->s_active);
	kern_unmount(mount);
	while (atomic_read(&sb->s_active) > 1)
		msleep(20);
	deactivate_super(sb);
}

/*
 * The inode keeps the default i_fop, so that it cannot be opened through /proc.
 * An O_PATH descriptor still can hold it, which is why it pins the module.
 */
struct inode *bslice_inode_alloc(void)
{
	struct inode *inode = alloc_anon_inode(mount->mnt_sb);

	if (IS_ERR(inode))
		return inode;
	__module_get(THIS_MODULE);
	inode->i_op = &inode_ops;
	inode->i_mode |= S_IFREG;
	inode->i_flags |= S_NOATIME | S_NOCMTIME;
	/* As for a memfd, this puts shared mappings in core dumps. */
	clear_nlink(inode);
	return inode;
}

/* Makes a file that is named for @handle. It takes its own reference to @inode. */
struct file *bslice_inode_open(struct inode *inode,
			       struct bslice_handle *handle, bool writable,
			       const struct file_operations *fops)
{
	int flags = O_LARGEFILE | (writable ? O_RDWR : O_RDONLY);
	char name[32] = "bslice:";
	struct file *file;

	strlcat(name, handle->ops->name, sizeof(name));
	ihold(inode);
	file = alloc_file_pseudo(inode, mount, name, flags, fops);
	if (IS_ERR(file))
		iput(inode);
	else
		__module_get(fops->owner);
	return file;
}

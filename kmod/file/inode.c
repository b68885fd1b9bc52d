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

/* "bslice:", the longest type, a colon and a name. */
#define DENTRY_NAME_SIZE (sizeof("bslice:receiver:") + BSLICE_NAME_MAX)

/* Only the size can be set, and only where the type of handle allows it. */
static int bslice_setattr(struct mnt_idmap *idmap, struct dentry *dentry,
			  struct iattr *attr)
{
	struct bslice_handle *handle;
	int err = -EPERM;

	if (!(attr->ia_valid & ATTR_SIZE) || bslice_dentry_restricted(dentry))
		return -EPERM;
	handle = bslice_inode_handle(d_inode(dentry));
	if (!handle)
		return -EPERM;
	if (handle->ops->truncate)
		err = handle->ops->truncate(handle, attr->ia_size);
	bslice_handle_put(handle);
	/* A frozen slice answers like a sealed memfd. */
	return err == -EACCES ? -EPERM : err;
}

static int bslice_getattr(struct mnt_idmap *idmap, const struct path *path,
			  struct kstat *stat, u32 mask, unsigned int flags)
{
	struct inode *inode = d_inode(path->dentry);
	struct bslice_handle *handle = bslice_inode_handle(inode);

	bslice_fillattr(idmap, mask, inode, stat);
	if (!handle)
		return 0;
	if (handle->ops->held)
		stat->blocks = DIV_ROUND_UP(handle->ops->held(handle), 512);
	bslice_handle_put(handle);
	return 0;
}

static const struct inode_operations inode_ops = {
	.getattr = bslice_getattr,
	.setattr = bslice_setattr,
};

static void format_name(char *buf, const char *type, const char *name)
{
	/* This runs for every new file, so it avoids snprintf(). */
	strscpy(buf, "bslice:", DENTRY_NAME_SIZE);
	strlcat(buf, type, DENTRY_NAME_SIZE);
	if (!*name)
		return;
	strlcat(buf, ":", DENTRY_NAME_SIZE);
	strlcat(buf, name, DENTRY_NAME_SIZE);
}

/* A handle's name can change. A mapping keeps the one that its dentry was given. */
static char *bslice_dname(struct dentry *dentry, char *buf, int size)
{
	char name[BSLICE_NAME_MAX + 1], current_name[DENTRY_NAME_SIZE];
	const char *shown = dentry->d_name.name;
	struct bslice_handle *handle;
	int len;

	rcu_read_lock();
	handle = READ_ONCE(d_inode(dentry)->i_private);
	if (handle) {
		bslice_handle_get_name(handle, name);
		format_name(current_name, handle->ops->name, name);
		shown = current_name;
	}
	rcu_read_unlock();

	/* The caller expects the path at the end of its buffer. */
	len = strlen(shown) + sizeof("/ (deleted)");
	if (len > size)
		return ERR_PTR(-ENAMETOOLONG);
	snprintf(buf + size - len, len, "/%s (deleted)", shown);
	return buf + size - len;
}

static const struct dentry_operations dentry_ops = {
	.d_dname = bslice_dname,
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
	ctx->dops = &dentry_ops;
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
 * Until it is given an i_fop, the inode cannot be opened through /proc. An O_PATH
 * descriptor can always hold it, which is why it pins the module.
 */
struct inode *bslice_inode_alloc(void)
{
	struct inode *inode = alloc_anon_inode(mount->mnt_sb);

	if (IS_ERR(inode))
		return inode;
	__module_get(THIS_MODULE);
	inode->i_op = &inode_ops;
	inode->i_mode |= S_IFREG;
	/* This drops S_ANON_INODE, with which later kernels would not treat it as a file. */
	inode->i_flags = S_PRIVATE | S_NOATIME | S_NOCMTIME;
	/* As for a memfd, this puts shared mappings in core dumps. */
	clear_nlink(inode);
	return inode;
}

/* @access is O_RDONLY, O_WRONLY or O_RDWR. The file takes its own reference to @inode. */
struct file *bslice_inode_open(struct inode *inode, const char *type,
			       const char *name, int access,
			       const struct file_operations *fops)
{
	char dentry_name[DENTRY_NAME_SIZE];
	struct file *file;

	format_name(dentry_name, type, name);
	ihold(inode);
	file = alloc_file_pseudo(inode, mount, dentry_name,
				 access | O_LARGEFILE, fops);
	if (IS_ERR(file))
		iput(inode);
	else
		__module_get(fops->owner);
	return file;
}

/* Returns another dentry for the same inode, or NULL. @epoch is not 0. */
struct dentry *bslice_dentry_alloc_restricted(struct dentry *original,
					      unsigned long epoch)
{
	struct dentry *dentry = d_alloc_anon(original->d_sb);

	if (!dentry)
		return NULL;
	dentry->d_fsdata = (void *)epoch;
	ihold(d_inode(original));
	d_instantiate(dentry, d_inode(original));
	return dentry;
}

// SPDX-License-Identifier: GPL-2.0-only
/* What all handles have in common: a lifetime, an inode and a name. */
#include <linux/slab.h>

#include "memory/headroom.h"
#include "object/handle.h"

/* Returns a handle with no object, or an ERR_PTR(). */
struct bslice_handle *bslice_handle_alloc(const struct bslice_handle_ops *ops,
					  u32 rights)
{
	/* The margin covers the handle's file and inode too. */
	int err = bslice_headroom_check(0);
	struct bslice_handle *handle;

	if (err)
		return ERR_PTR(err);
	handle = kzalloc(sizeof(*handle) + ops->extra, BSLICE_GFP);
	if (!handle)
		return ERR_PTR(-ENOMEM);
	handle->ops = ops;
	handle->rights = rights;
	refcount_set(&handle->ref, 1);
	spin_lock_init(&handle->name_lock);
	atomic_long_inc(&bslice_counters.handles);
	return handle;
}

void bslice_handle_put(struct bslice_handle *handle)
{
	if (!refcount_dec_and_test(&handle->ref))
		return;
	if (handle->inode)
		WRITE_ONCE(handle->inode->i_private, NULL);
	handle->ops->release(handle);
	atomic_long_dec(&bslice_counters.handles);
	iput(handle->inode);
	kfree_rcu(handle, rcu);
}

/* Gets the handle of an inode, or NULL if all of its files are closed. */
struct bslice_handle *bslice_inode_handle(struct inode *inode)
{
	struct bslice_handle *handle;

	rcu_read_lock();
	handle = READ_ONCE(inode->i_private);
	if (handle && !refcount_inc_not_zero(&handle->ref))
		handle = NULL;
	rcu_read_unlock();
	return handle;
}

/*
 * The blocks are those of the whole array, since the handle keeps all of it. The
 * caller keeps the header from changing.
 */
void bslice_handle_update_inode(struct bslice_handle *handle)
{
	struct bslice_header header;

	if (!handle->inode || !handle->ops->header)
		return;
	header = bslice_handle_peek(handle);
	i_size_write(handle->inode, header.len);
	WRITE_ONCE(handle->inode->i_blocks,
		   DIV_ROUND_UP(bslice_header_held(&header), 512));
}

/* The descriptor is not installed yet. */
void bslice_handle_set_inode(struct bslice_handle *handle, struct inode *inode)
{
	ihold(inode);
	handle->inode = inode;
	inode->i_private = handle;
	bslice_handle_update_inode(handle);
}

void bslice_handle_get_name(struct bslice_handle *handle,
			    char name[BSLICE_NAME_MAX + 1])
{
	spin_lock(&handle->name_lock);
	memcpy(name, handle->name, sizeof(handle->name));
	spin_unlock(&handle->name_lock);
}

void bslice_handle_set_name(struct bslice_handle *handle,
			    const char name[BSLICE_NAME_MAX + 1])
{
	spin_lock(&handle->name_lock);
	memcpy(handle->name, name, sizeof(handle->name));
	spin_unlock(&handle->name_lock);
}

/* @handle is new, and may be an ERR_PTR(). */
void bslice_handle_inherit_name(struct bslice_handle *handle,
				struct bslice_handle *from)
{
	if (!IS_ERR(handle))
		bslice_handle_get_name(from, handle->name);
}

s64 bslice_handle_bytes_after(struct bslice_handle *handle, loff_t pos)
{
	return max_t(s64, bslice_handle_peek(handle).len - pos, 0);
}

struct bslice_handle *bslice_handle_cut(struct bslice_handle *handle,
					const struct bslice_cut *cut)
{
	struct bslice_handle *result = handle->ops->derive(handle, cut);

	bslice_handle_inherit_name(result, handle);
	return result;
}

/* For the ->derive of a type that has no bytes. The caller gives the copy its object. */
struct bslice_handle *bslice_handle_copy(struct bslice_handle *handle,
					 const struct bslice_cut *cut)
{
	struct bslice_header empty = { .rights = handle->rights };
	int err = bslice_header_cut(&empty, cut);

	return err ? ERR_PTR(err) :
		     bslice_handle_alloc(handle->ops, empty.rights);
}

/* Fills in all of @info but its size and flags, which it obeys. */
int bslice_handle_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info)
{
	*info = (struct bslice_query_args){
		.size = info->size,
		.flags = info->flags,
		.type = handle->ops->type,
		.rights = handle->rights,
	};
	return handle->ops->describe(handle, info);
}

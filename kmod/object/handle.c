// SPDX-License-Identifier: GPL-2.0-only
/* What all handles have in common: a lifetime, a name, and a header under a lock. */
#include <linux/pfn.h>
#include <linux/slab.h>

#include "memory/array.h"
#include "memory/headroom.h"
#include "object/handle.h"

/* Returns a handle with no object and an empty window, or an ERR_PTR(). */
struct bslice_handle *bslice_handle_alloc(const struct bslice_handle_ops *ops,
					  u32 rights)
{
	/* The margin covers the handle's file and inode too. */
	int err = bslice_headroom_check(0);
	struct bslice_handle *handle;

	if (err)
		return ERR_PTR(err);
	handle = kzalloc(sizeof(*handle), BSLICE_GFP);
	if (!handle)
		return ERR_PTR(-ENOMEM);
	handle->ops = ops;
	handle->header.rights = rights;
	refcount_set(&handle->ref, 1);
	mutex_init(&handle->lock);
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
	bslice_array_put(handle->header.array,
			 handle->header.rights & BSLICE_RIGHT_WRITE);
	if (handle->ops->release)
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

/* The blocks are those of the whole array, since the handle keeps all of it. */
static void update_inode(struct bslice_handle *handle)
{
	const struct bslice_header *header = &handle->header;
	u64 held = header->array ? PAGE_ALIGN(header->array->size) :
				   header->len;

	i_size_write(handle->inode, header->len);
	WRITE_ONCE(handle->inode->i_blocks, DIV_ROUND_UP(held, 512));
}

/* The descriptor is not installed yet. */
void bslice_handle_set_inode(struct bslice_handle *handle, struct inode *inode)
{
	ihold(inode);
	handle->inode = inode;
	inode->i_private = handle;
	update_inode(handle);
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
	/* The answer is out of date as soon as it is given, so it needs no lock. */
	return max_t(s64, data_race(handle->header.len) - pos, 0);
}

/*
 * Replaces the header, taking a reference of the handle's own. The caller holds
 * the lock, or has not installed the descriptor yet.
 */
void bslice_handle_set(struct bslice_handle *handle,
		       const struct bslice_header *header)
{
	struct bslice_header old = handle->header;

	handle->header = *header;
	if (handle->inode)
		update_inode(handle);
	if (header->array == old.array && header->rights == old.rights)
		return;
	bslice_array_get(header->array, header->rights & BSLICE_RIGHT_WRITE);
	bslice_array_put(old.array, old.rights & BSLICE_RIGHT_WRITE);
}

static struct bslice_handle *cut_locked(struct bslice_handle *handle,
					const struct bslice_cut *cut,
					u32 allowed)
{
	struct bslice_header header = handle->header;
	u64 hi = cut->hi == BSLICE_END ? header.len : cut->hi;
	u64 max = cut->max == BSLICE_END ? header.cap : cut->max;

	if (cut->trim)
		max = hi;
	if (cut->lo > hi || hi > max || max > header.cap)
		return ERR_PTR(-ERANGE);
	header.rights &= allowed;
	if (cut->rights & ~header.rights)
		return ERR_PTR(-EACCES);
	if (!cut->same_rights)
		header.rights = cut->rights;
	header.offset += cut->lo;
	header.len = hi - cut->lo;
	header.cap = max - cut->lo;
	return handle->ops->derive(handle, &header);
}

/*
 * Makes a handle on part of the window, with no right outside @allowed. The lock
 * is held throughout, so that no new writer can slip past a freeze.
 */
struct bslice_handle *bslice_handle_cut(struct bslice_handle *handle,
					const struct bslice_cut *cut,
					u32 allowed)
{
	struct bslice_handle *result;

	if (mutex_lock_killable(&handle->lock))
		return ERR_PTR(-EINTR);
	result = cut_locked(handle, cut, allowed);
	mutex_unlock(&handle->lock);
	bslice_handle_inherit_name(result, handle);
	return result;
}

/* Fills in all of @info but its size and flags, which it obeys. */
int bslice_handle_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info)
{
	const struct bslice_header *header = &handle->header;
	struct bslice_map_bounds bounds;

	if (mutex_lock_killable(&handle->lock))
		return -EINTR;
	bounds = bslice_map_bounds(header);
	*info = (struct bslice_query_args){
		.size = info->size,
		.flags = info->flags,
		.type = handle->ops->type,
		.rights = header->rights,
		.len = header->len,
		.cap = header->cap,
		.array_id = header->array ? header->array->id : 0,
		.array_offset = header->offset,
		.map_start = bounds.start * PAGE_SIZE,
		.map_end = bounds.end * PAGE_SIZE,
		.page_offset = offset_in_page(header->offset),
	};
	mutex_unlock(&handle->lock);
	return handle->ops->describe ? handle->ops->describe(handle, info) : 0;
}

/* Copies the header as it is now. The caller must put its array, with the same @writer. */
int bslice_header_get(struct bslice_handle *handle, bool writer,
		      struct bslice_header *header)
{
	int err = mutex_lock_killable(&handle->lock);

	if (err)
		return err;
	*header = handle->header;
	if (writer && !(header->rights & BSLICE_RIGHT_WRITE))
		err = -EACCES;
	else
		bslice_array_get(header->array, writer);
	mutex_unlock(&handle->lock);
	return err;
}

/* Gets part of the window; @offset and @len are as in a span. */
int bslice_window_get(struct bslice_handle *handle, u64 offset, u64 len,
		      bool writer, struct bslice_operand *operand)
{
	struct bslice_header header;
	u64 limit;
	int err;

	err = bslice_header_get(handle, writer, &header);
	if (err)
		return err;
	limit = len == BSLICE_END ? header.len : header.cap;
	if (len == BSLICE_END)
		len = limit - offset;
	if (offset > limit || len > limit - offset) {
		bslice_array_put(header.array, writer);
		return -ERANGE;
	}
	*operand = bslice_range_operand(
		bslice_array_range(header.array, header.offset + offset, len));
	operand->writer = writer;
	return 0;
}

struct bslice_map_bounds bslice_map_bounds(const struct bslice_header *header)
{
	size_t head = offset_in_page(header->offset);
	struct bslice_map_bounds bounds = {};

	bounds.count = PFN_UP(head + header->cap);
	bounds.end = bounds.count;
	if (!header->array || header->rights & BSLICE_RIGHT_EDGES)
		return bounds;
	bounds.start = PFN_UP(head);
	if (header->offset + header->cap != header->array->size)
		bounds.end = max_t(pgoff_t, PFN_DOWN(head + header->cap),
				   bounds.start);
	return bounds;
}

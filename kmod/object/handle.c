// SPDX-License-Identifier: GPL-2.0-only
/* What all handles have in common: a lifetime, and a header under a lock. */
#include <linux/pfn.h>
#include <linux/slab.h>

#include "memory/array.h"
#include "object/handle.h"

/* Returns a handle with no object and an empty window, or an ERR_PTR(). */
struct bslice_handle *bslice_handle_alloc(const struct bslice_handle_ops *ops,
					  u32 rights)
{
	struct bslice_handle *handle = kzalloc(sizeof(*handle),
					       GFP_KERNEL_ACCOUNT);

	if (!handle)
		return ERR_PTR(-ENOMEM);
	handle->ops = ops;
	handle->header.rights = rights;
	mutex_init(&handle->lock);
	atomic_long_inc(&bslice_counters.handles);
	return handle;
}

void bslice_handle_put(struct bslice_handle *handle)
{
	bslice_array_put(handle->header.array,
			 handle->header.rights & BSLICE_RIGHT_WRITE);
	if (handle->ops->release)
		handle->ops->release(handle);
	kfree(handle);
	atomic_long_dec(&bslice_counters.handles);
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
		i_size_write(handle->inode, header->len);
	if (header->array == old.array && header->rights == old.rights)
		return;
	bslice_array_get(header->array, header->rights & BSLICE_RIGHT_WRITE);
	bslice_array_put(old.array, old.rights & BSLICE_RIGHT_WRITE);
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

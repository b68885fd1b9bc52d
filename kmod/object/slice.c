// SPDX-License-Identifier: GPL-2.0-only
/* Slice handles: making them, counting their files, and setting their len. */
#include <linux/seq_file.h>

#include "fops.h"
#include "memory/array.h"
#include "object/append.h"
#include "object/claim.h"
#include "object/slice.h"

static int open_locked(struct bslice_handle *handle, bool writing,
		       unsigned long *epoch)
{
	struct bslice_slice_state *slice = &handle->slice;
	int err;

	if (writing && !(handle->header.rights & BSLICE_RIGHT_WRITE))
		return -EACCES;
	/* A reader that kept only an O_PATH descriptor must not see the next use. */
	if (*epoch && *epoch != slice->reclaims + 1)
		return -ENXIO;
	err = bslice_slice_scrub(handle, handle->header.cap);
	if (err)
		return err;
	*epoch = slice->reclaims + 1;
	if (writing)
		slice->writable_files++;
	else
		slice->read_only_files++;
	return 0;
}

static int slice_open(struct bslice_handle *handle, bool writing,
		      unsigned long *epoch)
{
	int err = mutex_lock_killable(&handle->lock);

	if (err)
		return err;
	err = open_locked(handle, writing, epoch);
	mutex_unlock(&handle->lock);
	return err;
}

/* Read-only files that outlive the writable ones must not stand in the way of a freeze. */
static void slice_close(struct bslice_handle *handle, bool writing)
{
	struct bslice_header header;

	mutex_lock(&handle->lock);
	if (!writing) {
		handle->slice.read_only_files--;
		bslice_claim_recheck(handle);
	} else if (!--handle->slice.writable_files) {
		bslice_claim_end(handle);
		header = handle->header;
		header.rights &= ~BSLICE_RIGHT_WRITE;
		bslice_handle_set(handle, &header);
	}
	mutex_unlock(&handle->lock);
}

static struct bslice_handle *slice_derive(struct bslice_handle *handle,
					  const struct bslice_header *header)
{
	int err = bslice_slice_scrub(handle, header->offset + header->cap);

	return err ? ERR_PTR(err) : bslice_slice_handle(header);
}

static int slice_describe(struct bslice_handle *handle,
			  struct bslice_query_args *info)
{
	if (READ_ONCE(handle->slice.claimed))
		info->state = BSLICE_STATE_CLAIMED;
	return 0;
}

static void slice_show(struct bslice_handle *handle, struct seq_file *seq)
{
	if (READ_ONCE(handle->slice.claimed))
		seq_puts(seq, "bslice-state:\tclaimed\n");
}

static const struct bslice_handle_ops slice_ops = {
	.type = BSLICE_TYPE_SLICE,
	.name = "slice",
	.fops = &bslice_slice_fops,
	.write_rights = BSLICE_RIGHT_WRITE,
	.open = slice_open,
	.close = slice_close,
	.truncate = bslice_slice_truncate,
	.bytes_ready = bslice_handle_bytes_after,
	.release = bslice_claim_destroy,
	.derive = slice_derive,
	.describe = slice_describe,
	.show = slice_show,
	.get_bytes = bslice_window_get,
};

/* The handle takes its own reference to the array. */
struct bslice_handle *bslice_slice_handle(const struct bslice_header *header)
{
	struct bslice_handle *handle = bslice_handle_alloc(&slice_ops,
							   header->rights);

	if (IS_ERR(handle))
		return handle;
	bslice_claim_init(handle);
	handle->slice.writable_files = !!(header->rights & BSLICE_RIGHT_WRITE);
	handle->slice.read_only_files = !handle->slice.writable_files;
	/* A nil slice holds no array, and so keeps none from being freed or frozen. */
	if (header->cap)
		bslice_handle_set(handle, header);
	return handle;
}

struct bslice_handle *bslice_slice_make(u64 len, u64 cap)
{
	struct bslice_header header = { .len = len,
					.cap = cap,
					.rights = BSLICE_RIGHTS_ALL };
	struct bslice_handle *handle;

	if (len > cap)
		return ERR_PTR(-ERANGE);
	header.array = cap ? bslice_array_alloc(cap) : NULL;
	if (IS_ERR(header.array))
		return ERR_CAST(header.array);
	handle = bslice_slice_handle(&header);
	bslice_array_put(header.array, false);
	return handle;
}

struct bslice_handle *bslice_slice_clone(const struct bslice_range *src)
{
	struct bslice_header header = {
		.len = src->len,
		.cap = PAGE_ALIGN(src->len),
		.rights = BSLICE_RIGHTS_ALL,
	};
	struct bslice_handle *handle;
	struct bslice_range dst;
	int err;

	header.array = header.cap ? bslice_array_alloc_unfilled(header.cap) :
				    NULL;
	if (IS_ERR(header.array))
		return ERR_CAST(header.array);
	dst = bslice_array_range(header.array, 0, header.cap);
	err = bslice_range_copy(&dst, 0, src, header.len);
	if (!err)
		err = bslice_range_zero(&dst, header.len,
					header.cap - header.len);
	handle = err ? ERR_PTR(err) : bslice_slice_handle(&header);
	bslice_array_put(header.array, false);
	return handle;
}

int bslice_slice_set_len(struct bslice_handle *handle, u64 len)
{
	struct bslice_header header;
	int err;

	err = mutex_lock_killable(&handle->lock);
	if (err)
		return err;
	header = handle->header;
	header.len = len;
	if (len <= header.cap)
		bslice_handle_set(handle, &header);
	else
		err = -ERANGE;
	mutex_unlock(&handle->lock);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Slice handles: making them, counting their files, and setting their len. */
#include <linux/seq_file.h>

#include "fops.h"
#include "object/append.h"
#include "object/claim.h"
#include "object/slice.h"

static int open_locked(struct bslice_slice *slice, bool writing,
		       unsigned long *epoch)
{
	int err;

	if (writing && !(slice->header.rights & BSLICE_RIGHT_WRITE))
		return -EACCES;
	/* A reader that kept only an O_PATH descriptor must not see the next use. */
	if (*epoch && *epoch != slice->reclaims + 1)
		return -ENXIO;
	err = bslice_slice_scrub(slice, slice->header.cap);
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
	struct bslice_slice *slice = bslice_slice(handle);
	int err = mutex_lock_killable(&slice->lock);

	if (err)
		return err;
	err = open_locked(slice, writing, epoch);
	mutex_unlock(&slice->lock);
	return err;
}

/* Read-only files that outlive the writable ones must not stand in the way of a freeze. */
static void slice_close(struct bslice_handle *handle, bool writing)
{
	struct bslice_slice *slice = bslice_slice(handle);
	struct bslice_header header;

	mutex_lock(&slice->lock);
	if (!writing) {
		slice->read_only_files--;
		bslice_claim_recheck(slice);
	} else if (!--slice->writable_files) {
		bslice_claim_end(slice);
		header = slice->header;
		header.rights &= ~BSLICE_RIGHT_WRITE;
		bslice_slice_set(slice, &header);
	}
	mutex_unlock(&slice->lock);
}

static void slice_release(struct bslice_handle *handle)
{
	struct bslice_slice *slice = bslice_slice(handle);

	bslice_array_put(slice->header.array,
			 slice->header.rights & BSLICE_RIGHT_WRITE);
	bslice_claim_destroy(slice);
}

static struct bslice_header slice_header(struct bslice_handle *handle)
{
	/* Whoever peeks without the lock can do with a stale answer. */
	return data_race(bslice_slice(handle)->header);
}

/* The lock is held throughout, so that no new writer can slip past a freeze. */
static struct bslice_handle *slice_derive(struct bslice_handle *handle,
					  const struct bslice_cut *cut)
{
	struct bslice_slice *slice = bslice_slice(handle);
	struct bslice_handle *result;
	struct bslice_header header;
	int err;

	if (mutex_lock_killable(&slice->lock))
		return ERR_PTR(-EINTR);
	header = slice->header;
	err = bslice_header_cut(&header, cut);
	if (!err)
		err = bslice_slice_scrub(slice, header.offset + header.cap);
	result = err ? ERR_PTR(err) : bslice_slice_handle(&header);
	mutex_unlock(&slice->lock);
	return result;
}

static int slice_describe(struct bslice_handle *handle,
			  struct bslice_query_args *info)
{
	struct bslice_slice *slice = bslice_slice(handle);

	if (mutex_lock_killable(&slice->lock))
		return -EINTR;
	bslice_header_describe(&slice->header, info);
	if (slice->claimed)
		info->state = BSLICE_STATE_CLAIMED;
	mutex_unlock(&slice->lock);
	return 0;
}

static void slice_show(struct bslice_handle *handle, struct seq_file *seq)
{
	if (READ_ONCE(bslice_slice(handle)->claimed))
		seq_puts(seq, "bslice-state:\tclaimed\n");
}

/* Copies the header as it is now. The caller must put its array, with the same @writer. */
int bslice_slice_get(struct bslice_slice *slice, bool writer,
		     struct bslice_header *header)
{
	int err = mutex_lock_killable(&slice->lock);

	if (err)
		return err;
	*header = slice->header;
	if (writer && !(header->rights & BSLICE_RIGHT_WRITE))
		err = -EACCES;
	else
		bslice_array_get(header->array, writer);
	mutex_unlock(&slice->lock);
	return err;
}

static int slice_get_bytes(struct bslice_handle *handle, u64 offset, u64 len,
			   bool writer, struct bslice_operand *operand)
{
	struct bslice_header header;
	int err = bslice_slice_get(bslice_slice(handle), writer, &header);

	if (err)
		return err;
	*operand = (struct bslice_operand){ .rights = BSLICE_RIGHT_EDGES,
					    .writer = writer };
	err = bslice_header_span(&header, offset, len, &operand->range);
	if (err)
		bslice_array_put(header.array, writer);
	return err;
}

static const struct bslice_handle_ops slice_ops = {
	.type = BSLICE_TYPE_SLICE,
	.name = "slice",
	.extra = sizeof(struct bslice_slice) - sizeof(struct bslice_handle),
	.fops = &bslice_slice_fops,
	.write_rights = BSLICE_RIGHT_WRITE,
	.open = slice_open,
	.close = slice_close,
	.truncate = bslice_slice_truncate,
	.bytes_ready = bslice_handle_bytes_after,
	.release = slice_release,
	.header = slice_header,
	.derive = slice_derive,
	.describe = slice_describe,
	.show = slice_show,
	.get_bytes = slice_get_bytes,
};

/* The handle takes its own reference to the array. */
struct bslice_handle *bslice_slice_handle(const struct bslice_header *header)
{
	struct bslice_handle *handle = bslice_handle_alloc(&slice_ops,
							   header->rights);
	struct bslice_slice *slice = bslice_slice(handle);

	if (IS_ERR(handle))
		return handle;
	mutex_init(&slice->lock);
	bslice_claim_init(slice);
	slice->header.rights = header->rights;
	slice->writable_files = !!(header->rights & BSLICE_RIGHT_WRITE);
	slice->read_only_files = !slice->writable_files;
	/* A nil slice holds no array, and so keeps none from being freed or frozen. */
	if (header->cap)
		bslice_slice_set(slice, header);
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

int bslice_slice_set_len(struct bslice_slice *slice, u64 len)
{
	struct bslice_header header;
	int err;

	err = mutex_lock_killable(&slice->lock);
	if (err)
		return err;
	header = slice->header;
	header.len = len;
	if (len <= header.cap)
		bslice_slice_set(slice, &header);
	else
		err = -ERANGE;
	mutex_unlock(&slice->lock);
	return err;
}

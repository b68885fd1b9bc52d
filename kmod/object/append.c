// SPDX-License-Identifier: GPL-2.0-only
/* Writing, truncating and growing slices. Each happens whole or not at all. */
#include <linux/cred.h>
#include <linux/uaccess.h>

#include "memory/pins.h"
#include "object/append.h"
#include "trace.h"

/* A change to a locked slice, which nobody sees until it is committed. */
struct change {
	struct bslice_header header;
	enum {
		FITS,
		EXTENDED,
		MOVED
	} how;
	struct bslice_extension extension;
};

/* The rule of Go 1.8. */
static u64 grown_cap(const struct bslice_header *header, u64 needed)
{
	u64 cap = header->cap;

	if (needed > 2 * cap)
		cap = needed;
	else if (header->len < 1024)
		cap *= 2;
	while (cap < needed)
		cap += cap / 4;
	return min_t(u64, PAGE_ALIGN(cap), BSLICE_LEN_MAX);
}

/*
 * An array can grow in place if this handle alone holds it, and all of it. A new
 * reference could come only from the handle, which is locked.
 */
static bool can_extend(const struct bslice_header *header)
{
	struct bslice_array *array = header->array;

	return array && header->cap == array->size &&
	       !bslice_array_shared(array) &&
	       uid_eq(array->user, current_uid()) &&
	       !bslice_array_pinned(array);
}

static struct bslice_range window_of(const struct bslice_header *header)
{
	return bslice_array_range(header->array, header->offset, header->cap);
}

static int extend_array(struct change *change, u64 cap)
{
	int err = bslice_array_extend(change->header.array, cap,
				      &change->extension);

	if (err)
		return err;
	change->how = EXTENDED;
	change->header.cap = cap;
	return 0;
}

/*
 * A move leaves behind whatever lay past len, so an extension has to clear that.
 * This comes last, so that a write that fails has not done it.
 */
static int clear_old_tail(struct change *change)
{
	u64 len = change->header.len,
	    old_end = PAGE_ALIGN(change->extension.size);
	struct bslice_range all = window_of(&change->header);

	return len < old_end ? bslice_range_zero(&all, len, old_end - len) : 0;
}

static int move_to_new_array(struct change *change, u64 cap)
{
	struct bslice_header *header = &change->header;
	struct bslice_array *array = bslice_array_alloc(cap);
	struct bslice_range from = window_of(header), to;

	if (IS_ERR(array))
		return PTR_ERR(array);
	change->how = MOVED;
	header->array = array;
	header->offset = 0;
	header->cap = cap;
	to = window_of(header);
	return bslice_range_copy(&to, 0, &from, header->len);
}

static int check_room(const struct bslice_header *header, u64 pos, u64 len)
{
	if (!(header->rights & BSLICE_RIGHT_WRITE))
		return -EACCES;
	if (pos > BSLICE_LEN_MAX || len > BSLICE_LEN_MAX - pos)
		return -EFBIG;
	if (pos + len > header->cap && !(header->rights & BSLICE_RIGHT_GROW))
		return -ENOSPC;
	return 0;
}

/* Makes room for @len bytes at @pos. end_change() must follow, whatever the result. */
static int begin_change(struct bslice_slice *slice, struct change *change,
			u64 pos, u64 len)
{
	struct bslice_header *header = &change->header;
	u64 cap;
	int err;

	lockdep_assert_held(&slice->lock);
	*change = (struct change){ .header = slice->header, .how = FITS };
	err = check_room(header, pos, len);
	if (err || pos + len <= header->cap)
		return err;
	cap = grown_cap(header, pos + len);
	if (can_extend(header))
		return extend_array(change, cap);
	return move_to_new_array(change, cap);
}

/* Where the page that holds the byte before @len ends, within the window. */
static u64 page_end(const struct bslice_header *header, u64 len)
{
	return min(PAGE_ALIGN(header->offset + len) - header->offset,
		   header->cap);
}

/*
 * As in any file, a mapping of the last page shows zeroes past the end. What was cut
 * off stays for the slice's aliases, and goes only when len grows back into its page.
 */
static int hide_truncated(struct bslice_slice *slice,
			  const struct bslice_header *header)
{
	u64 end = min(page_end(header, header->len), slice->stale_end);
	struct bslice_range all = window_of(header);

	if (header->len >= end ||
	    header->len <= page_end(header, slice->header.len))
		return 0;
	return bslice_range_zero(&all, header->len, end - header->len);
}

static int end_change(struct bslice_slice *slice, struct change *change,
		      int err)
{
	struct bslice_array *array = change->header.array;

	if (!err && change->how == FITS && slice->stale_end)
		err = hide_truncated(slice, &change->header);
	if (!err && change->how == EXTENDED)
		err = clear_old_tail(change);
	if (!err && change->how != FITS) {
		trace_bslice_grow(array->id, slice->header.cap, array->size,
				  change->how == MOVED);
		/* Growth leaves only zeroes past len. */
		slice->reused = false;
		slice->stale_end = 0;
	}
	if (!err)
		bslice_slice_set(slice, &change->header);
	if (change->how == EXTENDED && err)
		bslice_array_undo_extension(array, &change->extension);
	else if (change->how == EXTENDED)
		bslice_array_commit_extension(array, &change->extension);
	else if (change->how == MOVED)
		bslice_array_put(array, false);
	return err;
}

/* Fails with -EFAULT, and does not wait, if a page of user memory is absent. */
static int store_bytes(struct bslice_header *header, u64 pos,
		       const struct bslice_range *src)
{
	struct bslice_range dst = window_of(header);
	int err;

	pagefault_disable();
	err = bslice_range_copy(&dst, pos, src, src->len);
	pagefault_enable();
	if (!err && pos > header->len)
		err = bslice_range_zero(&dst, header->len, pos - header->len);
	header->len = max(header->len, pos + src->len);
	return err;
}

/*
 * Growth is too costly to undo for one absent page, so it waits until the source
 * has been faulted in. What cannot succeed anyway is refused before that.
 */
static int defer_growth(const struct bslice_header *header, u64 pos, u64 len)
{
	int err = check_room(header, pos, len);

	if (err || pos + len <= PAGE_ALIGN(header->cap))
		return err;
	err = bslice_could_afford(pos + len - PAGE_ALIGN(header->cap));
	return err ? err : -EFAULT;
}

static int write_locked(struct bslice_slice *slice, u64 pos,
			const struct bslice_range *src)
{
	struct change change;
	int err;

	err = begin_change(slice, &change, pos, src->len);
	if (!err)
		err = store_bytes(&change.header, pos, src);
	return end_change(slice, &change, err);
}

static int try_write(struct bslice_slice *slice, u64 *pos,
		     const struct bslice_range *src, bool present)
{
	u64 at;
	int err;

	err = mutex_lock_killable(&slice->lock);
	if (err)
		return err;
	at = *pos == BSLICE_END ? slice->header.len : *pos;
	if (!present)
		err = defer_growth(&slice->header, at, src->len);
	if (!err)
		err = write_locked(slice, at, src);
	mutex_unlock(&slice->lock);
	if (!err)
		*pos = at + src->len;
	return err;
}

/*
 * Writes all of @src at *@pos, or at len if that is BSLICE_END, and sets *@pos
 * to where it ends. @src may be replaced by a copy.
 */
int bslice_slice_write(struct bslice_slice *slice, u64 *pos,
		       struct bslice_operand *src)
{
	unsigned int tries = 0;
	int err;

	do {
		err = try_write(slice, pos, &src->range,
				tries || !src->range.is_user);
		if (err != -EFAULT)
			break;
		err = bslice_operands_fetch(src, 1, &tries);
	} while (!err);
	return err;
}

int bslice_slice_reserve(struct bslice_slice *slice, u64 room)
{
	struct change change;
	int err;

	err = mutex_lock_killable(&slice->lock);
	if (err)
		return err;
	err = begin_change(slice, &change, slice->header.len, room);
	err = end_change(slice, &change, err);
	mutex_unlock(&slice->lock);
	return err;
}

static int resize_window(struct change *change, u64 len)
{
	struct bslice_header *header = &change->header;
	u64 start = min(header->len, len), end = len;
	struct bslice_range all = window_of(header);

	if (len < header->len)
		end = page_end(header, len);
	/* What growth added is zero already. */
	if (change->how == EXTENDED)
		end = min(end, PAGE_ALIGN(change->extension.size));
	header->len = len;
	return change->how == MOVED ?
		       0 :
		       bslice_range_zero(&all, start, end - start);
}

int bslice_slice_truncate(struct bslice_handle *handle, u64 len)
{
	struct bslice_slice *slice = bslice_slice(handle);
	struct change change;
	int err;

	err = mutex_lock_killable(&slice->lock);
	if (err)
		return err;
	err = begin_change(slice, &change, 0, len);
	if (!err && len < slice->header.len)
		slice->stale_end =
			max(slice->stale_end,
			    page_end(&slice->header, slice->header.len));
	if (!err)
		err = resize_window(&change, len);
	err = end_change(slice, &change, err);
	mutex_unlock(&slice->lock);
	return err;
}

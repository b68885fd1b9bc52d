// SPDX-License-Identifier: GPL-2.0-only
/* What handlers share: resolving spans, replying, and returning new descriptors. */
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "file/open.h"
#include "ioctl/call.h"
#include "object/string_handle.h"

/* This can fail, so a handler must reply before any change that it cannot undo. */
int bslice_call_reply(struct bslice_call *call)
{
	return copy_to_user(call->user_args, call->args, call->size) ? -EFAULT :
								       0;
}

/*
 * Has a timed wait start again, with the same end, unless a signal handler runs. A
 * restart block could outlive the module, so the end is kept in the caller's struct,
 * as select() does. @resume is that field.
 */
int bslice_call_suspend(struct bslice_call *call, ktime_t expires, u64 *resume)
{
	*resume = expires;
	if ((void *)(resume + 1) > call->args + call->size ||
	    bslice_call_reply(call))
		return -EINTR;
	return -ERESTARTNOHAND;
}

int bslice_call_resume(struct bslice_call *call, ktime_t *expires, u64 *resume)
{
	*expires = min_t(u64, *resume, KTIME_MAX);
	*resume = 0;
	return bslice_call_reply(call);
}

static int reserve_descriptor(struct bslice_call *call,
			      struct bslice_handle *handle)
{
	int fd = get_unused_fd_flags(call->flags & BSLICE_INHERIT ? 0 :
								    O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = bslice_file_alloc(handle);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	call->result_fd = fd;
	call->result = file;
	return 0;
}

/* Makes @handle the call's result. Uses up the reference, or passes on an ERR_PTR(). */
int bslice_call_return(struct bslice_call *call, struct bslice_handle *handle)
{
	int err;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	err = reserve_descriptor(call, handle);
	if (err)
		bslice_handle_put(handle);
	return err;
}

/* The same for a string. */
int bslice_call_return_string(struct bslice_call *call,
			      struct bslice_string *string, u32 rights)
{
	return bslice_call_return(call, bslice_string_handle(string, rights));
}

static int memory_span_get(const struct bslice_span *span,
			   struct bslice_operand *operand)
{
	void __user *start = u64_to_user_ptr(span->offset);

	if (span->fd)
		return -EOPNOTSUPP;
	if (span->len > BSLICE_LEN_MAX)
		return -EFBIG;
	if (span->len && !access_ok(start, span->len))
		return -EFAULT;
	*operand = bslice_range_operand(bslice_user_range(start, span->len));
	return 0;
}

int bslice_span_get(const struct bslice_span *span, bool writer,
		    struct bslice_operand *operand)
{
	struct bslice_handle *handle;
	struct file *file;
	int err = -EBADFD;

	if (span->type == BSLICE_SPAN_MEMORY)
		return memory_span_get(span, operand);
	if (span->type != BSLICE_SPAN_FD)
		return -EOPNOTSUPP;
	file = fget(span->fd);
	if (!file)
		return -EBADF;
	handle = bslice_file_handle(file);
	if (handle && writer && bslice_file_restricted(file))
		err = -EACCES;
	else if (handle && handle->ops->get_bytes)
		err = handle->ops->get_bytes(handle, span->offset, span->len,
					     writer, operand);
	fput(file);
	return err;
}

static int grow_gather(struct bslice_gather *gather)
{
	struct bslice_operand *parts;

	parts = kvmalloc_array(2 * gather->room, sizeof(*parts), BSLICE_GFP);
	if (!parts)
		return -ENOMEM;
	memcpy(parts, gather->parts, gather->count * sizeof(*parts));
	if (gather->parts != gather->few)
		kvfree(gather->parts);
	gather->parts = parts;
	gather->room = 2 * gather->room;
	return 0;
}

/* A span with no bytes is checked, and left out. */
int bslice_gather_add(struct bslice_gather *gather,
		      const struct bslice_span *span)
{
	int err = gather->count == gather->room ? grow_gather(gather) : 0;
	struct bslice_operand *part = &gather->parts[gather->count];

	if (!err)
		err = bslice_span_get(span, false, part);
	if (err)
		return err;
	gather->len += part->range.len;
	if (part->range.len)
		gather->count++;
	else
		bslice_operand_put(part);
	return 0;
}

void bslice_gather_put(struct bslice_gather *gather)
{
	while (gather->count)
		bslice_operand_put(&gather->parts[--gather->count]);
	if (gather->parts != gather->few)
		kvfree(gather->parts);
}

int bslice_span_cursor(const struct bslice_span *span,
		       struct bslice_text_cursor *cursor)
{
	struct bslice_operand src;
	int err;

	err = bslice_span_get(span, false, &src);
	if (err)
		return err;
	err = bslice_cursor_open(cursor, &src);
	bslice_operand_put(&src);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Calls that make, fill and freeze slices. */
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "object/append.h"
#include "object/claim.h"
#include "object/freeze.h"
#include "object/slice.h"
#include "object/string_handle.h"
#include "text/builder.h"
#include "trace.h"

int bslice_ioctl_make(struct bslice_call *call)
{
	struct bslice_make_args *args = call->args;

	return bslice_call_return(call,
				  bslice_slice_make(args->len, args->cap));
}

int bslice_ioctl_bytes(struct bslice_call *call)
{
	struct bslice_bytes_args *args = call->args;
	struct bslice_operand src;
	int err;

	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	err = bslice_call_return(call, bslice_slice_clone(&src.range));
	bslice_operand_put(&src);
	return err;
}

int bslice_ioctl_set_len(struct bslice_call *call)
{
	struct bslice_set_len_args *args = call->args;

	return bslice_slice_set_len(bslice_slice(call->handle), args->len);
}

int bslice_ioctl_append(struct bslice_call *call)
{
	struct bslice_append_args *args = call->args;
	struct bslice_operand src;
	u64 pos = BSLICE_END;
	int err;

	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	err = bslice_slice_write(bslice_slice(call->handle), &pos, &src);
	bslice_operand_put(&src);
	return err;
}

int bslice_ioctl_reserve(struct bslice_call *call)
{
	struct bslice_reserve_args *args = call->args;

	return bslice_slice_reserve(bslice_slice(call->handle), args->room);
}

int bslice_ioctl_copy(struct bslice_call *call)
{
	struct bslice_copy_args *args = call->args;
	struct bslice_operand src, dst;
	int err;

	err = call->handle->ops->get_bytes(call->handle, args->offset,
					   args->len, true, &dst);
	if (err)
		return err;
	err = bslice_span_get(&args->src, false, &src);
	if (!err) {
		args->copied = min(dst.range.len, src.range.len);
		err = bslice_range_copy(&dst.range, 0, &src.range,
					args->copied);
		bslice_operand_put(&src);
	}
	bslice_operand_put(&dst);
	if (err)
		return err;
	return bslice_call_reply(call);
}

static int freeze_by_copy(struct bslice_call *call,
			  struct bslice_handle *result)
{
	struct bslice_freeze_args *args = call->args;
	struct bslice_string *string;
	struct bslice_operand src;
	int err;

	args->copied = 1;
	err = bslice_call_reply(call);
	if (err)
		return err;
	err = bslice_contents_get(call->handle, &src);
	if (err)
		return err;
	string = bslice_string_copy(&src);
	bslice_operand_put(&src);
	if (IS_ERR(string))
		return PTR_ERR(string);
	bslice_string_handle_fill(result, string, call->handle->rights);
	return 0;
}

int bslice_ioctl_freeze(struct bslice_call *call)
{
	struct bslice_handle *result = bslice_string_handle_alloc();
	struct bslice_freeze_args *args = call->args;
	int err;

	bslice_handle_inherit_name(result, call->handle);
	/* A freeze cannot be undone, so all else that can fail comes first. */
	err = bslice_call_return(call, result);
	if (err)
		return err;
	args->copied = 0;
	err = bslice_call_reply(call);
	if (err)
		return err;

	err = bslice_slice_freeze(bslice_slice(call->handle), result,
				  args->flags & BSLICE_FREEZE_CLAIM);
	if (err == -EBUSY && args->flags & BSLICE_FREEZE_OR_COPY)
		err = freeze_by_copy(call, result);
	if (!err)
		trace_bslice_freeze(result->string->id, result->string->len,
				    args->copied);
	return err;
}

int bslice_ioctl_reclaim(struct bslice_call *call)
{
	return bslice_slice_reclaim(bslice_slice(call->handle));
}

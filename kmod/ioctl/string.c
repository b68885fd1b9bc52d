// SPDX-License-Identifier: GPL-2.0-only
/* Calls that make strings from bytes. */
#include <linux/file.h>
#include <linux/uaccess.h>

#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "text/adopt.h"
#include "text/builder.h"

int bslice_ioctl_string(struct bslice_call *call)
{
	struct bslice_string_args *args = call->args;
	struct bslice_string *string;
	struct bslice_operand src;
	int err;

	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	if (args->flags & BSLICE_STRING_CLONE)
		string = bslice_string_copy(&src);
	else
		string = bslice_string_from(&src);
	bslice_operand_put(&src);
	return bslice_call_return_string(call, string, src.rights);
}

int bslice_ioctl_concat(struct bslice_call *call)
{
	struct bslice_concat_args *args = call->args;
	const struct bslice_span __user *spans = u64_to_user_ptr(args->parts);
	struct bslice_gather all;
	struct bslice_span span;
	int i, err = 0;

	if (args->count > BSLICE_CONCAT_MAX)
		return -E2BIG;
	bslice_gather_init(&all);
	for (i = 0; i < args->count && !err; i++)
		err = copy_from_user(&span, &spans[i], sizeof(span)) ?
			      -EFAULT :
			      bslice_gather_add(&all, &span);
	if (!err && all.count == 1)
		err = bslice_call_return_string(
			call, bslice_string_from(all.parts), all.parts->rights);
	else if (!err)
		err = bslice_call_return_string(
			call, bslice_string_join(all.parts, all.count, all.len),
			BSLICE_RIGHT_EDGES);
	bslice_gather_put(&all);
	return err;
}

int bslice_ioctl_adopt(struct bslice_call *call)
{
	struct bslice_adopt_args *args = call->args;
	struct bslice_string *string;
	struct file *memfd;

	if (args->reserved)
		return -EOPNOTSUPP;
	memfd = fget(args->memfd);
	if (!memfd)
		return -EBADF;
	string = bslice_string_adopt(memfd);
	fput(memfd);
	return bslice_call_return_string(call, string, BSLICE_RIGHT_EDGES);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Calls that make strings from bytes. */
#include <linux/file.h>
#include <linux/slab.h>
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

/* Gets the parts that have any bytes. On failure too, *@count of them are held. */
static int get_concat_parts(const struct bslice_concat_args *args,
			    struct bslice_operand *parts, size_t *count,
			    u64 *len)
{
	const struct bslice_span __user *spans = u64_to_user_ptr(args->parts);
	size_t i;

	for (i = 0; i < args->count; i++) {
		struct bslice_operand *part = &parts[*count];
		struct bslice_span span;
		int err;

		if (copy_from_user(&span, &spans[i], sizeof(span)))
			return -EFAULT;
		err = bslice_span_get(&span, false, part);
		if (err)
			return err;
		*len += part->range.len;
		if (part->range.len)
			++*count;
		else
			bslice_operand_put(part);
	}
	return 0;
}

int bslice_ioctl_concat(struct bslice_call *call)
{
	struct bslice_concat_args *args = call->args;
	struct bslice_operand *parts;
	size_t count = 0;
	u64 len = 0;
	int err;

	if (args->count > BSLICE_CONCAT_MAX)
		return -E2BIG;
	parts = kvmalloc_array(args->count, sizeof(*parts), BSLICE_GFP);
	if (!parts)
		return -ENOMEM;

	err = get_concat_parts(args, parts, &count, &len);
	if (!err && count == 1)
		err = bslice_call_return_string(call, bslice_string_from(parts),
						parts->rights);
	else if (!err)
		err = bslice_call_return_string(
			call, bslice_string_join(parts, count, len),
			BSLICE_RIGHT_EDGES);

	while (count)
		bslice_operand_put(&parts[--count]);
	kvfree(parts);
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

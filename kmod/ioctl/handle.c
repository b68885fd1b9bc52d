// SPDX-License-Identifier: GPL-2.0-only
/* Calls that work on a handle of any type. */
#include <linux/uaccess.h>

#include "file/open.h"
#include "ioctl/call.h"
#include "ioctl/handlers.h"

int bslice_ioctl_version(struct bslice_call *call)
{
	struct bslice_version_args *args = call->args;

	args->abi = BSLICE_ABI_VERSION;
	return bslice_call_reply(call);
}

int bslice_ioctl_query(struct bslice_call *call)
{
	struct bslice_query_args *args = call->args;
	int err = bslice_handle_describe(call->handle, args);

	if (err)
		return err;
	args->rights &= bslice_file_rights(call->file);
	return bslice_call_reply(call);
}

int bslice_ioctl_reslice(struct bslice_call *call)
{
	struct bslice_reslice_args *args = call->args;
	struct bslice_cut cut = {
		.lo = args->lo,
		.hi = args->hi,
		.max = args->max,
		.rights = args->rights,
		.same_rights = args->flags & BSLICE_RESLICE_SAME_RIGHTS,
		.allowed = bslice_file_rights(call->file),
	};

	if (args->reserved ||
	    cut.rights & ~(cut.same_rights ? 0 : BSLICE_RIGHTS_ALL))
		return -EOPNOTSUPP;
	return bslice_call_return(call, bslice_handle_cut(call->handle, &cut));
}

int bslice_ioctl_set_name(struct bslice_call *call)
{
	struct bslice_set_name_args *args = call->args;
	size_t len = 0;

	/* The name goes into paths and into /proc files that are split at spaces. */
	while (len < BSLICE_NAME_MAX && args->name[len] > ' ' &&
	       args->name[len] <= '~' && args->name[len] != '/')
		len++;
	if (memchr_inv(args->name + len, 0, sizeof(args->name) - len))
		return -EINVAL;
	bslice_handle_set_name(call->handle, args->name);
	return 0;
}

/* The VFS answers this itself only for regular files, and from 6.16 not for ours. */
int bslice_ioctl_fionread(struct bslice_call *call)
{
	struct bslice_handle *handle = call->handle;
	s64 ready;

	if (!handle->ops->bytes_ready)
		return -ENOTTY;
	ready = handle->ops->bytes_ready(handle, READ_ONCE(call->file->f_pos));
	if (ready < 0)
		return ready;
	return put_user(min_t(s64, ready, INT_MAX),
			(int __user *)call->user_args);
}

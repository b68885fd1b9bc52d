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

/* The lock is held throughout, so that no new writer can slip past a freeze. */
static struct bslice_handle *reslice_locked(struct bslice_call *call)
{
	const struct bslice_reslice_args *args = call->args;
	struct bslice_handle *handle = call->handle;
	struct bslice_header header = handle->header;
	u64 hi = args->hi == BSLICE_END ? header.len : args->hi;
	u64 max = args->max == BSLICE_END ? header.cap : args->max;

	lockdep_assert_held(&handle->lock);
	header.rights &= bslice_file_rights(call->file);
	if (args->lo > hi || hi > max || max > header.cap)
		return ERR_PTR(-ERANGE);
	if (args->rights & ~header.rights)
		return ERR_PTR(-EACCES);
	if (!(args->flags & BSLICE_RESLICE_SAME_RIGHTS))
		header.rights = args->rights;
	header.offset += args->lo;
	header.len = hi - args->lo;
	header.cap = max - args->lo;
	return handle->ops->derive(handle, &header);
}

int bslice_ioctl_reslice(struct bslice_call *call)
{
	struct bslice_reslice_args *args = call->args;
	bool same_rights = args->flags & BSLICE_RESLICE_SAME_RIGHTS;
	struct bslice_handle *result;
	int err;

	if (args->reserved ||
	    args->rights & ~(same_rights ? 0 : BSLICE_RIGHTS_ALL))
		return -EOPNOTSUPP;
	err = mutex_lock_killable(&call->handle->lock);
	if (err)
		return err;
	result = reslice_locked(call);
	mutex_unlock(&call->handle->lock);
	bslice_handle_inherit_name(result, call->handle);
	return bslice_call_return(call, result);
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

// SPDX-License-Identifier: GPL-2.0-only
/* The table of ioctls, and the checks and copying that all of them share. */
#include <linux/ioctl.h>
#include <linux/types.h>

/* A hole in a struct of the ABI fails the build. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include <linux/bslice.h>
#pragma GCC diagnostic pop

#include <asm/ioctls.h>
#include <linux/file.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "file/open.h"
#include "ioctl/call.h"
#include "ioctl/dispatch.h"
#include "ioctl/handlers.h"

/* Room for the struct of any call. */
union any_args {
	struct {
		u32 size;
		u32 flags;
	};
	u64 words[16];
};

struct ioctl_op {
	int (*handler)(struct bslice_call *call);
	/* The size of the struct today, and when it was first released. */
	u32 size;
	u32 min_size;
	u32 flags;
	/* A bit for each type that this handle may have, and perhaps CHANGES and ALLOCATES. */
	u32 types;
};

/* The call changes the handle, so a restricted file is refused. No type uses bit 0. */
#define CHANGES BIT(0)
/* The call can take memory that no channel bounds, so a send-only handle is refused. */
#define ALLOCATES BIT(31)
#define ANY_HANDLE (~(u32)(CHANGES | ALLOCATES))
#define ANY (ANY_HANDLE | ALLOCATES)
#define SLICE BIT(BSLICE_TYPE_SLICE)
#define TABLE BIT(BSLICE_TYPE_TABLE)
#define RECEIVER BIT(BSLICE_TYPE_RECEIVER)
#define SENDER BIT(BSLICE_TYPE_SENDER)

#define UTF16 (BSLICE_UTF16LE | BSLICE_UTF16BE)

/* @last is the last field of the struct as first released. It must never change. */
/* clang-format off */
#define OP(cmd, name, last, this_types, known_flags)				\
	[_IOC_NR(BSLICE_IOC_##cmd)] = {						\
		.handler = bslice_ioctl_##name,					\
		.size = sizeof(struct bslice_##name##_args) +			\
			BUILD_BUG_ON_ZERO(sizeof(struct bslice_##name##_args) >	\
					  sizeof(union any_args)),		\
		.min_size = offsetofend(struct bslice_##name##_args, last),	\
		.flags = (known_flags),						\
		.types = (this_types),						\
	}

static const struct ioctl_op ops[] = {
	OP(VERSION, version, abi, ANY_HANDLE, 0),
	OP(QUERY, query, facts, ANY_HANDLE, BSLICE_QUERY_NO_FACTS | BSLICE_QUERY_NOWAIT),
	OP(MAKE, make, cap, ANY, BSLICE_INHERIT),
	OP(RESLICE, reslice, reserved, ANY_HANDLE, BSLICE_INHERIT | BSLICE_RESLICE_SAME_RIGHTS),
	OP(SET_LEN, set_len, len, SLICE | CHANGES, 0),
	OP(APPEND, append, src, SLICE | CHANGES, 0),
	OP(RESERVE, reserve, room, SLICE | CHANGES, 0),
	OP(COPY, copy, copied, SLICE | CHANGES, 0),
	OP(SCAN, scan, facts, ANY, 0),
	OP(STRING, string, src, ANY, BSLICE_INHERIT | BSLICE_STRING_CLONE),
	OP(BYTES, bytes, src, ANY, BSLICE_INHERIT),
	OP(FREEZE, freeze, copied, SLICE | CHANGES,
	   BSLICE_INHERIT | BSLICE_FREEZE_OR_COPY | BSLICE_FREEZE_CLAIM),
	OP(ADOPT, adopt, reserved, ANY, BSLICE_INHERIT),
	OP(CONCAT, concat, count, ANY, BSLICE_INHERIT),
	OP(REPAIR, repair, src, ANY, BSLICE_INHERIT | BSLICE_REPAIR_MAXIMAL),
	OP(RUNE_AT, rune_at, width, ANY, 0),
	OP(RUNE_SLICE, rune_slice, step, ANY,
	   BSLICE_INHERIT | BSLICE_RUNE_SLICE_NO_START | BSLICE_RUNE_SLICE_NO_STOP),
	OP(DECODE, decode, misfit, ANY, UTF16 | BSLICE_DECODE_MEASURE),
	OP(ENCODE, encode, misfit, ANY, BSLICE_INHERIT | UTF16 | BSLICE_ENCODE_STRICT),
	OP(COPY_RUNES, copy_runes, misfit, ANY, 0),
	OP(COMPARE, compare, order, ANY, 0),
	OP(HASH, hash, hash, ANY, 0),
	OP(MAKE_TABLE, make_table, flags, ANY, BSLICE_INHERIT),
	OP(INTERN, intern, id, TABLE,
	   BSLICE_INHERIT | BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_LOOKUP | BSLICE_INTERN_NO_FD),
	OP(SET_NAME, set_name, name, ANY_HANDLE | CHANGES, 0),
	OP(RUNE_INDEX, rune_index, start, ANY, 0),
	OP(RECLAIM, reclaim, flags, SLICE | CHANGES, 0),
	OP(MAKE_CHANNEL, make_channel, max_len, ANY,
	   BSLICE_INHERIT | BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES),
	OP(MAKE_SENDER, make_sender, badge, RECEIVER, BSLICE_INHERIT | BSLICE_SEND_ONLY),
	OP(CHANNEL_INFO, channel_info, queued, RECEIVER | SENDER, 0),
	OP(SEND, send, first_invalid, SENDER, BSLICE_NOWAIT),
	OP(WAIT, wait, timeout_ns, RECEIVER | SENDER, BSLICE_NOWAIT),
	OP(NOTIFY, notify, flags, RECEIVER | SENDER, 0),
	OP(TAKE, take, position, RECEIVER, BSLICE_INHERIT),
	OP(SET_OPTION, set_option, value, RECEIVER, 0),
	OP(MAKE_LANE, make_lane, max_len, SENDER, BSLICE_INHERIT),
	OP(CUT_OFF, cut_off, badge, RECEIVER, 0),
};
/* clang-format on */

/* Fields that an older caller lacks are zeroed here, and left out of the reply. */
static int copy_args(const struct ioctl_op *op, struct bslice_call *call)
{
	u32 size;

	if (get_user(size, (u32 __user *)call->user_args))
		return -EFAULT;
	if (size < op->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	call->size = min(size, op->size);
	return copy_struct_from_user(call->args, op->size, call->user_args,
				     size);
}

static int finish_call(struct bslice_call *call, int ret)
{
	if (!call->result)
		return ret;
	if (ret) {
		put_unused_fd(call->result_fd);
		fput(call->result);
		return ret;
	}
	fd_install(call->result_fd, call->result);
	return call->result_fd;
}

long bslice_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	unsigned int nr = cmd - _IO(BSLICE_IOCTL_MAGIC, 0);
	union any_args args;
	struct bslice_call call = {
		.file = file,
		.handle = file->private_data,
		.args = &args,
		.user_args = (void __user *)arg,
	};
	const struct ioctl_op *op;
	int err;

	if (cmd == FIONREAD)
		return bslice_ioctl_fionread(&call);
	if (nr >= ARRAY_SIZE(ops))
		return -ENOTTY;
	op = &ops[array_index_nospec(nr, ARRAY_SIZE(ops))];
	err = copy_args(op, &call);
	if (err)
		return err;
	if (args.flags & ~op->flags)
		return -EOPNOTSUPP;
	if (!(op->types & BIT(call.handle->ops->type)))
		return -EBADFD;
	if ((op->types & CHANGES && bslice_file_restricted(file)) ||
	    (op->types & ALLOCATES && call.handle->send_only))
		return -EACCES;
	call.flags = args.flags;
	return finish_call(&call, op->handler(&call));
}

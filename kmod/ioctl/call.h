/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_IOCTL_CALL_H
#define BSLICE_IOCTL_CALL_H

#include "object/handle.h"
#include "text/cursor.h"

/* One ioctl. By the time its handler runs, size, flags and type are checked. */
struct bslice_call {
	struct file *file;
	struct bslice_handle *handle;
	/* The kernel's copy of the call's struct. */
	void *args;
	void __user *user_args;
	/* The bytes of the struct that both the caller and the module have. */
	size_t size;
	u32 flags;
	/* The new handle's file, which is installed only if the call succeeds. */
	struct file *result;
	int result_fd;
};

/* The resolved spans of a text in several parts. A few need no allocation. */
struct bslice_gather {
	struct bslice_operand *parts;
	size_t count, room;
	u64 len;
	struct bslice_operand few[8];
};

static inline void bslice_gather_init(struct bslice_gather *gather)
{
	gather->parts = gather->few;
	gather->room = ARRAY_SIZE(gather->few);
	gather->count = 0;
	gather->len = 0;
}

static inline bool bslice_call_nowait(const struct bslice_call *call)
{
	return call->flags & BSLICE_NOWAIT || call->file->f_flags & O_NONBLOCK;
}

int bslice_call_reply(struct bslice_call *call);
int bslice_call_suspend(struct bslice_call *call, ktime_t expires, u64 *resume);
int bslice_call_resume(struct bslice_call *call, ktime_t *expires, u64 *resume);
int bslice_call_return(struct bslice_call *call, struct bslice_handle *handle);
int bslice_call_return_string(struct bslice_call *call,
			      struct bslice_string *string, u32 rights);

int bslice_span_get(const struct bslice_span *span, bool writer,
		    struct bslice_operand *operand);
int bslice_gather_add(struct bslice_gather *gather,
		      const struct bslice_span *span);
void bslice_gather_put(struct bslice_gather *gather);
int bslice_span_cursor(const struct bslice_span *span,
		       struct bslice_text_cursor *cursor);

#endif

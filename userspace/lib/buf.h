/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_BUF_H
#define BSLICE_LIB_BUF_H

#include "internal.h"

/* The recycler's hook in a slice that it gave out, which bslice_buf_close() calls. */
struct buf_owner {
	/* Leaves @buf nil. */
	void (*take_back)(struct buf_owner *owner, struct bslice_buf *buf);
};

static inline struct buf_owner *buf_owner(const struct bslice_buf *buf)
{
	return (struct buf_owner *)(uintptr_t)buf->priv.owner;
}

static inline void buf_set_owner(struct bslice_buf *buf,
				 struct buf_owner *owner)
{
	buf->priv.owner = (uintptr_t)owner;
}

/* Closes @dst, gives it what @src held, and leaves @src nil. */
static inline void buf_move(struct bslice_buf *dst, struct bslice_buf *src)
{
	bslice_buf_close(dst);
	*dst = *src;
	*src = (struct bslice_buf){};
}

int bslice__read_header(struct bslice_buf *buf);
int bslice__wrap_fd(struct bslice_buf *dst, int fd);
int bslice__assign_fd(struct bslice_buf *dst, int fd);
int bslice__assign_mapped(struct bslice_buf *dst, int fd);
int bslice__synced_fd(struct bslice_buf *buf);
int bslice__prepare_write(struct bslice_buf *buf);
int bslice__clear_old_contents(struct bslice_buf *buf);
void bslice__mark_shared(struct bslice_buf *buf);

#endif

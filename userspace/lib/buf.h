/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_BUF_H
#define BSLICE_LIB_BUF_H

#include "internal.h"

/* Closes @dst, gives it what @src held, and leaves @src nil. */
static inline void buf_move(struct bslice_buf *dst, struct bslice_buf *src)
{
	bslice_buf_close(dst);
	*dst = *src;
	*src = (struct bslice_buf){};
}

int bslice__read_header(struct bslice_buf *buf);
int bslice__assign_fd(struct bslice_buf *dst, int fd);
int bslice__assign_mapped(struct bslice_buf *dst, int fd);
int bslice__synced_fd(struct bslice_buf *buf);
int bslice__prepare_write(struct bslice_buf *buf);
void bslice__mark_shared(struct bslice_buf *buf);

#endif

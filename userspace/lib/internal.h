/* SPDX-License-Identifier: MIT */
/*
 * What all of the library's files share. Names that start with "bslice__" are
 * internal: libbslice.map keeps them from being exported.
 *
 * The files depend one way, which "make check-library" checks. From the bottom:
 * error and fork, device, mapping and span, buf, and then the families of calls.
 */
#ifndef BSLICE_LIB_INTERNAL_H
#define BSLICE_LIB_INTERNAL_H

#include <bslice.h>

/* The bits of priv.state. */
enum {
	/* It came from a pool or a recycler, and only this buffer reaches its array. */
	BUF_REUSABLE = 1 << 0,
	/* The program has its descriptor, and may change the handle's len, cap or array. */
	BUF_FD_BORROWED = 1 << 1,
	/* Past len it may hold an earlier user's bytes, from a pool or a recycler. */
	BUF_OLD_CONTENTS = 1 << 2,
	/* Its mapping goes on past the window, to hold the padding of a string. */
	BUF_PADDED = 1 << 3,
};

static inline bool buf_is_writable(const struct bslice_buf *buf)
{
	return buf->type == BSLICE_TYPE_SLICE &&
	       (buf->rights & BSLICE_RIGHT_WRITE);
}

#endif

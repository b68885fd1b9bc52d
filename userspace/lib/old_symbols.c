// SPDX-License-Identifier: MIT
/*
 * Earlier versions of symbols, for programs that were linked against them. Only
 * the shared library has this file.
 */
#include "file.h"

ssize_t bslice__buf_read_0_1(struct bslice_buf *buf, int fd, size_t max);

/* Its callers take a short count for the end of the input, so they get EAGAIN. */
ssize_t bslice__buf_read_0_1(struct bslice_buf *buf, int fd, size_t max)
{
	return bslice__read_all(buf, fd, max, false);
}
__asm__(".symver bslice__buf_read_0_1, bslice_buf_read@LIBBSLICE_0.1");

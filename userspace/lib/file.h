/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_FILE_H
#define BSLICE_LIB_FILE_H

#include <bslice.h>

ssize_t bslice__read_all(struct bslice_buf *buf, int fd, size_t max,
			 bool short_ok);

#endif

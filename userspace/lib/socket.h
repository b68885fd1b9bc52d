/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_SOCKET_H
#define BSLICE_LIB_SOCKET_H

#include <sys/uio.h>

ssize_t bslice__send_fds(int sock, struct iovec *parts, size_t part_count,
			 const int *fds, size_t count, int flags);
int bslice__recv_fds(int sock, void *data, size_t *len, int *fds, size_t room,
		     int flags);

#endif

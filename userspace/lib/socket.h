/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_SOCKET_H
#define BSLICE_LIB_SOCKET_H

#include <stddef.h>

int bslice__send_fds(int sock, const void *header, size_t header_len,
		     const int *fds, size_t count);
#define bslice__recv_one_fd(sock) bslice_fd_recv(sock, NULL, 0)

#endif

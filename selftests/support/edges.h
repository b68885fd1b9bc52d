/* SPDX-License-Identifier: GPL-2.0-only */
/* Watching one descriptor with edge-triggered epoll. */
#ifndef SELFTESTS_EDGES_H
#define SELFTESTS_EDGES_H

#include "helpers.h"

#include <sys/epoll.h>

/* Returns the epoll descriptor, or aborts. */
int edge_watch(int fd, __u32 events);

/* The events of the edge that has come since the last call, or 0. */
__u32 next_edge(int epoll);

#endif

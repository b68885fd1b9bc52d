/* SPDX-License-Identifier: GPL-2.0-only */
/* A small io_uring, by the raw system calls. Each function aborts if the ring fails. */
#ifndef SELFTESTS_URING_H
#define SELFTESTS_URING_H

#include "helpers.h"

#include <linux/io_uring.h>

struct uring {
	int fd;
	struct io_uring_params params;
	/* One mapping has both queues. */
	char *queues;
	size_t queues_len;
	struct io_uring_sqe *sqes;
};

struct uring uring_make(void);
void uring_close(struct uring *ring);

void uring_submit(struct uring *ring, struct io_uring_sqe sqe);

/* These submit one request. A stream ignores @offset. */
void uring_read(struct uring *ring, int fd, void *buf, size_t len,
		__u64 offset);
void uring_write(struct uring *ring, int fd, const void *buf, size_t len,
		 __u64 offset);

/* The result of the next completion, or -ETIME if none comes within @timeout_ms. */
int uring_result(struct uring *ring, int timeout_ms);

#endif

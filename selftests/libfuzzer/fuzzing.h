/* SPDX-License-Identifier: GPL-2.0-only */
/* What the fuzzers of the library share. Each is one file, linked with --wrap=ioctl. */
#ifndef SELFTESTS_FUZZING_H
#define SELFTESTS_FUZZING_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)

#define FDS_MAX 253

struct input {
	const uint8_t *next, *end;
};

static void check(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "failed: %s\n", what);
		abort();
	}
}

int __wrap_ioctl(int fd, unsigned long request, ...)
{
	check(false, "no ioctl goes to a peer's descriptor");
	return -1;
}

static uint8_t draw(struct input *in)
{
	return in->next < in->end ? *in->next++ : 0;
}

static ssize_t send_with_fds(int sock, const void *data, size_t len,
			     const int *fds, size_t count)
{
	_Alignas(struct cmsghdr) char
		control[CMSG_SPACE(FDS_MAX * sizeof(int))] = {};
	struct cmsghdr *cmsg = (struct cmsghdr *)control;
	struct iovec iov = { (void *)data, len };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };

	if (count) {
		msg.msg_control = control;
		msg.msg_controllen = CMSG_SPACE(count * sizeof(int));
		cmsg->cmsg_level = SOL_SOCKET;
		cmsg->cmsg_type = SCM_RIGHTS;
		cmsg->cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(cmsg), fds, count * sizeof(int));
	}
	return sendmsg(sock, &msg, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Received descriptors take the lowest free numbers, so a leak is among the next @span. */
static int open_above(int highest, int span)
{
	int count = 0;

	for (int fd = highest + 1; fd <= highest + span; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

#endif

/* SPDX-License-Identifier: MIT */
/* The plumbing that the examples share. Any failure ends the program. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <bslice.h>

/* Passes on the result of a library call. */
static inline ssize_t must(ssize_t result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, bslice_strerror((int)result));
	return result;
}

static inline void read_file(struct bslice_buf *buf, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		err(1, "%s", path);
	must(bslice_buf_read(buf, fd, SIZE_MAX), path);
	close(fd);
}

/* These two give a plain socket, for passing a buffer or an end of a channel. */
static inline int accept_one(const char *path)
{
	struct pollfd waiting = { .events = POLLIN };
	struct bslice_listener *listener;
	int sock;

	must(bslice_listen(&listener, path, 0, 0), path);
	waiting.fd = bslice_listener_fd(listener);
	poll(&waiting, 1, -1);
	sock = accept4(waiting.fd, NULL, NULL, SOCK_CLOEXEC);
	if (sock < 0)
		err(1, "%s", path);
	bslice_listener_free(listener);
	return sock;
}

/* Gives the listener half a minute to start. */
static inline int connect_to(const char *path)
{
	int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), tries = 600;
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (sock < 0)
		err(1, "socket");
	if (strlen(path) >= sizeof(address.sun_path))
		errx(1, "%s: too long for a socket's name", path);
	memcpy(address.sun_path, path, strlen(path));
	while (connect(sock, (struct sockaddr *)&address, sizeof(address))) {
		if ((errno != ENOENT && errno != ECONNREFUSED) || !--tries)
			err(1, "%s", path);
		usleep(50000);
	}
	return sock;
}

#endif

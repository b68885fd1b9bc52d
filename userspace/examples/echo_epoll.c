// SPDX-License-Identifier: MIT
/* echo_epoll SOCKET: sends each message back, to many clients from one thread. */
#include <sys/epoll.h>

#include "echo.h"

#define MAX_EVENTS 64

/* The listener's @client is NULL. */
static bool watch(int epoll, int fd, struct client *client)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = client };

	return !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

/* Closing its descriptor takes it out of the epoll set. */
static void drop(struct client *client)
{
	bslice_conn_free(client->conn);
	free(client);
}

/* Returns false if descriptors or memory have run out. */
static bool admit(int epoll, struct bslice_listener *listener)
{
	struct client *client = malloc(sizeof(*client));
	int fd;

	if (!client)
		return false;
	fd = client_accept(client, listener);
	if (fd >= 0 && watch(epoll, fd, client))
		return true;
	drop(client);
	return fd == -EAGAIN;
}

int main(int argc, char **argv)
{
	struct epoll_event events[MAX_EVENTS];
	struct bslice_listener *listener;
	int epoll = epoll_create1(EPOLL_CLOEXEC), fd, count;
	bool accepting;

	if (argc != 2)
		errx(2, "usage: echo_epoll SOCKET");
	must(bslice_listen(&listener, argv[1], MAX_MESSAGE, 0), argv[1]);
	fd = bslice_listener_fd(listener);
	accepting = watch(epoll, fd, NULL);
	for (;;) {
		count = epoll_wait(epoll, events, MAX_EVENTS,
				   accepting ? -1 : PAUSE_MS);
		if (count < 0 && errno != EINTR)
			err(1, "epoll");
		if (!accepting)
			accepting = watch(epoll, fd, NULL);
		for (int i = 0; i < count; i++) {
			struct client *client = events[i].data.ptr;

			if (client && !client_serve(client)) {
				drop(client);
			} else if (!client && !admit(epoll, listener)) {
				epoll_ctl(epoll, EPOLL_CTL_DEL, fd, NULL);
				accepting = false;
			}
		}
	}
}

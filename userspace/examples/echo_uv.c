// SPDX-License-Identifier: MIT
/*
 * echo_uv SOCKET: sends each message back, to many clients from libuv's loop.
 * With libuv installed, "make build/examples/echo_uv" builds it.
 */
#include <uv.h>

#include "echo.h"

struct watched_client {
	uv_poll_t poll;
	struct client client;
};

static struct bslice_listener *listener;
static uv_poll_t listener_poll;
static uv_timer_t pause_timer;

static void must_uv(int result)
{
	if (result < 0)
		errx(1, "libuv: %s", uv_strerror(result));
}

static void drop(struct watched_client *watched)
{
	bslice_conn_free(watched->client.conn);
	free(watched);
}

/* A descriptor has to stay open for as long as libuv watches it. */
static void on_closed(uv_handle_t *handle)
{
	drop(handle->data);
}

static void on_client(uv_poll_t *poll, int status, int events)
{
	struct watched_client *watched = poll->data;

	(void)events;
	if (status < 0 || !client_serve(&watched->client))
		uv_close((uv_handle_t *)poll, on_closed);
}

/* Returns false if descriptors or memory have run out. */
static bool admit(uv_loop_t *loop)
{
	struct watched_client *watched = malloc(sizeof(*watched));
	int fd;

	if (!watched)
		return false;
	fd = client_accept(&watched->client, listener);
	if (fd < 0 || uv_poll_init(loop, &watched->poll, fd)) {
		drop(watched);
		return fd == -EAGAIN;
	}
	watched->poll.data = watched;
	must_uv(uv_poll_start(&watched->poll, UV_READABLE, on_client));
	return true;
}

static void start_accepting(uv_timer_t *timer);

static void on_listener(uv_poll_t *poll, int status, int events)
{
	(void)events;
	must_uv(status);
	if (admit(poll->loop))
		return;
	must_uv(uv_poll_stop(poll));
	must_uv(uv_timer_start(&pause_timer, start_accepting, PAUSE_MS, 0));
}

static void start_accepting(uv_timer_t *timer)
{
	(void)timer;
	must_uv(uv_poll_start(&listener_poll, UV_READABLE, on_listener));
}

int main(int argc, char **argv)
{
	uv_loop_t loop;

	if (argc != 2)
		errx(2, "usage: echo_uv SOCKET");
	must(bslice_listen(&listener, argv[1], MAX_MESSAGE, 0), argv[1]);
	must_uv(uv_loop_init(&loop));
	must_uv(uv_timer_init(&loop, &pause_timer));
	must_uv(uv_poll_init(&loop, &listener_poll,
			     bslice_listener_fd(listener)));
	start_accepting(&pause_timer);
	return uv_run(&loop, UV_RUN_DEFAULT);
}

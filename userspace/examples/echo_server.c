// SPDX-License-Identifier: MIT
/* echo_server SOCKET: sends each message back, with a process for each client. */
#include <signal.h>

#include "example.h"

static int echo(struct bslice_conn *conn)
{
	struct bslice_message msg;

	while (!bslice_conn_recv(conn, &msg, BSLICE_FOREVER) &&
	       !bslice_conn_send(conn, bslice_span_mem(msg.ptr, msg.len),
				 msg.tag, BSLICE_FOREVER))
		bslice_conn_release(conn, &msg);
	bslice_conn_free(conn);
	return 0;
}

int main(int argc, char **argv)
{
	struct bslice_listener *listener;
	struct bslice_conn *conn;

	if (argc != 2)
		errx(2, "usage: echo_server SOCKET");
	must(bslice_listen(&listener, argv[1], 0, 0), argv[1]);
	signal(SIGCHLD, SIG_IGN);
	for (;;) {
		must(bslice_listener_accept(listener, &conn, BSLICE_FOREVER),
		     "accept");
		if (fork() == 0) {
			bslice_listener_free(listener);
			return echo(conn);
		}
		bslice_conn_free(conn);
	}
}

/* SPDX-License-Identifier: MIT */
/*
 * Echoing for any event loop. Nothing here waits. A client whose reply does not fit is
 * not received from until it does, so one that never reads holds up only itself.
 */
#ifndef ECHO_H
#define ECHO_H

#include "example.h"

#define MAX_MESSAGE (1 << 20)
/* After a failed accept the listener stays readable, so it is left alone this long. */
#define PAUSE_MS 100

struct client {
	struct bslice_conn *conn;
	struct bslice_message msg;
	bool replying; /* @msg is held, and has not been sent back yet */
	bool ended;
};

/* Returns the descriptor to watch for reading, or an error. */
static inline int client_accept(struct client *client,
				struct bslice_listener *listener)
{
	*client = (struct client){};
	int err = bslice_listener_accept(listener, &client->conn, 0);

	return err ? err : bslice_conn_fd(client->conn, POLLIN);
}

static inline int echo_one(struct client *client)
{
	struct bslice_message *msg = &client->msg;
	int err = client->replying ? 0 : bslice_conn_recv(client->conn, msg, 0);

	client->ended = err == -EPIPE;
	if (err)
		return err;
	err = bslice_conn_send(
		client->conn, bslice_span_mem(msg->ptr, msg->len), msg->tag, 0);
	client->replying = err == -EAGAIN;
	if (!client->replying)
		bslice_conn_release(client->conn, msg);
	return err;
}

/*
 * Call this when the client's descriptor is readable. It handles one message, so that
 * clients take turns. Returns false once the connection is to be freed.
 */
static inline bool client_serve(struct client *client)
{
	int err = client->ended ? 0 : echo_one(client);

	/* The end of the last reply may still be waiting for room. */
	if (client->ended)
		return bslice_conn_flush(client->conn, 0) == -EAGAIN &&
		       bslice_conn_fd(client->conn, 0) >= 0;
	if (!err || err == -EAGAIN)
		err = bslice_conn_fd(client->conn,
				     client->replying ? POLLOUT : POLLIN);
	if (err < 0 && err != -EPIPE)
		warnx("dropped a client: %s", bslice_strerror(err));
	return err >= 0;
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* The service in C, with one thread. soak.h says what it does. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>

#include "soak.h"

#define MAX_CLIENTS 32

struct client {
	struct bslice_conn *conn;
	struct bslice_peer peer;
	struct bslice_message message;
	bool owed; /* @message has yet to be sent back */
};

static uint8_t text[TEXT_LEN];

static void must(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, bslice_strerror(result));
}

static void report(struct receipt receipt)
{
	if (write(STDOUT_FILENO, &receipt, sizeof(receipt)) < 0)
		err(1, "write");
}

static void check(uint64_t from, const struct bslice_message *message)
{
	bool whole = !memcmp(message->ptr, text + message->tag % STARTS,
			     message->len);

	report((struct receipt){ from, message->tag, message->len, whole });
}

static void give_sender(struct bslice_receiver *rx, uint64_t badge)
{
	struct bslice_sender *tx;

	must(PATIENTLY(bslice_sender_new(&tx, rx, badge)), "new sender");
	must(PATIENTLY(bslice_sender_to_socket(tx, STDIN_FILENO)), "pass");
	bslice_sender_free(tx);
}

static void serve_channel(void)
{
	struct bslice_message message;
	struct bslice_receiver *rx;

	must(bslice_receiver_new(&rx, RING, MAX_LEN, 0), "new receiver");
	must(bslice_receiver_set(rx, BSLICE_OPTION_MAX_HELD, MAX_HELD), "set");
	must(bslice_receiver_set(rx, BSLICE_OPTION_NOTICES, 1), "set");
	give_sender(rx, 0);
	for (;;) {
		must(PATIENTLY(bslice_receiver_recv(rx, &message,
						    BSLICE_FOREVER)),
		     "receive");
		if (message.flags & BSLICE_RECORD_GONE)
			report((struct receipt){ message.badge, 0, 0, GONE });
		else if (message.badge)
			check(message.badge, &message);
		else
			give_sender(rx, message.tag);
		bslice_receiver_release(rx, &message);
	}
}

/* Takes at most one message, so that the others get a turn. -EPIPE is the end. */
static int serve_client(struct client *client)
{
	struct bslice_message *message = &client->message;
	int result;

	if (!client->owed) {
		result = bslice_conn_recv(client->conn, message, 0);
		if (result < 0)
			return result;
		check(client->peer.pid, message);
		client->owed = true;
	}
	result = bslice_conn_send(client->conn,
				  bslice_span_mem(message->ptr, message->len),
				  message->tag, 0);
	/* A client that has died may have left more messages. */
	if (result < 0 && result != -EPIPE)
		return result;
	bslice_conn_release(client->conn, message);
	client->owed = false;
	return 0;
}

/* Returns the descriptor to wait for, or an error if there is none. */
static int take_turn(struct client *client, struct bslice_listener *listener)
{
	int result;

	if (!client->conn) {
		result = bslice_listener_accept(listener, &client->conn, 0);
		if (result < 0)
			return result;
		must(bslice_conn_peer(client->conn, &client->peer), "peer");
	}
	result = serve_client(client);
	if (result == -EPIPE) {
		report((struct receipt){ client->peer.pid, 0, 0, GONE });
		bslice_conn_free(client->conn);
		client->conn = NULL;
	}
	if (result < 0 && result != -EAGAIN)
		return result;
	return bslice_conn_fd(client->conn, client->owed ? POLLOUT : POLLIN);
}

/* A client that has met a shortage has no descriptor in @fds, and is tried on a timer. */
static void serve_connections(void)
{
	static struct client clients[MAX_CLIENTS];
	struct pollfd fds[MAX_CLIENTS + 1];
	struct bslice_listener *listener;
	int count = 0, timeout = -1;

	must(bslice_listen(&listener, SERVICE_NAME, MAX_LEN, 0), "listen");
	fds[0] = (struct pollfd){ bslice_listener_fd(listener), POLLIN, 0 };
	for (;;) {
		if (poll(fds, count + 1, timeout) < 0)
			err(1, "poll");
		timeout = -1;
		fds[0].events = POLLIN;
		if (fds[0].revents && count < MAX_CLIENTS) {
			clients[count++] = (struct client){};
			fds[count] = (struct pollfd){ -1, POLLIN, 0 };
		}
		for (int i = count; i > 0; i--) {
			struct client *client = &clients[i - 1];

			if (fds[i].fd >= 0 && !fds[i].revents)
				continue;
			fds[i].fd = take_turn(client, listener);
			if (is_shortage(fds[i].fd))
				timeout = PAUSE_MS;
			else if (fds[i].fd != -EPIPE && fds[i].fd != -EAGAIN)
				must(fds[i].fd, "serve");
			if (client->conn)
				continue;
			if (is_shortage(fds[i].fd))
				fds[0].events = 0;
			fds[i] = fds[count--];
			*client = clients[count];
		}
	}
}

int main(int argc, char **argv)
{
	if (read(open(TEXT_PATH, O_RDONLY), text, TEXT_LEN) != TEXT_LEN)
		err(1, TEXT_PATH);
	if (!strcmp(argv[argc - 1], "channel"))
		serve_channel();
	else
		serve_connections();
}

// SPDX-License-Identifier: MIT
/*
 * bslice connect. Each direction has a thread that may block, so neither holds up the
 * other, and the standard streams, which other processes share, need no O_NONBLOCK.
 */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "input.h"
#include "meet.h"

/* Several of these fit a connection's ring, so none needs memory of its own. */
#define MESSAGE_MAX (32 << 10)

struct relay {
	const char *path;
	struct bslice_conn *conn;
	/*
	 * The connection's socket, which hangs up when the peer has gone. The library would
	 * tell that from a half-close only at the next send.
	 */
	int sock;
	atomic_bool report_move;
	int error; /* the last that was reported, under the lock of stderr */
};

/*
 * What ends the connection is seen by both threads, and is reported once. The second waits
 * until the message is out, since it may go on to end the process.
 */
static void fail(struct relay *relay, int err)
{
	flockfile(stderr);
	if (relay->error != err)
		warnx("%s: %s", relay->path, bslice_strerror(err));
	relay->error = err;
	funlockfile(stderr);
}

static void report_move(struct relay *relay)
{
	if (relay->report_move && bslice_conn_has_moved(relay->conn) &&
	    atomic_exchange(&relay->report_move, false))
		warnx("%s: moved to channels", relay->path);
}

static void report_peer(struct relay *relay)
{
	bool moved = bslice_conn_has_moved(relay->conn);
	struct bslice_peer peer;

	check(bslice_conn_peer(relay->conn, &peer), relay->path);
	warnx("%s: connected to process %d of user %u, over %s", relay->path,
	      peer.pid, peer.uid, moved ? "channels" : "the socket");
	relay->report_move = !moved;
}

/* Returns 0 at the end of the input, or if there is none now and the peer has gone. */
static size_t read_input(struct relay *relay, void *bytes, size_t size)
{
	struct pollfd fds[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				{ .fd = relay->sock } };
	ssize_t got;

	do {
		if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
			err(EXIT_FAILURE, "poll");
		got = fds[0].revents ? read(STDIN_FILENO, bytes, size) : 0;
	} while (got < 0 && errno == EAGAIN);
	if (got < 0)
		err(EXIT_FAILURE, "standard input");
	return got;
}

static void *send_input(void *arg)
{
	static char bytes[MESSAGE_MAX];
	struct relay *relay = arg;
	size_t len;
	int err = 0;

	while (!err && (len = read_input(relay, bytes, sizeof(bytes)))) {
		do
			err = bslice_conn_send(relay->conn,
					       bslice_span_mem(bytes, len), 0,
					       BSLICE_FOREVER);
		while (err == -EINTR);
		if (err)
			fail(relay, err);
		report_move(relay);
	}
	bslice_conn_shutdown(relay->conn, SHUT_WR);
	do
		err = bslice_conn_flush(relay->conn, BSLICE_FOREVER);
	while (err == -EINTR);
	/* A peer that has gone needs no end of file. */
	if (err && err != -EPIPE)
		fail(relay, err);
	return NULL;
}

/* Returns false at end of file. */
static bool print_message(struct relay *relay)
{
	struct bslice_message message;
	int ret;

	do
		ret = bslice_conn_recv(relay->conn, &message, BSLICE_FOREVER);
	while (ret == -EINTR);
	if (ret == -EPIPE)
		return false;
	if (ret) {
		fail(relay, ret);
		exit(EXIT_FAILURE);
	}
	report_move(relay);
	if (write_all(STDOUT_FILENO, message.ptr, message.len))
		err(EXIT_FAILURE, "write error");
	bslice_conn_release(relay->conn, &message);
	return true;
}

/* The peer's answer may come after messages that it had already sent. */
static void move_now(struct relay *relay)
{
	int err;

	do
		err = bslice_conn_move(relay->conn, BSLICE_FOREVER);
	while (err == -EINTR || (err == -ENOBUFS && print_message(relay)));
	check(err, relay->path);
}

static int run_relay(struct relay *relay)
{
	pthread_t sender;

	errno = pthread_create(&sender, NULL, send_input, relay);
	if (errno)
		err(EXIT_FAILURE, "cannot start a thread");
	while (print_message(relay))
		;
	/* Whoever reads our output may have to see its end before it ends our input. */
	if (close(STDOUT_FILENO))
		err(EXIT_FAILURE, "write error");
	pthread_join(sender, NULL);
	report_move(relay);
	bslice_conn_free(relay->conn);
	close(relay->sock);
	return relay->error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_connect(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", no_argument, NULL, 'l' },
		{ "wait", required_argument, NULL, 'w' },
		{ "need-module", no_argument, NULL, 'n' },
		{ "socket-only", no_argument, NULL, 's' },
		{ "verbose", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool listening = false, waiting = false, verbose = false;
	uint64_t seconds = DEFAULT_WAIT_SECONDS;
	unsigned int flags = BSLICE_CHANNEL_BYTES;
	struct relay relay = {};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		listening |= option == 'l';
		waiting |= option == 'w';
		verbose |= option == 'v';
		if (option == 'w')
			seconds = parse_number(optarg, "SECONDS");
		if (option == 'n')
			flags |= BSLICE_CONN_NEED_MODULE;
		if (option == 's')
			flags |= BSLICE_CONN_SOCKET_ONLY;
	}
	if (waiting && listening)
		usage_error("--wait and --listen exclude each other");
	if (flags & BSLICE_CONN_NEED_MODULE && flags & BSLICE_CONN_SOCKET_ONLY)
		usage_error(
			"--need-module and --socket-only exclude each other");
	relay.path = socket_operand(argc, argv);
	no_more_operands(argc, argv);

	if (flags & BSLICE_CONN_NEED_MODULE)
		need_device();
	relay.sock = listening ? accept_at_name(relay.path) :
				 connect_within(relay.path, *relay.path == '@',
						seconds);
	check(bslice_conn_from_fd(&relay.conn, relay.sock, 0, flags),
	      relay.path);
	if (flags & BSLICE_CONN_NEED_MODULE)
		move_now(&relay);
	if (verbose)
		report_peer(&relay);
	return run_relay(&relay);
}

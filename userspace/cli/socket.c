// SPDX-License-Identifier: MIT
/* bslice send and recv. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "input.h"

#define DEFAULT_WAIT_SECONDS 5
#define TRIES_PER_SECOND 20

/* Global, for the signal handler that removes the socket. */
static struct sockaddr_un address = { .sun_family = AF_UNIX };

static void set_address(const char *path)
{
	if (!*path || strlen(path) >= sizeof(address.sun_path))
		usage_error("SOCKET must be a path of 1 to %zu bytes",
			    sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
}

static int new_socket(void)
{
	int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (sock < 0)
		err(EXIT_FAILURE, "socket");
	return sock;
}

/* Waits, since the two ends are often started together. */
static int connect_within(uint64_t seconds)
{
	int sock = new_socket();
	uint64_t tries = 0;

	while (connect(sock, (struct sockaddr *)&address, sizeof(address))) {
		if (errno != ENOENT && errno != ECONNREFUSED)
			err(EXIT_FAILURE, "%s", address.sun_path);
		if (tries++ / TRIES_PER_SECOND >= seconds)
			err(EXIT_FAILURE, "%s: nothing listens there",
			    address.sun_path);
		usleep(1000000 / TRIES_PER_SECOND);
	}
	return sock;
}

static void remove_and_die(int signo)
{
	unlink(address.sun_path);
	signal(signo, SIG_DFL);
	raise(signo);
}

/* Signals that the caller ignores, as nohup does, stay ignored. */
static void on_fatal_signals(void (*handler)(int))
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], handler) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static int accept_one(void)
{
	int listener = new_socket(), sock;

	if (bind(listener, (struct sockaddr *)&address, sizeof(address))) {
		if (errno == EADDRINUSE)
			errx(EXIT_FAILURE,
			     "%s exists: remove it, or use --connect if a sender listens there",
			     address.sun_path);
		err(EXIT_FAILURE, "%s", address.sun_path);
	}
	on_fatal_signals(remove_and_die);
	sock = listen(listener, 1) ? -1 : accept(listener, NULL, NULL);
	if (sock < 0)
		warn("%s", address.sun_path);
	unlink(address.sun_path);
	on_fatal_signals(SIG_DFL);
	close(listener);
	if (sock < 0)
		exit(EXIT_FAILURE);
	return sock;
}

int cmd_send(int argc, char **argv)
{
	static const struct option options[] = {
		{ "wait", required_argument, NULL, 'w' },
		{ "name", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	uint64_t seconds = DEFAULT_WAIT_SECONDS;
	struct bslice_buf text = {};
	const char *name = NULL;
	struct input in;
	int option, sock;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'w')
			seconds = parse_number(optarg, "SECONDS");
		else
			name = parse_name(optarg);
	}
	set_address(operand(argc, argv, "SOCKET"));
	if (input_open(&in, last_operand(argc, argv, "-")))
		return EXIT_FAILURE;

	input_load(&in, &text, UINT64_MAX);
	input_close(&in);
	if (name)
		check(bslice_buf_set_name(&text, name), name);
	sock = connect_within(seconds);
	/* The array holds only this file, so the edges right exposes nothing. */
	check(bslice_buf_send(&text, sock, BSLICE_RIGHT_EDGES, 0),
	      address.sun_path);
	bslice_buf_close(&text);
	close(sock);
	return EXIT_SUCCESS;
}

int cmd_recv(int argc, char **argv)
{
	static const struct option options[] = {
		{ "connect", no_argument, NULL, 'c' },
		{ "wait", required_argument, NULL, 'w' },
		{ "max-len", required_argument, NULL, 'm' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	uint64_t seconds = DEFAULT_WAIT_SECONDS;
	size_t max_len = SIZE_MAX;
	bool connecting = false, waiting = false;
	struct bslice_buf buf = {};
	int option, sock;

	while ((option = next_option(argc, argv, options)) != -1) {
		connecting |= option == 'c';
		waiting |= option == 'w';
		if (option == 'w')
			seconds = parse_number(optarg, "SECONDS");
		if (option == 'm')
			max_len = parse_size(optarg);
	}
	if (waiting && !connecting)
		usage_error("--wait needs --connect");
	set_address(operand(argc, argv, "SOCKET"));
	no_more_operands(argc, argv);

	/* The device is not needed: the library can use the received handle. */
	sock = connecting ? connect_within(seconds) : accept_one();
	check(bslice_buf_recv(&buf, sock, 0, max_len), address.sun_path);
	close(sock);
	/* A slice may be changing, and may not be mappable. */
	if (buf.type != BSLICE_TYPE_STRING)
		check(bslice_string_from(&buf, bslice_span_buf(&buf)),
		      address.sun_path);
	print_buf(&buf);
	bslice_buf_close(&buf);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: MIT
/* bslice send and recv. */
#include <unistd.h>

#include "input.h"
#include "meet.h"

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
	const char *name = NULL, *path;
	struct input in;
	int option, sock;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'w')
			seconds = parse_number(optarg, "SECONDS");
		else
			name = parse_name(optarg);
	}
	path = socket_operand(argc, argv);
	if (input_open(&in, last_operand(argc, argv, "-")))
		return EXIT_FAILURE;

	input_load(&in, &text, UINT64_MAX);
	input_close(&in);
	if (name)
		check(bslice_buf_set_name(&text, name), name);
	sock = connect_within(path, false, seconds);
	/* The array holds only this file, so the edges right exposes nothing. */
	check(bslice_buf_send(&text, sock, BSLICE_RIGHT_EDGES, 0), path);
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
	const char *path;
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
	path = socket_operand(argc, argv);
	no_more_operands(argc, argv);

	/* The device is not needed: the library can use the received handle. */
	sock = connecting ? connect_within(path, false, seconds) :
			    accept_at_new_file(path);
	check(bslice_buf_recv(&buf, sock, 0, max_len), path);
	close(sock);
	/* A slice may be changing, and may not be mappable. */
	if (buf.type != BSLICE_TYPE_STRING)
		check(bslice_string_from(&buf, bslice_span_buf(&buf)), path);
	print_buf(&buf);
	bslice_buf_close(&buf);
	return EXIT_SUCCESS;
}

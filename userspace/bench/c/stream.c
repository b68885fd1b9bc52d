// SPDX-License-Identifier: MIT
/*
 * c-stream EXPERIMENT NAME SIZE MESSAGES
 *
 * The entrant of ../guest/bindings.c that thin bindings are measured against. A child
 * sends through a lane, one call a message. The parent receives and releases one at a
 * time, and checks each one's validity, length and last byte.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bslice.h>

#define CHECK(call) check(call, #call)

static inline void check(int err, const char *call)
{
	if (err < 0)
		errx(1, "%s: %s", call, bslice_strerror(err));
}

static void send_runs(struct bslice_sender *tx, int requests, size_t size,
		      long messages)
{
	char *text = malloc(size), request;

	if (!text)
		err(1, "malloc");
	memset(text, 'a', size);
	text[size - 1] = '\n';
	CHECK(bslice_sender_open_lane(tx, 0));
	while (read(requests, &request, 1) == 1)
		for (long i = 0; i < messages; i++)
			CHECK(bslice_sender_send(tx,
						 bslice_span_mem(text, size), 0,
						 BSLICE_FOREVER));
	free(text);
}

static void receive_run(struct bslice_receiver *rx, size_t size, long messages)
{
	struct bslice_message message;

	for (long i = 0; i < messages; i++) {
		CHECK(bslice_receiver_recv(rx, &message, BSLICE_FOREVER));
		if (!message.facts.valid || message.len != size ||
		    message.ptr[size - 1] != '\n')
			errx(1, "a message is wrong");
		bslice_receiver_release(rx, &message);
	}
}

int main(int argc, char **argv)
{
	struct bslice_receiver *rx;
	struct bslice_sender *tx;
	int requests[2], status;
	long messages;
	char request;
	size_t size;
	pid_t child;

	if (argc != 5)
		errx(2, "usage: c-stream EXPERIMENT NAME SIZE MESSAGES");
	size = strtoul(argv[3], NULL, 10);
	messages = strtol(argv[4], NULL, 10);
	CHECK(bslice_receiver_new(&rx, 0, 0, 0));
	CHECK(bslice_sender_new(&tx, rx, 0));
	child = pipe(requests) ? -1 : fork();
	if (child < 0)
		err(1, "starting the sender");
	if (!child) {
		close(requests[1]);
		bslice_receiver_free(rx);
		send_runs(tx, requests[0], size, messages);
		return 0;
	}
	bslice_sender_free(tx);
	while (read(STDIN_FILENO, &request, 1) == 1) {
		if (write(requests[1], "", 1) != 1)
			err(1, "asking for a run");
		receive_run(rx, size, messages);
		if (write(STDOUT_FILENO, "", 1) != 1)
			err(1, "reporting a run");
	}
	close(requests[1]);
	return waitpid(child, &status, 0) < 0 || status;
}

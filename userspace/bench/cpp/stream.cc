// SPDX-License-Identifier: MIT
/*
 * cpp-stream EXPERIMENT NAME SIZE MESSAGES
 *
 * The job of ../c/stream.c, through <bslice.hpp>.
 */
#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include <bslice.hpp>

static void send_runs(bslice::sender tx, int requests, size_t size,
		      long messages)
{
	const std::string text = std::string(size - 1, 'a') + '\n';
	char request;

	tx.open_lane();
	while (read(requests, &request, 1) == 1)
		for (long i = 0; i < messages; i++)
			tx.send(text);
}

static void receive_run(bslice::receiver &rx, size_t size, long messages)
{
	for (long i = 0; i < messages; i++) {
		bslice::message msg = rx.recv();

		if (!msg.facts().valid || msg.view().size() != size ||
		    msg.view().back() != '\n')
			errx(1, "a message is wrong");
	}
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: cpp-stream EXPERIMENT NAME SIZE MESSAGES");
	size_t size = std::stoul(argv[3]);
	long messages = std::stol(argv[4]);
	auto [tx, rx] = bslice::channel();
	int requests[2], status;
	pid_t child = pipe(requests) ? -1 : fork();
	char request;

	if (child < 0)
		err(1, "starting the sender");
	if (!child) {
		close(requests[1]);
		rx = {};
		send_runs(std::move(tx), requests[0], size, messages);
		return 0;
	}
	tx = {};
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

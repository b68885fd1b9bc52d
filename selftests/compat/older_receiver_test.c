// SPDX-License-Identifier: GPL-2.0-only
/*
 * Senders with lanes, and a receiver that knows nothing of them: "bslice collect" of
 * release 0.2.0, which has that release's library linked in.
 */
#include "harness.h"

#include <bslice.h>

#define SENDERS 2
#define MESSAGES 600

/* Every hundredth is too long for the lane. */
static int digits_of(int number)
{
	return number % 100 ? 4 + number % 50 : 20000;
}

/* Standard output is the channel. It pauses now and then, so that the receiver sleeps. */
static int run_sender(void)
{
	struct bslice_sender *tx;
	static char text[32768];

	MUST(bslice_sender_from_fd(&tx, STDOUT_FILENO));
	MUST(bslice_sender_open_lane(tx, PAGE));
	for (int i = 1; i <= MESSAGES; i++) {
		sprintf(text, "é%0*d", digits_of(i), i);
		MUST(bslice_sender_send(tx, bslice_span_cstr(text), i,
					BSLICE_FOREVER));
		if (i % 150 == 1)
			usleep(20000);
	}
	return 0;
}

static FILE *start_collector(pid_t *child)
{
	char *self = realpath("/proc/self/exe", NULL), *command;
	int ends[2];

	MUST(asprintf(&command, "%s/compat/1a4117f/build/bin/bslice",
		      getenv("BSLICE_BUILD")));
	MUST(sys(pipe2(ends, O_CLOEXEC)));
	*child = MUST(sys(fork()));
	if (!*child) {
		MUST(sys(dup2(ends[1], STDOUT_FILENO)));
		MUST(sys(execl(command, command, "collect", "--", self, "send",
			       "--", self, "send", NULL)));
	}
	close(ends[1]);
	free(command);
	free(self);
	return fdopen(ends[0], "r");
}

TEST(a_released_receiver_gets_what_lanes_send)
{
	static char line[32768], want[32768];
	int counts[SENDERS] = {};
	pid_t child;
	FILE *lines = start_collector(&child);

	while (fgets(line, sizeof(line), lines)) {
		unsigned int sender = line[0] - '1';
		int number, digits;

		ASSERT_GT(SENDERS, sender);
		number = ++counts[sender];
		digits = digits_of(number);
		sprintf(want,
			": tag %d, %d bytes, %d runes, latin1, valid: \"é%0*d\"\n",
			number, digits + 2, digits + 1, digits, number);
		ASSERT_STREQ(want, strchr(line, ':'));
	}
	for (int i = 0; i < SENDERS; i++)
		EXPECT_EQ(MESSAGES, counts[i]);
	EXPECT_EQ(0, reap(child));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "send"))
		return run_sender();
	return test_harness_run(argc, argv);
}

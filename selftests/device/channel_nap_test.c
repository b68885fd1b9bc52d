// SPDX-License-Identifier: GPL-2.0-only
/* A receiver that shares its CPU with a busy sender. */
#include "channels.h"
#include "fixture.h"

#include <sched.h>

#define MESSAGES 10000
#define LONG_WAIT_NS 60000000000ULL

/* The sender stays open, so only its messages can wake the receiver. */
static pid_t start_sender(struct receiver *rx)
{
	int tx = MUST(bs_make_sender(rx->fd, 0));
	cpu_set_t cpus;
	pid_t child;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	MUST(sys(sched_setaffinity(0, sizeof(cpus), &cpus)));
	child = MUST(sys(fork()));
	if (child)
		return child;
	for (__u64 tag = 0; tag < MESSAGES; tag++)
		MUST(bs_send(tx, span_str("a short message"), tag));
	for (;;)
		pause();
}

TEST_F(bslice, a_stream_that_stops_during_a_nap_arrives_whole)
{
	struct receiver rx = receiver_make(0, 4 * MIB);
	pid_t child = start_sender(&rx);

	for (__u64 tag = 0; tag < MESSAGES; tag++) {
		while (receive(&rx, BSLICE_NOWAIT) == -EAGAIN)
			ASSERT_EQ(0, bs_wait(rx.fd, 0, LONG_WAIT_NS));
		ASSERT_EQ(tag, rx.record->tag);
		release(&rx);
	}
	kill_and_reap(child);
	receiver_close(&rx);
}

TEST_HARNESS_MAIN

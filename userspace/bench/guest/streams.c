// SPDX-License-Identifier: MIT
/*
 * The experiments on channels. The job is the same for all: the text is in the
 * sender's memory, and the receiver ends with the bytes and their facts.
 */
#include "traffic.h"

/* Real hardware needs more messages to make a run long beside its start and end. */
static int scaled(size_t messages)
{
	return (int)(clock_is_emulated() ? messages : 16 * messages);
}

static void race_on(struct entrant *list, size_t size, int senders)
{
	struct entrant *kept = list;

	for (struct entrant *e = list; e->name; e++) {
		/* The host has no module, and is spared iceoryx's daemon. */
		if (clock_is("native") &&
		    (e->transport == &channel || e->transport == &iceoryx))
			continue;
		e->form |= FACTS;
		e->senders = senders;
		e->cpus = wanted_cpus;
		*kept++ = *e;
	}
	kept->name = NULL;
	race(list, size);
}

/* A run fills the ring at least once. */
static int run_length(size_t size)
{
	return scaled(MAX(MIN(16384, 4 * MIB / size), FEW_SENDERS));
}

static void stream_at(size_t size, int senders)
{
	int n = run_length(size);

	race_on(LIST(traffic("bslice", &channel, 0, n),
		     traffic("socket, bytes", &byte_socket, 0, n),
		     traffic("ring", &ring, COPY, n),
		     traffic("iceoryx, wait", &iceoryx, COPY, n),
		     traffic("iceoryx, poll", &iceoryx, COPY | POLL, n),
		     traffic("plain iceoryx", &iceoryx, POLL, n),
		     traffic("plain ring", &ring, 0, n)),
		size, senders);
}

void stream(void)
{
	stream_at(LINE, 1);
	stream_at(KIB, 1);
	stream_at(4 * KIB, 1);
	stream_at(64 * KIB, 1);
	stream_at(MIB, 1);
}

void stream_8(void)
{
	stream_at(LINE, FEW_SENDERS);
	stream_at(64 * KIB, FEW_SENDERS);
}

static void lines_from(int senders, unsigned int form, int n)
{
	race_on(LIST(traffic("bslice", &channel, form, n),
		     traffic("socket, bytes", &byte_socket, form, n),
		     traffic("ring", &ring, form | COPY, n)),
		LINE, senders);
}

/*
 * The senders fill a channel's ring many times. A shorter run would flatter it,
 * since nobody waits for room until the ring is first full.
 */
static void stream_among(int senders, unsigned int form)
{
	lines_from(senders, form, clock_is_emulated() ? 64000 : 256000);
}

void stream_100(void)
{
	stream_among(100, 0);
}

void stream_1000(void)
{
	stream_among(MAX_SENDERS, 0);
}

void stream_plain(void)
{
	lines_from(1, NO_LANE, run_length(LINE));
}

void stream_plain_100(void)
{
	stream_among(100, NO_LANE);
}

void quiet_sender(void)
{
	lines_from(2, QUIET, QUIET_MESSAGES);
}

void stream_batch(void)
{
	int n = run_length(LINE);

	race_on(LIST(traffic("bslice", &channel, BATCH, n),
		     traffic("sendmmsg", &packet_socket, BATCH, n),
		     traffic("one write", &byte_socket, BATCH, n),
		     traffic("ring", &ring, BATCH | COPY, n)),
		LINE, 1);
}

void round_trip(void)
{
	bool apart = wanted_cpus > 1;
	unsigned int form = ECHO | (apart ? CPU_TIME : 0);
	int n = scaled(500);

	race_on(LIST(traffic("bslice", &channel, form, n),
		     traffic("socket, bytes", &byte_socket, form, n),
		     traffic("socket, packets", &packet_socket, form, n),
		     traffic("ring", &ring, form | COPY, n),
		     traffic(apart ? "spinning socket" : NULL, &byte_socket,
			     form | POLL, n)),
		LINE, 1);
}

// SPDX-License-Identifier: MIT
/*
 * The experiments on channels. The job is the same for all: the text is in the
 * sender's memory, and the receiver ends with the bytes and their facts.
 */
#include "traffic.h"

/* A run fills the ring at least once, and is long beside its start and end. */
static int run_length(size_t size)
{
	return MAX(MIN(8192, 4 * MIB / size), MAX_SENDERS);
}

static void race_on(struct entrant *list, size_t size, int senders, int cpus)
{
	for (struct entrant *e = list; e->name; e++) {
		e->form |= FACTS;
		e->senders = senders;
		e->cpus = cpus;
	}
	race(list, size);
}

static void stream_at(size_t size, int senders, int cpus)
{
	int n = run_length(size);

	start_iceoryx();
	race_on(LIST(traffic("bslice", &channel, 0, n),
		     traffic("socket, bytes", &byte_socket, 0, n),
		     traffic("iceoryx, wait", &iceoryx, COPY, n),
		     traffic("iceoryx, poll", &iceoryx, COPY | POLL, n),
		     traffic("plain iceoryx", &iceoryx, POLL, n),
		     traffic("ring", &ring, 0, n)),
		size, senders, cpus);
}

void stream(void)
{
	stream_at(LINE, 1, 1);
	stream_at(KIB, 1, 1);
	stream_at(4 * KIB, 1, 1);
	stream_at(64 * KIB, 1, 1);
	stream_at(MIB, 1, 1);
}

static void stream_among(int senders, int cpus)
{
	stream_at(LINE, senders, cpus);
	stream_at(64 * KIB, senders, cpus);
}

void stream_8(void)
{
	stream_among(MAX_SENDERS, 1);
}

void stream_2_cpus(void)
{
	stream_among(1, 2);
}

void stream_8_2_cpus(void)
{
	stream_among(MAX_SENDERS, 2);
}

void stream_batch(void)
{
	int n = run_length(LINE);

	race_on(LIST(traffic("bslice", &channel, BATCH, n),
		     traffic("sendmmsg", &packet_socket, BATCH, n),
		     traffic("one write", &byte_socket, BATCH, n)),
		LINE, 1, 1);
}

static void round_trip_on(int cpus, int n)
{
	race_on(LIST(traffic("bslice", &channel, ECHO, n),
		     traffic("socket, bytes", &byte_socket, ECHO, n),
		     traffic("socket, packets", &packet_socket, ECHO, n),
		     traffic("ring", &ring, ECHO, n)),
		LINE, 1, cpus);
}

void round_trip(void)
{
	round_trip_on(1, 500);
}

void round_trip_2_cpus(void)
{
	/* An idle emulated CPU wakes only when the host runs its thread. */
	round_trip_on(2, 100);
}

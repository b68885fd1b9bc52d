/* SPDX-License-Identifier: GPL-2.0-only */
/* A peer of the service, and what the driver knows of it. */
#ifndef SOAK_PEER_H
#define SOAK_PEER_H

#include <stdatomic.h>

#include "soak.h"

enum role {
	POLITE, /* waits until each message is served, and leaves after some */
	FLOODING, /* sends as fast as it can, and reads any replies */
	DEAF, /* the same, but reads none */
};

/* This lies in shared memory, so that its counts outlast a killed peer. */
struct peer {
	/* The driver sets these before the peer starts. */
	uint64_t id; /* its badge, and the upper half of its tags */
	uint64_t seed;
	enum role role;

	/* The peer writes these. */
	atomic_bool arrived; /* the service is bound to notice its death */
	atomic_bool fast; /* it has a lane, or its connection has moved */
	atomic_ulong sent; /* sends that have returned */
	atomic_ulong served; /* replies; on a channel, receipts waited for */

	/* The driver writes these. */
	atomic_ulong received;
	pid_t pid; /* 0 while this place is free */
	bool stopped, killed, reaped;
	bool gone; /* the service has seen its end */
};

/* The finalizer of splitmix64. */
static inline uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static inline uint64_t choose(uint64_t *state, uint64_t below)
{
	*state += 0x9e3779b97f4a7c15;
	return mix(*state) % below;
}

static inline uint64_t tag_of(const struct peer *peer, uint64_t n)
{
	return peer->id << 32 | n;
}

/* The length of its message number @n. */
size_t length_of(const struct peer *peer, uint64_t n);

/* Runs in a new process. With no @tx it connects. */
_Noreturn void peer_run(struct peer *peer, const uint8_t *text,
			struct bslice_sender *tx);

#endif

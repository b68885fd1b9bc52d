/* SPDX-License-Identifier: GPL-2.0-only */
/* Every way of waiting for a descriptor, behind one interface. */
#ifndef SELFTESTS_WAITER_H
#define SELFTESTS_WAITER_H

#include "uring.h"

/* With BY_BLOCKING there is nothing to wait for: the caller's own call sleeps. */
enum way {
	BY_BLOCKING,
	BY_POLL,
	BY_EPOLL,
	BY_EDGE,
	BY_URING,
	WAYS
};

/* A zeroed one is BY_BLOCKING. */
struct waiter {
	enum way way;
	int fd, events, epoll;
	struct uring ring;
	bool submitted;
};

/*
 * Changes to @way, unless that is in use. The module treats a descriptor that is
 * watched differently, so nothing is left of the last way.
 */
void waiter_use(struct waiter *waiter, enum way way, int fd, int events);

/* Returns the events, or 0 if none came within @timeout_ms. */
int waiter_wait(struct waiter *waiter, int timeout_ms);

/* The flags for the call that the wait goes with. */
static inline __u32 waiter_flags(const struct waiter *waiter)
{
	return waiter->way == BY_BLOCKING ? 0 : BSLICE_NOWAIT;
}

#endif

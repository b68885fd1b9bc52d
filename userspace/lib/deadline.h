/* SPDX-License-Identifier: MIT */
/* A timeout that several waits share. */
#ifndef BSLICE_LIB_DEADLINE_H
#define BSLICE_LIB_DEADLINE_H

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/param.h>

#include "clock.h"
#include "error.h"

struct deadline {
	int timeout_ms;
	uint64_t end;
};

#define NO_WAIT (&(const struct deadline){})

/* The clock drops a part of a millisecond, which must not shorten the wait. */
static inline struct deadline deadline_in(int timeout_ms)
{
	return (struct deadline){ timeout_ms, timeout_ms > 0 ?
						      now_ms(CLOCK_MONOTONIC) +
							      timeout_ms + 1 :
						      0 };
}

static inline bool is_forever(const struct deadline *deadline)
{
	return deadline->timeout_ms < 0;
}

/*
 * Returns a timeout for the next call. A positive one never falls to 0, so that call's
 * error is ETIMEDOUT and not EAGAIN.
 */
static inline int time_left(const struct deadline *deadline)
{
	uint64_t now;

	if (deadline->timeout_ms <= 0)
		return deadline->timeout_ms;
	now = now_ms(CLOCK_MONOTONIC);
	return now < deadline->end ? (int)MIN(deadline->end - now, INT_MAX) : 1;
}

static inline int out_of_time(const struct deadline *deadline,
			      const char *cause)
{
	return error_because(deadline->timeout_ms ? ETIMEDOUT : EAGAIN, cause);
}

/* Whether @err only says that a wait was cut short. */
static inline bool is_wait(int err)
{
	return err == -EAGAIN || err == -ETIMEDOUT || err == -EINTR;
}

/* Returns 0 once one of @fds is ready. A peer that trickles cannot extend the wait. */
static inline int poll_until(struct pollfd *fds, nfds_t count,
			     const struct deadline *deadline, const char *cause)
{
	int ready = 0;

	if (is_forever(deadline) ||
	    (deadline->end && now_ms(CLOCK_MONOTONIC) < deadline->end))
		ready = poll(fds, count, time_left(deadline));
	if (ready < 0)
		return os_error();
	return ready ? 0 : out_of_time(deadline, cause);
}

#endif

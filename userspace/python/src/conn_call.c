// SPDX-License-Identifier: MIT
/*
 * Waiting in a connection. Nothing but its peer or a signal wakes a thread in the
 * library, so a wait is made of short steps. Between them it sees close(), runs signal
 * handlers and lets other threads have a turn. That needs no descriptor of its own.
 */
#include "conn.h"

#include <sys/param.h>

/* Steps grow, so that a quiet connection seldom wakes its thread. */
#define FIRST_STEP_MS 25
#define LONGEST_STEP_MS 400

/* As waitable_get(). */
struct bslice_conn *conn_get(struct connection *self, bool lingers)
{
	struct waitable *waitable = &self->waitable;
	bool busy = waitable->calls || self->accepted != self->flushed;
	pid_t last_user = waitable->calls_in;
	struct bslice_conn *conn;

	if (self->closing && !lingers)
		return (void *)raise_closed(self);
	conn = waitable_get(waitable);
	if (!conn)
		return NULL;
	/* Its locks may be held for good, or both processes would send the same bytes. */
	self->torn |= busy && last_user != waitable->calls_in;
	if (!self->torn)
		return conn;
	waitable_put(waitable);
	PyErr_SetString(
		PyExc_RuntimeError,
		"the connection was in use when the process forked, so the child can only close it");
	return NULL;
}

static int lock_within(struct direction *direction, int ms)
{
	struct timespec end;
	int err;

	clock_gettime(CLOCK_MONOTONIC, &end);
	end.tv_nsec += ms * 1000000L;
	end.tv_sec += end.tv_nsec / 1000000000;
	end.tv_nsec %= 1000000000;
	err = pthread_mutex_clocklock(&direction->gate, CLOCK_MONOTONIC, &end);
	if (err)
		return -err;
	err = pthread_mutex_clocklock(&direction->lock, CLOCK_MONOTONIC, &end);
	pthread_mutex_unlock(&direction->gate);
	return -err;
}

static int step_ms(const struct conn_call *call, int longest)
{
	int ms = ms_until(call->deadline);

	return ms == BSLICE_FOREVER ? longest : MIN(ms, longest);
}

/* Repeats @step until it has a result or the time is up. An exception may be set. */
int conn_run(struct conn_call *call, struct direction *direction,
	     conn_step *step)
{
	for (int ms = FIRST_STEP_MS;; ms = MIN(2 * ms, LONGEST_STEP_MS)) {
		int err;

		call->conn = conn_get(call->self, call->lingers);
		if (!call->conn)
			return -EBADF;
		call->state = PyEval_SaveThread();
		err = lock_within(direction, step_ms(call, ms));
		if (!err) {
			err = step(call, step_ms(call, ms));
			pthread_mutex_unlock(&direction->lock);
		}
		take_gil(call->state);
		waitable_put(&call->self->waitable);
		if (!is_wait(err) ||
		    (err != -EINTR && !ms_until(call->deadline)) ||
		    PyErr_CheckSignals())
			return err;
	}
}

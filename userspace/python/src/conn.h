/* SPDX-License-Identifier: MIT */
/* The insides of a connection, for conn.c, conn_call.c and conn_listener.c. */
#ifndef BSLICE_PYTHON_CONN_H
#define BSLICE_PYTHON_CONN_H

#include "types.h"
#include "waitable.h"

/*
 * One thread at a time uses a direction. It takes @lock without the GIL, and holds
 * @gate while it waits for that, so the last holder cannot take it straight back.
 */
struct direction {
	pthread_mutex_t gate, lock;
};

struct connection {
	struct waitable waitable;
	struct direction in, out;
	/* Under in.lock. With @has_next, recv() failed on @next, which is still first. */
	struct bslice_message next;
	bool has_next;
	/*
	 * Written under out.lock: how many sends and shutdowns the library has accepted,
	 * and how many of those are known to have left this process.
	 */
	_Atomic uint64_t accepted, flushed;
	/* The rest is under the GIL. This is the number of the last send that returned. */
	uint64_t promised;
	int events;
	bool closing; /* only _linger() is still allowed */
	bool torn; /* this process was forked in the middle of a call or message */
};

/* A method's arguments and results, which last from one step to the next. */
struct conn_call {
	struct connection *self;
	double deadline;
	bool lingers;
	/* During a step. One that takes the GIL back clears @state. */
	struct bslice_conn *conn;
	PyThreadState *state;
	struct bslice_span span;
	uint64_t tag;
	uint64_t number; /* in self->accepted, or 0 */
	bool refused; /* the error is the message's, and the connection goes on */
	struct message *message;
};

typedef int conn_step(struct conn_call *call, int timeout_ms);

static inline bool is_wait(int err)
{
	return err == -EAGAIN || err == -ETIMEDOUT || err == -EINTR;
}

struct bslice_conn *conn_get(struct connection *self, bool lingers);
int conn_run(struct conn_call *call, struct direction *direction,
	     conn_step *step);
PyObject *conn_wrap(PyTypeObject *type, struct bslice_conn *conn, int err);

#endif

// SPDX-License-Identifier: MIT
/*
 * The base of bslice.Connection. As in receiver.c, a message gets bytes of its own and
 * is released at once, so nothing in Python points into the connection.
 */
#include "conn.h"

#include <poll.h>
#include <sys/socket.h>

static void free_conn(void *conn)
{
	bslice_conn_free(conn);
}

/* Makes the owner of @conn, or raises @err, the result of the call that made it. */
PyObject *conn_wrap(PyTypeObject *type, struct bslice_conn *conn, int err)
{
	PyObject *self = err ? raise_error(err) :
			       waitable_wrap(type, conn, -1, free_conn);

	if (self)
		((struct connection *)self)->events = POLLIN;
	return self;
}

/* It never waits: after a timeout the library would drop a connection that is moving. */
static PyObject *conn_connect(PyTypeObject *type, PyObject *args)
{
	struct bslice_conn *conn = NULL;
	size_t max_len = SIZE_MAX;
	PyThreadState *state;
	unsigned int flags;
	const char *path;
	int err;

	if (!PyArg_ParseTuple(args, "yO&I", &path, to_limit, &max_len, &flags))
		return NULL;
	state = PyEval_SaveThread();
	err = bslice_connect(&conn, path, max_len, flags, 0);
	PyEval_RestoreThread(state);
	return conn_wrap(type, conn, err);
}

static PyObject *conn_adopt(PyTypeObject *type, PyObject *args)
{
	struct bslice_conn *conn = NULL;
	size_t max_len = SIZE_MAX;
	unsigned int flags;
	int fd, err;

	if (!PyArg_ParseTuple(args, "O&O&I", to_fd, &fd, to_limit, &max_len,
			      &flags))
		return NULL;
	err = bslice_conn_from_fd(&conn, fd, max_len, flags);
	return conn_wrap(type, conn, err);
}

/* Whatever the peer did is an OSError, so that one except clause guards a server. */
static PyObject *raise_for(const struct conn_call *call, int err)
{
	if (PyErr_Occurred() || is_wait(err) || call->refused)
		return raise_error(err);
	return raise_os_error(err, bslice_strerror(err));
}

static bool is_no_memory(int err)
{
	return err == -ENOMEM || err == -EDQUOT;
}

static int flush_step(struct conn_call *call, int timeout_ms)
{
	int err = bslice_conn_flush(call->conn, timeout_ms);

	if (!err)
		call->self->flushed = call->self->accepted;
	return err;
}

static int send_step(struct conn_call *call, int timeout_ms)
{
	struct connection *self = call->self;
	bool moved = bslice_conn_has_moved(call->conn);
	int err;

	if (call->number)
		return self->flushed < call->number ?
			       flush_step(call, timeout_ms) :
			       0;
	err = bslice_conn_send(call->conn, call->span, call->tag, timeout_ms);
	/* An error that has ended the connection comes from every call. */
	if (err == -EMSGSIZE || is_no_memory(err))
		call->refused = flush_step(call, 0) != err;
	if (err)
		return err;
	/* The library takes a message only once those before it have left. */
	self->flushed = self->accepted;
	call->number = ++self->accepted;
	if (!moved)
		return flush_step(call, 0);
	self->flushed = call->number;
	return 0;
}

/* Tells Connection that the socket has not taken all, and that it must see to the rest. */
static PyObject *left_over(struct connection *self)
{
	return PyObject_CallMethod((PyObject *)self, "_left_over", NULL);
}

static PyObject *conn_send(struct connection *self, PyObject *args,
			   PyObject *kwargs)
{
	static const char *const names[] = { "data", "tag", "timeout", NULL };
	struct conn_call call = { self, NO_DEADLINE };
	struct source source;
	PyObject *data;
	int err;

	if (!PyArg_ParseTupleAndKeywords(
		    args, kwargs, "O|O&O&:send", (char **)names, &data, to_u64,
		    &call.tag, to_deadline, &call.deadline) ||
	    source_get(&source, message_contents(data)))
		return NULL;
	call.span = source.span;
	err = conn_run(&call, &self->out, send_step);
	source_put(&source);
	if (!err)
		return Py_NewRef(Py_None);
	if (!call.number || !is_wait(err) || PyErr_Occurred())
		return raise_for(&call, err);
	/* It has begun and cannot be taken back. But close() did not know to wait. */
	if (self->closing)
		return raise_closed(self);
	if (self->promised < call.number)
		self->promised = call.number;
	return left_over(self);
}

static PyObject *run_with_timeout(struct conn_call *call, PyObject *args,
				  PyObject *kwargs, struct direction *direction,
				  conn_step *step)
{
	static const char *const names[] = { "timeout", NULL };
	int err;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&", (char **)names,
					 to_deadline, &call->deadline))
		return NULL;
	err = conn_run(call, direction, step);
	return err ? raise_for(call, err) : Py_NewRef(Py_None);
}

static PyObject *conn_flush(struct connection *self, PyObject *args,
			    PyObject *kwargs)
{
	struct conn_call call = { self, NO_DEADLINE };

	return run_with_timeout(&call, args, kwargs, &self->out, flush_step);
}

static PyObject *conn_linger(struct connection *self, PyObject *args)
{
	struct conn_call call = { self, NO_DEADLINE, .lingers = true };

	return run_with_timeout(&call, args, NULL, &self->out, flush_step);
}

static int move_step(struct conn_call *call, int timeout_ms)
{
	return bslice_conn_move(call->conn, timeout_ms);
}

static PyObject *conn_move(struct connection *self, PyObject *args,
			   PyObject *kwargs)
{
	struct conn_call call = { self, NO_DEADLINE };

	return run_with_timeout(&call, args, kwargs, &self->in, move_step);
}

static int fill(struct message *message, struct bslice_conn *conn,
		const struct bslice_message *next)
{
	if (message->attached)
		return bslice_conn_keep(conn, next,
					&message->attached->buffer.buf);
	message_copy(message, next);
	return 0;
}

/* It takes the GIL with in.lock held, but runs no Python code. */
static int recv_step(struct conn_call *call, int timeout_ms)
{
	struct connection *self = call->self;
	int err = 0;

	if (!self->has_next)
		err = bslice_conn_recv(call->conn, &self->next, timeout_ms);
	if (err)
		return err;
	self->has_next = true;
	take_gil(call->state);
	call->state = NULL;
	call->message = message_new(&self->next);
	if (!call->message)
		return -ENOMEM;
	call->state = release_gil_for(self->next.len);
	err = fill(call->message, call->conn, &self->next);
	if (err)
		return err;
	bslice_conn_release(call->conn, &self->next);
	self->has_next = false;
	return 0;
}

/* Raises @at_end at end of file, or nothing if that is NULL. */
static PyObject *receive(struct conn_call *call, PyObject *at_end)
{
	int err = conn_run(call, &call->self->in, recv_step);

	if (!err)
		return (PyObject *)call->message;
	call->refused = is_no_memory(err);
	if (err != -EPIPE)
		raise_for(call, err);
	else if (at_end)
		PyErr_SetString(at_end, bslice_strerror(err));
	Py_XDECREF((PyObject *)call->message);
	return NULL;
}

/* A loop in C, such as list(), leaves signals to us, and a flood has no wait. */
static PyObject *conn_next(struct connection *self)
{
	struct conn_call call = { self, NO_DEADLINE };

	return PyErr_CheckSignals() ? NULL : receive(&call, NULL);
}

static PyObject *conn_recv(struct connection *self, PyObject *args,
			   PyObject *kwargs)
{
	static const char *const names[] = { "timeout", NULL };
	struct conn_call call = { self, NO_DEADLINE };

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&:recv",
					 (char **)names, to_deadline,
					 &call.deadline))
		return NULL;
	return receive(&call, PyExc_EOFError);
}

static int shut_input_step(struct conn_call *call, int timeout_ms)
{
	if (call->self->has_next)
		bslice_conn_release(call->conn, &call->self->next);
	call->self->has_next = false;
	return bslice_conn_shutdown(call->conn, SHUT_RD);
}

/* A peer that has gone needs no end of file, so a failure to send it is no error. */
static int shut_output_step(struct conn_call *call, int timeout_ms)
{
	int err = bslice_conn_shutdown(call->conn, SHUT_WR);

	if (!err && is_wait(flush_step(call, 0)))
		call->number = ++call->self->accepted;
	return err;
}

static PyObject *conn_shutdown(struct connection *self, PyObject *args)
{
	struct conn_call call = { self, NO_DEADLINE };
	int how = SHUT_WR, err = 0;

	if (!PyArg_ParseTuple(args, "|i:shutdown", &how))
		return NULL;
	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return PyErr_Format(
			PyExc_ValueError,
			"a shutdown is SHUT_RD, SHUT_WR or SHUT_RDWR");
	if (how != SHUT_WR)
		err = conn_run(&call, &self->in, shut_input_step);
	if (how != SHUT_RD && !err)
		err = conn_run(&call, &self->out, shut_output_step);
	if (err)
		return raise_for(&call, err);
	return call.number ? left_over(self) : Py_NewRef(Py_None);
}

static PyObject *conn_fileno(struct connection *self, PyObject *args)
{
	int events = self->events, fd;
	struct bslice_conn *conn;

	if (!PyArg_ParseTuple(args, "|i:fileno", &events))
		return NULL;
	conn = conn_get(self, false);
	if (!conn)
		return NULL;
	fd = bslice_conn_fd(conn, events);
	if (fd >= 0)
		self->events = events;
	waitable_put(&self->waitable);
	return int_or_error(fd);
}

static PyObject *conn_peer(struct connection *self, PyObject *unused)
{
	struct bslice_conn *conn = waitable_peek(&self->waitable);
	struct bslice_peer peer;
	int err;

	if (!conn)
		return NULL;
	err = bslice_conn_peer(conn, &peer);
	return err ? raise_error(err) :
		     Py_BuildValue("iII", peer.pid, peer.uid, peer.gid);
}

static PyObject *conn_transport(struct connection *self, void *unused)
{
	struct bslice_conn *conn = waitable_peek(&self->waitable);

	if (!conn)
		return NULL;
	return PyUnicode_FromString(bslice_conn_has_moved(conn) ? "channel" :
								  "socket");
}

/* A forked child owes nothing of its parent's. */
static PyObject *conn_owes(struct connection *self, void *unused)
{
	return PyBool_FromLong(self->promised > self->flushed && !self->torn &&
			       !self->waitable.closed &&
			       self->waitable.calls_in == getpid());
}

static PyObject *conn_begin_closing(struct connection *self, PyObject *unused)
{
	bool first = !self->closing;

	self->closing = true;
	return PyBool_FromLong(first);
}

static PyMethodDef methods[] = {
	{ "send", METHOD(conn_send), METH_NAMED,
	  "send($self, /, data, tag=0, timeout=None)\n--\n\nSend a str or any bytes as one message, which arrives whole or not at all.\n\nRaises BrokenPipeError if the peer has gone, and ValueError if it is longer\nthan the peer's max_len. After TimeoutError nothing was sent. If the time\nends in mid-message the call succeeds, and later calls, close() or the\nprogram's exit pass the rest on. They may also finish a message that a\nsignal handler's exception has interrupted." },
	{ "flush", METHOD(conn_flush), METH_NAMED,
	  "flush($self, /, timeout=None)\n--\n\nPass on what shutdown() or a send with a timeout has left. After that, all\nthat was sent is delivered even if this process is killed." },
	{ "recv", METHOD(conn_recv), METH_NAMED,
	  "recv($self, /, timeout=None)\n--\n\nReturn the next Message. Raises EOFError after the peer's last, TimeoutError\nafter that many seconds, and OSError if the peer breaks the protocol or\nmax_len. A message for which there is no memory stays first." },
	{ "shutdown", METHOD(conn_shutdown), METH_VARARGS,
	  "shutdown($self, how=1, /)\n--\n\nClose one direction, by default socket.SHUT_WR: the peer gets end of file\nafter what was sent. SHUT_RD drops what was not received, and makes the\npeer's sends fail. SHUT_RDWR does both. It does not wait for the peer." },
	{ "move", METHOD(conn_move), METH_NAMED,
	  "move($self, /, timeout=None)\n--\n\nMove to channels now. The peer answers when it next receives, and the move\ngoes on after a TimeoutError. Any other OSError says why the connection is\nstill on its socket, and ENOBUFS that messages must be received first." },
	{ "fileno", METHOD(conn_fileno), METH_VARARGS,
	  "fileno([events])\n\nBorrow a descriptor for an event loop, which stays the same for life. Wait\nfor it to be readable, and then call with a timeout of 0. From now on it\nreports the events: select.POLLIN for a message or the end, as at first, and\nPOLLOUT for room to send. The async methods set them too." },
	{ "_connect", METHOD(conn_connect), METH_VARARGS | METH_CLASS },
	{ "_adopt", METHOD(conn_adopt), METH_VARARGS | METH_CLASS },
	{ "_peer", METHOD(conn_peer), METH_NOARGS },
	{ "_begin_closing", METHOD(conn_begin_closing), METH_NOARGS },
	{ "_linger", METHOD(conn_linger), METH_VARARGS },
	{}
};

static PyGetSetDef attributes[] = {
	{ "transport", (getter)conn_transport, NULL,
	  "'socket', or 'channel' once the connection has moved." },
	{ "_owes", (getter)conn_owes, NULL,
	  "Whether a send has returned whose end may still be in this process." },
	{}
};

static PyMemberDef members[] = { { "closed", T_BOOL,
				   offsetof(struct connection, closing),
				   READONLY, "Whether close() was called." },
				 {} };

static PyType_Slot slots[] = {
	{ Py_tp_iter, PyObject_SelfIter }, { Py_tp_iternext, conn_next },
	{ Py_tp_methods, methods },	   { Py_tp_getset, attributes },
	{ Py_tp_members, members },	   {},
};

PyTypeObject *connection_type;
PyType_Spec connection_spec = {
	.name = "bslice._core.ConnectionBase",
	.basicsize = sizeof(struct connection),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

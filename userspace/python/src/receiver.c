// SPDX-License-Identifier: MIT
/*
 * The base of bslice.Receiver. A message in the ring is copied out and released
 * at once. Python cannot take back a memoryview, so one into the ring would either
 * change under its holder or hold up every sender.
 */
#include "types.h"
#include "waitable.h"

#include <poll.h>

#define MESSAGES_PER_TURN 4096

/* Threads share it: they receive under the GIL or the turn, and wait outside. */
struct receiver {
	struct waitable waitable;
	struct turn turn;
	size_t capacity;
	unsigned int iterations;
	struct bslice_message next;
	/* Unless NONE, recv() failed on @next, which is still first. */
	enum {
		NEXT_NONE,
		NEXT_REFUSED,
		NEXT_RECEIVED
	} state;
};

struct bslice_receiver *receiver_borrow(PyObject *object)
{
	return waitable_peek((struct waitable *)object);
}

static void free_receiver(void *rx)
{
	bslice_receiver_free(rx);
}

static PyObject *wrap(PyTypeObject *type, struct bslice_receiver *rx)
{
	struct bslice_channel_info_args info;
	int err = bslice_channel_query(bslice_receiver_fd(rx), &info);
	PyObject *self;

	if (err) {
		bslice_receiver_free(rx);
		return raise_error(err);
	}
	self = waitable_wrap(type, rx, bslice_receiver_fd(rx), free_receiver);
	if (self)
		((struct receiver *)self)->capacity = info.capacity;
	return self;
}

/* BSLICE_RECEIVE_SLICES leaves the copying of a slice to us, without the GIL. */
static PyObject *receiver_make(PyTypeObject *type, PyObject *args)
{
	unsigned int flags = BSLICE_RECEIVE_SLICES;
	size_t capacity, max_len = SIZE_MAX;
	int valid_only, binary, err;
	struct bslice_receiver *rx;
	PyThreadState *state;

	if (!PyArg_ParseTuple(args, "O&O&pp", to_size, &capacity, to_limit,
			      &max_len, &valid_only, &binary))
		return NULL;
	flags |= valid_only ? BSLICE_CHANNEL_VALID_ONLY : 0;
	flags |= binary ? BSLICE_CHANNEL_BYTES : 0;
	state = PyEval_SaveThread();
	err = bslice_receiver_new(&rx, capacity, max_len, flags);
	PyEval_RestoreThread(state);
	return err ? raise_error(err) : wrap(type, rx);
}

static PyObject *receiver_from_fd(PyTypeObject *type, PyObject *args,
				  PyObject *kwargs)
{
	static const char *const names[] = { "", "again", NULL };
	unsigned int flags = BSLICE_RECEIVE_SLICES;
	struct bslice_receiver *rx;
	int fd, again = 0, err;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&|$p:from_fd",
					 (char **)names, to_fd, &fd, &again))
		return NULL;
	flags |= again ? BSLICE_RECEIVE_AGAIN : 0;
	err = bslice_receiver_from_fd(&rx, fd, flags);
	return err ? raise_error(err) : wrap(type, rx);
}

static PyObject *receiver_set(struct waitable *self, PyObject *args)
{
	struct bslice_receiver *rx;
	uint64_t value;
	int option;

	if (!PyArg_ParseTuple(args, "iO&", &option, to_u64, &value))
		return NULL;
	rx = waitable_peek(self);
	return rx ? none_or_error(bslice_receiver_set(rx, option, value)) :
		    NULL;
}

/* For a Message that has no attached String. It needs no GIL. */
void message_copy(struct message *message, const struct bslice_message *next)
{
	memcpy(message->bytes, next->ptr, next->len);
	memset(message->bytes + next->len, 0, PADDING);
}

/* Gives @message bytes of its own: a copy, or a String. */
static int fill(struct message *message, struct bslice_receiver *rx,
		const struct bslice_message *next)
{
	struct bslice_buf *buf;

	if (!message->attached) {
		message_copy(message, next);
		return 0;
	}
	buf = &message->attached->buffer.buf;
	return bslice_string_from(buf, bslice_receiver_span(rx, next));
}

/*
 * Returns a Message for @next, whose bytes the caller must fill. A short attachment is
 * copied too: each mapping of one needs a page, which a limit could refuse later.
 */
struct message *message_new(const struct bslice_message *next)
{
	bool keeps_handle = next->attached && next->len > SHORT_BYTES;
	Py_ssize_t size = keeps_handle ? 0 : (Py_ssize_t)next->len;
	struct message *message = PyObject_NewVar(struct message, message_type,
						  size);

	if (!message)
		return NULL;
	message->tag = next->tag;
	message->badge = next->badge;
	message->facts = next->facts;
	message->gone = !!(next->flags & BSLICE_RECORD_GONE);
	message->attached = NULL;
	if (!keeps_handle)
		return message;
	message->attached = (void *)string_type->tp_alloc(string_type, 0);
	if (message->attached)
		return message;
	Py_DECREF((PyObject *)message);
	return NULL;
}

/* The caller has held the GIL since turn_wait(). No Python code runs here. */
static int try_recv(struct receiver *self, struct bslice_receiver *rx,
		    struct message **result)
{
	struct bslice_message *next = &self->next;
	struct message *message;
	PyThreadState *state;
	int err;

	if (self->state != NEXT_RECEIVED) {
		next->attached = 0;
		err = bslice_receiver_recv(rx, next, 0);
		if (err) {
			/* discard() must leave another process's message alone. */
			self->state = next->attached && err != -EBUSY ?
					      NEXT_REFUSED :
					      NEXT_NONE;
			return err;
		}
		/* Two processes that receive at once can misplace the cursor. */
		if (!next->attached && next->len > self->capacity / 2)
			return -EPROTO;
		self->state = NEXT_RECEIVED;
	}
	message = message_new(next);
	if (!message)
		return -ENOMEM;
	state = turn_begin(&self->turn, next->len);
	err = fill(message, rx, next);
	if (!err)
		bslice_receiver_release(rx, next);
	turn_end(&self->turn, state);
	if (err) {
		Py_DECREF((PyObject *)message);
		return err;
	}
	self->state = NEXT_NONE;
	*result = message;
	return 0;
}

/* Returns -EINTR if the caller should look at its signals and try again. */
static int wait_for_message(struct bslice_receiver *rx, int timeout_ms)
{
	struct pollfd ready = { .fd = bslice_receiver_fd(rx),
				.events = POLLIN };
	PyThreadState *state;
	int err;

	if (!timeout_ms)
		return -EAGAIN;
	state = PyEval_SaveThread();
	err = poll(&ready, 1, timeout_ms) < 0 ? -errno : -EINTR;
	PyEval_RestoreThread(state);
	return err;
}

/* Returns NULL with no exception at end of file, as tp_iternext does. */
static PyObject *receive(struct receiver *self, double deadline)
{
	struct message *message = NULL;
	struct bslice_receiver *rx;
	int err;

	do {
		if (turn_wait(&self->turn))
			return NULL;
		rx = waitable_get(&self->waitable);
		if (!rx)
			return NULL;
		err = try_recv(self, rx, &message);
		if (err == -EAGAIN)
			err = wait_for_message(rx, ms_until(deadline));
		waitable_put(&self->waitable);
	} while (err && wait_again(err, deadline));
	/* Elsewhere this number means that bytes are in use. */
	if (err == -EBUSY)
		return raise_os_error(err, bslice_strerror(err));
	if (err && err != -EPIPE)
		return raise_error(err);
	return (PyObject *)message;
}

/*
 * A loop in C, such as list(), leaves signals and other threads to us. While a
 * sender floods there is no wait in which they would run.
 */
static PyObject *receiver_next(struct receiver *self)
{
	if (++self->iterations % MESSAGES_PER_TURN == 0)
		PyEval_RestoreThread(PyEval_SaveThread());
	if (PyErr_CheckSignals())
		return NULL;
	return receive(self, NO_DEADLINE);
}

static PyObject *receiver_recv(struct receiver *self, PyObject *args,
			       PyObject *kwargs)
{
	static const char *const names[] = { "timeout", NULL };
	double deadline = NO_DEADLINE;
	PyObject *message;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&:recv",
					 (char **)names, to_deadline,
					 &deadline))
		return NULL;
	message = receive(self, deadline);
	if (!message && !PyErr_Occurred())
		PyErr_SetString(PyExc_EOFError, "every sender is closed");
	return message;
}

static PyObject *receiver_discard(struct receiver *self, PyObject *unused)
{
	struct bslice_receiver *rx;

	if (turn_wait(&self->turn))
		return NULL;
	rx = waitable_peek(&self->waitable);
	if (!rx)
		return NULL;
	if (self->state != NEXT_NONE)
		bslice_receiver_release(rx, &self->next);
	self->state = NEXT_NONE;
	return Py_NewRef(Py_None);
}

static PyObject *receiver_cut_off(struct receiver *self, PyObject *arg)
{
	struct bslice_receiver *rx;
	PyThreadState *state;
	uint64_t badge;
	int err;

	if (!to_u64(arg, &badge))
		return NULL;
	rx = waitable_get(&self->waitable);
	if (!rx)
		return NULL;
	/* It waits for any sender that is copying. */
	state = PyEval_SaveThread();
	err = bslice_receiver_cut_off(rx, badge);
	PyEval_RestoreThread(state);
	waitable_put(&self->waitable);
	return err && err != -ENOENT ? raise_error(err) : PyBool_FromLong(!err);
}

static PyMethodDef methods[] = {
	{ "from_fd", METHOD(receiver_from_fd), METH_NAMED | METH_CLASS,
	  "from_fd($type, fd, /, *, again=False)\n--\n\nTake over a receiving end, even from a process that died. Messages that it\nhad not finished with are lost, or with again those in the ring come again.\nThe descriptor stays the caller's." },
	{ "recv", METHOD(receiver_recv), METH_NAMED,
	  "recv($self, /, timeout=None)\n--\n\nReturn the next Message. Raises EOFError once every sender is closed,\nand TimeoutError after that many seconds." },
	{ "discard", METHOD(receiver_discard), METH_NOARGS,
	  "discard($self, /)\n--\n\nDrop the message for which recv() had no memory or descriptor, if any." },
	{ "cut_off", METHOD(receiver_cut_off), METH_O,
	  "cut_off($self, badge, /)\n--\n\nMake the senders that have this badge raise BrokenPipeError, even if they\nare waiting. Return whether any was open." },
	{ "fileno", METHOD(waitable_fileno), METH_NOARGS,
	  "fileno($self, /)\n--\n\nBorrow the descriptor, which is readable when recv() would not wait." },
	{ "set_name", METHOD(waitable_set_name), METH_VARARGS, SET_NAME_DOC },
	{ "_set", METHOD(receiver_set), METH_VARARGS },
	{ "_make", METHOD(receiver_make), METH_VARARGS | METH_CLASS },
	{}
};

static PyMemberDef members[] = {
	{ "capacity", T_PYSSIZET, offsetof(struct receiver, capacity), READONLY,
	  "The size of the channel's ring, in bytes." },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_tp_iternext, receiver_next },
	{ Py_tp_methods, methods },
	{ Py_tp_members, members },
	{},
};

PyTypeObject *receiver_type;
PyType_Spec receiver_spec = {
	.name = "bslice._core.ReceiverBase",
	.basicsize = sizeof(struct receiver),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

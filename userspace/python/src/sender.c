// SPDX-License-Identifier: MIT
/* The base of bslice.Sender. */
#include "types.h"
#include "waitable.h"

static void free_sender(void *tx)
{
	bslice_sender_free(tx);
}

static PyObject *wrap(PyTypeObject *type, struct bslice_sender *tx)
{
	return waitable_wrap(type, tx, bslice_sender_fd(tx), free_sender);
}

static PyObject *sender_make(PyTypeObject *type, PyObject *args)
{
	struct bslice_receiver *rx;
	struct bslice_sender *tx;
	PyObject *receiver;
	uint64_t badge;
	int err;

	if (!PyArg_ParseTuple(args, "O!O&", receiver_type, &receiver, to_u64,
			      &badge))
		return NULL;
	rx = receiver_borrow(receiver);
	if (!rx)
		return NULL;
	err = bslice_sender_new(&tx, rx, badge);
	return err ? raise_error(err) : wrap(type, tx);
}

static PyObject *sender_from_fd(PyTypeObject *type, PyObject *arg)
{
	struct bslice_sender *tx;
	int fd, err;

	if (!to_fd(arg, &fd))
		return NULL;
	err = bslice_sender_from_fd(&tx, fd);
	return err ? raise_error(err) : wrap(type, tx);
}

/* Lets Python's decoder say what is wrong, and where. */
static PyObject *raise_invalid(PyObject *data)
{
	PyObject *str = PyUnicode_FromEncodedObject(data, NULL, NULL);

	if (!str && PyErr_ExceptionMatches(PyExc_UnicodeError))
		return NULL;
	/* The bytes have changed since, or cannot be mapped. */
	Py_XDECREF(str);
	PyErr_Clear();
	return PyErr_Format(PyExc_UnicodeError,
			    "the channel takes only valid UTF-8");
}

static PyObject *sender_send(struct waitable *self, PyObject *args,
			     PyObject *kwargs)
{
	static const char *const names[] = { "data", "tag", "timeout", NULL };
	double deadline = NO_DEADLINE;
	struct bslice_sender *tx;
	struct source source;
	PyThreadState *state;
	uint64_t tag = 0;
	PyObject *data;
	int err = 0;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O&O&:send",
					 (char **)names, &data, to_u64, &tag,
					 to_deadline, &deadline) ||
	    source_get(&source, message_contents(data)))
		return NULL;
	do {
		tx = waitable_get(self);
		if (!tx)
			break;
		state = PyEval_SaveThread();
		err = bslice_sender_send(tx, source.span, tag,
					 ms_until(deadline));
		PyEval_RestoreThread(state);
		waitable_put(self);
	} while (err && wait_again(err, deadline));
	source_put(&source);
	if (!tx)
		return NULL;
	return err == -EILSEQ ? raise_invalid(data) : none_or_error(err);
}

/* It keeps the GIL, since only one thread at a time may open a lane. */
static PyObject *sender_open_lane(struct waitable *self, PyObject *args,
				  PyObject *kwargs)
{
	static const char *const names[] = { "capacity", NULL };
	struct bslice_sender *tx;
	size_t capacity = 0;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&:open_lane",
					 (char **)names, to_size, &capacity))
		return NULL;
	tx = waitable_peek(self);
	return tx ? none_or_error(bslice_sender_open_lane(tx, capacity)) : NULL;
}

static PyObject *sender_share(struct waitable *self, PyObject *unused)
{
	struct bslice_sender *tx = waitable_peek(self);

	return tx ? int_or_error(bslice_sender_share(tx, 0)) : NULL;
}

static PyMethodDef methods[] = {
	{ "from_fd", METHOD(sender_from_fd), METH_O | METH_CLASS,
	  "from_fd($type, fd, /)\n--\n\nAccept a sending end. The descriptor stays the caller's, and counts as a\nsender until it is closed." },
	{ "send", METHOD(sender_send), METH_NAMED,
	  "send($self, /, data, tag=0, timeout=None)\n--\n\nSend a str or any bytes as one message. Raises BrokenPipeError if the\nreceiver is closed, and TimeoutError after that many seconds with no room." },
	{ "open_lane", METHOD(sender_open_lane), METH_NAMED,
	  "open_lane($self, /, capacity=0)\n--\n\nFrom now on, send short messages with no system call while the receiver is\nawake, through a ring of that many bytes, or 256 KiB. Copies of this sender\nand forked children do not get the lane, and may open their own." },
	{ "share", METHOD(sender_share), METH_NOARGS,
	  "share($self, /)\n--\n\nReturn a new descriptor to give away, which the caller must close." },
	{ "fileno", METHOD(waitable_fileno), METH_NOARGS,
	  "fileno($self, /)\n--\n\nBorrow the descriptor, which is writable when the last refused message fits." },
	{ "set_name", METHOD(waitable_set_name), METH_VARARGS, SET_NAME_DOC },
	{ "_make", METHOD(sender_make), METH_VARARGS | METH_CLASS },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_methods, methods },
	{},
};

PyType_Spec sender_spec = {
	.name = "bslice._core.SenderBase",
	.basicsize = sizeof(struct waitable),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

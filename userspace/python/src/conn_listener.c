// SPDX-License-Identifier: MIT
/* The base of bslice.Listener. It never waits, so close() frees the name at once. */
#include "conn.h"

static void free_listener(void *listener)
{
	bslice_listener_free(listener);
}

static PyObject *wrap(PyTypeObject *type, struct bslice_listener *listener,
		      int err)
{
	if (err)
		return raise_error(err);
	return waitable_wrap(type, listener, bslice_listener_fd(listener),
			     free_listener);
}

static PyObject *listener_listen(PyTypeObject *type, PyObject *args)
{
	struct bslice_listener *listener = NULL;
	size_t max_len = SIZE_MAX;
	PyThreadState *state;
	unsigned int flags;
	const char *path;
	int err;

	if (!PyArg_ParseTuple(args, "yO&I", &path, to_limit, &max_len, &flags))
		return NULL;
	state = PyEval_SaveThread();
	err = bslice_listen(&listener, path, max_len, flags);
	PyEval_RestoreThread(state);
	return wrap(type, listener, err);
}

static PyObject *listener_adopt(PyTypeObject *type, PyObject *args)
{
	struct bslice_listener *listener = NULL;
	size_t max_len = SIZE_MAX;
	unsigned int flags;
	int fd, err;

	if (!PyArg_ParseTuple(args, "O&O&I", to_fd, &fd, to_limit, &max_len,
			      &flags))
		return NULL;
	err = bslice_listener_from_fd(&listener, fd, max_len, flags);
	return wrap(type, listener, err);
}

static PyObject *listener_accept(struct waitable *self, PyObject *type)
{
	struct bslice_listener *listener = waitable_peek(self);
	struct bslice_conn *conn = NULL;
	int err;

	if (!listener)
		return NULL;
	if (!PyType_Check(type) ||
	    !PyType_IsSubtype((PyTypeObject *)type, connection_type))
		return PyErr_Format(PyExc_TypeError,
				    "a class of connections is required");
	err = bslice_listener_accept(listener, &conn, 0);
	return conn_wrap((PyTypeObject *)type, conn, err);
}

static PyMethodDef methods[] = {
	{ "fileno", METHOD(waitable_fileno), METH_NOARGS,
	  "fileno($self, /)\n--\n\nBorrow the descriptor, which is readable when accept() would not wait." },
	{ "_listen", METHOD(listener_listen), METH_VARARGS | METH_CLASS },
	{ "_adopt", METHOD(listener_adopt), METH_VARARGS | METH_CLASS },
	{ "_accept", METHOD(listener_accept), METH_O },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_methods, methods },
	{},
};

PyType_Spec listener_spec = {
	.name = "bslice._core.ListenerBase",
	.basicsize = sizeof(struct waitable),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

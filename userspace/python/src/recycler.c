// SPDX-License-Identifier: MIT
/* The base of bslice.Recycler. */
#include "types.h"
#include "waitable.h"

static void free_recycler(void *recycler)
{
	bslice_recycler_free(recycler);
}

static PyObject *recycler_make(PyTypeObject *type, PyObject *arg)
{
	struct bslice_recycler *recycler;
	size_t max_bytes;
	int err;

	if (!to_size(arg, &max_bytes))
		return NULL;
	err = bslice_recycler_new(&recycler, max_bytes);
	return err ? raise_error(err) :
		     waitable_wrap(type, recycler, -1, free_recycler);
}

static PyObject *recycler_get(struct waitable *self, PyObject *args)
{
	struct bslice_recycler *recycler;
	struct bslice_buf buf = {};
	PyThreadState *state;
	PyTypeObject *type;
	double deadline;
	size_t size;
	int err;

	if (!PyArg_ParseTuple(args, "O!O&O&", &PyType_Type, &type, to_size,
			      &size, to_deadline, &deadline))
		return NULL;
	if (!PyType_IsSubtype(type, slice_type))
		return PyErr_Format(PyExc_TypeError, "a recycler holds Slices");
	do {
		recycler = waitable_get(self);
		if (!recycler)
			return NULL;
		state = PyEval_SaveThread();
		err = bslice_recycler_get(recycler, &buf, size,
					  ms_until(deadline));
		PyEval_RestoreThread(state);
		waitable_put(self);
	} while (wait_again(err, deadline));
	return buffer_wrap(type, &buf, err);
}

static PyObject *recycler_trim(struct waitable *self, PyObject *unused)
{
	struct bslice_recycler *recycler = waitable_get(self);
	PyThreadState *state;
	size_t bytes;

	if (!recycler)
		return NULL;
	state = PyEval_SaveThread();
	bytes = bslice_recycler_trim(recycler);
	PyEval_RestoreThread(state);
	waitable_put(self);
	return PyLong_FromSize_t(bytes);
}

static PyMethodDef methods[] = {
	{ "trim", METHOD(recycler_trim), METH_NOARGS,
	  "trim($self, /)\n--\n\nFree the idle memory, and return the bytes that are still in use." },
	{ "_make", METHOD(recycler_make), METH_O | METH_CLASS },
	{ "_get", METHOD(recycler_get), METH_VARARGS },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_methods, methods },
	{},
};

PyType_Spec recycler_spec = {
	.name = "bslice._core.RecyclerBase",
	.basicsize = sizeof(struct waitable),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

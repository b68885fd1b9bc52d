// SPDX-License-Identifier: MIT
/*
 * Reducers(first, second, old, new) is a pickler's dispatch_table. It looks in two
 * dicts as they are at the time, and gives one reducer in place of another. Merging
 * them for each message, or a lookup in Python for each object, would cost too much.
 *
 * The collector is not told of its references: its picklers are never freed.
 */
#include "types.h"

struct reducers {
	PyObject base;
	PyObject *args;
};

static PyObject *reducers_new(PyTypeObject *type, PyObject *args,
			      PyObject *kwargs)
{
	struct reducers *self;
	PyObject *arg;

	if (!PyArg_ParseTuple(args, "O!O!OO", &PyDict_Type, &arg, &PyDict_Type,
			      &arg, &arg, &arg))
		return NULL;
	self = (void *)type->tp_alloc(type, 0);
	if (self)
		self->args = Py_NewRef(args);
	return (PyObject *)self;
}

static void reducers_dealloc(struct reducers *self)
{
	Py_DECREF(self->args);
	free_object(self);
}

static PyObject *reducers_find(struct reducers *self, PyObject *type)
{
	PyObject **args = &PyTuple_GET_ITEM(self->args, 0);
	PyObject *found = PyDict_GetItemWithError(args[0], type);

	if (!found && !PyErr_Occurred())
		found = PyDict_GetItemWithError(args[1], type);
	if (found)
		return Py_NewRef(found == args[2] ? args[3] : found);
	if (!PyErr_Occurred())
		PyErr_SetNone(PyExc_KeyError);
	return NULL;
}

static PyType_Slot slots[] = {
	{ Py_tp_new, reducers_new },
	{ Py_tp_dealloc, reducers_dealloc },
	{ Py_mp_subscript, reducers_find },
	{},
};

PyType_Spec reducers_spec = {
	.name = "bslice._core.Reducers",
	.basicsize = sizeof(struct reducers),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

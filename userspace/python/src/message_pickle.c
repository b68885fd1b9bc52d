// SPDX-License-Identifier: MIT
/* Giving a Message to pickle and to json. */
#include "text.h"
#include "types.h"

/* A large message goes as a String, which multiprocessing passes with no copy. */
PyObject *message_reduce(struct message *self, PyObject *unused)
{
	PyObject *object = (PyObject *)self;
	PyObject *rebuild = PyObject_GetAttrString((PyObject *)message_type,
						   "_rebuild");

	if (!rebuild)
		return NULL;
	return Py_BuildValue(
		"N(NKKi)", rebuild,
		self->attached ?
			PyObject_CallOneArg((PyObject *)string_type, object) :
			text_bytes(object, NULL),
		(unsigned long long)self->tag, (unsigned long long)self->badge,
		self->gone);
}

static struct message *new_message(Py_ssize_t len)
{
	return (struct message *)PyType_GenericAlloc(message_type, len);
}

static struct message *attach(PyObject *string)
{
	struct message *self = new_message(0);

	if (!self)
		return NULL;
	self->attached = (void *)PyObject_CallOneArg((PyObject *)string_type,
						     string);
	if (!self->attached)
		Py_CLEAR(self);
	return self;
}

static struct message *copy(PyObject *data)
{
	struct message *self;
	Py_buffer view;

	if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE))
		return NULL;
	self = new_message(view.len);
	if (self)
		memcpy(self->bytes, view.buf, view.len);
	PyBuffer_Release(&view);
	return self;
}

/* Message._rebuild(data, tag, badge, gone). The facts are found when asked for. */
PyObject *message_rebuild(PyObject *type, PyObject *args)
{
	struct message *self;
	uint64_t tag, badge;
	PyObject *data;
	int gone;

	if (!PyArg_ParseTuple(args, "OO&O&p", &data, to_u64, &tag, to_u64,
			      &badge, &gone))
		return NULL;
	if (Py_IS_TYPE(data, string_type) && ((struct buffer *)data)->buf.type)
		self = attach(data);
	else
		self = copy(data);
	if (self) {
		self->tag = tag;
		self->badge = badge;
		self->gone = (char)gone;
	}
	return (PyObject *)self;
}

PyObject *message_json(PyObject *self, PyObject *args, PyObject *kwargs)
{
	PyObject *json, *loads, *text, *result;

	if (!PyArg_ParseTuple(args, ":json"))
		return NULL;
	json = PyImport_ImportModule("json");
	loads = json ? PyObject_GetAttrString(json, "loads") : NULL;
	text = loads ? text_decode(self, args, NULL) : NULL;
	result = text ? PyObject_VectorcallDict(loads, &text, 1, kwargs) : NULL;
	Py_XDECREF(text);
	Py_XDECREF(loads);
	Py_XDECREF(json);
	return result;
}

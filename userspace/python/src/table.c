// SPDX-License-Identifier: MIT
/* bslice.Table: one String for each text, across processes. */
#include "types.h"

static PyObject *table_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
	static const char *const names[] = { NULL };
	struct bslice_buf buf = {};

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, ":Table",
					 (char **)names))
		return NULL;
	return buffer_wrap(type, &buf, bslice_table_make(&buf));
}

/* Returns 1 if the table has @data, 0 if not, or -1 with an exception. */
static int intern(struct buffer *self, PyObject *data, unsigned int flags,
		  struct bslice_buf *found)
{
	struct source source;
	PyThreadState *state;
	int err;

	if (source_get(&source, data))
		return -1;
	if (buffer_ready(self)) {
		source_put(&source);
		return -1;
	}
	self->pins++;
	state = release_gil_for(source.span.len);
	err = bslice_table_intern(found, &self->buf, source.span, flags, NULL);
	take_gil(state);
	self->pins--;
	source_put(&source);
	if (!err || err == -ENOENT)
		return !err;
	raise_error(err);
	return -1;
}

static PyObject *table_intern(struct buffer *self, PyObject *args,
			      PyObject *kwargs)
{
	static const char *const names[] = { "", "immortal", NULL };
	struct bslice_buf buf = {};
	int immortal = 0;
	PyObject *data;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$p:intern",
					 (char **)names, &data, &immortal) ||
	    intern(self, data, immortal ? BSLICE_INTERN_IMMORTAL : 0, &buf) < 0)
		return NULL;
	return buffer_wrap(string_type, &buf, 0);
}

static PyObject *table_get(struct buffer *self, PyObject *data)
{
	struct bslice_buf buf = {};
	int found = intern(self, data, BSLICE_INTERN_LOOKUP, &buf);

	if (found < 0)
		return NULL;
	return found ? buffer_wrap(string_type, &buf, 0) : Py_NewRef(Py_None);
}

static int table_contains(struct buffer *self, PyObject *data)
{
	return intern(self, data, BSLICE_INTERN_LOOKUP, NULL);
}

static Py_ssize_t table_length(struct buffer *self)
{
	struct bslice_query_args info;

	return buffer_query(self, &info) ? -1 : (Py_ssize_t)info.len;
}

static PyMethodDef methods[] = {
	{ "intern", METHOD(table_intern), METH_NAMED,
	  "intern($self, data, /, *, immortal=False)\n--\n\nReturn the one String with these bytes, adding it if need be.\nIt leaves the table with its last holder, unless it is immortal." },
	{ "get", METHOD(table_get), METH_O,
	  "get($self, data, /)\n--\n\nReturn the table's String with these bytes, or None." },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_doc,
	  "Table()\n--\n\nInterned strings, which processes can share." },
	{ Py_tp_new, table_new },
	{ Py_tp_methods, methods },
	{ Py_sq_length, table_length },
	{ Py_sq_contains, table_contains },
	{},
};

PyType_Spec table_spec = {
	.name = "bslice.Table",
	.basicsize = sizeof(struct buffer),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

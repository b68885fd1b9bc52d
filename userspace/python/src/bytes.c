// SPDX-License-Identifier: MIT
/* The base of bslice.Bytes: a string whose facts nobody asks for. */
#include "text.h"
#include "types.h"

/* Converting would scan the bytes as it copied them. Freezing does not. */
int bytes_from(struct bslice_buf *dst, struct bslice_span src)
{
	struct bslice_buf slice = {};
	int err = bslice_buf_from(&slice, src);

	if (!err)
		err = bslice_string_freeze(dst, &slice, BSLICE_FREEZE_OR_COPY);
	bslice_buf_close(&slice);
	return err < 0 ? err : 0;
}

/* _private(data) returns one with a copy, and no handle until a call needs that. */
static PyObject *bytes_private(PyTypeObject *type, PyObject *data)
{
	struct source source;
	PyThreadState *state;
	struct buffer *self;
	size_t len;
	char *copy;

	if (source_get_memory(&source, data))
		return NULL;
	len = source.span.len;
	copy = PyMem_Malloc(len + PADDING);
	self = copy ? (void *)type->tp_alloc(type, 0) : NULL;
	if (self) {
		state = release_gil_for(len);
		memcpy(copy, source.view.buf, len);
		memset(copy + len, 0, PADDING);
		take_gil(state);
		self->copy = bslice_view_wrap(copy, len, len);
		self->has_copy = true;
	} else {
		PyMem_Free(copy);
		PyErr_NoMemory();
	}
	source_put(&source);
	return (PyObject *)self;
}

/* _make(data, start=None, stop=None) cuts only data that is a string already. */
static PyObject *bytes_make(PyTypeObject *type, PyObject *args)
{
	Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, len;
	struct bslice_buf buf = {};
	struct source source;
	PyThreadState *state;
	PyObject *data;
	int err;

	if (!PyArg_ParseTuple(args, "O|O&O&", &data, to_bound, &start, to_bound,
			      &stop) ||
	    source_get(&source, message_contents(data)))
		return NULL;
	len = PySlice_AdjustIndices((Py_ssize_t)source.span.len, &start, &stop,
				    1);
	if (source.pinned && source.pinned->buf.type == BSLICE_TYPE_STRING) {
		err = bslice_buf_slice(&buf, &source.pinned->buf, start,
				       start + len);
	} else {
		state = release_gil_for(source.span.len);
		err = bytes_from(&buf, source.span);
		take_gil(state);
	}
	source_put(&source);
	return buffer_wrap(type, &buf, err);
}

static Py_ssize_t bytes_length(struct buffer *self)
{
	return buffer_ready(self) ? -1 : (Py_ssize_t)buffer_len(self);
}

static PyObject *bytes_fileno(struct buffer *self, PyObject *unused)
{
	return buffer_need_handle(self) ?
		       NULL :
		       int_or_error(bslice_buf_fd(&self->buf));
}

static PyObject *bytes_has_handle(struct buffer *self, PyObject *unused)
{
	return buffer_ready(self) ? NULL : PyBool_FromLong(self->buf.type);
}

static PyMethodDef methods[] = {
	{ "fileno", METHOD(bytes_fileno), METH_NOARGS,
	  "fileno($self, /)\n--\n\nBorrow the descriptor, which reads as a file." },
	{ "__bytes__", METHOD(text_bytes), METH_NOARGS },
	{ "decode", METHOD(text_decode), METH_NAMED, DECODE_DOC },
	{ "_has_handle", METHOD(bytes_has_handle), METH_NOARGS },
	{ "_make", METHOD(bytes_make), METH_VARARGS | METH_CLASS },
	{ "_private", METHOD(bytes_private), METH_O | METH_CLASS },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_methods, methods },
	{ Py_sq_length, bytes_length },
	{ Py_bf_getbuffer, buffer_export },
	{ Py_bf_releasebuffer, buffer_unexport },
	{},
};

PyTypeObject *bytes_type;
PyType_Spec bytes_spec = {
	.name = "bslice._core.BytesBase",
	.basicsize = sizeof(struct buffer),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

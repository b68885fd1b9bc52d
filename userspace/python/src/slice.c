// SPDX-License-Identifier: MIT
/* The base of bslice.Slice. bslice/_slice.py adds the rest of bytearray's ways. */
#include "types.h"

static int ready_to_write(struct buffer *self)
{
	if (buffer_ready(self))
		return -1;
	if (self->buf.rights & BSLICE_RIGHT_WRITE)
		return 0;
	PyErr_SetString(PyExc_TypeError, "the Slice is frozen or read-only");
	return -1;
}

static PyObject *slice_make(PyTypeObject *type, PyObject *args)
{
	struct source source, *contents = NULL;
	struct bslice_buf buf = {};
	PyThreadState *state;
	size_t len, cap;
	PyObject *data;
	ssize_t err;

	if (!PyArg_ParseTuple(args, "OO&", &data, to_size, &cap))
		return NULL;
	if (PyObject_CheckBuffer(data)) {
		if (source_get(&source, data))
			return NULL;
		contents = &source;
		len = source.span.len;
	} else if (!to_size(data, &len)) {
		return NULL;
	}
	state = release_gil_for(Py_MAX(len, cap));
	err = bslice_buf_make(&buf, len, Py_MAX(len, cap));
	if (!err && contents)
		err = bslice_buf_copy(&buf, 0, contents->span);
	take_gil(state);
	if (contents)
		source_put(contents);
	return buffer_wrap(type, &buf, (int)Py_MIN(err, 0));
}

static Py_ssize_t slice_length(struct buffer *self)
{
	return buffer_ready(self) ? -1 : (Py_ssize_t)self->buf.len;
}

/* Copies bytes out. One that may not be mapped is read through a snapshot. */
static int read_bytes(struct bslice_buf *buf, char *dst, Py_ssize_t start,
		      Py_ssize_t step, Py_ssize_t count)
{
	Py_ssize_t last = start + (count - 1) * step;
	Py_ssize_t lo = Py_MIN(start, last), hi = Py_MAX(start, last) + 1;
	struct bslice_buf snapshot = {};
	int err;

	if (!count)
		return 0;
	err = bslice_buf_map(buf);
	if (err == -ENXIO) {
		err = bslice_string_from(&snapshot,
					 bslice_span_range(buf, lo, hi));
		if (!err)
			err = bslice_buf_map(&snapshot);
		buf = &snapshot;
		start -= lo;
	}
	if (!err && step == 1)
		memcpy(dst, buf->ptr + start, count);
	else if (!err)
		for (Py_ssize_t i = 0; i < count; i++)
			dst[i] = (char)buf->ptr[start + i * step];
	bslice_buf_close(&snapshot);
	return err;
}

/* Fills a new bytes or bytearray, whose making ran no Python code. */
static PyObject *copy_out(struct buffer *self, PyObject *copy, Py_ssize_t start,
			  Py_ssize_t step)
{
	PyThreadState *state;
	char *dst;
	int err;

	if (!copy)
		return NULL;
	dst = PyBytes_Check(copy) ? PyBytes_AS_STRING(copy) :
				    PyByteArray_AS_STRING(copy);
	state = turn_begin(&self->turn, Py_SIZE(copy));
	err = read_bytes(&self->buf, dst, start, step, Py_SIZE(copy));
	turn_end(&self->turn, state);
	if (!err)
		return copy;
	Py_DECREF(copy);
	return raise_error(err);
}

static PyObject *slice_bytes(struct buffer *self, PyObject *unused)
{
	Py_ssize_t len = slice_length(self);

	if (len < 0)
		return NULL;
	return copy_out(self, PyBytes_FromStringAndSize(NULL, len), 0, 1);
}

static int resolve_index(struct buffer *self, Py_ssize_t *index)
{
	if (*index < 0)
		*index += (Py_ssize_t)self->buf.len;
	if ((size_t)*index < self->buf.len)
		return 0;
	PyErr_SetString(PyExc_IndexError, "Slice index out of range");
	return -1;
}

static PyObject *slice_subscript(struct buffer *self, PyObject *key)
{
	Py_ssize_t start, stop, step, count;
	char byte = 0;
	int err;

	if (PySlice_Check(key)) {
		if (PySlice_Unpack(key, &start, &stop, &step) ||
		    buffer_ready(self))
			return NULL;
		count = PySlice_AdjustIndices((Py_ssize_t)self->buf.len, &start,
					      &stop, step);
		return copy_out(self,
				PyByteArray_FromStringAndSize(NULL, count),
				start, step);
	}
	start = PyNumber_AsSsize_t(key, PyExc_IndexError);
	if (PyErr_Occurred() || buffer_ready(self) ||
	    resolve_index(self, &start))
		return NULL;
	err = read_bytes(&self->buf, &byte, start, 1, 1);
	return int_or_error(err ? err : (uint8_t)byte);
}

static int splice_buf(struct bslice_buf *buf, size_t lo, size_t hi,
		      const void *data, size_t count)
{
	size_t old = hi - lo, tail = buf->len - hi;
	ssize_t ret;

	ret = count > old ? bslice_buf_reserve(buf, count - old) :
			    bslice_buf_map(buf);
	if (ret == -ENXIO && count == old) {
		ret = bslice_buf_copy(buf, lo, bslice_span_mem(data, count));
		return ret < 0 ? (int)ret : 0;
	}
	if (ret)
		return (int)ret;
	if (count != old)
		memmove(buf->ptr + lo + count, buf->ptr + hi, tail);
	if (data)
		memmove(buf->ptr + lo, data, count);
	else
		memset(buf->ptr + lo, 0, count);
	return bslice_buf_set_len(buf, lo + count + tail);
}

/* self[lo:hi] = data, or @count zeroes if @data is NULL. */
static int replace(struct buffer *self, size_t lo, size_t hi, const void *data,
		   size_t count)
{
	struct bslice_buf *buf = &self->buf;
	PyThreadState *state;
	bool moves = buf->len - (hi - lo) + count > buf->cap;
	size_t cost = count, cap = buf->cap;
	void *left;
	int err;

	if (count != hi - lo) {
		if (buffer_check_unpinned(self, "resize"))
			return -1;
		cost += buf->len - hi + (moves ? buf->len : 0);
	}
	state = turn_begin(&self->turn, cost);
	left = moves ? buffer_leave(self) : NULL;
	err = splice_buf(buf, lo, hi, data, count);
	if (err && buf->cap == cap)
		buffer_return(self, left);
	turn_end(&self->turn, state);
	if (err)
		raise_error(err);
	return err ? -1 : 0;
}

static PyObject *slice_assign(struct buffer *self, PyObject *args)
{
	Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, old;
	struct source source;
	PyObject *data;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&O", to_bound, &start, to_bound, &stop,
			      &data) ||
	    source_get_memory(&source, data))
		return NULL;
	err = ready_to_write(self);
	if (!err) {
		old = PySlice_AdjustIndices((Py_ssize_t)self->buf.len, &start,
					    &stop, 1);
		err = replace(self, start, start + old, source.view.buf,
			      source.span.len);
	}
	source_put(&source);
	return err ? NULL : Py_NewRef(Py_None);
}

static int to_byte(PyObject *object, void *byte)
{
	Py_ssize_t value = PyNumber_AsSsize_t(object, NULL);

	if (!PyErr_Occurred() && (value < 0 || value > UINT8_MAX))
		PyErr_SetString(PyExc_ValueError,
				"byte must be in range(0, 256)");
	*(uint8_t *)byte = (uint8_t)value;
	return !PyErr_Occurred();
}

static PyObject *slice_store(struct buffer *self, PyObject *args)
{
	Py_ssize_t index;
	uint8_t byte;

	if (!PyArg_ParseTuple(args, "nO&", &index, to_byte, &byte) ||
	    ready_to_write(self) || resolve_index(self, &index) ||
	    replace(self, index, index + 1, &byte, 1))
		return NULL;
	return Py_NewRef(Py_None);
}

static PyObject *slice_append(struct buffer *self, PyObject *value)
{
	uint8_t byte;

	if (!to_byte(value, &byte) || ready_to_write(self) ||
	    replace(self, self->buf.len, self->buf.len, &byte, 1))
		return NULL;
	return Py_NewRef(Py_None);
}

static PyObject *slice_resize(struct buffer *self, PyObject *arg)
{
	size_t size, kept;

	if (!to_size(arg, &size) || ready_to_write(self))
		return NULL;
	kept = Py_MIN(size, self->buf.len);
	if (size != self->buf.len &&
	    replace(self, kept, self->buf.len, NULL, size - kept))
		return NULL;
	return Py_NewRef(Py_None);
}

static PyObject *slice_window(struct buffer *self, PyObject *args,
			      PyObject *kwargs)
{
	static const char *const names[] = { "start", "stop", "readonly",
					     "edges", NULL };
	Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, len;
	struct bslice_buf buf = {};
	int readonly = 0, edges = 1;
	unsigned int rights;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&O&$pp:window",
					 (char **)names, to_bound, &start,
					 to_bound, &stop, &readonly, &edges) ||
	    buffer_ready(self))
		return NULL;
	/* No right to grow: that would end the sharing without a word. */
	rights = (readonly ? 0 : BSLICE_RIGHT_WRITE) |
		 (edges ? BSLICE_RIGHT_EDGES : 0);
	len = PySlice_AdjustIndices((Py_ssize_t)self->buf.len, &start, &stop,
				    1);
	return buffer_wrap(Py_TYPE(&self->base), &buf,
			   bslice_buf_window(&buf, &self->buf, start,
					     start + len,
					     rights & self->buf.rights));
}

static PyObject *slice_freeze(struct buffer *self, PyObject *args,
			      PyObject *kwargs)
{
	static const char *const names[] = { "or_copy", NULL };
	struct bslice_buf buf = {};
	PyThreadState *state;
	int or_copy = 0, ret;
	void *left;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$p:freeze",
					 (char **)names, &or_copy) ||
	    ready_to_write(self) || buffer_check_unpinned(self, "freeze"))
		return NULL;
	state = turn_begin(&self->turn, self->buf.cap);
	left = buffer_leave(self);
	ret = bslice_string_freeze(&buf, &self->buf,
				   or_copy ? BSLICE_FREEZE_OR_COPY : 0);
	if (self->buf.rights & BSLICE_RIGHT_WRITE)
		buffer_return(self, left);
	turn_end(&self->turn, state);
	if (ret == -EBUSY)
		return PyErr_Format(
			PyExc_BufferError,
			"cannot freeze: a window or another process can still write the bytes; close it, or pass or_copy=True");
	return buffer_wrap(string_type, &buf, ret);
}

/* The offset of one buffer's bytes in another's, with no copy of either. */
static PyObject *slice_search(PyObject *unused, PyObject *args)
{
	Py_buffer text, part;
	PyThreadState *state;
	const char *found;
	Py_ssize_t offset;

	if (!PyArg_ParseTuple(args, "y*y*", &text, &part))
		return NULL;
	state = release_gil_for(text.len);
	found = memmem(text.buf, text.len, part.buf, part.len);
	take_gil(state);
	offset = found ? found - (char *)text.buf : -1;
	PyBuffer_Release(&text);
	PyBuffer_Release(&part);
	return PyLong_FromSsize_t(offset);
}

static PyObject *slice_capacity(struct buffer *self, void *unused)
{
	return buffer_ready(self) ? NULL : PyLong_FromSize_t(self->buf.cap);
}

static PyObject *slice_readonly(struct buffer *self, void *unused)
{
	if (buffer_ready(self))
		return NULL;
	return PyBool_FromLong(!(self->buf.rights & BSLICE_RIGHT_WRITE));
}

static PyObject *slice_array_id(struct buffer *self, void *unused)
{
	struct bslice_query_args info;

	return buffer_query(self, &info) ?
		       NULL :
		       PyLong_FromUnsignedLongLong(info.array_id);
}

static PyMethodDef methods[] = {
	{ "append", METHOD(slice_append), METH_O,
	  "append($self, byte, /)\n--\n\nAdd one byte at the end." },
	{ "resize", METHOD(slice_resize), METH_O,
	  "resize($self, size, /)\n--\n\nSet the length. New bytes are zero." },
	{ "window", METHOD(slice_window), METH_NAMED,
	  "window($self, /, start=None, stop=None, *, readonly=False, edges=True)\n--\n\nReturn a Slice that shares these bytes and cannot grow." },
	{ "freeze", METHOD(slice_freeze), METH_NAMED,
	  "freeze($self, /, *, or_copy=False)\n--\n\nReturn the bytes as a String, with no copy, and become read-only." },
	{ "__bytes__", METHOD(slice_bytes), METH_NOARGS },
	{ "_make", METHOD(slice_make), METH_VARARGS | METH_CLASS },
	{ "_assign", METHOD(slice_assign), METH_VARARGS },
	{ "_store", METHOD(slice_store), METH_VARARGS },
	{ "_search", METHOD(slice_search), METH_VARARGS | METH_STATIC },
	{}
};

static PyGetSetDef attributes[] = {
	{ "capacity", (getter)slice_capacity, NULL,
	  "The length that it can reach without moving to new memory." },
	{ "readonly", (getter)slice_readonly, NULL,
	  "Whether it is frozen, or lacks the right to write." },
	{ "array_id", (getter)slice_array_id, NULL,
	  "The identity of its memory, which its windows have too." },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{ Py_mp_length, slice_length },
	{ Py_mp_subscript, slice_subscript },
	{ Py_bf_getbuffer, buffer_export },
	{ Py_bf_releasebuffer, buffer_unexport },
	{},
};

PyTypeObject *slice_type;
PyType_Spec slice_spec = {
	.name = "bslice._core.SliceBase",
	.basicsize = sizeof(struct buffer),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

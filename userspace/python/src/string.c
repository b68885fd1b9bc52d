// SPDX-License-Identifier: MIT
/* bslice.String: bytes that cannot change, indexed in runes as a str is. */
#include "text.h"
#include "types.h"

/* All of a string that has a handle may be that very string, so it needs one too. */
static PyObject *wrap_part(struct bslice_buf *buf, int err,
			   struct bslice_span whole)
{
	if (whole.type == BSLICE_SPAN_FD && buf->len == whole.len)
		return buffer_wrap(string_type, buf, err);
	return string_wrap(buf, err);
}

/* Returns the String that @make gives for the bytes of @object. */
static PyObject *convert(PyObject *object,
			 int (*make)(struct bslice_buf *, struct bslice_span))
{
	struct bslice_buf buf = {};
	struct source source;
	PyThreadState *state;
	int err;

	if (source_get(&source, object))
		return NULL;
	state = release_gil_for(source.span.len);
	err = make(&buf, source.span);
	take_gil(state);
	source_put(&source);
	if (make == bslice_string_clone || !Py_IS_TYPE(object, string_type))
		return string_wrap(&buf, err);
	return wrap_part(&buf, err, source.span);
}

static PyObject *string_of(PyObject *object)
{
	struct string *from = (struct string *)message_contents(object), *same;

	if (!Py_IS_TYPE((PyObject *)from, string_type))
		return convert(object, bslice_string_from);
	if (string_fix_id(from))
		return NULL;
	same = (struct string *)convert((PyObject *)from, bslice_string_from);
	if (same) {
		same->id = from->id;
		same->id_fixed = true;
	}
	return (PyObject *)same;
}

static PyObject *string_new(PyTypeObject *type, PyObject *args,
			    PyObject *kwargs)
{
	static const char *const names[] = { "", NULL };
	struct bslice_buf buf = {};
	PyObject *data = NULL;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O:String",
					 (char **)names, &data))
		return NULL;
	if (data)
		return string_of(data);
	return string_wrap(&buf,
			   bslice_string_from(&buf, bslice_span_mem(NULL, 0)));
}

static int need_facts(struct string *self)
{
	if (facts_learn((PyObject *)self, &self->facts))
		return -1;
	return buffer_ready(&self->buffer);
}

static PyObject *string_fact(struct string *self, void *which)
{
	return need_facts(self) ? NULL : fact_object(&self->facts, which);
}

static Py_ssize_t string_length(struct string *self)
{
	return need_facts(self) ? -1 : (Py_ssize_t)self->facts.runes;
}

static int string_bool(struct buffer *self)
{
	return buffer_ready(self) ? -1 : buffer_len(self) > 0;
}

/* A lookup may have to build the index, unless each rune is one byte. */
static size_t lookup_cost(const struct string *self)
{
	size_t len = buffer_len(&self->buffer);

	return self->facts.runes == len ? 0 : len;
}

static PyObject *string_item(struct string *self, Py_ssize_t index)
{
	struct bslice_rune rune;
	struct source source;
	PyThreadState *state;
	int err;

	if (source_get(&source, (PyObject *)self))
		return NULL;
	state = release_gil_for(lookup_cost(self));
	err = bslice_span_rune_at(source.span, index, &rune);
	take_gil(state);
	source_put(&source);
	if (err == -ERANGE)
		return PyErr_Format(PyExc_IndexError,
				    "String index out of range");
	return err ? raise_error(err) : PyUnicode_FromOrdinal((int)rune.value);
}

static PyObject *string_slice(struct string *self, PyObject *slice)
{
	Py_ssize_t start, stop, step;
	struct bslice_buf buf = {};
	struct source source;
	PyThreadState *state;
	int err;

	/* Omitted bounds come back as extremes, which the module clips. */
	if (PySlice_Unpack(slice, &start, &stop, &step) ||
	    source_get(&source, (PyObject *)self))
		return NULL;
	state = release_gil_for(source.span.len);
	err = bslice_string_rune_slice(&buf, source.span, start, stop, step, 0);
	take_gil(state);
	source_put(&source);
	return wrap_part(&buf, err, source.span);
}

static PyObject *string_subscript(struct string *self, PyObject *key)
{
	Py_ssize_t index;

	if (PySlice_Check(key))
		return string_slice(self, key);
	index = PyNumber_AsSsize_t(key, PyExc_IndexError);
	return PyErr_Occurred() ? NULL : string_item(self, index);
}

static bool is_text(PyObject *object)
{
	return PyUnicode_Check(object) || Py_IS_TYPE(object, string_type);
}

static int get_pair(struct source pair[2], PyObject *a, PyObject *b)
{
	if (source_get(&pair[0], a))
		return -1;
	if (!source_get(&pair[1], b))
		return 0;
	source_put(&pair[0]);
	return -1;
}

static void put_pair(struct source pair[2])
{
	source_put(&pair[0]);
	source_put(&pair[1]);
}

static PyObject *string_add(PyObject *a, PyObject *b)
{
	PyObject *other = Py_IS_TYPE(a, string_type) ? b : a;
	struct bslice_span parts[2];
	struct bslice_buf buf = {};
	struct source pair[2];
	PyThreadState *state;
	int err;

	/* For a bytearray on the left, this would turn += into a rebinding. */
	if (!is_text(other) && !PyBytes_Check(other))
		return Py_NewRef(Py_NotImplemented);
	if (get_pair(pair, a, b))
		return NULL;
	parts[0] = pair[0].span;
	parts[1] = pair[1].span;
	state = release_gil_for(parts[0].len + parts[1].len);
	err = bslice_string_concat(&buf, parts, 2);
	take_gil(state);
	put_pair(pair);
	return string_wrap(&buf, err);
}

/* The order of UTF-8 bytes is that of their runes, so it agrees with str's. */
static PyObject *string_compare(PyObject *self, PyObject *other, int op)
{
	bool equality = op == Py_EQ || op == Py_NE;
	struct source pair[2];
	PyThreadState *state;
	int order = 1, err = 0;

	if (!is_text(other))
		return Py_NewRef(Py_NotImplemented);
	if (get_pair(pair, self, other)) {
		/* No String equals a str that has a lone surrogate. */
		if (!equality ||
		    !PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
			return NULL;
		PyErr_Clear();
		return PyBool_FromLong(op == Py_NE);
	}
	if (!equality || pair[0].span.len == pair[1].span.len) {
		state = release_gil_for(pair[0].span.len);
		err = bslice_span_compare(pair[0].span, pair[1].span, &order);
		take_gil(state);
	}
	put_pair(pair);
	if (err)
		return raise_error(err);
	Py_RETURN_RICHCOMPARE(order, 0, op);
}

/* It can equal a str, so it must hash as that does. */
static Py_hash_t string_hash(struct string *self)
{
	PyObject *str;

	if (self->hash)
		return self->hash;
	str = text_str((PyObject *)self);
	if (!str)
		return -1;
	self->hash = PyObject_Hash(str);
	Py_DECREF(str);
	return self->hash;
}

static int string_contains(PyObject *self, PyObject *part)
{
	struct source needle;
	PyThreadState *state;
	Py_buffer text;
	int found = -1;

	if (PyUnicode_Check(part) ? source_get(&needle, part) :
				    source_get_memory(&needle, part))
		return -1;
	if (!PyObject_GetBuffer(self, &text, PyBUF_SIMPLE)) {
		state = release_gil_for(text.len);
		found = !!memmem(text.buf, text.len,
				 (void *)(uintptr_t)needle.span.offset,
				 needle.span.len);
		take_gil(state);
		PyBuffer_Release(&text);
	}
	source_put(&needle);
	return found;
}

/* Decoding once is much faster than a system call for each rune. */
static PyObject *string_iter(PyObject *self)
{
	PyObject *str = text_str(self);

	Py_XSETREF(str, str ? PyObject_GetIter(str) : NULL);
	return str;
}

static PyObject *string_reversed(PyObject *self, PyObject *unused)
{
	return PyObject_CallFunction((PyObject *)&PyReversed_Type, "N",
				     text_str(self));
}

static PyObject *string_format(PyObject *self, PyObject *spec)
{
	PyObject *str = text_str(self);

	Py_XSETREF(str, str ? PyObject_Format(str, spec) : NULL);
	return str;
}

static PyObject *string_repr(struct string *self)
{
	size_t len = buffer_len(&self->buffer);
	PyObject *value, *repr;

	if (!buffer_is_open(&self->buffer))
		return PyUnicode_FromString("<closed bslice.String>");
	if (len > 200)
		return PyUnicode_FromFormat("<bslice.String of %zu bytes>",
					    len);
	if (need_facts(self))
		return NULL;
	value = self->facts.valid ? text_str((PyObject *)self) :
				    PyBytes_FromObject((PyObject *)self);
	if (!value)
		return NULL;
	repr = PyUnicode_FromFormat("bslice.String(%R)", value);
	Py_DECREF(value);
	return repr;
}

static PyObject *string_window(struct buffer *self, PyObject *args,
			       PyObject *kwargs)
{
	static const char *const names[] = { "start", "stop", NULL };
	Py_ssize_t start = 0, stop = PY_SSIZE_T_MAX, len;
	struct bslice_buf buf = {};
	int err;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|O&O&:window",
					 (char **)names, to_bound, &start,
					 to_bound, &stop) ||
	    buffer_ready(self))
		return NULL;
	len = PySlice_AdjustIndices((Py_ssize_t)buffer_len(self), &start, &stop,
				    1);
	if (self->buf.type)
		err = bslice_buf_slice(&buf, &self->buf, start, start + len);
	else
		err = bslice_string_from(
			&buf, bslice_span_mem(self->copy.ptr + start, len));
	return wrap_part(&buf, err, bslice_span_buf(&self->buf));
}

static PyObject *string_repair(PyObject *self, PyObject *unused)
{
	return convert(self, bslice_string_repair);
}

static PyObject *string_clone(PyObject *self, PyObject *unused)
{
	return convert(self, bslice_string_clone);
}

static PyObject *string_fileno(struct buffer *self, PyObject *unused)
{
	return buffer_need_handle(self) ?
		       NULL :
		       int_or_error(bslice_buf_fd(&self->buf));
}

static PyObject *string_reduce(PyObject *self, PyObject *unused)
{
	return Py_BuildValue("O(N)", string_type, PyBytes_FromObject(self));
}

static PyObject *string_nbytes(struct buffer *self, void *unused)
{
	return buffer_ready(self) ? NULL : PyLong_FromSize_t(buffer_len(self));
}

static PyObject *string_id(struct string *self, void *unused)
{
	return string_fix_id(self) ? NULL :
				     PyLong_FromUnsignedLongLong(self->id);
}

static PyMethodDef methods[] = {
	{ "fileno", METHOD(string_fileno), METH_NOARGS,
	  "fileno($self, /)\n--\n\nBorrow the descriptor, which reads as a file." },
	{ "window", METHOD(string_window), METH_NAMED,
	  "window($self, /, start=None, stop=None)\n--\n\nReturn the part between two byte offsets. Only a short one is copied." },
	{ "repair", METHOD(string_repair), METH_NOARGS,
	  "repair($self, /)\n--\n\nReturn a String with U+FFFD for each bad byte." },
	{ "clone", METHOD(string_clone), METH_NOARGS,
	  "clone($self, /)\n--\n\nReturn a copy, which keeps no larger String in memory." },
	{ "__bytes__", METHOD(text_bytes), METH_NOARGS },
	{ "decode", METHOD(text_decode), METH_NAMED, DECODE_DOC },
	{ "__format__", METHOD(string_format), METH_O },
	{ "__reduce__", METHOD(string_reduce), METH_NOARGS },
	{ "__reversed__", METHOD(string_reversed), METH_NOARGS },
	{ "_copy_out", METHOD(string_copy_out), METH_O },
	{ "_copy_in", METHOD(string_copy_in), METH_VARARGS | METH_CLASS },
	{}
};

static PyGetSetDef attributes[] = {
	FACT_ATTRIBUTES(string_fact),
	{ "nbytes", (getter)string_nbytes, NULL, "The length in bytes." },
	{ "id", (getter)string_id, NULL,
	  "The string's identity, which is the same in every process." },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_doc,
	  "String(data=b'', /)\n--\n\nA snapshot of a str or of bytes that no process can change.\n\n"
	  "s[i], iteration and str(s) give U+FFFD for each bad byte; decode() is strict.\n"
	  "s[a:b] and window() share the memory. Other steps, + and bytes(s) copy.\n"
	  "==, <, hash and 'in' give what the str would. So a String never equals\n"
	  "bytes, and the first hash decodes it.\n\n"
	  "A new String of up to 4 KiB, unless it is interned, is short: a private copy,\n"
	  "with no descriptor until fileno(), share(), to_socket(), set_name() or id needs\n"
	  "one. If its id is first read after a fork, or it has been through\n"
	  "multiprocessing, it keeps that id, but a process that then gets it by\n"
	  "descriptor sees another." },
	{ Py_tp_new, string_new },
	{ Py_tp_repr, string_repr },
	{ Py_tp_str, text_str },
	{ Py_tp_hash, string_hash },
	{ Py_tp_richcompare, string_compare },
	{ Py_tp_iter, string_iter },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{ Py_nb_add, string_add },
	{ Py_nb_bool, string_bool },
	{ Py_mp_length, string_length },
	{ Py_mp_subscript, string_subscript },
	{ Py_sq_contains, string_contains },
	{ Py_bf_getbuffer, buffer_export },
	{ Py_bf_releasebuffer, buffer_unexport },
	{},
};

PyTypeObject *string_type;
PyType_Spec string_spec = {
	.name = "bslice.String",
	.basicsize = sizeof(struct string),
	.flags = TYPE_FLAGS,
	.slots = slots,
};

// SPDX-License-Identifier: MIT
#include "text.h"

#include "buffer.h"

/* Fills @facts, which cache those of the immutable @object, unless they are known. */
int facts_learn(PyObject *object, struct bslice_facts *facts)
{
	struct bslice_facts found;
	struct source source;
	PyThreadState *state;
	int err;

	if (facts_known(facts))
		return 0;
	if (source_get(&source, object))
		return -1;
	state = release_gil_for(source.span.len);
	err = bslice_span_facts(source.span, &found);
	take_gil(state);
	source_put(&source);
	if (err) {
		raise_error(err);
		return -1;
	}
	*facts = found;
	return 0;
}

PyObject *fact_object(const struct bslice_facts *facts, void *which)
{
	static const char *const kinds[] = { "ascii", "latin1", "ucs2",
					     "ucs4" };

	switch ((uintptr_t)which) {
	case FACT_RUNES:
		return PyLong_FromUnsignedLongLong(facts->runes);
	case FACT_VALID:
		return PyBool_FromLong(facts->valid);
	case FACT_FIRST_INVALID:
		if (facts->valid)
			return Py_NewRef(Py_None);
		return PyLong_FromUnsignedLongLong(facts->first_invalid);
	default:
		return PyUnicode_FromString(kinds[facts->kind & 3]);
	}
}

/* Python's errors="replace" would make one rune of several bad bytes. */
static PyObject *decode_invalid(struct bslice_view text)
{
	struct bslice_rune rune = {};
	Py_UCS4 *runes = PyMem_Calloc(text.len, sizeof(*runes));
	Py_ssize_t count = 0;
	PyObject *str;

	if (!runes)
		return PyErr_NoMemory();
	while (bslice_view_next_rune(text, &rune))
		runes[count++] = rune.value;
	str = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, runes, count);
	PyMem_Free(runes);
	return str;
}

PyObject *text_str(PyObject *object)
{
	Py_buffer view;
	PyObject *str;

	if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE))
		return NULL;
	str = PyUnicode_DecodeUTF8(view.buf, view.len, NULL);
	if (!str && PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) {
		PyErr_Clear();
		str = decode_invalid(
			bslice_view_wrap(view.buf, view.len, view.len));
	}
	PyBuffer_Release(&view);
	return str;
}

PyObject *text_bytes(PyObject *object, PyObject *unused)
{
	PyThreadState *state;
	PyObject *bytes;
	Py_buffer view;

	if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE))
		return NULL;
	bytes = PyBytes_FromStringAndSize(NULL, view.len);
	if (bytes) {
		state = release_gil_for(view.len);
		memcpy(PyBytes_AS_STRING(bytes), view.buf, view.len);
		take_gil(state);
	}
	PyBuffer_Release(&view);
	return bytes;
}

PyObject *text_decode(PyObject *object, PyObject *args, PyObject *kwargs)
{
	static const char *const names[] = { "encoding", "errors", NULL };
	const char *encoding = NULL, *errors = NULL;
	PyObject *view, *str;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|ss:decode",
					 (char **)names, &encoding, &errors))
		return NULL;
	/* It raises the object's own error, which decoding would replace. */
	view = PyMemoryView_FromObject(object);
	if (!view)
		return NULL;
	str = PyUnicode_FromEncodedObject(view, encoding, errors);
	Py_DECREF(view);
	return str;
}

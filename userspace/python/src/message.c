// SPDX-License-Identifier: MIT
/* bslice.Message: what a Receiver gives. */
#include "text.h"
#include "types.h"

/* Borrows the String behind an attached message. Any other object is its own. */
PyObject *message_contents(PyObject *object)
{
	struct message *message = (struct message *)object;

	if (Py_IS_TYPE(object, message_type) && message->attached)
		return (PyObject *)message->attached;
	return object;
}

static void message_dealloc(struct message *self)
{
	Py_XDECREF((PyObject *)self->attached);
	free_object(self);
}

static Py_ssize_t message_length(struct message *self)
{
	if (self->attached)
		return (Py_ssize_t)self->attached->buffer.buf.len;
	return self->base.ob_size;
}

static int message_export(struct message *self, Py_buffer *view, int flags)
{
	void *bytes = self->bytes;
	int err;

	if (export_begin(view))
		return -1;
	if (self->attached) {
		err = buffer_map_string(&self->attached->buffer);
		if (err) {
			raise_error(err);
			return -1;
		}
		bytes = self->attached->buffer.buf.ptr;
	}
	return PyBuffer_FillInfo(view, (PyObject *)self, bytes,
				 message_length(self), 1, flags);
}

static PyObject *message_fact(struct message *self, void *which)
{
	if (facts_learn(message_contents((PyObject *)self), &self->facts))
		return NULL;
	return fact_object(&self->facts, which);
}

static PyObject *message_repr(struct message *self)
{
	if (self->gone)
		return PyUnicode_FromFormat(
			"<bslice.Message: badge %llu has gone>",
			(unsigned long long)self->badge);
	return PyUnicode_FromFormat(
		"<bslice.Message of %zd bytes, tag %llu, badge %llu>",
		message_length(self), (unsigned long long)self->tag,
		(unsigned long long)self->badge);
}

static PyMethodDef methods[] = {
	{ "__bytes__", METHOD(text_bytes), METH_NOARGS },
	{ "decode", METHOD(text_decode), METH_NAMED, DECODE_DOC },
	{ "json", METHOD(message_json), METH_NAMED,
	  "json($self, /, **kwargs)\n--\n\nReturn json.loads(self.decode(), **kwargs)." },
	{ "__reduce__", METHOD(message_reduce), METH_NOARGS },
	{ "_rebuild", METHOD(message_rebuild), METH_VARARGS | METH_CLASS },
	{}
};

static PyGetSetDef attributes[] = { FACT_ATTRIBUTES(message_fact), {} };

static PyMemberDef members[] = {
	{ "tag", T_ULONGLONG, offsetof(struct message, tag), READONLY,
	  "Whatever the sender chose." },
	{ "badge", T_ULONGLONG, offsetof(struct message, badge), READONLY,
	  "The badge of the Sender, which its holder cannot forge." },
	{ "gone", T_BOOL, offsetof(struct message, gone), READONLY,
	  "Whether this is the notice that every Sender with the badge has closed." },
	{}
};

static PyType_Slot slots[] = {
	{ Py_tp_doc,
	  "Bytes that came through a channel. They never change, and may be kept." },
	{ Py_tp_dealloc, message_dealloc },
	{ Py_tp_repr, message_repr },
	{ Py_tp_str, text_str },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{ Py_tp_members, members },
	{ Py_sq_length, message_length },
	{ Py_bf_getbuffer, message_export },
	{},
};

PyTypeObject *message_type;
PyType_Spec message_spec = {
	.name = "bslice.Message",
	.basicsize = sizeof(struct message) + PADDING,
	.itemsize = 1,
	.flags = TYPE_FLAGS | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

// SPDX-License-Identifier: MIT
/*
 * Strings that hold a private copy of their bytes in place of a handle, so that a
 * program can keep more of them than it has descriptors. One gets a handle when a
 * call needs that. It remembers the id that the module first gave it, and reports
 * that one if another process may know it. Otherwise it reports its new handle's.
 */
#include "types.h"

static unsigned int forks;

static void count_fork(void)
{
	forks++;
}

int copy_init(void)
{
	return -pthread_atfork(count_fork, NULL, NULL);
}

/* Returns a String whose bytes the caller must fill. */
static struct string *new_copy(size_t len, uint64_t id)
{
	struct string *self = (void *)string_type->tp_alloc(string_type, 0);
	void *bytes = self ? PyMem_Malloc(len + PADDING) : NULL;

	if (!bytes) {
		Py_XDECREF((PyObject *)self);
		PyErr_NoMemory();
		return NULL;
	}
	memset((char *)bytes + len, 0, PADDING);
	self->buffer.copy = bslice_view_wrap(bytes, len, len);
	self->buffer.has_copy = true;
	self->id = id;
	self->forks = forks;
	return self;
}

/* As buffer_wrap(), for a new string. A short one gives up its handle. */
PyObject *string_wrap(struct bslice_buf *buf, int err)
{
	struct bslice_query_args info;
	struct string *self;

	if (err < 0 || buf->len > SHORT_BYTES)
		return buffer_wrap(string_type, buf, err);
	err = bslice_buf_query(buf, BSLICE_QUERY_NO_FACTS, &info);
	if (err)
		return buffer_wrap(string_type, buf, err);
	self = new_copy(buf->len, info.id);
	if (self && pread(bslice_buf_fd(buf), self->buffer.copy.ptr, buf->len,
			  0) != (ssize_t)buf->len) {
		Py_DECREF((PyObject *)self);
		return buffer_wrap(string_type, buf, 0);
	}
	bslice_buf_close(buf);
	return (PyObject *)self;
}

/* Sets self->id, which stays as it is from now on. */
int string_fix_id(struct string *self)
{
	struct bslice_query_args info;

	if (buffer_ready(&self->buffer))
		return -1;
	/* The other process of a fork has this String too. */
	if (!self->id_fixed &&
	    (self->buffer.buf.type || self->forks == forks)) {
		if (buffer_query(&self->buffer, &info))
			return -1;
		self->id = info.id;
	}
	self->id_fixed = true;
	return 0;
}

/*
 * The arguments of _copy_in(), or None if the String should go by descriptor. An
 * interned one always must: its holders keep it in its table.
 */
PyObject *string_copy_out(struct string *self, PyObject *any_length)
{
	struct bslice_query_args info;

	if (buffer_ready(&self->buffer))
		return NULL;
	if (self->buffer.buf.type) {
		if (self->buffer.buf.len > SHORT_BYTES && any_length != Py_True)
			return Py_NewRef(Py_None);
		if (buffer_query(&self->buffer, &info) || string_fix_id(self))
			return NULL;
		if (info.state == BSLICE_STATE_MORTAL ||
		    info.state == BSLICE_STATE_IMMORTAL)
			return Py_NewRef(Py_None);
	}
	self->id_fixed = true;
	return Py_BuildValue("NK", PyBytes_FromObject((PyObject *)self),
			     (unsigned long long)self->id);
}

PyObject *string_copy_in(PyObject *type, PyObject *args)
{
	struct string *self;
	const char *bytes;
	Py_ssize_t len;
	uint64_t id;

	if (!PyArg_ParseTuple(args, "y#O&", &bytes, &len, to_u64, &id))
		return NULL;
	self = new_copy(len, id);
	if (self) {
		memcpy(self->buffer.copy.ptr, bytes, len);
		self->id_fixed = true;
	}
	return (PyObject *)self;
}

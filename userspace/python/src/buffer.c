// SPDX-License-Identifier: MIT
#include "types.h"

#include <sys/mman.h>

/*
 * numpy.ndarray(buffer=...) releases its export at once, and keeps the pointer and
 * a reference to the object. So addresses that were ever exported stay usable until
 * the object is freed. They hold none of its memory once it has left them.
 */
struct exported {
	void *ptr; /* the buffer's first byte, or NULL once it has left */
	void *start;
	size_t size; /* 0 while the pages are the library's */
	struct exported *next;
};

/* Under the GIL. Some may have been closed since. */
static LIST_HEAD(, buffer) mapped_strings;

int buffer_map_string(struct buffer *self)
{
	if (!self->mapped_strings.le_prev)
		LIST_INSERT_HEAD(&mapped_strings, self, mapped_strings);
	return bslice_buf_map_padded(&self->buf);
}

/* Borrows the string whose mapping holds all of those bytes, if there is one. */
struct buffer *buffer_find_string(const void *bytes, size_t len)
{
	struct buffer *each;

	LIST_FOREACH(each, &mapped_strings, mapped_strings)
	if (!each->turn.taken_in && each->buf.ptr && len <= each->buf.len &&
	    (uintptr_t)bytes - (uintptr_t)each->buf.ptr <= each->buf.len - len)
		return each;
	return NULL;
}

static int export_addresses(struct buffer *self)
{
	struct exported *new;
	int err;

	if (self->exported && self->exported->ptr)
		return 0;
	err = self->buf.type == BSLICE_TYPE_STRING ? buffer_map_string(self) :
						     bslice_buf_map(&self->buf);
	if (err)
		return err;
	new = PyMem_Malloc(sizeof(*new));
	if (!new)
		return -ENOMEM;
	*new = (struct exported){ self->buf.ptr, .next = self->exported };
	self->exported = new;
	return 0;
}

/* Unlike MAP_FIXED, this never leaves a hole that another thread could be given. */
static bool move_pages(void *from, const struct exported *to)
{
	if (from == MAP_FAILED)
		return false;
	if (mremap(from, to->size, to->size, MREMAP_MAYMOVE | MREMAP_FIXED,
		   to->start) != MAP_FAILED)
		return true;
	munmap(from, to->size);
	return false;
}

static bool cover_with_zeroes(const struct exported *old, int prot)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

	return move_pages(mmap(NULL, old->size, prot, flags, -1, 0), old);
}

/* Precedes a call that may unmap the buffer. The result is for buffer_return(). */
void *buffer_leave(struct buffer *self)
{
	struct exported *old = self->exported;
	void *ptr = old ? old->ptr : NULL;

	if (!ptr)
		return NULL;
	old->ptr = NULL;
	if (!old->size)
		old->size = bslice_buf_take_mapping(&self->buf, &old->start);
	if (!old->size)
		return NULL;
	/* Strict overcommit or RLIMIT_DATA can refuse only writable zeroes. */
	if (self->buf.type != BSLICE_TYPE_SLICE ||
	    !cover_with_zeroes(old, PROT_READ | PROT_WRITE))
		cover_with_zeroes(old, PROT_READ);
	return ptr;
}

/* Undoes buffer_leave(), after a call that left the slice as it was. */
void buffer_return(struct buffer *self, void *ptr)
{
	void *start;

	if (ptr && !bslice_buf_map(&self->buf) &&
	    bslice_buf_take_mapping(&self->buf, &start) &&
	    move_pages(start, self->exported))
		self->exported->ptr = ptr;
}

/* Makes the owner of @buf, or raises @err, the result of the call that made it. */
PyObject *buffer_wrap(PyTypeObject *type, struct bslice_buf *buf, int err)
{
	PyObject *self = err < 0 ? raise_error(err) : type->tp_alloc(type, 0);

	if (self)
		((struct buffer *)self)->buf = *buf;
	else
		bslice_buf_close(buf);
	return self;
}

static unsigned int kind_of(PyTypeObject *type)
{
	if (type == string_type || PyType_IsSubtype(type, bytes_type))
		return BSLICE_TYPE_STRING;
	return PyType_IsSubtype(type, slice_type) ? BSLICE_TYPE_SLICE :
						    BSLICE_TYPE_TABLE;
}

static PyObject *buffer_from_fd(PyTypeObject *type, PyObject *args,
				PyObject *kwargs)
{
	static const char *const names[] = { "fd", "max_len", NULL };
	struct bslice_buf buf = {};
	size_t max_len = SIZE_MAX;
	int fd;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O&|$O&:from_fd",
					 (char **)names, to_fd, &fd, to_limit,
					 &max_len))
		return NULL;
	return buffer_wrap(type, &buf,
			   bslice_buf_from_fd(&buf, fd, kind_of(type),
					      max_len));
}

int buffer_ready(struct buffer *self)
{
	if (turn_wait(&self->turn))
		return -1;
	if (buffer_is_open(self))
		return 0;
	raise_closed(self);
	return -1;
}

/* As buffer_ready(), for a caller that uses self->buf. */
int buffer_need_handle(struct buffer *self)
{
	PyThreadState *state;
	int err = buffer_ready(self);

	if (err || self->buf.type)
		return err;
	state = turn_begin(&self->turn, self->copy.len);
	if (Py_IS_TYPE(&self->base, string_type))
		err = bslice_string_from(&self->buf,
					 bslice_span_view(self->copy));
	else
		err = bytes_from(&self->buf, bslice_span_view(self->copy));
	turn_end(&self->turn, state);
	if (err)
		raise_error(err);
	return err;
}

int buffer_query(struct buffer *self, struct bslice_query_args *info)
{
	int err = buffer_need_handle(self);

	if (!err)
		err = bslice_buf_query(&self->buf, BSLICE_QUERY_NO_FACTS, info);
	if (err)
		raise_error(err);
	return err;
}

int buffer_check_unpinned(struct buffer *self, const char *action)
{
	if (!self->pins)
		return 0;
	PyErr_Format(
		PyExc_BufferError,
		"cannot %s: a memoryview, an array or a running call still uses the bytes",
		action);
	return -1;
}

/* The start of every bf_getbuffer. */
int export_begin(Py_buffer *view)
{
	if (!view) {
		PyErr_SetString(PyExc_BufferError, "the view cannot be NULL");
		return -1;
	}
	view->obj = NULL;
	return 0;
}

int buffer_export(struct buffer *self, Py_buffer *view, int flags)
{
	void *ptr = self->copy.ptr;
	int err;

	if (export_begin(view) || buffer_ready(self))
		return -1;
	if (!self->has_copy) {
		err = export_addresses(self);
		if (err) {
			raise_error(err);
			return -1;
		}
		ptr = self->exported->ptr;
	}
	if (PyBuffer_FillInfo(view, &self->base, ptr,
			      (Py_ssize_t)buffer_len(self),
			      !(self->buf.rights & BSLICE_RIGHT_WRITE), flags))
		return -1;
	self->pins++;
	return 0;
}

void buffer_unexport(struct buffer *self, Py_buffer *view)
{
	self->pins--;
}

/* Takes any object with the buffer protocol, contiguous or not. */
int source_get_memory(struct source *source, PyObject *object)
{
	Py_buffer *view = &source->view;
	int err;

	source->pinned = NULL;
	if (PyObject_GetBuffer(object, view, PyBUF_FULL_RO))
		return -1;
	if (!PyBuffer_IsContiguous(view, 'C')) {
		PyBuffer_Release(view);
		object = PyBytes_FromObject(object);
		if (!object)
			return -1;
		err = PyObject_GetBuffer(object, view, PyBUF_SIMPLE);
		Py_DECREF(object);
		if (err)
			return -1;
	}
	source->span = bslice_span_mem(view->buf, view->len);
	return 0;
}

static int source_get_str(struct source *source, PyObject *text)
{
	PyObject *bytes;
	int err;

	if (PyUnicode_IS_COMPACT_ASCII(text)) {
		*source = (struct source){
			.span = bslice_span_mem(PyUnicode_DATA(text),
						PyUnicode_GET_LENGTH(text))
		};
		return 0;
	}
	/* PyUnicode_AsUTF8() would leave its copy in the str for good. */
	bytes = PyUnicode_AsUTF8String(text);
	if (!bytes)
		return -1;
	err = source_get_memory(source, bytes);
	Py_DECREF(bytes);
	return err;
}

/*
 * Takes a str too, and names a String or Slice by its descriptor, so that it need
 * not be mapped and its facts are used. The caller keeps @object alive.
 */
int source_get(struct source *source, PyObject *object)
{
	struct buffer *buffer = (struct buffer *)object;

	if (PyUnicode_Check(object))
		return source_get_str(source, object);
	if (!PyObject_CheckBuffer(object)) {
		PyErr_Format(
			PyExc_TypeError,
			"a str or a bytes-like object is required, not '%s'",
			Py_TYPE(object)->tp_name);
		return -1;
	}
	if (!PyObject_TypeCheck(object, buffer_type))
		return source_get_memory(source, object);
	if (buffer_ready(buffer))
		return -1;
	buffer->pins++;
	*source = (struct source){ .span = bslice_span_buf(&buffer->buf),
				   .pinned = buffer };
	if (!buffer->buf.type)
		source->span = bslice_span_view(buffer->copy);
	return 0;
}

void source_put(struct source *source)
{
	if (source->pinned)
		source->pinned->pins--;
	else
		PyBuffer_Release(&source->view);
}

static void buffer_dealloc(struct buffer *self)
{
	struct exported *old;
	PyThreadState *state;

	if (self->mapped_strings.le_prev)
		LIST_REMOVE(self, mapped_strings);
	/* After a fork in the middle of a turn, the mapping is unknown. */
	if (!self->turn.taken_in) {
		for (; (old = self->exported); PyMem_Free(old)) {
			if (old->size)
				munmap(old->start, old->size);
			self->exported = old->next;
		}
		state = release_gil_for(self->buf.cap);
		bslice_buf_close(&self->buf);
		take_gil(state);
	}
	PyMem_Free(self->copy.ptr);
	free_object(self);
}

static PyObject *buffer_close(struct buffer *self, PyObject *unused)
{
	PyThreadState *state;

	if (turn_wait(&self->turn) || buffer_check_unpinned(self, "close"))
		return NULL;
	state = turn_begin(&self->turn, self->buf.cap + self->copy.len);
	if (self->has_copy)
		memset(self->copy.ptr, 0, self->copy.len);
	self->has_copy = false;
	buffer_leave(self);
	bslice_buf_close(&self->buf);
	turn_end(&self->turn, state);
	return Py_NewRef(Py_None);
}

static PyObject *buffer_enter(struct buffer *self, PyObject *unused)
{
	return buffer_ready(self) ? NULL : Py_NewRef(&self->base);
}

static PyObject *buffer_share(struct buffer *self, PyObject *args,
			      PyObject *kwargs)
{
	static const char *const names[] = { "readonly", NULL };
	struct bslice_buf *buf = &self->buf;
	unsigned int rights;
	int readonly = 0;

	if (!PyArg_ParseTupleAndKeywords(args, kwargs, "|$p:share",
					 (char **)names, &readonly) ||
	    buffer_need_handle(self))
		return NULL;
	/* A string maps without the edges right, which would show its neighbours. */
	rights = buf->type == BSLICE_TYPE_STRING ? 0 : buf->rights;
	if (readonly)
		rights &= BSLICE_RIGHT_EDGES;
	return int_or_error(bslice_buf_share(
		buf, rights,
		BSLICE_SHARE_NO_SCAN | (readonly ? 0 : BSLICE_SHARE_KEEP_CAP)));
}

static PyObject *buffer_set_name(struct buffer *self, PyObject *args)
{
	const char *name;

	if (!PyArg_ParseTuple(args, "s:set_name", &name) ||
	    buffer_need_handle(self))
		return NULL;
	return none_or_error(bslice_buf_set_name(&self->buf, name));
}

static PyObject *buffer_closed(struct buffer *self, void *unused)
{
	return turn_wait(&self->turn) ? NULL :
					PyBool_FromLong(!buffer_is_open(self));
}

static PyMethodDef methods[] = {
	{ "from_fd", METHOD(buffer_from_fd), METH_NAMED | METH_CLASS,
	  "from_fd($type, /, fd, *, max_len=None)\n--\n\nAccept a descriptor of this type, which stays the caller's." },
	{ "close", METHOD(buffer_close), METH_NOARGS,
	  "close($self, /)\n--\n\nLet go of the object. Other holders keep it." },
	{ "share", METHOD(buffer_share), METH_NAMED,
	  "share($self, /, *, readonly=False)\n--\n\nReturn a new descriptor to give away, which the caller must close." },
	{ "set_name", METHOD(buffer_set_name), METH_VARARGS, SET_NAME_DOC },
	{ "__enter__", METHOD(buffer_enter), METH_NOARGS },
	{ "__exit__", METHOD(buffer_close), METH_VARARGS },
	{}
};

static PyGetSetDef attributes[] = { { "closed", (getter)buffer_closed, NULL,
				      "Whether close() was called." },
				    {} };

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, buffer_dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_getset, attributes },
	{},
};

PyTypeObject *buffer_type;
PyType_Spec buffer_spec = {
	.name = "bslice._core.Handle",
	.basicsize = sizeof(struct buffer),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

/* SPDX-License-Identifier: MIT */
/* What String, Slice and Table share: the life of a struct bslice_buf. */
#ifndef BSLICE_PYTHON_BUFFER_H
#define BSLICE_PYTHON_BUFFER_H

#include "call.h"

#include <sys/queue.h>

/*
 * Any Python code, an argument's __index__ too, can close or resize a buffer. So
 * a method converts its arguments first, and then calls buffer_ready(). If it goes
 * on to run Python code or give up the GIL, it pins the buffer or takes its turn.
 */
struct buffer {
	PyObject base;
	struct bslice_buf buf; /* nil once closed, or while @copy is enough */
	/* A String's private bytes; see copy.c. Closing zeroes them. */
	struct bslice_view copy;
	bool has_copy;
	/* Exports and running calls, which rely on the mapping and on len. */
	Py_ssize_t pins;
	struct turn turn;
	/* Each range of addresses that it has exported, the newest first. */
	struct exported *exported;

	LIST_ENTRY(buffer) mapped_strings; /* zeroes if it never was one */
};

/* The zeros after a String or Message, as bslice_buf_map_padded() gives them. */
#define PADDING (1 + 64)

extern PyTypeObject *buffer_type;
extern PyType_Spec buffer_spec;

static inline bool buffer_is_open(const struct buffer *self)
{
	return self->buf.type || self->has_copy;
}

static inline size_t buffer_len(const struct buffer *self)
{
	return self->has_copy ? self->copy.len : self->buf.len;
}

PyObject *buffer_wrap(PyTypeObject *type, struct bslice_buf *buf, int err);
int buffer_ready(struct buffer *self);
int buffer_need_handle(struct buffer *self);
int buffer_query(struct buffer *self, struct bslice_query_args *info);
int buffer_check_unpinned(struct buffer *self, const char *action);
int buffer_map_string(struct buffer *self);
struct buffer *buffer_find_string(const void *bytes, size_t len);
int buffer_export(struct buffer *self, Py_buffer *view, int flags);
void buffer_unexport(struct buffer *self, Py_buffer *view);
int export_begin(Py_buffer *view);
void *buffer_leave(struct buffer *self);
void buffer_return(struct buffer *self, void *ptr);

/* The bytes of an argument, which stay in place until source_put(). */
struct source {
	struct bslice_span span;
	struct buffer *pinned;
	Py_buffer view;
};

int source_get(struct source *source, PyObject *object);
int source_get_memory(struct source *source, PyObject *object);
void source_put(struct source *source);

#endif

/* SPDX-License-Identifier: MIT */
/* What Sender, Receiver and Recycler share: closing while another thread waits. */
#ifndef BSLICE_PYTHON_WAITABLE_H
#define BSLICE_PYTHON_WAITABLE_H

#include "call.h"

/* All under the GIL. The last of close() and the running calls frees @object. */
struct waitable {
	PyObject base;
	void *object;
	int fd; /* borrowed from @object, if that is an end of a channel */
	void (*free)(void *object);
	unsigned int calls;
	pid_t calls_in; /* the process whose threads make them */
	bool closed;
};

extern PyType_Spec waitable_spec;

int waitable_init(void);
PyObject *waitable_wrap(PyTypeObject *type, void *object, int fd,
			void (*free)(void *object));
void *waitable_peek(struct waitable *self);
void *waitable_get(struct waitable *self);
void waitable_put(struct waitable *self);
PyObject *waitable_fileno(struct waitable *self, PyObject *unused);
PyObject *waitable_set_name(struct waitable *self, PyObject *args);

#endif

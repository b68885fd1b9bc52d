// SPDX-License-Identifier: MIT
#include "waitable.h"

/* getpid(), without a system call for each message. */
static pid_t this_process;

static void note_process(void)
{
	this_process = getpid();
}

int waitable_init(void)
{
	note_process();
	return -pthread_atfork(NULL, NULL, note_process);
}

/* Makes the owner of @object, which is freed if that fails. */
PyObject *waitable_wrap(PyTypeObject *type, void *object, int fd,
			void (*free)(void *object))
{
	struct waitable *self = (struct waitable *)type->tp_alloc(type, 0);

	if (!self) {
		free(object);
		return NULL;
	}
	self->object = object;
	self->fd = fd;
	self->free = free;
	return &self->base;
}

/* For a call that keeps the GIL and runs no Python code. */
void *waitable_peek(struct waitable *self)
{
	return self->closed ? raise_closed(self) : self->object;
}

/* A forked child has none of the threads that were in a call. */
static void forget_parents_calls(struct waitable *self)
{
	if (self->calls_in != this_process)
		self->calls = 0;
	self->calls_in = this_process;
}

/* Keeps the object until waitable_put(). No Python code may run in between. */
void *waitable_get(struct waitable *self)
{
	if (self->closed)
		return raise_closed(self);
	forget_parents_calls(self);
	self->calls++;
	return self->object;
}

static void free_if_unused(struct waitable *self)
{
	void *object = self->object;
	PyThreadState *state;

	if (!self->closed || self->calls || !object)
		return;
	self->object = NULL;
	state = PyEval_SaveThread();
	self->free(object);
	PyEval_RestoreThread(state);
}

void waitable_put(struct waitable *self)
{
	self->calls--;
	free_if_unused(self);
}

static void close_now_or_later(struct waitable *self)
{
	self->closed = true;
	forget_parents_calls(self);
	free_if_unused(self);
}

static PyObject *waitable_close(struct waitable *self, PyObject *unused)
{
	close_now_or_later(self);
	return Py_NewRef(Py_None);
}

static void waitable_dealloc(struct waitable *self)
{
	close_now_or_later(self);
	free_object(self);
}

static PyObject *waitable_enter(struct waitable *self, PyObject *unused)
{
	return waitable_peek(self) ? Py_NewRef(&self->base) : NULL;
}

static PyObject *waitable_exit(PyObject *self, PyObject *unused)
{
	return PyObject_CallMethod(self, "close", NULL);
}

PyObject *waitable_fileno(struct waitable *self, PyObject *unused)
{
	return waitable_peek(self) ? PyLong_FromLong(self->fd) : NULL;
}

PyObject *waitable_set_name(struct waitable *self, PyObject *args)
{
	const char *name;

	if (!PyArg_ParseTuple(args, "s:set_name", &name) ||
	    !waitable_peek(self))
		return NULL;
	return none_or_error(bslice_fd_set_name(self->fd, name));
}

static PyMethodDef methods[] = {
	{ "close", METHOD(waitable_close), METH_NOARGS,
	  "close($self, /)\n--\n\nLet go of the object, once no other thread waits in it." },
	{ "__enter__", METHOD(waitable_enter), METH_NOARGS },
	{ "__exit__", METHOD(waitable_exit), METH_VARARGS },
	{}
};

static PyMemberDef members[] = {
	{ "closed", T_BOOL, offsetof(struct waitable, closed), READONLY,
	  "Whether close() was called." },
	{},
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, waitable_dealloc },
	{ Py_tp_methods, methods },
	{ Py_tp_members, members },
	{},
};

PyType_Spec waitable_spec = {
	.name = "bslice._core.Waitable",
	.basicsize = sizeof(struct waitable),
	.flags = TYPE_FLAGS | Py_TPFLAGS_BASETYPE |
		 Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

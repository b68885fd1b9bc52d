/* SPDX-License-Identifier: MIT */
/* What surrounds a call into libbslice: arguments, the GIL, waits and errors. */
#ifndef BSLICE_PYTHON_CALL_H
#define BSLICE_PYTHON_CALL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include <bslice.h>
#include <pthread.h>

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))
#define METH_NAMED (METH_VARARGS | METH_KEYWORDS)
#define TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)

#define SET_NAME_DOC \
	"set_name($self, name, /)\n--\n\nLabel the object in /proc and in 'bslice list'."

/* These set an exception, and return NULL. */
PyObject *raise_error(int err);
PyObject *raise_os_error(int err, const char *text);
PyObject *raise_closed(void *object);

PyObject *none_or_error(int err);
PyObject *int_or_error(long value);
void free_object(void *object);

/* Converters for "O&". */
int to_u64(PyObject *object, void *value);
int to_size(PyObject *object, void *size);
int to_limit(PyObject *object, void *size);
int to_bound(PyObject *object, void *index);
int to_fd(PyObject *object, void *fd);
int to_deadline(PyObject *object, void *deadline);

/* A deadline is in seconds of CLOCK_MONOTONIC, or one of these. */
#define NO_DEADLINE (-1.0)
#define DO_NOT_WAIT 0.0

int ms_until(double deadline);
bool wait_again(int err, double deadline);

PyThreadState *release_gil_for(size_t bytes);
void take_gil(PyThreadState *state);

/*
 * The GIL guards every object, except that a long call which changes one gives up
 * the GIL and takes the object's turn. Other threads wait for that to end before
 * they look at the object. No Python code runs, and no peer is waited for, during
 * a turn. All zeroes is a free turn.
 */
struct turn {
	pthread_mutex_t mutex;
	pid_t taken_in; /* the process, or 0; under the GIL */
};

int turn_wait(struct turn *turn);
PyThreadState *turn_begin(struct turn *turn, size_t bytes);
void turn_end(struct turn *turn, PyThreadState *state);

#endif

// SPDX-License-Identifier: MIT
#include "call.h"

/* Work on fewer bytes than this takes less time than getting the GIL back may. */
#define LONG_CALL_BYTES 65536

static PyObject *exception_for(int code)
{
	switch (code) {
	case ENOMEM:
	case EDQUOT:
		return PyExc_MemoryError;
	case EFBIG:
	case EOVERFLOW:
		return PyExc_OverflowError;
	case EINVAL:
	case ENAMETOOLONG:
	case ERANGE:
	case EMSGSIZE:
		return PyExc_ValueError;
	case EBADFD:
		return PyExc_TypeError;
	case EBUSY:
	case ENOSPC:
		return PyExc_BufferError;
	default:
		return NULL;
	}
}

/* OSError picks its subclass by the number. */
PyObject *raise_os_error(int err, const char *text)
{
	PyObject *error = PyObject_CallFunction(PyExc_OSError, "is", -err,
						text);

	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return NULL;
}

PyObject *raise_error(int err)
{
	const char *text = bslice_strerror(err);
	PyObject *type = exception_for(-err);

	/* wait_again() has run a signal handler, which raised its own. */
	if (PyErr_Occurred())
		return NULL;
	if (err == -ENXIO)
		return PyErr_Format(
			PyExc_BufferError,
			"the slice shares a page with bytes outside its window and lacks the edges right, so it cannot be mapped: use bytes() or String() for a copy");
	if (type)
		return PyErr_Format(type, "%s", text);
	return raise_os_error(err == -EAGAIN ? -ETIMEDOUT : err, text);
}

PyObject *raise_closed(void *object)
{
	return PyErr_Format(PyExc_ValueError, "the %s is closed",
			    Py_TYPE((PyObject *)object)->tp_name);
}

PyObject *none_or_error(int err)
{
	return err ? raise_error(err) : Py_NewRef(Py_None);
}

PyObject *int_or_error(long value)
{
	return value < 0 ? raise_error((int)value) : PyLong_FromLong(value);
}

/* The end of every tp_dealloc. */
void free_object(void *object)
{
	PyTypeObject *type = Py_TYPE((PyObject *)object);

	type->tp_free(object);
	Py_DECREF(type);
}

int to_u64(PyObject *object, void *value)
{
	PyObject *number = PyNumber_Index(object);

	if (!number)
		return 0;
	*(uint64_t *)value = PyLong_AsUnsignedLongLong(number);
	Py_DECREF(number);
	return !PyErr_Occurred();
}

int to_size(PyObject *object, void *size)
{
	Py_ssize_t value = PyNumber_AsSsize_t(object, PyExc_OverflowError);

	if (value < 0 && !PyErr_Occurred())
		PyErr_SetString(PyExc_ValueError, "a size cannot be negative");
	*(size_t *)size = value;
	return value >= 0;
}

/* None leaves the default, here and in to_bound(). */
int to_limit(PyObject *object, void *size)
{
	return object == Py_None || to_size(object, size);
}

int to_bound(PyObject *object, void *index)
{
	if (object != Py_None)
		*(Py_ssize_t *)index = PyNumber_AsSsize_t(object, NULL);
	return !PyErr_Occurred();
}

int to_fd(PyObject *object, void *fd)
{
	*(int *)fd = PyObject_AsFileDescriptor(object);
	return *(int *)fd >= 0;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int to_deadline(PyObject *object, void *deadline)
{
	double seconds;

	*(double *)deadline = NO_DEADLINE;
	if (object == Py_None)
		return 1;
	seconds = PyFloat_AsDouble(object);
	if (PyErr_Occurred())
		return 0;
	if (isnan(seconds) || seconds < 0) {
		PyErr_SetString(PyExc_ValueError,
				"a timeout must be None or at least 0");
		return 0;
	}
	*(double *)deadline = seconds > 0 ? now() + seconds : DO_NOT_WAIT;
	return 1;
}

int ms_until(double deadline)
{
	double left;

	if (deadline == NO_DEADLINE)
		return BSLICE_FOREVER;
	if (deadline == DO_NOT_WAIT)
		return 0;
	left = (deadline - now()) * 1000;
	if (left <= 0)
		return 0;
	return left < INT_MAX - 1 ? (int)left + 1 : INT_MAX;
}

/* Whether to repeat a wait that gave @err. This runs Python's signal handlers. */
bool wait_again(int err, double deadline)
{
	if (err == -EINTR)
		return !PyErr_CheckSignals();
	return err == -ETIMEDOUT && ms_until(deadline);
}

PyThreadState *release_gil_for(size_t bytes)
{
	return bytes < LONG_CALL_BYTES ? NULL : PyEval_SaveThread();
}

void take_gil(PyThreadState *state)
{
	if (state)
		PyEval_RestoreThread(state);
}

int turn_wait(struct turn *turn)
{
	PyThreadState *state;

	while (turn->taken_in) {
		if (turn->taken_in != getpid()) {
			PyErr_SetString(
				PyExc_RuntimeError,
				"another thread was changing this object when the process forked");
			return -1;
		}
		state = PyEval_SaveThread();
		pthread_mutex_lock(&turn->mutex);
		pthread_mutex_unlock(&turn->mutex);
		PyEval_RestoreThread(state);
	}
	return 0;
}

/* The caller has held the GIL since its turn_wait(). */
PyThreadState *turn_begin(struct turn *turn, size_t bytes)
{
	if (bytes < LONG_CALL_BYTES)
		return NULL;
	pthread_mutex_lock(&turn->mutex);
	turn->taken_in = getpid();
	return PyEval_SaveThread();
}

void turn_end(struct turn *turn, PyThreadState *state)
{
	if (!state)
		return;
	PyEval_RestoreThread(state);
	turn->taken_in = 0;
	pthread_mutex_unlock(&turn->mutex);
}

// SPDX-License-Identifier: MIT
/* Passing a descriptor over a socket.socket, within the socket's timeout. */
#include "types.h"

#include <poll.h>

/* Sends @fd, or with -1 receives one. Returns -1 with an exception on failure. */
static int transfer(PyObject *sock, void *header, size_t len, int fd)
{
	PyObject *timeout = PyObject_CallMethod(sock, "gettimeout", NULL);
	struct pollfd ready = { .events = fd < 0 ? POLLIN : POLLOUT };
	PyThreadState *state;
	double deadline;
	int ret = timeout && to_deadline(timeout, &deadline);

	Py_XDECREF(timeout);
	if (!ret || !to_fd(sock, &ready.fd))
		return -1;
	do {
		state = PyEval_SaveThread();
		ret = fd < 0 ? bslice_fd_recv(ready.fd, header, len) :
			       bslice_fd_send(ready.fd, header, len, fd);
		if (ret == -EAGAIN && deadline > 0)
			ret = poll(&ready, 1, ms_until(deadline)) ? -EINTR :
								    -ETIMEDOUT;
		PyEval_RestoreThread(state);
	} while (wait_again(ret, deadline));
	if (ret >= 0 || PyErr_Occurred())
		return Py_MAX(ret, -1);
	errno = -ret;
	if (fd >= 0 || ret == -EAGAIN || ret == -EINVAL)
		PyErr_SetFromErrno(PyExc_OSError);
	else if (ret == -EPIPE)
		PyErr_SetString(PyExc_EOFError, bslice_strerror(ret));
	else
		raise_error(ret);
	return -1;
}

PyObject *send_fd(PyObject *module, PyObject *args)
{
	PyObject *sock;
	Py_ssize_t len;
	char *header;
	int fd;

	if (!PyArg_ParseTuple(args, "Oy#O&", &sock, &header, &len, to_fd, &fd))
		return NULL;
	return transfer(sock, header, len, fd) ? NULL : Py_NewRef(Py_None);
}

PyObject *receive_fd(PyObject *module, PyObject *args)
{
	char header[UINT8_MAX];
	PyObject *sock;
	uint8_t len;
	int fd;

	if (!PyArg_ParseTuple(args, "Ob", &sock, &len))
		return NULL;
	fd = transfer(sock, header, len, -1);
	return fd < 0 ? NULL :
			Py_BuildValue("y#i", header, (Py_ssize_t)len, fd);
}

// SPDX-License-Identifier: MIT
/*
 * The datagrams of bslice.multiprocessing, on a SOCK_SEQPACKET pair. Each is sent
 * and received by one system call, so any number of processes share an end with no
 * lock, and one that is killed leaves nothing half done.
 */
#include "types.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#define MAX_BODY (112 << 10)
#define MAX_PADDING (128 << 10)
#define MAX_FDS 32

/* How soon to try again after a refusal whose end poll(2) does not report. */
#define RETRY_MS 10

/* A datagram is a label of eight bytes, this, the body and the padding. */
struct head {
	uint32_t len;
	uint32_t kind;
};

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(MAX_FDS * sizeof(int))];
};

/* Bytes of MAX_BODY that no call is using, or NULL. Under the GIL. */
static PyObject *spare_body;

/* Returns the length, or -errno. */
static int attempt(int fd, struct msghdr *msg, short event, int flags)
{
	ssize_t len;

	if (event == POLLOUT) {
		len = sendmsg(fd, msg, flags | MSG_NOSIGNAL);
		if (len >= 0)
			return (int)len;
		return errno == ECONNRESET ? -EPIPE : -errno;
	}
	/*
	 * Both the reset by a peer that left something unread, and end of file, can
	 * be reported ahead of the peer's last datagrams.
	 */
	for (int ends = 0; ends < 2;) {
		msg->msg_controllen = sizeof(union control);
		len = recvmsg(fd, msg, flags | MSG_CMSG_CLOEXEC);
		if (len > 0)
			return (int)len;
		if (!len)
			ends++;
		else if (errno != ECONNRESET)
			return -errno;
	}
	return 0;
}

/* The user has too many descriptors in flight, or the kernel is short of memory. */
static bool is_shortage(int err)
{
	return err == -ETOOMANYREFS || err == -ENOBUFS;
}

/* Returns the length, -ETIMEDOUT, or another error with its exception. */
static int transfer(int fd, struct msghdr *msg, short event, double deadline)
{
	struct pollfd ready = { .fd = fd, .events = event };
	/* Getting the GIL back from a busy thread takes milliseconds. */
	int ret = attempt(fd, msg, event, MSG_DONTWAIT);
	bool may_block = deadline == NO_DEADLINE;
	PyThreadState *state;

	while (ret == -EAGAIN || ret == -EINTR || is_shortage(ret)) {
		if (PyErr_CheckSignals())
			return -EINTR;
		if (!ms_until(deadline))
			return -ETIMEDOUT;
		state = PyEval_SaveThread();
		if (is_shortage(ret)) {
			poll(NULL, 0, RETRY_MS);
		} else if (may_block) {
			/* Unlike poll(2), this wakes one of several readers. */
			ret = attempt(fd, msg, event, 0);
			may_block = ret != -EAGAIN; /* O_NONBLOCK is set */
			PyEval_RestoreThread(state);
			continue;
		} else {
			poll(&ready, 1, ms_until(deadline));
		}
		PyEval_RestoreThread(state);
		ret = attempt(fd, msg, event, MSG_DONTWAIT);
	}
	if (ret < 0) {
		errno = -ret;
		PyErr_SetFromErrno(PyExc_OSError);
	}
	return ret;
}

static int attach_fds(struct msghdr *msg, union control *control, PyObject *fds)
{
	Py_ssize_t count = PyTuple_GET_SIZE(fds);
	int *numbers = (int *)CMSG_DATA(&control->header);

	if (!count)
		return 0;
	*control = (union control){};
	control->header.cmsg_level = SOL_SOCKET;
	control->header.cmsg_type = SCM_RIGHTS;
	control->header.cmsg_len = CMSG_LEN(count * sizeof(int));
	msg->msg_control = control;
	msg->msg_controllen = CMSG_SPACE(count * sizeof(int));
	for (Py_ssize_t i = 0; i < count; i++)
		if (!to_fd(PyTuple_GET_ITEM(fds, i), &numbers[i]))
			return -1;
	return 0;
}

/* post(fd, (kind, body, fds, padding), timeout, label=0) returns whether it was sent. */
static PyObject *post(PyObject *module, PyObject *args)
{
	static char zeroes[MAX_PADDING];
	struct iovec parts[4];
	struct msghdr msg = { .msg_iov = parts, .msg_iovlen = 4 };
	unsigned long long label = 0;
	Py_ssize_t len, padding;
	PyObject *body, *fds;
	union control control;
	struct head head;
	double deadline;
	int fd, ret;

	if (!PyArg_ParseTuple(args, "i(ISO!n)O&|K", &fd, &head.kind, &body,
			      &PyTuple_Type, &fds, &padding, to_deadline,
			      &deadline, &label))
		return NULL;
	len = PyBytes_GET_SIZE(body);
	if (len > MAX_BODY || PyTuple_GET_SIZE(fds) > MAX_FDS)
		return PyErr_Format(PyExc_ValueError,
				    "too much for a datagram");
	if (attach_fds(&msg, &control, fds))
		return NULL;
	head.len = len;
	parts[0] = (struct iovec){ &label, sizeof(label) };
	parts[1] = (struct iovec){ &head, sizeof(head) };
	parts[2] = (struct iovec){ PyBytes_AS_STRING(body), len };
	parts[3] = (struct iovec){ zeroes,
				   Py_MIN((size_t)padding, sizeof(zeroes)) };
	ret = transfer(fd, &msg, POLLOUT, deadline);
	return PyErr_Occurred() ? NULL : PyBool_FromLong(ret >= 0);
}

/* Returns a tuple of @type, which takes over a descriptor when it is called. */
static PyObject *take_fds(struct msghdr *msg, PyObject *type)
{
	struct cmsghdr *header = CMSG_FIRSTHDR(msg);
	Py_ssize_t count = 0;
	PyObject *fds, *fd;

	if (header && header->cmsg_type == SCM_RIGHTS)
		count = (Py_ssize_t)((header->cmsg_len - CMSG_LEN(0)) /
				     sizeof(int));
	fds = PyTuple_New(count);
	for (Py_ssize_t i = 0; i < count; i++) {
		int number = ((int *)CMSG_DATA(header))[i];

		fd = fds ? PyObject_CallFunction(type, "i", number) : NULL;
		if (fd) {
			PyTuple_SET_ITEM(fds, i, fd);
		} else {
			close(number);
			Py_CLEAR(fds);
		}
	}
	return fds;
}

/* A long body takes the buffer itself, and leaves *@buffer NULL. */
static PyObject *take_body(PyObject **buffer, Py_ssize_t len)
{
	PyObject *body = *buffer;

	if (len < 2048)
		return PyBytes_FromStringAndSize(PyBytes_AS_STRING(body), len);
	*buffer = NULL;
	_PyBytes_Resize(&body, len);
	return body;
}

static PyObject *receive(int fd, double deadline, PyObject *fd_type,
			 void *label, PyObject **buffer)
{
	struct head head = {};
	struct iovec parts[] = { { label, sizeof(uint64_t) },
				 { &head, sizeof(head) },
				 { PyBytes_AS_STRING(*buffer), MAX_BODY } };
	union control control;
	struct msghdr msg = { .msg_iov = parts,
			      .msg_iovlen = 3,
			      .msg_control = &control };
	int len = transfer(fd, &msg, POLLIN, deadline);
	PyObject *fds;

	if (len < 0)
		return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
	if (!len) {
		PyErr_SetNone(PyExc_EOFError);
		return NULL;
	}
	fds = take_fds(&msg, fd_type);
	if (!fds)
		return NULL;
	if ((size_t)len <
	    sizeof(uint64_t) + sizeof(head) + (uint64_t)head.len) {
		Py_DECREF(fds);
		return PyErr_Format(PyExc_OSError, "bad message length");
	}
	if (msg.msg_flags & MSG_CTRUNC)
		Py_SETREF(fds, Py_NewRef(Py_None));
	return Py_BuildValue("INNi", head.kind, take_body(buffer, head.len),
			     fds, 0);
}

/*
 * fetch(fd, timeout, fd_type, label=None) returns what was posted, or None if the
 * time is up. The fds are None if there was no room for them. The kernel itself
 * stores the label, so shared memory has it even if the caller is killed.
 */
static PyObject *fetch(PyObject *module, PyObject *args)
{
	uint64_t unwanted;
	Py_buffer label = { .buf = &unwanted, .len = sizeof(unwanted) };
	PyObject *fd_type, *body, *result;
	double deadline;
	int fd;

	if (!PyArg_ParseTuple(args, "iO&O|w*", &fd, to_deadline, &deadline,
			      &fd_type, &label))
		return NULL;
	body = spare_body ?: PyBytes_FromStringAndSize(NULL, MAX_BODY);
	spare_body = NULL;
	if (!body)
		result = NULL;
	else if (label.len != sizeof(unwanted))
		result = PyErr_Format(PyExc_ValueError, "a label has 8 bytes");
	else
		result = receive(fd, deadline, fd_type, label.buf, &body);
	Py_XSETREF(spare_body, body);
	PyBuffer_Release(&label);
	return result;
}

/* is_locked(fd, start, len) sees the lockf() of any process, this one included. */
static PyObject *is_locked(PyObject *module, PyObject *args)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd, start, len;

	if (!PyArg_ParseTuple(args, "iii", &fd, &start, &len))
		return NULL;
	lock.l_start = start;
	lock.l_len = len;
	if (fcntl(fd, F_OFD_GETLK, &lock))
		return PyErr_SetFromErrno(PyExc_OSError);
	return PyBool_FromLong(lock.l_type != F_UNLCK);
}

PyMethodDef datagram_functions[] = {
	{ "post", post, METH_VARARGS },
	{ "fetch", fetch, METH_VARARGS },
	{ "is_locked", is_locked, METH_VARARGS },
	{},
};

// SPDX-License-Identifier: MIT
/*
 * The memory in which bslice.multiprocessing passes large buffers: slices that the
 * sender fills, freezes and later reclaims, and the receiver's blocks.
 */
#include "types.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define ALIGNMENT 64

/* A quarter of the usual vm.max_map_count. Further blocks are copies. */
#define MAX_MAPPINGS 16384

/* Aligned bytes that hold no descriptor. A write to them is private. */
struct block {
	PyObject base;
	char *bytes;
	size_t len;
	void *start; /* of the allocation or the mapping */
	size_t mapped; /* the size of the mapping, or 0 */
	bool readonly;
};

static size_t mappings; /* under the GIL */

/* The caller fills it. */
static struct block *new_block(size_t len)
{
	struct block *self = (void *)block_type->tp_alloc(block_type, 0);

	if (!self)
		return NULL;
	self->start = PyMem_Malloc(len + ALIGNMENT);
	if (!self->start) {
		Py_DECREF((PyObject *)self);
		return (void *)PyErr_NoMemory();
	}
	self->bytes = (char *)self->start + -(uintptr_t)self->start % ALIGNMENT;
	self->len = len;
	return self;
}

/* copy_block(data), for short data. */
static PyObject *copy_block(PyObject *module, PyObject *data)
{
	struct block *self;
	Py_buffer view;

	if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE))
		return NULL;
	self = new_block(view.len);
	if (self)
		memcpy(self->bytes, view.buf, view.len);
	PyBuffer_Release(&view);
	return (PyObject *)self;
}

/* For a file that cannot be mapped. The module refuses that when memory is short. */
static PyObject *read_block(int fd, size_t offset, size_t len)
{
	struct block *self = new_block(len);
	PyThreadState *state;
	size_t done = 0;
	ssize_t got;

	while (self && done < len) {
		state = PyEval_SaveThread();
		got = pread(fd, self->bytes + done, len - done,
			    (off_t)(offset + done));
		PyEval_RestoreThread(state);
		if (got > 0) {
			done += got;
		} else if (!got || errno != EINTR) {
			raise_error(got ? -errno : -EIO);
			Py_CLEAR(self);
		}
	}
	return (PyObject *)self;
}

/* Takes over a mapping, of which the block is the @len bytes at @bytes. */
static PyObject *wrap_mapping(void *start, size_t size, char *bytes, size_t len,
			      bool readonly)
{
	struct block *self = (void *)block_type->tp_alloc(block_type, 0);

	if (!self) {
		munmap(start, size);
		return NULL;
	}
	mappings++;
	self->start = start;
	self->mapped = size;
	self->bytes = bytes;
	self->len = len;
	self->readonly = readonly;
	return &self->base;
}

/* map_block(fd, len), for the start of a file that never changes. */
static PyObject *map_block(PyObject *module, PyObject *args)
{
	char *start = MAP_FAILED;
	size_t len;
	int fd;

	if (!PyArg_ParseTuple(args, "iO&", &fd, to_size, &len))
		return NULL;
	if (mappings < MAX_MAPPINGS)
		start = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd,
			     0);
	if (start == MAP_FAILED)
		return read_block(fd, 0, len);
	return wrap_mapping(start, len, start, len, false);
}

/* map_string(fd, offset, len) is read-only. The library deals with a string's edges. */
static PyObject *map_string(PyObject *module, PyObject *args)
{
	struct bslice_buf buf = {};
	size_t offset, len, size;
	char *bytes;
	void *start;
	int fd;

	if (!PyArg_ParseTuple(args, "iO&O&", &fd, to_size, &offset, to_size,
			      &len))
		return NULL;
	if (mappings >= MAX_MAPPINGS ||
	    bslice_buf_from_fd(&buf, fd, BSLICE_TYPE_STRING, SIZE_MAX) ||
	    !len || offset + len > buf.len || bslice_buf_map(&buf)) {
		bslice_buf_close(&buf);
		return read_block(fd, offset, len);
	}
	bytes = (char *)buf.ptr + offset;
	size = bslice_buf_take_mapping(&buf, &start);
	bslice_buf_close(&buf);
	return wrap_mapping(start, size, bytes, len, true);
}

static void block_dealloc(struct block *self)
{
	if (self->mapped) {
		munmap(self->start, self->mapped);
		mappings--;
	} else {
		PyMem_Free(self->start);
	}
	free_object(self);
}

static int block_export(struct block *self, Py_buffer *view, int flags)
{
	return PyBuffer_FillInfo(view, &self->base, self->bytes,
				 (Py_ssize_t)self->len, self->readonly, flags);
}

/* make_slice(cap) returns a descriptor. */
static PyObject *make_slice(PyObject *module, PyObject *arg)
{
	struct bslice_buf buf = {};
	PyThreadState *state;
	size_t cap;
	int ret;

	if (!to_size(arg, &cap))
		return NULL;
	state = release_gil_for(cap);
	ret = bslice_buf_make(&buf, 0, cap);
	if (!ret) {
		ret = fcntl(bslice_buf_fd(&buf), F_DUPFD_CLOEXEC, 0);
		if (ret < 0)
			ret = -errno;
	}
	bslice_buf_close(&buf);
	take_gil(state);
	return int_or_error(ret);
}

/* A Python that was built for an old C library has no os.memfd_create(). */
static PyObject *make_memfd(PyObject *module, PyObject *unused)
{
	long fd = syscall(SYS_memfd_create, "bslice", MFD_CLOEXEC);

	return fd < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(fd);
}

/* reclaim_slice(fd) returns whether the slice is writable again. */
static PyObject *reclaim_slice(PyObject *module, PyObject *arg)
{
	struct bslice_reclaim_args args = { .size = sizeof(args) };
	int fd;

	if (!to_fd(arg, &fd))
		return NULL;
	return PyBool_FromLong(!bslice_fd_ioctl(fd, BSLICE_IOC_RECLAIM, &args));
}

static int copy_parts(char *to, size_t room, PyObject *parts)
{
	PyThreadState *state;
	Py_buffer view;

	for (Py_ssize_t i = 0; i < PyList_GET_SIZE(parts); i++) {
		if (PyObject_GetBuffer(PyList_GET_ITEM(parts, i), &view,
				       PyBUF_SIMPLE))
			return -1;
		if ((size_t)view.len > room) {
			PyBuffer_Release(&view);
			break;
		}
		state = release_gil_for(view.len);
		memcpy(to, view.buf, view.len);
		take_gil(state);
		to += view.len;
		room -= view.len;
		PyBuffer_Release(&view);
	}
	if (!room)
		return 0;
	PyErr_SetString(PyExc_RuntimeError,
			"a buffer changed size while it was being sent");
	return -1;
}

/*
 * freeze_parts(fd, parts, len) stores the parts in a writable slice, which gets a
 * claim, and returns a string's descriptor. If another thread forks meanwhile, the
 * child has the writable mapping, and this raises BufferError.
 */
static PyObject *freeze_parts(PyObject *module, PyObject *args)
{
	struct bslice_freeze_args freeze = { .size = sizeof(freeze),
					     .flags = BSLICE_FREEZE_CLAIM };
	struct bslice_set_len_args set = { .size = sizeof(set) };
	PyObject *parts;
	size_t len;
	int fd, ret;
	void *to;

	if (!PyArg_ParseTuple(args, "iO!O&", &fd, &PyList_Type, &parts, to_size,
			      &len))
		return NULL;
	to = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (to == MAP_FAILED)
		return PyErr_SetFromErrno(PyExc_OSError);
	ret = copy_parts(to, len, parts);
	munmap(to, len);
	if (ret)
		return NULL;
	set.len = len;
	ret = bslice_fd_ioctl(fd, BSLICE_IOC_SET_LEN, &set);
	return int_or_error(
		ret ?: bslice_fd_ioctl(fd, BSLICE_IOC_FREEZE, &freeze));
}

/*
 * find_string(data) returns a new descriptor and an offset for map_string(), if the
 * data is aligned, read-only and part of a string. Otherwise it returns None.
 */
static PyObject *find_string(PyObject *module, PyObject *data)
{
	struct buffer *owner = NULL;
	Py_ssize_t offset = 0;
	Py_buffer view;
	int fd = -1;

	if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE))
		return NULL;
	if (view.readonly && !((uintptr_t)view.buf % ALIGNMENT))
		owner = buffer_find_string(view.buf, view.len);
	if (owner) {
		offset = (uint8_t *)view.buf - owner->buf.ptr;
		fd = fcntl(bslice_buf_fd(&owner->buf), F_DUPFD_CLOEXEC, 0);
	}
	PyBuffer_Release(&view);
	return fd < 0 ? Py_NewRef(Py_None) : Py_BuildValue("in", fd, offset);
}

PyMethodDef block_functions[] = {
	{ "copy_block", copy_block, METH_O },
	{ "map_block", map_block, METH_VARARGS },
	{ "map_string", map_string, METH_VARARGS },
	{ "make_slice", make_slice, METH_O },
	{ "make_memfd", make_memfd, METH_NOARGS },
	{ "reclaim_slice", reclaim_slice, METH_O },
	{ "freeze_parts", freeze_parts, METH_VARARGS },
	{ "find_string", find_string, METH_O },
	{},
};

static PyType_Slot slots[] = {
	{ Py_tp_dealloc, block_dealloc },
	{ Py_bf_getbuffer, block_export },
	{},
};

PyTypeObject *block_type;
PyType_Spec block_spec = {
	.name = "bslice._core.Block",
	.basicsize = sizeof(struct block),
	.flags = TYPE_FLAGS | Py_TPFLAGS_DISALLOW_INSTANTIATION,
	.slots = slots,
};

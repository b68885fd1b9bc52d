// SPDX-License-Identifier: MIT
/* bslice._core: the part of the package that calls libbslice. */
#include "types.h"
#include "waitable.h"

#include <sys/syscall.h>

/* Makes a type, and keeps it for as long as the process lasts. */
static void *add_type(PyObject *module, PyType_Spec *spec, void *base)
{
	void *type;

	if (PyErr_Occurred())
		return NULL;
	type = PyType_FromSpecWithBases(spec, base);
	if (type)
		PyModule_AddType(module, type);
	return type;
}

static int add_types(PyObject *module)
{
	void *waitable_type = add_type(module, &waitable_spec, NULL);

	buffer_type = add_type(module, &buffer_spec, NULL);
	string_type = add_type(module, &string_spec, buffer_type);
	slice_type = add_type(module, &slice_spec, buffer_type);
	bytes_type = add_type(module, &bytes_spec, buffer_type);
	block_type = add_type(module, &block_spec, NULL);
	add_type(module, &reducers_spec, NULL);
	add_type(module, &table_spec, buffer_type);
	message_type = add_type(module, &message_spec, NULL);
	receiver_type = add_type(module, &receiver_spec, waitable_type);
	connection_type = add_type(module, &connection_spec, waitable_type);
	add_type(module, &listener_spec, waitable_type);
	add_type(module, &sender_spec, waitable_type);
	add_type(module, &recycler_spec, waitable_type);
	return PyErr_Occurred() ? -1 : 0;
}

/* A Python that was built for an old C library has no os.pidfd_open(). */
static PyObject *open_pidfd(PyObject *module, PyObject *args)
{
	long fd;
	int pid;

	if (!PyArg_ParseTuple(args, "i", &pid))
		return NULL;
	fd = syscall(SYS_pidfd_open, pid, 0);
	return fd < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(fd);
}

static PyMethodDef functions[] = {
	{ "pidfd_open", open_pidfd, METH_VARARGS },
	{ "send_fd", send_fd, METH_VARARGS },
	{ "receive_fd", receive_fd, METH_VARARGS },
	{},
};

static struct PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "bslice._core",
	.m_size = -1,
	.m_methods = functions,
};

PyMODINIT_FUNC PyInit__core(void)
{
	int err = waitable_init();
	PyObject *module;

	if (!err)
		err = copy_init();
	if (err)
		return raise_error(err);
	module = PyModule_Create(&definition);
	if (!module)
		return NULL;
	if (add_types(module) ||
	    PyModule_AddFunctions(module, block_functions) ||
	    PyModule_AddFunctions(module, datagram_functions) ||
	    PyModule_AddStringConstant(module, "version", bslice_version()))
		Py_CLEAR(module);
	return module;
}

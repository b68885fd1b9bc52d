/* SPDX-License-Identifier: MIT */
/* The types, each from the file of its name. module.c makes them. */
#ifndef BSLICE_PYTHON_TYPES_H
#define BSLICE_PYTHON_TYPES_H

#include "buffer.h"

/* A copy of this much costs less than a handle and its mapping do. */
#define SHORT_BYTES 4096

struct string {
	struct buffer buffer;
	struct bslice_facts facts; /* all zeroes until needed */
	Py_hash_t hash; /* 0 until needed */
	uint64_t id;
	bool id_fixed; /* @id has been reported, here or to another process */
	unsigned int forks; /* their count when it gave up its handle */
};

/* It owns its bytes, so keeping it takes no room in the channel. */
struct message {
	PyVarObject base;
	uint64_t tag;
	uint64_t badge;
	struct bslice_facts facts; /* all zeroes if the channel gave none */
	/* Private to the message, or NULL if @bytes has it. */
	struct string *attached;
	char gone;

	_Alignas(16) char bytes[]; /* and then PADDING */
};

extern PyTypeObject *connection_type;
extern PyType_Spec connection_spec, listener_spec;
extern PyTypeObject *string_type, *slice_type, *message_type, *receiver_type;
extern PyType_Spec string_spec, slice_spec, table_spec, recycler_spec;
extern PyType_Spec message_spec, receiver_spec, sender_spec;

extern PyTypeObject *block_type, *bytes_type;
extern PyType_Spec block_spec, bytes_spec, reducers_spec;
extern PyMethodDef block_functions[], datagram_functions[];

int bytes_from(struct bslice_buf *dst, struct bslice_span src);
int copy_init(void);
PyObject *string_wrap(struct bslice_buf *buf, int err);
int string_fix_id(struct string *self);
PyObject *string_copy_out(struct string *self, PyObject *any_length);
PyObject *string_copy_in(PyObject *type, PyObject *args);

PyObject *message_reduce(struct message *self, PyObject *unused);
PyObject *message_rebuild(PyObject *type, PyObject *args);
PyObject *message_json(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *message_contents(PyObject *object);
struct bslice_receiver *receiver_borrow(PyObject *object);
struct message *message_new(const struct bslice_message *next);
void message_copy(struct message *message, const struct bslice_message *next);
PyObject *send_fd(PyObject *module, PyObject *args);
PyObject *receive_fd(PyObject *module, PyObject *args);

PyMODINIT_FUNC PyInit__core(void);

#endif

/* SPDX-License-Identifier: MIT */
/* What String and Message share: facts as attributes, str() and bytes(). */
#ifndef BSLICE_PYTHON_TEXT_H
#define BSLICE_PYTHON_TEXT_H

#include "call.h"

enum fact {
	FACT_RUNES,
	FACT_VALID,
	FACT_FIRST_INVALID,
	FACT_KIND
};

PyObject *fact_object(const struct bslice_facts *facts, void *which);
PyObject *text_decode(PyObject *object, PyObject *args, PyObject *kwargs);
PyObject *text_str(PyObject *object);
PyObject *text_bytes(PyObject *object, PyObject *unused);
int facts_learn(PyObject *object, struct bslice_facts *facts);

/* clang-format off */
#define FACT_ATTRIBUTES(get) \
	[FACT_RUNES] = { "runes", (getter)(get), NULL, \
	  "The number of runes. Each bad byte counts as one.", (void *)FACT_RUNES }, \
	[FACT_VALID] = { "valid", (getter)(get), NULL, \
	  "Whether the bytes are valid UTF-8.", (void *)FACT_VALID }, \
	[FACT_FIRST_INVALID] = { "first_invalid", (getter)(get), NULL, \
	  "The offset of the first bad byte, or None.", (void *)FACT_FIRST_INVALID }, \
	[FACT_KIND] = { "kind", (getter)(get), NULL, \
	  "'ascii', 'latin1', 'ucs2' or 'ucs4', by the largest rune.", (void *)FACT_KIND }
/* clang-format on */

/* All zeroes are the facts of no text, since the empty one is valid. */
static inline bool facts_known(const struct bslice_facts *facts)
{
	return facts->runes || facts->valid;
}

#define DECODE_DOC \
	"decode($self, /, encoding='utf-8', errors='strict')\n--\n\nAs bytes.decode()."

#endif

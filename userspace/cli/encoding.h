/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_CLI_ENCODING_H
#define BSLICE_CLI_ENCODING_H

#include <endian.h>

#include "cli.h"

#if BYTE_ORDER == LITTLE_ENDIAN
#define UTF16_NATIVE BSLICE_UTF16LE
#else
#define UTF16_NATIVE BSLICE_UTF16BE
#endif

enum form {
	FORM_UTF8,
	FORM_UTF16,
	FORM_FIXED, /* one unit for each rune */
};

struct encoding {
	const char *name;
	enum form form;
	unsigned int width; /* the bytes in a unit */
	uint32_t max_rune;
	unsigned int order; /* BSLICE_UTF16LE or BE, or 0 if a BOM gives it */
};

const struct encoding *find_encoding(const char *name);

#endif

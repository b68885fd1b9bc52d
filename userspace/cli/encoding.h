/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_CLI_ENCODING_H
#define BSLICE_CLI_ENCODING_H

#include <endian.h>

#include "cli.h"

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
	int order; /* LITTLE_ENDIAN or BIG_ENDIAN */
	bool bom; /* it writes one; in input, one is dropped and gives the order */
	bool only_runes; /* fixed, yet it holds no surrogate and nothing past U+10FFFF */
};

const struct encoding *find_encoding(const char *name);
bool differs_from_iconv(const struct encoding *encoding);

#endif

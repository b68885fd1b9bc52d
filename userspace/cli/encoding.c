// SPDX-License-Identifier: MIT
/* The encodings that bslice convert knows, and their names. */
#include <ctype.h>

#include "encoding.h"

static const struct encoding encodings[] = {
	{ "utf-8", FORM_UTF8, 1, UINT32_MAX, 0 },
	{ "utf-16", FORM_UTF16, 2, UINT32_MAX, 0 },
	{ "utf-16le", FORM_UTF16, 2, UINT32_MAX, BSLICE_UTF16LE },
	{ "utf-16be", FORM_UTF16, 2, UINT32_MAX, BSLICE_UTF16BE },
	{ "ascii", FORM_FIXED, 1, 0x7F, 0 },
	{ "latin1", FORM_FIXED, 1, 0xFF, 0 },
	{ "ucs2", FORM_FIXED, 2, 0xFFFF, 0 },
	{ "ucs4", FORM_FIXED, 4, UINT32_MAX, 0 },
};

static const struct alias {
	const char *alias, *name;
} aliases[] = {
	{ "us-ascii", "ascii" },     { "ansi_x3.4-1968", "ascii" },
	{ "iso646-us", "ascii" },    { "iso-8859-1", "latin1" },
	{ "8859-1", "latin1" },	     { "iso_8859-1:1987", "latin1" },
	{ "iso-latin-1", "latin1" }, { "l1", "latin1" },
	{ "cp819", "latin1" },	     { "cp65001", "utf-8" },
};

/* Compares without regard to case, hyphens, underscores and spaces. */
static bool same_name(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_ ");
		b += strspn(b, "-_ ");
		if (tolower((uint8_t)*a) != tolower((uint8_t)*b))
			return false;
		if (!*a)
			return true;
	}
}

const struct encoding *find_encoding(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (same_name(name, aliases[i].alias))
			name = aliases[i].name;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if (same_name(name, encodings[i].name))
			return &encodings[i];
	usage_error(
		"unknown encoding '%s': use utf-8, ascii, latin1, ucs2 or ucs4, or utf-16, utf-16le or utf-16be",
		name);
}

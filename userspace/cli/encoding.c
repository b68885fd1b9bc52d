// SPDX-License-Identifier: MIT
/* The encodings that bslice convert knows, and their names. */
#include <ctype.h>

#include "encoding.h"

#define ANY UINT32_MAX

static const struct encoding encodings[] = {
	{ "utf-8", FORM_UTF8, 1, ANY, BYTE_ORDER, false, false },
	{ "utf-8-sig", FORM_UTF8, 1, ANY, BYTE_ORDER, true, false },
	{ "utf-16", FORM_UTF16, 2, ANY, BYTE_ORDER, true, false },
	{ "utf-16le", FORM_UTF16, 2, ANY, LITTLE_ENDIAN, false, false },
	{ "utf-16be", FORM_UTF16, 2, ANY, BIG_ENDIAN, false, false },
	{ "utf-32", FORM_FIXED, 4, ANY, BYTE_ORDER, true, true },
	{ "utf-32le", FORM_FIXED, 4, ANY, LITTLE_ENDIAN, false, true },
	{ "utf-32be", FORM_FIXED, 4, ANY, BIG_ENDIAN, false, true },
	{ "ascii", FORM_FIXED, 1, 0x7F, BYTE_ORDER, false, false },
	{ "latin1", FORM_FIXED, 1, 0xFF, BYTE_ORDER, false, false },
	{ "ucs2", FORM_FIXED, 2, 0xFFFF, BYTE_ORDER, false, false },
	{ "ucs-2le", FORM_FIXED, 2, 0xFFFF, LITTLE_ENDIAN, false, false },
	{ "ucs-2be", FORM_FIXED, 2, 0xFFFF, BIG_ENDIAN, false, false },
	{ "unicode", FORM_FIXED, 2, 0xFFFF, BYTE_ORDER, true, false },
	{ "ucs4", FORM_FIXED, 4, ANY, BYTE_ORDER, false, false },
	{ "ucs-4le", FORM_FIXED, 4, ANY, LITTLE_ENDIAN, false, false },
	{ "ucs-4be", FORM_FIXED, 4, ANY, BIG_ENDIAN, false, false },
	{ "wchar_t", FORM_FIXED, 4, ANY, BYTE_ORDER, false, false },
};

static const struct alias {
	const char *alias, *name;
} aliases[] = {
	{ "us-ascii", "ascii" },
	{ "us", "ascii" },
	{ "ansi_x3.4", "ascii" },
	{ "ansi_x3.4-1968", "ascii" },
	{ "ansi_x3.4-1986", "ascii" },
	{ "iso646-us", "ascii" },
	{ "iso_646.irv:1991", "ascii" },
	{ "iso-ir-6", "ascii" },
	{ "cp367", "ascii" },
	{ "ibm367", "ascii" },
	{ "csascii", "ascii" },
	{ "iso-8859-1", "latin1" },
	{ "8859-1", "latin1" },
	{ "iso_8859-1:1987", "latin1" },
	{ "iso-latin-1", "latin1" },
	{ "iso-ir-100", "latin1" },
	{ "l1", "latin1" },
	{ "cp819", "latin1" },
	{ "ibm819", "latin1" },
	{ "csisolatin1", "latin1" },
	{ "cp65001", "utf-8" },
	{ "iso-ir-193", "utf-8" },
	{ "iso-10646/utf-8", "utf-8" },
	{ "utf-8-bom", "utf-8-sig" },
	{ "iso-10646/ucs2", "ucs2" },
	{ "unicodelittle", "ucs-2le" },
	{ "unicodebig", "ucs-2be" },
	{ "csunicode", "unicode" },
	{ "iso-10646", "ucs-4be" },
	{ "iso-10646/ucs4", "ucs-4be" },
	{ "10646-1:1993", "ucs-4be" },
	{ "10646-1:1993/ucs4", "ucs-4be" },
	{ "csucs4", "ucs-4be" },
};

/* Compares without regard to case, punctuation between words, or iconv's "//". */
static bool same_name(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "-_ /");
		b += strspn(b, "-_ /");
		if (tolower((uint8_t)*a) != tolower((uint8_t)*b))
			return false;
		if (!*a)
			return true;
	}
}

/* Scripts rely on the machine's order for ucs4, whatever its spelling. */
bool differs_from_iconv(const struct encoding *encoding)
{
	return !strcmp(encoding->name, "ucs4") && BYTE_ORDER != BIG_ENDIAN;
}

static const struct encoding *look_up(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (same_name(name, aliases[i].alias))
			name = aliases[i].name;
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if (same_name(name, encodings[i].name))
			return &encodings[i];
	return NULL;
}

const struct encoding *find_encoding(const char *name)
{
	const struct encoding *encoding = look_up(name);
	const char *suffix = strstr(name, "//");

	if (!encoding && suffix && suffix[2])
		usage_error(
			"'%s' is not supported: convert neither drops nor transliterates runes",
			suffix);
	if (!encoding)
		usage_error(
			"unknown encoding '%s': use utf-8, ascii, latin1, ucs2 or ucs4, or utf-8-sig, utf-16 or utf-32",
			name);
	if (differs_from_iconv(encoding) && strcmp(name, encoding->name) != 0)
		complain(
			"warning: %s is little-endian here, but big-endian in iconv: say ucs-4le or ucs-4be",
			name);
	return encoding;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares the routines, and the plain code that gives the other tests their
 * expected values, with real Go and Python programs: answers.go and answers.py.
 */
#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

#define END UINT32_MAX
#define MAX_TEXT 8192
#define PYTHON "python3 -B selftests/native/answers.py"

static FILE *answers;

static void ask(const char *command)
{
	answers = popen(command, "r");
	if (!answers)
		err(1, "%s", command);
}

static void get_bytes(void *dst, size_t len)
{
	if (fread_unlocked(dst, 1, len, answers) != len)
		errx(1, "the answers end early");
}

static uint32_t get(void)
{
	uint32_t number;

	get_bytes(&number, sizeof(number));
	return le32toh(number);
}

static void expect_text(const uint8_t *text, size_t len, const char *what)
{
	uint8_t want[MAX_TEXT];

	if (get() == len) {
		get_bytes(want, len);
		if (!memcmp(text, want, len))
			return;
	}
	fail(text, len, "%s differs", what);
}

static void compare_decodings(void)
{
	ask(ANSWERS " decodings");
	for (uint32_t size = get(); size != END; size = get()) {
		uint32_t first = get(), count = get();

		for (uint32_t i = 0; i < count; i++) {
			uint32_t input = htobe32(first + i), want = get(), rune;
			const uint8_t *src = (uint8_t *)&input + 4 - size;
			size_t width = bslice_rune_decode(src, size, &rune);

			if ((width << 24 | rune) != want)
				fail(src, size, "Go gives U+%04X of width %u",
				     want & 0xFFFFFF, want >> 24);
		}
	}
}

static void compare_encodings(void)
{
	uint8_t text[BSLICE_UTF_MAX];

	ask(ANSWERS " encodings");
	for (uint32_t rune = get(); rune != END; rune = get())
		expect_text(text, bslice_rune_encode(text, rune),
			    "an encoding");
}

static void check_text(const uint8_t *text, size_t len)
{
	struct bs_utf8_facts facts = plain_facts(text, len);
	uint32_t runes[MAX_TEXT];
	uint8_t repaired[MAX_TEXT];
	size_t count = plain_runes(runes, text, len);

	if (get() != count || facts.runes != count)
		fail(text, len, "the rune count differs from Go's");
	for (size_t i = 0; i < count; i++)
		if (get() != runes[i])
			fail(text, len, "rune %zu differs from Go's", i);
	if (get() != (uint32_t)facts.first_invalid)
		fail(text, len, "the first bad byte differs from Go's");
	expect_text(repaired,
		    bs_utf8_portable.repair(repaired, text, len,
					    BS_UTF8_EACH_BYTE),
		    "a repair");

	for (size_t i = 0; i < nr_impls; i++) {
		struct bs_utf8_scan scan;

		bs_utf8_scan_init(&scan, len);
		impls[i]->scan(&scan, text, len);
		expect_facts(&scan, facts, text, len, impls[i]->name);
		expect_facts_of(impls[i], facts, text, len);
	}
}

static void compare_texts(void)
{
	uint8_t text[MAX_TEXT];

	ask(ANSWERS " texts");
	for (uint32_t len = get(); len != END; len = get()) {
		get_bytes(text, len);
		check_text(text, len);
	}
}

static size_t get_text(uint8_t *text)
{
	uint32_t len = get();

	if (len != END)
		get_bytes(text, len);
	return len;
}

static void compare_subparts(void)
{
	uint8_t text[MAX_TEXT], want[MAX_TEXT], got[MAX_TEXT];

	ask(PYTHON " subparts");
	for (size_t len = get_text(text); len != END; len = get_text(text)) {
		size_t want_len = get_text(want);

		for (size_t i = 0; i < nr_impls; i++)
			if (impls[i]->repair(got, text, len,
					     BS_UTF8_EACH_SUBPART) !=
				    want_len ||
			    memcmp(got, want, want_len))
				fail(text, len, "%s repairs wrongly",
				     impls[i]->name);
	}
}

/* UTF-16 with lone surrogates, its UTF-8, and the UTF-16 of that. */
struct utf16_case {
	uint8_t units[MAX_TEXT], text[MAX_TEXT], back[MAX_TEXT];
	size_t nr_units, first_bad, len;
};

static void check_plain_utf16(const struct utf16_case *c,
			      enum bs_utf8_form form)
{
	uint32_t runes[MAX_TEXT];
	uint8_t got[MAX_TEXT];
	size_t first_bad, count = unpack_runes(runes, c->units, c->nr_units,
					       form, &first_bad);

	if (first_bad != c->first_bad ||
	    plain_encode(got, runes, count) != c->len ||
	    memcmp(got, c->text, c->len))
		fail(c->units, 2 * c->nr_units, "unpack_runes() is wrong");
	plain_runes(runes, c->text, c->len);
	if (pack_runes(got, runes, count, form) != c->nr_units ||
	    memcmp(got, c->back, 2 * c->nr_units))
		fail(c->text, c->len, "pack_runes() is wrong");
}

static void check_utf16(const struct bs_utf8_ops *ops,
			const struct utf16_case *c, enum bs_utf8_form form)
{
	size_t units = c->nr_units;
	struct bs_utf8_scan scan;
	uint8_t got[MAX_TEXT];

	bs_utf8_scan_init(&scan, 0);
	if (ops->measure(&scan, c->units, units, form) != c->first_bad ||
	    scan.bytes != c->len)
		fail(c->units, 2 * units, "%s measures wrongly", ops->name);
	if (ops->encode(got, sizeof(got), c->units, &units, form) != c->len ||
	    memcmp(got, c->text, c->len))
		fail(c->units, 2 * units, "%s encodes wrongly", ops->name);
	units = sizeof(got) / 2;
	ops->decode(got, &units, form, c->text, c->len, true);
	if (units != c->nr_units || memcmp(got, c->back, 2 * units))
		fail(c->text, c->len, "%s decodes wrongly", ops->name);
}

static void compare_utf16(const char *command)
{
	static struct utf16_case c;

	ask(command);
	for (uint32_t big = get(); big != END; big = get()) {
		enum bs_utf8_form form = big ? BS_UTF8_UTF16BE :
					       BS_UTF8_UTF16LE;

		c.nr_units = get_text(c.units) / 2;
		c.first_bad = get();
		c.len = get_text(c.text);
		get_text(c.back);
		check_plain_utf16(&c, form);
		for (size_t i = 0; i < nr_impls; i++)
			check_utf16(impls[i], &c, form);
	}
}

static void compare_go_utf16(void)
{
	compare_utf16(ANSWERS " utf16");
}

static void compare_python_utf16(void)
{
	compare_utf16(PYTHON " utf16");
}

int main(void)
{
	static const struct test tests[] = {
		{ "the plain decoder is Go's DecodeRune", compare_decodings },
		{ "the plain encoder is Go's string(rune)", compare_encodings },
		{ "facts, runes and repairs of texts are Go's", compare_texts },
		{ "UTF-16 is Go's", compare_go_utf16 },
		{ "UTF-16 is Python's", compare_python_utf16 },
		{ "maximal subparts are Python's", compare_subparts },
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}

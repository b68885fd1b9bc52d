// SPDX-License-Identifier: GPL-2.0-only
/* Enumerated inputs through a whole scan, and across chunks. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

/* A chunk's first vector, a block, and a last vector and a half, for AVX-512. */
#define LONG_TEXT (64 + 512 + 96)
#define SHORT_TEXT 72
#define EVERY_LENGTH 3200

static _Alignas(64) uint8_t text[LONG_TEXT], copy[LONG_TEXT];

/* Puts @input among NULs, and returns the facts of the first @len bytes. */
static struct bs_utf8_facts embed(const struct input *input,
				  struct bs_utf8_facts facts, size_t offset,
				  size_t len)
{
	memset(text, 0, len);
	memcpy(text + offset, input->bytes, input->len);
	facts.runes += len - input->len;
	if (facts.first_invalid != BS_UTF8_VALID)
		facts.first_invalid += offset;
	return facts;
}

/* The portable code has its turn in lanes_test.c, unless it is the only one. */
static void expect_scan(const struct bs_utf8_ops *ops,
			struct bs_utf8_facts want, size_t len)
{
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	ops->scan(&scan, text, len);
	expect_facts(&scan, want, text, len, ops->name);
}

/* The offset moves on with each input; lanes_test.c has the full product. */
static void scan_short_inputs(const struct bs_utf8_ops *ops)
{
	size_t stride = sweep_stride(ops);

	for (size_t i = 0; i < NR_SHORT_INPUTS; i += stride) {
		struct input input = short_input(i);
		struct bs_utf8_facts alone = plain_facts(input.bytes,
							 input.len);
		size_t offset = i % (SHORT_TEXT - input.len + 1);

		expect_scan(ops, embed(&input, alone, offset, SHORT_TEXT),
			    SHORT_TEXT);
	}
}

static void short_inputs(void)
{
	for (size_t i = nr_impls > 1; i < nr_impls; i++)
		scan_short_inputs(impls[i]);
}

static void short_inputs_bytewise(void)
{
	for (size_t i = 0; i < NR_SHORT_INPUTS; i++) {
		struct input input = short_input(i);
		struct bs_utf8_scan scan;

		bs_utf8_scan_init(&scan, input.len);
		for (size_t pos = 0; pos < input.len; pos++)
			bs_utf8_portable.scan(&scan, input.bytes + pos, 1);
		expect_facts(&scan, plain_facts(input.bytes, input.len),
			     input.bytes, input.len, "bytewise");
	}
}

static void scan_boundary_inputs(const struct bs_utf8_ops *ops)
{
	size_t len = strcmp(ops->name, "avx512") ? LONG_TEXT / 2 : LONG_TEXT;
	size_t stride = sweep_stride(ops);

	for (size_t i = 0; i < NR_BOUNDARY_INPUTS; i++) {
		struct input input = boundary_input(i);
		struct bs_utf8_facts alone = plain_facts(input.bytes,
							 input.len);

		for (size_t offset = i % stride; offset <= len - input.len;
		     offset += stride)
			expect_scan(ops, embed(&input, alone, offset, len),
				    len);
	}
}

static void boundary_inputs(void)
{
	for (size_t i = nr_impls > 1; i < nr_impls; i++)
		scan_boundary_inputs(impls[i]);
}

/* Puts @input among NULs in a text that ends, or else starts, at a page that faults. */
static void expect_whole(const struct bs_utf8_ops *ops, struct input input,
			 size_t offset, size_t len, bool at_end)
{
	static uint8_t *area;
	struct bs_utf8_facts want =
		embed(&input, plain_facts(input.bytes, input.len), offset, len);
	uint8_t *fenced;

	if (!area)
		area = fenced_area();
	fenced = at_end ? area + FENCED_BYTES - len : area;
	expect_facts_of(ops, want, memcpy(fenced, text, len), len);
}

/* The length and the offset move on with each input. */
static void short_inputs_whole(void)
{
	for (size_t impl = 0; impl < nr_impls; impl++) {
		size_t stride = sweep_stride(impls[impl]);

		for (size_t i = 0; i < NR_SHORT_INPUTS; i += stride) {
			struct input input = short_input(i);
			size_t room = i % 67;

			expect_whole(impls[impl], input, i / 67 % (room + 1),
				     room + input.len, i % 2);
		}
	}
}

/* At both ends of a text of each length, which puts them in every lane too. */
static void boundary_inputs_whole(void)
{
	for (size_t impl = 0; impl < nr_impls; impl++) {
		size_t stride = sweep_stride(impls[impl]);

		for (size_t i = 0; i < NR_BOUNDARY_INPUTS; i++) {
			for (size_t room = i % stride; room < 131;
			     room += stride) {
				struct input input = boundary_input(i);

				expect_whole(impls[impl], input, 0,
					     room + input.len, false);
				expect_whole(impls[impl], input, room,
					     room + input.len, true);
			}
		}
	}
}

/* The tests for ASCII must miss no byte. */
static void lone_bytes_whole(void)
{
	struct input bad = { { 0x80 }, 1 };

	for (size_t impl = 0; impl < nr_impls; impl++)
		for (size_t len = 1; len < 200; len++)
			for (size_t offset = 0; offset < len; offset++)
				expect_whole(impls[impl], bad, offset, len,
					     offset % 2);
}

/* Runes of each width, cut at every length, to past where the scan takes over. */
static void every_length_whole(void)
{
	static const uint32_t runes[] = { 'a', 0xFF, 0x100, 0xFFFF, 0x10000 };
	uint8_t *end = fenced_area() + FENCED_BYTES;
	static uint8_t run[EVERY_LENGTH + BSLICE_UTF_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(runes); i++) {
		for (size_t len = 0; len < EVERY_LENGTH;)
			len += bslice_rune_encode(run + len, runes[i]);
		for (size_t len = 0; len <= EVERY_LENGTH; len++) {
			struct bs_utf8_facts want = plain_facts(run, len);

			memcpy(end - len, run, len);
			for (size_t impl = 0; impl < nr_impls; impl++)
				expect_facts_of(impls[impl], want, end - len,
						len);
		}
	}
}

/* Scans up to @cut and copies the rest, with every pair of implementations. */
static void expect_cut(struct bs_utf8_facts want, size_t len, size_t cut)
{
	for (size_t pair = 0; pair < nr_impls * nr_impls; pair++) {
		struct bs_utf8_scan scan;

		bs_utf8_scan_init(&scan, len);
		impls[pair / nr_impls]->scan(&scan, text, cut);
		impls[pair % nr_impls]->copy(&scan, copy, text + cut,
					     len - cut);
		expect_facts(&scan, want, text, len, "two chunks");
		if (memcmp(copy, text + cut, len - cut))
			fail(text, len, "the copy from %zu differs", cut);
	}
}

static void boundary_inputs_cut(void)
{
	for (size_t i = 0; i < NR_BOUNDARY_INPUTS; i++) {
		struct input input = boundary_input(i);
		size_t offset = SHORT_TEXT + i % 31;
		struct bs_utf8_facts want =
			embed(&input, plain_facts(input.bytes, input.len),
			      offset, LONG_TEXT / 2);

		for (size_t cut = offset; cut <= offset + input.len; cut++)
			expect_cut(want, LONG_TEXT / 2, cut);
	}
}

/* The cut-off inputs are the proper prefixes of the encodings, and no others. */
static void whole_text(void)
{
	static bool is_prefix[BSLICE_UTF_MAX][1 << 24];

	for (uint32_t rune = 0; rune <= BSLICE_RUNE_MAX; rune++) {
		size_t width = bslice_rune_encode(text, rune), key = 0;

		for (size_t len = 1; len < width; len++) {
			key |= text[len - 1] << 8 * (len - 1);
			is_prefix[len][key] = true;
		}
	}
	for (size_t i = 0; i < NR_SHORT_INPUTS; i++) {
		struct input input = short_input(i);
		size_t want = input.len, key = 0;

		for (size_t len = 1; len <= input.len; len++) {
			key = key << 8 | input.bytes[input.len - len];
			if (is_prefix[len][key])
				want = input.len - len;
		}
		if (bs_utf8_whole(input.bytes, input.len) != want)
			fail(input.bytes, input.len, "wanted %zu whole", want);
	}
}

/* Every rune that a form holds, after ASCII that moves it from lane to lane. */
static struct {
	uint32_t runes[BSLICE_RUNE_MAX + 256];
	uint8_t text[4 * (BSLICE_RUNE_MAX + 256)],
		units[4 * (BSLICE_RUNE_MAX + 256)];
	uint8_t got[4 * (BSLICE_RUNE_MAX + 256)];
	size_t len, nr_units;
} all;

static void convert_runes(const struct bs_utf8_ops *ops, enum bs_utf8_form form,
			  size_t skip)
{
	size_t size = bs_utf8_unit_size(form), len = all.len - skip;
	size_t units = all.nr_units - skip, count = units;
	const uint8_t *utf8 = all.text + skip, *fixed = all.units + skip * size;
	struct bs_utf8_scan scan;

	if (ops->decode(all.got, &count, form, utf8, len, true) != len ||
	    count != units || memcmp(all.got, fixed, units * size))
		fail(utf8, len, "%s decodes wrongly to form %#x", ops->name,
		     form);
	if (ops->encode(all.got, len, fixed, &count, form) != len ||
	    count != units || memcmp(all.got, utf8, len))
		fail(utf8, len, "%s encodes wrongly from form %#x", ops->name,
		     form);
	bs_utf8_scan_init(&scan, 0);
	if (ops->measure(&scan, fixed, units, form) != units ||
	    scan.bytes != len)
		fail(utf8, len, "%s measures form %#x wrongly", ops->name,
		     form);
}

static void convert_all_runes(enum bs_utf8_form form)
{
	uint32_t max = form == 1 ? 0xFF : form == 2 ? 0xFFFF : BSLICE_RUNE_MAX;
	size_t count = max + 256;

	memset(all.runes, 0, sizeof(all.runes));
	for (uint32_t rune = 0; rune <= max; rune++)
		all.runes[64 + rune] = rune;
	all.len = plain_encode(all.text, all.runes, count);
	/* This turns the surrogates into U+FFFD. */
	plain_runes(all.runes, all.text, all.len);
	all.nr_units = pack_runes(all.units, all.runes, count, form);

	convert_runes(impls[0], form, 0);
	for (size_t i = 1; i < nr_impls; i++) {
		size_t step = sweep_stride(impls[i]) > 3 && max > 0xFFFF ? 21 :
									   1;

		for (size_t skip = 0; skip < 64; skip += step)
			convert_runes(impls[i], form, skip);
	}
}

static void every_rune(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		convert_all_runes(forms[i]);
}

int main(void)
{
	static const struct test tests[] = {
		{ "every short input", short_inputs },
		{ "every short input, a byte at a time",
		  short_inputs_bytewise },
		{ "boundary inputs at every offset", boundary_inputs },
		{ "boundary inputs across two chunks", boundary_inputs_cut },
		{ "every short input, in one call", short_inputs_whole },
		{ "boundary inputs at each end, in one call",
		  boundary_inputs_whole },
		{ "a bad byte anywhere, in one call", lone_bytes_whole },
		{ "every length, in one call", every_length_whole },
		{ "where whole text ends", whole_text },
		{ "every rune converts both ways in every lane", every_rune },
	};

	return run_tests(tests, ARRAY_SIZE(tests));
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every routine on random text, against the plain decoder. Each buffer is
 * exactly as long as it must be, and mostly touches a page that faults.
 *
 * Usage: fuzz_test [FIRST_SEED [CASES]]
 */
#include <inttypes.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

#define EVERY_LENGTH 1400
#define MAX_TEXT (BS_UTF8_CHUNK + 4096)
#define MARGIN 64
#define CANARY 0xA5

static uint64_t first_seed = 1, nr_cases = 20000, seed;

static struct {
	const uint8_t *text;
	size_t len;
	struct bs_utf8_facts facts;
	uint32_t runes[MAX_TEXT];
	bool valid; /* what to vouch: valid text need not be declared so */
} now;

static uint8_t want[BSLICE_UTF_MAX * MAX_TEXT];

struct buffer {
	uint8_t *area, *start;
	size_t len;
};

static struct buffer source, output;

static void expect(bool ok, const char *what)
{
	if (!ok)
		fail(now.text, now.len, "seed %" PRIu64 ": %s", seed, what);
}

/* Gives @len bytes, after checking that nothing was stored beside the last. */
static uint8_t *place(struct buffer *buffer, size_t len)
{
	size_t gap = random_below(2) * random_below(MARGIN);
	uint8_t *end = buffer->area + FENCED_BYTES;

	for (int i = 0; buffer->start && i < 2 * MARGIN; i++) {
		uint8_t *byte = buffer->start - MARGIN + i;

		byte += i < MARGIN ? 0 : buffer->len;
		if (byte < buffer->area || byte >= end)
			continue;
		ASAN_UNPOISON_MEMORY_REGION(byte, 1);
		expect(*byte == CANARY, "a store is out of bounds");
	}
	if (buffer->start)
		memset(buffer->start, CANARY, buffer->len);

	buffer->start = random_below(2) ? buffer->area + gap : end - gap - len;
	buffer->len = len;
	gap = end - (buffer->start + len);
	ASAN_POISON_MEMORY_REGION(buffer->start + len,
				  gap < MARGIN ? gap : MARGIN);
	return buffer->start;
}

static const struct bs_utf8_ops *random_impl(void)
{
	/* The portable one comes up least: the others end by calling it. */
	return impls[(random_below(3 * nr_impls - 2) + 2) / 3];
}

/* How much of @left to take next: all, any part, or next to nothing. */
static size_t random_part(size_t left)
{
	size_t tiny = random_below(5);

	if (random_below(2))
		return left;
	return random_below(3) || tiny > left ? random_below(left + 1) : tiny;
}

static void feed_chunk(struct bs_utf8_scan *scan, const uint8_t *src,
		       size_t len)
{
	struct bs_utf8_facts facts = plain_facts(src, len);
	uint8_t *dst;

	if (facts.first_invalid == BS_UTF8_VALID && !random_below(8)) {
		bs_utf8_scan_known(scan, &facts, len);
	} else if (random_below(2)) {
		size_t done = 0;

		if (random_below(2))
			done = bs_utf8_scan_ascii(scan, src, len);
		random_impl()->scan(scan, src + done, len - done);
	} else {
		dst = place(&output, len);
		random_impl()->copy(scan, dst, src, len);
		expect(!memcmp(dst, src, len), "the copy differs");
	}
}

static void fuzz_scan(void)
{
	struct bs_utf8_scan scan;
	char what[32];

	/* A huge total makes long chunks bypass the cache. */
	bs_utf8_scan_init(&scan, random_below(2) ? now.len : UINT64_MAX);
	for (size_t pos = 0, len; pos < now.len; pos += len) {
		len = random_part(now.len - pos);
		feed_chunk(&scan, now.text + pos, len);
	}
	snprintf(what, sizeof(what), "seed %" PRIu64, seed);
	expect_facts(&scan, now.facts, now.text, now.len, what);
}

static size_t offset_of_rune(size_t index)
{
	size_t pos = 0;
	uint32_t rune;

	while (index--)
		pos += bslice_rune_decode(now.text + pos, now.len - pos, &rune);
	return pos;
}

/* A form that holds the text's runes. */
static enum bs_utf8_form random_form(void)
{
	static const size_t narrowest[] = { 0, 0, 1, 2 };
	size_t first = narrowest[now.facts.kind];

	return forms[first + random_below(ARRAY_SIZE(forms) - first)];
}

/* How many of the runes fit @room units of @form. */
static size_t runes_within(size_t room, enum bs_utf8_form form)
{
	size_t count, units = 0;

	for (count = 0; count < now.facts.runes; count++) {
		units += 1 +
			 (bs_utf8_is_utf16(form) && now.runes[count] > 0xFFFF);
		if (units > room)
			break;
	}
	return count;
}

static void fuzz_decode(void)
{
	enum bs_utf8_form form = random_form();
	size_t size = bs_utf8_unit_size(form);
	size_t room = random_part(pack_runes(want, now.runes, now.facts.runes,
					     form)) +
		      random_below(2) * 70;
	size_t count = runes_within(room, form), stored = room;
	size_t units = pack_runes(want, now.runes, count, form);
	uint8_t *dst = place(&output, room * size);

	expect(random_impl()->decode(dst, &stored, form, now.text, now.len,
				     now.valid) == offset_of_rune(count),
	       "decode stops at the wrong byte");
	expect(stored == units && !memcmp(dst, want, units * size),
	       "decode stores the wrong units");
}

static void fuzz_skip_and_count(void)
{
	size_t asked = random_part(now.facts.runes) + random_below(2) * 70;
	size_t count = asked < now.facts.runes ? asked : now.facts.runes;
	size_t units = pack_runes(want, now.runes, now.facts.runes,
				  BS_UTF8_UTF16LE);
	uint64_t left = asked;

	expect(random_impl()->skip(now.text, now.len, &left, now.valid) ==
			       offset_of_rune(count) &&
		       left == asked - count,
	       "skip stops at the wrong byte");
	expect(random_impl()->count_pairs(now.text, now.len, now.valid) ==
		       units - now.facts.runes,
	       "the count of pairs is wrong");
}

/* oracle_test.c holds the portable code's maximal subparts to Python's. */
static void fuzz_repair(enum bs_utf8_rule rule)
{
	size_t len = rule == BS_UTF8_EACH_BYTE ?
			     plain_encode(want, now.runes, now.facts.runes) :
			     bs_utf8_portable.repair(want, now.text, now.len,
						     rule);
	size_t cut = bs_utf8_whole(now.text, random_part(now.len)), stored;
	uint8_t *dst = place(&output, len);

	expect(random_impl()->repair(NULL, now.text, now.len, rule) == len,
	       "repair measures wrongly");
	stored = random_impl()->repair(dst, now.text, cut, rule);
	stored += random_impl()->repair(dst + stored, now.text + cut,
					now.len - cut, rule);
	expect(stored == len && !memcmp(dst, want, len), "repair is wrong");
}

/* Swaps the text for its runes, cut down to @form and not all encodable. */
static size_t make_units(enum bs_utf8_form form)
{
	static const uint32_t odd[] = { 0xD800,	  0xDBFF,     0xDC00,	 0xDFFF,
					0x110000, 0x80000041, UINT32_MAX };
	size_t count = now.facts.runes, size = bs_utf8_unit_size(form), units;
	bool utf16 = bs_utf8_is_utf16(form);

	for (size_t n = count ? random_below(2) << random_below(6) : 0; n; n--)
		now.runes[random_below(count)] =
			odd[random_below(utf16 ? 4 : ARRAY_SIZE(odd))];
	for (size_t i = 0; i < count && !utf16; i++)
		now.runes[i] &= UINT32_MAX >> (32 - 8 * size);
	units = pack_runes(want, now.runes, count, form);
	now.len = units * size;
	now.text = memcpy(place(&source, now.len), want, now.len);
	return units;
}

static void fuzz_encode(size_t units, enum bs_utf8_form form)
{
	size_t first_bad, count = unpack_runes(now.runes, now.text, units, form,
					       &first_bad);
	size_t len = plain_encode(want, now.runes, count);
	size_t room = random_part(len) + random_below(2) * 300, taken = units,
	       fit;
	uint8_t *dst = place(&output, room);
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, 0);
	expect(random_impl()->measure(&scan, now.text, units, form) ==
			       first_bad &&
		       scan.bytes == len,
	       "measure is wrong");
	expect_facts(&scan, plain_facts(want, len), now.text, now.len,
		     "measure");

	fit = room < len ? bs_utf8_whole(want, room) : len;
	expect(random_impl()->encode(dst, room, now.text, &taken, form) ==
			       fit &&
		       !memcmp(dst, want, fit),
	       "encode stores the wrong bytes");
	count = plain_facts(want, fit).runes;
	expect(taken == pack_runes(want, now.runes, count, form),
	       "encode stops at the wrong unit");
}

static void fuzz_transcode(size_t count, unsigned int src_width)
{
	static const uint32_t limits[] = { 0,	   0x7F,     0xFF,	0x3000,
					   0xFFFF, 0x10FFFF, UINT32_MAX };
	unsigned int width = 1 << random_below(3);
	uint32_t max = limits[random_below(ARRAY_SIZE(limits))] &
		       UINT32_MAX >> (32 - 8 * width);
	size_t fit = 0;
	uint8_t *dst;

	while (fit < count && now.runes[fit] <= max)
		fit++;
	pack_runes(want, now.runes, fit, width);
	dst = place(&output, fit * width);
	expect(random_impl()->transcode(dst, width, now.text, src_width, count,
					max) == fit &&
		       !memcmp(dst, want, fit * width),
	       "transcode is wrong");
}

static size_t random_length(void)
{
	if (seed % 2)
		return seed / 2 % EVERY_LENGTH;
	return random_below(seed % 32 ? 5000 : MAX_TEXT);
}

static void fuzz_case(void)
{
	size_t len = random_length(), count;
	uint8_t *text = place(&source, len);
	enum bs_utf8_form form = forms[random_below(ARRAY_SIZE(forms))];

	random_text(text, len);
	now.text = text;
	now.len = len;
	now.facts = plain_facts(text, len);
	now.valid = now.facts.first_invalid == BS_UTF8_VALID && random_below(4);
	plain_runes(now.runes, text, len);

	fuzz_scan();
	fuzz_scan();
	for (size_t i = 0; i < nr_impls && len <= BS_UTF8_CHUNK; i++)
		expect_facts_of(impls[i], now.facts, text, len);
	fuzz_decode();
	fuzz_skip_and_count();
	fuzz_repair(BS_UTF8_EACH_BYTE);
	fuzz_repair(BS_UTF8_EACH_SUBPART);
	count = make_units(form);
	fuzz_encode(count, form);
	if (!bs_utf8_is_utf16(form))
		fuzz_transcode(count, form);
	place(&output, 0);
}

static void fuzz(void)
{
	source.area = memset(fenced_area(), CANARY, FENCED_BYTES);
	output.area = memset(fenced_area(), CANARY, FENCED_BYTES);
	for (seed = first_seed; seed - first_seed < nr_cases; seed++) {
		seed_random(seed);
		fuzz_case();
	}
}

int main(int argc, char **argv)
{
	static const struct test test = { "every routine on random text",
					  fuzz };

	if (argc > 1)
		first_seed = strtoull(argv[1], NULL, 0);
	if (argc > 2)
		nr_cases = strtoull(argv[2], NULL, 0);
	return run_tests(&test, 1);
}

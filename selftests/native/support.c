// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support.h"

const struct bs_utf8_ops *impls[3] = { &bs_utf8_portable };
size_t nr_impls = 1;

const enum bs_utf8_form forms[5] = { BS_UTF8_WIDTH_1, BS_UTF8_WIDTH_2,
				     BS_UTF8_WIDTH_4, BS_UTF8_UTF16LE,
				     BS_UTF8_UTF16BE };

static bool emulated;

static __attribute__((constructor)) void find_impls(void)
{
#if defined(__x86_64__)
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx2")) {
		emulated = !__builtin_cpu_supports("avx512vbmi2");
		impls[nr_impls++] = &bs_utf8_avx2;
		impls[nr_impls++] = emulated ? &bs_utf8_emulated :
					       &bs_utf8_avx512;
	}
#elif defined(__aarch64__)
	impls[nr_impls++] = &bs_utf8_neon;
#endif
	fprintf(stderr, "# with routines up to %s%s\n",
		impls[nr_impls - 1]->name, emulated ? " (emulated)" : "");
}

/* Primes, so that the cases taken meet every lane and every byte value. */
size_t sweep_stride(const struct bs_utf8_ops *ops)
{
	if (strcmp(ops->name, "avx512") != 0)
		return 1;
	return emulated ? 211 : 3;
}

void fail(const uint8_t *text, size_t len, const char *format, ...)
{
	va_list args;

	printf("# ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n# %zu bytes at %p:", len, text);
	for (size_t i = 0; i < len && i < 512; i++)
		printf("%s %02x", i % 32 ? "" : "\n#", text[i]);
	printf("\n");
	exit(1);
}

struct bs_utf8_facts plain_facts(const uint8_t *text, size_t len)
{
	struct bs_utf8_facts facts = { .first_invalid = BS_UTF8_VALID };
	uint32_t rune, largest = 0;

	for (size_t pos = 0, width; pos < len; pos += width, facts.runes++) {
		width = bslice_rune_decode(text + pos, len - pos, &rune);
		if (width == 1 && rune > 0x7F && pos < facts.first_invalid)
			facts.first_invalid = pos;
		if (rune > largest)
			largest = rune;
	}
	facts.kind = (largest > 0x7F) + (largest > 0xFF) + (largest > 0xFFFF);
	return facts;
}

size_t plain_runes(uint32_t *runes, const uint8_t *text, size_t len)
{
	size_t count = 0;

	for (size_t pos = 0; pos < len; count++)
		pos += bslice_rune_decode(text + pos, len - pos, &runes[count]);
	return count;
}

size_t plain_encode(uint8_t *text, const uint32_t *runes, size_t count)
{
	size_t len = 0;

	for (size_t i = 0; i < count; i++)
		len += bslice_rune_encode(text + len, runes[i]);
	return len;
}

#define FACTS "%" PRIu64 " runes, first bad byte %" PRId64 ", kind %d"

static void compare_facts(struct bs_utf8_facts got, struct bs_utf8_facts want,
			  const uint8_t *text, size_t len, const char *what)
{
	if (got.runes != want.runes || got.kind != want.kind ||
	    got.first_invalid != want.first_invalid)
		fail(text, len, "%s: " FACTS "; wanted " FACTS, what, got.runes,
		     got.first_invalid, got.kind, want.runes,
		     want.first_invalid, want.kind);
}

void expect_facts(struct bs_utf8_scan *scan, struct bs_utf8_facts want,
		  const uint8_t *text, size_t len, const char *what)
{
	struct bs_utf8_facts got;

	bs_utf8_scan_finish(scan, &got);
	compare_facts(got, want, text, len, what);
}

void expect_facts_of(const struct bs_utf8_ops *ops, struct bs_utf8_facts want,
		     const uint8_t *text, size_t len)
{
	static uint8_t room[BS_UTF8_CHUNK];
	uint8_t *copy = room + sizeof(room) - len;
	struct bs_utf8_facts got;

	memset(&got, 0x55, sizeof(got));
	ops->facts_of(text, len, &got);
	compare_facts(got, want, text, len, ops->name);

	/* The copy ends where its memory does, so the sanitizer sees an overrun. */
	memset(&got, 0x55, sizeof(got));
	memset(copy, 0x55, len);
	ops->copy_whole(copy, text, len, &got);
	compare_facts(got, want, text, len, ops->name);
	if (memcmp(copy, text, len))
		abort();
}

static uint8_t *put_unit(uint8_t *out, uint32_t unit, enum bs_utf8_form form)
{
	uint16_t half = form == BS_UTF8_UTF16LE ? htole16(unit) :
			form == BS_UTF8_UTF16BE ? htobe16(unit) :
						  unit;

	if (form == BS_UTF8_WIDTH_1)
		*out = unit;
	else if (form == BS_UTF8_WIDTH_4)
		memcpy(out, &unit, 4);
	else
		memcpy(out, &half, 2);
	return out + bs_utf8_unit_size(form);
}

size_t pack_runes(void *dst, const uint32_t *runes, size_t count,
		  enum bs_utf8_form form)
{
	uint8_t *out = dst;

	for (size_t i = 0; i < count; i++) {
		uint32_t rune = runes[i];

		if (bs_utf8_is_utf16(form) && rune > 0xFFFF) {
			out = put_unit(out, 0xD800 + (rune - 0x10000) / 0x400,
				       form);
			rune = 0xDC00 + rune % 0x400;
		}
		out = put_unit(out, rune, form);
	}
	return (out - (uint8_t *)dst) / bs_utf8_unit_size(form);
}

static uint32_t get_unit(const uint8_t *src, size_t index,
			 enum bs_utf8_form form)
{
	uint32_t unit;
	uint16_t half;

	if (form == BS_UTF8_WIDTH_1)
		return src[index];
	if (form == BS_UTF8_WIDTH_4) {
		memcpy(&unit, src + 4 * index, 4);
		return unit;
	}
	memcpy(&half, src + 2 * index, 2);
	return form == BS_UTF8_UTF16LE ? le16toh(half) :
	       form == BS_UTF8_UTF16BE ? be16toh(half) :
					 half;
}

size_t unpack_runes(uint32_t *runes, const uint8_t *src, size_t units,
		    enum bs_utf8_form form, size_t *first_bad)
{
	size_t count = 0;

	*first_bad = units;
	for (size_t i = 0; i < units; i++) {
		uint32_t rune = get_unit(src, i, form);

		if (bs_utf8_is_utf16(form) && rune / 0x400 == 0xD800 / 0x400 &&
		    i + 1 < units &&
		    get_unit(src, i + 1, form) / 0x400 == 0xDC00 / 0x400)
			rune = 0x10000 + rune % 0x400 * 0x400 +
			       get_unit(src, ++i, form) % 0x400;
		if ((rune > BSLICE_RUNE_MAX || rune - 0xD800 < 0x800) &&
		    i < *first_bad)
			*first_bad = i;
		runes[count++] = rune;
	}
	return count;
}

uint8_t *fenced_area(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *area = mmap(NULL, FENCED_BYTES + 2 * page, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED ||
	    mprotect(area + page, FENCED_BYTES, PROT_READ | PROT_WRITE))
		err(1, "fenced area");
	return area + page;
}

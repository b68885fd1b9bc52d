// SPDX-License-Identifier: MIT
/*
 * The worker for bslice: the module's text routines, driven as it drives them.
 * The argument "avx2" keeps it from using AVX-512.
 */
#include <bslice.h>
#include <stdio.h>
#include <string.h>

#include "utf8.h"
#include "worker.h"

#define APPEND_BYTES 16

/* As in kmod/text/scan.c. */
#define FOREIGN_PIECE (16 * 1024)

static const struct bs_utf8_ops *fastest = &bs_utf8_portable;

static const struct bs_utf8_ops *ops_for(size_t len)
{
	return len < BS_UTF8_VECTOR_MIN ? &bs_utf8_portable : fastest;
}

static size_t chunk(size_t left, size_t most)
{
	return left < most ? left : most;
}

enum route {
	SCAN,
	SCAN_PORTABLE,
	COPY_FUSED, /* from a slice, or private memory */
	COPY_THEN_SCAN, /* from other memory */
};

static inline struct bs_utf8_facts facts_by(enum route route, uint8_t *dst,
					    const uint8_t *src, size_t len)
{
	struct bs_utf8_facts facts;
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	for (size_t pos = 0, n; pos < len; pos += n) {
		n = chunk(len - pos, route == COPY_THEN_SCAN ? FOREIGN_PIECE :
							       BS_UTF8_CHUNK);
		if (route == SCAN)
			ops_for(n)->scan(&scan, src + pos, n);
		else if (route == SCAN_PORTABLE)
			bs_utf8_portable.scan(&scan, src + pos, n);
		else if (route == COPY_FUSED)
			ops_for(n)->copy(&scan, dst + pos, src + pos, n);
		else
			ops_for(n)->scan(&scan, memcpy(dst + pos, src + pos, n),
					 n);
	}
	bs_utf8_scan_finish(&scan, &facts);
	return facts;
}

static size_t scan(uint8_t *dst, const uint8_t *src, size_t len)
{
	return facts_by(SCAN, dst, src, len).runes;
}

static size_t scan_portable(uint8_t *dst, const uint8_t *src, size_t len)
{
	return facts_by(SCAN_PORTABLE, dst, src, len).runes;
}

/* As for a message among many: the vector registers are saved already. */
static size_t scan_short(uint8_t *dst, const uint8_t *src, size_t len)
{
	struct bs_utf8_facts facts;

	(void)dst;
	fastest->facts_of(src, len, &facts);
	return facts.runes;
}

static size_t convert(uint8_t *dst, const uint8_t *src, size_t len)
{
	return facts_by(COPY_FUSED, dst, src, len).runes;
}

static size_t convert_user(uint8_t *dst, const uint8_t *src, size_t len)
{
	return facts_by(COPY_THEN_SCAN, dst, src, len).runes;
}

static size_t text_chunk(const uint8_t *src, size_t left)
{
	return left > BS_UTF8_CHUNK ? bs_utf8_whole(src, BS_UTF8_CHUNK) : left;
}

static size_t decode_known(uint8_t *dst, size_t room, enum bs_utf8_form form,
			   const uint8_t *src, size_t len, bool valid)
{
	size_t stored = 0;

	for (size_t pos = 0, n, units; pos < len; stored += units) {
		n = text_chunk(src + pos, len - pos);
		units = room - stored;
		pos += ops_for(n)->decode(
			dst + stored * bs_utf8_unit_size(form), &units, form,
			src + pos, n, valid);
	}
	return stored;
}

/* The peers validate as they decode, so the scan is timed too. */
static size_t decode(uint8_t *dst, const uint8_t *src, size_t len)
{
	static const unsigned int widths[] = { 1, 1, 2, 4 };
	struct bs_utf8_facts facts = facts_by(SCAN, dst, src, len);

	return decode_known(dst, facts.runes, widths[facts.kind], src, len,
			    facts.first_invalid == BS_UTF8_VALID);
}

static size_t to_utf16(uint8_t *dst, const uint8_t *src, size_t len)
{
	struct bs_utf8_facts facts = facts_by(SCAN, dst, src, len);
	bool valid = facts.first_invalid == BS_UTF8_VALID;
	size_t units = facts.runes;

	for (size_t pos = 0, n; facts.kind == BS_UTF8_UCS4 && pos < len;
	     pos += n) {
		n = text_chunk(src + pos, len - pos);
		units += ops_for(n)->count_pairs(src + pos, n, valid);
	}
	return decode_known(dst, units, BS_UTF8_UTF16LE, src, len, valid);
}

static size_t unit_chunk(const uint8_t *src, size_t left,
			 enum bs_utf8_form form)
{
	size_t most = BS_UTF8_CHUNK / bs_utf8_unit_size(form);

	return left > most ? bs_utf8_whole_units(src, most, form) : left;
}

/* A string is allocated at its exact length, so measuring is timed too. */
static size_t encode_from(uint8_t *dst, const uint8_t *src, size_t len,
			  enum bs_utf8_form form)
{
	size_t size = bs_utf8_unit_size(form), stored = 0, pos, n;
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	for (pos = 0; pos < len; pos += n * size) {
		n = unit_chunk(src + pos, (len - pos) / size, form);
		ops_for(n)->measure(&scan, src + pos, n, form);
	}
	for (pos = 0; pos < len; pos += n * size) {
		n = unit_chunk(src + pos, (len - pos) / size, form);
		stored += ops_for(n)->encode(dst + stored, scan.bytes - stored,
					     src + pos, &n, form);
	}
	return stored;
}

static size_t from_utf16(uint8_t *dst, const uint8_t *src, size_t len)
{
	return encode_from(dst, src, len, BS_UTF8_UTF16LE);
}

static size_t encode(uint8_t *dst, const uint8_t *src, size_t len)
{
	return encode_from(dst, src, len, BS_UTF8_WIDTH_4);
}

static size_t copy(uint8_t *dst, const uint8_t *src, size_t len)
{
	memcpy(dst, src, len);
	return len;
}

/* Both appends go on until they are refused, so neither can lose its check. */
static size_t append(uint8_t *dst, const uint8_t *src, size_t len)
{
	struct bslice_view view = bslice_view_wrap(dst, 0, len);

	while (!bslice_view_append(&view, src, APPEND_BYTES))
		src += APPEND_BYTES;
	return view.len;
}

static size_t append_by_hand(uint8_t *dst, const uint8_t *src, size_t len)
{
	size_t used = 0;

	for (; len - used >= APPEND_BYTES; src += APPEND_BYTES) {
		memcpy(dst + used, src, APPEND_BYTES);
		used += APPEND_BYTES;
	}
	return used;
}

int main(int argc, char **argv)
{
	static const struct operation operations[] = {
		{ "scan", scan },
		{ "scan-portable", scan_portable },
		{ "scan-short", scan_short },
		{ "convert", convert },
		{ "convert-user", convert_user },
		{ "decode", decode },
		{ "to-utf16", to_utf16 },
		{ "from-utf16", from_utf16 },
		{ "encode", encode },
		{ "memcpy", copy },
		{ "append", append },
		{ "append-by-hand", append_by_hand },
		{ 0 },
	};

#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		fastest = &bs_utf8_avx2;
	if (__builtin_cpu_supports("avx512vbmi2") &&
	    (argc < 2 || strcmp(argv[1], "avx2") != 0))
		fastest = &bs_utf8_avx512;
#elif defined(__aarch64__)
	fastest = &bs_utf8_neon;
#endif
	printf("%s\n", fastest->name);
	fflush(stdout);
	return serve(operations);
}

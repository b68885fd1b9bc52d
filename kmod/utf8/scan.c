// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The state of a scan, and the slow path that scans one rune at a time.
 *
 * Go's rune count is the length minus the trail bytes of well-formed sequences.
 * Such sequences cannot overlap, so once the first bad byte has been found,
 * counting can resume at any offset.
 */
#include "internal.h"

/* More than a core's own cache holds, counting the source and the copy. */
#define LARGE_TEXT (1024 * 1024)

/* The same for the last-level cache. */
#define HUGE_TEXT (32 * LARGE_TEXT)

/* How many words bs_utf8_scan_ascii() tests at once. */
#define ASCII_WORDS 8

/* Whether more bytes could make these 1 to 3 into one well-formed sequence. */
static bool is_cut(const uint8_t *src, size_t len)
{
	uint8_t padded[BSLICE_UTF_MAX] = { src[0], 0x80, 0x80, 0x80 };
	uint32_t rune;
	size_t i;

	if (len == 1)
		return padded[0] >= 0xC2 && padded[0] <= 0xF4;
	for (i = 1; i < len; i++)
		padded[i] = src[i];
	return bslice_rune_decode(padded, sizeof(padded), &rune) > len;
}

size_t bs_utf8_whole(const uint8_t *src, size_t len)
{
	size_t cut;

	for (cut = 1; cut < BSLICE_UTF_MAX && cut <= len; cut++)
		if (is_cut(src + len - cut, cut))
			return len - cut;
	return len;
}

static void note_invalid(struct bs_utf8_scan *scan, uint64_t offset)
{
	if (scan_is_valid(scan))
		scan->first_invalid = offset;
	scan->rune_bits |= BSLICE_RUNE_ERROR;
}

/* Nothing will complete the held bytes, so each of them is bad. */
static void reject_held(struct bs_utf8_scan *scan)
{
	if (scan->nr_held)
		note_invalid(scan, scan->bytes - scan->nr_held);
	scan->nr_held = 0;
}

size_t bs_utf8_scan_seam(struct bs_utf8_scan *scan, const uint8_t *chunk,
			 size_t len)
{
	size_t held = scan->nr_held, joined = held, width;
	uint32_t rune;

	if (!held)
		return 0;
	for (; joined < BSLICE_UTF_MAX && joined - held < len; joined++)
		scan->held[joined] = chunk[joined - held];

	width = bslice_rune_decode(scan->held, joined, &rune);
	if (width > held) {
		scan->trail += width - 1;
		scan->rune_bits |= rune;
		scan->nr_held = 0;
		return width - held;
	}
	if (joined < BSLICE_UTF_MAX && is_cut(scan->held, joined)) {
		scan->nr_held = joined;
		return len;
	}
	reject_held(scan);
	return 0;
}

/* Saves the last bytes of a chunk if they are an unfinished sequence. */
static bool hold(struct bs_utf8_scan *scan, const uint8_t *rest, size_t len)
{
	size_t i;

	if (len >= BSLICE_UTF_MAX || !is_cut(rest, len))
		return false;
	for (i = 0; i < len; i++)
		scan->held[i] = rest[i];
	scan->nr_held = len;
	return true;
}

size_t bs_utf8_scan_range(struct bs_utf8_scan *scan, const uint8_t *chunk,
			  size_t len, size_t pos, size_t stop)
{
	uint32_t rune, rune_bits = 0;
	size_t width, trail = 0;

	for (; pos < stop; pos += width) {
		width = bslice_rune_decode(chunk + pos, len - pos, &rune);
		if (width > 1) {
			trail += width - 1;
			rune_bits |= rune;
		} else if (rune != BSLICE_RUNE_ERROR) {
			while (ascii_word(chunk + pos + 1, stop - pos - 1))
				pos += WORD_BYTES;
		} else if (hold(scan, chunk + pos, len - pos)) {
			width = len - pos;
		} else {
			note_invalid(scan, scan->bytes + pos);
		}
	}
	scan->trail += trail;
	scan->rune_bits |= rune_bits;
	return pos;
}

void bs_utf8_scan_init(struct bs_utf8_scan *scan, uint64_t total)
{
	*scan = (struct bs_utf8_scan){
		.first_invalid = BS_UTF8_VALID,
		.large = total >= LARGE_TEXT,
		.huge = total >= HUGE_TEXT,
	};
}

size_t bs_utf8_scan_ascii(struct bs_utf8_scan *scan, const uint8_t *src,
			  size_t len)
{
	size_t pos, i;

	if (scan->nr_held)
		return 0;
	for (pos = 0; len - pos >= ASCII_WORDS * WORD_BYTES;
	     pos += ASCII_WORDS * WORD_BYTES) {
		uint64_t bits = 0;

#pragma GCC unroll 8
		for (i = 0; i < ASCII_WORDS; i++)
			bits |= load_word(src + pos + i * WORD_BYTES);
		if (bits & WORD_HIGH)
			break;
	}
	scan->bytes += pos;
	return pos;
}

void bs_utf8_scan_known(struct bs_utf8_scan *scan,
			const struct bs_utf8_facts *facts, uint64_t len)
{
	if (!len)
		return;
	reject_held(scan);
	scan->bytes += len;
	scan->trail += len - facts->runes;
	scan->rune_bits |= bs_utf8_kind_max(facts->kind);
}

void bs_utf8_scan_finish(struct bs_utf8_scan *scan, struct bs_utf8_facts *facts)
{
	enum bs_utf8_kind kind = BS_UTF8_ASCII;

	reject_held(scan);
	while (kind != BS_UTF8_UCS4 && scan->rune_bits > bs_utf8_kind_max(kind))
		kind++;
	facts->kind = kind;
	facts->first_invalid = scan->first_invalid;
	/* Under a racing writer, a byte can be counted in several sequences. */
	facts->runes = scan->trail < scan->bytes ? scan->bytes - scan->trail :
						   0;
}

// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The scan without vector registers, for any CPU and for short text. It treats
 * a 64-bit word as a vector of 8 bytes ("lanes"), and a test leaves its result
 * in the top bit of each lane.
 */
#include "internal.h"

#define LANES(byte) (WORD_ONES * (byte))

/* Sets the top bit of the lanes that are at least @min. All are below 0x80. */
static __always_inline uint64_t reaches(uint64_t lanes, uint8_t min)
{
	return lanes + LANES(0x80 - min);
}

/* The lanes where 3 bytes would encode under U+0800, or a surrogate. */
static __always_inline uint64_t faults_3(uint64_t lead, uint64_t second)
{
	uint64_t top = (lead & LANES(0x0F)) | (second & LANES(0x20));

	return ~(reaches(top, 1) & reaches(top ^ LANES(0x2D), 1));
}

/* The lanes where 4 bytes would encode a rune outside planes 1 to 16. */
static __always_inline uint64_t faults_4(uint64_t lead, uint64_t second)
{
	uint64_t plane = (lead & LANES(0x0F)) << 2 | (second >> 4 & LANES(3));

	return ~reaches(plane, 1) | reaches(plane, 17);
}

/* Scans valid words from the rune at @start; returns where to continue. */
static size_t count_words(struct bs_utf8_scan *scan, const uint8_t *text,
			  size_t len, size_t start)
{
	uint64_t last = 0, carry = 0, latin1 = 0, wider = 0;
	size_t pos, trails = 0;

	for (pos = start; len - pos >= WORD_BYTES; pos += WORD_BYTES) {
		uint64_t word = load_word(text + pos);
		uint64_t before, two, three, four, wanted, faults;

		if (!((word | last) & WORD_HIGH))
			continue;
		/* The lanes after a lead byte of 2+, 3+ and 4 bytes. */
		before = word << 8 | last;
		two = before & before << 1 & WORD_HIGH;
		three = two & before << 2;
		four = three & before << 3;

		wanted = two | carry;
		faults = two & ~reaches(before & LANES(0x3E), 1);
		carry = 0;
		if (three) {
			wanted |= three << 8;
			carry = three >> 56;
			faults |= (three ^ four) & faults_3(before, word);
		}
		if (four) {
			/* Only a complete one may set the kind: go slowly. */
			if (scan->rune_bits <= 0xFFFF)
				break;
			wanted |= four << 16;
			carry |= four >> 48;
			faults |= four & faults_4(before, word);
		}
		if (faults || wanted != word_trail(word))
			break;
		trails += word_count(wanted);
		latin1 |= two;
		wider |= two & reaches(before & LANES(0x3C), 1);
		last = word >> 56;
	}
	scan->trail += trails;
	scan->rune_bits |= (latin1 ? 0x80 : 0) | (wider ? 0x100 : 0);
	return last < 0x80 ? pos : scan_back(scan, text, start, pos);
}

static void portable_scan(struct bs_utf8_scan *scan, const uint8_t *src,
			  size_t len)
{
	size_t pos = bs_utf8_scan_seam(scan, src, len);

	while (pos < len) {
		pos = count_words(scan, src, len, pos);
		/* Take the slow path past whatever stopped count_words(). */
		pos = bs_utf8_scan_range(scan, src, len, pos,
					 min_size(pos + 2 * WORD_BYTES, len));
	}
	scan->bytes += len;
}

static void portable_facts_of(const uint8_t *src, size_t len,
			      struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;
	size_t pos = 0;

	while (ascii_word(src + pos, len - pos))
		pos += WORD_BYTES;
	while (pos < len && src[pos] < 0x80)
		pos++;
	if (pos == len) {
		*facts = valid_facts(len, BS_UTF8_ASCII);
		return;
	}
	bs_utf8_scan_init(&scan, len);
	scan.bytes = pos;
	portable_scan(&scan, src + pos, len - pos);
	bs_utf8_scan_finish(&scan, facts);
}

static void portable_copy(struct bs_utf8_scan *scan, uint8_t *dst,
			  const uint8_t *src, size_t len)
{
	__builtin_memcpy(dst, src, len);
	forget_stores();
	portable_scan(scan, dst, len);
}

static void portable_copy_whole(uint8_t *dst, const uint8_t *src, size_t len,
				struct bs_utf8_facts *facts)
{
	__builtin_memcpy(dst, src, len);
	forget_stores();
	portable_facts_of(dst, len, facts);
}

const struct bs_utf8_ops bs_utf8_portable = {
	.name = "portable",
	.scan = portable_scan,
	.facts_of = portable_facts_of,
	.copy_whole = portable_copy_whole,
	.copy = portable_copy,
#ifndef BS_UTF8_SCAN_ONLY
	.skip = bs_utf8_skip,
	.count_pairs = bs_utf8_count_pairs,
	.repair = bs_utf8_repair,
	.decode = bs_utf8_decode,
	.measure = bs_utf8_measure,
	.encode = bs_utf8_encode,
	.transcode = bs_utf8_transcode,
#endif
};

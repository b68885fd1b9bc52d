/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the portable and the vector routines share. */
#ifndef BSLICE_UTF8_INTERNAL_H
#define BSLICE_UTF8_INTERNAL_H

#include "utf8.h"

#define WORD_BYTES sizeof(uint64_t)
#define WORD_ONES 0x0101010101010101ULL
#define WORD_HIGH 0x8080808080808080ULL

/* barrier(): later loads must read the copy, and not the source again. */
static __always_inline void forget_stores(void)
{
	__asm__ __volatile__("" : : : "memory");
}

static __always_inline size_t min_size(size_t a, size_t b)
{
	return a < b ? a : b;
}

static __always_inline bool is_trail(uint8_t byte)
{
	return (byte & 0xC0) == 0x80;
}

/* An unaligned little-endian load. */
static __always_inline uint64_t load_word(const uint8_t *src)
{
	uint64_t word;

	__builtin_memcpy(&word, src, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	return word;
}

/* The top bit of each trail byte. */
static __always_inline uint64_t word_trail(uint64_t word)
{
	return word & ~(word << 1) & WORD_HIGH;
}

/* Counts the set bits of a word in which only each byte's top bit can be set. */
static __always_inline unsigned int word_count(uint64_t tops)
{
	return (tops >> 7) * WORD_ONES >> 56;
}

/* Whether the text starts with a whole word of ASCII. */
static __always_inline bool ascii_word(const uint8_t *src, size_t len)
{
	return len >= WORD_BYTES && !(load_word(src) & WORD_HIGH);
}

static __always_inline struct bs_utf8_facts valid_facts(uint64_t runes,
							enum bs_utf8_kind kind)
{
	return (struct bs_utf8_facts){ runes, BS_UTF8_VALID, kind };
}

static __always_inline bool scan_is_valid(const struct bs_utf8_scan *scan)
{
	return scan->first_invalid == BS_UTF8_VALID;
}

/*
 * The fast loops check each byte against those before it, so the last rune in
 * [@start, @end) may be truncated without their noticing. Removes that rune
 * from the count and returns its offset, for the caller to scan it again.
 */
static __always_inline size_t scan_back(struct bs_utf8_scan *scan,
					const uint8_t *text, size_t start,
					size_t end)
{
	size_t pos = end;

	while (pos > start && end - pos < BSLICE_UTF_MAX &&
	       is_trail(text[--pos]))
		scan->trail--;
	return pos;
}

/*
 * Completes or rejects the unfinished sequence that ended the previous chunk.
 * Returns the number of bytes of @chunk that this consumed.
 */
size_t bs_utf8_scan_seam(struct bs_utf8_scan *scan, const uint8_t *chunk,
			 size_t len);

/*
 * Counts the runes of a chunk that start in [@pos, @stop), and returns the
 * offset after them. In valid text @pos must be the start of a rune.
 */
size_t bs_utf8_scan_range(struct bs_utf8_scan *scan, const uint8_t *chunk,
			  size_t len, size_t pos, size_t stop);

/* The portable routines, which also finish what the vector ones leave. */
size_t bs_utf8_count_pairs(const uint8_t *src, size_t len, bool valid);
size_t bs_utf8_repair(uint8_t *dst, const uint8_t *src, size_t len,
		      enum bs_utf8_rule rule);
size_t bs_utf8_decode(void *dst, size_t *units, enum bs_utf8_form form,
		      const uint8_t *src, size_t len, bool valid);
size_t bs_utf8_measure(struct bs_utf8_scan *scan, const uint8_t *src,
		       size_t units, enum bs_utf8_form form);
size_t bs_utf8_encode(uint8_t *dst, size_t room, const uint8_t *src,
		      size_t *units, enum bs_utf8_form form);
size_t bs_utf8_transcode(void *dst, unsigned int dst_width, const void *src,
			 unsigned int src_width, size_t runes, uint32_t max);

/* How many bytes, from the bad one at @src, one U+FFFD replaces. */
static __always_inline size_t bad_length(const uint8_t *src, size_t len,
					 enum bs_utf8_rule rule)
{
	size_t n = 1;

	while (rule == BS_UTF8_EACH_SUBPART && n < len && is_trail(src[n]) &&
	       !bs_utf8_whole(src, n + 1))
		n++;
	return n;
}

#endif

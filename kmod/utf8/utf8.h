/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * UTF-8 validation, counting and conversion. A rune is a code point, counted as
 * Go counts them: each byte outside a well-formed sequence (a "bad byte") is
 * one rune, U+FFFD. A trail byte is a continuation byte, 0x80 to 0xBF.
 *
 * Nothing here sleeps, allocates or needs the kernel, so the same source is
 * tested and measured natively. No pointer needs any alignment, and no routine
 * touches a byte outside the ranges it is given. A width is 1, 2 or 4 bytes.
 */
#ifndef BSLICE_UTF8_H
#define BSLICE_UTF8_H

#include "rune.h"

/* The most source bytes in one call: vector code runs with preemption off. */
#define BS_UTF8_CHUNK (64 * 1024)

/* Below this many bytes, saving the vector registers costs more than it gains. */
#define BS_UTF8_VECTOR_MIN 256

/* The same for ASCII, which general registers scan far faster than other text. */
#define BS_UTF8_VECTOR_MIN_ASCII 4096

/* The value of first_invalid when the text is valid. */
#define BS_UTF8_VALID (~(uint64_t)0)

/* The narrowest fixed-width encoding that holds every rune of a text. */
enum bs_utf8_kind {
	BS_UTF8_ASCII,
	BS_UTF8_LATIN1,
	BS_UTF8_UCS2,
	BS_UTF8_UCS4,
};

/* The result of a scan. */
struct bs_utf8_facts {
	uint64_t runes;
	uint64_t first_invalid;
	enum bs_utf8_kind kind;
};

/*
 * A scan in progress. Text is fed in chunks that may be cut anywhere, and each
 * chunk may go to a different implementation.
 */
struct bs_utf8_scan {
	uint64_t bytes; /* in the chunks before the current one */
	uint64_t trail; /* continuation bytes of well-formed sequences */
	uint64_t first_invalid;
	uint32_t rune_bits; /* its top set bit gives the kind */
	uint8_t held[BSLICE_UTF_MAX]; /* an unfinished last sequence */
	uint8_t nr_held;
	bool large; /* too much text for a core's cache: prefetch */
	bool huge; /* too much for any cache: copy past the caches */
};

/*
 * How runes are stored outside UTF-8, as an array of "units". The fixed-width
 * forms have one unit for each rune, in native byte order, and equal their
 * width. UTF-16 has a pair of surrogates for each rune past U+FFFF.
 */
enum bs_utf8_form {
	BS_UTF8_WIDTH_1 = 1,
	BS_UTF8_WIDTH_2 = 2,
	BS_UTF8_WIDTH_4 = 4,
	BS_UTF8_UTF16LE = 0x12,
	BS_UTF8_UTF16BE = 0x22,
};

/* What repair replaces with one U+FFFD. */
enum bs_utf8_rule {
	/* Each bad byte, as in Go. */
	BS_UTF8_EACH_BYTE,
	/*
	 * The longest start of a well-formed sequence, or else one byte:
	 * Unicode's "maximal subpart", as in WHATWG and Python.
	 */
	BS_UTF8_EACH_SUBPART,
};

/*
 * One implementation of the routines.
 *
 * "Whole text" is input that does not change during the call, and that neither
 * starts nor ends inside a well-formed sequence or a surrogate pair. With
 * @valid, the caller guarantees that it has no bad byte.
 */
struct bs_utf8_ops {
	const char *name;

	/* Scans a chunk. A racing writer can make the facts wrong, no worse. */
	void (*scan)(struct bs_utf8_scan *scan, const uint8_t *src, size_t len);

	/*
	 * The facts of one text of 0 to BS_UTF8_CHUNK bytes, with no scan to set
	 * up or finish. It uses vectors at every length, so it is for a caller
	 * that holds their registers already. A racing writer is as for scan().
	 */
	void (*facts_of)(const uint8_t *src, size_t len,
			 struct bs_utf8_facts *facts);

	/* The same for the copy that it stores at @dst, however @src changes. */
	void (*copy_whole)(uint8_t *dst, const uint8_t *src, size_t len,
			   struct bs_utf8_facts *facts);

	/*
	 * Copies a chunk to private memory and scans the bytes that were
	 * stored, so the facts are true of @dst however @src changes.
	 */
	void (*copy)(struct bs_utf8_scan *scan, uint8_t *dst,
		     const uint8_t *src, size_t len);

	/*
	 * Skips up to *@runes runes of whole text. Subtracts the number skipped
	 * from *@runes, and returns their length in bytes.
	 */
	size_t (*skip)(const uint8_t *src, size_t len, uint64_t *runes,
		       bool valid);

	/* Counts the runes of whole text that need a surrogate pair. */
	size_t (*count_pairs)(const uint8_t *src, size_t len, bool valid);

	/*
	 * Copies whole text with its bad bytes replaced, and returns the bytes
	 * stored: at most 3 * @len. A NULL @dst only measures. For
	 * BS_UTF8_EACH_SUBPART, cut chunks where bs_utf8_whole() says.
	 */
	size_t (*repair)(uint8_t *dst, const uint8_t *src, size_t len,
			 enum bs_utf8_rule rule);

	/*
	 * Decodes whole text until it ends or the next rune would exceed
	 * *@units; every rune must fit @form. Sets *@units to the number stored
	 * and returns the bytes consumed. The rest of the room at @dst may be
	 * overwritten.
	 */
	size_t (*decode)(void *dst, size_t *units, enum bs_utf8_form form,
			 const uint8_t *src, size_t len, bool valid);

	/*
	 * Accounts in @scan for the UTF-8 that encode() makes of whole text.
	 * Returns the index of the first unit that it replaces, or else @units.
	 */
	size_t (*measure)(struct bs_utf8_scan *scan, const uint8_t *src,
			  size_t units, enum bs_utf8_form form);

	/*
	 * Encodes whole text until it ends or the next rune would exceed @room
	 * bytes. A surrogate outside a UTF-16 pair, or a value past U+10FFFF,
	 * becomes U+FFFD. Sets *@units to the number consumed and returns the
	 * bytes stored. The rest of @room may be overwritten.
	 */
	size_t (*encode)(uint8_t *dst, size_t room, const uint8_t *src,
			 size_t *units, enum bs_utf8_form form);

	/*
	 * Copies fixed-width runes between ranges that do not overlap, stopping
	 * before the first above @max, which must fit @dst_width. Returns the
	 * number copied. No rune above @max is stored, however @src changes.
	 */
	size_t (*transcode)(void *dst, unsigned int dst_width, const void *src,
			    unsigned int src_width, size_t runes, uint32_t max);
};

extern const struct bs_utf8_ops bs_utf8_portable;
extern const struct bs_utf8_ops bs_utf8_avx2;
extern const struct bs_utf8_ops bs_utf8_avx512;
extern const struct bs_utf8_ops bs_utf8_neon;

static inline unsigned int bs_utf8_unit_size(enum bs_utf8_form form)
{
	return form & 0xF;
}

static inline uint32_t bs_utf8_kind_max(enum bs_utf8_kind kind)
{
	static const uint32_t max[] = { 0x7F, 0xFF, 0xFFFF, BSLICE_RUNE_MAX };

	return max[kind];
}

static inline bool bs_utf8_is_utf16(enum bs_utf8_form form)
{
	return form == BS_UTF8_UTF16LE || form == BS_UTF8_UTF16BE;
}

/* @total is the length of all the chunks to come; it only tunes the copy. */
void bs_utf8_scan_init(struct bs_utf8_scan *scan, uint64_t total);

/* Scans some of the ASCII that starts a chunk. Returns how much, for the rest to follow. */
size_t bs_utf8_scan_ascii(struct bs_utf8_scan *scan, const uint8_t *src,
			  size_t len);

/* Accounts for @len bytes of valid text with known facts, without reading it. */
void bs_utf8_scan_known(struct bs_utf8_scan *scan,
			const struct bs_utf8_facts *facts, uint64_t len);

void bs_utf8_scan_finish(struct bs_utf8_scan *scan,
			 struct bs_utf8_facts *facts);

/* Returns @len, less the 1 to 3 bytes of an unfinished sequence at the end. */
size_t bs_utf8_whole(const uint8_t *src, size_t len);

/* Returns @units, less a last one that could start a surrogate pair. */
size_t bs_utf8_whole_units(const uint8_t *src, size_t units,
			   enum bs_utf8_form form);

/*
 * Returns the index of the first unit of whole text whose rune is above @max,
 * and gives that rune, or else returns @units. Nothing is replaced by U+FFFD.
 */
size_t bs_utf8_find_above(const uint8_t *src, size_t units,
			  enum bs_utf8_form form, uint32_t max, uint32_t *rune);

/* The portable skip(), for callers that have only a few runes to skip. */
size_t bs_utf8_skip(const uint8_t *src, size_t len, uint64_t *runes,
		    bool valid);

#endif

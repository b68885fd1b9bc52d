/* SPDX-License-Identifier: MIT */
/* Strings, runes and tables of interned strings. */
#ifndef BSLICE_TEXT_H
#define BSLICE_TEXT_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * bslice_string_from() - dst = string(src)
 * @dst: Receives the string.
 * @src: Memory or a slice, which is copied, so that the string and its facts
 *	hold whatever writers do. Part of a string shares its storage.
 *
 * Return: 0.
 */
int bslice_string_from(struct bslice_buf *dst, struct bslice_span src);

/**
 * bslice_string_clone() - dst = strings.Clone(src)
 * @dst: Receives a copy, which does not keep a larger string's memory alive.
 * @src: The bytes.
 *
 * Return: 0.
 */
int bslice_string_clone(struct bslice_buf *dst, struct bslice_span src);

/**
 * bslice_string_freeze() - turn a slice into a string, with no copy or scan
 * @dst: Receives a string of the slice's len bytes.
 * @src: The slice. It loses BSLICE_RIGHT_WRITE, and its pointer and views stay
 *	readable. If the call fails or copies, they stay writable too, though no
 *	thread may store through them during the call.
 * @flags: BSLICE_FREEZE_OR_COPY copies in place of failing with EBUSY. Use it
 *	if the array was ever shared with an untrusted process.
 *
 * Return: 0, or 1 if the bytes were copied.
 *
 * Errors:
 * * EBUSY - Something else can write the array: another buffer, a descriptor, a
 *   mapping or a pin, here or in another process, even a forked child.
 */
int bslice_string_freeze(struct bslice_buf *dst, struct bslice_buf *src,
			 unsigned int flags);

/**
 * bslice_string_concat() - dst = parts[0] + parts[1] + ...
 * @dst: Receives the string, made in one allocation.
 * @parts: The texts.
 * @count: Their number, at most BSLICE_CONCAT_MAX.
 *
 * Return: 0.
 */
int bslice_string_concat(struct bslice_buf *dst,
			 const struct bslice_span *parts, size_t count);

/**
 * bslice_string_repair() - replace each bad byte by U+FFFD
 * @dst: Receives a valid string: the same one, if @src is a whole valid string.
 * @src: The text.
 *
 * Return: 0.
 */
int bslice_string_repair(struct bslice_buf *dst, struct bslice_span src);

/**
 * bslice_string_repair_maximal() - repair by the rule of Unicode, WHATWG and Python
 * @dst: Receives a valid string, as from bslice_string_repair().
 * @src: The text. The start of a sequence that was cut short, such as E2 80,
 *	becomes one U+FFFD, and not one for each byte as in Go.
 *
 * Return: 0.
 */
int bslice_string_repair_maximal(struct bslice_buf *dst,
				 struct bslice_span src);

/**
 * bslice_string_rune_slice() - dst = src[start:stop:step], by Python's rules
 * @dst: Receives the string. With step 1 it shares a string's storage.
 * @src: The text. A bad byte is one rune, and is kept as it is.
 * @start: The first rune. Negative bounds count from the end, and bounds out of
 *	range are clipped.
 * @stop: The rune to stop before.
 * @step: The stride, which must not be 0. A negative one runs backwards.
 * @flags: BSLICE_RUNE_SLICE_NO_START and BSLICE_RUNE_SLICE_NO_STOP omit a
 *	bound, whose argument is then ignored.
 *
 * Return: 0.
 */
int bslice_string_rune_slice(struct bslice_buf *dst, struct bslice_span src,
			     int64_t start, int64_t stop, int64_t step,
			     unsigned int flags);

/**
 * bslice_string_encode() - dst = string(runes)
 * @dst: Receives a valid string.
 * @src: Fixed-width runes in native byte order. A surrogate or a value past
 *	U+10FFFF encodes as U+FFFD.
 * @width: The bytes in a rune: 1, 2 or 4.
 * @max_rune: The largest rune allowed, or 0 for any.
 * @misfit: NULL, or receives the rune behind an EILSEQ.
 *
 * Return: 0.
 */
int bslice_string_encode(struct bslice_buf *dst, struct bslice_span src,
			 unsigned int width, uint32_t max_rune,
			 struct bslice_misfit *misfit);

/**
 * bslice_buf_decode() - dst = []rune(src)
 * @dst: Receives fixed-width runes in native byte order. A writable slice is
 *	reused, as by bslice_buf_from(); if the call fails, that keeps its len,
 *	but may have grown and been partly written.
 * @src: The text. A bad byte decodes as U+FFFD.
 * @width: The bytes in a rune: 1, 2, 4, or 0 for the narrowest that will do.
 * @max_rune: The largest rune allowed, or 0 for whatever fits @width.
 * @misfit: NULL, or receives the rune behind an EILSEQ.
 *
 * Return: The width used.
 */
int bslice_buf_decode(struct bslice_buf *dst, struct bslice_span src,
		      unsigned int width, uint32_t max_rune,
		      struct bslice_misfit *misfit);

/**
 * bslice_span_decode() - decode text into existing memory or a slice
 * @dst: Memory, or part of a slice, whose len stays.
 * @src: The text.
 * @width: The bytes in a rune: 1, 2 or 4.
 * @max_rune: The largest rune allowed, or 0 for whatever fits @width.
 * @misfit: NULL, or receives the rune behind an EILSEQ.
 *
 * Return: The number of runes, or -ENOSPC if they do not fit.
 */
ssize_t bslice_span_decode(struct bslice_span dst, struct bslice_span src,
			   unsigned int width, uint32_t max_rune,
			   struct bslice_misfit *misfit);

/**
 * bslice_string_from_utf16() - convert UTF-16 to a string
 * @dst: Receives a valid string.
 * @src: The 16-bit units; an odd length is EINVAL. A surrogate pair is one rune,
 *	and a BOM is kept as U+FEFF.
 * @flags: BSLICE_UTF16LE, BSLICE_UTF16BE, or neither for the native byte order.
 *	With BSLICE_ENCODE_STRICT a lone surrogate is EILSEQ, and not U+FFFD.
 * @misfit: NULL, or receives that surrogate and its index in units.
 *
 * Return: 0.
 */
int bslice_string_from_utf16(struct bslice_buf *dst, struct bslice_span src,
			     unsigned int flags, struct bslice_misfit *misfit);

/**
 * bslice_buf_to_utf16() - convert text to UTF-16, in a slice
 * @dst: Receives the units, with no BOM. A writable slice is reused, as by
 *	bslice_buf_decode().
 * @src: The text. A bad byte becomes U+FFFD.
 * @flags: BSLICE_UTF16LE, BSLICE_UTF16BE, or 0 for the native byte order.
 *
 * Return: 0.
 */
int bslice_buf_to_utf16(struct bslice_buf *dst, struct bslice_span src,
			unsigned int flags);

/**
 * bslice_span_to_utf16() - convert text to UTF-16, in existing memory or a slice
 * @dst: Memory, or part of a slice, whose len stays. Twice the length of @src is
 *	always enough.
 * @src: The text.
 * @flags: As for bslice_buf_to_utf16().
 *
 * Return: The number of 16-bit units, or -ENOSPC if they do not fit.
 */
ssize_t bslice_span_to_utf16(struct bslice_span dst, struct bslice_span src,
			     unsigned int flags);

/**
 * bslice_span_utf16_len() - the length of text as JavaScript and Java count it
 * @src: The text.
 * @units: Receives the number of 16-bit units: two for a rune past U+FFFF, and one
 *	for any other rune or bad byte.
 *
 * Return: 0.
 */
int bslice_span_utf16_len(struct bslice_span src, uint64_t *units);

/**
 * bslice_span_copy_runes() - copy, widen or narrow fixed-width runes
 * @dst: Memory, or part of a slice, whose len stays.
 * @dst_width: The bytes in a rune of @dst: 1, 2 or 4.
 * @src: The runes.
 * @src_width: The same for @src.
 * @max_rune: The largest rune allowed, or 0 for whatever fits @dst_width.
 * @misfit: NULL, or receives the rune behind an EILSEQ.
 *
 * Return: The number copied, which is the smaller of the two counts.
 */
ssize_t bslice_span_copy_runes(struct bslice_span dst, unsigned int dst_width,
			       struct bslice_span src, unsigned int src_width,
			       uint32_t max_rune, struct bslice_misfit *misfit);

/**
 * bslice_span_facts() - count runes, and check that text is valid UTF-8
 * @src: The text. A whole string is scanned at most once, whoever asks. Other
 *	bytes are scanned now, and writers may outdate the answer.
 * @facts: Receives runes, valid, first_invalid and kind.
 *
 * Return: 0.
 */
int bslice_span_facts(struct bslice_span src, struct bslice_facts *facts);

/**
 * bslice_span_rune_at() - src[index], in runes
 * @src: The text. In a string, or part of one, the time is near constant.
 * @index: The position; a negative one counts from the end.
 * @rune: Receives the rune.
 *
 * Return: 0, or -ERANGE if there is no such rune.
 */
int bslice_span_rune_at(struct bslice_span src, int64_t index,
			struct bslice_rune *rune);

/**
 * bslice_span_rune_index() - turn a byte offset into a position in runes
 * @src: The text. In a string this costs what bslice_span_rune_at() does.
 * @offset: A position in bytes, which may be the end of the text.
 * @index: Receives the position of the rune that holds that byte. At the end of
 *	the text it is the number of runes.
 * @start: NULL, or receives the offset where that rune starts.
 *
 * Return: 0, or -ERANGE if @offset is past the end.
 */
int bslice_span_rune_index(struct bslice_span src, uint64_t offset,
			   uint64_t *index, uint64_t *start);

/**
 * bslice_span_compare() - order two texts bytewise, with no conversion
 * @a: The first.
 * @b: The second.
 * @order: Receives -1, 0 or 1 as @a is before, equal to or after @b.
 *
 * Return: 0.
 */
int bslice_span_compare(struct bslice_span a, struct bslice_span b, int *order);

/**
 * bslice_span_hash() - hash some bytes, with no conversion
 * @src: The bytes. A whole string keeps its hash.
 * @hash: Receives a keyed hash, the same in every process until the module is
 *	loaded again.
 *
 * Return: 0.
 */
int bslice_span_hash(struct bslice_span src, uint64_t *hash);

/**
 * bslice_table_make() - make an empty table of interned strings
 * @dst: Receives the table, which can be shared and sent as any buffer can.
 *	Its len is 0; bslice_buf_query() counts its strings.
 *
 * Return: 0.
 */
int bslice_table_make(struct bslice_buf *dst);

/**
 * bslice_table_intern() - find or add the one string with these bytes
 * @dst: Receives the string. It may be NULL if there are @flags.
 * @table: The table.
 * @src: The bytes.
 * @flags: 0 adds a mortal string, which leaves with its last handle.
 *	BSLICE_INTERN_IMMORTAL keeps it as long as the table lives, and
 *	BSLICE_INTERN_LOOKUP adds nothing.
 * @id: NULL, or receives the string's identity.
 *
 * Return: 0, or -ENOENT if a lookup finds nothing.
 */
int bslice_table_intern(struct bslice_buf *dst, const struct bslice_buf *table,
			struct bslice_span src, unsigned int flags,
			uint64_t *id);

#define BSLICE_TMP_MAX 32

/**
 * struct bslice_tmp - storage on the caller's stack for a short conversion
 * @buf: Holds a result that is too long for @bytes.
 * @bytes: Holds one of up to BSLICE_TMP_MAX bytes, which is 32.
 *
 * Declare it with "= {}". It holds one result at a time.
 */
struct bslice_tmp {
	struct bslice_buf buf;
	uint8_t bytes[BSLICE_TMP_MAX];
};

/**
 * bslice_tmp_string() - view = string(src), for use in this process
 * @tmp: Holds the copy. A short one needs no system call and no allocation.
 * @src: The bytes.
 * @view: Receives the copy, which must not be written. It lasts until @tmp is
 *	used again, closed or gone.
 *
 * Return: 0.
 */
int bslice_tmp_string(struct bslice_tmp *tmp, struct bslice_view src,
		      struct bslice_view *view);

/**
 * bslice_tmp_bytes() - view = []byte(src), for use in this process
 * @tmp: Holds the copy, as for bslice_tmp_string().
 * @src: The bytes.
 * @view: Receives a writable copy, with a cap of at least BSLICE_TMP_MAX.
 *
 * Return: 0.
 */
int bslice_tmp_bytes(struct bslice_tmp *tmp, struct bslice_view src,
		     struct bslice_view *view);

/**
 * bslice_tmp_close() - release what a long conversion left
 * @tmp: The storage. Its view becomes invalid.
 */
static inline void bslice_tmp_close(struct bslice_tmp *tmp)
{
	bslice_buf_close(&tmp->buf);
}

#ifdef __cplusplus
}
#endif

#endif

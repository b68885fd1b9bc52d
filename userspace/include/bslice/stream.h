/* SPDX-License-Identifier: MIT */
/* Text that arrives in pieces. */
#ifndef BSLICE_STREAM_H
#define BSLICE_STREAM_H

#include <bslice/recycler.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * bslice_view_whole_runes() - find where text can be cut without splitting a rune
 * @view: The text so far.
 *
 * Return: Its len, less the 0 to 3 last bytes that more input could complete.
 */
size_t bslice_view_whole_runes(struct bslice_view view);

/**
 * enum bslice_scan_state - what is known of a text that may go on
 * @BSLICE_SCAN_VALID: It is valid UTF-8, and could end here.
 * @BSLICE_SCAN_INCOMPLETE: It is valid so far, but stops inside a rune.
 * @BSLICE_SCAN_INVALID: It has a bad byte, whatever follows.
 */
enum bslice_scan_state {
	BSLICE_SCAN_VALID = 0,
	BSLICE_SCAN_INCOMPLETE = 1,
	BSLICE_SCAN_INVALID = 2,
};

/**
 * struct bslice_scanner - a scan of text that arrives in pieces
 * @len: The bytes fed so far.
 * @pending: How many of the last of them, 0 to 3, start an unfinished rune.
 * @reserved: Zero.
 * @priv: Private to the library.
 *
 * Declare it with "= {}". It holds nothing to release, and can be copied.
 */
struct bslice_scanner {
	__aligned_u64 len;
	uint32_t pending;
	uint32_t reserved;
	struct {
		__aligned_u64 runes;
		__aligned_u64 first_invalid;
		uint32_t invalid;
		uint32_t kind;
		uint8_t bytes[BSLICE_UTF_MAX]; /* the pending ones */
		uint32_t reserved[5];
	} priv;
};

/**
 * bslice_scanner_feed() - scan the next piece of a text
 * @scanner: The scan so far. If the call fails, it is unchanged.
 * @src: The piece, which may be cut anywhere. It is not needed afterwards.
 *
 * Return: The enum bslice_scan_state of all that was fed.
 */
int bslice_scanner_feed(struct bslice_scanner *scanner, struct bslice_span src);

/**
 * bslice_scanner_facts() - the facts of the text, if it were to end here
 * @scanner: The scan, which can go on afterwards.
 * @facts: Receives what bslice_span_facts() would give for all that was fed.
 *	Pending bytes therefore count as bad ones.
 */
void bslice_scanner_facts(const struct bslice_scanner *scanner,
			  struct bslice_facts *facts);

struct bslice_line_reader;

/**
 * bslice_line_reader_new() - turn a stream into strings of complete lines
 * @reader: Receives the reader, for bslice_line_reader_free().
 * @fd: A file, pipe or stream socket, which stays the caller's.
 * @max_len: The longest string, and the size of the reader's buffer; at least 4.
 * @recycler: NULL to copy each string out of the buffer. Otherwise the buffer
 *	comes from this recycler, which must outlive the reader. Lines that fill a
 *	quarter of the buffer, and 64 KiB, are then frozen in place, if the
 *	recycler has another buffer at once for the rest.
 *
 * Return: 0, or an error of bslice_recycler_get() with a timeout of 0.
 */
int bslice_line_reader_new(struct bslice_line_reader **reader, int fd,
			   size_t max_len, struct bslice_recycler *recycler);

/**
 * bslice_line_reader_free() - release a reader, and any unfinished line in it
 * @reader: The reader, or NULL. Its strings stay valid.
 */
void bslice_line_reader_free(struct bslice_line_reader *reader);

/**
 * bslice_line_reader_next() - take the complete lines that have arrived
 * @reader: The reader, which is for one thread at a time.
 * @dst: Receives a string of one or more lines, with their newlines.
 *
 * It waits only while no line is complete. An unfinished line stays in the reader,
 * and later input is appended to it. A string lacks the last newline only at the
 * end of the input, or if a line is longer than the reader's max_len; such a line
 * comes in several strings, cut between runes. A failure loses no input.
 *
 * Return: The length of the string, 0 at the end of the input, or an error of
 * read(2), such as -EAGAIN or -EINTR.
 */
ssize_t bslice_line_reader_next(struct bslice_line_reader *reader,
				struct bslice_buf *dst);

#ifdef __cplusplus
}
#endif

#endif

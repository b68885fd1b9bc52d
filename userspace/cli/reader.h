/* SPDX-License-Identifier: MIT */
/*
 * Reading input of any size a piece at a time, as it arrives. A command calls
 * reader_fill(), uses the start of the buffer, and says in "taken" how much that
 * was. The rest, such as half a rune, starts the next piece.
 */
#ifndef BSLICE_CLI_READER_H
#define BSLICE_CLI_READER_H

#include "input.h"
#include "spool.h"

/* A piece and its conversion fit in the CPU's cache, and in a small user_limit. */
#define PIECE (256 << 10)

/* Start from zeroes. One reader can read several files in turn. */
struct reader {
	struct input in;
	struct bslice_buf buf; /* of PIECE bytes, unless the caller made it */
	uint64_t offset; /* of the buffer's first byte, in the input */
	size_t taken;
	bool ended; /* the buffer holds the last piece */
	bool wants_utf8; /* set by the caller, to have other BOMs explained */
	bool rereading;
	uint64_t left; /* the bytes that may still be read */
	uint8_t first[BSLICE_UTF_MAX]; /* the start of the input */
	bool spooling;
	struct spool spool;
};

int reader_open(struct reader *reader, const char *path);
void reader_open_operand(struct reader *reader, int argc, char **argv);
int reader_fill(struct reader *reader);
void reader_must_fill(struct reader *reader);
struct bslice_span reader_take_runes(struct reader *reader);
void reader_keep(struct reader *reader);
void reader_reread(struct reader *reader, uint64_t lo, uint64_t hi);
void reader_free(struct reader *reader);
void explain_bom(const struct input *in, const uint8_t *bytes, size_t len);

#endif

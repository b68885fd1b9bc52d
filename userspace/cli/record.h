/* SPDX-License-Identifier: MIT */
/* Turning what a command writes into the records that bslice collect prints. */
#ifndef BSLICE_CLI_RECORD_H
#define BSLICE_CLI_RECORD_H

#include "cli.h"

/* The longest record that is put together from several writes. */
#define RECORD_MAX MIB

struct record_options {
	bool json, raw;
	bool lines, writes;
	bool valid_only;
	bool errors; /* standard error is collected too */
};

/* The standard output or standard error of one command. */
struct source {
	const struct record_options *options;
	const char *name;
	int number;
	bool is_errors;
	/* The start of a rune or line whose end has not come. */
	uint8_t *held;
	size_t held_len, held_cap;
	uint64_t printed; /* the bytes in its records so far, dropped ones too */
	uint64_t dropped; /* the records that were not valid */
};

/* cut.c */
void source_add(struct source *source, const struct bslice_message *message);
void source_end(struct source *source);

/* record.c */
void print_record(struct source *source, const uint8_t *text, size_t len,
		  uint64_t tag, const struct bslice_facts *facts);
void report_dropped(const struct source *source);

#endif

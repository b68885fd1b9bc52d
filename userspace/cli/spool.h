/* SPDX-License-Identifier: MIT */
/* A copy of input that has to be read twice. Any failure ends the program. */
#ifndef BSLICE_CLI_SPOOL_H
#define BSLICE_CLI_SPOOL_H

#include "cli.h"

/* Start from zeroes. */
struct spool {
	struct bslice_buf memory; /* the copy, until it moves to a file */
	bool in_file;
	int fd;
};

void spool_add(struct spool *spool, const void *bytes, size_t len);
int spool_finish(struct spool *spool);

#endif

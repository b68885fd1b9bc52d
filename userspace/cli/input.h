/* SPDX-License-Identifier: MIT */
/* Reading files. A function that returns an error has already reported it. */
#ifndef BSLICE_CLI_INPUT_H
#define BSLICE_CLI_INPUT_H

#include "cli.h"

struct input {
	const char *path;
	const char *name; /* for messages */
	int fd;
	uint64_t start; /* the file position at which it was opened */
	uint64_t size; /* from there; 0 unless it is a regular file with a size */
	uint64_t done; /* the bytes read or skipped */
};

void need_device(void);
int input_open(struct input *in, const char *path);
ssize_t input_read(struct input *in, struct bslice_buf *buf, uint64_t max);
void input_skip(struct input *in, uint64_t len);
void input_load(struct input *in, struct bslice_buf *text, uint64_t max);
void input_close(struct input *in);

#endif

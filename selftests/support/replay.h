/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the answers of Go and Python; oracle/main.go describes the format. */
#ifndef SELFTESTS_REPLAY_H
#define SELFTESTS_REPLAY_H

#include "objects.h"

#include <limits.h>

struct replay {
	const char *at, *end;
};

struct blob {
	const char *data;
	size_t len;
};

static inline struct bslice_span in_memory(struct blob text)
{
	return span_mem(text.data, text.len);
}

struct replay replay_open(struct __test_metadata *_metadata, const char *topic);
bool replay_more(const struct replay *replay);
const char *next_bytes(struct replay *replay, size_t len);
int64_t next(struct replay *replay);
struct blob next_blob(struct replay *replay);
struct bslice_facts next_facts(struct replay *replay);

/* The CRC-32 of zlib, which both oracles have to hand. */
uint32_t crc32(const char *data, size_t len);

void expect_digest(struct __test_metadata *_metadata, struct replay *replay,
		   const char *data, int64_t len);

/* Compares all that @fd holds with the next digest. */
void expect_contents(struct __test_metadata *_metadata, struct replay *replay,
		     int fd);

/* Checks the bytes and facts of a new string, and closes it. */
void expect_string(struct __test_metadata *_metadata, struct replay *replay,
		   int string);

#endif

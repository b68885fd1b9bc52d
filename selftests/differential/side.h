/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each operation runs twice with the same random numbers, once on a memfd and
 * once on a slice. Both must return the same value and put the same bytes in
 * @out. An operation avoids only what bslice(4) lists as a difference, and a
 * comment that starts with the difference's name says where.
 */
#ifndef DIFFERENTIAL_SIDE_H
#define DIFFERENTIAL_SIDE_H

#include "objects.h"

#define FILES 5
#define MAPS 4

/* No offset or length is above this, and only appends take a file past twice it. */
#define SPAN_MAX (6 * PAGE)

struct map {
	char *at; /* NULL in an empty slot */
	size_t offset, len;
	int first_prot, prot;
	bool shared;
};

/* One process's view of the memfd, or of the slice. */
struct side {
	int files[FILES]; /* the first is the original, and is never replaced */
	struct map maps[MAPS];
	int pipe[2]; /* empty between operations */
	int other; /* a memfd for sendfile() */
	struct prng prng;
	char *out; /* SPAN_MAX bytes */
	char call[128]; /* the last operation's arguments */
};

/* Each table ends with an empty entry. */
struct operation {
	const char *name;
	int64_t (*run)(struct side *side);
	unsigned int weight;
};

extern const struct operation file_operations[], map_operations[];

/* What an operation returns if it had nothing to work on. */
#define IDLE INT64_MIN

void side_init(struct side *side, int fd);
size_t side_len(const struct side *side);
void side_unmap(struct map *map);

uint64_t draw(struct side *side, uint64_t bound);
size_t draw_size(struct side *side);
off_t draw_offset(struct side *side);
int draw_file(struct side *side);

/* At least SPAN_MAX random bytes. */
char *draw_bytes(struct side *side);

#define DRAW_FROM(side, ...)                 \
	((const int[]){ __VA_ARGS__ })[draw( \
		side, ARRAY_SIZE(((int[]){ __VA_ARGS__ })))]

/* Records an operation's arguments, for the report of a mismatch. */
#define NOTE(side, ...) \
	snprintf((side)->call, sizeof((side)->call), __VA_ARGS__)

#endif

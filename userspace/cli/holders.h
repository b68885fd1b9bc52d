/* SPDX-License-Identifier: MIT */
/* The descriptors and mappings that processes hold, and the memory behind them. */
#ifndef BSLICE_CLI_HOLDERS_H
#define BSLICE_CLI_HOLDERS_H

#include "cli.h"

/* The keys of fdinfo. Those before KEY_LEN have words for values, the rest numbers. */
enum key {
	KEY_TYPE,
	KEY_NAME,
	KEY_RIGHTS,
	KEY_STATE,
	KEY_LEN,
	KEY_CAP,
	KEY_ARRAY,
	KEY_OFFSET,
	KEY_ID,
	KEY_RUNES,
	KEY_VALID,
	KEY_CAPACITY,
	KEY_BADGE,
	KEY_SENDERS,
	KEY_LANES,
	KEY_LANE,
	KEY_MESSAGES,
	KEY_BYTES,
	KEY_QUEUED,
	KEY_HELD,
	KEY_WAITS,
	KEY_WAITING,
	KEYS
};

extern const char *const key_names[KEYS];

/* One descriptor or mapping. */
struct holder {
	int pid;
	int fd; /* -1 for a mapping */
	char command[32];
	uint64_t inode, memory; /* a descriptor's, from stat(2) */
	uint32_t keys; /* a bit for each that it has */
	char word[KEY_LEN][BSLICE_NAME_MAX + 1];
	uint64_t number[KEYS];
};

struct holders {
	struct holder *all;
	size_t count, cap;
};

static inline bool has_key(const struct holder *holder, enum key key)
{
	return holder->keys & 1U << key;
}

static inline bool has_word(const struct holder *holder, enum key key,
			    const char *word)
{
	return !strcmp(holder->word[key], word);
}

/* holders.c */
int find_holders_in(struct holders *holders, const char *pid);
void find_all_holders(struct holders *holders);

enum use {
	USE_RINGS,
	USE_LANES,
	USE_ATTACHMENTS,
	USE_ARRAYS,
	USE_MAPPED,
	USE_STRINGS,
	USE_TABLES,
	USE_REMAINDER,
	USE_TOTAL,
	USES
};

/* charges.c */
extern const char *const use_names[USES];

void add_up_charges(const struct holders *holders, int64_t bytes[USES]);

#endif

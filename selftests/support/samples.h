/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One valid call of every ioctl, and the objects that those calls use. A test
 * takes a sample, breaks one thing, and looks at what comes of it.
 */
#ifndef SELFTESTS_SAMPLES_H
#define SELFTESTS_SAMPLES_H

#include "channels.h"

#include <stddef.h>

/* The objects have fixed descriptors, so that the samples can be constants. */
enum {
	SLICE_FD = 100, /* holds one byte, with room for any sample's output */
	SOURCE_FD, /* the text that samples read */
	TABLE_FD,
	SEALED_FD, /* a memfd with the same text */
	CLAIMED_FD, /* a frozen slice that can be reclaimed */
	RECEIVER_FD, /* its first message is an attachment */
	SENDER_FD,
	CLOSED_FD,
};

enum sample_trait {
	MAKES_HANDLE = 1 << 0,
	HAS_OUTPUT = 1 << 1,
	ON_SLICE = 1 << 2,
	ON_TABLE = 1 << 3,
	ON_RECEIVER = 1 << 4,
	ON_SENDER = 1 << 5,
	/* The call needs this handle to be of some types only. */
	TYPED = ON_SLICE | ON_TABLE | ON_RECEIVER | ON_SENDER,
};

#define ARGS(name) struct bslice_##name##_args

struct args_header {
	__u32 size;
	__u32 flags;
};

/* Room for any struct and a tail. */
union any_args {
	struct args_header header;
	struct bslice_concat_args concat;
	struct bslice_send_args send;
	__u64 words[16];
	char bytes[128];
};

/* The offsets of fields are 0 where a struct has none. */
struct sample {
	const char *name;
	unsigned long cmd;
	const void *args;
	size_t size;
	unsigned int traits;
	__u32 known_flags; /* besides BSLICE_INHERIT */
	size_t src, dst, reserved;
	size_t grown; /* the bytes added since it was first released */
};

/* Ends with an entry that has no name. */
extern const struct sample samples[];
extern const size_t sample_count;

const struct sample *sample_of(unsigned long cmd);

/* Runes of each width, and a bad byte. Its length suits any fixed width. */
#define SAMPLE_UNIT "aé世😀\xff."
#define SAMPLE_UNIT_LEN (sizeof(SAMPLE_UNIT) - 1)

extern size_t sample_len;
extern char *sample_text;

void move_fd(int fd, int to);
size_t sample_cap(void);

/* Makes the objects afresh. @make_source is string_of() or its like. */
void stage_objects(int (*make_source)(const void *, size_t));

void stage_text(size_t units);

struct call {
	const struct sample *sample;
	int fd;
	union any_args args;
	struct bslice_span parts[2];
	struct bslice_send_item item;
};

/* The span that a call reads, or NULL. */
struct bslice_span *call_src(struct call *call);

/* The span that a call writes, or NULL. */
struct bslice_span *call_dst(struct call *call);

void call_init(struct call *call, const struct sample *sample);

/* These return a new descriptor, 0 or -errno. */
int call_run_at(const struct call *call, void *args);
int call_run(struct call *call);

/* What a failed call must leave alone. */
struct headers {
	struct bslice_query_args slice, source, table, claimed;
	struct bslice_channel_info_args channel;
	int64_t position;
};

struct headers headers_now(void);
bool headers_are(const struct headers *before);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Fails the first allocation or user copy of a call, then the second, and so on
 * until none is left; there must be at least one. Each time, the call must either
 * give its usual result, or fail without changing anything, so that a retry
 * gives the usual result.
 */
#ifndef SELFTESTS_SWEEP_H
#define SELFTESTS_SWEEP_H

#include "samples.h"

/* One call. @prepare may be NULL; @act returns a new handle, 0 or -errno. */
struct action {
	const char *name;
	void (*prepare)(struct call *call);
	int (*act)(struct call *call);
	const struct sample *sample;
};

/* The text that the calls read: its length in SAMPLE_UNITs, and where it is. */
struct sweep_setting {
	size_t units;
	int (*make_source)(const void *data, size_t len);
	bool in_memory;
};

/* For actions to use. The sweep resets the last three before each try. */
extern const struct sweep_setting *setting;
extern int pipe_ends[2];
extern char *output, *mapping;

/* Moves whatever the pipe holds to the output, in spite of a fault. */
void drain_pipe(void);

/* Call this once, after fixture_begin(). */
void sweep_begin(struct __test_metadata *_metadata,
		 const struct sweep_setting *chosen);

void sweep_all(struct __test_metadata *_metadata, const struct action *actions,
	       size_t count);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Limits, processes that press on them, and others that must survive. For root. */
#ifndef SELFTESTS_PRESSURE_H
#define SELFTESTS_PRESSURE_H

#include "objects.h"

#define CGROUP "/sys/fs/cgroup/bslice-selftest/"
#define TOTAL_LIMIT BS_PARAMETERS "total_limit"
#define USER_LIMIT BS_PARAMETERS "user_limit"

struct limits {
	struct counters before;
	int64_t user, total;
};

/* As fixture_begin(), and it also makes CGROUP and saves the module's limits. */
void limits_begin(struct __test_metadata *_metadata, struct limits *saved);

/* Undoes that. Nothing in CGROUP may have met the OOM killer. */
void limits_end(struct __test_metadata *_metadata, const struct limits *saved);

/* Moves this process into CGROUP, and limits that to @bytes. */
void confine(int64_t bytes);

/* A process that holds @held bytes, and keeps faulting a little more in and out. */
pid_t start_bystander(size_t held);

/* A process that takes all that bslice gives it, in pieces of up to @largest. */
pid_t start_greedy(uint64_t seed, size_t largest);

/* Ends either kind of process, and returns whether it was still running. */
bool has_survived(pid_t child);

void compact_all_zones(void);

/* Tries to take the next block of memory offline and back. Returns whether it went. */
bool cycle_memory_block(void);

#endif

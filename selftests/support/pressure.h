/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes that press on memory, and others that must survive them. For root. */
#ifndef SELFTESTS_PRESSURE_H
#define SELFTESTS_PRESSURE_H

#include "helpers.h"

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

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_NEIGHBOURS_H
#define FUZZ_NEIGHBOURS_H

#include <sys/types.h>

/* Returns the process that runs them. */
pid_t start_neighbours(void);

/* Returns 0 if all of them survived, and some memory went offline. */
int stop_neighbours(pid_t leader);

#endif

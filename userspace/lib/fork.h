/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_FORK_H
#define BSLICE_LIB_FORK_H

#include <pthread.h>
#include <stdint.h>
#include <sys/queue.h>

/*
 * A mutex that is also held across fork(2). The child therefore finds what it
 * guards consistent, and no holder sees the fork count change.
 */
struct fork_mutex {
	pthread_mutex_t mutex;

	LIST_ENTRY(fork_mutex) link;
};

void bslice__fork_mutex_init(struct fork_mutex *lock);
void bslice__fork_mutex_destroy(struct fork_mutex *lock);
uint32_t bslice__fork_count(void);
uint32_t bslice__birth_count(void);

#endif

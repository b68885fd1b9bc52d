// SPDX-License-Identifier: MIT
/*
 * Noticing fork(2) without a system call. A buffer records the count of forks
 * when it gets its handle; once that differs, another process has the handle.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "fork.h"

/*
 * Guards every pool. It is held across a fork, so that the child finds the
 * pools whole, and no thread reuses a slice before the count has moved.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint forks;

uint32_t bslice__fork_count(void)
{
	return forks;
}

void bslice__lock_pools(void)
{
	pthread_mutex_lock(&lock);
}

void bslice__unlock_pools(void)
{
	pthread_mutex_unlock(&lock);
}

static void after_fork(void)
{
	forks++;
	bslice__unlock_pools();
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(bslice__lock_pools, after_fork, after_fork);
}

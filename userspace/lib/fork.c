// SPDX-License-Identifier: MIT
/*
 * Noticing a fork without a system call. A buffer records the count of forks
 * when it gets its handle; once that differs, another process has the handle.
 *
 * fork(2) runs our handlers in both processes. _Fork(3) and a raw clone(2) run
 * none, and only the child can tell: the kernel gives it a wiped page.
 */
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "fork.h"

static atomic_uint fork_count;
/* The forks in which this process, or an ancestor, was the child. */
static atomic_uint birth_count;

/* True once this process has counted the fork that made it. */
static atomic_bool counted_without_page;
static atomic_bool *counted = &counted_without_page;

/* Taken before any mutex on the list, and only to change the list or to fork. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, fork_mutex) mutexes;

uint32_t bslice__fork_count(void)
{
	/* Threads that race here count one fork twice, which does no harm. */
	if (!*counted) {
		birth_count++;
		fork_count++;
		*counted = true;
	}
	return fork_count;
}

/* Up to date once bslice__fork_count() has been called. */
uint32_t bslice__birth_count(void)
{
	return birth_count;
}

void bslice__fork_mutex_init(struct fork_mutex *lock)
{
	pthread_mutex_init(&lock->mutex, NULL);
	pthread_mutex_lock(&list_lock);
	LIST_INSERT_HEAD(&mutexes, lock, link);
	pthread_mutex_unlock(&list_lock);
}

void bslice__fork_mutex_destroy(struct fork_mutex *lock)
{
	pthread_mutex_lock(&list_lock);
	LIST_REMOVE(lock, link);
	pthread_mutex_unlock(&list_lock);
	pthread_mutex_destroy(&lock->mutex);
}

static void before_fork(void)
{
	struct fork_mutex *lock;

	pthread_mutex_lock(&list_lock);
	LIST_FOREACH(lock, &mutexes, link)
	pthread_mutex_lock(&lock->mutex);
}

static void after_fork(void)
{
	struct fork_mutex *lock;

	fork_count++;
	LIST_FOREACH(lock, &mutexes, link)
	pthread_mutex_unlock(&lock->mutex);
	pthread_mutex_unlock(&list_lock);
}

static void after_fork_in_child(void)
{
	*counted = false;
	after_fork();
}

static __attribute__((constructor)) void watch_forks(void)
{
	void *page = mmap(NULL, sizeof(*counted), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED) {
		madvise(page, sizeof(*counted), MADV_WIPEONFORK);
		counted = page;
	}
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

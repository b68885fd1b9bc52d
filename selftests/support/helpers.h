/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters, random numbers, mappings and processes, with no harness. */
#ifndef SELFTESTS_HELPERS_H
#define SELFTESTS_HELPERS_H

#include "calls.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define PAGE ((size_t)getpagesize())
#define PROT_RW (PROT_READ | PROT_WRITE)

#define BS_COUNTERS "/sys/class/misc/bslice/"
#define BS_PARAMETERS "/sys/module/bslice/parameters/"

__u64 page_round(__u64 len);

/* Reads a small file as a C string, and returns its length or -errno. */
int read_text(const char *path, char *buf, size_t size);

/* Returns 0 or -errno. */
int write_text(const char *path, const char *text);

/* Aborts if there is no such file, since a made-up value could pass a check. */
int64_t read_number(const char *path);

/* Returns 0 or -errno. */
int write_number(const char *path, int64_t number);

/* Whether a file of up to 64 KiB has @text in it. */
bool file_has(const char *path, const char *text);

/* Aborts if fstat() fails. */
struct stat stat_of(int fd);

uint64_t env_number(const char *name, uint64_t otherwise);

/* Returns once /proc shows @pid in @state, such as S or T, or aborts. */
void await_state(pid_t pid, char state);

#define counter(name) read_number(BS_COUNTERS name)

/* The counters of live objects. "scanned" is left out, since it only rises. */
struct counters {
	int64_t arrays, handles, strings, bytes;
};

struct counters counters_now(void);

/*
 * Returns the counters once they equal @want, or after about five seconds.
 * Descriptors that die in a socket are released by a kernel worker.
 */
struct counters counters_settle(struct counters want);

/* CLOCK_MONOTONIC. */
uint64_t now_ns(void);

/* SplitMix64. Any seed will do: struct prng prng = { seed }. */
struct prng {
	uint64_t state;
};

uint64_t prng_next(struct prng *prng);

/* A number in [0, bound), or 0 if there is none. */
uint64_t prng_below(struct prng *prng, uint64_t bound);

void prng_fill(struct prng *prng, void *buf, size_t len);

/* A shared mapping, or NULL with errno set. */
char *map_shared(int fd, size_t offset, size_t len, int prot);

/* A mapping from offset 0, or an abort. */
char *must_map(int fd, size_t len, int prot, int flags);

/* Whether such a mapping can be made: 0 or -errno. */
int try_map(int fd, size_t offset, size_t len, int prot, int flags);

/* Zeroed memory that a child shares, or NULL. */
void *shared_memory(size_t len);

/* A memfd that holds @data and has @seals, or -errno. */
int sealed_memfd(const void *data, size_t len, int seals);

/* A message of one byte and one descriptor. */
struct fd_message {
	struct msghdr header;
	struct iovec iov;
	char control[CMSG_SPACE(sizeof(int))];
	char byte;
};

struct cmsghdr *fd_message_init(struct fd_message *msg);

/* Returns 0 or -errno. */
int send_fd(int sock, int fd);

/* Returns the descriptor or -errno: -ENOMSG if none came. */
int recv_fd(int sock);

/* Starts a child that evaluates @status and exits with it. Gives its pid. */
#define SPAWN(status)                              \
	({                                         \
		pid_t spawned = MUST(sys(fork())); \
		if (!spawned)                      \
			_exit(status);             \
		spawned;                           \
	})

/* Waits for a child, and returns its exit status or minus its signal. */
int reap(pid_t pid);

int kill_and_reap(pid_t pid);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to look at buffers and views, and to run code in a sandbox. */
#ifndef SELFTESTS_LIB_HELPERS_H
#define SELFTESTS_LIB_HELPERS_H

#include "objects.h"

#include <bslice.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* A nil buffer that is closed at the end of its scope. */
#define DEFINE_BUF(name) \
	struct bslice_buf name __attribute__((cleanup(bslice_buf_close))) = {}

struct channel {
	struct bslice_receiver *rx;
	struct bslice_sender *tx;
};

struct channel open_channel(size_t capacity, unsigned int flags,
			    uint64_t badge);
void close_channel(struct channel *channel);

/* A channel with one sender, closed at the end of its scope. */
#define DEFINE_CHANNEL(name, ...)                                     \
	struct channel name __attribute__((cleanup(close_channel))) = \
		open_channel(__VA_ARGS__)

struct bslice_recycler *new_recycler(size_t max_bytes);
void free_recycler(struct bslice_recycler **recycler);

/* A recycler that is freed at the end of its scope. */
#define DEFINE_RECYCLER(name, max_bytes)                                       \
	struct bslice_recycler *name __attribute__((cleanup(free_recycler))) = \
		new_recycler(max_bytes)

bool is_nil(const struct bslice_buf *buf);
bool view_is(struct bslice_view view, const void *data, size_t len);

/* Whether @buf maps, and its pointer shows these bytes and no more. */
bool buf_is(struct bslice_buf *buf, const void *data, size_t len);

#define view_says(view, literal) view_is(view, literal, sizeof(literal) - 1)
#define buf_says(buf, literal) buf_is(buf, literal, sizeof(literal) - 1)

int set_bytes(struct bslice_buf *dst, const char *text);
int set_string(struct bslice_buf *dst, const char *text);

/* A query that never scans. It aborts if it fails. */
struct bslice_query_args info_of(struct bslice_buf *buf);

/* Stores a byte over itself by way of the kernel, which raises no signal. */
bool can_store(void *byte);

bool is_mapped(const void *byte);

/* From now on system call @nr gets @verdict, and every other one @otherwise. */
void filter_calls(int nr, __u32 verdict, __u32 otherwise);
void filter_many_calls(const int *calls, size_t count, __u32 verdict,
		       __u32 otherwise);

/* For a child of in_child(): any further system call ends it with SIGSYS. */
void forbid_system_calls(void);

/* For a child of in_child(): a sandbox in which open(2) fails with @err. */
void forbid_open(int err);

/* Whether bslice_strerror() has these words for @err. */
bool says(int err, const char *words);

/* The number of descriptors that are open, among the lowest 256. */
int open_fds(void);

/* Leaves room for just @spare more descriptors, or for many if it is -1. */
void limit_fds(int spare);

/* The events that @fd reports within @timeout_ms. */
int poll_events(int fd, int timeout_ms);

/* Until it is called with false, SIGALRM interrupts a wait every 20 ms. */
void keep_interrupting(bool on);

typedef void child_fn(struct __test_metadata *_metadata, void *arg);

/* Runs @fn, which may EXPECT but not ASSERT, and returns what reap() does. */
int in_child(struct __test_metadata *_metadata, child_fn *fn, void *arg);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The raw ioctls, without libbslice. Each returns what the call does, or
 * -errno; a call with one small result returns that instead of 0.
 */
#ifndef SELFTESTS_CALLS_H
#define SELFTESTS_CALLS_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/bslice.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>

#define BS_DEVICE "/dev/bslice"

/* Turns the -1 of a libc call into -errno. */
static inline int64_t sys(int64_t ret)
{
	return ret == -1 ? -errno : ret;
}

/*
 * Returns the result of @call, or aborts if it is negative. For the steps that
 * set a test up, where a failure would leave nothing to test.
 */
#define MUST(call) must_succeed(call, #call, __FILE__, __LINE__)
int64_t must_succeed(int64_t ret, const char *call, const char *file, int line);

int bs_ioctl(int fd, unsigned long cmd, void *args);
int bs_sized(int fd, unsigned long cmd, void *args, __u32 size);

/* Fills in the size of @args and calls BSLICE_IOC_@name. */
#define bs_call(fd, name, args) \
	bs_sized(fd, BSLICE_IOC_##name, args, sizeof(*(args)))

struct bslice_span span_mem(const void *data, __u64 len);
struct bslice_span span_str(const char *text);
struct bslice_span span_part(int fd, __u64 offset, __u64 len);
struct bslice_span span_fd(int fd);
int bs_open(void);
int64_t bs_version(int fd);
int bs_query(int fd, __u32 flags, struct bslice_query_args *out);

/* A query that never scans. Aborts if it fails, as two failures would match. */
struct bslice_query_args bs_info(int fd);

/* A string's facts. Aborts if the query fails. */
struct bslice_facts bs_facts(int fd);

int bs_make(int fd, __u64 len, __u64 cap);

/* s[lo:hi:max] with the same rights. */
int bs_reslice(int fd, __u64 lo, __u64 hi, __u64 max);

/* s[lo:hi:max] with @rights. */
int bs_window(int fd, __u64 lo, __u64 hi, __u64 max, __u32 rights);

/* The same window with @rights. */
int bs_narrow(int fd, __u32 rights);

int bs_set_len(int fd, __u64 len);
int bs_append(int fd, struct bslice_span src);
int bs_reserve(int fd, __u64 room);

/* Returns the number of bytes copied. */
int64_t bs_copy(int fd, __u64 offset, __u64 len, struct bslice_span src);

int bs_scan(int fd, struct bslice_span src, struct bslice_facts *facts);
int bs_string(int fd, struct bslice_span src);
int bs_clone(int fd, struct bslice_span src);
int bs_bytes(int fd, struct bslice_span src);
int bs_freeze(int fd);
int bs_freeze_or_copy(int fd, __u64 *copied);
int bs_freeze_and_claim(int fd);
int bs_reclaim(int fd);
int bs_set_name(int fd, const char *name);

/* Returns the index of the rune at @offset, and stores where that starts. */
int64_t bs_rune_index(int fd, struct bslice_span src, __u64 offset,
		      __u64 *start);

int bs_adopt(int fd, int memfd);
int bs_concat(int fd, const struct bslice_span *parts, __u64 count);
int bs_repair(int fd, struct bslice_span src);
int bs_rune_at(int fd, struct bslice_span src, __s64 index,
	       struct bslice_rune_at_args *out);
int bs_rune_slice(int fd, struct bslice_span src, __s64 start, __s64 stop,
		  __s64 step, __u32 flags);

/* Returns the number of runes stored. */
int64_t bs_decode(int fd, struct bslice_span dst, struct bslice_span src,
		  __u32 width);

int bs_encode(int fd, struct bslice_span src, __u32 width);

/* Returns the number of runes copied. */
int64_t bs_copy_runes(int fd, struct bslice_span dst, __u32 dst_width,
		      struct bslice_span src, __u32 src_width);

int bs_compare(int fd, struct bslice_span a, struct bslice_span b,
	       __s64 *order);
int bs_hash(int fd, struct bslice_span src, __u64 *hash);
int bs_make_table(int fd);

/* @id may be NULL. */
int bs_intern(int table, struct bslice_span src, __u32 flags, __u64 *id);

#endif

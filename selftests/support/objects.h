/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to make objects with known contents, and to look at what they hold. */
#ifndef SELFTESTS_OBJECTS_H
#define SELFTESTS_OBJECTS_H

#include "harness.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

/* The size of a PMD mapping. */
#define HUGE_PAGE (PAGE * PAGE / 8)
#define STRONG_SEALS (F_SEAL_WRITE | F_SEAL_SHRINK)
#define PUNCH_HOLE (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

/* Zeroed, page-aligned memory that lasts as long as the test. */
char *scratch(size_t len);

/* An address @offset past a huge page boundary, amid PROT_NONE memory. */
char *clearing(size_t size, size_t offset);

/* Fills @len bytes with @unit over and over. */
char *repeat_into(char *buf, const char *unit, size_t len);

char *repeated(const char *unit, size_t len);

/* ASCII in which every page differs, so that a misplaced one shows. */
char *pattern(size_t len);

bool filled(const char *buf, char byte, size_t len);
int slice_with_cap(const void *data, size_t len, size_t cap);
int slice_of(const void *data, size_t len);
int slice_from(const char *text);
int string_of(const void *data, size_t len);
int string_from(const char *text);

/* Closes @fd and returns @result, as in replacing(fd, bs_freeze(fd)). */
int replacing(int fd, int result);

int frozen_of(const void *data, size_t len);
int adopted_of(const void *data, size_t len);

/* Whether reading @fd gives these bytes and no more. */
bool holds(int fd, const void *data, size_t len);

#define holds_text(fd, literal) holds(fd, literal, sizeof(literal) - 1)

/* Whether @fd and @other are handles of one string. */
bool same_string(int fd, int other);

bool same_array(int fd, int other);

/* A child that holds what it inherits until it is killed. */
pid_t fork_idle(void);

/* Pins a page by leaving it in a pipe. Closing the result lets it go. */
int pin(void *page);

/* The number after the first @key in a file such as smaps, or -1. */
int64_t read_field(const char *path, const char *key);

/* The bytes that this process has in PMD mappings of files. */
int64_t huge_mapped(void);

/* The result of each lasts until its next call. */
const char *proc_path(const char *dir, int fd);
const char *link_of(int fd);

/* The file behind a mapping. The result lasts until the next call. */
const char *map_file(const char *map, size_t len);

/* Opens a descriptor again through /proc. Returns the new one or -errno. */
int reopen(int fd, int flags);

/*
 * Whether /proc gives no more than the read-only @fd has: the same handle, not for
 * writing, and nothing through its mapping. Only root may open map_files at all.
 */
bool reopens_as_it_is(int fd, const char *map, size_t len);

/* Stops a child as a debugger does. */
bool attach(pid_t child);

/* Writes a byte as a debugger does, ignoring the page's protection. */
int64_t force_write(const char *at, char byte);

/* The page faults that it takes to read a byte of each page. */
long faults_to_read(const volatile char *map, size_t len);

/* Aborts if the call fails. */
__u64 hash_of(struct bslice_span src);

/* Checks that @string has these bytes, and the facts of a scan of them. Closes it. */
void expect_true_copy(struct __test_metadata *_metadata, int string,
		      const void *data, size_t len);

#endif

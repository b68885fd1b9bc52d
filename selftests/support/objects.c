// SPDX-License-Identifier: GPL-2.0-only

#include "objects.h"

#include <sys/resource.h>

char *scratch(size_t len)
{
	return must_map(-1, len + 1, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS);
}

char *clearing(size_t size, size_t offset)
{
	char *area = must_map(-1, size + 3 * HUGE_PAGE, PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS);

	return area + HUGE_PAGE + -(uintptr_t)area % HUGE_PAGE + offset;
}

char *repeat_into(char *buf, const char *unit, size_t len)
{
	size_t done = strlen(unit) < len ? strlen(unit) : len;

	memcpy(buf, unit, done);
	for (; done < len; done *= 2)
		memcpy(buf + done, buf, done < len - done ? done : len - done);
	return buf;
}

char *repeated(const char *unit, size_t len)
{
	return repeat_into(scratch(len), unit, len);
}

char *pattern(size_t len)
{
	char *buf = repeated("abcdefghijklmnopqrstuvw", len);

	for (size_t at = 0; at + 16 < len; at += PAGE)
		buf[at + sprintf(buf + at, "%zu", at / PAGE)] = ':';
	return buf;
}

bool filled(const char *buf, char byte, size_t len)
{
	return !len || (buf[0] == byte && !memcmp(buf, buf + 1, len - 1));
}

int slice_with_cap(const void *data, size_t len, size_t cap)
{
	int fd = bs_make(dev, 0, cap);
	int err;

	if (fd < 0)
		return fd;
	err = bs_append(fd, span_mem(data, len));
	if (err)
		return replacing(fd, err);
	return fd;
}

int slice_of(const void *data, size_t len)
{
	return slice_with_cap(data, len, len);
}

int slice_from(const char *text)
{
	return slice_of(text, strlen(text));
}

int string_of(const void *data, size_t len)
{
	return bs_string(dev, span_mem(data, len));
}

int string_from(const char *text)
{
	return bs_string(dev, span_str(text));
}

int replacing(int fd, int result)
{
	close(fd);
	return result;
}

int frozen_of(const void *data, size_t len)
{
	int slice = slice_of(data, len);

	return replacing(slice, bs_freeze(slice));
}

int adopted_of(const void *data, size_t len)
{
	int memfd = sealed_memfd(data, len, STRONG_SEALS);

	return replacing(memfd, bs_adopt(dev, memfd));
}

bool holds(int fd, const void *data, size_t len)
{
	char *buf = malloc(len + 1);
	bool same = buf && pread(fd, buf, len + 1, 0) == (ssize_t)len &&
		    !memcmp(buf, data, len);

	free(buf);
	return same;
}

bool same_string(int fd, int other)
{
	return bs_info(fd).id == bs_info(other).id;
}

bool same_array(int fd, int other)
{
	__u64 id = bs_info(fd).array_id;

	return id && id == bs_info(other).array_id;
}

pid_t fork_idle(void)
{
	pid_t child = fork();

	while (!child)
		pause();
	return child;
}

int pin(void *page)
{
	struct iovec iov = { page, PAGE };
	int ends[2];

	if (pipe(ends) || vmsplice(ends[1], &iov, 1, 0) != (ssize_t)PAGE)
		return -errno;
	return replacing(ends[1], ends[0]);
}

int64_t read_field(const char *path, const char *key)
{
	char text[4096];
	const char *at;

	read_text(path, text, sizeof(text));
	at = strstr(text, key);
	return at ? strtoll(at + strlen(key), NULL, 0) : -1;
}

int64_t huge_mapped(void)
{
	const char *path = "/proc/self/smaps_rollup";

	return 1024 * (read_field(path, "FilePmdMapped:") +
		       read_field(path, "ShmemPmdMapped:"));
}

const char *proc_path(const char *dir, int fd)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/self/%s/%d", dir, fd);
	return path;
}

const char *link_of(int fd)
{
	static char text[96];
	int64_t len = readlink(proc_path("fd", fd), text, sizeof(text) - 1);

	text[MUST(sys(len))] = '\0';
	return text;
}

const char *map_file(const char *map, size_t len)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/self/map_files/%lx-%lx",
		 (unsigned long)map, (unsigned long)(map + page_round(len)));
	return path;
}

int reopen(int fd, int flags)
{
	return (int)sys(open(proc_path("fd", fd), flags));
}

bool reopens_as_it_is(int fd, const char *map, size_t len)
{
	int refusal = geteuid() ? -EPERM : -ENXIO,
	    again = MUST(reopen(fd, O_RDONLY));
	struct bslice_query_args first = bs_info(fd), second = bs_info(again);

	return !close(again) && !memcmp(&first, &second, sizeof(first)) &&
	       reopen(fd, O_RDWR) == -EACCES &&
	       reopen(fd, O_WRONLY) == -EACCES &&
	       reopen(fd, O_RDONLY | O_TRUNC) < 0 &&
	       sys(open(map_file(map, len), O_RDONLY)) == refusal &&
	       open(map_file(map, len), O_RDWR) == -1;
}

bool attach(pid_t child)
{
	return !ptrace(PTRACE_ATTACH, child, NULL, NULL) &&
	       waitpid(child, NULL, 0) == child;
}

int64_t force_write(const char *at, char byte)
{
	int mem = open("/proc/self/mem", O_RDWR);

	return replacing(mem, (int)sys(pwrite(mem, &byte, 1, (uintptr_t)at)));
}

long faults_to_read(const volatile char *map, size_t len)
{
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	for (size_t at = 0; at < len; at += PAGE)
		(void)map[at];
	getrusage(RUSAGE_SELF, &after);
	return after.ru_minflt - before.ru_minflt;
}

__u64 hash_of(struct bslice_span src)
{
	__u64 hash;

	MUST(bs_hash(dev, src, &hash));
	return hash;
}

void expect_true_copy(struct __test_metadata *_metadata, int string,
		      const void *data, size_t len)
{
	struct bslice_facts claimed = bs_facts(string), real;

	MUST(bs_scan(dev, span_mem(data, len), &real));
	expect_facts(_metadata, real, claimed);
	EXPECT_TRUE(holds(string, data, len));
	close(string);
}

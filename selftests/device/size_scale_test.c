// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sizes and counts far past the ordinary, in a cgroup with a memory cap. A soft
 * lockup or an OOM kill is a kernel report, and so fails the run.
 */
#include "pressure.h"

#include <sys/resource.h>

#define GIB ((__u64)1024 * MIB)
#define TIME_LIMIT 900

FIXTURE(scale) {
	struct limits saved;
};

FIXTURE_SETUP(scale)
{
	limits_begin(_metadata, &self->saved);
	ASSERT_EQ(0, write_text(USER_LIMIT, "6G"));
	confine(5 * GIB);
}

FIXTURE_TEARDOWN_PARENT(scale)
{
	limits_end(_metadata, &self->saved);
}

static void expect_rune(struct __test_metadata *_metadata, int string,
			__s64 index, __u64 offset, __u32 rune)
{
	struct bslice_rune_at_args found;

	ASSERT_EQ(0, bs_rune_at(dev, span_fd(string), index, &found));
	EXPECT_EQ(offset, found.offset);
	EXPECT_EQ(rune, found.rune);
}

/*
 * The text is NULs but for "é" at the start, an emoji across the 4 GiB mark, a
 * bad byte 100 bytes later and "世" at the end: 6 bytes more than runes.
 */
TEST_F_TIMEOUT(scale, array_with_over_2_to_the_32_runes, TIME_LIMIT)
{
	const __u64 mark = 4 * GIB, len = mark + 64 * MIB;
	struct bslice_facts facts = { len - 6, mark + 100, 0,
				      BSLICE_KIND_UCS4 };
	int slice = bs_make(dev, len - 3, len - 3), string;
	__u64 array_id = bs_info(slice).array_id;
	char *map = map_shared(slice, mark - PAGE, 2 * PAGE, PROT_RW);

	ASSERT_NE(NULL, map);
	memcpy(map + PAGE - 2, "😀", 4);
	ASSERT_EQ(0, munmap(map, 2 * PAGE));
	ASSERT_EQ(2, pwrite(slice, "é", 2, 0));
	ASSERT_EQ(1, bs_copy(slice, mark + 100, 1, span_str("\xff")));
	/* Growth by a quarter fits only without a copy. */
	ASSERT_EQ(0, write_text(CGROUP "memory.max", "5600M"));
	ASSERT_EQ(0, bs_append(slice, span_str("世")));
	EXPECT_EQ(array_id, bs_info(slice).array_id);
	EXPECT_EQ(len, lseek(slice, 0, SEEK_END));

	string = bs_freeze(slice);
	expect_facts(_metadata, facts, bs_facts(string));
	expect_rune(_metadata, string, mark - 3, mark - 2, 0x1F600);
	expect_rune(_metadata, string, mark + 96, mark + 100, 0xFFFD);
	expect_rune(_metadata, string, -1, len - 3, 0x4E16);
	expect_rune(_metadata, string, -(__s64)facts.runes, 0, 0xE9);
	EXPECT_TRUE(holds_text(bs_rune_slice(dev, span_fd(string), mark + 96,
					     mark + 98, 1, 0),
			       "\xff\0"));
	EXPECT_TRUE(holds_text(bs_rune_slice(dev, span_fd(string), 0, INT64_MAX,
					     facts.runes - 1, 0),
			       "é世"));
	EXPECT_TRUE(holds_text(bs_string(dev, span_part(string, len - 3, 3)),
			       "世"));

	map = must_map(string, len, PROT_READ, MAP_SHARED);
	EXPECT_EQ(0, memcmp(map + mark - 2, "😀", 4));
	EXPECT_EQ(0, memcmp(map + len - 3, "世", 3));
}

TEST_F_TIMEOUT(scale, hundred_thousand_handles, TIME_LIMIT)
{
	const int count = 100000;
	const struct rlimit room = { count + 100, count + 100 };
	const char *text = pattern(count + 8);
	int slice = slice_of(text, count + 8);
	int *fds = (int *)scratch(count * sizeof(*fds));
	int64_t handles = counter("handles");

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &room));
	for (int i = 0; i < count; i++) {
		struct bslice_span part = span_part(slice, i, 8);

		if (i % 10)
			fds[i] = bs_reslice(slice, i, i + 8, i + 8);
		else
			fds[i] = i % 20 ? bs_string(dev, part) :
					  bs_bytes(dev, part);
		ASSERT_LE(0, fds[i]);
	}
	EXPECT_EQ(handles + count, counter("handles"));
	for (int i = 0; i < count; i++)
		ASSERT_TRUE(holds(fds[i], text + i, 8));
}

/* Maps the string, checks each page, says so, and waits for the pipe's end. */
static int subscribe(int string, const char *text, size_t len, int ready,
		     int release)
{
	const char *map = map_shared(string, 0, len, PROT_READ);
	char good = map && bs_facts(string).runes == len;

	for (size_t at = 0; good && at < len; at += PAGE)
		good = !memcmp(map + at, text + at, 8);
	return write(ready, &good, 1) != 1 || read(release, &good, 1);
}

TEST_F_TIMEOUT(scale, thousand_processes_map_one_string, TIME_LIMIT)
{
	const size_t len = 4 * MIB, count = 1000;
	const char *text = pattern(len);
	int string = frozen_of(text, len), ready[2], release[2], status;
	int64_t scanned = counter("scanned"), bytes = counter("bytes");
	char good;

	ASSERT_EQ(0, pipe(ready) || pipe(release));
	for (size_t i = 0; i < count; i++)
		SPAWN(close(release[1]) ||
		      subscribe(string, text, len, ready[1], release[0]));
	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(read(ready[0], &good, 1) == 1 && good);
	EXPECT_EQ(scanned + len, counter("scanned"));
	EXPECT_EQ(bytes, counter("bytes"));
	close(release[1]);
	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(wait(&status) > 0 && !status);
}

static int64_t pages_allocated(void)
{
	return read_field("/proc/vmstat", "pgalloc_dma32") +
	       read_field("/proc/vmstat", "pgalloc_normal");
}

/* Each request is for @len bytes, which must be refused before the work. */
static void expect_refused(struct __test_metadata *_metadata, __u64 len,
			   int error)
{
	void *zeroes = must_map(-1, len, PROT_READ,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
	struct bslice_span span = span_mem(zeroes, len);
	int slice = bs_open(), memfd = memfd_create("hole", MFD_ALLOW_SEALING);
	int64_t pages = pages_allocated(), scanned = counter("scanned");

	ASSERT_LT(0, pages);
	ASSERT_EQ(0, ftruncate(memfd, (off_t)len));
	ASSERT_EQ(0, fcntl(memfd, F_ADD_SEALS, STRONG_SEALS));
	EXPECT_EQ(error, bs_make(dev, 0, len));
	EXPECT_EQ(error, bs_reserve(slice, len));
	EXPECT_EQ(error, bs_append(slice, span));
	EXPECT_EQ(error, sys(pwrite(slice, "x", 1, (off_t)len - 1)));
	EXPECT_EQ(error, bs_bytes(dev, span));
	EXPECT_EQ(error, bs_string(dev, span));
	EXPECT_EQ(error,
		  bs_concat(dev, (struct bslice_span[]){ span, span_str("x") },
			    2));
	EXPECT_EQ(error, bs_repair(dev, span));
	EXPECT_EQ(error, bs_encode(dev, span, 1));
	EXPECT_EQ(error, bs_intern(bs_make_table(dev), span, 0, NULL));
	EXPECT_EQ(error, bs_adopt(dev, memfd));
	EXPECT_GT(4 * MIB / PAGE, pages_allocated() - pages);
	EXPECT_EQ(scanned, counter("scanned"));
}

TEST_F_TIMEOUT(scale, past_a_limit_is_refused_before_any_work, TIME_LIMIT)
{
	expect_refused(_metadata, BSLICE_LEN_MAX + 1, -EFBIG);
	expect_refused(_metadata, 6 * GIB + 1, -EDQUOT);
}

static int64_t kernel_heap(void)
{
	/* The per-CPU counts behind /proc/meminfo lag otherwise. */
	write_text("/proc/sys/vm/stat_refresh", "1");
	return 1024 * (read_field("/proc/meminfo", "Slab:") +
		       read_field("/proc/meminfo", "VmallocUsed:"));
}

static struct bslice_span numbered(char *text, size_t len, int number)
{
	memcpy(text, &number, sizeof(number));
	return span_mem(text, len);
}

/* Interns a million texts of lengths from @shortest to @longest. */
static void expect_cheap(struct __test_metadata *_metadata, size_t shortest,
			 size_t longest)
{
	const __u32 flags = BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_NO_FD;
	const int count = 1000000;
	int table = bs_make_table(dev);
	int64_t heap = kernel_heap(), text_bytes = 0, charged, real;
	struct counters before = counters_now();
	char text[64] = "";

	for (int i = 0; i < count; i++) {
		size_t len = shortest + i % (longest - shortest + 1);

		ASSERT_EQ(0, bs_intern(table, numbered(text, len, i), flags,
				       NULL));
		text_bytes += (int64_t)len;
	}
	charged = counter("bytes") - before.bytes - text_bytes;
	real = kernel_heap() - heap - text_bytes;
	TH_LOG("%zu to %zu bytes: %.1f more charged, %.1f more of slab and vmalloc",
	       shortest, longest, (double)charged / count,
	       (double)real / count);
	EXPECT_GE(128 * count, charged);
	EXPECT_GE(128 * count, real);
	EXPECT_LT(0, real);
	EXPECT_EQ(count, bs_info(table).len);
	EXPECT_EQ(before.handles, counter("handles"));
	EXPECT_EQ(before.arrays, counter("arrays"));
	EXPECT_EQ(0,
		  bs_intern(table, numbered(text, shortest, 0),
			    BSLICE_INTERN_LOOKUP | BSLICE_INTERN_NO_FD, NULL));
}

TEST_F_TIMEOUT(scale, million_immortal_strings, TIME_LIMIT)
{
	expect_cheap(_metadata, 4, 64);
}

/* One byte past a power of two is where an allocator wastes the most. */
TEST_F_TIMEOUT(scale, million_immortal_strings_of_a_poor_length, TIME_LIMIT)
{
	expect_cheap(_metadata, 33, 33);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Appends against each other and against mmap, and buffers that alias. */
#include "fixture.h"

#define WRITERS 3
#define RECORDS 150
#define RECORD_MAX (64 * KIB)

/* A record is this header, and then its writer's letter up to @len. */
struct record {
	uint32_t len;
	uint16_t writer;
	uint16_t number;
};

static size_t fill_record(char *buf, struct prng *prng, int writer, int number)
{
	size_t most = prng_below(prng, 8) ? 300 : RECORD_MAX;
	struct record record = { .writer = writer, .number = number };

	record.len = sizeof(record) + prng_below(prng, most - sizeof(record));
	memset(buf, 'a' + writer, record.len);
	memcpy(buf, &record, sizeof(record));
	return record.len;
}

/* Writer 0 appends from memory, 1 uses write(2), and 2 appends a string. */
static int append_record(int slice, int writer, const char *buf, size_t len)
{
	int string;

	if (writer == 0)
		return bs_append(slice, span_mem(buf, len));
	if (writer == 1)
		return write(slice, buf, len) != (ssize_t)len;
	string = string_of(buf, len);
	return replacing(string, bs_append(slice, span_fd(string)));
}

static int write_records(int slice, int writer)
{
	struct prng prng = { writer };
	char *buf = scratch(RECORD_MAX);

	for (int number = 0; number < RECORDS; number++)
		if (append_record(slice, writer, buf,
				  fill_record(buf, &prng, writer, number)))
			return 1;
	return 0;
}

struct reader {
	size_t at;
	int seen[WRITERS];
	int total;
};

/* Whatever len covers must be whole records, each writer's in order. */
static void read_records(struct __test_metadata *_metadata,
			 struct reader *reader, int slice)
{
	size_t len = bs_info(slice).len;
	struct record record;
	char *map;

	if (len == reader->at)
		return;
	map = must_map(slice, len, PROT_READ, MAP_SHARED);
	for (; reader->at < len; reader->at += record.len, reader->total++) {
		memcpy(&record, map + reader->at, sizeof(record));
		ASSERT_GT(WRITERS, record.writer);
		ASSERT_EQ(reader->seen[record.writer]++, record.number);
		ASSERT_LE(sizeof(record), record.len);
		ASSERT_GE(len - reader->at, record.len);
		ASSERT_TRUE(filled(map + reader->at + sizeof(record),
				   'a' + record.writer,
				   record.len - sizeof(record)));
	}
	munmap(map, len);
}

/* Growth copies while the reader has a mapping, and is in place otherwise. */
TEST_F(bslice, appends_never_interleave_under_mmap)
{
	int slice = bs_open(), running = WRITERS, status;
	struct reader reader = {};

	ASSERT_EQ(0, fcntl(slice, F_SETFL, O_APPEND));
	for (int writer = 0; writer < WRITERS; writer++)
		SPAWN(write_records(slice, writer));
	while (running) {
		if (waitpid(-1, &status, WNOHANG) > 0) {
			ASSERT_EQ(0, status);
			running--;
		}
		read_records(_metadata, &reader, slice);
	}
	EXPECT_EQ(WRITERS * RECORDS, reader.total);
}

/* Taking the two slices' locks in the order of the arguments would deadlock. */
TEST_F(bslice, two_slices_append_each_other)
{
	int slices[] = { slice_from("0123456789"), slice_from("0123456789") };
	pid_t child = fork();
	int failures = 0;

	for (int i = 0; i < 1000; i++)
		failures += !!bs_append(slices[!child],
					span_part(slices[!!child], 0, 10));
	if (!child)
		_exit(!!failures);
	ASSERT_EQ(0, failures + reap(child));
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(
			holds(slices[i], repeated("0123456789", 10010), 10010));
}

#define HALF (24 * PAGE)

/* A mapping whose every access has to go through the module's fault handler. */
static char *map_absent(int slice, size_t len)
{
	char *map = must_map(slice, len, PROT_RW, MAP_SHARED);

	MUST(madvise(map, len, MADV_DONTNEED));
	return map;
}

enum way {
	APPEND,
	WRITE,
	READ,
	COPY,
	DECODE,
	COPY_RUNES,
	WAYS
};

/* Copies the first half of a slice to the second, through @map. */
static bool copy_half(enum way way, int slice, char *map)
{
	struct bslice_span from = span_mem(map, HALF);
	struct bslice_span to = span_mem(map + HALF, HALF);
	const int64_t all = HALF;

	switch (way) {
	case APPEND:
		return !bs_append(slice, from);
	case WRITE:
		return pwrite(slice, map, HALF, HALF) == all;
	case READ:
		return pread(slice, map + HALF, HALF, 0) == all;
	case COPY:
		return bs_copy(slice, HALF, HALF, from) == all;
	case DECODE:
		return bs_decode(dev, to, span_fd(slice), 1) == all;
	default:
		return bs_copy_runes(dev, span_part(slice, HALF, HALF), 1, from,
				     1) == all;
	}
}

TEST_F(bslice, buffer_maps_the_array_being_written)
{
	char *text = pattern(2 * HALF);

	memcpy(text + HALF, text, HALF);
	for (size_t i = 0; i < WAYS; i++) {
		int slice = slice_with_cap(text, HALF, 2 * HALF);

		EXPECT_TRUE(copy_half(i, slice, map_absent(slice, 2 * HALF)));
		EXPECT_EQ(0, bs_set_len(slice, 2 * HALF));
		EXPECT_TRUE(holds(slice, text, 2 * HALF))
		TH_LOG("way %zu", i);
	}
	for (size_t i = 0; i <= WRITE; i++) {
		int full = slice_of(text, HALF);

		EXPECT_TRUE(copy_half(i, full, map_absent(full, HALF)));
		EXPECT_TRUE(holds(full, text, 2 * HALF));
	}
}

/* Freeze takes the array's pages out of every mapping, this one included. */
TEST_F(bslice, arguments_lie_in_the_array_being_frozen)
{
	struct bslice_freeze_args args = { .size = sizeof(args), .copied = 7 };
	int slice = slice_with_cap(&args, sizeof(args), PAGE), string;
	struct bslice_freeze_args *private, *shared;

	shared = (void *)map_absent(slice, PAGE);
	EXPECT_EQ(-EBUSY, bs_ioctl(slice, BSLICE_IOC_FREEZE, shared));
	ASSERT_EQ(0, munmap(shared, PAGE));
	ASSERT_EQ(sizeof(args), pwrite(slice, &args, sizeof(args), 0));

	private = (void *)must_map(slice, PAGE, PROT_RW, MAP_PRIVATE);
	string = bs_ioctl(slice, BSLICE_IOC_FREEZE, private);
	EXPECT_TRUE(holds(string, &args, sizeof(args)));
	EXPECT_EQ(0, private->copied);
}

TEST_HARNESS_MAIN

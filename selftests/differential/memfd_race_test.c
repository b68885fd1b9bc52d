// SPDX-License-Identifier: GPL-2.0-only
/*
 * Several processes use one file at once. The order of their records is up to the
 * scheduler, but a slice, like a memfd, must have each record whole and once.
 */
#include <sched.h>
#include <stdatomic.h>

#include "objects.h"

#define PROCESSES 3
#define RECORDS 400 /* for each process */
#define TOTAL (PROCESSES * RECORDS)

/* Its size divides no page, so some records straddle two. */
struct record {
	uint32_t number;
	char filler[296];
};

struct tally {
	atomic_int ready;
	atomic_int seen[TOTAL];
};

typedef void job_fn(int fd, int me, struct tally *tally);

static struct record record_of(uint32_t number)
{
	struct record record = { number };

	prng_fill(&(struct prng){ number }, record.filler,
		  sizeof(record.filler));
	return record;
}

static void write_records(int fd, int me, struct tally *tally)
{
	for (int i = 0; i < RECORDS; i++) {
		struct record record = record_of(me * RECORDS + i);

		if (write(fd, &record, sizeof(record)) != sizeof(record))
			_exit(1);
	}
}

static void append_to_own_file(int fd, int me, struct tally *tally)
{
	write_records(MUST(open(proc_path("fd", fd), O_WRONLY | O_APPEND)), me,
		      tally);
}

/* The writes interleave, so each process keeps extending the file under the others. */
static void write_at_own_offsets(int fd, int me, struct tally *tally)
{
	for (int number = me; number < TOTAL; number += PROCESSES) {
		struct record record = record_of(number);

		if (pwrite(fd, &record, sizeof(record),
			   number * sizeof(record)) != sizeof(record))
			_exit(1);
	}
}

static void read_records(int fd, int me, struct tally *tally)
{
	struct record record, want;
	ssize_t got;

	while ((got = read(fd, &record, sizeof(record))) == sizeof(record)) {
		want = record_of(record.number % TOTAL);
		if (memcmp(&want, &record, sizeof(record)))
			_exit(1);
		tally->seen[record.number]++;
	}
	if (got)
		_exit(1);
}

static void run_at_once(struct __test_metadata *_metadata, job_fn *job, int fd,
			struct tally *tally)
{
	pid_t children[PROCESSES];

	tally->ready = 0;
	for (int me = 0; me < PROCESSES; me++) {
		children[me] = MUST(fork());
		if (children[me])
			continue;
		for (tally->ready++; tally->ready < PROCESSES;)
			sched_yield();
		job(fd, me, tally);
		_exit(0);
	}
	for (int me = 0; me < PROCESSES; me++)
		EXPECT_EQ(0, reap(children[me]));
}

static void expect_each_record_once(struct __test_metadata *_metadata,
				    job_fn *writer, int fd)
{
	struct tally *tally = shared_memory(sizeof(*tally));

	ASSERT_LE(0, fd);
	run_at_once(_metadata, writer, fd, tally);
	EXPECT_EQ(TOTAL * sizeof(struct record), lseek(fd, 0, SEEK_END));
	ASSERT_EQ(0, lseek(fd, 0, SEEK_SET));
	run_at_once(_metadata, read_records, fd, tally);
	for (int i = 0; i < TOTAL; i++)
		ASSERT_EQ(1, tally->seen[i]);
}

COUNTING_FIXTURE(at_once);

FIXTURE_VARIANT(at_once) {
	job_fn *writer;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(at_once, shared_position) { write_records };
FIXTURE_VARIANT_ADD(at_once, own_files) { append_to_own_file };
FIXTURE_VARIANT_ADD(at_once, own_offsets) { write_at_own_offsets };
/* clang-format on */

/* Only a memfd that was opened by path has FMODE_ATOMIC_POS on every kernel. */
TEST_F(at_once, on_a_memfd)
{
	int memfd = memfd_create("model", 0);

	expect_each_record_once(_metadata, variant->writer,
				open(proc_path("fd", memfd), O_RDWR));
}

TEST_F(at_once, on_a_slice)
{
	expect_each_record_once(_metadata, variant->writer, bs_make(dev, 0, 0));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs random operations against the module and a model of it. The environment
 * may set:
 *
 * BSLICE_FUZZ_OPS	the number of operations, in all
 * BSLICE_FUZZ_JOBS	the number of processes that share them
 * BSLICE_FUZZ_SEED	the first one's seed; the others count up from it
 * BSLICE_FUZZ_TRACE	the operation from which on to print each call
 *
 * A failure names its seed, with which one job alone repeats it.
 */
#include <inttypes.h>

#include "fixture.h"
#include "fuzz.h"

#define TIME_LIMIT (24 * 60 * 60)
#define TICKETS_MAX 8192

/* Each operation is here as many times as its weight. */
static const struct operation *tickets[TICKETS_MAX];
static size_t ticket_count;

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *value = getenv(name);

	return value ? strtoull(value, NULL, 0) : otherwise;
}

static void issue_tickets(const struct operation *operation)
{
	for (; operation->name; operation++)
		for (unsigned int i = 0; i < operation->weight; i++)
			tickets[ticket_count++] = operation;
}

/*
 * An operation that found nothing to work on does not count. With no handle at
 * all, it is the first of slice_ops, which opens the device.
 */
static void run_one(void)
{
	uint64_t verdicts = progress.verdicts;

	while (progress.verdicts == verdicts) {
		const struct operation *operation =
			draw_handle() ? tickets[below(ticket_count)] :
					slice_ops;

		progress.name = operation->name;
		if (progress.verbose)
			fprintf(stderr, "# %" PRIu64 " %s\n", progress.step,
				progress.name);
		scratch_reset();
		operation->run();
	}
}

static void run_job(uint64_t seed, uint64_t count)
{
	const struct operation *tables[] = {
		slice_ops, file_ops, map_ops, string_ops, rune_ops, process_ops
	};
	uint64_t trace = setting("BSLICE_FUZZ_TRACE", UINT64_MAX);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		issue_tickets(tables[i]);
	device = dev;
	progress.seed = seed;
	draw_seed(seed);
	for (; progress.step < count; progress.step++) {
		progress.verbose = progress.step >= trace;
		run_one();
	}
	kill_heir();
	_exit(0);
}

TEST_F_TIMEOUT(bslice, agrees_with_the_model, TIME_LIMIT)
{
	uint64_t count = setting("BSLICE_FUZZ_OPS", 12000);
	uint64_t jobs = setting("BSLICE_FUZZ_JOBS", 2);
	uint64_t seed = setting("BSLICE_FUZZ_SEED", 1);
	int status;

	ASSERT_LT(0, jobs);
	ASSERT_LE(jobs, count);
	TH_LOG("%" PRIu64 " operations, %" PRIu64 " jobs, seed %" PRIu64, count,
	       jobs, seed);
	for (uint64_t job = 0; job < jobs; job++)
		if (!fork())
			run_job(seed + job, (count + job) / jobs);
	for (uint64_t job = 0; job < jobs; job++) {
		ASSERT_LT(0, wait(&status));
		EXPECT_EQ(0, status);
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs random operations against the module and a model of it. The environment
 * may set:
 *
 * BSLICE_FUZZ_OPS	the number of operations, in all
 * BSLICE_FUZZ_JOBS	the number of processes that share them
 * BSLICE_FUZZ_SEED	the first one's seed; the others count up from it
 * BSLICE_FUZZ_TRACE	the operation from which on to print each call
 * BSLICE_FUZZ_STEPS	a sequence to repeat, as a guided job printed it
 * BSLICE_FUZZ_PRESSURE	if set, neighbours fill a cgroup meanwhile, and memory is
 *			compacted and taken offline
 *
 * Where the kernel has KCOV, the jobs with odd seeds are guided by it. The others
 * run one long sequence, which builds up more state.
 *
 * A failure names its seed, with which one job alone repeats it.
 */
#include <inttypes.h>

#include "fixture.h"
#include "fuzz.h"

#define TIME_LIMIT (24 * 60 * 60)

static int run_job(uint64_t seed, uint64_t count)
{
	uint64_t trace = env_number("BSLICE_FUZZ_TRACE", UINT64_MAX);

	device = dev;
	progress.seed = seed;
	draw_seed(seed);
	if (getenv("BSLICE_FUZZ_STEPS")) {
		progress.verbose = true;
		replay_sequence(getenv("BSLICE_FUZZ_STEPS"));
	} else if (!access("/sys/kernel/debug/kcov", R_OK | W_OK) && seed % 2) {
		run_guided(seed, count);
	}
	for (; progress.step < count && !getenv("BSLICE_FUZZ_STEPS");
	     progress.step++) {
		progress.verbose = progress.step >= trace;
		run_operation();
	}
	kill_heir();
	return 0;
}

TEST_F_TIMEOUT(bslice, agrees_with_the_model, TIME_LIMIT)
{
	uint64_t count = env_number("BSLICE_FUZZ_OPS", 12000);
	uint64_t jobs = env_number("BSLICE_FUZZ_JOBS", 2);
	uint64_t seed = env_number("BSLICE_FUZZ_SEED", 1);
	pid_t neighbours = 0;
	int status;

	ASSERT_LT(0, jobs);
	ASSERT_LE(jobs, count);
	TH_LOG("%" PRIu64 " operations, %" PRIu64 " jobs, seed %" PRIu64, count,
	       jobs, seed);
	if (getenv("BSLICE_FUZZ_PRESSURE"))
		neighbours = start_neighbours();
	for (uint64_t job = 0; job < jobs; job++)
		SPAWN(run_job(seed + job, (count + job) / jobs));
	for (uint64_t job = 0; job < jobs; job++) {
		ASSERT_LT(0, wait(&status));
		EXPECT_EQ(0, status);
	}
	if (neighbours)
		EXPECT_EQ(0, stop_neighbours(neighbours));
}

TEST_HARNESS_MAIN

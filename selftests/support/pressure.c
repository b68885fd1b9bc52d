// SPDX-License-Identifier: GPL-2.0-only
#include "pressure.h"
#include "channels.h"

#include <glob.h>

#define GREEDY_SLOTS 64

void limits_begin(struct __test_metadata *_metadata, struct limits *saved)
{
	fixture_begin(_metadata, &saved->before);
	saved->user = read_number(USER_LIMIT);
	saved->total = read_number(TOTAL_LIMIT);
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
}

void limits_end(struct __test_metadata *_metadata, const struct limits *saved)
{
	EXPECT_EQ(0, read_field(CGROUP "memory.events", "oom_kill"));
	EXPECT_EQ(0, rmdir(CGROUP));
	EXPECT_EQ(0, write_number(USER_LIMIT, saved->user));
	if (read_number(TOTAL_LIMIT) != saved->total)
		EXPECT_EQ(0, write_number(TOTAL_LIMIT, saved->total));
	expect_counters(_metadata, saved->before);
}

void confine(int64_t bytes)
{
	MUST(write_number(CGROUP "memory.max", bytes));
	MUST(write_text(CGROUP "cgroup.procs", "0"));
}

pid_t start_bystander(size_t held)
{
	volatile bool *ready = shared_memory(PAGE);
	pid_t child = MUST(sys(fork()));
	char *more;

	if (child) {
		while (!*ready)
			usleep(1000);
		return child;
	}
	MUST(sys(madvise(scratch(held), held, MADV_POPULATE_WRITE)));
	more = scratch(256 * KIB);
	for (*ready = true;; usleep(100)) {
		memset(more, 1, 256 * KIB);
		madvise(more, 256 * KIB, MADV_DONTNEED);
	}
}

pid_t start_greedy(uint64_t seed, size_t largest)
{
	struct prng prng = { seed };
	int held[GREEDY_SLOTS] = {};
	pid_t child = MUST(sys(fork()));

	while (!child) {
		int *slot = &held[prng_below(&prng, GREEDY_SLOTS)];
		size_t size = 1 + (prng_below(&prng, largest) >>
				   prng_below(&prng, 8));

		if (*slot > 0)
			close(*slot);
		*slot = size % 4 ? bs_make(dev, size, size) :
				   bs_make_channel(dev, 0, size / 2, 0);
		MUST(*slot == -ENOMEM || *slot == -EDQUOT ? 0 : *slot);
	}
	return child;
}

bool has_survived(pid_t child)
{
	MUST(sys(kill(child, SIGTERM)));
	return reap(child) == -SIGTERM;
}

void compact_all_zones(void)
{
	MUST(write_text("/proc/sys/vm/compact_memory", "1"));
}

static void interrupt(int signo)
{
}

/* A block that holds an array cannot go offline, and the attempt is given up. */
bool cycle_memory_block(void)
{
	struct sigaction action = { .sa_handler = interrupt };
	static unsigned int turn;
	const char *block;
	glob_t blocks;
	bool went;

	MUST(-glob("/sys/devices/system/memory/memory*/online", 0, NULL,
		   &blocks));
	block = blocks.gl_pathv[turn++ % blocks.gl_pathc];
	sigaction(SIGALRM, &action, NULL);
	alarm(1);
	went = !write_text(block, "0");
	alarm(0);
	if (went)
		MUST(write_text(block, "1"));
	globfree(&blocks);
	return went;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "pressure.h"
#include "channels.h"

#include <glob.h>

#define GREEDY_SLOTS 64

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

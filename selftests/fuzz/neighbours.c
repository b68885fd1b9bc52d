// SPDX-License-Identifier: GPL-2.0-only
/*
 * What goes on around the fuzzer in a soak. The greedy processes are kept to a cgroup,
 * since the model does not expect to be refused memory.
 */
#include "fuzz.h"
#include "pressure.h"

static volatile bool *stopping;

static int run_neighbours(void)
{
	int offlined = 0, survivors = 0;
	pid_t children[4];

	children[0] = start_bystander(32 * MIB);
	MUST(sys(mkdir(CGROUP, 0755)));
	confine(96 * MIB);
	children[1] = start_bystander(16 * MIB);
	children[2] = start_greedy(1, 64 * MIB);
	children[3] = start_greedy(2, 8 * MIB);
	MUST(write_text(CGROUP "../cgroup.procs", "0"));
	while (!*stopping) {
		compact_all_zones();
		offlined += cycle_memory_block();
		usleep(200000);
	}
	for (int i = 0; i < 4; i++)
		survivors += has_survived(children[i]);
	MUST(sys(rmdir(CGROUP)));
	fprintf(stderr,
		"# %d of 4 neighbours survived, %d blocks went offline\n",
		survivors, offlined);
	return survivors != 4 || !offlined;
}

/* Returns the process that runs them. */
pid_t start_neighbours(void)
{
	stopping = shared_memory(PAGE);
	return SPAWN(run_neighbours());
}

/* Returns 0 if all of them survived, and some memory went offline. */
int stop_neighbours(pid_t leader)
{
	*stopping = true;
	return reap(leader);
}

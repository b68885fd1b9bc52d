// SPDX-License-Identifier: GPL-2.0-only
/* Operations that fork other holders, and kill them. */
#include <sys/prctl.h>

#include "fuzz.h"

/* A stopped child, which holds whatever this process held at the fork. */
static struct {
	pid_t pid;
	struct holdings holdings;
} heir;

/* Returns in the parent once the child has checked its mappings and stopped. */
static pid_t fork_stopped(void)
{
	pid_t pid = judge(fork());
	int status;

	if (pid) {
		judge(waitpid(pid, &status, WUNTRACED));
		CHECK(WIFSTOPPED(status), true);
		return pid;
	}
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t i = 0; i < MAPPING_SLOTS; i++)
		if (held.mappings[i])
			verify_mapping(held.mappings[i]);
	raise(SIGSTOP);
	return 0;
}

void kill_heir(void)
{
	if (!heir.pid)
		return;
	CHECK(kill_and_reap(heir.pid), -SIGKILL);
	heir.pid = 0;
	for (size_t i = 0; i < HANDLE_SLOTS; i++)
		if (heir.holdings.handles[i])
			handle_release(heir.holdings.handles[i]);
	for (size_t i = 0; i < MAPPING_SLOTS; i++)
		if (heir.holdings.mappings[i])
			mapping_release(heir.holdings.mappings[i]);
}

static void op_fork(void)
{
	kill_heir();
	heir.pid = fork_stopped();
	if (!heir.pid)
		fail("a stopped child ran on");
	heir.holdings = held;
	for (size_t i = 0; i < HANDLE_SLOTS; i++)
		if (held.handles[i])
			held.handles[i]->processes++;
	for (size_t i = 0; i < MAPPING_SLOTS; i++)
		if (held.mappings[i])
			held.mappings[i]->processes++;
}

/* Long calls that read a shared handle, and change nothing that is shared. */
static void call_until_killed(const struct handle *handle)
{
	struct bslice_span parts[] = {
		span_fd(handle->fd),
		span_mem(from_arena(LEN_LIMIT), below(LEN_LIMIT)),
	};

	for (;;) {
		int fd = bs_bytes(device, parts[0]);

		CHECK(bs_append(fd, parts[below(2)]), 0);
		CHECK(close(fd), 0);
		CHECK(close(bs_concat(device, parts, 2)), 0);
	}
}

static void op_kill_caller(void)
{
	struct handle *handle = draw_handle();
	pid_t pid;

	if (handle->table)
		return;
	pid = fork_stopped();
	if (!pid)
		call_until_killed(handle);
	judge(kill(pid, SIGCONT));
	usleep(below(20000));
	CHECK(kill_and_reap(pid), -SIGKILL);
	verify(handle);
}

const struct operation process_ops[] = {
	{ "kill", kill_heir, 2 },
	{ "fork", op_fork, 2 },
	{ "kill_caller", op_kill_caller, 1 },
	{},
};

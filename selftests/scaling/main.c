// SPDX-License-Identifier: GPL-2.0-only
/*
 * check [PREFIX...]
 *
 * Runs the cases whose names start so, or all, and prints TAP. It needs a guest
 * from "selftests/vm/run --icount", whose clock counts instructions.
 */
#include <sys/resource.h>

#include "kselftest.h"
#include "scaling.h"

/* A LINEAR case below its least is mostly fixed cost, and so shows nothing. */
#define LINEAR_LEAST 5.0
#define LINEAR_MOST 15.0
#define FLAT_MOST 2.0

#define MAX_FDS 16384

int dev;

static struct scaling_case *cases, **last = &cases;
static uint64_t started;

void add_case(struct scaling_case *c)
{
	*last = c;
	last = &c->next;
}

void start(void)
{
	/* The clock counts the whole guest, so let the kernel's workers finish. */
	usleep(100000);
	started = now_ns();
}

/* Returns 0 if the case fails. */
static uint64_t cost(const struct scaling_case *c, size_t n)
{
	uint64_t *shared = shared_memory(sizeof(*shared));
	pid_t pid = SYS(fork());

	if (!pid) {
		dev = MUST(bs_open());
		/* Or the larger run alone would pay to grow the table. */
		SYS(dup2(dev, MAX_FDS - 1));
		c->run(n);
		*shared = started ? now_ns() - started : 0;
		_exit(0);
	}
	return reap(pid) ? 0 : *shared;
}

static void check(const struct scaling_case *c)
{
	uint64_t small = cost(c, c->n), large = cost(c, 10 * c->n);
	double least = c->flat ? 0 : LINEAR_LEAST;
	double most = c->flat ? FLAT_MOST : LINEAR_MOST;
	double ratio = small ? (double)large / small : 0;

	ksft_print_msg(
		"%llu instructions for %zu, and %.1f times that for %zu; %g to %g will do\n",
		(unsigned long long)small, c->n, ratio, 10 * c->n, least, most);
	ksft_test_result(ratio > least && ratio <= most, "%s\n", c->name);
}

static bool selected(const char *name, char **prefixes)
{
	for (char **prefix = prefixes; *prefix; prefix++)
		if (!strncmp(name, *prefix, strlen(*prefix)))
			return true;
	return !*prefixes;
}

int main(int argc, char **argv)
{
	SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FDS, MAX_FDS }));
	ksft_print_header();
	for (struct scaling_case *c = cases; c; c = c->next)
		if (selected(c->name, argv + 1))
			check(c);
	ksft_set_plan(ksft_test_num());
	ksft_exit(ksft_test_num() && !ksft_get_fail_cnt());
}

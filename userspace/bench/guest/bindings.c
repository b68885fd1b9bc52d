// SPDX-License-Identifier: MIT
/*
 * The experiments on the Python and Go packages. Each entrant is a program that
 * is given its experiment, name, size and number of messages. It makes one run
 * for each byte of its input, and prints a byte when that is over.
 */
#include <sched.h>

#include "bench.h"

static void exec_program(struct entrant *e)
{
	char *command;

	SYS(asprintf(&command, "exec %s %s '%s' %zu %d", e->program, experiment,
		     e->name, e->size, e->messages));
	SYS(dup2(e->socks[0], STDIN_FILENO));
	SYS(dup2(e->socks[0], STDOUT_FILENO));
	if (e->cpus > 1) {
		cpu_set_t all;

		memset(&all, 0xff, sizeof(all));
		SYS(sched_setaffinity(0, sizeof(all), &all));
	}
	SYS(execl("/bin/sh", "sh", "-c", command, NULL));
}

struct entrant in_python(const char *name, int messages)
{
	return (struct entrant){
		name,
		ask_for_run,
		exec_program,
		.cpus = 2,
		.messages = messages,
		.program =
			"\"$BSLICE_BUILD\"/python/python3 -B userspace/bench/python/ways.py"
	};
}

void python_pool(void)
{
	race(LIST(in_python("bslice", 1), in_python("pickle", 1),
		  in_python("shared_memory", 1)),
	     16 * MIB);
}

void python_stream(void)
{
	race(LIST(in_python("bslice", 4096), in_python("pipe", 4096)), KIB);
}

static struct entrant in_go(const char *name)
{
	return (struct entrant){
		name, ask_for_run, exec_program, .messages = 4096,
		.program = "\"$BSLICE_BUILD\"/bench/go-stream"
	};
}

void go_stream(void)
{
	/* A batch of packets needs sendmmsg(2), which package net lacks. */
	bool batched = !strcmp(experiment, "go-batch");

	race(LIST(in_go("bslice"), in_go("bslice, copied"),
		  in_go("socket, stream"), in_go("socket, stream, 1 MiB"),
		  in_go(batched ? NULL : "socket, packets, 1 MiB")),
	     KIB);
}

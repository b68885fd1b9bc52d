// SPDX-License-Identifier: MIT
/*
 * The experiments on the bindings. Each entrant is a program that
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
	struct entrant *list = LIST(in_python("bslice", 1),
				    in_python("pickle", 1),
				    in_python("shared_memory", 1));

	/* A thread of the standard Pool spins while a result waits, for a varying time. */
	list->least_rounds = 21;
	race(list, 16 * MIB);
}

void python_stream(void)
{
	race(LIST(in_python("bslice", 4096), in_python("pipe", 4096)), KIB);
}

/* Races a thin binding's @program against the same job in C. */
static void against_c(const char *program)
{
	struct entrant binding = { "bslice",	       ask_for_run,
				   exec_program,       .messages = 16384,
				   .program = program, .least_rounds = 15 };
	struct entrant c = binding;

	c.name = "c";
	c.program = "\"$BSLICE_BUILD\"/bench/c-stream";
	race(LIST(binding, c), 64);
}

void rust_stream(void)
{
	against_c("\"$BSLICE_BUILD\"/bench/rust-stream");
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

static struct entrant with_http(const char *name, int requests)
{
	struct entrant e = in_go(name);

	e.cpus = wanted_cpus;
	e.messages = requests;
	e.least_rounds = clock_is("instructions") ? 0 : 41;
	return e;
}

void go_http(void)
{
	/* The few runs that are counted must each have their share of garbage collections. */
	int many = clock_is("instructions") ? 2048 : 16;

	race(LIST(with_http("bslice", many), with_http("socket", many)), 100);
	race(LIST(with_http("bslice", 2), with_http("socket", 2)), MIB);
}

void cpp_stream(void)
{
	against_c("\"$BSLICE_BUILD\"/bench/cpp-stream");
}

static void json_rpc_at(size_t size, int messages)
{
	struct entrant ours = { "bslice",
				ask_for_run,
				exec_program,
				.cpus = 2,
				.messages = messages,
				.program = "\"$BSLICE_BUILD\"/bench/json-rpc" };
	struct entrant sleeping = ours, spinning = ours;

	sleeping.name = "socket";
	spinning.name = "spinning socket";
	race(LIST(ours, sleeping, spinning), size);
}

void json_rpc(void)
{
	json_rpc_at(200, 256);
	json_rpc_at(64 * KIB, 16);
}

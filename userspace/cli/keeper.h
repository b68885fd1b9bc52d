/* SPDX-License-Identifier: MIT */
/*
 * A sending end raises no SIGPIPE, so a command that ignores write errors would
 * outlive bslice collect. Each therefore runs under a keeper: a process that adopts
 * the command's orphans, and ends them all if collect asks or dies. A process group
 * would not do, since only one group can use the terminal.
 *
 * The keeper exits with the command's status, or dies of the command's signal.
 */
#ifndef BSLICE_CLI_KEEPER_H
#define BSLICE_CLI_KEEPER_H

#include <signal.h>

#include "cli.h"

/* End the command and all that it started. */
#define KEEPER_END SIGRTMIN
/* Exit once the command has, and leave its daemons running. */
#define KEEPER_LEAVE (SIGRTMIN + 1)

/* The time that a command has after Ctrl-C, and then after SIGTERM. */
#define INTERRUPT_SECONDS 1
#define TERMINATE_SECONDS 5

struct command {
	char **argv;
	struct bslice_receiver *receiver;
	/* Badges. Each but the first may be 0, for no such sender. */
	uint64_t output, errors;
	uint64_t gone; /* of a message to send when all its processes have ended */
	pid_t keeper;
};

void keeper_start(struct command *command, const sigset_t *mask);

/* descendants.c */
bool signal_descendants(int signo);

#endif

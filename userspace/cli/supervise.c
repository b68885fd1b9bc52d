// SPDX-License-Identifier: MIT
#include <sys/wait.h>
#include <unistd.h>

#include "supervise.h"

/* By then the keepers have killed everything, and only the output can be stuck. */
#define GIVE_UP_SECONDS (INTERRUPT_SECONDS + TERMINATE_SECONDS + 1)

static struct command *commands;
static int command_count;
static volatile sig_atomic_t ending, caught;

static void tell_keepers(int signo)
{
	for (int i = 0; i < command_count; i++)
		if (commands[i].keeper)
			kill(commands[i].keeper, signo);
}

static void set_handler(int signo, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler,
				    .sa_flags = SA_RESTART };

	sigfillset(&action.sa_mask);
	sigaction(signo, &action, NULL);
}

static void give_up(int unused)
{
	(void)unused;
	if (caught)
		die_of(caught);
	_exit(EXIT_FAILURE);
}

/* The caller goes on receiving, so that the commands can say their last words. */
void end_commands(void)
{
	if (ending)
		return;
	ending = true;
	tell_keepers(KEEPER_END);
	set_handler(SIGALRM, give_up);
	alarm(GIVE_UP_SECONDS);
}

static void on_signal(int signo)
{
	int cause = errno;

	if (!caught)
		caught = signo;
	end_commands();
	errno = cause;
}

/* One that is ignored, as under nohup, stays so. */
static void catch_signal(int signo)
{
	struct sigaction old;

	if (!sigaction(signo, NULL, &old) && old.sa_handler != SIG_IGN)
		set_handler(signo, on_signal);
}

void start_commands(struct command *list, int count)
{
	sigset_t all, mask;

	commands = list;
	command_count = count;
	/* If the caller ignores SIGCHLD, the exit statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	for (int i = 0; i < count; i++)
		keeper_start(&list[i], &mask);
	catch_signal(SIGHUP);
	catch_signal(SIGINT);
	catch_signal(SIGPIPE);
	catch_signal(SIGTERM);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* Returns the command's exit status, as a shell would give it. */
static int wait_for(struct command *command)
{
	pid_t keeper = command->keeper;
	siginfo_t info;

	/* The handlers must forget the number before another process can have it. */
	if (waitid(P_PID, keeper, &info, WEXITED | WNOWAIT))
		err(EXIT_FAILURE, "%s", command->argv[0]);
	command->keeper = 0;
	waitpid(keeper, NULL, 0);
	if (info.si_code == CLD_EXITED)
		return info.si_status;
	if (!ending)
		complain("%s: %s", command->argv[0], strsignal(info.si_status));
	return EXIT_SIGNAL_BASE + info.si_status;
}

/* Returns the status of the first that failed, unless a signal ended them. */
int wait_for_commands(void)
{
	int first_failure = 0;

	if (!ending)
		tell_keepers(KEEPER_LEAVE);
	for (int i = 0; i < command_count; i++) {
		int status = wait_for(&commands[i]);

		if (!first_failure)
			first_failure = status;
	}
	command_count = 0;
	if (caught)
		die_of(caught);
	return first_failure;
}

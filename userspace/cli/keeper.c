// SPDX-License-Identifier: MIT
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "keeper.h"

struct keeper {
	struct command *command;
	pid_t collector;
	pid_t child; /* 0 once it has exited */
	int status;
};

static void signal_at_death_of(pid_t parent, int signo)
{
	prctl(PR_SET_PDEATHSIG, signo);
	if (getppid() != parent)
		raise(signo);
}

/* Returns whether any process is left. */
static bool reap(struct keeper *keeper)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid == keeper->child) {
			keeper->child = 0;
			keeper->status = status;
		}
	}
	return !pid;
}

/* Waits for a child to exit or for the alarm, which returns false. */
static bool await_exit(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGALRM);
	return sigwaitinfo(&set, NULL) != SIGALRM;
}

/* Returns whether any process is left after @seconds. */
static bool outlast(struct keeper *keeper, unsigned int seconds)
{
	alarm(seconds);
	while (reap(keeper))
		if (!await_exit())
			return true;
	return false;
}

/* Without /proc, only the command itself can be found. */
static void signal_all(const struct keeper *keeper, int signo)
{
	if (!signal_descendants(signo) && keeper->child)
		kill(keeper->child, signo);
}

static void end_all(struct keeper *keeper)
{
	sigset_t pending;

	/* Ctrl-C has reached the command too, and SIGTERM would cut its handler short. */
	sigpending(&pending);
	if (sigismember(&pending, SIGINT) &&
	    !outlast(keeper, INTERRUPT_SECONDS))
		return;
	signal_all(keeper, SIGTERM);
	signal_all(keeper, SIGCONT);
	/* It was held so that the signal would come before any EPIPE. */
	bslice_receiver_free(keeper->command->receiver);
	if (!outlast(keeper, TERMINATE_SECONDS))
		return;
	do {
		signal_all(keeper, SIGKILL);
	} while (outlast(keeper, 1));
}

/* Said through the channel, this comes after all that the command wrote. */
static void say_gone(const struct command *command)
{
	struct bslice_sender *sender;

	if (!command->gone ||
	    bslice_sender_new(&sender, command->receiver, command->gone))
		return;
	bslice_receiver_free(command->receiver);
	bslice_sender_send(sender, bslice_span_cstr(""), 0, BSLICE_FOREVER);
	bslice_sender_free(sender);
}

static void keep(struct keeper *keeper)
{
	bool may_leave = false;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, KEEPER_END);
	sigaddset(&set, KEEPER_LEAVE);
	while (reap(keeper)) {
		int signo;

		if (may_leave && !keeper->child)
			return;
		signo = sigwaitinfo(&set, NULL);
		if (signo == KEEPER_END) {
			end_all(keeper);
			return;
		}
		may_leave |= signo == KEEPER_LEAVE;
		/* A command's "kill $PPID" is meant for collect. */
		if (signo == SIGTERM && getppid() == keeper->collector)
			kill(keeper->collector, SIGTERM);
	}
	say_gone(keeper->command);
}

static __attribute__((noreturn)) void exit_with(int status)
{
	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	/* The keeper's core must not replace the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	die_of(WTERMSIG(status));
}

static struct bslice_sender *new_sender(const struct command *command,
					uint64_t badge)
{
	struct bslice_sender *sender = NULL;

	if (badge)
		check(bslice_sender_new(&sender, command->receiver, badge),
		      command->argv[0]);
	return sender;
}

static pid_t must_fork(const struct command *command)
{
	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "%s", command->argv[0]);
	return pid;
}

static pid_t start_child(const struct command *command,
			 const struct bslice_sender *output,
			 const struct bslice_sender *errors,
			 const sigset_t *mask)
{
	pid_t keeper = getpid(), child = must_fork(command);

	if (child)
		return child;
	signal_at_death_of(keeper, SIGKILL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (dup2(bslice_sender_fd(output), STDOUT_FILENO) < 0 ||
	    (errors && dup2(bslice_sender_fd(errors), STDERR_FILENO) < 0))
		err(EXIT_FAILURE, "%s", command->argv[0]);
	exec_command(command->argv);
}

/* The caller has blocked every signal. The command gets @mask. */
void keeper_start(struct command *command, const sigset_t *mask)
{
	struct keeper keeper = { .command = command, .collector = getpid() };
	struct bslice_sender *output = new_sender(command, command->output);
	struct bslice_sender *errors = new_sender(command, command->errors);

	command->keeper = must_fork(command);
	if (!command->keeper) {
		signal_at_death_of(keeper.collector, KEEPER_END);
		prctl(PR_SET_CHILD_SUBREAPER, 1);
		keeper.child = start_child(command, output, errors, mask);
	}
	bslice_sender_free(output);
	bslice_sender_free(errors);
	if (command->keeper)
		return;
	/* Whoever reads collect's output must see its end when collect dies. */
	close(STDOUT_FILENO);
	keep(&keeper);
	exit_with(keeper.status);
}

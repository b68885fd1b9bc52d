// SPDX-License-Identifier: MIT
/* bslice collect. A command's number, from 1, is the badge of its sending end. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input.h"

#define EXIT_SIGNAL_BASE 128

struct child {
	char **argv;
	pid_t pid;
};

struct collector {
	struct bslice_receiver *receiver;
	struct child *children;
	int count;
	bool json;
};

/* Cuts @argv into commands at each "--", of which the first is at index @at. */
static void split_commands(struct collector *collector, int argc, char **argv,
			   int at)
{
	for (int i = at; i == at || i < argc;
	     i = find_separator(argc, argv, i + 1))
		if (i + 1 >= argc || !strcmp(argv[i + 1], "--"))
			usage_error("'-- COMMAND' is missing");

	collector->children = calloc(argc, sizeof(*collector->children));
	if (!collector->children)
		err(EXIT_FAILURE, "cannot list the commands");
	for (; at < argc; at = find_separator(argc, argv, at + 1)) {
		argv[at] = NULL;
		collector->children[collector->count++].argv = &argv[at + 1];
	}
}

static void start(struct collector *collector, int index)
{
	struct child *child = &collector->children[index];
	struct bslice_sender *sender;

	check(bslice_sender_new(&sender, collector->receiver, index + 1),
	      child->argv[0]);
	child->pid = fork();
	if (child->pid < 0)
		err(EXIT_FAILURE, "%s", child->argv[0]);
	if (!child->pid) {
		if (dup2(bslice_sender_fd(sender), STDOUT_FILENO) < 0)
			err(EXIT_FAILURE, "%s", child->argv[0]);
		exec_command(child->argv);
	}
	bslice_sender_free(sender);
}

static const char *sender_name(const struct collector *collector,
			       const struct bslice_message *message)
{
	return collector->children[message->badge - 1].argv[0];
}

static void print_message(const struct collector *collector,
			  const struct bslice_message *message)
{
	const char *name = sender_name(collector, message);
	uint64_t badge = message->badge, tag = message->tag;
	bool json = collector->json;

	if (json) {
		printf("{\"sender\": %" PRIu64 ", \"command\": ", badge);
		print_quoted(name, strlen(name), true);
		printf(", \"tag\": %" PRIu64 ", ", tag);
	} else {
		printf("%" PRIu64 " %s: ", badge, name);
		if (tag)
			printf("tag %" PRIu64 ", ", tag);
	}
	print_facts(message->len, &message->facts, json);
	fputs(json ? ", \"text\": " : ": ", stdout);
	print_quoted(message->ptr, message->len, json);
	puts(json ? "}" : "");
}

/* Prints messages until every sender is closed. Returns false if one was lost. */
static bool print_messages(struct collector *collector)
{
	struct bslice_receiver *receiver = collector->receiver;
	bool complete = true;

	for (;;) {
		struct bslice_message message = {};
		int err = bslice_receiver_recv(receiver, &message, 0);

		if (err == -EAGAIN) {
			fflush(stdout);
			err = bslice_receiver_recv(receiver, &message,
						   BSLICE_FOREVER);
		}
		if (err == -EPIPE)
			return complete;
		if (err == -EINTR)
			continue;
		if (!err) {
			print_message(collector, &message);
		} else if (message.badge) {
			complain("%s: dropped a message: %s",
				 sender_name(collector, &message),
				 bslice_strerror(err));
			complete = false;
		} else {
			check(err, "cannot receive");
		}
		bslice_receiver_release(receiver, &message);
	}
}

/* Returns the command's exit status, as a shell would give it. */
static int wait_for(const struct child *child)
{
	int status;

	if (waitpid(child->pid, &status, 0) < 0)
		err(EXIT_FAILURE, "%s", child->argv[0]);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	complain("%s: %s", child->argv[0], strsignal(WTERMSIG(status)));
	return EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static int collect(struct collector *collector)
{
	int first_failure = 0;
	bool complete;

	/* If the caller ignores SIGCHLD, the exit statuses would be lost. */
	signal(SIGCHLD, SIG_DFL);
	for (int i = 0; i < collector->count; i++)
		start(collector, i);
	complete = print_messages(collector);
	fflush(stdout);
	for (int i = 0; i < collector->count; i++) {
		int status = wait_for(&collector->children[i]);

		if (!first_failure)
			first_failure = status;
	}
	if (first_failure)
		return first_failure;
	return complete ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_collect(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "valid-only", no_argument, NULL, 'v' },
		{ "max-len", required_argument, NULL, 'm' },
		{ "name", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int own = find_separator(argc, argv, 1), option, status;
	struct collector collector = {};
	const char *name = NULL;
	unsigned int flags = 0;
	size_t max_len = 0;

	while ((option = next_option(own, argv, options)) != -1) {
		if (option == 'j')
			collector.json = true;
		if (option == 'v')
			flags = BSLICE_CHANNEL_VALID_ONLY;
		if (option == 'n')
			name = parse_name(optarg);
		if (option == 'm')
			max_len = MIN(parse_size(optarg), BSLICE_LEN_MAX);
		if (option == 'm' && !max_len)
			usage_error("--max-len cannot be zero");
	}
	if (own < argc)
		no_more_operands(own, argv);
	split_commands(&collector, argc, argv, own);

	need_device();
	check(bslice_receiver_new(&collector.receiver, 0, max_len, flags),
	      "cannot make a channel");
	if (name)
		check(bslice_fd_set_name(bslice_receiver_fd(collector.receiver),
					 name),
		      name);
	status = collect(&collector);
	bslice_receiver_free(collector.receiver);
	free(collector.children);
	return status;
}

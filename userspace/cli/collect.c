// SPDX-License-Identifier: MIT
/* bslice collect. */
#include "input.h"
#include "record.h"
#include "supervise.h"

/*
 * The badges count from 1: first each command's standard output, then each one's
 * standard error, and then each keeper's word that its command is gone.
 */
struct collector {
	struct record_options options;
	size_t max_len;
	const char *name;
	struct bslice_receiver *receiver;
	struct command *commands;
	int count;
	struct source *sources; /* two for each command, in the order of badges */
};

static void *must_calloc(size_t count, size_t size)
{
	void *array = calloc(count, size);

	if (!array)
		err(EXIT_FAILURE, "cannot list the commands");
	return array;
}

/* Cuts @argv into commands at each "--", of which the first is at index @at. */
static void split_commands(struct collector *collector, int argc, char **argv,
			   int at)
{
	for (int i = at; i == at || i < argc;
	     i = find_separator(argc, argv, i + 1))
		if (i + 1 >= argc || !strcmp(argv[i + 1], "--"))
			usage_error("'-- COMMAND' is missing");

	collector->commands = must_calloc(argc, sizeof(*collector->commands));
	do {
		argv[at] = NULL;
		collector->commands[collector->count++].argv = &argv[at + 1];
		at = find_separator(argc, argv, at + 1);
	} while (at < argc);
}

static void make_channel(struct collector *collector)
{
	const struct record_options *options = &collector->options;
	/* The module judges each write alone, so it would refuse half a rune. */
	unsigned int flags = options->valid_only && options->writes ?
				     BSLICE_CHANNEL_VALID_ONLY :
				     0;

	need_device();
	check(bslice_receiver_new(&collector->receiver, 0, collector->max_len,
				  flags),
	      "cannot make a channel");
	if (collector->name)
		check(bslice_fd_set_name(bslice_receiver_fd(collector->receiver),
					 collector->name),
		      collector->name);
}

static void make_sources(struct collector *collector)
{
	const struct record_options *options = &collector->options;
	size_t count = collector->count;

	collector->sources = must_calloc(count, 2 * sizeof(struct source));
	for (size_t i = 0; i < count; i++) {
		struct command *command = &collector->commands[i];
		struct source source = { .options = options,
					 .name = command->argv[0],
					 .number = (int)i + 1 };

		command->receiver = collector->receiver;
		command->output = i + 1;
		command->errors = options->errors ? count + i + 1 : 0;
		command->gone = options->lines ? 2 * count + i + 1 : 0;
		collector->sources[i] = source;
		source.is_errors = true;
		collector->sources[count + i] = source;
	}
}

static void take_message(struct collector *collector,
			 const struct bslice_message *message)
{
	size_t index = message->badge - 1, count = collector->count;

	if (index < 2 * count) {
		source_add(&collector->sources[index], message);
	} else {
		source_end(&collector->sources[index - 2 * count]);
		source_end(&collector->sources[index - count]);
	}
}

static void flush_or_end(void)
{
	fflush(stdout);
	if (output_failed())
		end_commands();
}

/* Prints messages until every sender is closed. Returns false if one was lost. */
static bool print_messages(struct collector *collector)
{
	struct bslice_receiver *receiver = collector->receiver;
	bool complete = true;

	for (;;) {
		struct bslice_message message = {};
		int err = bslice_receiver_recv(receiver, &message, 0);

		if (err == -EAGAIN || output_failed())
			flush_or_end();
		if (err == -EAGAIN)
			err = bslice_receiver_recv(receiver, &message,
						   BSLICE_FOREVER);
		if (err == -EPIPE)
			return complete;
		if (err == -EINTR)
			continue;
		if (err && !message.badge)
			check(err, "cannot receive");
		if (err) {
			complain("%s: dropped a message: %s",
				 collector->sources[message.badge - 1].name,
				 bslice_strerror(err));
			complete = false;
		} else if (!output_failed()) {
			take_message(collector, &message);
		}
		bslice_receiver_release(receiver, &message);
	}
}

static int collect(struct collector *collector)
{
	bool complete;
	int status;

	start_commands(collector->commands, collector->count);
	outlive_output();
	complete = print_messages(collector);
	for (int i = 0; i < 2 * collector->count; i++) {
		source_end(&collector->sources[i]);
		report_dropped(&collector->sources[i]);
		complete &= !collector->sources[i].dropped;
	}
	flush_or_end();
	status = wait_for_commands();
	if (output_failed())
		die("write error: %s", strerror(output_failed()));
	return status || complete ? status : EXIT_FAILURE;
}

static void parse_options(struct collector *collector, int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "raw", no_argument, NULL, 'r' },
		{ "lines", no_argument, NULL, 'l' },
		{ "writes", no_argument, NULL, 'w' },
		{ "stderr", no_argument, NULL, 'e' },
		{ "valid-only", no_argument, NULL, 'v' },
		{ "max-len", required_argument, NULL, 'm' },
		{ "name", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct record_options *chosen = &collector->options;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		chosen->json |= option == 'j';
		chosen->raw |= option == 'r';
		chosen->lines |= option == 'l';
		chosen->writes |= option == 'w';
		chosen->errors |= option == 'e';
		chosen->valid_only |= option == 'v';
		if (option == 'n')
			collector->name = parse_name(optarg);
		if (option == 'm')
			collector->max_len = MIN(parse_size(optarg),
						 BSLICE_LEN_MAX);
		if (option == 'm' && !collector->max_len)
			usage_error("--max-len cannot be zero");
	}
	if (chosen->json && chosen->raw)
		usage_error("choose one of --json and --raw");
	if (chosen->lines && chosen->writes)
		usage_error("choose one of --lines and --writes");
}

int cmd_collect(int argc, char **argv)
{
	int own = find_separator(argc, argv, 1), status;
	struct collector collector = {};

	parse_options(&collector, own, argv);
	if (own < argc)
		no_more_operands(own, argv);
	split_commands(&collector, argc, argv, own);

	make_channel(&collector);
	make_sources(&collector);
	status = collect(&collector);
	bslice_receiver_free(collector.receiver);
	free(collector.sources);
	free(collector.commands);
	return status;
}

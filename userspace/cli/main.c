// SPDX-License-Identifier: MIT
/* bslice(1): choosing the command. */
#include <fcntl.h>
#include <unistd.h>

#include "cli.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "cat", cmd_cat },	    { "convert", cmd_convert },
	{ "count", cmd_count },	    { "exec", cmd_exec },
	{ "list", cmd_list },	    { "recv", cmd_recv },
	{ "repair", cmd_repair },   { "runes", cmd_runes },
	{ "send", cmd_send },	    { "slice", cmd_slice },
	{ "stats", cmd_stats },	    { "collect", cmd_collect },
	{ "connect", cmd_connect },
};

static bool is_option(const char *arg, const char *brief, const char *full)
{
	return !strcmp(arg, brief) || !strcmp(arg, full);
}

static int run(int argc, char **argv)
{
	if (argc < 1)
		usage_error("no command given");
	if (is_option(argv[0], "-h", "--help")) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (is_option(argv[0], "-V", "--version")) {
		printf("bslice %s\n", bslice_version());
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[0], commands[i].name)) {
			command_name = commands[i].name;
			return commands[i].run(argc, argv);
		}
	}
	usage_error("unknown %s '%s'", argv[0][0] == '-' ? "option" : "command",
		    argv[0]);
}

/*
 * If a standard stream is closed, a new handle would get its number and be read
 * or written by mistake. An O_PATH descriptor holds the number, and gives EBADF.
 */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			err(EXIT_FAILURE, "descriptor %d is closed", fd);
}

int main(int argc, char **argv)
{
	fill_closed_streams();
	open_output();
	return run(argc - 1, argv + 1);
}

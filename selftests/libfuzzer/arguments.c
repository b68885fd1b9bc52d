// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fuzzes the command lines of bslice. The input is a byte that picks the command,
 * and then its arguments, separated by NULs. The linker redirects the first call
 * with which each command acts, so a run ends as soon as its parsing does.
 */
#include <assert.h>
#include <setjmp.h>

#include "cli.h"

#define MAX_ARGS 16

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "cat", cmd_cat },	    { "collect", cmd_collect },
	{ "convert", cmd_convert }, { "count", cmd_count },
	{ "exec", cmd_exec },	    { "list", cmd_list },
	{ "recv", cmd_recv },	    { "repair", cmd_repair },
	{ "runes", cmd_runes },	    { "send", cmd_send },
	{ "slice", cmd_slice },	    { "stats", cmd_stats },
	{ "connect", cmd_connect },
};

static jmp_buf parsed;
/* What collect allocates before it acts. */
static void *allocation;

#define ENDS_THE_RUN(function)       \
	void __wrap_##function(void) \
	{                            \
		longjmp(parsed, 1);  \
	}

ENDS_THE_RUN(input_open)
ENDS_THE_RUN(need_device)
ENDS_THE_RUN(socket)
ENDS_THE_RUN(sigaction)
ENDS_THE_RUN(opendir)
ENDS_THE_RUN(access)

void __wrap_exit(int status)
{
	assert(status == EXIT_SUCCESS || status == EXIT_USAGE);
	longjmp(parsed, 1);
}

void *__wrap_calloc(size_t count, size_t size)
{
	allocation = malloc(count * size);
	return memset(allocation, 0, count * size);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	char *owned[MAX_ARGS], *argv[MAX_ARGS + 1] = {};
	size_t which;
	int argc = 0;

	if (!size)
		return 0;
	which = (uint8_t)data[0] % ARRAY_SIZE(commands);
	command_name = commands[which].name;
	/* Each has its own allocation, so that ASan sees a read past its end. */
	owned[argc++] = strdup(command_name);
	for (size_t at = 1; at < size && argc < MAX_ARGS; argc++) {
		owned[argc] = strndup(data + at, size - at);
		at += strlen(owned[argc]) + 1;
	}
	memcpy(argv, owned, argc * sizeof(*argv));

	optind = 0;
	if (!setjmp(parsed)) {
		commands[which].run(argc, argv);
		assert(!"the command returned without acting");
	}
	free(allocation);
	allocation = NULL;
	while (argc)
		free(owned[--argc]);
	return 0;
}

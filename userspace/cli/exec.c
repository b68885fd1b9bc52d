// SPDX-License-Identifier: MIT
/* bslice exec. */
#include <unistd.h>

#include "input.h"

#define STRING_FD 3
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct window {
	bool given, to_end;
	uint64_t lo, hi;
};

static struct window parse_window(char *spec)
{
	struct window window = { .given = true };
	char *hi = strchr(spec, ':');

	if (!hi)
		usage_error("'%s' is not of the form LO:HI", spec);
	*hi++ = '\0';
	window.lo = *spec ? parse_number(spec, "LO") : 0;
	window.to_end = !*hi;
	window.hi = *hi ? parse_number(hi, "HI") : UINT64_MAX;
	if (window.lo > window.hi)
		usage_error("the window %s:%s ends before it starts", spec, hi);
	return window;
}

/* Reads no more than the window, and the start of the page in which it begins. */
static void load_window(struct input *in, struct bslice_buf *text,
			struct window window)
{
	uint64_t skipped = window.lo - window.lo % getpagesize();

	input_skip(in, skipped);
	input_load(in, text, window.hi - skipped);
	if (in->done < (window.to_end ? window.lo : window.hi))
		die("%s: the window lies outside its %" PRIu64 " bytes",
		    in->name, in->done);
	check(bslice_buf_window(text, text, window.lo - skipped, text->len, 0),
	      in->name);
}

/* Returns an inheritable descriptor of the file, or of a window of it. */
static int share_file(const char *path, struct window window, const char *name)
{
	struct bslice_buf text = {};
	struct input in;
	int fd;

	if (input_open(&in, path))
		exit(EXIT_FAILURE);
	if (window.given)
		load_window(&in, &text, window);
	else
		input_load(&in, &text, UINT64_MAX);
	input_close(&in);
	if (name)
		check(bslice_buf_set_name(&text, name), name);
	fd = bslice_buf_share(&text, text.rights, BSLICE_INHERIT);
	check(fd, in.name);
	bslice_buf_close(&text);
	return fd;
}

void exec_command(char **argv)
{
	execvp(argv[0], argv);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s", argv[0]);
}

int cmd_exec(int argc, char **argv)
{
	static const struct option options[] = {
		{ "window", required_argument, NULL, 'w' },
		{ "name", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int own = find_separator(argc, argv, 1), option, fd;
	const char *path, *name = NULL;
	struct window window = {};

	while ((option = next_option(own, argv, options)) != -1) {
		if (option == 'w')
			window = parse_window(optarg);
		else
			name = parse_name(optarg);
	}
	path = operand(own, argv, "FILE");
	if (own + 1 >= argc)
		usage_error("'-- COMMAND' is missing");
	no_more_operands(own, argv);

	fd = share_file(path, window, name);
	bslice_fini();
	if (fd != STRING_FD && (dup2(fd, STRING_FD) < 0 || close(fd)))
		err(EXIT_FAILURE, "descriptor %d", STRING_FD);
	exec_command(&argv[own + 1]);
}

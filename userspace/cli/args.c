// SPDX-License-Identifier: MIT
/* Reading the command line, and explaining it. */
#include <ctype.h>
#include <stdarg.h>

#include "cli.h"

#define HEADING "== "

const char *command_name;

static const char *synopsis(const char *line)
{
	return strncmp(line, HEADING, strlen(HEADING)) ? NULL :
							 line + strlen(HEADING);
}

static size_t find_section(const char *name)
{
	for (size_t i = 0; name && help_lines[i]; i++) {
		const char *words = synopsis(help_lines[i]);

		if (words && !strncmp(words, name, strlen(name)))
			return i;
	}
	return 0;
}

static void list_commands(size_t from)
{
	puts("\nCommands:");
	for (size_t i = from; help_lines[i]; i++) {
		const char *words = synopsis(help_lines[i]);

		if (words)
			printf("  %-8.*s %s\n", (int)strcspn(words, " "), words,
			       help_lines[i + 1]);
	}
}

void print_help(void)
{
	size_t i = find_section(command_name);
	const char *summary = help_lines[i + 1];

	printf("Usage: bslice %s\n%c%s.\n", synopsis(help_lines[i]),
	       toupper(summary[0]), summary + 1);
	for (i += 2; help_lines[i] && !synopsis(help_lines[i]); i++)
		puts(help_lines[i]);
	if (!command_name)
		list_commands(i);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fprintf(stderr, "Usage: bslice %s\nTry 'bslice %s%s--help'.\n",
		synopsis(help_lines[find_section(command_name)]),
		command_name ? command_name : "", command_name ? " " : "");
	exit(EXIT_USAGE);
}

/* After a bad letter in a group such as -xy, @arg is the previous argument. */
static void refuse_option(const char *arg, const struct option *options)
{
	if (!optopt)
		usage_error("unknown option '%s'", arg);
	for (; options->name; options++)
		if (options->val == optopt && !options->has_arg &&
		    !strncmp(arg, "--", 2) && strchr(arg, '='))
			usage_error("--%s takes no value", options->name);
	usage_error("unknown option '-%c'", optopt);
}

/* Like getopt_long(), but exits after --help or a mistake. */
int next_option(int argc, char **argv, const struct option *options)
{
	int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (option == '?')
		refuse_option(argv[optind - 1], options);
	if (option != 'h')
		return option;
	print_help();
	exit(EXIT_SUCCESS);
}

void no_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	next_option(argc, argv, options);
}

/* For a command whose only option is --@name. Returns whether it was given. */
bool flag_option(int argc, char **argv, const char *name)
{
	const struct option options[] = {
		{ name, no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool given = false;

	while (next_option(argc, argv, options) != -1)
		given = true;
	return given;
}

const char *operand(int argc, char **argv, const char *name)
{
	if (optind >= argc)
		usage_error("%s is missing", name);
	return argv[optind++];
}

void no_more_operands(int argc, char **argv)
{
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
}

const char *last_operand(int argc, char **argv, const char *otherwise)
{
	const char *arg = optind < argc ? argv[optind++] : otherwise;

	no_more_operands(argc, argv);
	return arg;
}

/* The index of the first "--" at or after @from, or @argc. */
int find_separator(int argc, char **argv, int from)
{
	while (from < argc && strcmp(argv[from], "--") != 0)
		from++;
	return from;
}

/* A number too large for the result gives UINT64_MAX. */
uint64_t parse_number(const char *text, const char *name)
{
	if (!*text || text[strspn(text, "0123456789")])
		usage_error("%s must be a whole number, not '%s'", name, text);
	return strtoull(text, NULL, 10);
}

size_t parse_size(const char *text)
{
	uint64_t size = parse_number(text, "BYTES");

	return MIN(size, SIZE_MAX);
}

/* The module checks too, but only after the input has been consumed. */
const char *parse_name(const char *text)
{
	size_t len = 0;

	while (isgraph((uint8_t)text[len]) && text[len] != '/')
		len++;
	if (!len || len > BSLICE_NAME_MAX || text[len])
		usage_error(
			"NAME must be 1 to %d ASCII characters with no space or slash, not '%s'",
			BSLICE_NAME_MAX, text);
	return text;
}

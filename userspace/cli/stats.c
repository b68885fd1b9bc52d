// SPDX-License-Identifier: MIT
/* bslice stats. */
#include <unistd.h>

#include "cli.h"

#define COUNTERS "/sys/class/misc/bslice/"
#define PARAMETERS "/sys/module/bslice/parameters/"
#define USERS "/proc/driver/bslice"
#define LINE "%-11s %s\n"

/* Scripts may count on the order, so new ones go at the end. */
static const struct stat_file {
	const char *path;
	bool is_text;
} files[] = {
	{ COUNTERS "arrays", false },	     { COUNTERS "handles", false },
	{ COUNTERS "strings", false },	     { COUNTERS "bytes", false },
	{ COUNTERS "scanned", false },	     { PARAMETERS "user_limit", false },
	{ PARAMETERS "simd", true },	     { COUNTERS "channels", false },
	{ PARAMETERS "total_limit", false },
};

/* Returns NULL for a file that only root may read, or that an old module lacks. */
static FILE *open_stat(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file && errno != EACCES && errno != ENOENT)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static void read_value(const char *path, char *value, int size)
{
	FILE *file = open_stat(path);

	if (!file)
		return;
	if (!fgets(value, size, file))
		err(EXIT_FAILURE, "%s", path);
	value[strcspn(value, "\n")] = '\0';
	fclose(file);
}

static void print_users(bool json)
{
	char uid[16], bytes[32], key[32];
	FILE *file = open_stat(USERS);
	const char *comma = "";

	if (!file)
		return;
	if (json)
		fputs(", \"users\": [", stdout);
	while (fscanf(file, " %15[0-9] %31[0-9]", uid, bytes) == 2) {
		snprintf(key, sizeof(key), "uid:%s", uid);
		if (json)
			printf("%s{\"uid\": %s, \"bytes\": %s}", comma, uid,
			       bytes);
		else
			printf(LINE, key, bytes);
		comma = ", ";
	}
	if (json)
		putchar(']');
	fclose(file);
}

int cmd_stats(int argc, char **argv)
{
	bool json = flag_option(argc, argv, "json");
	char values[ARRAY_SIZE(files)][32] = {};

	no_more_operands(argc, argv);
	if (access(files[0].path, R_OK)) {
		if (errno != ENOENT)
			err(EXIT_FAILURE, "%s", files[0].path);
		die("there is no %s: load the module with 'sudo modprobe bslice'",
		    files[0].path);
	}
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		read_value(files[i].path, values[i], sizeof(values[i]));

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const char *quote = files[i].is_text ? "\"" : "";
		const char *key = basename(files[i].path);

		if (!*values[i])
			continue;
		if (json)
			printf("%s\"%s\": %s%s%s", i ? ", " : "{", key, quote,
			       values[i], quote);
		else
			printf(LINE, key, values[i]);
	}
	print_users(json);
	if (json)
		puts("}");
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: MIT
/* bslice list: what /proc says. Processes may exit while they are being read. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli.h"

#define ROW "%7s %5s %-8s %-16s %11s %11s %8s %11s %8s "
#define ROW_END "%-15s %-12s %s\n"

enum column {
	TYPE,
	RIGHTS,
	LEN,
	CAP,
	ARRAY,
	OFFSET,
	ID,
	NAME,
	BADGE,
	SENDERS,
	COLUMNS
};

/* A channel's keys come last in fdinfo, and so replace its len and cap of 0. */
static const struct fdinfo_key {
	const char *key;
	enum column column;
} fdinfo_keys[] = {
	{ "type", TYPE },    { "rights", RIGHTS }, { "len", LEN },
	{ "cap", CAP },	     { "array", ARRAY },   { "offset", OFFSET },
	{ "id", ID },	     { "name", NAME },	   { "queued", LEN },
	{ "capacity", CAP }, { "badge", BADGE },   { "senders", SENDERS },
};

struct process {
	const char *pid;
	int dir;
	char name[32];
};

struct row {
	char cell[COLUMNS][BSLICE_NAME_MAX + 1];
};

/* The columns after COMMAND are left out where they do not apply. */
static void print_row_end(const struct process *process, const struct row *row)
{
	const char *name = row->cell[NAME];
	char channel[48];

	if (row->cell[BADGE][0] && strcmp(row->cell[TYPE], "receiver") != 0) {
		snprintf(channel, sizeof(channel), "badge=%s",
			 row->cell[BADGE]);
	} else if (row->cell[SENDERS][0]) {
		snprintf(channel, sizeof(channel), "senders=%s",
			 row->cell[SENDERS]);
	} else {
		printf("%-*s%s\n", *name ? 16 : 0, process->name, name);
		return;
	}
	printf(ROW_END, process->name, *name ? name : "-", channel);
}

static void print_row(const struct process *process, const char *fd,
		      struct row *row)
{
	for (int i = 0; i <= ID; i++)
		if (!row->cell[i][0])
			row->cell[i][0] = '-';
	printf(ROW, process->pid, fd, row->cell[TYPE], row->cell[RIGHTS],
	       row->cell[LEN], row->cell[CAP], row->cell[ARRAY],
	       row->cell[OFFSET], row->cell[ID]);
	print_row_end(process, row);
}

static FILE *open_in(const struct process *process, const char *path)
{
	int fd = openat(process->dir, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

/* A process chooses its own name, so keep control codes in it off the terminal. */
static void read_name(struct process *process)
{
	FILE *file = open_in(process, "comm");

	if (!file)
		return;
	if (fgets(process->name, sizeof(process->name), file))
		process->name[strcspn(process->name, "\n")] = '\0';
	for (char *c = process->name; *c; c++)
		if (!isprint((uint8_t)*c))
			*c = '?';
	fclose(file);
}

static void list_descriptor(const struct process *process, const char *fd)
{
	char path[PATH_MAX], line[128], key[16], value[32];
	struct row row = {};
	FILE *file;

	snprintf(path, sizeof(path), "fdinfo/%s", fd);
	file = open_in(process, path);
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "bslice-%15[^:]: %31[^\n]", key, value) != 2)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(fdinfo_keys); i++)
			if (!strcmp(key, fdinfo_keys[i].key))
				memcpy(row.cell[fdinfo_keys[i].column], value,
				       strlen(value) + 1);
	}
	fclose(file);
	if (row.cell[TYPE][0])
		print_row(process, fd, &row);
}

static void list_mapping(const struct process *process, const char *line)
{
	uint64_t start, end;
	struct row row = {};
	char name[64];
	const char *type;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %31s %63s",
		   &start, &end, row.cell[RIGHTS], row.cell[ARRAY], name) != 5)
		return;
	type = name + (name[0] == '/');
	if (sscanf(type, "bslice:%31[^:]:%31s", row.cell[TYPE],
		   row.cell[NAME]) < 1)
		return;
	snprintf(row.cell[LEN], sizeof(row.cell[LEN]), "%" PRIu64, end - start);
	print_row(process, "map", &row);
}

static void list_mappings(const struct process *process)
{
	FILE *file = open_in(process, "maps");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		list_mapping(process, line);
	free(line);
	fclose(file);
}

/* Returns the next entry that is a number; /proc gives them in order. */
static const char *next_number(DIR *dir)
{
	const struct dirent *entry;

	do {
		entry = readdir(dir);
	} while (entry && !isdigit((uint8_t)entry->d_name[0]));
	return entry ? entry->d_name : NULL;
}

static void print_heading(void)
{
	printf(ROW, "PID", "FD", "TYPE", "RIGHTS", "LEN", "CAP", "ARRAY",
	       "OFFSET", "ID");
	printf(ROW_END, "COMMAND", "NAME", "CHANNEL");
}

/* Returns 0 or an errno. */
static int list_process(const char *pid, bool heading)
{
	struct process process = { .pid = pid };
	char path[PATH_MAX];
	const char *fd;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	fds = opendir(path);
	if (!fds)
		return errno == ENOENT ? ESRCH : errno;
	if (heading)
		print_heading();
	process.dir = openat(dirfd(fds), "..", O_PATH | O_CLOEXEC);
	if (process.dir >= 0) {
		read_name(&process);
		while ((fd = next_number(fds)))
			list_descriptor(&process, fd);
		list_mappings(&process);
		close(process.dir);
	}
	closedir(fds);
	return 0;
}

int cmd_list(int argc, char **argv)
{
	const char *pid;
	DIR *proc;

	no_options(argc, argv);
	pid = last_operand(argc, argv, NULL);
	if (pid) {
		parse_number(pid, "PID");
		errno = list_process(pid, true);
		if (errno)
			err(EXIT_FAILURE, "process %s", pid);
		return EXIT_SUCCESS;
	}

	proc = opendir("/proc");
	if (!proc)
		err(EXIT_FAILURE, "/proc");
	print_heading();
	while ((pid = next_number(proc)))
		list_process(pid, false);
	closedir(proc);
	return EXIT_SUCCESS;
}

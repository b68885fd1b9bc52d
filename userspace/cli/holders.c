// SPDX-License-Identifier: MIT
/* Finding descriptors and mappings in /proc. Processes may exit while they are read. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "holders.h"

const char *const key_names[KEYS] = {
	[KEY_TYPE] = "type",
	[KEY_NAME] = "name",
	[KEY_RIGHTS] = "rights",
	[KEY_STATE] = "state",
	[KEY_LEN] = "len",
	[KEY_CAP] = "cap",
	[KEY_ARRAY] = "array",
	[KEY_OFFSET] = "offset",
	[KEY_ID] = "id",
	[KEY_RUNES] = "runes",
	[KEY_VALID] = "valid",
	[KEY_CAPACITY] = "capacity",
	[KEY_BADGE] = "badge",
	[KEY_SENDERS] = "senders",
	[KEY_LANES] = "lanes",
	[KEY_LANE] = "lane",
	[KEY_MESSAGES] = "messages",
	[KEY_BYTES] = "bytes",
	[KEY_QUEUED] = "queued",
	[KEY_HELD] = "held",
	[KEY_WAITS] = "waits",
	[KEY_WAITING] = "waiting",
};

struct process {
	struct holders *found;
	int pid, dir;
	char name[32];
};

static void add(const struct process *process, struct holder *holder)
{
	struct holders *found = process->found;

	if (found->count == found->cap) {
		found->cap = MAX(2 * found->cap, 64);
		found->all = reallocarray(found->all, found->cap,
					  sizeof(*holder));
		if (!found->all)
			err(EXIT_FAILURE, "list");
	}
	holder->pid = process->pid;
	memcpy(holder->command, process->name, sizeof(holder->command));
	found->all[found->count++] = *holder;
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

static void read_key(struct holder *holder, const char *line)
{
	char name[16], value[BSLICE_NAME_MAX + 1];

	if (sscanf(line, "bslice-%15[^:]: %31[^\n]", name, value) != 2)
		return;
	for (int key = 0; key < KEYS; key++) {
		if (strcmp(name, key_names[key]) != 0)
			continue;
		holder->keys |= 1U << key;
		if (key < KEY_LEN)
			memcpy(holder->word[key], value, strlen(value) + 1);
		else
			holder->number[key] = strtoull(value, NULL, 10);
	}
}

static void read_descriptor(const struct process *process, const char *fd)
{
	struct holder holder = { .fd = (int)strtol(fd, NULL, 10) };
	char path[PATH_MAX], line[128];
	struct stat st;
	FILE *file;

	snprintf(path, sizeof(path), "fdinfo/%s", fd);
	file = open_in(process, path);
	if (!file)
		return;
	while (fgets(line, sizeof(line), file))
		read_key(&holder, line);
	fclose(file);
	if (!has_key(&holder, KEY_TYPE))
		return;
	/* Only now: stat(2) of another filesystem's file may hang. */
	snprintf(path, sizeof(path), "fd/%s", fd);
	if (!fstatat(process->dir, path, &st, 0)) {
		holder.inode = st.st_ino;
		holder.memory = (uint64_t)st.st_blocks * 512;
	}
	add(process, &holder);
}

static void read_mapping(const struct process *process, const char *line)
{
	struct holder holder = { .fd = -1 };
	uint64_t start, end;
	char name[64];
	int words;

	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64
		   " %63s",
		   &start, &end, holder.word[KEY_RIGHTS],
		   &holder.number[KEY_OFFSET], &holder.number[KEY_ARRAY],
		   name) != 6)
		return;
	words = sscanf(name + (name[0] == '/'), "bslice:%31[^:]:%31s",
		       holder.word[KEY_TYPE], holder.word[KEY_NAME]);
	if (words < 1)
		return;
	holder.number[KEY_LEN] = end - start;
	holder.keys = 1U << KEY_TYPE | 1U << KEY_RIGHTS | 1U << KEY_LEN |
		      1U << KEY_ARRAY | 1U << KEY_OFFSET |
		      (words == 2 ? 1U << KEY_NAME : 0);
	add(process, &holder);
}

static void read_mappings(const struct process *process)
{
	FILE *file = open_in(process, "maps");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		read_mapping(process, line);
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

/* Returns 0 or an errno. */
int find_holders_in(struct holders *holders, const char *pid)
{
	struct process process = { .found = holders,
				   .pid = (int)strtol(pid, NULL, 10) };
	char path[PATH_MAX];
	const char *fd;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);
	fds = opendir(path);
	if (!fds)
		return errno == ENOENT ? ESRCH : errno;
	process.dir = openat(dirfd(fds), "..", O_PATH | O_CLOEXEC);
	if (process.dir >= 0) {
		read_name(&process);
		while ((fd = next_number(fds)))
			read_descriptor(&process, fd);
		read_mappings(&process);
		close(process.dir);
	}
	closedir(fds);
	return 0;
}

void find_all_holders(struct holders *holders)
{
	DIR *proc = opendir("/proc");
	const char *pid;

	if (!proc)
		err(EXIT_FAILURE, "/proc");
	while ((pid = next_number(proc)))
		find_holders_in(holders, pid);
	closedir(proc);
}

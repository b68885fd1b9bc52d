// SPDX-License-Identifier: MIT
/* Signalling a tree of processes, which only /proc can list. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "keeper.h"

struct process {
	pid_t pid, parent;
};

/* Returns 0 if @name is no process, or no longer one. */
static pid_t parent_of(const char *name)
{
	char path[PATH_MAX], stat[256] = {};
	const char *fields;
	ssize_t len;
	int fd;

	snprintf(path, sizeof(path), "/proc/%s/stat", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	len = read(fd, stat, sizeof(stat) - 1);
	close(fd);
	/* "PID (NAME) S PARENT", where the name may hold any character. */
	fields = strrchr(stat, ')');
	if (len <= 0 || !fields || strlen(fields) < strlen(") S "))
		return 0;
	return (pid_t)strtol(fields + strlen(") S "), NULL, 10);
}

/* The numbers in another PID namespace's /proc would name the wrong processes. */
static bool proc_is_ours(void)
{
	char self[16] = {};

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

static size_t list_processes(struct process **list)
{
	DIR *proc = proc_is_ours() ? opendir("/proc") : NULL;
	struct dirent *entry;
	size_t count = 0;

	if (!proc)
		return 0;
	while ((entry = readdir(proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct process *longer;

		if (pid <= 0)
			continue;
		longer = reallocarray(*list, count + 1, sizeof(**list));
		if (!longer)
			break;
		*list = longer;
		longer[count++] = (struct process){ pid,
						    parent_of(entry->d_name) };
	}
	closedir(proc);
	return count;
}

/* Moves the children of @parent to index @found on, and returns where they end. */
static size_t gather(struct process *list, size_t count, size_t found,
		     pid_t parent)
{
	for (size_t i = found; i < count; i++) {
		struct process process = list[i];

		if (process.parent != parent)
			continue;
		list[i] = list[found];
		list[found++] = process;
	}
	return found;
}

/*
 * Parents come first, so that a shell does not go on to its next command. Returns
 * whether any descendant was found.
 */
bool signal_descendants(int signo)
{
	struct process *list = NULL;
	size_t count = list_processes(&list);
	size_t found = gather(list, count, 0, getpid());

	for (size_t i = 0; i < found; i++) {
		kill(list[i].pid, signo);
		found = gather(list, count, found, list[i].pid);
	}
	free(list);
	return found;
}

// SPDX-License-Identifier: MIT
/* Running entrants side by side, and timing or counting what they do. */
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "traffic.h"

#define MAX_ENTRANTS 12
#define MAX_ROUNDS 51

const char *clock_name;
const char *experiment;
size_t only_size;
const char *only_names = "";
int wanted_cpus;

static int cpus[2];

void report(size_t size, const char *name, double value)
{
	dprintf(STDOUT_FILENO, "%s\t%s\t%zu\t%s\t%f\n", clock_name, experiment,
		size, name, value);
}

/* The number that follows @key in a file. */
long read_number(const char *path, const char *key)
{
	int fd = SYS(open(path, O_RDONLY));
	char lines[4096] = "", *at;

	SYS(read(fd, lines, sizeof(lines) - 1));
	close(fd);
	at = strstr(lines, key);
	if (!at)
		errx(1, "%s has no %s", path, key);
	return strtol(at + strlen(key), NULL, 10);
}

void write_text(const char *path, const char *value)
{
	int fd;

	if (!getenv("BSLICE_ACCEL"))
		errx(2, "%s is changed only in a guest", path);
	fd = SYS(open(path, O_WRONLY));
	SYS(write(fd, value, strlen(value)));
	close(fd);
}

/* Chooses this CPU and one other, if there is one, and says how many that makes. */
int find_cpus(void)
{
	cpu_set_t set;

	SYS(sched_getaffinity(0, sizeof(set), &set));
	cpus[0] = sched_getcpu();
	for (cpus[1] = 0; cpus[1] < CPU_SETSIZE; cpus[1]++)
		if (cpus[1] != cpus[0] && CPU_ISSET(cpus[1], &set))
			return 2;
	return 1;
}

void pin(int nth)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpus[nth], &set);
	SYS(sched_setaffinity(0, sizeof(set), &set));
}

/* Says that it is ready, at first and after each message. */
static void serve(struct entrant *e, int sock)
{
	e->socks[0] = sock;
	if (e->form & STREAM) {
		e->bytes = map_huge(e->size);
		SYS(madvise(e->bytes, e->size, MADV_POPULATE_WRITE));
	}
	for (;;) {
		SYS(write(sock, "", 1));
		e->receive(e);
	}
}

static void await_receivers(struct entrant *e)
{
	char ready;

	for (int i = 0; i < e->receivers; i++)
		if (read(e->socks[i], &ready, 1) != 1)
			errx(1, "%s: a receiver failed", e->name);
}

void start(struct entrant *e)
{
	if (e->receive && !e->receivers)
		e->receivers = 1;
	if (e->transport == &iceoryx)
		start_iceoryx();
	e->figure = (double *)map(PAGE, PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1);
	if (e->form & PIPE) {
		SYS(pipe(e->pipe));
		SYS(fcntl(e->pipe[0], F_SETPIPE_SZ, MIB));
	}
	for (int i = 0; e->receive && i < e->receivers; i++) {
		int pair[2];

		SYS(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
		e->pids[i] = SYS(fork());
		if (!e->pids[i]) {
			close(pair[0]);
			serve(e, pair[1]);
		}
		close(pair[1]);
		e->socks[i] = pair[0];
	}
	await_receivers(e);
}

/* For an entrant whose receiver does all the work. */
void ask_for_run(struct entrant *e)
{
	SYS(write(e->socks[0], "", 1));
}

/* A run lasts until every receiver has let go of the bytes. */
void run(struct entrant *e)
{
	e->run(e);
	await_receivers(e);
}

void stop(struct entrant *e)
{
	for (int i = 0; i < e->receivers; i++) {
		/* These have processes of their own to end. */
		if (e->run == ask_for_run)
			SYS(shutdown(e->socks[i], SHUT_WR));
		else
			SYS(kill(e->pids[i], SIGKILL));
		SYS(waitpid(e->pids[i], NULL, 0));
		close(e->socks[i]);
	}
	if (e->form & PIPE) {
		close(e->pipe[0]);
		close(e->pipe[1]);
	}
	munmap(e->figure, PAGE);
}

double nanoseconds(clockid_t clock)
{
	struct timespec time;

	SYS(clock_gettime(clock, &time));
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double sample(struct entrant *e, int runs)
{
	double begin = now();

	for (int i = 0; i < runs; i++)
		run(e);
	return (now() - begin) / runs;
}

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

double median(double *values, int count)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count / 2];
}

/* The medians of an entrant's runs, in nanoseconds. */
struct result {
	double time, figure;
};

/*
 * Each entrant runs at @size unless it has its own. A count of instructions
 * hardly varies, so it needs few samples.
 */
static void measure(const struct entrant *list, size_t size,
		    struct result *results)
{
	bool counted = clock_is("instructions");
	int least = counted && size > 64 * MIB ? 1 : 3, n, rounds;
	double sample_ns = counted ? 1e6 : 5e6, end;
	double times[MAX_ENTRANTS][MAX_ROUNDS];
	double figures[MAX_ENTRANTS][MAX_ROUNDS];
	struct entrant field[MAX_ENTRANTS];
	int runs[MAX_ENTRANTS];

	for (n = 0; list[n].name; n++) {
		field[n] = list[n];
		field[n].size = list[n].size ?: size;
		start(&field[n]);
		runs[n] = 1;
	}
	/* By time, a stream's long runs would leave it too few samples. */
	if (!counted && list->messages > 1)
		least = 7;
	least = MAX(least, list->least_rounds);
	end = now() + (counted ? 0 : 1e9);
	for (rounds = 0; rounds < MAX_ROUNDS; rounds++) {
		if (rounds >= least && rounds % 2 && now() > end)
			break;
		/* Short runs are batched, as many as the last round suggests. */
		for (int i = 0; i < n; i++) {
			times[i][rounds] = sample(&field[i], runs[i]);
			figures[i][rounds] = *field[i].figure;
			runs[i] = 1 + (int)(sample_ns / times[i][rounds]);
		}
	}
	for (int i = 0; i < n; i++) {
		stop(&field[i]);
		results[i].time = median(times[i], rounds);
		results[i].figure = median(figures[i], rounds);
	}
}

struct entrant fastest(const struct entrant *list, size_t size)
{
	struct result results[MAX_ENTRANTS];
	int best = 0;

	measure(list, size, results);
	for (int i = 0; list[i].name; i++)
		if (results[i].time < results[best].time)
			best = i;
	return list[best];
}

static bool is_wanted(const char *name)
{
	for (const char *prefix = only_names;; prefix++) {
		size_t len = strcspn(prefix, "+");

		if (!strncmp(name, prefix, len))
			return true;
		prefix += len;
		if (!*prefix)
			return false;
	}
}

void race(const struct entrant *list, size_t size)
{
	struct entrant field[MAX_ENTRANTS] = {};
	struct result results[MAX_ENTRANTS] = {};
	int n = 0;

	for (; list->name; list++)
		if (is_wanted(list->name))
			field[n++] = *list;
	if (!n || (only_size && size != only_size))
		return;
	measure(field, size, results);
	for (int i = 0; i < n; i++)
		report(field[i].size ?: size, field[i].name,
		       field->form & QUIET ?
			       results[i].figure :
			       results[i].time / MAX(field[i].messages, 1));
	if (!(field->form & CPU_TIME))
		return;
	experiment = "cpu-time";
	for (int i = 0; i < n; i++)
		report(size, field[i].name,
		       results[i].figure / field[i].messages);
}

/* The events of one run, in the sender and its receivers together. */
static long events(struct entrant e, uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = type,
					.config = config,
					.inherit = 1 };
	int fd = SYS(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
	long before, after;

	start(&e);
	/* A receiver may not be back in its read when a run ends. */
	for (int i = 0; i < 2; i++) {
		SYS(read(fd, &before, sizeof(before)));
		run(&e);
		usleep(10000);
		SYS(read(fd, &after, sizeof(after)));
	}
	stop(&e);
	close(fd);
	return after - before;
}

/* Apart from the timing, since a tracepoint slows every system call. */
void count(const struct entrant *list, size_t size)
{
	long id = read_number(
		"/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", "");

	for (; list->name; list++) {
		struct entrant e = *list;

		e.size = size;
		experiment = "faults";
		report(size, e.name,
		       events(e, PERF_TYPE_SOFTWARE,
			      PERF_COUNT_SW_PAGE_FAULTS));
		experiment = "calls";
		/* Less the sleep and the counter's read. */
		report(size, e.name, events(e, PERF_TYPE_TRACEPOINT, id) - 2);
	}
}

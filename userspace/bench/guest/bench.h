/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include <bslice.h>

#define PAGE 4096UL
#define KIB 1024UL
#define MIB (KIB * KIB)
#define TEXT_SIZE (4 * MIB)
#define MAX_RECEIVERS 8
#define FEW_SENDERS 8
/* Among many senders, a ring each of the full size would fit in no cache. */
#define SMALL_RING (64 * KIB)
#define MAX_SENDERS 1000
#define COUNTERS "/sys/class/misc/bslice/"
#define CGROUP "/sys/fs/cgroup/bench"

/* Any failure ends the run: of a system call, and of a library call. */
#define SYS(call) checked((long)(call), #call, false)
#define LIB(call) checked(call, #call, true)

static inline long checked(long result, const char *call, bool library)
{
	if (result < 0 && library)
		errx(1, "%s: %s", call, bslice_strerror((int)result));
	if (result < 0)
		err(1, "%s", call);
	return result;
}

enum form {
	WRITE = 1, /* The sender copies in with a system call. */
	POPULATE_SENDER = 2,
	POPULATE_RECEIVER = 4,
	TOUCH = 8, /* The sender stores one byte in each page. */
	FACTS = 16, /* The receiver needs validity and the rune count. */
	PIPE = 32,
	STREAM = 64, /* The receiver needs a buffer of its own. */
	BATCH = 128, /* Each call sends many messages. */
	ECHO = 256, /* Each message is answered before the next is sent. */
	COPY = 512, /* The receiver copies what the sender could change. */
	POLL = 1024, /* The receiver spins or yields, and never sleeps. */
	QUIET = 2048, /* The figure is a quiet sender's delay beside a flooder. */
	CPU_TIME = 4096, /* The figure is the CPU time of both ends. */
	NO_LANE = 8192, /* Each send to a channel is a system call. */
	NO_MODULE = 16384, /* A connection stays on its socket. */
	RECONNECT = 32768, /* Each request has a connection of its own. */
	BIG_BUFFER = 65536, /* A socket's buffer is raised to 1 MiB. */
};

#define LIST(...) ((struct entrant[]){ __VA_ARGS__, {} })

/* One side of a comparison. A list of them ends with an empty one. */
struct entrant {
	const char *name;
	void (*run)(struct entrant *e);
	/* If set, each run is answered by this in other processes. */
	void (*receive)(struct entrant *e);
	unsigned int form;
	int receivers;
	int cpus;
	int memfd;
	size_t size;
	struct bslice_buf buf;
	uint8_t *bytes;
	struct bslice_recycler *recycler;

	const char *program; /* for bindings.c: the start of a shell command */
	const struct talk *talk; /* for conns.c */

	/* For traffic(). */
	const struct transport *transport;
	int senders;
	int messages; /* in a run; the cost of one is reported */
	int least_rounds; /* where a close or noisy race needs more than the usual */

	/* From start(). A receiver's own socket is the first. */
	int socks[MAX_RECEIVERS];
	int pipe[2];
	pid_t pids[MAX_RECEIVERS];
	double *figure; /* of the last run, if the receiver leaves one */
};

/* race.c */
extern const char *clock_name;
extern const char *experiment;
extern size_t only_size;
extern const char *only_names;
extern int wanted_cpus;
void report(size_t size, const char *name, double value);
long read_number(const char *path, const char *key);
void write_text(const char *path, const char *value);
int find_cpus(void);
void pin(int nth);
double nanoseconds(clockid_t clock);
double median(double *values, int count);
void start(struct entrant *e);
void ask_for_run(struct entrant *e);
void run(struct entrant *e);
void stop(struct entrant *e);
struct entrant fastest(const struct entrant *list, size_t size);
void race(const struct entrant *list, size_t size);
void count(const struct entrant *list, size_t size);

static inline bool clock_is(const char *name)
{
	return !strcmp(clock_name, name);
}

static inline bool clock_is_emulated(void)
{
	return clock_is("tcg") || clock_is("instructions");
}

static inline double now(void)
{
	return nanoseconds(CLOCK_MONOTONIC);
}

/* ways.c */
extern uint8_t *text;
void make_text(void);
uint8_t *map(size_t size, int prot, int flags, int fd);
uint8_t *map_huge(size_t size);
void fill(uint8_t *bytes, size_t size, unsigned int form);
void read_pages(const uint8_t *bytes, size_t size);
struct bslice_facts scan_text(uint8_t *copy, const uint8_t *bytes, size_t size);
void check_facts(struct bslice_facts facts, size_t size);
int sealed_memfd(size_t size, unsigned int form);
void frozen_string(struct bslice_buf *buf, size_t size, unsigned int form);
void send_memfd(struct entrant *e);
void read_memfd(struct entrant *e);
void receive_memfd(struct entrant *e);
void send_string(struct entrant *e);
void send_reused(struct entrant *e);
void read_string(struct entrant *e);
void receive_string(struct entrant *e);
void send_stream(struct entrant *e);
void receive_stream(struct entrant *e);
void cycle_private(struct entrant *e);
void read_private(struct entrant *e);

/* costs.c */
void facts(void);
void window_facts(void);
void runes(void);
void interning(void);
void appends(void);
void memory(void);

/* objects.c */
void python_arrays(void);
void python_queue(void);
void python_queue_bytes(void);

/* bindings.c */
struct entrant in_python(const char *name, int messages);
void rust_stream(void);
void cpp_stream(void);
void json_rpc(void);
void python_pool(void);
void python_stream(void);
void go_stream(void);
void go_http(void);

/* conns.c */
void conn_request(void);
void conn_setup(void);
void conn_no_module(void);
void conn_memory(void);

/* streams.c */
void stream(void);
void stream_8(void);
void stream_100(void);
void stream_1000(void);
void stream_plain(void);
void stream_plain_100(void);
void quiet_sender(void);
void stream_batch(void);
void round_trip(void);

#endif

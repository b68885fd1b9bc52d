// SPDX-License-Identifier: MIT
/*
 * sharing CLOCK EXPERIMENT[:SIZE[:NAME[+NAME]...]]...
 *
 * Prints lines of clock, experiment, size, name and value for report.py. CLOCK
 * is native, instructions, or time, which is printed as kvm or tcg. All but the
 * first are for a guest, whose settings the experiments change. SIZE, unless it is
 * 0, keeps only the races of that many bytes, and NAME only the entrants whose
 * names start so. An experiment that needs a second CPU is left out without one.
 */
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "traffic.h"

#define SHMEM_HUGE "/sys/kernel/mm/transparent_hugepage/shmem_enabled"

static const struct entrant string = { "bslice", send_string, receive_string };

static const struct entrant streams[] = {
	{ "pipe", send_stream, receive_stream, STREAM | PIPE },
	{ "socket", send_stream, receive_stream, STREAM },
	{},
};

/* Named for how the sender fills the file, and how the receiver maps it. */
static const struct entrant memfds[] = {
	{ "memfd, write, lazy", send_memfd, receive_memfd, WRITE },
	{ "memfd, write, populate", send_memfd, receive_memfd,
	  WRITE | POPULATE_RECEIVER },
	{ "memfd, lazy, lazy", send_memfd, receive_memfd },
	{ "memfd, lazy, populate", send_memfd, receive_memfd,
	  POPULATE_RECEIVER },
	{ "memfd, populate, lazy", send_memfd, receive_memfd, POPULATE_SENDER },
	{ "memfd, populate, populate", send_memfd, receive_memfd,
	  POPULATE_SENDER | POPULATE_RECEIVER },
	{},
};

static struct entrant with(struct entrant e, unsigned int form, int receivers)
{
	e.form |= form;
	e.receivers = receivers;
	return e;
}

/* Emulation is too slow to try every form at every size. */
static struct entrant best_memfd(size_t size)
{
	if (*only_names)
		return memfds[0];
	return fastest(memfds, clock_is_emulated() ? MIN(size, 2 * MIB) : size);
}

static void cycle_at(size_t size)
{
	struct entrant ours = string;

	if (only_size && size != only_size)
		return;
	if (clock_is("native"))
		ours = (struct entrant){ "stand-in", cycle_private };
	race(LIST(ours, best_memfd(size), streams[0], streams[1],
		  traffic("ring", &ring, COPY, 1)),
	     size);
}

static void small(void)
{
	cycle_at(64);
	for (size_t size = 4 * KIB; size < MIB; size *= 4)
		cycle_at(size);
}

static void cycle(void)
{
	cycle_at(clock_is("native") ? 4 * MIB : MIB);
	cycle_at(16 * MIB);
	cycle_at(64 * MIB);
}

static void reuse_at(size_t size)
{
	struct entrant ours = { "bslice", send_reused, receive_string };

	if (only_size && size != only_size)
		return;
	LIB(bslice_recycler_new(&ours.recycler, size));
	race(LIST(ours, best_memfd(size),
		  traffic("plain iceoryx", &iceoryx, 0, 1),
		  traffic("plain ring", &ring, 0, 1)),
	     size);
	bslice_recycler_free(ours.recycler);
}

static void cycle_reuse(void)
{
	reuse_at(MIB);
	reuse_at(16 * MIB);
	reuse_at(64 * MIB);
}

static void large(void)
{
	cycle_at(256 * MIB);
}

static void counts(void)
{
	count(LIST(string), 4 * MIB);
	count(memfds, 4 * MIB);
	count(streams, 4 * MIB);
}

static void touch(void)
{
	race(LIST(with(string, TOUCH, 1), with(memfds[2], TOUCH, 1),
		  with(memfds[4], TOUCH, 1)),
	     16 * MIB);
}

static void huge(void)
{
	write_text(SHMEM_HUGE, "always");
	race(LIST(string, best_memfd(64 * MIB)), 64 * MIB);
	write_text(SHMEM_HUGE, "never");
}

static void receive(void)
{
	const size_t size = 64 * MIB;
	int fd = sealed_memfd(size, WRITE);
	struct entrant ours = { "bslice", read_string };

	if (clock_is("native")) {
		ours = (struct entrant){ "stand-in", read_private,
					 .bytes = map_huge(size) };
		fill(ours.bytes, size, 0);
	} else {
		frozen_string(&ours.buf, size, 0);
	}
	race(LIST(ours, { "memfd, lazy", read_memfd, .memfd = fd },
		  { "memfd, populate", read_memfd, .form = POPULATE_RECEIVER,
		    .memfd = fd }),
	     size);
	if (ours.bytes)
		munmap(ours.bytes, size);
	bslice_buf_close(&ours.buf);
	close(fd);
}

static void convert_for(int receivers)
{
	race(LIST(with(string, WRITE | FACTS, receivers),
		  with(memfds[0], FACTS, receivers),
		  with(memfds[1], FACTS, receivers)),
	     TEXT_SIZE);
}

static void convert_1(void)
{
	convert_for(1);
}

static void convert_8(void)
{
	convert_for(MAX_RECEIVERS);
}

static void tenfold(void)
{
	struct entrant *list = LIST(string, string);

	list[0].size = 64 * MIB;
	race(list, 640 * MIB);
}

/* Two senders at once, each with a receiver on its own CPU. */
static void two_senders(struct entrant *e)
{
	struct entrant way = e->form & WRITE ? memfds[0] : string;
	int status;

	way.size = e->size;
	for (int i = 0; i < 2; i++) {
		if (SYS(fork()))
			continue;
		pin(i % e->cpus);
		start(&way);
		for (int cycles = 0; cycles < 16; cycles++)
			run(&way);
		stop(&way);
		_exit(0);
	}
	while (wait(&status) > 0)
		if (status)
			errx(1, "a sender failed");
}

static void cpus(void)
{
	race(LIST({ "bslice 1", two_senders, .cpus = 1 },
		  { "bslice 2", two_senders, .cpus = 2 },
		  { "memfd 1", two_senders, .form = WRITE, .cpus = 1 },
		  { "memfd 2", two_senders, .form = WRITE, .cpus = 2 }),
	     MIB);
}

/* Takes the free memory, and frees every other page. Compaction is no help. */
static void fragmented(void)
{
	struct bslice_buf buf = {}, reserve = {};
	uint8_t *hog;
	size_t size;

	write_text("/proc/sys/vm/drop_caches", "3");
	write_text("/proc/sys/vm/compact_unevictable_allowed", "0");
	size = read_number("/proc/meminfo", "MemAvailable:") * KIB;
	hog = map(size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		  -1);
	SYS(madvise(hog, size, MADV_NOHUGEPAGE));
	SYS(madvise(hog, size, MADV_DONTFORK));
	SYS(mlock(hog, size));
	for (size_t at = 0; at < size; at += 2 * PAGE)
		SYS(madvise(hog + at, PAGE, MADV_DONTNEED_LOCKED));
	/* What the kernel kept in reserve is still whole, so use that up. */
	frozen_string(&reserve, 48 * MIB, TOUCH);
	/* A fork needs a few contiguous pages, or it calls the OOM killer. */
	SYS(madvise(hog + size / 2 / MIB * MIB, MIB, MADV_DONTNEED_LOCKED));

	race(LIST(string, best_memfd(16 * MIB)), 16 * MIB);
	frozen_string(&buf, 16 * MIB, TOUCH);
	LIB(bslice_buf_map(&buf));
	read_pages(buf.ptr, buf.len);
	report(buf.len, "huge bytes",
	       KIB * read_number("/proc/self/smaps_rollup", "FilePmdMapped:"));
	bslice_buf_close(&buf);
	bslice_buf_close(&reserve);
	munmap(hog, size);
}

static const struct {
	const char *name;
	void (*run)(void);
	int cpus;
} experiments[] = {
	{ "small", small },
	{ "cycle", cycle },
	{ "large", large },
	{ "counts", counts },
	{ "touch", touch },
	{ "huge", huge },
	{ "receive", receive },
	{ "convert-1", convert_1 },
	{ "convert-8", convert_8 },
	{ "tenfold", tenfold },
	{ "cpus", cpus, 2 },
	{ "fragmented", fragmented },
	{ "facts", facts },
	{ "runes", runes },
	{ "interning", interning },
	{ "appends", appends },
	{ "memory", memory },
	{ "conn-request", conn_request },
	{ "conn-request-2-cpus", conn_request, 2 },
	{ "conn-setup", conn_setup },
	{ "conn-setup-2-cpus", conn_setup, 2 },
	{ "conn-no-module", conn_no_module },
	{ "conn-no-module-2-cpus", conn_no_module, 2 },
	{ "conn-memory", conn_memory },
	{ "cycle-reuse", cycle_reuse },
	{ "window-facts", window_facts },
	{ "stream", stream },
	{ "stream-8", stream_8 },
	{ "stream-100", stream_100 },
	{ "stream-1000", stream_1000 },
	{ "stream-2-cpus", stream, 2 },
	{ "stream-8-2-cpus", stream_8, 2 },
	{ "stream-100-2-cpus", stream_100, 2 },
	{ "stream-1000-2-cpus", stream_1000, 2 },
	{ "stream-plain", stream_plain },
	{ "stream-plain-100", stream_plain_100 },
	{ "stream-batch", stream_batch },
	{ "quiet-sender", quiet_sender },
	{ "quiet-sender-2-cpus", quiet_sender, 2 },
	{ "round-trip", round_trip },
	{ "round-trip-2-cpus", round_trip, 2 },
	{ "python-arrays", python_arrays },
	{ "python-queue", python_queue },
	{ "python-queue-4", python_queue },
	{ "python-queue-bytes", python_queue_bytes },
	{ "rust-stream", rust_stream },
	{ "cpp-stream", cpp_stream },
	{ "json-rpc", json_rpc, 2 },
	{ "python-pool", python_pool },
	{ "python-stream", python_stream },
	{ "go-stream", go_stream },
	{ "go-stream-chinese", go_stream },
	{ "go-batch", go_stream },
	{ "go-http", go_http },
	{ "go-http-2-cpus", go_http, 2 },
	{},
};

int main(int argc, char **argv)
{
	int available = find_cpus();
	struct rlimit files;

	if (argc < 3)
		errx(2, "usage: sharing CLOCK EXPERIMENT[:SIZE[:NAMES]]...");
	clock_name = argv[1];
	if (clock_is("time"))
		clock_name = getenv("BSLICE_ACCEL") ?: "native";
	pin(0);
	/* Each of many senders takes three descriptors in the receiver. */
	SYS(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	SYS(setrlimit(RLIMIT_NOFILE, &files));
	/* As under systemd, where every page is charged to a cgroup. */
	if (getenv("BSLICE_ACCEL")) {
		SYS(mkdir(CGROUP, 0755));
		write_text(CGROUP "/cgroup.procs", "0");
	}
	make_text();
	for (argv += 2; *argv; argv++) {
		char *rest = *argv;
		int i = 0;

		experiment = strsep(&rest, ":");
		only_size = rest ? strtoul(strsep(&rest, ":"), NULL, 10) : 0;
		only_names = rest ?: "";
		while (experiments[i].name &&
		       strcmp(experiments[i].name, experiment) != 0)
			i++;
		if (!experiments[i].name)
			errx(2, "no experiment is called %s", experiment);
		wanted_cpus = experiments[i].cpus ?: 1;
		if (wanted_cpus <= available)
			experiments[i].run();
	}
	stop_iceoryx();
	return 0;
}

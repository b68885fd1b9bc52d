// SPDX-License-Identifier: GPL-2.0-only
/* A failed or killed call leaks nothing, and changes no header or table. */
#include "fixture.h"

#include <sys/resource.h>
#include <time.h>

#define LONG (32 * MIB)
#define TRIES 10

static bool unchanged(int fd, struct bslice_query_args before)
{
	struct bslice_query_args now = bs_info(fd);

	return !memcmp(&now, &before, sizeof(now));
}

TEST_F(bslice, a_source_that_ends_early_changes_no_header)
{
	size_t len = 25 * PAGE, caps[] = { 4, 2 * len };
	char *src = pattern(len);

	ASSERT_EQ(0, mprotect(src + len - PAGE, PAGE, PROT_NONE));
	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		int fd = slice_with_cap("kept", 4, caps[i]);
		struct bslice_query_args before = bs_info(fd);
		struct counters start = counters_now();

		EXPECT_EQ(-EFAULT, bs_append(fd, span_mem(src, len)));
		EXPECT_EQ(-EFAULT, sys(pwrite(fd, src, len, 10)));
		EXPECT_EQ(-EFAULT, bs_string(dev, span_mem(src, len)));
		EXPECT_TRUE(unchanged(fd, before));
		EXPECT_TRUE(holds_text(fd, "kept"));
		expect_counters(_metadata, start);
	}
}

TEST_F(bslice, with_no_descriptor_left_nothing_happens)
{
	int slice = slice_from("text"), table = bs_make_table(dev);
	int word = bs_intern(table, span_str("word"), 0, NULL);
	struct rlimit none = { 0, 64 }, some = { 64, 64 };

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-EMFILE, bs_make(dev, 1, 1));
	EXPECT_EQ(-EMFILE, bs_freeze(slice));
	EXPECT_EQ(-EMFILE, bs_intern(table, span_str("new"), 0, NULL));
	EXPECT_EQ(-EMFILE, bs_intern(table, span_str("word"),
				     BSLICE_INTERN_IMMORTAL, NULL));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &some));
	EXPECT_EQ(1, pwrite(slice, "T", 1, 0));
	EXPECT_EQ(1, bs_info(table).len);
	EXPECT_EQ(BSLICE_STATE_MORTAL, bs_info(word).state);
}

enum long_call {
	APPEND,
	WRITE,
	STRING,
	BYTES,
	CONCAT,
	ENCODE,
	SCAN,
	HASH,
	INTERN,
	READ,
	WIDEN,
	LONG_CALLS,
};

/* The handles that the killed child shares with the test. */
struct scene {
	int slice, table, source;
};

static int64_t go_through(enum long_call call, const struct scene *s, char *mem)
{
	struct bslice_span span = span_mem(mem, LONG), parts[] = { span, span };
	struct bslice_facts facts;
	__u64 hash;

	switch (call) {
	case APPEND:
		return bs_append(s->slice, span);
	case WRITE:
		return write(s->slice, mem, LONG);
	case STRING:
		return bs_string(dev, span);
	case BYTES:
		return bs_bytes(dev, span);
	case CONCAT:
		return bs_concat(dev, parts, 2);
	case ENCODE:
		return bs_encode(dev, span, 4);
	case SCAN:
		return bs_scan(dev, span, &facts);
	case HASH:
		return bs_hash(dev, span, &hash);
	case INTERN:
		return bs_intern(s->table, span, BSLICE_INTERN_IMMORTAL, NULL);
	case READ:
		return pread(s->source, mem, LONG, 0);
	default:
		return bs_copy_runes(dev, span, 4, span_fd(s->source), 1);
	}
}

/*
 * The call's buffer is a sparse memfd. Its allocated blocks show when the call
 * has begun, and afterwards whether the kill stopped it before the end.
 */
static bool killed_midway(enum long_call call, const struct scene *scene)
{
	int memfd = memfd_create("progress", 0);
	pid_t victim;

	if (ftruncate(memfd, LONG))
		return false;
	victim = SPAWN(
		go_through(call, scene, map_shared(memfd, 0, LONG, PROT_RW)));
	while (!stat_of(memfd).st_blocks && !waitpid(victim, NULL, WNOHANG))
		usleep(200);
	return replacing(memfd, kill_and_reap(victim) == -SIGKILL &&
					stat_of(memfd).st_blocks < LONG / 512);
}

/* The call may finish before the kill arrives, so each gets several tries. */
TEST_F(bslice, long_calls_can_be_killed)
{
	struct scene scene = { .source = bs_make(dev, LONG, LONG) };

	for (int call = 0, tries = 0; call < LONG_CALLS; tries++) {
		struct bslice_query_args before;

		ASSERT_GT(TRIES, tries) TH_LOG("call %d ran to its end", call);
		scene.slice = slice_from("kept");
		scene.table = bs_make_table(dev);
		before = bs_info(scene.slice);
		if (killed_midway(call, &scene)) {
			EXPECT_TRUE(unchanged(scene.slice, before));
			EXPECT_EQ(0, bs_info(scene.table).len);
			call++;
			tries = -1;
		}
		close(scene.slice);
		close(scene.table);
	}
}

static int64_t cpu_time(pid_t pid)
{
	struct timespec now = {};
	clockid_t clock;

	if (!clock_getcpuclockid(pid, &clock))
		clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Kills a child that has spent a millisecond on nothing but the scan. */
static void kill_scanner(int string)
{
	_Atomic int64_t *began = shared_memory(PAGE);
	pid_t victim = fork();

	if (!victim) {
		bs_info(string);
		*began = cpu_time(0);
		bs_facts(string);
		*began = -INT32_MAX;
		_exit(0);
	}
	while (!*began || cpu_time(victim) < *began + 1000000)
		usleep(100);
	kill_and_reap(victim);
}

TEST_F(bslice, a_killed_scan_leaves_the_facts_to_the_next)
{
	int slice = bs_make(dev, LONG, LONG), whole = bs_freeze(slice), string;
	struct bslice_query_args info;
	int tries = 0, err;

	do {
		ASSERT_GT(TRIES, tries++);
		string = bs_reslice(whole, 1, LONG, LONG);
		kill_scanner(string);
		err = bs_query(string, BSLICE_QUERY_NOWAIT, &info);
	} while (!err);
	EXPECT_EQ(-EAGAIN, err);
	EXPECT_EQ(LONG - 1, bs_facts(string).runes);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Calls that block in a page fault, which the test holds up with userfaultfd. */
#include "channels.h"
#include "samples.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>

#define STACK_SIZE (256 * KIB)
#define UNITS (PAGE / 4) /* three pages of text */

/* Memory with no pages, and the descriptor on which its faults arrive. */
static char *stalling;
static int faults;

FIXTURE(stall) {
	struct counters before;
};

FIXTURE_SETUP(stall)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register area = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	fixture_begin(_metadata, &self->before);
	stage_text(UNITS);
	stalling = scratch(sample_cap());
	area.range = (struct uffdio_range){ (uintptr_t)stalling, sample_cap() };
	faults = (int)syscall(SYS_userfaultfd, O_NONBLOCK);
	ASSERT_LE(0, faults);
	ASSERT_EQ(0, ioctl(faults, UFFDIO_API, &api));
	ASSERT_EQ(0, ioctl(faults, UFFDIO_REGISTER, &area));
}

COUNTING_TEARDOWN(stall);

/* A process that shares this one's memory, and yet can be killed alone. */
struct caller {
	pid_t pid;
	int pidfd;
};

static struct caller start_caller(int (*run)(void *), void *arg)
{
	char *stack = scratch(STACK_SIZE);
	struct caller caller;

	caller.pid = clone(run, stack + STACK_SIZE,
			   CLONE_VM | CLONE_PIDFD | SIGCHLD, arg,
			   &caller.pidfd);
	if (caller.pid < 0)
		abort();
	return caller;
}

/* The offset of the page that the caller waits for, or -1 once it has gone. */
static int64_t next_fault(const struct caller *caller)
{
	struct pollfd events[] = { { faults, POLLIN },
				   { caller->pidfd, POLLIN } };
	struct uffd_msg message;

	while (read(faults, &message, sizeof(message)) < 0) {
		if (events[1].revents)
			return close(caller->pidfd) - 1;
		poll(events, ARRAY_SIZE(events), -1);
	}
	return (int64_t)(message.arg.pagefault.address - (uintptr_t)stalling);
}

static int serve(size_t offset, const void *page)
{
	struct uffdio_copy copy = { (uintptr_t)stalling + offset,
				    (uintptr_t)page, PAGE };

	return (int)sys(ioctl(faults, UFFDIO_COPY, &copy));
}

static void drop_pages(void)
{
	madvise(stalling, sample_cap(), MADV_DONTNEED);
}

static int run_call(void *call)
{
	return call_run(call) < 0;
}

static int run_write(void *unused)
{
	return write(SLICE_FD, stalling, sample_len) != (ssize_t)sample_len;
}

static int run_read(void *unused)
{
	return read(SOURCE_FD, stalling, sample_len) != (ssize_t)sample_len;
}

static int run_append(void *unused)
{
	return !!bs_append(SLICE_FD, span_mem(stalling, sample_len));
}

/*
 * Takes every lock that the stalled call might be holding. Holders of one open file
 * take turns at its position, so those calls use files of their own.
 */
static void expect_others_go_on(struct __test_metadata *_metadata)
{
	size_t len = bs_info(SLICE_FD).len;
	struct bslice_rune_at_args rune;
	int own_slice = MUST(reopen(SLICE_FD, O_RDWR)),
	    own_source = MUST(reopen(SOURCE_FD, O_RDONLY));
	char byte, *map;
	__u64 copied;

	EXPECT_EQ(0, bs_append(SLICE_FD, span_str("x")));
	EXPECT_EQ(1, pwrite(SLICE_FD, "y", 1, (off_t)len));
	EXPECT_EQ(0, lseek(own_slice, 0, SEEK_SET));
	EXPECT_EQ(0, bs_reserve(SLICE_FD, 2 * sample_cap()));
	map = must_map(SLICE_FD, len + 1, PROT_RW, MAP_SHARED);
	EXPECT_EQ('y', map[len]);
	EXPECT_EQ(0, close(bs_freeze_or_copy(SLICE_FD, &copied)));
	EXPECT_EQ(0, munmap(map, len + 1));
	EXPECT_EQ(0, close(bs_narrow(SLICE_FD, BSLICE_RIGHT_WRITE)));
	EXPECT_EQ(0, bs_set_len(SLICE_FD, len));

	EXPECT_EQ(1, read(own_source, &byte, 1));
	EXPECT_EQ(1, bs_send(SENDER_FD, span_str("z"), 0));
	EXPECT_EQ(0, close(own_slice) | close(own_source));
	EXPECT_EQ(0, bs_rune_at(dev, span_fd(SOURCE_FD), -1, &rune));
	EXPECT_EQ(0, close(bs_intern(TABLE_FD, span_fd(SOURCE_FD), 0, NULL)));
}

/* Lets the call have its first page, so that it stalls half done. */
static void stall_and_kill(struct __test_metadata *_metadata, const char *name,
			   int (*run)(void *), void *arg)
{
	struct headers before;
	struct caller caller;

	stage_objects(frozen_of);
	drop_pages();
	ASSERT_EQ(0, serve(0, sample_text));
	caller = start_caller(run, arg);
	ASSERT_LT(0, next_fault(&caller))
	TH_LOG("%s did not stall", name);
	expect_others_go_on(_metadata);
	before = headers_now();
	EXPECT_EQ(-SIGKILL, kill_and_reap(caller.pid));
	close(caller.pidfd);
	EXPECT_TRUE(headers_are(&before))
	TH_LOG("%s", name);
	/* The dead call no longer counts as a writer. */
	EXPECT_EQ(0, close(bs_freeze(SLICE_FD)))
	TH_LOG("%s", name);
}

TEST_F(stall, source_stops_no_other_holder)
{
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		call_init(&call, s);
		if (!call_src(&call))
			continue;
		if (s->cmd == BSLICE_IOC_COPY)
			((ARGS(copy) *)&call.args)->len = sample_len;
		*call_src(&call) = span_mem(stalling, sample_len);
		stall_and_kill(_metadata, s->name, run_call, &call);
	}
	stall_and_kill(_metadata, "write", run_write, NULL);
}

TEST_F(stall, destination_stops_no_other_holder)
{
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		call_init(&call, s);
		if (!call_dst(&call))
			continue;
		*call_dst(&call) = span_mem(stalling, sample_cap());
		stall_and_kill(_metadata, s->name, run_call, &call);
	}
}

TEST_F(stall, read_stops_no_other_holder)
{
	stall_and_kill(_metadata, "read", run_read, NULL);
}

TEST_F(stall, stalled_copy_is_a_writer)
{
	struct caller caller;
	struct call call;

	stage_objects(string_of);
	call_init(&call, sample_of(BSLICE_IOC_COPY));
	*call_src(&call) = span_mem(stalling, sample_len);
	caller = start_caller(run_call, &call);
	ASSERT_EQ(0, next_fault(&caller));
	EXPECT_EQ(-EBUSY, bs_freeze(SLICE_FD));
	ASSERT_EQ(0, serve(0, sample_text));
	EXPECT_EQ(0, reap(caller.pid));
	EXPECT_EQ(0, close(bs_freeze(SLICE_FD)));
}

static void serve_all(struct __test_metadata *_metadata,
		      const struct caller *caller, int64_t at, bool forgetful)
{
	for (int count = 0; at >= 0; at = next_fault(caller)) {
		ASSERT_GT(1000, ++count);
		if (forgetful)
			drop_pages();
		ASSERT_EQ(0, serve(at, sample_text + at));
	}
}

TEST_F(stall, append_that_was_overtaken_goes_after)
{
	struct caller caller;
	int64_t at;

	stage_objects(string_of);
	caller = start_caller(run_append, NULL);
	at = next_fault(&caller);
	ASSERT_EQ(0, bs_append(SLICE_FD, span_str("first")));
	ASSERT_EQ(0, bs_reserve(SLICE_FD, 2 * sample_cap()));
	serve_all(_metadata, &caller, at, false);
	ASSERT_EQ(0, reap(caller.pid));
	EXPECT_TRUE(holds_text(bs_reslice(SLICE_FD, 0, 6, 6), "<first"));
	EXPECT_TRUE(holds(bs_reslice(SLICE_FD, 6, BSLICE_END, BSLICE_END),
			  sample_text, sample_len));
}

TEST_F(stall, append_that_was_overtaken_by_freeze_fails)
{
	struct caller caller;
	int64_t at;
	int string;

	stage_objects(string_of);
	caller = start_caller(run_append, NULL);
	at = next_fault(&caller);
	string = bs_freeze(SLICE_FD);
	ASSERT_TRUE(string >= 0 || string == -EBUSY);
	serve_all(_metadata, &caller, at, false);
	EXPECT_EQ(string >= 0, reap(caller.pid));
	EXPECT_EQ(string >= 0 ? 1 : 1 + sample_len, bs_info(SLICE_FD).len);
}

/*
 * No two pages of the source are ever present together, so faulting it in and
 * then copying with faults disabled would go on for ever.
 */
TEST_F(stall, source_that_keeps_losing_pages)
{
	int (*const ways[])(void *) = { run_append, run_write };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(ways); i++) {
		struct caller caller;

		move_fd(bs_make(dev, 0, i % 2 * sample_cap()), SLICE_FD);
		drop_pages();
		caller = start_caller(ways[i / 2], NULL);
		serve_all(_metadata, &caller, next_fault(&caller), true);
		EXPECT_EQ(0, reap(caller.pid));
		EXPECT_TRUE(holds(SLICE_FD, sample_text, sample_len));
	}
}

static int run_send(void *unused)
{
	return bs_send(SENDER_FD, span_mem(stalling, sample_len), 0) != 1;
}

static int run_write_message(void *unused)
{
	return write(SENDER_FD, stalling, sample_len) != (ssize_t)sample_len;
}

/* The message of a stalled sender comes after those that overtook it, and whole. */
TEST_F(stall, send_from_a_source_that_keeps_losing_pages)
{
	int (*const ways[])(void *) = { run_send, run_write_message };
	char *buf = scratch(sample_len);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(ways); i++) {
		struct caller caller;
		int64_t at;

		stage_objects(string_of);
		ASSERT_LT(0, read(RECEIVER_FD, buf, sample_len));
		drop_pages();
		caller = start_caller(ways[i / 2], NULL);
		at = next_fault(&caller);
		EXPECT_EQ(5, write(SENDER_FD, "first", 5));
		EXPECT_EQ(5, read(RECEIVER_FD, buf, sample_len));
		serve_all(_metadata, &caller, at, i % 2);
		EXPECT_EQ(0, reap(caller.pid));
		EXPECT_EQ(sample_len, read(RECEIVER_FD, buf, sample_len));
		EXPECT_EQ(0, memcmp(buf, sample_text, sample_len));
	}
}

static struct receiver rx;

static int run_read_stream(void *len)
{
	return read(rx.fd, stalling, *(size_t *)len) < 0 ? errno : 0;
}

static void open_stream(void)
{
	rx = receiver_make(BSLICE_CHANNEL_BYTES, PAGE);
	move_fd(bs_make_sender(rx.fd, 0), SENDER_FD);
	MUST(bs_set_option(rx.fd, BSLICE_OPTION_BYTE_STREAM, 1));
}

/* Whether it wants a part of the message or all, the bytes are another message's by then. */
TEST_F(stall, read_that_a_reader_of_the_mappings_overtook_is_busy)
{
	char *bytes = scratch(PAGE);

	open_stream();
	for (size_t len = PAGE / 8; len <= PAGE / 4; len *= 2) {
		struct caller caller;

		drop_pages();
		ASSERT_EQ(1, bs_send(SENDER_FD, span_mem(bytes, PAGE / 4), 0));
		caller = start_caller(run_read_stream, &len);
		ASSERT_EQ(0, next_fault(&caller));
		for (int i = 0; i < 8; i++) {
			ASSERT_TRUE(receives(&rx, bytes, PAGE / 4));
			memset(bytes, 'a' + i, PAGE);
			ASSERT_EQ(1, bs_send(SENDER_FD,
					     span_mem(bytes, PAGE / 4), 0));
		}
		ASSERT_EQ(0, serve(0, sample_text));
		EXPECT_EQ(EBUSY, reap(caller.pid));
		EXPECT_TRUE(receives(&rx, bytes, PAGE / 4));
	}
}

TEST_F(stall, message_that_a_busy_read_began_comes_back_whole)
{
	struct caller caller;
	char buf[16] = {};

	open_stream();
	ASSERT_EQ(1, bs_send(SENDER_FD, span_str("message"), 0));
	caller = start_caller(run_read_stream, &(size_t){ 3 });
	ASSERT_EQ(0, next_fault(&caller));
	ASSERT_EQ(0, receive(&rx, 0));
	ASSERT_EQ(0, serve(0, sample_text));
	EXPECT_EQ(EBUSY, reap(caller.pid));
	rx.cursor->received = rx.cursor->released;
	EXPECT_EQ(7, read(rx.fd, buf, sizeof(buf)));
	EXPECT_STREQ("message", buf);
}

/* One absent page must not make the slice grow, shrink and grow again. */
TEST_F(stall, append_grows_only_once_its_source_is_there)
{
	struct caller caller;
	__u64 before;

	move_fd(bs_open(), SLICE_FD);
	before = bs_info(bs_make(dev, 0, 1)).array_id;
	caller = start_caller(run_append, NULL);
	serve_all(_metadata, &caller, next_fault(&caller), false);
	EXPECT_EQ(0, reap(caller.pid));
	EXPECT_EQ(before + 1, bs_info(SLICE_FD).array_id);
}

struct stalled_send {
	int sender;
	char *source;
};

static int run_two_parts(void *arg)
{
	struct stalled_send *send = arg;
	struct bslice_send_item items[] = {
		{ span_mem(send->source, 1), 0, BSLICE_ITEM_MORE },
		{ span_mem(send->source + PAGE, PAGE) },
	};
	int ret = bs_send_items(send->sender, items, 2, 0);

	return ret < 0 ? -ret : 0;
}

/* Takes the first page away while the second is fetched, so that the send must copy. */
static int64_t force_copy(const struct caller *caller, size_t offset)
{
	for (size_t page = 0; page < 2; page++) {
		MUST(next_fault(caller));
		madvise(stalling + offset, PAGE, MADV_DONTNEED);
		MUST(serve(offset + page * PAGE, sample_text));
	}
	return next_fault(caller);
}

/* The small ring makes the message an attachment. */
TEST_F(stall, send_only_sender_holds_one_copy_at_a_time)
{
	ASSERT_LE(4 * PAGE, sample_cap());
	for (size_t pages = 1; pages <= 8; pages *= 8) {
		struct bslice_make_sender_args args = {
			.flags = BSLICE_SEND_ONLY
		};
		int sender = bs_call(bs_make_channel(dev, 0, pages * PAGE, 0),
				     MAKE_SENDER, &args);
		struct stalled_send sends[] = {
			{ sender, stalling }, { sender, stalling + 2 * PAGE }
		};

		/* The second round shows that a killed send gave its turn back. */
		for (int round = 0; round < 2; round++) {
			struct caller first, second;

			drop_pages();
			first = start_caller(run_two_parts, &sends[0]);
			ASSERT_EQ(0, force_copy(&first, 0));
			second = start_caller(run_two_parts, &sends[1]);
			ASSERT_EQ(-1, force_copy(&second, 2 * PAGE));
			EXPECT_EQ(ENOMEM, reap(second.pid));
			EXPECT_EQ(-SIGKILL, kill_and_reap(first.pid));
		}
	}
}

TEST_HARNESS_MAIN

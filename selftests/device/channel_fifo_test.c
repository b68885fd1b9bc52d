// SPDX-License-Identifier: GPL-2.0-only
/* The rules of a FIFO that programs rely on when they are handed a channel's end. */
#include "channels.h"
#include "edges.h"
#include "uring.h"

#include <poll.h>
#include <stddef.h>
#include <time.h>

#define CAPACITY (16 * KIB)
#define LONG_WAIT_MS 60000
#define MS 1000000ULL

static struct receiver rx;
static char buf[4 * CAPACITY];
static int tx;

FIXTURE(fifo) {
	struct counters before;
};

FIXTURE_SETUP(fifo)
{
	fixture_begin(_metadata, &self->before);
	rx = receiver_make(0, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 0));
}

FIXTURE_TEARDOWN_PARENT(fifo)
{
	expect_counters(_metadata, self->before);
}

static void say(const char *text)
{
	MUST(bs_try_send(tx, span_str(text)));
}

static void be_a_stream(void)
{
	MUST(bs_set_option(rx.fd, BSLICE_OPTION_BYTE_STREAM, 1));
}

static int64_t read_nowait(size_t len)
{
	return sys(
		preadv2(rx.fd, &(struct iovec){ buf, len }, 1, -1, RWF_NOWAIT));
}

static bool reads(size_t len, const char *text)
{
	return read_nowait(len) == (int64_t)strlen(text) &&
	       !memcmp(buf, text, strlen(text));
}

/* libuv takes a short read after POLLHUP for the end. */
TEST_F(fifo, hangs_up_only_after_the_last_message)
{
	int epoll = edge_watch(rx.fd, EPOLLIN);

	say("one");
	say("two");
	close(tx);
	EXPECT_EQ(EPOLLIN, next_edge(epoll));
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, 0, 0));
	EXPECT_TRUE(reads(99, "one"));
	EXPECT_EQ(POLLIN, poll_events(rx.fd, POLLIN, 0));
	EXPECT_TRUE(reads(99, "two"));
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, POLLIN, 0));
	EXPECT_EQ(0, read_nowait(99));
}

TEST_F(fifo, a_stream_joins_and_splits_messages_and_skips_empty_ones)
{
	int unread;

	be_a_stream();
	say("");
	EXPECT_EQ(-EAGAIN, read_nowait(99));
	say("one");
	say("");
	say("two");
	say("three");
	say("");
	EXPECT_EQ(0, read_nowait(0));
	EXPECT_TRUE(reads(4, "onet"));
	ASSERT_EQ(0, ioctl(rx.fd, FIONREAD, &unread));
	EXPECT_EQ(2, unread);
	EXPECT_EQ(-EFAULT, sys(read(rx.fd, clearing(PAGE, 0), 1)));
	EXPECT_TRUE(reads(2, "wo"));
	close(tx);
	EXPECT_TRUE(reads(99, "three"));
	EXPECT_EQ(0, read_nowait(99));
}

TEST_F(fifo, a_stream_gives_every_byte_of_copies_and_attachments)
{
	size_t len = 64 * CAPACITY, at = 0;
	struct prng prng = { 1 };
	char *text = pattern(len);
	pid_t child;
	int64_t got;

	be_a_stream();
	child = MUST(sys(fork()));
	while (!child && at < len) {
		size_t part = prng_below(&prng, 2 * CAPACITY) *
			      prng_below(&prng, 3) / 2;

		at += MUST(sys(write(tx, text + at,
				     part < len - at ? part : len - at)));
	}
	if (!child)
		_exit(0);
	close(tx);
	while ((got = MUST(sys(
			read(rx.fd, buf, 1 + prng_below(&prng, CAPACITY)))))) {
		ASSERT_EQ(0, memcmp(buf, text + at, got));
		at += got;
	}
	EXPECT_EQ(len, at);
	EXPECT_EQ(0, reap(child));
}

TEST_F(fifo, the_rest_of_a_message_stays_when_the_stream_is_turned_off)
{
	be_a_stream();
	say("message");
	say("");
	say("next");
	EXPECT_TRUE(reads(3, "mes"));
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_BYTE_STREAM, 0));
	EXPECT_EQ(-EMSGSIZE, read_nowait(3));
	EXPECT_TRUE(reads(99, "sage"));
	EXPECT_TRUE(reads(99, ""));
	EXPECT_TRUE(reads(99, "next"));
}

TEST_F(fifo, both_ends_take_rwf_nowait)
{
	struct iovec iov = { "x", 1 };
	int reopened = MUST(reopen(tx, O_WRONLY));

	EXPECT_EQ(-EAGAIN, read_nowait(99));
	EXPECT_EQ(1, sys(pwritev2(tx, &iov, 1, -1, RWF_NOWAIT)));
	fill_channel(tx, 1);
	EXPECT_EQ(-EAGAIN, sys(pwritev2(tx, &iov, 1, -1, RWF_NOWAIT)));
	EXPECT_EQ(-EAGAIN, sys(pwritev2(reopened, &iov, 1, -1, RWF_NOWAIT)));
	EXPECT_TRUE(reads(99, "x"));
}

/* The module never sees the writev(), as bslice(4) says. */
TEST_F(fifo, an_empty_write_is_a_message_and_an_empty_writev_is_not)
{
	EXPECT_EQ(0, writev(tx, &(struct iovec){ buf, 0 }, 1));
	EXPECT_EQ(0, bs_channel_info(rx.fd).queued);
	EXPECT_EQ(0, write(tx, buf, 0));
	EXPECT_TRUE(receives_text(&rx, ""));
}

/* The calls that can wait, on a channel that makes them. They give 0 or -errno. */
static int wait_for_message(__u64 timeout_ns, bool old)
{
	struct bslice_wait_args args = { .timeout_ns = timeout_ns };

	return bs_sized(rx.fd, BSLICE_IOC_WAIT, &args,
			old ? offsetof(struct bslice_wait_args, resume) :
			      sizeof(args));
}

static int send_item(struct bslice_send_item item, __u64 timeout_ns, bool old)
{
	struct bslice_send_args args = { .items = (uintptr_t)&item,
					 .count = 1,
					 .timeout_ns = timeout_ns };
	int ret = bs_sized(tx, BSLICE_IOC_SEND, &args,
			   old ? offsetof(struct bslice_send_args, resume) :
				 sizeof(args));

	return ret == 1 ? 0 : ret;
}

static int wait_for_room(__u64 timeout_ns, bool old)
{
	fill_channel(tx, 1);
	return send_item((struct bslice_send_item){ span_str("x") }, timeout_ns,
			 old);
}

static int wait_for_memory(__u64 timeout_ns, bool old)
{
	struct bslice_send_item item = { span_str("xy"), 0,
					 BSLICE_ITEM_ATTACH };

	MUST(bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, 1));
	MUST(send_item(item, 0, old));
	return send_item(item, timeout_ns, old);
}

FIXTURE(timed) {
	FIXTURE_DATA(fifo) fifo;
};

FIXTURE_VARIANT(timed) {
	int (*wait)(__u64 timeout_ns, bool old);
};

/* clang-format off */
FIXTURE_VARIANT_ADD(timed, message) { wait_for_message };
FIXTURE_VARIANT_ADD(timed, room) { wait_for_room };
FIXTURE_VARIANT_ADD(timed, memory) { wait_for_memory };
/* clang-format on */

FIXTURE_SETUP(timed)
{
	fifo_setup(_metadata, &self->fifo, NULL);
}

FIXTURE_TEARDOWN_PARENT(timed)
{
	fifo_teardown(_metadata, &self->fifo, NULL);
}

static void do_nothing(int signo)
{
}

/* The child exits with 0 or the errno. */
static pid_t start_wait(const FIXTURE_VARIANT(timed) * variant,
			__u64 timeout_ns, bool old)
{
	pid_t child = MUST(sys(fork()));

	if (!child) {
		signal(SIGUSR1, do_nothing);
		_exit(-variant->wait(timeout_ns, old));
	}
	return child;
}

static void stop_and_continue(pid_t child)
{
	siginfo_t info;

	kill(child, SIGSTOP);
	MUST(sys(waitid(P_PID, child, &info, WSTOPPED | WEXITED | WNOWAIT)));
	kill(child, SIGCONT);
}

TEST_F(timed, a_wait_goes_on_after_a_stop)
{
	pid_t child = start_wait(variant, LONG_WAIT_MS * MS, false);

	await_state(child, 'S');
	stop_and_continue(child);
	await_state(child, 'S');
	if (variant->wait == wait_for_message)
		say("now");
	else
		while (read_nowait(99) > 0)
			;
	EXPECT_EQ(0, reap(child));
}

/* A timeout that began again at each stop would never end. */
TEST_F(timed, stops_neither_shorten_nor_extend_the_timeout)
{
	__u64 start = now_ns();
	pid_t child = start_wait(variant, 200 * MS, false);
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		ASSERT_GT(LONG_WAIT_MS * MS, now_ns() - start);
		usleep(5000);
		stop_and_continue(child);
	}
	EXPECT_EQ(ETIMEDOUT, WEXITSTATUS(status));
	EXPECT_LE(200 * MS, now_ns() - start);
}

TEST_F(timed, a_handler_ends_the_wait)
{
	pid_t child = start_wait(variant, LONG_WAIT_MS * MS, false);

	await_state(child, 'S');
	kill(child, SIGUSR1);
	EXPECT_EQ(EINTR, reap(child));
}

TEST_F(timed, a_stop_ends_the_wait_of_a_released_struct)
{
	pid_t child = start_wait(variant, LONG_WAIT_MS * MS, true);

	await_state(child, 'S');
	stop_and_continue(child);
	EXPECT_EQ(EINTR, reap(child));
}

TEST_F(timed, a_released_struct_times_out)
{
	EXPECT_EQ(-ETIMEDOUT, variant->wait(MS, true));
}

TEST_F(fifo, io_uring_reads_wait_for_a_message_or_the_end)
{
	struct uring ring = uring_make();

	uring_read(&ring, rx.fd, buf, 99, 0);
	EXPECT_EQ(-ETIME, uring_result(&ring, 0));
	say("one");
	say("three");
	EXPECT_EQ(3, uring_result(&ring, LONG_WAIT_MS));
	uring_read(&ring, rx.fd, buf + 3, 99, 0);
	EXPECT_EQ(5, uring_result(&ring, LONG_WAIT_MS));
	EXPECT_STREQ("onethree", buf);
	uring_read(&ring, rx.fd, buf, 99, 0);
	EXPECT_EQ(-ETIME, uring_result(&ring, 0));
	close(tx);
	EXPECT_EQ(0, uring_result(&ring, LONG_WAIT_MS));
	uring_close(&ring);
}

TEST_F(fifo, io_uring_writes_wait_for_room_and_for_memory)
{
	struct uring ring = uring_make();
	char *text = pattern(CAPACITY);
	int count = fill_channel(tx, 1);

	uring_write(&ring, tx, "last", 4, 0);
	EXPECT_EQ(-ETIME, uring_result(&ring, 0));
	while (count--)
		ASSERT_TRUE(reads(99, "x"));
	EXPECT_EQ(4, uring_result(&ring, LONG_WAIT_MS));
	EXPECT_TRUE(reads(99, "last"));

	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, CAPACITY));
	ASSERT_EQ(CAPACITY, write(tx, text, CAPACITY));
	uring_write(&ring, tx, text, CAPACITY, 0);
	EXPECT_EQ(-ETIME, uring_result(&ring, 0));
	EXPECT_EQ(CAPACITY, read_nowait(sizeof(buf)));
	EXPECT_EQ(CAPACITY, uring_result(&ring, LONG_WAIT_MS));
	EXPECT_EQ(CAPACITY, read_nowait(sizeof(buf)));
	EXPECT_EQ(0, memcmp(buf, text, CAPACITY));
	uring_close(&ring);
}

/* Such a slice polls as not ready until its readers have gone. */
TEST_F(fifo, io_uring_reads_a_claimed_slice_at_once)
{
	int slices[] = { MUST(slice_from("claimed")), MUST(bs_open()) };
	struct uring ring = uring_make();

	ASSERT_EQ(0, bs_append(slices[1], span_str("claimed")));
	for (size_t i = 0; i < ARRAY_SIZE(slices); i++) {
		int string = MUST(bs_freeze_and_claim(slices[i]));

		ASSERT_EQ(0, poll_events(slices[i], POLLIN, 0));
		memset(buf, 0, 8);
		uring_read(&ring, slices[i], buf, 99, 2);
		EXPECT_EQ(5, uring_result(&ring, LONG_WAIT_MS));
		EXPECT_STREQ("aimed", buf);
		uring_submit(&ring, (struct io_uring_sqe){
					    .opcode = IORING_OP_POLL_ADD,
					    .fd = slices[i],
					    .poll32_events = POLLIN });
		EXPECT_EQ(-ETIME, uring_result(&ring, 0));
		close(string);
		EXPECT_EQ(POLLIN,
			  uring_result(&ring, LONG_WAIT_MS) & ~POLLRDNORM);
	}
	uring_close(&ring);
}

TEST_F(fifo, a_read_skips_a_message_whose_attachment_was_taken)
{
	ASSERT_EQ(1, bs_attach(tx, span_str("taken"), 0));
	say("next");
	close(MUST(bs_take(rx.fd, 0)));
	EXPECT_TRUE(reads(99, "next"));
	EXPECT_EQ(0, bs_channel_info(rx.fd).queued);
}

TEST_HARNESS_MAIN

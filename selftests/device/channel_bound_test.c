// SPDX-License-Identifier: GPL-2.0-only
/* BSLICE_OPTION_MAX_HELD: what counts against it, and who goes next. */
#include "channels.h"
#include "edges.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/syscall.h>

#define CAPACITY (64 * KIB)
/* Too long to be copied into the ring. */
#define UNIT CAPACITY
#define BOUND (4 * UNIT)

static struct receiver rx;
static int tx, other;
static char *text;

FIXTURE(bound) {
	struct counters before;
};

FIXTURE_SETUP(bound)
{
	fixture_begin(_metadata, &self->before);
	rx = receiver_make(0, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 0));
	other = MUST(bs_make_sender(rx.fd, 1));
	text = pattern(2 * BOUND);
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, BOUND));
}

FIXTURE_TEARDOWN_PARENT(bound)
{
	expect_counters(_metadata, self->before);
}

static struct bslice_span units(size_t count)
{
	return span_mem(text, count * UNIT);
}

static int flood(int sender)
{
	int count = 0;

	while (bs_try_send(sender, units(1)) == 1)
		count++;
	return count;
}

/* Reaches the bound, and leaves nobody in the queue. */
static void fill(void)
{
	for (size_t i = 0; i < BOUND / UNIT; i++)
		MUST(bs_try_send(other, units(1)));
}

/* Waits for the next message, releases it, and returns its tag. */
static __u64 pass_one(void)
{
	__u64 tag;

	MUST(receive(&rx, 0));
	tag = rx.record->tag;
	release(&rx);
	return tag;
}

static void pass_some(int count)
{
	while (count--)
		pass_one();
}

TEST_F(bound, counts_bytes_until_the_release)
{
	int epoll = edge_watch(tx, EPOLLOUT);

	EXPECT_EQ(4, flood(tx));
	EXPECT_EQ(1, bs_try_send(other, span_str("a copy does not count")));
	ASSERT_EQ(0, receive(&rx, 0));
	close(MUST(bs_take(rx.fd, rx.position)));
	EXPECT_EQ(0, next_edge(epoll));
	EXPECT_EQ(0, flood(tx));
	release(&rx);
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
	EXPECT_EQ(1, flood(tx));
}

TEST_F(bound, a_window_counts_as_its_whole_array)
{
	int string = MUST(string_of(text, 3 * UNIT));
	int slice = MUST(slice_of(text, 3 * UNIT));

	EXPECT_EQ(1, bs_attach(tx, span_part(string, 1, 2000), 0));
	EXPECT_EQ(-EAGAIN, bs_attach(tx, span_part(string, 1, 2000), 0));
	EXPECT_EQ(-EAGAIN, bs_attach(tx, span_part(slice, 1, 1), 0));
	EXPECT_EQ(-EAGAIN, bs_try_send(tx, span_part(string, 1, UNIT)));
	EXPECT_EQ(1, flood(tx));
}

TEST_F(bound, one_message_of_any_size_fits_alone)
{
	EXPECT_EQ(1, bs_try_send(tx, units(8)));
	EXPECT_EQ(-EAGAIN, bs_attach(tx, span_str("x"), 0));
	pass_one();
	EXPECT_EQ(1, bs_try_send(tx, units(8)));
}

TEST_F(bound, lifting_it_wakes_senders_and_leaves_the_ring_as_the_limit)
{
	pid_t child;

	fill();
	child = start_blocked_send(&rx, tx, units(1), 0);
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, 0));
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(16 - 5, flood(tx));
}

TEST_F(bound, waiters_go_in_order_beside_a_flood)
{
	static const size_t sizes[] = { 4, 1, 8, 2 };
	pid_t children[ARRAY_SIZE(sizes)];

	fill();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		children[i] = start_blocked_send(&rx, tx, units(sizes[i]),
						 i + 1);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(0, flood(other));
		EXPECT_EQ(0, pass_one());
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		/* Beside the last, the flood has room. */
		if (i + 1 < ARRAY_SIZE(sizes))
			EXPECT_EQ(0, flood(other));
		EXPECT_EQ(i + 1, pass_one());
		EXPECT_EQ(0, reap(children[i]));
	}
}

TEST_F(bound, a_sender_that_times_out_keeps_its_place)
{
	fill();
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(-ETIMEDOUT, bs_send_within(tx, units(4), 1000));
		EXPECT_EQ(0, flood(other));
		pass_one();
	}
	EXPECT_EQ(1, bs_send_within(tx, units(4), 1000));
}

TEST_F(bound, a_sender_that_never_comes_back_loses_its_place)
{
	int round;

	fill();
	EXPECT_EQ(-EAGAIN, bs_try_send(tx, units(4)));
	pass_some(4);
	for (round = 0; round < 16 && flood(other) == 1; round++)
		pass_one();
	EXPECT_LT(0, round);
	EXPECT_GT(16, round);
	EXPECT_EQ(4 * (CAPACITY / 16), bs_channel_info(rx.fd).queued);
}

TEST_F(bound, a_killed_or_stopped_waiter_holds_nobody_up)
{
	pid_t killed, stopped;

	fill();
	killed = start_blocked_send(&rx, tx, units(4), 0);
	stopped = start_blocked_send(&rx, tx, units(4), 7);
	pass_one();
	EXPECT_EQ(0, flood(other));
	EXPECT_EQ(-SIGKILL, kill_and_reap(killed));
	kill(stopped, SIGSTOP);
	await_state(stopped, 'T');
	EXPECT_EQ(1, flood(other));
	kill(stopped, SIGCONT);
	pass_some(4);
	EXPECT_EQ(7, pass_one());
	EXPECT_EQ(0, reap(stopped));
}

/* Sends memory whose fault is never served, and tells @ready of the descriptor. */
static void send_stalling(int ready)
{
	int faults = MUST(sys(syscall(SYS_userfaultfd, O_NONBLOCK)));
	char *absent = scratch(BOUND);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register area = { { (uintptr_t)absent, BOUND },
					UFFDIO_REGISTER_MODE_MISSING };

	absent[0] = 'x';
	MUST(sys(ioctl(faults, UFFDIO_API, &api)));
	MUST(sys(ioctl(faults, UFFDIO_REGISTER, &area)));
	MUST(send_fd(ready, faults));
	_exit(bs_send(tx, span_mem(absent, BOUND), 0));
}

TEST_F(bound, a_sender_that_waits_for_its_own_page_holds_nothing)
{
	int64_t arrays = counter("arrays");
	int ends[2];
	pid_t child;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	child = MUST(sys(fork()));
	if (!child)
		send_stalling(ends[0]);
	close(ends[0]);
	ASSERT_EQ(POLLIN, poll_events(MUST(recv_fd(ends[1])), POLLIN, 60000));
	EXPECT_EQ(arrays, counter("arrays"));
	EXPECT_EQ(4, flood(other));
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
}

TEST_F(bound, a_failed_send_holds_nothing)
{
	char *torn = pattern(BOUND);

	ASSERT_EQ(0, mprotect(torn + BOUND - PAGE, PAGE, PROT_NONE));
	EXPECT_EQ(-EFAULT, bs_send(tx, span_mem(torn, BOUND), 0));
	EXPECT_EQ(4, flood(other));
}

TEST_F(bound, a_receiver_that_polls_before_it_releases_gets_what_fits)
{
	int epoll = edge_watch(other, EPOLLOUT);

	ASSERT_EQ(1, bs_try_send(other, units(1)));
	ASSERT_EQ(-EAGAIN, bs_try_send(tx, units(4)));
	ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(0, flood(other));
	EXPECT_EQ(0, next_edge(epoll));
	EXPECT_EQ(0, poll_events(rx.fd, POLLIN, 0));
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
	EXPECT_EQ(1, flood(other));
}

TEST_F(bound, closing_the_receiver_ends_every_wait)
{
	int epoll = edge_watch(other, EPOLLOUT);
	pid_t child;

	EXPECT_EQ(4, flood(other));
	EXPECT_EQ(0, next_edge(epoll));
	child = start_blocked_send(&rx, tx, units(1), 0);
	receiver_close(&rx);
	EXPECT_EQ(EPIPE, reap(child));
	EXPECT_TRUE(next_edge(epoll) & EPOLLERR);
	EXPECT_EQ(-EPIPE, bs_try_send(other, units(1)));
}

TEST_HARNESS_MAIN

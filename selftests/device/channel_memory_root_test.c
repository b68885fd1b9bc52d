// SPDX-License-Identifier: GPL-2.0-only
/* Large sends wait for the memory that the receiver will give back, under each limit. */
#include "channels.h"
#include "edges.h"

#include <poll.h>
#include <pthread.h>

#define CGROUP "/sys/fs/cgroup/bslice-channel/"
/*
 * The ring would take 16 large messages, and the memory about five. These go by pages,
 * as do the charges that each CPU takes from a cgroup in advance.
 */
#define CAPACITY (16 * PAGE)
#define ROOM (768 * PAGE)
#define LARGE (128 * PAGE)
#define HUGE (3 * LARGE)
#define SENDERS 100
#define SHARE (LARGE / 2)

static struct receiver rx;
static int tx, other;
static char *text;

FIXTURE(scarce) {
	struct counters before;
	int64_t saved;
};

FIXTURE_VARIANT(scarce) {
	/* NULL for the cgroup. */
	const char *parameter;
	int error;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(scarce, user) { BS_PARAMETERS "user_limit", -EDQUOT };
FIXTURE_VARIANT_ADD(scarce, total) { BS_PARAMETERS "total_limit", -ENOMEM };
FIXTURE_VARIANT_ADD(scarce, cgroup) { NULL, -ENOMEM };
/* clang-format on */

FIXTURE_SETUP(scarce)
{
	fixture_begin(_metadata, &self->before);
	if (variant->parameter)
		self->saved = read_number(variant->parameter);
	else
		ASSERT_EQ(0, mkdir(CGROUP, 0755));
	rx = receiver_make(BSLICE_CHANNEL_BYTES, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 0));
	other = MUST(bs_make_sender(rx.fd, 1));
	text = pattern(HUGE);
}

FIXTURE_TEARDOWN_PARENT(scarce)
{
	if (variant->parameter) {
		EXPECT_EQ(0, write_number(variant->parameter, self->saved));
	} else {
		EXPECT_EQ(0, read_field(CGROUP "memory.events", "oom_kill"));
		EXPECT_EQ(0, rmdir(CGROUP));
	}
	expect_counters(_metadata, self->before);
}

static void confine(const FIXTURE_VARIANT(scarce) * variant)
{
	if (variant->parameter) {
		MUST(write_number(variant->parameter, counter("bytes") + ROOM));
		return;
	}
	MUST(write_number(CGROUP "memory.max", ROOM));
	MUST(write_text(CGROUP "cgroup.procs", "0"));
}

/* Returns how many large messages went before one was told to wait. */
static int flood(int sender)
{
	int count = 0, ret;

	while ((ret = bs_try_send(sender, span_mem(text, LARGE))) == 1)
		count++;
	MUST(ret == -EAGAIN ? 0 : ret);
	return count;
}

/* The same, from a sender that then goes, and so leaves nobody in the queue. */
static int use_up_memory(void)
{
	int sender = MUST(bs_make_sender(rx.fd, 0)), count = flood(sender);

	MUST(count > 2 && count <= (int)(ROOM / LARGE) ? 0 : -EDOM);
	close(sender);
	return count;
}

static void release_some(int count)
{
	while (count--)
		MUST(receive(&rx, BSLICE_NOWAIT));
	release(&rx);
}

TEST_F(scarce, a_send_that_may_not_wait_polls_for_memory)
{
	int epoll = edge_watch(tx, EPOLLOUT);

	confine(variant);
	use_up_memory();
	for (int round = 0; round < 3; round++) {
		flood(tx);
		EXPECT_EQ(0, next_edge(epoll));
		EXPECT_EQ(0, poll_events(tx, POLLOUT, 0));
		EXPECT_EQ(POLLOUT, poll_events(other, POLLOUT, 0));
		release_some(2);
		EXPECT_EQ(EPOLLOUT, next_edge(epoll));
		EXPECT_EQ(POLLOUT, poll_events(tx, POLLOUT, 0));
		EXPECT_EQ(1, bs_try_send(tx, span_mem(text, LARGE)));
	}
}

TEST_F(scarce, a_blocking_send_waits_for_the_release_of_a_taken_attachment)
{
	pid_t child;
	int count;

	confine(variant);
	count = use_up_memory();
	child = start_blocked_send(&rx, tx, span_mem(text, HUGE), 7);
	while (count--) {
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		close(MUST(bs_take(rx.fd, rx.position)));
	}
	release(&rx);
	ASSERT_EQ(0, reap(child));
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	EXPECT_EQ(7, rx.record->tag);
	EXPECT_EQ(HUGE, bs_info(MUST(bs_take(rx.fd, rx.position))).len);
}

TEST_F(scarce, a_timed_send_gives_up_and_can_poll)
{
	confine(variant);
	use_up_memory();
	EXPECT_EQ(-ETIMEDOUT,
		  bs_send_within(tx, span_mem(text, HUGE), 10000000));
	EXPECT_EQ(0, poll_events(tx, POLLOUT, 0));
	release_some(1);
	EXPECT_EQ(POLLOUT, poll_events(tx, POLLOUT, 0));
}

TEST_F(scarce, a_hopeless_send_is_refused_at_once)
{
	struct bslice_span hopeless = span_mem(scratch(8 * ROOM), 8 * ROOM);

	confine(variant);
	use_up_memory();
	EXPECT_EQ(variant->error, bs_try_send(tx, hopeless));
	EXPECT_EQ(variant->error, bs_send(tx, hopeless, 0));
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, LARGE));
	EXPECT_EQ(variant->error, bs_try_send(tx, hopeless));
	EXPECT_EQ(POLLOUT, poll_events(tx, POLLOUT, 0));
}

TEST_F(scarce, a_send_fails_once_the_channel_has_nothing_to_give_back)
{
	pid_t child;
	int count;

	confine(variant);
	count = use_up_memory();
	child = start_blocked_send(&rx, tx, span_mem(text, HUGE), 0);
	while (count--) {
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		ASSERT_LE(0, bs_take(rx.fd, rx.position));
	}
	release(&rx);
	EXPECT_EQ(-variant->error, reap(child));
	EXPECT_EQ(variant->error, bs_try_send(tx, span_mem(text, HUGE)));
}

/* Who goes next does not depend on which limit was met. */
FIXTURE(order) {
	FIXTURE_DATA(scarce) scarce;
};

static const FIXTURE_VARIANT(scarce) by_user = { BS_PARAMETERS "user_limit" };

FIXTURE_SETUP(order)
{
	scarce_setup(_metadata, &self->scarce, &by_user);
}

FIXTURE_TEARDOWN_PARENT(order)
{
	scarce_teardown(_metadata, &self->scarce, &by_user);
}

TEST_F(order, what_memory_allows_does_not_wait_behind_a_waiter)
{
	int string = MUST(string_of(text, HUGE));
	pid_t child;

	confine(&by_user);
	use_up_memory();
	release_some(1);
	child = start_blocked_send(&rx, tx, span_mem(text, HUGE), 0);
	EXPECT_EQ(1, bs_try_send(other, span_str("copied")));
	EXPECT_EQ(1, bs_try_send(other, span_mem(text, CAPACITY)));
	EXPECT_EQ(1, bs_attach(other, span_fd(string), 0));
	EXPECT_EQ(1, bs_send(tx, span_fd(string), 0));
	receiver_close(&rx);
	EXPECT_EQ(EPIPE, reap(child));
}

/* Otherwise the waiter, the other sender and the receiver would wait for each other. */
TEST_F(order, a_receiver_that_keeps_a_message_until_the_next_gets_it)
{
	struct bslice_span small = span_mem(text, CAPACITY);
	pid_t waiter, sender;
	int count;

	confine(&by_user);
	count = use_up_memory();
	waiter = start_blocked_send(&rx, tx, span_mem(text, HUGE), 0);
	release_some(1);
	await_state(waiter, 'S');
	sender = start_blocked_send(&rx, other, small, 7);
	while (--count)
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	ASSERT_EQ(0, bs_wait(rx.fd, 0, 60000000000));
	ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(7, rx.record->tag);
	EXPECT_EQ(0, reap(sender));
	release(&rx);
	EXPECT_EQ(0, reap(waiter));
}

TEST_F(order, a_flood_does_not_starve_a_larger_send)
{
	int received = 0;
	pid_t child;

	confine(&by_user);
	use_up_memory();
	child = MUST(sys(fork()));
	if (!child) {
		MUST(bs_send(tx, span_mem(text, HUGE), 0));
		pause();
	}
	do {
		flood(other);
		await_state(child, 'S');
		ASSERT_EQ(0, receive(&rx, 0));
		release(&rx);
	} while (rx.record->len != HUGE && ++received < 32);
	EXPECT_GT(32, received);
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
}

static pthread_barrier_t start;

static void *send_one(void *sender)
{
	int ret;

	pthread_barrier_wait(&start);
	ret = bs_send((int)(intptr_t)sender, span_mem(text, SHARE), 0);
	close((int)(intptr_t)sender);
	return (void *)(intptr_t)ret;
}

TEST_F(scarce, a_hundred_senders_all_get_through)
{
	pthread_t threads[SENDERS];
	int received = 0;
	char end[64];
	void *ret;

	pthread_barrier_init(&start, NULL, SENDERS + 1);
	for (int i = 0; i < SENDERS; i++) {
		intptr_t sender = MUST(bs_make_sender(rx.fd, i));

		MUST(-pthread_create(&threads[i], NULL, send_one,
				     (void *)sender));
	}
	close(tx);
	close(other);
	confine(variant);
	pthread_barrier_wait(&start);
	for (; !receive(&rx, 0); received++) {
		int string = bs_take(rx.fd, rx.position);

		/* The senders can leave a receiver in their cgroup short of its margin. */
		if (variant->parameter || string != -ENOMEM) {
			ASSERT_EQ(sizeof(end), pread(string, end, sizeof(end),
						     SHARE - sizeof(end)));
			EXPECT_EQ(0, memcmp(end, text + SHARE - sizeof(end),
					    sizeof(end)));
			close(string);
		}
		release(&rx);
	}
	EXPECT_EQ(SENDERS, received);
	for (int i = 0; i < SENDERS; i++) {
		pthread_join(threads[i], &ret);
		EXPECT_EQ(1, (intptr_t)ret);
	}
}

TEST_HARNESS_MAIN

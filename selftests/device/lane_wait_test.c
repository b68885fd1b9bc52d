// SPDX-License-Identifier: GPL-2.0-only
/* Lanes that are full or empty: who sleeps, and what wakes them, in each way of waiting. */
#include "edges.h"
#include "fixture.h"
#include "lanes.h"
#include "waiter.h"

#include <poll.h>
#include <time.h>

#define LONG_WAIT_MS 30000

static struct receiver rx;
static struct lane lane;
static struct waiter waiter;

/* clang-format off */
FIXTURE(waits) {
	struct counters before;
};

FIXTURE_VARIANT(waits) {
	enum way way;
};

FIXTURE_VARIANT_ADD(waits, blocking) { BY_BLOCKING };
FIXTURE_VARIANT_ADD(waits, poll) { BY_POLL };
FIXTURE_VARIANT_ADD(waits, epoll) { BY_EPOLL };
FIXTURE_VARIANT_ADD(waits, edge) { BY_EDGE };
FIXTURE_VARIANT_ADD(waits, uring) { BY_URING };
/* clang-format on */

FIXTURE_SETUP(waits)
{
	fixture_begin(_metadata, &self->before);
	rx = receiver_make(BSLICE_CHANNEL_VALID_ONLY, PAGE);
	lane = lane_with_badge(rx.fd, 0, 4 * PAGE);
}

COUNTING_TEARDOWN(waits);

/* What the wait gave, as the events of a poll. A call gives @success or @epipe. */
static int await(enum way way, int fd, int success, int epipe)
{
	int ret;

	waiter_use(&waiter, way, fd, success);
	if (way != BY_BLOCKING)
		return waiter_wait(&waiter, LONG_WAIT_MS);
	ret = bs_wait(fd, 0, LONG_WAIT_MS * 1000000ULL);
	return !ret ? success : ret == -EPIPE ? epipe : 0;
}

/*
 * Returns once a child is asleep. It exits with the events that woke it, or is
 * killed first: a wait that times out looks once more, which would hide a lost wake-up.
 */
static pid_t sleeper(enum way way, int fd, int success, int epipe)
{
	pid_t child = MUST(sys(fork()));

	if (!child) {
		close(fd == rx.fd ? lane.fd : rx.fd);
		alarm(LONG_WAIT_MS / 2000);
		_exit(await(way, fd, success, epipe));
	}
	await_state(child, 'S');
	return child;
}

static pid_t sleeping_receiver(enum way way)
{
	return sleeper(way, rx.fd, POLLIN, POLLHUP);
}

static pid_t sleeping_sender(enum way way)
{
	return sleeper(way, lane.fd, POLLOUT, POLLOUT | POLLERR);
}

static void open_small_lane(void)
{
	rx = receiver_make(0, PAGE);
	lane = lane_with_badge(rx.fd, 0, PAGE);
}

/* Fills the ring with messages that the receiver has got and not released. */
static void hold_the_ring(void)
{
	for (int i = fill_channel(lane.fd, PAGE / 4 - RECORD); i; i--)
		MUST(receive(&rx, BSLICE_NOWAIT));
}

TEST_F(waits, a_message_wakes_the_receiver)
{
	pid_t child;

	ASSERT_EQ(0, lane_send_text(&lane, "makes it busy"));
	ASSERT_TRUE(receives_text(&rx, "makes it busy"));
	child = sleeping_receiver(variant->way);
	ASSERT_EQ(0, lane_send_text(&lane, "wake up"));
	EXPECT_EQ(POLLIN, reap(child));
	EXPECT_LT(rx.cursor->received, rx.cursor->sent);
}

TEST_F(waits, closing_tells_of_a_message_that_was_never_notified)
{
	pid_t child = sleeping_receiver(variant->way);

	bs_make_sender(rx.fd, 0);
	lane_publish(&lane, lane_store(&lane, "last", 4, 0));
	lane_close(&lane);
	EXPECT_EQ(POLLIN, reap(child));
	EXPECT_TRUE(receives_text(&rx, "last"));
}

/* It makes no call that the released protocol does not ask for. */
TEST_F(waits, a_receiver_that_only_watches_sent_gets_everything)
{
	int count = fill_lane(&lane, 100);

	for (int i = 0; i < count; i++) {
		while (rx.cursor->sent == rx.cursor->received)
			ASSERT_EQ(POLLIN,
				  await(variant->way, rx.fd, POLLIN, POLLHUP));
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		ASSERT_EQ(i, rx.record->tag);
		release(&rx);
	}
}

TEST_F(waits, a_release_wakes_a_receiver_whose_message_lacked_room)
{
	pid_t child;

	hold_the_ring();
	ASSERT_EQ(0, lane_send_text(&lane, "waits"));
	child = sleeping_receiver(variant->way);
	release(&rx);
	EXPECT_EQ(POLLIN, reap(child));
}

TEST_F(waits, it_is_woken_too_if_another_drains_first)
{
	pid_t child;

	hold_the_ring();
	ASSERT_EQ(0, lane_send_text(&lane, "waits"));
	child = sleeping_receiver(variant->way);
	rx.cursor->released = rx.cursor->received;
	ASSERT_EQ(POLLIN, poll_events(rx.fd, POLLIN, 0));
	release(&rx);
	EXPECT_EQ(POLLIN, reap(child));
}

TEST_F(bslice, an_edge_comes_if_another_poll_drains_a_busy_lane)
{
	int epoll;

	open_small_lane();
	epoll = edge_watch(rx.fd, EPOLLIN);
	ASSERT_EQ(0, lane_send_text(&lane, "first"));
	while (next_edge(epoll))
		;
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	ASSERT_EQ(0, lane.cursor->need_notify);
	ASSERT_EQ(0, lane_send_text(&lane, "second"));
	ASSERT_EQ(0, poll_events(rx.fd, 0, 0));
	release(&rx);
	EXPECT_EQ(EPOLLIN, next_edge(epoll));
}

/* io_uring polls again after each wake-up, and would never leave the kernel. */
TEST_F(bslice, a_release_past_received_does_not_make_each_poll_wake_the_next)
{
	int epoll;

	open_small_lane();
	ASSERT_EQ(1, bs_try_send(lane.fd, span_str("by call")));
	rx.cursor->released = rx.cursor->sent;
	ASSERT_EQ(0, bs_notify(lane.fd));
	epoll = edge_watch(rx.fd, EPOLLIN);
	EXPECT_EQ(EPOLLIN, next_edge(epoll));
	EXPECT_EQ(0, next_edge(epoll));
}

/* The sender's drain takes room that its own message needed, so it sleeps again. */
TEST_F(waits, it_is_woken_too_if_a_sleeping_sender_drains_first)
{
	static char text[64 * KIB];
	int sender = MUST(bs_make_sender(rx.fd, 1));
	pid_t child, blocked;

	hold_the_ring();
	ASSERT_EQ(0, lane_send(&lane, text, PAGE / 4 - RECORD, 0, 0));
	blocked = start_blocked_send(&rx, sender,
				     span_mem(text, PAGE / 2 - RECORD), 0);
	child = sleeping_receiver(variant->way);
	rx.cursor->released = PAGE / 2;
	/* This makes the module see the release, and drains nothing. */
	poll_events(lane.fd, POLLOUT, 0);
	while (__atomic_load_n(&rx.cursor->sent, __ATOMIC_ACQUIRE) == PAGE)
		usleep(1000);
	ASSERT_EQ(0, bs_notify(rx.fd));
	EXPECT_EQ(POLLIN, reap(child));
	EXPECT_EQ(-SIGKILL, kill_and_reap(blocked));
}

TEST_F(waits, the_end_wakes_the_receiver_when_the_last_lane_breaks)
{
	pid_t child;

	hold_the_ring();
	ASSERT_EQ(0, lane_send_text(&lane, "\xff"));
	lane_close(&lane);
	child = sleeping_receiver(variant->way);
	release(&rx);
	EXPECT_EQ(POLLHUP, reap(child));
}

TEST_F(waits, a_sender_is_woken_for_half_of_its_lane)
{
	pid_t child;

	fill_lane(&lane, 100);
	child = sleeping_sender(variant->way);
	while (lane.cursor->written - lane.cursor->drained >
	       lane.capacity / 2) {
		ASSERT_EQ(0, poll_events(lane.fd, POLLOUT, 0));
		ASSERT_EQ(0, waitpid(child, NULL, WNOHANG));
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		release(&rx);
	}
	EXPECT_EQ(POLLOUT, reap(child));
}

TEST_F(waits, closing_the_receiver_wakes_a_sender)
{
	pid_t child;

	fill_lane(&lane, 100);
	child = sleeping_sender(variant->way);
	receiver_close(&rx);
	/* It may look between the closing of the lanes and that of the ring. */
	EXPECT_EQ(POLLOUT, reap(child) & ~POLLERR);
	EXPECT_EQ(-EPIPE, lane_send(&lane, pattern(100), 100, 0, 0));
}

TEST_F(waits, breaking_the_lane_wakes_its_sender)
{
	pid_t child;

	ASSERT_EQ(0, lane_send_text(&lane, "\xff"));
	fill_lane(&lane, 100);
	child = sleeping_sender(variant->way);
	ASSERT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
	EXPECT_EQ(POLLOUT, reap(child));
	EXPECT_EQ(-EPROTO, lane_send(&lane, pattern(100), 100, 0, 0));
}

static int64_t cpu_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	MUST(-clock_getcpuclockid(pid, &clock));
	MUST(sys(clock_gettime(clock, &time)));
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* It shows as asleep a moment before it is, so this gives it several chances. */
static bool rests(pid_t pid)
{
	for (int tries = 0; tries < 20; tries++) {
		int64_t before = cpu_ns(pid);

		usleep(30000);
		if (cpu_ns(pid) == before)
			return true;
	}
	return false;
}

TEST_F(waits, nobody_uses_the_cpu_while_idle)
{
	pid_t receiver, sender;

	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_SPIN, BSLICE_SPIN_MAX));
	hold_the_ring();
	fill_lane(&lane, 100);
	receiver = sleeping_receiver(variant->way);
	sender = sleeping_sender(variant->way);
	EXPECT_TRUE(rests(receiver));
	EXPECT_TRUE(rests(sender));
	EXPECT_EQ(-SIGKILL, kill_and_reap(receiver));
	EXPECT_EQ(-SIGKILL, kill_and_reap(sender));
}

static void do_nothing(int signal)
{
}

TEST_F(bslice, a_wait_for_room_ends_with_a_timeout_or_a_signal)
{
	pid_t child;

	open_small_lane();
	EXPECT_EQ(0, bs_wait(lane.fd, 0, 0));
	fill_lane(&lane, 100);
	EXPECT_EQ(-ETIMEDOUT, bs_wait(lane.fd, 0, 1000000));
	child = fork();
	if (!child) {
		sigaction(SIGUSR1,
			  &(struct sigaction){ .sa_handler = do_nothing },
			  NULL);
		_exit(-bs_wait(lane.fd, 0, 0));
	}
	await_state(child, 'S');
	kill(child, SIGUSR1);
	EXPECT_EQ(EINTR, reap(child));
	ASSERT_EQ(0, fcntl(lane.fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, bs_wait(lane.fd, 0, 0));
}

enum step {
	STORED,
	PUBLISHED,
	NOTIFIED,
	WAITING,
	STEPS
};

/* Sends one message, and takes the next as far as @step. */
static void send_until(enum step step)
{
	__u64 end;

	MUST(lane_send_text(&lane, "accepted"));
	raise(SIGSTOP);
	end = lane_store(&lane, "in flight", 9, 0);
	if (step >= PUBLISHED)
		lane_publish(&lane, end);
	if (step >= NOTIFIED)
		MUST(lane_notify(&lane));
	while (step == WAITING)
		MUST(lane_send(&lane, "in flight", 9, 0, 0));
	for (;;)
		pause();
}

TEST_F(bslice, a_sender_stopped_and_killed_at_each_step_harms_nobody)
{
	for (enum step step = 0; step < STEPS; step++) {
		size_t in_flight = 0, others = 0;
		struct lane other;
		pid_t victim;

		rx = receiver_make(0, 16 * PAGE);
		lane = lane_with_badge(rx.fd, 1, PAGE);
		victim = fork();
		if (!victim)
			send_until(step);
		lane_close(&lane);
		await_state(victim, 'T');
		ASSERT_TRUE(receives_text(&rx, "accepted"));
		ASSERT_EQ(-ETIMEDOUT, bs_wait(rx.fd, 0, 1));
		kill(victim, SIGCONT);
		await_state(victim, 'S');
		kill(victim, SIGSTOP);
		await_state(victim, 'T');

		other = lane_with_badge(rx.fd, 2, PAGE);
		ASSERT_EQ(0, lane_send_text(&other, "by lane"));
		ASSERT_EQ(1, bs_try_send(other.fd, span_str("by call")));
		lane_close(&other);
		while (!receive(&rx, others < 2 ? BSLICE_NOWAIT : 0)) {
			if (rx.record->badge == 1) {
				ASSERT_EQ(0, memcmp("in flight", rx.bytes, 9));
				in_flight++;
			} else if (++others == 2) {
				ASSERT_EQ(-SIGKILL, kill_and_reap(victim));
			}
			release(&rx);
		}
		ASSERT_EQ(2, others);
		EXPECT_EQ(step == WAITING ? PAGE / 32 : step >= PUBLISHED,
			  in_flight);
	}
}

/* The CPU time of a first wait that finds nothing. */
static int64_t cost_of_wait(__u64 spin_ns, bool with_lane)
{
	int receiver = MUST(bs_make_channel(dev, 0, PAGE, 0));
	int tx = MUST(bs_make_sender(receiver, 0));
	int64_t start;

	if (with_lane)
		tx = replacing(tx, MUST(bs_make_lane(tx, PAGE)));
	MUST(bs_set_option(receiver, BSLICE_OPTION_SPIN, spin_ns));
	start = cpu_ns(0);
	MUST(bs_wait(receiver, 0, BSLICE_SPIN_MAX) == -ETIMEDOUT ? 0 : -EIO);
	start = cpu_ns(0) - start;
	close(tx);
	close(receiver);
	return start;
}

/*
 * Noise adds time, and any other task cuts a spin short, which is common with PREEMPT_RT.
 * If both waits spun, or neither did, each would be the dearer as often as the other. The
 * chance of this lead would then be two in a million.
 */
static bool costs_less_than_a_spin(__u64 spin_ns, bool with_lane)
{
	for (int tries = 0, lead = 0; tries < 2000; tries++) {
		int64_t cost = cost_of_wait(spin_ns, with_lane);
		int64_t saved = cost_of_wait(BSLICE_SPIN_MAX, true) - cost;

		if (saved < -BSLICE_SPIN_MAX / 2)
			lead -= 4;
		else if (saved > BSLICE_SPIN_MAX / 2 && ++lead == 20)
			return true;
	}
	return false;
}

TEST_F(bslice, a_wait_spins_only_with_a_lane_and_a_budget)
{
	EXPECT_TRUE(costs_less_than_a_spin(0, true));
	EXPECT_TRUE(costs_less_than_a_spin(BSLICE_SPIN_MAX, false));
	EXPECT_EQ(-EINVAL,
		  bs_set_option(bs_make_channel(dev, 0, PAGE, 0),
				BSLICE_OPTION_SPIN, BSLICE_SPIN_MAX + 1));
}

TEST_HARNESS_MAIN

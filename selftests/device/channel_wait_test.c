// SPDX-License-Identifier: GPL-2.0-only
/* Channels that are full or empty: sleeping, polling, and sharing out the room. */
#include "channels.h"
#include "edges.h"
#include "fixture.h"

#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/time.h>

#define CAPACITY (64 * KIB)
/* A message that takes a sixteenth of the ring. */
#define SIXTEENTH (CAPACITY / 16 - RECORD)
#define LONG_WAIT_MS 60000

static struct receiver rx;
static int tx;
static char *text;

static void open_channel(void)
{
	rx = receiver_make(0, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 0));
	/* Its pages are present, since a sender loses its place at a page fault. */
	text = pattern(CAPACITY);
}

static void release_one(void)
{
	MUST(receive(&rx, BSLICE_NOWAIT));
	release(&rx);
}

static pid_t blocked_sender(size_t len, __u64 tag)
{
	return start_blocked_send(&rx, tx, span_mem(text, len), tag);
}

TEST_F(bslice, releasing_needs_no_call_while_nobody_waits)
{
	open_channel();
	ASSERT_EQ(1, bs_send(tx, span_str("x"), 0));
	EXPECT_EQ(BSLICE_NONE, rx.cursor->notify_at);
}

TEST_F(bslice, one_release_lets_a_blocked_sender_go_on)
{
	pid_t child;

	open_channel();
	ASSERT_EQ(16, fill_channel(tx, SIXTEENTH));
	child = blocked_sender(SIXTEENTH, 1);
	release_one();
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(CAPACITY, bs_channel_info(rx.fd).queued);
	EXPECT_EQ(BSLICE_NONE, rx.cursor->notify_at);
}

TEST_F(bslice, looking_at_a_channel_wakes_no_sender)
{
	char path[64], info[512];
	int epoll;

	open_channel();
	fill_channel(tx, SIXTEENTH);
	epoll = edge_watch(tx, EPOLLOUT);
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	rx.cursor->released = rx.cursor->received;
	sprintf(path, "/proc/self/fdinfo/%d", rx.fd);
	ASSERT_LT(0, read_text(path, info, sizeof(info)));
	EXPECT_NE(NULL, strstr(info, "bslice-queued:\t61440\n"));
	EXPECT_EQ(0, next_edge(epoll));
	ASSERT_EQ(0, bs_notify(rx.fd));
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
}

TEST_F(bslice, a_sleeping_receiver_is_woken_by_a_message_and_by_the_end)
{
	pid_t child;

	open_channel();
	child = fork();
	if (!child) {
		char buf[8];

		close(tx);
		_exit(read(rx.fd, buf, sizeof(buf)) != 2 ||
		      receive(&rx, 0) != -EPIPE);
	}
	await_state(child, 'S');
	ASSERT_EQ(2, write(tx, "hi", 2));
	while (!rx.cursor->released)
		usleep(1000);
	await_state(child, 'S');
	close(tx);
	EXPECT_EQ(0, reap(child));
}

TEST_F(bslice, closing_the_receiver_wakes_blocked_senders)
{
	pid_t children[2];

	open_channel();
	fill_channel(tx, 0);
	children[0] = blocked_sender(10, 0);
	children[1] = blocked_sender(CAPACITY, 0);
	close(rx.fd);
	EXPECT_EQ(EPIPE, reap(children[0]));
	EXPECT_EQ(EPIPE, reap(children[1]));
}

static void ignore(int signo)
{
}

TEST_F(bslice, waits_end_with_a_timeout_or_a_signal)
{
	struct bslice_send_item item = { span_str("x") };
	struct bslice_send_args args = { .items = (uintptr_t)&item,
					 .count = 1,
					 .timeout_ns = 1000000 };
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	struct sigaction action = { .sa_handler = ignore };
	struct receiver empty = receiver_make(0, 0);

	open_channel();
	fill_channel(tx, 0);
	EXPECT_EQ(-ETIMEDOUT, bs_call(tx, SEND, &args));
	EXPECT_EQ(-ETIMEDOUT, bs_wait(empty.fd, 0, 1));

	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(-EINTR, bs_send(tx, item.src, 0));
	EXPECT_EQ(-EINTR, bs_wait(empty.fd, 0, 0));
	EXPECT_EQ(-EINTR, bs_wait(empty.fd, 0, UINT64_MAX));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	ASSERT_EQ(0, fcntl(tx, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, bs_send(tx, item.src, 0));
	EXPECT_EQ(-EAGAIN, sys(write(tx, "x", 1)));
}

TEST_F(bslice, a_sender_polls_ready_for_the_message_that_it_was_refused)
{
	int epoll;

	open_channel();
	epoll = edge_watch(tx, EPOLLOUT);
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
	for (int round = 0; round < 3; round++) {
		fill_channel(tx, SIXTEENTH);
		EXPECT_EQ(-EAGAIN,
			  bs_try_send(tx, span_mem(text, SIXTEENTH + 1)));
		EXPECT_EQ(0, next_edge(epoll));
		release_one();
		EXPECT_EQ(0, poll_events(tx, POLLOUT, 0));
		EXPECT_EQ(0, next_edge(epoll));
		release_one();
		EXPECT_EQ(EPOLLOUT, next_edge(epoll));
		EXPECT_EQ(0, next_edge(epoll));
		EXPECT_EQ(POLLOUT, poll_events(tx, POLLOUT, 0));
	}
	close(rx.fd);
	EXPECT_EQ(EPOLLERR | EPOLLOUT, next_edge(epoll));
}

TEST_F(bslice, a_poller_that_never_sent_is_woken_too)
{
	int epoll;

	open_channel();
	fill_channel(tx, 0);
	close(tx);
	epoll = edge_watch(bs_make_sender(rx.fd, 0), EPOLLOUT);
	EXPECT_EQ(0, next_edge(epoll));
	release_one();
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
}

TEST_F(bslice, each_message_is_an_edge_for_the_receiver)
{
	int epoll;

	open_channel();
	epoll = edge_watch(rx.fd, EPOLLIN);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(0, next_edge(epoll));
		ASSERT_EQ(1, bs_send(tx, span_str("x"), 0));
		EXPECT_EQ(EPOLLIN, next_edge(epoll));
	}
	/* What is received and not released does not count. */
	while (!receive(&rx, BSLICE_NOWAIT))
		;
	EXPECT_EQ(0, poll_events(rx.fd, POLLIN, 0));
	close(tx);
	EXPECT_EQ(EPOLLHUP, next_edge(epoll));
}

TEST_F(bslice, room_goes_to_those_who_waited_first)
{
	pid_t large, small;
	int flooder;

	open_channel();
	flooder = bs_make_sender(rx.fd, 1);
	fill_channel(flooder, SIXTEENTH);
	close(flooder);
	large = blocked_sender(4 * SIXTEENTH, 1);
	small = blocked_sender(SIXTEENTH, 2);
	flooder = bs_make_sender(rx.fd, 1);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(0, waitpid(-1, NULL, WNOHANG));
		release_one();
		EXPECT_EQ(-EAGAIN,
			  bs_try_send(flooder, span_mem(text, SIXTEENTH)));
	}
	EXPECT_EQ(0, reap(large));
	release_one();
	EXPECT_EQ(0, reap(small));
	EXPECT_EQ(0, poll_events(flooder, POLLOUT, 0));
}

TEST_F(bslice, a_flood_cannot_take_the_room_of_one_that_got_eagain)
{
	int flooder;

	open_channel();
	flooder = bs_make_sender(rx.fd, 1);
	fill_channel(flooder, SIXTEENTH);
	ASSERT_EQ(-EAGAIN, bs_try_send(tx, span_mem(text, 3 * SIXTEENTH)));
	for (int i = 0; i < 100; i++) {
		release_one();
		fill_channel(flooder, SIXTEENTH);
	}
	EXPECT_EQ(1, bs_try_send(tx, span_mem(text, 3 * SIXTEENTH)));
}

TEST_F(bslice, copies_of_a_sender_have_one_place_between_them)
{
	int other;

	open_channel();
	fill_channel(tx, SIXTEENTH);
	for (int i = 0; i < 20; i++)
		ASSERT_EQ(-EAGAIN, bs_try_send(bs_narrow(tx, 0),
					       span_mem(text, SIXTEENTH)));
	other = bs_make_sender(rx.fd, 1);
	release_one();
	release_one();
	EXPECT_EQ(1, bs_try_send(other, span_mem(text, SIXTEENTH)));
}

/* Between them they were promised more than the ring holds. */
TEST_F(bslice, senders_that_never_come_back_do_not_stop_the_channel)
{
	int late;

	open_channel();
	fill_channel(tx, SIXTEENTH);
	for (int i = 0; i < 5; i++)
		ASSERT_EQ(-EAGAIN, bs_try_send(bs_make_sender(rx.fd, 0),
					       span_mem(text, 7 * SIXTEENTH)));
	late = bs_make_sender(rx.fd, 0);
	close(tx);
	tx = late;
	late = blocked_sender(1, 0);
	for (int i = 0; i < 16; i++)
		release_one();
	EXPECT_EQ(0, reap(late));
	release_one();
	EXPECT_EQ(16, fill_channel(tx, SIXTEENTH));
}

TEST_F(bslice, a_receiver_that_holds_messages_still_gets_what_fits)
{
	pid_t large, small;

	open_channel();
	for (int i = 0; i < 12; i++)
		ASSERT_EQ(1, bs_send(tx, span_mem(text, SIXTEENTH), 0));
	large = blocked_sender(7 * SIXTEENTH, 1);
	small = blocked_sender(1, 2);
	for (int i = 0; i < 13; i++)
		ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(2, rx.record->tag);
	EXPECT_EQ(0, reap(small));
	release(&rx);
	EXPECT_EQ(0, reap(large));
}

TEST_F(bslice, a_stopped_or_killed_sender_gives_up_its_place)
{
	pid_t stopped, killed, last;

	open_channel();
	for (int i = 0; i < 16; i++)
		ASSERT_EQ(1, bs_send(tx, span_mem(text, SIXTEENTH), 0));
	stopped = blocked_sender(7 * SIXTEENTH, 1);
	killed = blocked_sender(7 * SIXTEENTH, 2);
	last = blocked_sender(SIXTEENTH, 3);
	release_one();
	ASSERT_EQ(0, kill(stopped, SIGSTOP));
	EXPECT_EQ(-SIGKILL, kill_and_reap(killed));
	EXPECT_EQ(0, reap(last));

	ASSERT_EQ(0, kill(stopped, SIGCONT));
	for (int i = 0; i < 17; i++) {
		ASSERT_EQ(0, receive(&rx, 0));
		release(&rx);
	}
	EXPECT_EQ(1, rx.record->tag);
	EXPECT_EQ(0, reap(stopped));
}

TEST_F(bslice, a_sender_that_timed_out_keeps_its_place)
{
	struct bslice_send_item item = { span_mem(pattern(CAPACITY),
						  2 * SIXTEENTH) };
	struct bslice_send_args args = { .items = (uintptr_t)&item,
					 .count = 1,
					 .timeout_ns = 1000 };

	open_channel();
	for (int i = 0; i < 16; i++)
		ASSERT_EQ(1, bs_send(tx, span_mem(text, SIXTEENTH), 0));
	EXPECT_EQ(-ETIMEDOUT, bs_call(tx, SEND, &args));
	release_one();
	release_one();
	EXPECT_EQ(-EAGAIN, bs_try_send(bs_make_sender(rx.fd, 0),
				       span_mem(text, SIXTEENTH)));
	EXPECT_EQ(POLLOUT, poll_events(tx, POLLOUT, LONG_WAIT_MS));
	EXPECT_EQ(1, bs_call(tx, SEND, &args));
}

TEST_F(bslice, a_sender_that_handles_a_signal_keeps_its_place)
{
	struct itimerval often = { { 0, 5000 }, { 0, 5000 } };
	struct sigaction action = { .sa_handler = ignore };

	open_channel();
	for (int i = 0; i < 16; i++)
		ASSERT_EQ(1, bs_send(tx, span_mem(text, SIXTEENTH), 0));
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(-EINTR, bs_send(tx, span_mem(text, SIXTEENTH), 0));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	release_one();
	EXPECT_EQ(-EAGAIN, bs_try_send(bs_make_sender(rx.fd, 0),
				       span_mem(text, SIXTEENTH)));
	EXPECT_EQ(1, bs_try_send(tx, span_mem(text, SIXTEENTH)));
}

TEST_F(bslice, room_for_one_sender_is_no_edge_for_another)
{
	int other, epoll;

	open_channel();
	fill_channel(tx, SIXTEENTH);
	release_one();
	release_one();
	other = bs_make_sender(rx.fd, 1);
	epoll = edge_watch(other, EPOLLOUT);
	EXPECT_EQ(EPOLLOUT, next_edge(epoll));
	EXPECT_EQ(1, bs_try_send(tx, span_mem(text, SIXTEENTH)));
	EXPECT_EQ(0, next_edge(epoll));
}

/* Linux AIO refuses a file that polls on more than one wait queue. */
TEST_F(bslice, aio_can_poll_a_sender)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_buf = POLLOUT },
		    *list = &request;
	aio_context_t context = 0;
	struct io_event event;

	open_channel();
	fill_channel(tx, SIXTEENTH);
	request.aio_fildes = tx;
	ASSERT_EQ(0, sys(syscall(SYS_io_setup, 1, &context)));
	ASSERT_EQ(1, sys(syscall(SYS_io_submit, context, 1, &list)));
	release_one();
	ASSERT_EQ(1, syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
	EXPECT_EQ(POLLOUT, event.res);
}

/* Returns once a child waits on @fd with EPOLLEXCLUSIVE. It exits with the events. */
static pid_t exclusive_poller(int fd, __u32 events, int other_end)
{
	pid_t child = MUST(sys(fork()));

	if (!child) {
		struct epoll_event event = {};

		close(other_end);
		epoll_wait(edge_watch(fd, events | EPOLLEXCLUSIVE), &event, 1,
			   LONG_WAIT_MS / 10);
		_exit(event.events);
	}
	await_state(child, 'S');
	return child;
}

TEST_F(bslice, the_end_wakes_every_exclusive_poller_of_the_receiver)
{
	pid_t children[3];

	open_channel();
	for (int i = 0; i < 3; i++)
		children[i] = exclusive_poller(rx.fd, EPOLLIN, tx);
	close(tx);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(EPOLLHUP, reap(children[i]));
}

/* These ask for no event, so they are not in the queue for room. */
TEST_F(bslice, closing_wakes_every_exclusive_poller_of_a_sender)
{
	int receiver = MUST(bs_make_channel(dev, 0, CAPACITY, 0));
	pid_t children[3];

	tx = MUST(bs_make_sender(receiver, 0));
	for (int i = 0; i < 3; i++)
		children[i] = exclusive_poller(tx, 0, receiver);
	close(receiver);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(EPOLLERR, reap(children[i]));
}

TEST_HARNESS_MAIN

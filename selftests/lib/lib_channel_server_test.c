// SPDX-License-Identifier: GPL-2.0-only
/* Notices of senders that have gone, cutting one off, and ends that can only send. */
#include "lib_fixture.h"

#include <poll.h>
#include <sys/epoll.h>

#define EXPECT_NEXT(rx, want_badge, want_flags)                         \
	do {                                                            \
		struct bslice_message next;                             \
		ASSERT_EQ(0, bslice_receiver_recv(rx, &next, 0));       \
		EXPECT_EQ(want_badge, next.badge);                      \
		EXPECT_EQ(want_flags, next.flags);                      \
		EXPECT_STREQ(want_flags ? "" : "hi", (char *)next.ptr); \
		bslice_receiver_release(rx, &next);                     \
	} while (0)

#define GONE BSLICE_RECORD_GONE

static struct channel open_server(size_t capacity, uint64_t badge)
{
	struct channel ch = open_channel(capacity, 0, badge);

	MUST(bslice_receiver_set(ch.rx, BSLICE_OPTION_NOTICES, 1));
	return ch;
}

/* A channel with notices, and one sender whose badge is 1. */
#define DEFINE_SERVER(name, capacity)                                 \
	struct channel name __attribute__((cleanup(close_channel))) = \
		open_server(capacity, 1)

static struct bslice_sender *new_sender(struct channel *ch, uint64_t badge)
{
	struct bslice_sender *tx;

	MUST(bslice_sender_new(&tx, ch->rx, badge));
	return tx;
}

static void hang_up(struct channel *ch)
{
	bslice_sender_free(ch->tx);
	ch->tx = NULL;
}

static int say_hi(struct bslice_sender *tx, int timeout_ms)
{
	return bslice_sender_send(tx, bslice_span_cstr("hi"), 0, timeout_ms);
}

static int fill(struct bslice_sender *tx)
{
	int count = 0;

	while (!say_hi(tx, 0))
		count++;
	return count;
}

static int try_recv(struct channel *ch)
{
	return bslice_receiver_recv(ch->rx, &(struct bslice_message){}, 0);
}

TEST_F(lib, no_notice_unless_asked)
{
	DEFINE_CHANNEL(ch, 0, 0, 1);

	hang_up(&ch);
	EXPECT_EQ(-EPIPE, try_recv(&ch));
}

TEST_F(lib, notice_waits_for_every_holder_of_a_badge)
{
	DEFINE_SERVER(ch, 0);
	struct bslice_sender *twin = new_sender(&ch, 1),
			     *other = new_sender(&ch, 2);
	int copy = bslice_sender_share(ch.tx, 0);

	hang_up(&ch);
	bslice_sender_free(twin);
	EXPECT_EQ(-EAGAIN, try_recv(&ch));
	EXPECT_EQ(2, write(copy, "hi", 2));
	close(copy);
	EXPECT_EQ(0, say_hi(other, 0));
	bslice_sender_free(new_sender(&ch, 1));
	bslice_sender_free(other);
	EXPECT_NEXT(ch.rx, 1, 0);
	EXPECT_NEXT(ch.rx, 1, GONE);
	EXPECT_NEXT(ch.rx, 2, 0);
	EXPECT_NEXT(ch.rx, 1, GONE);
	EXPECT_NEXT(ch.rx, 2, GONE);
	EXPECT_EQ(-EPIPE, try_recv(&ch));
}

/* Each lane holds more than the ring. */
TEST_F(lib, notice_follows_the_lane_of_a_killed_sender)
{
	int left[] = { 100, 200, 300 }, gone = 0;
	struct bslice_message msg;
	DEFINE_SERVER(ch, PAGE);

	hang_up(&ch);
	EXPECT_NEXT(ch.rx, 1, GONE);
	for (size_t badge = 0; badge < ARRAY_SIZE(left); badge++) {
		pid_t child = fork();

		if (!child) {
			struct bslice_sender *tx = new_sender(&ch, badge);

			MUST(bslice_sender_open_lane(tx, 0));
			while (left[badge]--)
				MUST(say_hi(tx, 0));
			raise(SIGKILL);
		}
		ASSERT_EQ(-SIGKILL, reap(child));
	}
	while (!bslice_receiver_recv(ch.rx, &msg, BSLICE_FOREVER)) {
		ASSERT_EQ(left[msg.badge]-- ? 0 : GONE, msg.flags);
		gone += msg.flags;
		bslice_receiver_release(ch.rx, &msg);
	}
	EXPECT_EQ(ARRAY_SIZE(left), gone);
	EXPECT_EQ(-EPIPE, try_recv(&ch));
}

/* There are more of them than the ring holds, and it is full of held messages. */
TEST_F(lib, notices_wait_for_room_and_hold_back_end_of_file)
{
	uint64_t badges = 2 * PAGE / sizeof(struct bslice_record);
	struct bslice_message msg;
	DEFINE_SERVER(ch, PAGE);
	int count = fill(ch.tx), fd = bslice_receiver_fd(ch.rx);

	hang_up(&ch);
	for (uint64_t badge = 2; badge <= badges; badge++)
		bslice_sender_free(new_sender(&ch, badge));
	while (count--)
		ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_EQ(-EAGAIN, try_recv(&ch));
	EXPECT_EQ(0, poll_events(fd, 0));
	bslice_receiver_release(ch.rx, &msg);
	for (uint64_t badge = 1; badge <= badges; badge++) {
		ASSERT_EQ(POLLIN, poll_events(fd, 0));
		EXPECT_NEXT(ch.rx, badge, GONE);
	}
	EXPECT_EQ(POLLHUP, poll_events(fd, 0));
	EXPECT_EQ(-EPIPE, try_recv(&ch));
}

TEST_F(lib, notices_that_never_came_are_freed)
{
	DEFINE_SERVER(ch, PAGE);

	fill(ch.tx);
	bslice_sender_free(new_sender(&ch, 2));
}

enum way {
	BY_WAIT,
	BY_TIMED_WAIT,
	BY_POLL,
	BY_EPOLL,
	BY_EDGE,
	WAYS
};

static int await_notice(struct bslice_receiver *rx, enum way way)
{
	struct epoll_event event = { EPOLLIN | (way == BY_EDGE ? EPOLLET : 0) };
	int epoll = epoll_create1(0), fd = bslice_receiver_fd(rx);
	struct bslice_message msg;

	if (way == BY_POLL)
		poll_events(fd, -1);
	if (way >= BY_EPOLL) {
		MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event)));
		MUST(sys(epoll_wait(epoll, &event, 1, -1)));
	}
	MUST(bslice_receiver_recv(rx, &msg,
				  way == BY_WAIT       ? BSLICE_FOREVER :
				  way == BY_TIMED_WAIT ? 600000 :
							 0));
	bslice_receiver_release(rx, &msg);
	return msg.flags == GONE ? (int)msg.badge : 0;
}

TEST_F(lib, notice_ends_every_kind_of_wait)
{
	for (int i = 0; i < 4 * WAYS; i++) {
		bool last = i & 1, lane = i & 2;
		DEFINE_SERVER(ch, 0);
		struct bslice_sender *stays = last ? NULL : new_sender(&ch, 2);
		pid_t child;

		if (lane) {
			ASSERT_EQ(0, bslice_sender_open_lane(ch.tx, 0));
			ASSERT_EQ(0, say_hi(ch.tx, 0));
			EXPECT_NEXT(ch.rx, 1, 0);
		}
		child = fork();
		if (!child) {
			hang_up(&ch);
			_exit(await_notice(ch.rx, i / 4));
		}
		await_state(child, 'S');
		hang_up(&ch);
		EXPECT_EQ(1, reap(child));
		bslice_sender_free(stays);
	}
}

TEST_F(lib, read_skips_notices)
{
	DEFINE_SERVER(ch, 0);
	char bytes[8];

	bslice_sender_free(new_sender(&ch, 2));
	ASSERT_EQ(0, say_hi(ch.tx, 0));
	hang_up(&ch);
	EXPECT_EQ(2, read(bslice_receiver_fd(ch.rx), bytes, sizeof(bytes)));
	EXPECT_EQ(0, read(bslice_receiver_fd(ch.rx), bytes, sizeof(bytes)));
}

TEST_F(lib, cutting_off_keeps_the_ring_and_drops_the_lane)
{
	DEFINE_SERVER(ch, 0);
	struct bslice_sender *twin = new_sender(&ch, 1),
			     *other = new_sender(&ch, 2);

	ASSERT_EQ(0, say_hi(ch.tx, 0));
	ASSERT_EQ(0, bslice_sender_open_lane(ch.tx, 0));
	ASSERT_EQ(0, say_hi(ch.tx, 0));
	EXPECT_EQ(-ENOENT, bslice_receiver_cut_off(ch.rx, 3));
	EXPECT_TRUE(says(-ENOENT, "badge"));
	ASSERT_EQ(0, bslice_receiver_cut_off(ch.rx, 1));
	EXPECT_EQ(-EPIPE, say_hi(ch.tx, 0));
	EXPECT_TRUE(says(-EPIPE, "cut this sender off"));
	EXPECT_EQ(-EPIPE, say_hi(twin, 0));
	EXPECT_TRUE(says(-EPIPE, "cut this sender off"));
	EXPECT_EQ(-EPIPE,
		  bslice_sender_send(twin, bslice_span_mem(scratch(MIB), MIB),
				     0, 0));
	EXPECT_EQ(-EPIPE, bslice_sender_open_lane(twin, 0));
	EXPECT_EQ(POLLERR | POLLOUT, poll_events(bslice_sender_fd(twin), 0));
	EXPECT_EQ(0, say_hi(other, 0));
	EXPECT_NEXT(ch.rx, 1, 0);
	EXPECT_NEXT(ch.rx, 2, 0);
	hang_up(&ch);
	EXPECT_EQ(-EAGAIN, try_recv(&ch));

	/* A replacement with the same badge is not cut off. */
	ch.tx = new_sender(&ch, 1);
	EXPECT_EQ(0, say_hi(ch.tx, 0));
	hang_up(&ch);
	bslice_sender_free(twin);
	EXPECT_NEXT(ch.rx, 1, 0);
	EXPECT_NEXT(ch.rx, 1, GONE);
	EXPECT_EQ(-ENOENT, bslice_receiver_cut_off(ch.rx, 1));
	bslice_sender_free(other);
}

enum lack {
	LACK_RING,
	LACK_LANE,
	LACK_MEMORY,
	LACKS
};

/* Returns once a child is stuck. It exits with the errno that ends its flood. */
static pid_t start_flood(struct bslice_sender *tx, enum lack lack, bool polls)
{
	size_t len = lack == LACK_MEMORY ? PAGE : 2;
	struct bslice_span src = bslice_span_mem(scratch(len), len);
	pid_t child = fork();
	int err;

	if (child) {
		await_state(child, 'S');
		return child;
	}
	if (lack == LACK_LANE)
		MUST(bslice_sender_open_lane(tx, PAGE));
	do {
		err = bslice_sender_send(tx, src, 0,
					 polls ? 0 : BSLICE_FOREVER);
		if (err == -EAGAIN)
			poll_events(bslice_sender_fd(tx), -1);
	} while (!err || err == -EAGAIN);
	_exit(-err);
}

/* Another badge waits behind it for the same thing, and must get its turn. */
TEST_F(lib, cutting_off_ends_every_kind_of_wait)
{
	for (int i = 0; i < 2 * LACKS; i++) {
		DEFINE_CHANNEL(ch, PAGE, 0, 1);
		struct bslice_sender *other = new_sender(&ch, 2);
		struct bslice_message msg;
		pid_t flooder, bystander;

		ASSERT_EQ(0, bslice_receiver_set(ch.rx, BSLICE_OPTION_MAX_HELD,
						 1));
		flooder = start_flood(ch.tx, i / 2, i % 2);
		bystander = start_flood(other, i / 2, false);
		ASSERT_EQ(0, bslice_receiver_cut_off(ch.rx, 1));
		EXPECT_EQ(EPIPE, reap(flooder));
		do {
			ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg,
							  BSLICE_FOREVER));
			bslice_receiver_release(ch.rx, &msg);
		} while (msg.badge != 2);
		EXPECT_EQ(-SIGKILL, kill_and_reap(bystander));
		bslice_sender_free(other);
	}
}

#define SANDBOX_SENDS 6

static void send_from_a_sandbox(struct __test_metadata *_metadata, void *fd)
{
	struct bslice_span parts[] = { bslice_span_cstr("h"),
				       bslice_span_cstr("i") };
	struct bslice_send_item item = { bslice_span_cstr("hi") };
	struct bslice_buf nil = {};
	struct bslice_sender *tx;

	bslice_fini();
	forbid_open(ENOENT);
	EXPECT_EQ(-EACCES, bslice_init(*(int *)fd));
	EXPECT_TRUE(says(-EACCES, "send-only"));
	MUST(bslice_sender_from_fd(&tx, *(int *)fd));
	EXPECT_EQ(-ENODEV, bslice_buf_make(&nil, 0, 1));
	for (int lane = 0; lane < 2; lane++) {
		if (lane) {
			EXPECT_EQ(-EFBIG, bslice_sender_open_lane(tx, MIB));
			EXPECT_TRUE(says(-EFBIG, "send-only"));
			EXPECT_EQ(0, bslice_sender_open_lane(tx, 0));
		}
		EXPECT_EQ(0, say_hi(tx, 0));
		EXPECT_EQ(0, bslice_sender_send_parts(tx, parts, 2, 0, 0));
		EXPECT_EQ(1, bslice_sender_send_batch(tx, &item, 1, 0, NULL));
	}
	EXPECT_EQ(0, bslice_sender_attach(tx, &nil, 0, 0, 0));
	EXPECT_EQ(0, bslice_sender_send(tx, bslice_span_mem(scratch(MIB), MIB),
					0, 0));
	bslice_sender_free(tx);
	MUST(bslice_sender_from_fd(&tx, *(int *)fd));
	EXPECT_EQ(-ENOSPC, bslice_sender_open_lane(tx, 0));
	EXPECT_TRUE(says(-ENOSPC, "send-only"));
}

TEST_F(lib, send_only_end_needs_no_device)
{
	DEFINE_SERVER(ch, 0);
	int fd = bslice_sender_new_fd(ch.rx, 5, BSLICE_SEND_ONLY);
	struct bslice_message msgs[2];

	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, in_child(_metadata, send_from_a_sandbox, &fd));
	close(fd);
	for (int i = 0; i < SANDBOX_SENDS; i++)
		EXPECT_NEXT(ch.rx, 5, 0);
	ASSERT_EQ(2, bslice_receiver_recv_batch(ch.rx, msgs, 2, 0));
	EXPECT_EQ(0, msgs[0].len);
	EXPECT_EQ(MIB, msgs[1].len);
	EXPECT_NEXT(ch.rx, 5, GONE);

	fd = bslice_sender_new_fd(ch.rx, 5, BSLICE_INHERIT);
	EXPECT_EQ(0, fcntl(fd, F_GETFD));
	close(fd);
	EXPECT_EQ(-EOPNOTSUPP, bslice_sender_new_fd(ch.rx, 5, 2));
}

TEST_HARNESS_MAIN

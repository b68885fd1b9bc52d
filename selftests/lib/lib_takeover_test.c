// SPDX-License-Identifier: GPL-2.0-only
/* A receiver that takes over from a dead one, and two that receive at once. */
#include "lib_fixture.h"

#include <sched.h>

#define CAPACITY (16 * KIB)
#define LONG_WAIT_MS 60000

static void send_copy(struct channel *channel, uint64_t tag)
{
	MUST(bslice_sender_send(channel->tx, bslice_span_cstr("copy"), tag, 0));
}

static int send_attached(struct channel *channel, uint64_t tag)
{
	static char bytes[CAPACITY];

	return bslice_sender_send(
		channel->tx, bslice_span_mem(bytes, sizeof(bytes)), tag, 0);
}

/* The steps of a receiver that gets a copy, an attachment and a copy: a, b and c. */
enum step {
	STARTED,
	RECEIVED_A,
	TOOK_B,
	RECEIVED_B,
	RECEIVED_C,
	RELEASED_A,
	STORED_RELEASE_OF_C,
	RELEASED_C,
};

/* Where the library has no call for a step, this follows bslice(4). */
static void take_step(struct bslice_receiver *rx, enum step step,
		      enum step last, struct bslice_message *held)
{
	struct bslice_take_args take = { .position = held[0].priv.end };
	int fd = bslice_receiver_fd(rx);
	struct bslice_cursor *cursor;

	if (step == RECEIVED_A || step == RECEIVED_B || step == RECEIVED_C)
		MUST(bslice_receiver_recv(
			rx, &held[step == RECEIVED_A ? 0 : step - TOOK_B], 0));
	if (step == RELEASED_A || step == RELEASED_C)
		bslice_receiver_release(rx, &held[step == RELEASED_A ? 0 : 2]);
	if (step == TOOK_B && step == last)
		MUST(bs_call(fd, TAKE, &take));
	if (step == STORED_RELEASE_OF_C && step == last) {
		cursor = (void *)map_shared(fd, BSLICE_CURSOR_OFFSET, PAGE,
					    PROT_RW);
		cursor->released = held[2].priv.end;
	}
}

static void die_after(struct bslice_receiver *rx, enum step last)
{
	struct bslice_message held[3] = {};
	pid_t child = MUST(sys(fork()));

	if (!child) {
		for (enum step step = STARTED; step <= last; step++)
			take_step(rx, step, last, held);
		raise(SIGKILL);
	}
	MUST(reap(child) == -SIGKILL ? 0 : -ECHILD);
}

static void replace_receiver(struct channel *channel, unsigned int flags)
{
	struct bslice_receiver *old = channel->rx;

	MUST(bslice_receiver_from_fd(&channel->rx, bslice_receiver_fd(old),
				     flags));
	bslice_receiver_free(old);
}

struct sequel {
	struct channel *channel;
	const char *tags;
};

/* Receives exactly these tags, after which nothing may still hold room or memory. */
static void expect_sequel(struct __test_metadata *_metadata, void *arg)
{
	struct sequel *sequel = arg;
	struct bslice_receiver *rx = sequel->channel->rx;
	struct bslice_message message, last = {};
	struct bslice_channel_info_args info;
	char tags[8] = {};
	size_t count = 0;
	int err;

	while (!(err = bslice_receiver_recv(rx, &message, 0)) && count < 7) {
		tags[count++] = (char)message.tag;
		last = message;
	}
	bslice_receiver_release(rx, &last);
	EXPECT_EQ(-EAGAIN, err);
	EXPECT_STREQ(sequel->tags, tags);
	EXPECT_EQ(0, bslice_channel_query(bslice_receiver_fd(rx), &info));
	EXPECT_EQ(0, info.queued);
	EXPECT_EQ(0, send_attached(sequel->channel, 'd'));
	EXPECT_EQ(0, bslice_receiver_recv(rx, &message, 0));
	EXPECT_EQ('d', message.tag);
}

enum way {
	FROM_FD,
	AGAIN,
	FORK,
};

static void try_each_step(struct __test_metadata *_metadata, enum way way,
			  const char *const *tags)
{
	for (enum step step = STARTED; step <= RELEASED_C; step++) {
		DEFINE_CHANNEL(channel, CAPACITY, 0, 0);
		struct sequel sequel = { &channel, tags[step] };

		MUST(bslice_receiver_set(channel.rx, BSLICE_OPTION_MAX_HELD,
					 1));
		send_copy(&channel, 'a');
		MUST(send_attached(&channel, 'b'));
		send_copy(&channel, 'c');
		die_after(channel.rx, step);
		if (way == FORK) {
			EXPECT_EQ(0,
				  in_child(_metadata, expect_sequel, &sequel));
		} else {
			replace_receiver(&channel,
					 way == AGAIN ? BSLICE_RECEIVE_AGAIN :
							0);
			expect_sequel(_metadata, &sequel);
		}
		ASSERT_TRUE(__test_passed(_metadata))
		TH_LOG("step %d", step);
	}
}

static const char *const unreceived[] = {
	"abc", "bc", "c", "c", "", "", "", ""
};

TEST_F(lib, from_fd_gets_what_was_not_received)
{
	try_each_step(_metadata, FROM_FD, unreceived);
}

TEST_F(lib, a_forked_child_gets_what_was_not_received)
{
	try_each_step(_metadata, FORK, unreceived);
}

TEST_F(lib, receiving_again_gets_what_was_not_released_or_taken)
{
	static const char *const unreleased[] = { "abc", "abc", "ac", "ac",
						  "ac",	 "c",	"",   "" };

	try_each_step(_metadata, AGAIN, unreleased);
}

/* No message follows the lost one, whose release would cover it. */
TEST_F(lib, a_lost_attachment_goes_with_the_message_before_it)
{
	DEFINE_CHANNEL(channel, CAPACITY, 0, 0);

	MUST(bslice_receiver_set(channel.rx, BSLICE_OPTION_MAX_HELD, 1));
	send_copy(&channel, 'a');
	MUST(send_attached(&channel, 'b'));
	die_after(channel.rx, RECEIVED_B);
	replace_receiver(&channel, BSLICE_RECEIVE_AGAIN);
	expect_sequel(_metadata, &(struct sequel){ &channel, "a" });
}

static void receive_all(struct __test_metadata *_metadata, void *rx)
{
	static struct bslice_message held[CAPACITY / 64];

	EXPECT_LT(1, bslice_receiver_recv_batch(rx, held, ARRAY_SIZE(held), 0));
}

/* Leaves the ring full of what a dead receiver held, and returns a sender that waits. */
static pid_t wedge(struct __test_metadata *_metadata, struct channel *channel)
{
	struct bslice_span text = bslice_span_cstr("text");
	pid_t child;

	while (!bslice_sender_send(channel->tx, text, 0, 0))
		;
	EXPECT_EQ(0, in_child(_metadata, receive_all, channel->rx));
	child = MUST(sys(fork()));
	if (!child)
		_exit(-bslice_sender_send(channel->tx, text, 7, LONG_WAIT_MS));
	await_state(child, 'S');
	return child;
}

static void expect_the_waiter(struct __test_metadata *_metadata, void *rx)
{
	struct bslice_message message = {};

	EXPECT_EQ(0, bslice_receiver_recv(rx, &message, LONG_WAIT_MS));
	EXPECT_EQ(7, message.tag);
}

TEST_F(lib, from_fd_wakes_the_senders_of_a_full_ring)
{
	DEFINE_CHANNEL(channel, CAPACITY, 0, 0);
	pid_t sender = wedge(_metadata, &channel);

	replace_receiver(&channel, 0);
	EXPECT_EQ(0, reap(sender));
	expect_the_waiter(_metadata, channel.rx);
}

TEST_F(lib, a_forked_child_wakes_the_senders_of_a_full_ring)
{
	DEFINE_CHANNEL(channel, CAPACITY, 0, 0);
	pid_t sender = wedge(_metadata, &channel);

	EXPECT_EQ(0, in_child(_metadata, expect_the_waiter, channel.rx));
	EXPECT_EQ(0, reap(sender));
}

TEST_F(lib, the_parent_is_told_once_and_then_takes_over)
{
	DEFINE_CHANNEL(channel, CAPACITY, 0, 0);
	pid_t sender = wedge(_metadata, &channel);
	struct bslice_message message;

	EXPECT_EQ(-EBUSY, bslice_receiver_recv(channel.rx, &message, 0));
	expect_the_waiter(_metadata, channel.rx);
	EXPECT_EQ(0, reap(sender));
}

TEST_F(lib, receivers_may_take_turns_but_not_overlap)
{
	DEFINE_CHANNEL(channel, CAPACITY, 0, 0);
	struct bslice_receiver *both[2] = { channel.rx };
	struct bslice_message message;

	MUST(bslice_receiver_from_fd(&both[1], bslice_receiver_fd(both[0]), 0));
	for (int tag = 0; tag < 6; tag++)
		send_copy(&channel, tag);
	for (int tag = 0; tag < 4; tag++) {
		ASSERT_EQ(0, bslice_receiver_recv(both[tag % 2], &message, 0));
		EXPECT_EQ(tag, message.tag);
		bslice_receiver_release(both[tag % 2], &message);
	}
	ASSERT_EQ(0, bslice_receiver_recv(both[0], &message, 0));
	EXPECT_EQ(-EBUSY, bslice_receiver_recv(both[1], &message, 0));
	EXPECT_TRUE(says(-EBUSY, "another process is receiving"));
	ASSERT_EQ(0, bslice_receiver_recv(both[0], &message, 0));
	EXPECT_EQ(5, message.tag);
	EXPECT_EQ(-EBUSY, bslice_receiver_recv(both[1], &message, 0));
	bslice_receiver_free(both[1]);
}

#define RACED 2000

/* Nothing is sent meanwhile, so an early release cannot change what it reads. */
static void race_to_receive(struct bslice_receiver *rx, bool by_read,
			    uint8_t *seen)
{
	struct bslice_message message;
	uint32_t number;
	int err;

	do {
		if (by_read) {
			err = (int)sys(read(bslice_receiver_fd(rx), &number,
					    sizeof(number)));
			err = err > 0 ? 0 : err ? err : -EPIPE;
		} else {
			err = bslice_receiver_recv(rx, &message, 0);
			if (!err)
				memcpy(&number, message.ptr, sizeof(number));
		}
		if (!err)
			__atomic_fetch_add(&seen[number], 1, __ATOMIC_RELAXED);
	} while (!err || err == -EBUSY);
	_exit(err != -EPIPE);
}

TEST_F(lib, receivers_that_race_never_get_the_same_message)
{
	DEFINE_CHANNEL(channel, 128 * RACED, 0, 0);
	uint8_t *seen = shared_memory(RACED + 1);
	pid_t children[3];

	for (uint32_t number = 0; number < RACED; number++)
		MUST(bslice_sender_send(
			channel.tx, bslice_span_mem(&number, sizeof(number)), 0,
			0));
	bslice_sender_free(channel.tx);
	channel.tx = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = MUST(sys(fork()));
		if (children[i])
			continue;
		while (!__atomic_load_n(&seen[RACED], __ATOMIC_RELAXED))
			sched_yield();
		race_to_receive(channel.rx, !i, seen);
	}
	__atomic_store_n(&seen[RACED], 1, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		EXPECT_EQ(0, reap(children[i]));
	EXPECT_TRUE(filled((char *)seen, 1, RACED));
}

TEST_F(lib, damaged_cursor_is_named)
{
	DEFINE_CHANNEL(ch, PAGE, 0, 0);
	struct bslice_cursor *cursor = (void *)map_shared(
		bslice_receiver_fd(ch.rx), BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);
	struct bslice_message msg;

	cursor->received = cursor->released = PAGE;
	ASSERT_EQ(-EPROTO, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_NE(NULL, strstr(bslice_strerror(-EPROTO), "cursor"));
	munmap(cursor, PAGE);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Sharing a channel among lanes and calls. Delays are counted in messages. */
#include "fixture.h"
#include "lanes.h"

#define LEN 64
#define SIZE (RECORD + LEN)
/* The most messages in a turn, and in one of a receiver that is slow. */
#define TURN (64 * KIB / SIZE)
#define SLOW_TURN 2

enum {
	FLOODER,
	QUIET
};

static struct receiver rx;
static char text[LEN];

/* Returns the badge. A slow receiver takes longer over it than a whole turn should. */
static __u64 consume(bool slowly)
{
	__u64 badge;

	MUST(receive(&rx, BSLICE_NOWAIT));
	badge = rx.record->badge;
	release(&rx);
	if (slowly)
		usleep(100);
	return badge;
}

/* Counts the messages before the quiet one, up to @limit, and keeps @flood full. */
static size_t delay_behind(struct lane *flood, bool slowly, size_t limit)
{
	size_t count = 0;

	for (; count < limit && consume(slowly) != QUIET; count++)
		lane_send(flood, text, LEN, 0, BSLICE_NOWAIT);
	return count;
}

TEST_F(bslice, lanes_are_drained_only_as_the_receiver_needs_more)
{
	struct lane flood;
	__u64 sent;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	ASSERT_LT(2 * TURN, fill_lane(&flood, LEN));
	EXPECT_EQ(0, rx.cursor->sent);
	ASSERT_EQ(0, bs_wait(rx.fd, 0, 0));
	sent = rx.cursor->sent;
	EXPECT_GE(TURN * SIZE, sent);
	ASSERT_EQ(0, bs_wait(rx.fd, 0, 0));
	EXPECT_EQ(sent, rx.cursor->sent);
}

TEST_F(bslice, a_quiet_sender_waits_for_one_turn_of_a_flooder)
{
	struct lane flood, quiet;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	quiet = lane_with_badge(rx.fd, QUIET, 0);
	fill_lane(&flood, LEN);
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i <= round; i++)
			ASSERT_EQ(FLOODER, consume(false));
		ASSERT_EQ(0, lane_send_text(&quiet, "hello"));
		ASSERT_GE(TURN, delay_behind(&flood, false, 4 * TURN));
	}
}

TEST_F(bslice, a_slow_receiver_gets_short_turns)
{
	struct lane flood, quiet;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	quiet = lane_with_badge(rx.fd, QUIET, 0);
	fill_lane(&flood, LEN);
	for (int round = 0; round < 8; round++) {
		for (int i = 0; i <= round; i++)
			ASSERT_EQ(FLOODER, consume(true));
		ASSERT_EQ(0, lane_send_text(&quiet, "hello"));
		ASSERT_GE(SLOW_TURN, delay_behind(&flood, true, TURN));
	}
}

TEST_F(bslice, more_lanes_buy_a_sender_no_more_turns)
{
	int shares[3] = {}, greedy;
	struct lane lane;

	rx = receiver_make(0, MIB);
	greedy = bs_make_sender(rx.fd, 0);
	for (int i = 0; i < 10; i++) {
		lane = i < 8 ? lane_make(greedy, PAGE) :
			       lane_with_badge(rx.fd, i - 7, PAGE);
		fill_lane(&lane, 0);
	}
	for (int i = 0; i < 3 * 20 * SLOW_TURN; i++)
		shares[consume(true)]++;
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		EXPECT_LE(19 * SLOW_TURN, shares[i]);
}

TEST_F(bslice, lanes_of_one_sender_take_turns_too)
{
	struct lane flood, quiet;
	size_t count = 0;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, 0, 0);
	quiet = lane_make(flood.fd, 0);
	fill_lane(&flood, LEN);
	ASSERT_EQ(0, lane_send_text(&quiet, "hello"));
	while (count <= TURN && !receives_text(&rx, "hello"))
		count++;
	EXPECT_GE(TURN, count);
}

TEST_F(bslice, a_long_message_is_not_starved_by_short_ones)
{
	struct lane flood, quiet;

	rx = receiver_make(0, 64 * KIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	quiet = lane_with_badge(rx.fd, QUIET, 0);
	fill_lane(&flood, LEN);
	consume(false);
	ASSERT_EQ(0, lane_send(&quiet, pattern(quiet.max_len), quiet.max_len, 0,
			       0));
	EXPECT_GE(2 * TURN, delay_behind(&flood, false, 4 * TURN));
}

/* Once it has to notify, no drain looks at it: not even at a message. */
TEST_F(bslice, an_idle_lane_drops_out_of_the_turns)
{
	struct lane flood, quiet;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	quiet = lane_with_badge(rx.fd, QUIET, 0);
	ASSERT_EQ(0, lane_send_text(&quiet, "hello"));
	ASSERT_EQ(QUIET, consume(false));
	for (int i = 0; i < 400; i++) {
		ASSERT_EQ(0, lane_send_text(&flood, "more"));
		ASSERT_EQ(FLOODER, consume(false));
		if (i != 300)
			continue;
		ASSERT_NE(0, quiet.cursor->need_notify);
		lane_publish(&quiet, lane_store(&quiet, "unseen", 6, 0));
	}
	ASSERT_EQ(0, lane_notify(&quiet));
	EXPECT_TRUE(receives_text(&rx, "unseen"));
}

/* The receiver never runs out, so it never asks for a drain. */
TEST_F(bslice, a_flood_of_calls_does_not_starve_a_lane)
{
	size_t lens[] = { 0, 16 * KIB, LEN }, ringful = 64 * KIB / SIZE;
	char *bytes = pattern(16 * KIB);
	struct lane quiet;
	int flood;

	rx = receiver_make(0, 64 * KIB);
	flood = bs_make_sender(rx.fd, FLOODER);
	quiet = lane_with_badge(rx.fd, QUIET, 0);
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		fill_channel(flood, LEN);
		ASSERT_EQ(0, lane_send(&quiet, bytes, lens[i], 0, 0));
		for (size_t count = 0; consume(false) != QUIET; count++) {
			ASSERT_GT(2 * ringful, count);
			bs_try_send(flood, span_mem(text, LEN));
		}
	}
}

TEST_F(bslice, a_flood_by_lane_does_not_starve_calls)
{
	size_t lens[] = { 0, MIB / 4, LEN };
	char *bytes = pattern(MIB / 4);
	struct lane flood;
	int quiet;

	rx = receiver_make(0, MIB);
	flood = lane_with_badge(rx.fd, FLOODER, 0);
	quiet = bs_make_sender(rx.fd, QUIET);
	fill_lane(&flood, LEN);
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		ASSERT_EQ(FLOODER, consume(false));
		ASSERT_EQ(1, bs_try_send(quiet, span_mem(bytes, lens[i])));
		EXPECT_GE(2 * TURN, delay_behind(&flood, false, 4 * TURN));
	}
}

TEST_F(bslice, a_message_that_lacks_room_stops_none_that_fits)
{
	char *bytes = pattern(30 * KIB);
	struct lane large, small;
	int tx;

	rx = receiver_make(0, 64 * KIB);
	tx = bs_make_sender(rx.fd, 0);
	large = lane_with_badge(rx.fd, 1, 0);
	small = lane_with_badge(rx.fd, 2, 0);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(1, bs_send(tx, span_mem(bytes, 24 * KIB), 0));
		ASSERT_EQ(0, receive(&rx, 0));
	}
	ASSERT_EQ(0, lane_send(&large, bytes, 30 * KIB, 0, 0));
	ASSERT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));

	ASSERT_EQ(1, bs_try_send(tx, span_str("call")));
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	ASSERT_EQ(0, lane_send_text(&small, "lane"));
	EXPECT_TRUE(receives_text(&rx, "lane"));
	EXPECT_TRUE(receives(&rx, bytes, 30 * KIB));
}

/* Returns whether a release left the sender asleep until a quarter of the ring is free. */
static bool sleeps_on(int tx)
{
	__u64 start = rx.cursor->released;
	bool deferred;
	pid_t child;

	fill_channel(tx, PAGE - RECORD);
	child = MUST(sys(fork()));
	if (!child)
		_exit(bs_send(tx, span_mem(NULL, 0), 0) != 1);
	await_state(child, 'S');
	consume(false);
	deferred = rx.cursor->notify_at == start + rx.capacity / 4;
	while (rx.cursor->released < start + rx.capacity / 4)
		consume(false);
	MUST(reap(child) ? -EIO : 0);
	while (!receive(&rx, BSLICE_NOWAIT))
		release(&rx);
	return deferred;
}

/* A tick ends the wait too, and on a busy host it may come before we look. */
TEST_F(bslice, a_blocked_sender_is_woken_for_a_quarter_of_the_ring)
{
	int tx, tries = 0;

	rx = receiver_make(0, 32 * PAGE);
	tx = bs_make_sender(rx.fd, 0);
	while (tries < 200 && !sleeps_on(tx))
		tries++;
	EXPECT_GT(200, tries);
}

TEST_HARNESS_MAIN

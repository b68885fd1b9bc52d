// SPDX-License-Identifier: GPL-2.0-only
/* Lanes: making them, what comes out of them and in which order, and their errors. */
#include "fixture.h"
#include "lanes.h"

#include <poll.h>

static struct receiver rx;
static struct lane lane;
static int tx;

static void open_lane(__u32 options, size_t capacity)
{
	rx = receiver_make(options, 0);
	tx = MUST(bs_make_sender(rx.fd, 7));
	lane = lane_make(tx, capacity);
}

TEST_F(bslice, the_capacity_is_rounded_and_bounds_the_length)
{
	open_lane(0, 0);
	EXPECT_EQ(BSLICE_LANE_CAPACITY_DEFAULT, lane.capacity);
	lane = lane_make(tx, 1);
	EXPECT_EQ(PAGE, lane.capacity);
	EXPECT_EQ(PAGE / 4, lane.max_len);
	lane = lane_make(tx, 2 * PAGE + 1);
	EXPECT_EQ(4 * PAGE, lane.capacity);
	lane = lane_make(tx, BSLICE_LANE_CAPACITY_MAX);
	EXPECT_EQ(64 * KIB, lane.max_len);
	EXPECT_EQ(-EFBIG, bs_make_lane(tx, BSLICE_LANE_CAPACITY_MAX + 1));
	EXPECT_EQ(-EFBIG, bs_make_lane(tx, UINT64_MAX));

	lane = lane_with_badge(bs_make_channel(dev, 0, PAGE, 0), 0, 0);
	EXPECT_EQ(PAGE / 2 - RECORD, lane.max_len);
	lane = lane_with_badge(bs_make_channel(dev, 0, 0, 10), 0, 0);
	EXPECT_EQ(10, lane.max_len);
}

TEST_F(bslice, a_lane_is_a_sender_that_maps_only_its_own_memory)
{
	char byte;

	open_lane(0, PAGE);
	EXPECT_EQ(BSLICE_TYPE_SENDER, bs_channel_info(lane.fd).type);
	EXPECT_EQ(7, bs_channel_info(lane.fd).badge);
	EXPECT_EQ(2, bs_channel_info(rx.fd).senders);
	ASSERT_EQ(1, bs_send(tx, span_str("in the ring"), 0));
	EXPECT_TRUE(filled(lane.ring, 0, 2 * PAGE));
	EXPECT_EQ(0, lane.cursor->written);
	EXPECT_EQ(-EINVAL, sys(read(lane.fd, &byte, 1)));
	EXPECT_EQ(-EBADFD, bs_make_sender(lane.fd, 8));
	EXPECT_EQ(-ENXIO, try_map(lane.fd, BSLICE_RING_OFFSET, 3 * PAGE,
				  PROT_READ, MAP_SHARED));
	EXPECT_EQ(-ENXIO, try_map(lane.fd, BSLICE_CURSOR_OFFSET, 2 * PAGE,
				  PROT_READ, MAP_SHARED));
}

TEST_F(bslice, a_copy_of_a_lane_has_no_lane)
{
	int copy;

	open_lane(0, PAGE);
	copy = MUST(bs_narrow(lane.fd, 0));
	EXPECT_EQ(-EBADFD, bs_notify(copy));
	EXPECT_EQ(-EBADFD, bs_wait(copy, BSLICE_NOWAIT, 0));
	EXPECT_EQ(-EACCES, try_map(copy, BSLICE_RING_OFFSET, PAGE, PROT_READ,
				   MAP_SHARED));
	EXPECT_EQ(-EBADFD, bs_make_lane(rx.fd, 0));
}

/* A closed lane that has a message needs no descriptor, and still counts. */
TEST_F(bslice, a_sender_and_its_copies_have_a_limited_number)
{
	open_lane(0, PAGE);
	for (int i = 1; i < BSLICE_LANES_MAX; i++) {
		int fd = MUST(bs_make_lane(tx, PAGE));
		struct bslice_lane_cursor *cursor = (void *)map_shared(
			fd, BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);

		cursor->written = LANE_RECORD;
		munmap(cursor, PAGE);
		close(fd);
	}
	EXPECT_EQ(-ENOSPC, bs_make_lane(bs_narrow(tx, 0), PAGE));
	EXPECT_LE(0, bs_make_lane(bs_make_sender(rx.fd, 7), PAGE));
	for (int i = 1; i < BSLICE_LANES_MAX; i++)
		ASSERT_TRUE(receives_text(&rx, ""));
	EXPECT_LE(0, bs_make_lane(tx, PAGE));
}

TEST_F(bslice, it_is_charged_until_it_is_closed_unmapped_and_drained)
{
	struct counters before;

	open_lane(0, PAGE);
	before = counters_now();
	lane = lane_make(tx, MIB);
	ASSERT_EQ(0, lane_send_text(&lane, "last"));
	lane_close(&lane);
	EXPECT_LE(before.bytes + MIB, counter("bytes"));
	EXPECT_TRUE(receives_text(&rx, "last"));
	expect_counters(_metadata, before);

	lane = lane_make(tx, MIB);
	close(lane.fd);
	EXPECT_LE(before.bytes + MIB, counter("bytes"));
	/* The mappings still work, and reach nobody. */
	lane_publish(&lane, lane_store(&lane, "late", 4, 0));
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
	munmap(lane.ring, 2 * MIB);
	munmap(lane.cursor, PAGE);
	expect_counters(_metadata, before);
}

TEST_F(bslice, closing_the_receiver_frees_the_closed_lanes)
{
	struct counters before = counters_now();

	open_lane(0, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "never read"));
	lane_close(&lane);
	close(tx);
	receiver_close(&rx);
	expect_counters(_metadata, before);
}

TEST_F(bslice, only_a_receiver_that_slept_has_to_be_notified)
{
	open_lane(0, PAGE);
	for (int round = 0; round < 2; round++) {
		EXPECT_NE(0, lane.cursor->need_notify);
		for (int i = 0; i < 500; i++) {
			ASSERT_EQ(0, lane_send_text(&lane, "more"));
			ASSERT_TRUE(receives_text(&rx, "more"));
			ASSERT_EQ(0, lane.cursor->need_notify);
		}
		EXPECT_EQ(-ETIMEDOUT, bs_wait(rx.fd, 0, 1000));
	}
}

TEST_F(bslice, waiting_polling_and_reading_each_drain)
{
	char bytes[8];
	int len;

	open_lane(0, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "wait"));
	EXPECT_EQ(0, bs_wait(rx.fd, 0, 0));
	EXPECT_EQ(lane.cursor->written, lane.cursor->drained);
	EXPECT_TRUE(receives_text(&rx, "wait"));

	ASSERT_EQ(0, lane_send_text(&lane, "poll"));
	EXPECT_EQ(POLLIN, poll_events(rx.fd, POLLIN, 0));
	EXPECT_LT(rx.cursor->received, rx.cursor->sent);
	EXPECT_TRUE(receives_text(&rx, "poll"));

	ASSERT_EQ(0, lane_send_text(&lane, "read"));
	EXPECT_EQ(4, read(rx.fd, bytes, sizeof(bytes)));
	EXPECT_EQ(0, memcmp("read", bytes, 4));

	ASSERT_EQ(0, lane_send_text(&lane, "FIONREAD"));
	ASSERT_EQ(0, bs_ioctl(rx.fd, FIONREAD, &len));
	EXPECT_EQ(8, len);
}

TEST_F(bslice, fionread_sees_room_that_was_released_in_silence)
{
	int len;

	rx = receiver_make(0, PAGE);
	lane = lane_with_badge(rx.fd, 0, PAGE);
	while (bs_channel_info(rx.fd).queued < PAGE) {
		ASSERT_EQ(1, bs_send(lane.fd, span_str(""), 0));
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	}
	release(&rx);
	ASSERT_EQ(0, lane_send_text(&lane, "four"));
	ASSERT_EQ(0, bs_ioctl(rx.fd, FIONREAD, &len));
	EXPECT_EQ(4, len);
}

static void expect_as_by_call(struct __test_metadata *_metadata,
			      const char *text, size_t len)
{
	struct bslice_record by_lane;

	ASSERT_EQ(0, lane_send(&lane, text, len, ~(__u64)len, 0));
	ASSERT_TRUE(receives(&rx, text, len));
	by_lane = *rx.record;
	ASSERT_EQ(1, bs_send(tx, span_mem(text, len), ~(__u64)len));
	ASSERT_TRUE(receives(&rx, text, len));
	ASSERT_EQ(0, memcmp(&by_lane, rx.record, RECORD))
	TH_LOG("%zu bytes of %.8s", len, text);
}

/* Both rings wrap many times, and runes are cut off at every length. */
TEST_F(bslice, the_receiver_cannot_tell_how_a_message_came)
{
	static const char *const units[] = { "plain", "café ", "世😀",
					     "abcde\xff" };

	for (__u32 options = 0; options <= BSLICE_CHANNEL_BYTES;
	     options += BSLICE_CHANNEL_BYTES) {
		rx = receiver_make(options, 256 * KIB);
		tx = MUST(bs_make_sender(rx.fd, 7));
		lane = lane_make(tx, 256 * KIB);
		for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
			char *text = repeated(units[i], lane.max_len);

			for (size_t len = 0; len < lane.max_len;
			     len += len < 70 ? 1 : len / 6)
				expect_as_by_call(_metadata, text, len);
			expect_as_by_call(_metadata, text, lane.max_len);
		}
	}
}

TEST_F(bslice, a_message_is_scanned_once)
{
	char *text = repeated("é", 1000);
	int64_t before = counter("scanned");

	open_lane(0, 0);
	ASSERT_EQ(0, lane_send(&lane, text, 1000, 0, 0));
	ASSERT_TRUE(receives(&rx, text, 1000));
	EXPECT_EQ(500, rx.record->facts.runes);
	EXPECT_EQ(before + 1000, counter("scanned"));
}

TEST_F(bslice, the_order_holds_by_every_route)
{
	open_lane(0, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "1"));
	ASSERT_EQ(1, bs_send(tx, span_str("2"), 0));
	ASSERT_EQ(0, lane_send_text(&lane, "3"));
	ASSERT_EQ(1, write(tx, "4", 1));
	ASSERT_EQ(0, lane_send_text(&lane, "5"));
	ASSERT_EQ(1, bs_attach(tx, span_str("6"), 0));
	ASSERT_EQ(0, lane_send_text(&lane, "7"));
	ASSERT_EQ(1, write(lane.fd, "8", 1));
	ASSERT_EQ(0, lane_send_text(&lane, "9"));
	lane_close(&lane);
	ASSERT_EQ(1, bs_send(bs_narrow(tx, 0), span_str(":"), 0));
	for (char want = '1', got; want <= ':'; want++) {
		ASSERT_EQ(1, read(rx.fd, &got, 1));
		EXPECT_EQ(want, got);
	}
}

TEST_F(bslice, a_call_does_not_pass_a_lane_that_the_ring_cannot_hold)
{
	int count, next = 0, ret;

	rx = receiver_make(0, PAGE);
	lane = lane_with_badge(rx.fd, 0, 16 * PAGE);
	count = fill_lane(&lane, 500);
	while ((ret = bs_try_send(lane.fd, span_str("call"))) == -EAGAIN) {
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		ASSERT_EQ(next++, rx.record->tag);
		release(&rx);
	}
	ASSERT_EQ(1, ret);
	EXPECT_LT(0, next);
	while (next < count) {
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		ASSERT_EQ(next++, rx.record->tag);
	}
	EXPECT_TRUE(receives_text(&rx, "call"));
}

TEST_F(bslice, end_of_file_comes_after_the_lanes_are_empty)
{
	int count;

	rx = receiver_make(0, PAGE);
	lane = lane_with_badge(rx.fd, 0, 4 * PAGE);
	count = fill_lane(&lane, 200);
	lane_close(&lane);
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, 0, 0));
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(POLLIN, poll_events(rx.fd, POLLIN, 0));
		ASSERT_EQ(0, receive(&rx, 0));
		ASSERT_EQ(i, rx.record->tag);
		release(&rx);
	}
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, POLLIN, 0));
	EXPECT_EQ(-EPIPE, receive(&rx, 0));
}

TEST_F(bslice, the_next_send_learns_that_the_receiver_is_closed)
{
	open_lane(0, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "busy"));
	receiver_close(&rx);
	EXPECT_EQ(-EPIPE, lane_send_text(&lane, "late"));
	EXPECT_EQ(-EPIPE, bs_wait(lane.fd, 0, 0));
	EXPECT_EQ(-EPIPE, bs_make_lane(tx, 0));
	EXPECT_EQ(POLLERR, poll_events(lane.fd, 0, 0));
}

/* What follows a good message in a lane of 64 KiB, and how far written moves for it. */
static const struct garbage {
	__u64 len, advance;
	char first;
} garbage[] = {
	{ 0, 8 },
	{ 0, 17 },
	{ 0, -16 },
	{ 0, 64 * KIB + 16 },
	{ 0, 1ULL << 32 },
	{ 0, 1ULL << 63 },
	{ 1, 16 },
	{ 33, 48 },
	{ 16 * KIB + 1, 32 * KIB },
	{ 1ULL << 32, 16 },
	{ -16, 16 },
	{ -1, 16 },
	{ 1, 32, '\xff' },
	{ 1000, 1024, '\x80' },
};

static void write_garbage(const struct garbage *bad)
{
	char *at = lane.ring + lane.cursor->written;

	*(struct bslice_lane_record *)at =
		(struct bslice_lane_record){ bad->len };
	at[LANE_RECORD] = bad->first;
	lane_publish(&lane, lane.cursor->written + bad->advance);
}

TEST_F(bslice, garbage_breaks_the_lane_and_nothing_else)
{
	struct lane other;

	open_lane(BSLICE_CHANNEL_VALID_ONLY, PAGE);
	other = lane;
	for (size_t i = 0; i < ARRAY_SIZE(garbage); i++) {
		lane = lane_make(tx, 64 * KIB);
		ASSERT_EQ(0, lane_send_text(&lane, "good"));
		ASSERT_TRUE(receives_text(&rx, "good"));
		write_garbage(&garbage[i]);
		ASSERT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT))
		TH_LOG("garbage %zu", i);
		EXPECT_EQ(-EPROTO, lane_notify(&lane));
		EXPECT_EQ(-EPROTO, bs_wait(lane.fd, 0, 0));

		lane_publish(&lane, lane.cursor->drained);
		EXPECT_EQ(-EPROTO, lane_send_text(&lane, "mended"));
		ASSERT_EQ(0, lane_send_text(&other, "other"));
		ASSERT_EQ(1, bs_try_send(lane.fd, span_str("call")));
		lane_close(&lane);
		EXPECT_TRUE(receives_text(&rx, "other"));
		EXPECT_TRUE(receives_text(&rx, "call"));
	}
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

TEST_F(bslice, garbage_holds_up_neither_a_call_nor_the_end)
{
	for (size_t i = 0; i < 2 * ARRAY_SIZE(garbage); i++) {
		rx = receiver_make(BSLICE_CHANNEL_VALID_ONLY, 64 * KIB);
		lane = lane_with_badge(rx.fd, 0, 64 * KIB);
		ASSERT_EQ(0, lane_send_text(&lane, "good"));
		ASSERT_TRUE(receives_text(&rx, "good"));
		write_garbage(&garbage[i / 2]);
		if (i % 2) {
			ASSERT_EQ(1, bs_try_send(lane.fd, span_str("call")));
			EXPECT_TRUE(receives_text(&rx, "call"));
		}
		lane_close(&lane);
		EXPECT_EQ(-EPIPE, receive(&rx, 0));
		receiver_close(&rx);
	}
}

TEST_F(bslice, what_came_before_bad_text_is_delivered)
{
	open_lane(BSLICE_CHANNEL_VALID_ONLY, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "before"));
	ASSERT_EQ(0, lane_send_text(&lane, "\xed\xa0\x80"));
	ASSERT_EQ(0, lane_send_text(&lane, "after"));
	EXPECT_TRUE(receives_text(&rx, "before"));
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

TEST_F(bslice, the_module_does_not_read_back_its_own_fields)
{
	open_lane(0, PAGE);
	ASSERT_EQ(0, lane_send_text(&lane, "once"));
	ASSERT_TRUE(receives_text(&rx, "once"));
	lane.cursor->drained = 0;
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
	lane.cursor->drained = 1ULL << 40;
	lane_publish(&lane, lane_store(&lane, "next", 4, 0));
	EXPECT_TRUE(receives_text(&rx, "next"));
	EXPECT_EQ(lane.cursor->written, lane.cursor->drained);
}

TEST_HARNESS_MAIN

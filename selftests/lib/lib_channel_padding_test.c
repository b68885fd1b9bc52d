// SPDX-License-Identifier: GPL-2.0-only
/* A NUL and 64 readable bytes follow every message, and a string that asks for them. */
#include "lib_fixture.h"

#define RECORD sizeof(struct bslice_record)
#define SLACK 64
#define NEAR 96

static bool is_padded(const struct bslice_message *msg, const char *text,
		      size_t len)
{
	const volatile uint8_t *end = msg->ptr + len;

	return msg->len == len && !memcmp(msg->ptr, text, len) &&
	       (end[SLACK], !end[0]);
}

static bool ends_in_zeros(const uint8_t *ptr, const char *text, size_t len)
{
	return !memcmp(ptr, text, len) &&
	       filled((const char *)ptr + len, 0, 1 + SLACK);
}

/* clang-format off */
FIXTURE(ring) {
	struct counters before;
	struct channel ch;
};

FIXTURE_VARIANT(ring) {
	bool lane, option_off;
};

FIXTURE_VARIANT_ADD(ring, by_call) { false, false };
FIXTURE_VARIANT_ADD(ring, by_lane) { true, false };
FIXTURE_VARIANT_ADD(ring, by_call_with_no_room) { false, true };
FIXTURE_VARIANT_ADD(ring, by_lane_with_no_room) { true, true };
/* clang-format on */

FIXTURE_SETUP(ring)
{
	self->before = counters_now();
	self->ch = open_channel(4 * PAGE, 0, 0);
	if (variant->lane)
		ASSERT_EQ(0, bslice_sender_open_lane(self->ch.tx, 0));
	if (variant->option_off)
		ASSERT_EQ(0, bslice_receiver_set(self->ch.rx, BSLICE_OPTION_NUL,
						 0));
}

FIXTURE_TEARDOWN(ring)
{
	close_channel(&self->ch);
	bslice_fini();
	expect_counters(_metadata, self->before);
}

/* The ring is full of old text, and the next record is written while each is held. */
TEST_F(ring, nul_lasts_at_every_length)
{
	size_t middles[] = { NEAR, PAGE - RECORD, 2 * PAGE - RECORD };
	char *text = repeated("x", 3 * PAGE);
	struct bslice_receiver *rx = self->ch.rx;
	struct bslice_sender *tx = self->ch.tx;
	struct bslice_message msg, next;

	for (size_t i = 0; i < ARRAY_SIZE(middles); i++) {
		for (size_t len = middles[i] - NEAR; len <= middles[i] + NEAR;
		     len++) {
			ASSERT_EQ(0, bslice_sender_send(
					     tx, bslice_span_mem(text, len), 0,
					     0));
			ASSERT_EQ(0, bslice_receiver_recv(rx, &msg, 0));
			ASSERT_EQ(0,
				  bslice_sender_send(
					  tx, bslice_span_cstr("next"), 0, 0));
			ASSERT_EQ(0, bslice_receiver_recv(rx, &next, 0));
			ASSERT_TRUE(is_padded(&msg, text, len))
			TH_LOG("len %zu", len);
			EXPECT_EQ(len > 2 * PAGE - RECORD, !!msg.attached);
			EXPECT_STREQ("next", (const char *)next.ptr);
			bslice_receiver_release(rx, &next);
		}
	}
}

/* Records of three slots, in a ring of a power of two, end at every slot in turn. */
TEST_F(ring, nul_follows_at_every_place)
{
	char *text = repeated("y", 2 * RECORD);
	struct bslice_message msg;

	for (size_t i = 0; i < 8 * PAGE / RECORD; i++) {
		size_t len = i < 4 * PAGE / RECORD ? 2 * RECORD - 1 :
			     variant->option_off   ? 2 * RECORD :
						     RECORD;

		ASSERT_EQ(0,
			  bslice_sender_send(self->ch.tx,
					     bslice_span_mem(text, len), 0, 0));
		ASSERT_EQ(0, bslice_receiver_recv(self->ch.rx, &msg, 0));
		ASSERT_TRUE(is_padded(&msg, text, len));
		EXPECT_EQ(0, (uintptr_t)msg.ptr % RECORD);
		bslice_receiver_release(self->ch.rx, &msg);
	}
}

TEST_F(lib, private_copy_acts_as_any_message)
{
	size_t len = PAGE / 2 - RECORD;
	char *text = pattern(len);
	DEFINE_CHANNEL(ch, PAGE, 0, 0);
	struct bslice_message msg;
	DEFINE_BUF(kept);

	ASSERT_EQ(0,
		  bslice_sender_send(ch.tx, bslice_span_mem(text, len), 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_TRUE(ends_in_zeros(msg.ptr, text, len));
	EXPECT_EQ(0, msg.attached);
	EXPECT_EQ(len, msg.facts.runes);
	EXPECT_EQ((uintptr_t)msg.ptr, bslice_receiver_span(ch.rx, &msg).offset);
	ASSERT_EQ(0, bslice_receiver_keep(ch.rx, &msg, &kept));
	bslice_receiver_release(ch.rx, &msg);
	EXPECT_TRUE(buf_is(&kept, text, len));
}

TEST_F(lib, attached_window_shows_no_neighbour)
{
	size_t starts[] = { 0, 5, PAGE };
	char *text = pattern(4 * PAGE);
	DEFINE_CHANNEL(ch, 0, 0, 0);
	struct bslice_message msg;
	DEFINE_BUF(whole);
	DEFINE_BUF(part);

	ASSERT_EQ(0,
		  bslice_string_from(&whole, bslice_span_mem(text, 4 * PAGE)));
	for (size_t end = 3 * PAGE - SLACK - 2; end <= 3 * PAGE + 2; end++) {
		size_t start = starts[end % ARRAY_SIZE(starts)];

		ASSERT_EQ(0, bslice_buf_slice(&part, &whole, start, end));
		for (int edges = 0; edges < 2; edges++) {
			ASSERT_EQ(0, bslice_sender_attach(
					     ch.tx, &part,
					     edges ? BSLICE_RIGHT_EDGES : 0, 0,
					     0));
			ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
			ASSERT_TRUE(ends_in_zeros(msg.ptr, text + start,
						  end - start))
			TH_LOG("%zu to %zu, edges %d", start, end, edges);
			bslice_receiver_release(ch.rx, &msg);
			EXPECT_FALSE(is_mapped(msg.ptr + msg.len + SLACK));
		}
	}
}

TEST_F(lib, attached_slice_is_padded_unless_it_stays_one)
{
	DEFINE_CHANNEL(slices, 0, BSLICE_RECEIVE_SLICES, 0);
	DEFINE_CHANNEL(ch, 0, 0, 0);
	char *text = pattern(PAGE);
	struct bslice_message msg;
	DEFINE_BUF(slice);

	ASSERT_EQ(0, bslice_buf_from(&slice, bslice_span_mem(text, PAGE)));
	ASSERT_EQ(0, bslice_sender_attach(ch.tx, &slice, 0, 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_TRUE(ends_in_zeros(msg.ptr, text, PAGE));

	ASSERT_EQ(0, bslice_sender_attach(slices.tx, &slice, 0, 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(slices.rx, &msg, 0));
	slice.ptr[PAGE - 1] = '!';
	EXPECT_EQ('!', msg.ptr[PAGE - 1]);
}

TEST_F(lib, any_string_maps_padded)
{
	size_t lens[] = { 0,
			  1,
			  2,
			  BSLICE_SHORT_MAX,
			  PAGE - SLACK - 1,
			  PAGE - SLACK,
			  PAGE,
			  HUGE_PAGE };
	char *text = pattern(HUGE_PAGE);
	DEFINE_BUF(string);
	uint8_t *ptr;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(lens); i++) {
		size_t len = lens[i / 2];

		ASSERT_EQ(0, bslice_string_from(&string,
						bslice_span_mem(text, len)));
		if (i % 2)
			ASSERT_EQ(0, bslice_buf_map(&string));
		ASSERT_EQ(0, bslice_buf_map_padded(&string));
		EXPECT_TRUE(ends_in_zeros(string.ptr, text, len));
		ptr = string.ptr;
		ASSERT_EQ(0, bslice_buf_map_padded(&string));
		EXPECT_EQ(ptr, string.ptr);
		bslice_buf_unmap(&string);
		EXPECT_EQ(!len, is_mapped(ptr + len + SLACK));
		EXPECT_TRUE(buf_is(&string, text, len));
	}
}

TEST_F(lib, frozen_string_hides_the_rest_of_its_slice)
{
	DEFINE_BUF(string);
	DEFINE_BUF(slice);
	void *start;
	size_t size;

	ASSERT_EQ(0, bslice_buf_make(&slice, PAGE, 2 * PAGE));
	EXPECT_EQ(-EBADFD, bslice_buf_map_padded(&slice));
	EXPECT_TRUE(says(-EBADFD, "only a string"));
	memset(slice.ptr, 'x', 2 * PAGE);
	ASSERT_EQ(0, bslice_string_freeze(&string, &slice, 0));
	ASSERT_EQ(0, bslice_buf_map_padded(&string));
	EXPECT_TRUE(ends_in_zeros(string.ptr, repeated("x", PAGE), PAGE));
	size = bslice_buf_take_mapping(&string, &start);
	EXPECT_EQ(2 * PAGE, size);
	EXPECT_EQ(0, munmap(start, size));
}

TEST_HARNESS_MAIN

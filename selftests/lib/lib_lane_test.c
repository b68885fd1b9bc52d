// SPDX-License-Identifier: GPL-2.0-only
/* The library's sending through a lane. */
#include "lib_fixture.h"

TEST_F(lib, messages_stay_in_order_by_lane_and_by_call)
{
	size_t lens[] = { 0, 7, 64, 300, 5000, 70000, 2 * MIB, 1 };
	char *text = repeated("a\u00e9\u4e16..", 2 * MIB);
	struct bslice_receiver *rx;
	struct bslice_message msg;
	struct bslice_sender *tx;

	ASSERT_EQ(0, bslice_receiver_new(&rx, 0, 0, 0));
	ASSERT_EQ(0, bslice_sender_new(&tx, rx, 9));
	ASSERT_EQ(0, bslice_sender_open_lane(tx, 0));
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++)
		ASSERT_EQ(0, bslice_sender_send(
				     tx, bslice_span_mem(text, lens[i]), i, 0));
	bslice_sender_free(tx);
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		ASSERT_EQ(0, bslice_receiver_recv(rx, &msg, 0));
		EXPECT_EQ(i, msg.tag);
		EXPECT_EQ(9, msg.badge);
		ASSERT_EQ(lens[i], msg.len);
		EXPECT_EQ(0, memcmp(text, msg.ptr, msg.len));
		bslice_receiver_release(rx, &msg);
	}
	EXPECT_EQ(-EPIPE, bslice_receiver_recv(rx, &msg, 0));
	bslice_receiver_free(rx);
}

TEST_HARNESS_MAIN

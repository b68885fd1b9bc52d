// SPDX-License-Identifier: GPL-2.0-only
/* A message that needs a guest with much memory. */
#include "lib_fixture.h"

TEST_F(lib, one_send_takes_a_gibibyte)
{
	const size_t len = 1024 * MIB;
	char *text = scratch(len);
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, 0, 0, 0);

	memcpy(text + len - 3, "€", 3);
	ASSERT_EQ(0,
		  bslice_sender_send(ch.tx, bslice_span_mem(text, len), 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	ASSERT_EQ(len, msg.len);
	EXPECT_EQ(len - 2, msg.facts.runes);
	EXPECT_EQ(0, memcmp(msg.ptr + len - 3, "€", 3));
	bslice_receiver_release(ch.rx, &msg);
	EXPECT_GT(self->before.bytes + 16 * MIB, counter("bytes"));
}

TEST_HARNESS_MAIN

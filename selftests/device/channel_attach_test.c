// SPDX-License-Identifier: GPL-2.0-only
/* Messages that carry a string or a slice by reference. */
#include "channels.h"
#include "fixture.h"

#include <sys/resource.h>

#define CAPACITY (64 * KIB)

static struct receiver rx;
static int tx;

static void open_channel(void)
{
	rx = receiver_make(0, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 42));
}

static int receive_and_take(void)
{
	MUST(receive(&rx, BSLICE_NOWAIT));
	return bs_take(rx.fd, rx.position);
}

TEST_F(bslice, a_string_arrives_as_the_same_string_with_its_facts)
{
	int string = frozen_of(repeated("世", 3 * MIB), 3 * MIB), taken;

	open_channel();
	ASSERT_EQ(1, bs_attach(tx, span_fd(string), 0));
	taken = receive_and_take();
	EXPECT_EQ(BSLICE_TYPE_STRING, rx.record->attached);
	EXPECT_EQ(3 * MIB, rx.record->len);
	EXPECT_EQ(MIB, rx.record->facts.runes);
	EXPECT_EQ(42, rx.record->badge);
	EXPECT_TRUE(same_string(taken, string));
	EXPECT_EQ(0, bs_info(taken).rights);
	EXPECT_EQ(-ENOENT, bs_take(rx.fd, rx.position));
	release(&rx);
	EXPECT_EQ(MIB, bs_facts(taken).runes);
}

TEST_F(bslice, a_slice_arrives_as_its_window_with_narrowed_rights)
{
	int slice = slice_with_cap("0123456789", 10, 100), taken;

	open_channel();
	ASSERT_EQ(1, bs_attach(tx, span_part(slice, 2, 3), BSLICE_RIGHT_WRITE));
	ASSERT_EQ(1, bs_attach(tx, span_part(slice, 8, BSLICE_END), 0));
	/* A writable window in flight is a writer. */
	EXPECT_EQ(-EBUSY, bs_freeze(slice));
	taken = receive_and_take();
	EXPECT_EQ(BSLICE_TYPE_SLICE, rx.record->attached);
	expect_facts(_metadata, (struct bslice_facts){}, rx.record->facts);
	EXPECT_EQ(3, bs_info(taken).cap);
	EXPECT_EQ(BSLICE_RIGHT_WRITE, bs_info(taken).rights);
	EXPECT_EQ(3, write(taken, "abc", 3));
	EXPECT_TRUE(holds_text(slice, "01abc56789"));
	close(taken);

	taken = receive_and_take();
	EXPECT_TRUE(holds_text(taken, "89"));
	EXPECT_EQ(2, bs_info(taken).cap);
	EXPECT_EQ(-EBADF, sys(write(taken, "x", 1)));
	EXPECT_LE(0, bs_freeze(slice));
}

TEST_F(bslice, rights_never_widen)
{
	int slice = slice_from("slice");

	open_channel();
	EXPECT_EQ(-EACCES, bs_attach(tx, span_fd(bs_narrow(slice, 0)),
				     BSLICE_RIGHT_EDGES));
	EXPECT_EQ(-EACCES, bs_attach(tx, span_fd(reopen(slice, O_RDONLY)),
				     BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-EACCES, bs_attach(tx, span_fd(string_from("text")),
				     BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-EACCES, bs_attach(tx, span_str("text"), BSLICE_RIGHT_WRITE));
	EXPECT_EQ(0, bs_channel_info(rx.fd).queued);
}

TEST_F(bslice, a_message_too_long_to_copy_becomes_a_string)
{
	char *text = pattern(2 * CAPACITY);
	size_t most = CAPACITY / 2 - RECORD;
	int string = string_of(text, 2 * CAPACITY), taken;
	struct bslice_send_item halves[] = {
		{ span_mem(text, CAPACITY), 0, BSLICE_ITEM_MORE },
		{ span_part(string, CAPACITY, CAPACITY) },
	};

	open_channel();
	ASSERT_EQ(1, bs_send(tx, span_mem(text, most), 0));
	EXPECT_TRUE(receives(&rx, text, most));
	ASSERT_EQ(1, bs_send(tx, span_mem(text, most + 1), 0));
	EXPECT_TRUE(holds(receive_and_take(), text, most + 1));
	ASSERT_EQ(1, bs_send_items(tx, halves, 2, 0));
	EXPECT_TRUE(holds(receive_and_take(), text, 2 * CAPACITY));

	/* Part of a string is shared, and must not show the bytes around it. */
	ASSERT_EQ(1, bs_send(tx, span_part(string, 10, CAPACITY), 0));
	taken = receive_and_take();
	EXPECT_TRUE(same_array(taken, string));
	EXPECT_EQ(-EACCES, try_map(taken, 0, PAGE, PROT_READ, MAP_SHARED));
}

TEST_F(bslice, with_no_descriptor_free_the_attachment_stays)
{
	struct rlimit none = { 0, 64 }, some = { 64, 64 };

	open_channel();
	ASSERT_EQ(1, bs_attach(tx, span_str("patient"), 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &none));
	EXPECT_EQ(-EMFILE, receive_and_take());
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &some));
	EXPECT_TRUE(holds_text(bs_take(rx.fd, rx.position), "patient"));
}

TEST_F(bslice, what_is_not_taken_is_dropped)
{
	__u64 first;

	open_channel();
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(1, bs_attach(tx, span_str("one of four"), 0));
	ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(4, counter("strings"));
	release(&rx);
	EXPECT_EQ(3, counter("strings"));

	ASSERT_EQ(0, receive(&rx, 0));
	first = rx.position;
	EXPECT_EQ(0, close(receive_and_take()));
	EXPECT_EQ(1, counter("strings"));
	EXPECT_EQ(-ENOENT, bs_take(rx.fd, first));
	EXPECT_EQ(0, close(receive_and_take()));
	EXPECT_EQ(BSLICE_NONE, rx.cursor->notify_at);
}

TEST_F(bslice, a_receiver_that_never_notifies_cannot_pile_them_up)
{
	char *text = pattern(CAPACITY);

	open_channel();
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(1, bs_try_send(tx, span_mem(text, CAPACITY)));
		rx.cursor->received = rx.cursor->sent;
		rx.cursor->released = rx.cursor->sent;
	}
	EXPECT_GE(16, counter("strings"));
}

TEST_F(bslice, sixteen_large_attachments_fill_the_ring)
{
	int string = string_of(scratch(MIB), MIB);
	int64_t strings;

	open_channel();
	for (int i = 0; i < 16; i++)
		ASSERT_EQ(1, bs_attach(tx, span_fd(string), 0));
	strings = counter("strings");
	EXPECT_EQ(-EAGAIN, bs_attach(tx, span_fd(string), 0));
	/* It is refused before its source is read. */
	EXPECT_EQ(-EAGAIN, bs_try_send(tx, span_mem(clearing(MIB, 0), MIB)));
	EXPECT_EQ(strings, counter("strings"));
}

static void close_step(int step, int second)
{
	if (step == 0)
		close(rx.fd);
	else if (step == 1)
		close(tx);
	else if (step == 2)
		close(second);
	else
		MUST(munmap(rx.ring, 2 * CAPACITY) | munmap(rx.cursor, PAGE));
}

TEST_F(bslice, every_order_of_closing_frees_everything)
{
	struct counters start = counters_now();

	for (int order = 0; order < 256; order++) {
		int second, slice, steps = 0;

		for (int i = 0; i < 8; i += 2)
			steps |= 1 << (order >> i & 3);
		if (steps != 15)
			continue;
		open_channel();
		second = MUST(bs_narrow(tx, 0));
		slice = slice_from("slice");
		ASSERT_EQ(1, bs_attach(tx, span_str("string"), 0));
		ASSERT_EQ(1,
			  bs_attach(second, span_fd(slice), BSLICE_RIGHTS_ALL));
		close(slice);
		fill_channel(second, 5000);
		for (int i = 0; i < 8; i += 2) {
			close_step(order >> i & 3, second);
			if (!(order >> i & 3))
				EXPECT_EQ(0, counter("strings"));
		}
		expect_counters(_metadata, start);
		EXPECT_EQ(0, counter("channels"));
	}
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Today's library on the released modules. A new function must either work, or
 * fail, say why, and leave its arguments as they were. Each release's own tests
 * cover the functions that it had.
 *
 * The fixture "older" is for ABI 1, where no channel or recycler can be made, and
 * "with_channels" is for ABI 2.
 */
#include "harness.h"

#include <bslice.h>

#define EXPECT_TOO_OLD(want, call)                                      \
	do {                                                            \
		int err = (int)(call);                                  \
		EXPECT_EQ(want, err);                                   \
		EXPECT_NE(NULL, strstr(bslice_strerror(err), "older")); \
	} while (0)

static bool says(struct bslice_buf *buf, const char *text)
{
	struct bslice_view view;

	return !bslice_buf_view(buf, &view) && view.len == strlen(text) &&
	       !memcmp(view.ptr, text, view.len);
}

/* The move is refused, and a large string still goes by reference before that. */
static void expect_to_stay_on_the_socket(struct __test_metadata *_metadata)
{
	static char text[300 * KIB];
	struct bslice_buf string = {};
	struct bslice_conn *ends[2];
	struct bslice_message msg;
	int socks[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, socks));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, bslice_conn_from_fd(&ends[i], socks[i], 0, 0));
		close(socks[i]);
	}
	ASSERT_EQ(0, bslice_string_from(&string,
					bslice_span_mem(text, sizeof(text))));
	ASSERT_EQ(0, bslice_conn_send(ends[0], bslice_span_buf(&string), 0, 0));
	bslice_buf_close(&string);
	ASSERT_EQ(0, bslice_conn_recv(ends[1], &msg, 0));
	EXPECT_EQ(BSLICE_TYPE_STRING, msg.attached);
	EXPECT_EQ(sizeof(text), msg.facts.runes);
	for (int i = 0; i < 600; i++) {
		ASSERT_EQ(0,
			  bslice_conn_send(ends[i % 2],
					   bslice_span_cstr("\u00e9"), i, 0));
		ASSERT_EQ(0, bslice_conn_recv(ends[!(i % 2)], &msg, 0));
		ASSERT_EQ(i, msg.tag);
		ASSERT_EQ(1, msg.facts.runes);
		bslice_conn_release(ends[!(i % 2)], &msg);
	}
	EXPECT_TOO_OLD(-ENOTTY, bslice_conn_move(ends[0], 0));
	for (int i = 0; i < 2; i++) {
		EXPECT_FALSE(bslice_conn_has_moved(ends[i]));
		bslice_conn_free(ends[i]);
	}
}

/* @kept is a slice that no failed call may change. */
FIXTURE(older) {
	struct counters before;
	struct bslice_buf kept, result;
	int ends[2];
};

FIXTURE_SETUP(older)
{
	self->before = counters_now();
	ASSERT_EQ(1, bslice_abi_version());
	ASSERT_EQ(0, bslice_buf_from(&self->kept, bslice_span_cstr("kept")));
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, self->ends));
}

FIXTURE_TEARDOWN(older)
{
	EXPECT_TRUE(says(&self->kept, "kept"));
	bslice_buf_close(&self->kept);
	bslice_buf_close(&self->result);
	bslice_fini();
	expect_counters(_metadata, self->before);
}

TEST_F(older, has_no_channels)
{
	struct bslice_receiver *receiver = NULL;
	struct bslice_channel_info_args info;
	struct bslice_sender *sender = NULL;
	int fd = bslice_buf_fd(&self->kept);

	EXPECT_TOO_OLD(-ENOTTY, bslice_receiver_new(&receiver, 0, 0, 0));
	EXPECT_TOO_OLD(-ENOTTY, bslice_receiver_from_fd(&receiver, fd, 0));
	EXPECT_TOO_OLD(-ENOTTY, bslice_sender_from_fd(&sender, fd));
	EXPECT_TOO_OLD(-ENOTTY, bslice_channel_query(fd, &info));
	ASSERT_EQ(0, send_fd(self->ends[0], fd));
	EXPECT_TOO_OLD(-ENOTTY,
		       bslice_sender_from_socket(&sender, self->ends[1]));
	EXPECT_EQ(NULL, receiver);
	EXPECT_EQ(NULL, sender);
}

TEST_F(older, keeps_connections_on_their_sockets)
{
	expect_to_stay_on_the_socket(_metadata);
}

TEST_F(older, has_no_recyclers)
{
	struct bslice_recycler *recycler = NULL;

	EXPECT_TOO_OLD(-ENOTTY, bslice_recycler_new(&recycler, MIB));
	EXPECT_EQ(NULL, recycler);
}

TEST_F(older, has_no_names)
{
	EXPECT_TOO_OLD(-ENOTTY, bslice_buf_set_name(&self->kept, "name"));
	EXPECT_TOO_OLD(-ENOTTY,
		       bslice_fd_set_name(bslice_buf_fd(&self->kept), "name"));
}

TEST_F(older, has_no_rune_index_or_maximal_repair)
{
	struct bslice_span text = bslice_span_cstr("a\xe2\x80z");
	uint64_t index;

	EXPECT_TOO_OLD(-ENOTTY, bslice_span_rune_index(text, 1, &index, NULL));
	EXPECT_TOO_OLD(-EOPNOTSUPP,
		       bslice_string_repair_maximal(&self->kept, text));
}

/* Ignoring the flag would give UCS-2, which is wrong for this text. */
TEST_F(older, has_no_utf16)
{
	struct bslice_span text = bslice_span_cstr("\U0001f600");
	uint16_t pair[] = { 0xd83d, 0xde00 };
	struct bslice_span units = bslice_span_mem(pair, sizeof(pair));
	uint64_t len;

	EXPECT_TOO_OLD(-EOPNOTSUPP,
		       bslice_string_from_utf16(&self->kept, units, 0, NULL));
	EXPECT_TOO_OLD(-EOPNOTSUPP, bslice_buf_to_utf16(&self->kept, text, 0));
	EXPECT_TOO_OLD(-EOPNOTSUPP, bslice_span_to_utf16(units, text, 0));
	EXPECT_TOO_OLD(-EOPNOTSUPP, bslice_span_utf16_len(text, &len));
}

TEST_F(older, sends_a_header_with_buffers)
{
	struct bslice_outgoing out = { &self->kept, BSLICE_RIGHT_EDGES };
	struct bslice_incoming in = { &self->result, SIZE_MAX };
	char header[8] = {};
	size_t len = sizeof(header);

	ASSERT_EQ(0, bslice_socket_send(self->ends[0], "id", 2, &out, 1));
	ASSERT_EQ(1, bslice_socket_recv(self->ends[1], header, &len, &in, 1));
	EXPECT_STREQ("id", header);
	EXPECT_TRUE(says(&self->result, "kept"));
}

TEST_F(older, reads_what_has_arrived)
{
	struct bslice_line_reader *reader;

	ASSERT_EQ(4, write(self->ends[0], "some", 4));
	EXPECT_EQ(4, bslice_buf_read_some(&self->result, self->ends[1], 99));
	EXPECT_TRUE(says(&self->result, "some"));

	ASSERT_EQ(7, write(self->ends[0], "one\ntwo", 7));
	ASSERT_EQ(0, bslice_line_reader_new(&reader, self->ends[1], 99, NULL));
	EXPECT_EQ(4, bslice_line_reader_next(reader, &self->result));
	EXPECT_TRUE(says(&self->result, "one\n"));
	bslice_line_reader_free(reader);
}

TEST_F(older, maps_a_string_padded)
{
	char *text = memset(alloca(PAGE), 'x', PAGE);

	ASSERT_EQ(0, bslice_string_from(&self->result,
					bslice_span_mem(text, PAGE)));
	ASSERT_EQ(0, bslice_buf_map_padded(&self->result));
	EXPECT_EQ(PAGE, strlen((char *)self->result.ptr));
}

TEST_F(older, scans_in_parts)
{
	struct bslice_scanner scanner = {};
	struct bslice_facts facts;

	EXPECT_EQ(BSLICE_SCAN_INCOMPLETE,
		  bslice_scanner_feed(&scanner, bslice_span_cstr("a\xc3")));
	EXPECT_EQ(BSLICE_SCAN_VALID,
		  bslice_scanner_feed(&scanner, bslice_span_cstr("\xa9")));
	bslice_scanner_facts(&scanner, &facts);
	EXPECT_EQ(2, facts.runes);
}

FIXTURE(with_channels) {
	struct counters before;
	struct bslice_receiver *rx;
	struct bslice_sender *tx;
};

FIXTURE_SETUP(with_channels)
{
	self->before = counters_now();
	ASSERT_EQ(2, bslice_abi_version());
	ASSERT_EQ(0, bslice_receiver_new(&self->rx, 0, 0, 0));
	ASSERT_EQ(0, bslice_sender_new(&self->tx, self->rx, 0));
}

/* The channel still works, with timed calls, whose structs have grown. */
FIXTURE_TEARDOWN(with_channels)
{
	struct bslice_message message = {};

	EXPECT_EQ(-ETIMEDOUT, bslice_receiver_recv(self->rx, &message, 1));
	EXPECT_EQ(0,
		  bslice_sender_send(self->tx, bslice_span_cstr("ok"), 7, 1));
	EXPECT_EQ(0, bslice_receiver_recv(self->rx, &message, 1));
	EXPECT_EQ(7, message.tag);
	bslice_sender_free(self->tx);
	bslice_receiver_free(self->rx);
	bslice_fini();
	expect_counters(_metadata, self->before);
}

TEST_F(with_channels, has_no_options)
{
	EXPECT_TOO_OLD(-ENOTTY, bslice_receiver_set(self->rx,
						    BSLICE_OPTION_MAX_HELD, 1));
}

TEST_F(with_channels, has_no_lanes)
{
	EXPECT_TOO_OLD(-ENOTTY, bslice_sender_open_lane(self->tx, 0));
}

TEST_F(with_channels, keeps_connections_on_their_sockets)
{
	expect_to_stay_on_the_socket(_metadata);
}

TEST_F(with_channels, cannot_cut_off_or_limit_a_sender)
{
	EXPECT_TOO_OLD(-ENOTTY, bslice_receiver_cut_off(self->rx, 0));
	EXPECT_TOO_OLD(-EOPNOTSUPP,
		       bslice_sender_new_fd(self->rx, 0, BSLICE_SEND_ONLY));
	EXPECT_EQ(0, close(bslice_sender_new_fd(self->rx, 0, 0)));
}

/* That module stores no NUL, so from the second lap on old text follows a message. */
TEST_F(with_channels, pads_messages_and_releases_in_any_order)
{
	static char text[300 * KIB];
	struct bslice_message msgs[2];

	memset(text, 'x', sizeof(text));
	for (size_t len = sizeof(text); len > sizeof(text) - 5; len--) {
		for (int i = 0; i < 2; i++) {
			ASSERT_EQ(0, bslice_sender_send(
					     self->tx,
					     bslice_span_mem(text, len), 0, 0));
			ASSERT_EQ(0,
				  bslice_receiver_recv(self->rx, &msgs[i], 0));
		}
		for (int i = 1; i >= 0; i--) {
			EXPECT_EQ(len, strlen((const char *)msgs[i].ptr));
			bslice_receiver_release_one(self->rx, &msgs[i]);
		}
	}
}

TEST_F(with_channels, receives_again_after_a_takeover)
{
	struct bslice_receiver *old = self->rx;
	struct bslice_message message;

	ASSERT_EQ(0, bslice_sender_send(self->tx, bslice_span_cstr("a"), 3, 0));
	ASSERT_EQ(0, bslice_receiver_recv(old, &message, 0));
	ASSERT_EQ(0, bslice_receiver_from_fd(&self->rx, bslice_receiver_fd(old),
					     BSLICE_RECEIVE_AGAIN));
	bslice_receiver_free(old);
	ASSERT_EQ(0, bslice_receiver_recv(self->rx, &message, 0));
	EXPECT_EQ(3, message.tag);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Messages of a header and several buffers, on each kind of Unix socket. */
#include "lib_fixture.h"

static const int types[] = { SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET };
static int tx, rx;

static void connect_pair(int type)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, ends));
	tx = ends[0];
	rx = ends[1];
}

static int send_with(const void *header, size_t len, struct bslice_buf *buf)
{
	struct bslice_outgoing part = { buf };

	return bslice_socket_send(tx, header, len, &part, 1);
}

TEST_F(lib, a_header_and_buffers_arrive_together_with_their_own_rights)
{
	DEFINE_BUF(text);
	DEFINE_BUF(out);
	DEFINE_BUF(first);
	DEFINE_BUF(second);
	struct bslice_outgoing sent[] = {
		{ &text },
		{ &out, BSLICE_RIGHT_WRITE, BSLICE_SHARE_KEEP_CAP },
	};
	struct bslice_incoming wanted[] = {
		{ &first, 5, BSLICE_TYPE_STRING },
		{ &second, 0, BSLICE_TYPE_SLICE },
	};
	char header[16];
	size_t len;

	ASSERT_EQ(0, set_string(&text, "input"));
	ASSERT_EQ(0, bslice_buf_make(&out, 0, PAGE));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		connect_pair(types[i]);
		ASSERT_EQ(0, bslice_socket_send(tx, "id=7", 4, sent, 2));
		ASSERT_EQ(0, bslice_socket_send(tx, NULL, 0, sent, 1));
		ASSERT_EQ(0, bslice_socket_send(tx, "bare", 4, NULL, 0));

		len = sizeof(header);
		EXPECT_EQ(2, bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_EQ(4, len);
		EXPECT_EQ(0, memcmp(header, "id=7", 4));
		EXPECT_TRUE(buf_says(&first, "input"));
		EXPECT_EQ(0, first.rights);
		EXPECT_EQ(BSLICE_RIGHT_WRITE, second.rights);
		EXPECT_EQ(PAGE, second.cap);
		EXPECT_EQ(1, bslice_socket_recv(rx, NULL, NULL, wanted, 2));
		EXPECT_EQ(0, bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_EQ(0, memcmp(header, "bare", len));
		EXPECT_EQ(-EAGAIN,
			  bslice_socket_recv(rx, header, &len, NULL, 0));
	}
}

TEST_F(lib, the_largest_message_passes_and_a_larger_is_refused)
{
	const size_t most = BSLICE_SOCKET_BUFS_MAX;
	struct bslice_outgoing sent[BSLICE_SOCKET_BUFS_MAX + 1];
	struct bslice_incoming wanted[BSLICE_SOCKET_BUFS_MAX + 1];
	size_t len = BSLICE_SOCKET_HEADER_MAX;
	char *header = pattern(len + 1), *got = scratch(len);
	DEFINE_BUF(text);
	DEFINE_BUF(dst);

	ASSERT_EQ(0, set_string(&text, "many"));
	for (size_t i = 0; i <= most; i++) {
		sent[i] = (struct bslice_outgoing){ &text };
		wanted[i] = (struct bslice_incoming){ &dst, SIZE_MAX };
	}
	connect_pair(SOCK_STREAM);
	ASSERT_EQ(0, setsockopt(tx, SOL_SOCKET, SO_SNDBUF, &(int){ 1 },
				sizeof(int)));
	EXPECT_EQ(-E2BIG, bslice_socket_send(tx, header, len + 1, sent, 1));
	EXPECT_EQ(-E2BIG, bslice_socket_send(tx, header, 1, sent, most + 1));
	EXPECT_EQ(-E2BIG, bslice_socket_recv(rx, got, &len, wanted, most + 1));
	ASSERT_EQ(0, bslice_socket_send(tx, header, len, sent, most));
	EXPECT_EQ(most, bslice_socket_recv(rx, got, &len, wanted, most));
	EXPECT_EQ(BSLICE_SOCKET_HEADER_MAX, len);
	EXPECT_EQ(0, memcmp(header, got, len));
}

TEST_F(lib, one_refused_part_refuses_the_message_and_spares_the_next)
{
	DEFINE_BUF(text);
	DEFINE_BUF(first);
	DEFINE_BUF(second);
	struct bslice_outgoing sent[] = { { &text }, { &text }, { &text } };
	struct bslice_incoming wanted[] = { { &first, 4 }, { &second } };
	char header[4];
	size_t len = sizeof(header);
	int before;

	ASSERT_EQ(0, set_string(&text, "text"));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		connect_pair(types[i]);
		ASSERT_EQ(0, set_string(&first, "kept"));
		before = open_fds();
		ASSERT_EQ(0, bslice_socket_send(tx, "long", 4, sent, 2));
		ASSERT_EQ(0, bslice_socket_send(tx, "type", 4, sent, 2));
		ASSERT_EQ(0, bslice_socket_send(tx, "many, and long", 14, sent,
						3));
		ASSERT_EQ(0, bslice_socket_send(tx, "header", 6, sent, 1));
		ASSERT_EQ(0, bslice_socket_send(tx, "good", 4, sent, 1));

		wanted[1] = (struct bslice_incoming){ &second, 3 };
		EXPECT_EQ(-EMSGSIZE,
			  bslice_socket_recv(rx, header, &len, wanted, 2));
		wanted[1] = (struct bslice_incoming){ &second, 4,
						      BSLICE_TYPE_SLICE };
		EXPECT_EQ(-EBADFD,
			  bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_EQ(-EBADMSG,
			  bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_EQ(-EMSGSIZE,
			  bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_TRUE(says(-EMSGSIZE, "header"));
		EXPECT_TRUE(buf_says(&first, "kept"));
		EXPECT_TRUE(is_nil(&second));
		EXPECT_EQ(before, open_fds());
		EXPECT_EQ(1, bslice_socket_recv(rx, header, &len, wanted, 2));
		EXPECT_EQ(0, memcmp(header, "good", 4));
	}
}

TEST_F(lib, a_send_that_fails_midway_sends_nothing)
{
	DEFINE_BUF(text);
	struct bslice_outgoing sent[] = { { &text },
					  { &text, BSLICE_RIGHT_WRITE } };

	ASSERT_EQ(0, set_string(&text, "text"));
	connect_pair(SOCK_STREAM);
	EXPECT_EQ(-EACCES, bslice_socket_send(tx, "id", 2, sent, 2));
	EXPECT_EQ(-EAGAIN, bslice_socket_recv(rx, NULL, NULL, NULL, 0));
}

TEST_F(lib, buf_recv_never_drops_data_in_silence)
{
	DEFINE_BUF(text);
	DEFINE_BUF(got);
	char rest[8];

	ASSERT_EQ(0, set_string(&text, "text"));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		connect_pair(types[i]);
		ASSERT_EQ(0, send_with("hello", 5, &text));
		/* Any one byte is a filler, even with plain data behind it. */
		ASSERT_EQ(0, send_with("x", 1, &text));
		ASSERT_EQ(4, write(tx, "next", 4));
		EXPECT_EQ(-EMSGSIZE, bslice_buf_recv(&got, rx, 0, SIZE_MAX));
		EXPECT_TRUE(says(-EMSGSIZE, "bslice_socket_recv()"));
		EXPECT_EQ(0, bslice_buf_recv(&got, rx, 0, SIZE_MAX));
		EXPECT_EQ(4, read(rx, rest, sizeof(rest)));
	}
	ASSERT_EQ(0, send_with("\0tail", 5, &text));
	EXPECT_EQ(-EMSGSIZE, bslice_buf_recv(&got, rx, 0, SIZE_MAX));

	connect_pair(SOCK_STREAM);
	ASSERT_EQ(0, send_with("\0tail", 5, &text));
	EXPECT_EQ(0, bslice_buf_recv(&got, rx, 0, SIZE_MAX));
	EXPECT_EQ(4, read(rx, rest, sizeof(rest)));
	EXPECT_EQ(0, memcmp(rest, "tail", 4));
}

TEST_F(lib, a_raw_descriptor_passes_with_a_header_of_the_exact_length)
{
	char header[BSLICE_SOCKET_HEADER_MAX + 1] = {};
	int before, fd;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		connect_pair(types[i]);
		before = open_fds();
		ASSERT_EQ(0, bslice_fd_send(tx, "few", 3, tx));
		ASSERT_EQ(0, bslice_fd_send(tx, "too many", 8, tx));
		ASSERT_EQ(0, bslice_fd_send(tx, "good", 4, tx));
		EXPECT_EQ(-E2BIG,
			  bslice_fd_send(tx, header, sizeof(header), tx));
		EXPECT_EQ(-E2BIG, bslice_fd_recv(rx, header, sizeof(header)));
		EXPECT_EQ(-EBADMSG, bslice_fd_recv(rx, header, 4));
		EXPECT_EQ(-EMSGSIZE, bslice_fd_recv(rx, header, 4));
		EXPECT_EQ(before, open_fds());
		fd = bslice_fd_recv(rx, header, 4);
		EXPECT_STREQ("good", header);
		EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
		EXPECT_EQ(1, write(fd, "x", 1));
		EXPECT_EQ(1, read(rx, header, 1));
	}
}

TEST_F(lib, a_signal_ends_a_wait_for_a_message)
{
	DEFINE_BUF(got);

	connect_pair(SOCK_STREAM);
	ASSERT_EQ(0, fcntl(rx, F_SETFL, 0));
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, bslice_buf_recv(&got, rx, 0, SIZE_MAX));
	keep_interrupting(false);
}

TEST_HARNESS_MAIN

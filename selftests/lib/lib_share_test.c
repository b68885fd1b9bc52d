// SPDX-License-Identifier: GPL-2.0-only
/* Sharing, sending and receiving buffers. */
#include "lib_fixture.h"

static int tx, rx;

static int connect_pair(int type)
{
	int ends[2], err = socketpair(AF_UNIX, type, 0, ends);

	tx = ends[0];
	rx = ends[1];
	return err;
}

static int recv_any(struct bslice_buf *dst)
{
	return bslice_buf_recv(dst, rx, 0, SIZE_MAX);
}

TEST_F(lib, share_gives_len_bytes_and_no_rights)
{
	DEFINE_BUF(buf);
	int fd;

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 100));
	ASSERT_EQ(0, bslice_buf_append(&buf, "abc", 3));
	fd = bslice_buf_share(&buf, 0, 0);
	EXPECT_TRUE(holds_text(fd, "abc"));
	EXPECT_EQ(0, bs_info(fd).rights);
	EXPECT_EQ(3, bs_info(fd).cap);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, bs_set_len(fd, 1));
	EXPECT_EQ(3, info_of(&buf).len);
	close(fd);

	fd = bslice_buf_share(&buf, BSLICE_RIGHT_WRITE,
			      BSLICE_SHARE_KEEP_CAP | BSLICE_INHERIT);
	EXPECT_EQ(BSLICE_RIGHT_WRITE, bs_info(fd).rights);
	EXPECT_EQ(3, bs_info(fd).len);
	EXPECT_EQ(100, bs_info(fd).cap);
	EXPECT_EQ(0, fcntl(fd, F_GETFD));
	close(fd);
	EXPECT_EQ(-EOPNOTSUPP, bslice_buf_share(&buf, 0, 1U << 31));

	/* Swapping the rights and the flags grants nothing. */
	EXPECT_EQ(-EOPNOTSUPP, bslice_buf_share(&buf, BSLICE_INHERIT, 0));
	EXPECT_EQ(-EOPNOTSUPP, bslice_buf_share(&buf, BSLICE_SHARE_NO_SCAN, 0));
	EXPECT_EQ(-EOPNOTSUPP,
		  bslice_buf_share(&buf, BSLICE_SHARE_KEEP_CAP, 0));
	EXPECT_EQ(-EOPNOTSUPP, bslice_buf_share(&buf, 0, BSLICE_RIGHT_WRITE));
}

TEST_F(lib, a_shared_string_has_its_facts_and_identity)
{
	struct bslice_query_args info;
	DEFINE_BUF(text);
	int fd;

	ASSERT_EQ(0, set_bytes(&text, repeated("é", PAGE)));
	ASSERT_EQ(0, bslice_string_freeze(&text, &text, 0));
	fd = bslice_buf_share(&text, 0, BSLICE_SHARE_NO_SCAN);
	EXPECT_EQ(-EAGAIN, bs_query(fd, BSLICE_QUERY_NOWAIT, &info));
	close(fd);

	fd = bslice_buf_share(&text, 0, 0);
	EXPECT_EQ(0, bs_query(fd, BSLICE_QUERY_NOWAIT, &info));
	EXPECT_EQ(PAGE / 2, info.facts.runes);
	EXPECT_EQ(info_of(&text).id, info.id);
	close(fd);
	EXPECT_EQ(-EACCES, bslice_buf_share(&text, BSLICE_RIGHT_WRITE, 0));
}

TEST_F(lib, every_type_crosses_every_kind_of_socket)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET };
	static const int on = 1;
	DEFINE_BUF(nil);
	DEFINE_BUF(text);
	DEFINE_BUF(table);
	DEFINE_BUF(got);

	ASSERT_EQ(0, set_string(&text, "sent"));
	ASSERT_EQ(0, bslice_table_make(&table));
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		ASSERT_EQ(0, connect_pair(types[i]));
		/* Credentials come in the same message, and are no descriptor. */
		ASSERT_EQ(0, setsockopt(rx, SOL_SOCKET, SO_PASSCRED, &on,
					sizeof(on)));
		ASSERT_EQ(0, bslice_buf_send(&nil, tx, BSLICE_RIGHTS_ALL, 0));
		ASSERT_EQ(0, bslice_buf_send(&text, tx, 0, BSLICE_INHERIT));
		ASSERT_EQ(0, bslice_buf_send(&table, tx, 0, 0));

		EXPECT_EQ(0, bslice_buf_recv(&got, rx, BSLICE_TYPE_SLICE, 0));
		EXPECT_EQ(BSLICE_RIGHTS_ALL, got.rights);
		EXPECT_EQ(0, bslice_buf_recv(&got, rx, BSLICE_TYPE_STRING, 4));
		EXPECT_TRUE(buf_says(&got, "sent"));
		EXPECT_EQ(info_of(&text).id, info_of(&got).id);
		EXPECT_EQ(FD_CLOEXEC, fcntl(bslice_buf_fd(&got), F_GETFD));
		EXPECT_EQ(0, bslice_buf_recv(&got, rx, BSLICE_TYPE_TABLE, 0));
		EXPECT_EQ(info_of(&table).id, info_of(&got).id);
		EXPECT_EQ(0, got.rights);
	}
}

static int send_twice(int sock, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(fd))] = {};
	struct cmsghdr *cmsg = (struct cmsghdr *)control;
	int fds[] = { fd, fd };
	struct fd_message msg;

	fd_message_init(&msg);
	msg.header.msg_control = control;
	msg.header.msg_controllen = sizeof(control);
	cmsg->cmsg_level = SOL_SOCKET;
	cmsg->cmsg_type = SCM_RIGHTS;
	cmsg->cmsg_len = CMSG_LEN(sizeof(fds));
	memcpy(CMSG_DATA(cmsg), fds, sizeof(fds));
	return sendmsg(sock, &msg.header, 0) < 0 ? -errno : 0;
}

TEST_F(lib, a_refused_message_is_used_up_and_leaks_nothing)
{
	int memfd = sealed_memfd("abc", 3, STRONG_SEALS), device = bs_open();
	DEFINE_BUF(buf);
	DEFINE_BUF(got);
	int before;

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	ASSERT_EQ(0, set_bytes(&buf, "12345"));
	ASSERT_EQ(0, set_string(&got, "kept"));
	before = open_fds();

	ASSERT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
	EXPECT_EQ(-EBADFD, bslice_buf_recv(&got, rx, BSLICE_TYPE_STRING, 5));
	ASSERT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
	EXPECT_EQ(-EMSGSIZE, bslice_buf_recv(&got, rx, BSLICE_TYPE_SLICE, 4));
	ASSERT_EQ(0, send_fd(tx, memfd));
	EXPECT_EQ(-EBADFD, recv_any(&got));
	ASSERT_EQ(0, send_fd(tx, device));
	EXPECT_EQ(-EBADFD, recv_any(&got));
	ASSERT_EQ(1, write(tx, "", 1));
	EXPECT_EQ(-EBADMSG, recv_any(&got));
	ASSERT_EQ(0, send_twice(tx, bslice_buf_fd(&buf)));
	EXPECT_EQ(-EBADMSG, recv_any(&got));
	EXPECT_EQ(-EBADF, bslice_buf_from_fd(&got, -1, 0, SIZE_MAX));

	ASSERT_EQ(0, fcntl(rx, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, recv_any(&got));
	EXPECT_EQ(before, open_fds());
	EXPECT_TRUE(buf_says(&got, "kept"));
	close(device);
}

TEST_F(lib, a_closed_peer_is_an_error_and_no_signal)
{
	DEFINE_BUF(buf);

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	close(tx);
	signal(SIGPIPE, SIG_DFL);
	EXPECT_EQ(-EPIPE, recv_any(&buf));
	EXPECT_EQ(-EPIPE, bslice_buf_send(&buf, rx, 0, 0));
}

/* Receives with room for just @spare more descriptors. */
static int recv_with_room(struct bslice_buf *dst, int spare)
{
	int err;

	limit_fds(spare);
	err = recv_any(dst);
	limit_fds(-1);
	return err;
}

TEST_F(lib, a_dropped_descriptor_is_reported_and_leaks_nothing)
{
	struct counters before;
	DEFINE_BUF(buf);
	DEFINE_BUF(got);

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	ASSERT_EQ(0, set_bytes(&buf, "dropped"));
	before = counters_now();
	for (int spare = 0; spare < 2; spare++) {
		ASSERT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
		EXPECT_EQ(-EMFILE, recv_with_room(&got, spare));
		EXPECT_TRUE(is_nil(&got));
		expect_counters(_metadata, before);
	}
	ASSERT_EQ(0, bslice_buf_send(&buf, tx, BSLICE_RIGHT_EDGES, 0));
	EXPECT_EQ(0, recv_with_room(&got, 2));
	EXPECT_TRUE(buf_says(&got, "dropped"));
}

TEST_F(lib, the_sender_cannot_change_what_was_received)
{
	char *text = pattern(2 * PAGE);
	DEFINE_BUF(buf);
	DEFINE_BUF(got);
	int fd;

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	ASSERT_EQ(0, bslice_buf_append(&buf, text, 2 * PAGE));
	/* Unlike bslice_buf_send(), this keeps the very handle that it sends. */
	fd = bslice_buf_fd(&buf);
	ASSERT_EQ(0, send_fd(tx, fd));
	ASSERT_EQ(0, bslice_buf_recv(&got, rx, BSLICE_TYPE_SLICE, 2 * PAGE));

	EXPECT_EQ(0, sys(ftruncate(fd, 0)));
	EXPECT_EQ(0, bs_set_len(fd, 0));
	EXPECT_EQ(0, bs_append(fd, span_mem(scratch(MIB), MIB)));
	EXPECT_EQ(0, bslice_buf_slice3(&buf, &buf, 0, 0, 0));
	EXPECT_TRUE(holds(bslice_buf_fd(&got), text, 2 * PAGE));
	EXPECT_TRUE(buf_is(&got, text, 2 * PAGE));
}

static void send_and_die(struct __test_metadata *_metadata, void *text)
{
	struct bslice_buf buf = {};

	EXPECT_EQ(0, set_bytes(&buf, text));
	EXPECT_EQ(0, bslice_buf_send(&buf, tx, BSLICE_RIGHT_EDGES, 0));
	EXPECT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	EXPECT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
	raise(SIGKILL);
}

TEST_F(lib, buffers_outlive_a_killed_sender)
{
	char *text = pattern(3 * PAGE + 1);
	DEFINE_BUF(got);

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	EXPECT_EQ(-SIGKILL, in_child(_metadata, send_and_die, text));
	close(tx);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, recv_any(&got));
		EXPECT_TRUE(buf_is(&got, text, 3 * PAGE + 1));
	}
	EXPECT_EQ(-EPIPE, recv_any(&got));
}

TEST_F(lib, a_slice_that_cannot_be_mapped_names_ways_out_that_work)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(got);

	ASSERT_EQ(0, connect_pair(SOCK_STREAM));
	ASSERT_EQ(0, bslice_buf_printf(&buf, "hello"));
	ASSERT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
	ASSERT_EQ(0, recv_any(&got));
	EXPECT_EQ(-ENXIO, bslice_buf_map(&got));
	EXPECT_TRUE(says(-ENXIO, "bslice_string_from()"));
	EXPECT_TRUE(says(-ENXIO, "BSLICE_RIGHT_EDGES"));
	EXPECT_TRUE(says(-ENXIO, "freeze"));

	EXPECT_EQ(0, bslice_string_from(&got, bslice_span_buf(&got)));
	EXPECT_TRUE(buf_says(&got, "hello"));
	ASSERT_EQ(0, bslice_buf_send(&buf, tx, BSLICE_RIGHT_EDGES, 0));
	ASSERT_EQ(0, recv_any(&got));
	EXPECT_TRUE(buf_says(&got, "hello"));
	ASSERT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	ASSERT_EQ(0, bslice_buf_send(&buf, tx, 0, 0));
	ASSERT_EQ(0, recv_any(&got));
	EXPECT_TRUE(buf_says(&got, "hello"));
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* How connections behave with the module, without it, and with it on one side. */
#include "conn_helpers.h"

#include <pthread.h>

#define MIXED "a\u00e9\u4e16\U0001F600.."
#define MIXED_RUNES 6
#define MIXED_LEN (sizeof(MIXED) - 1)

FIXTURE(conn) {
	struct counters before;
};

FIXTURE_VARIANT(conn) {
	bool we_can, peer_can;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(conn, module) { true, true };
FIXTURE_VARIANT_ADD(conn, no_module) { false, false };
FIXTURE_VARIANT_ADD(conn, module_here) { true, false };
FIXTURE_VARIANT_ADD(conn, module_there) { false, true };
/* clang-format on */

FIXTURE_SETUP(conn)
{
	self->before = counters_now();
}

COUNTING_TEARDOWN(conn);

#define MOVES (variant->we_can && variant->peer_can)

typedef int peer_fn(struct bslice_conn *conn);

static pid_t peer_pid;

static int serve(struct bslice_listener *listener, bool has_module,
		 peer_fn *peer)
{
	struct bslice_conn *conn;

	if (!has_module)
		forbid_open(ENOENT);
	MUST(bslice_listener_accept(listener, &conn, PATIENCE_MS));
	return peer(conn);
}

/* Connects to a child that runs @peer, and whose messages may have @peer_max_len. */
static struct bslice_conn *start(const FIXTURE_VARIANT(conn) * variant,
				 peer_fn *peer, size_t peer_max_len)
{
	char name[NAME_SIZE];
	struct bslice_listener *listener = listen_here(name, peer_max_len);
	struct bslice_conn *conn;

	peer_pid = SPAWN(serve(listener, variant->peer_can, peer));
	bslice_listener_free(listener);
	if (!variant->we_can)
		forbid_open(ENOENT);
	MUST(bslice_connect(&conn, name, 0, 0, BSLICE_FOREVER));
	return conn;
}

static int finish(struct bslice_conn *conn)
{
	bslice_conn_free(conn);
	return reap(peer_pid);
}

static void expect_echo(struct __test_metadata *_metadata,
			struct bslice_conn *conn, const char *text, size_t len)
{
	struct bslice_message msg;
	uint8_t after[65];

	ASSERT_EQ(0,
		  send_bytes(conn, text, len, ~(uint64_t)len, BSLICE_FOREVER));
	ASSERT_EQ(0, bslice_conn_recv(conn, &msg, PATIENCE_MS));
	ASSERT_EQ(len, msg.len);
	EXPECT_EQ(~(uint64_t)len, msg.tag);
	EXPECT_EQ(0, msg.badge);
	EXPECT_EQ(0, memcmp(text, msg.ptr, len));
	EXPECT_EQ(0, *(uint8_t *)memcpy(after, msg.ptr + len, sizeof(after)));
	/* Each length is whole units, or those and the first byte of a second rune. */
	expect_facts(_metadata,
		     (struct bslice_facts){
			     .runes = len / MIXED_LEN * MIXED_RUNES +
				      len % MIXED_LEN,
			     .valid = len % MIXED_LEN < 2,
			     .first_invalid = len % MIXED_LEN < 2 ?
						      BSLICE_NONE :
						      len - 1,
			     .kind = len >= MIXED_LEN ? BSLICE_KIND_UCS4 :
				     len == 2	      ? BSLICE_KIND_UCS2 :
							BSLICE_KIND_ASCII },
		     msg.facts);
	bslice_conn_release(conn, &msg);
}

TEST_F(conn, messages_look_the_same_before_and_after_the_move)
{
	size_t units[] = { 0, 1, 4, 16, 85, 1366, 5462, 11000, 30000 };
	char *text = repeated(MIXED, MIB);
	struct bslice_conn *conn = start(variant, echo, 0);

	expect_echo(_metadata, conn, text, 0);
	EXPECT_FALSE(bslice_conn_has_moved(conn));
	for (size_t more = 0; more < 3; more++)
		for (size_t i = 0; i < ARRAY_SIZE(units); i++)
			expect_echo(_metadata, conn, text,
				    units[i] * MIXED_LEN + (more + 2) % 3);
	EXPECT_EQ(MOVES, bslice_conn_has_moved(conn));
	EXPECT_EQ(0, finish(conn));
}

TEST_F(conn, a_quiet_connection_is_one_socket)
{
	int fds = open_fds();
	struct bslice_conn *conn = start(variant, echo, 0);
	struct bslice_peer peer;

	for (int i = 0; i < 20; i++)
		expect_echo(_metadata, conn, "a", 1);
	EXPECT_EQ(fds + 1, open_fds());
	ASSERT_EQ(0, bslice_conn_peer(conn, &peer));
	/* The kernel names the process that called listen(2). */
	EXPECT_EQ(getpid(), peer.pid);
	EXPECT_EQ(geteuid(), peer.uid);
	EXPECT_EQ(getegid(), peer.gid);
	EXPECT_EQ(0, finish(conn));
}

#define MANY 1200

static void *send_many(void *conn)
{
	static char text[3000];

	for (int i = 0; i < MANY; i++)
		MUST(send_bytes(conn, text, i * 7 % sizeof(text), i,
				BSLICE_FOREVER));
	MUST(bslice_conn_shutdown(conn, SHUT_WR));
	MUST(bslice_conn_flush(conn, BSLICE_FOREVER));
	return NULL;
}

/* Returns the number that came in order before the end of file, or -1. */
static int count_many(struct bslice_conn *conn)
{
	int64_t count = 0, tag;

	while ((tag = next_tag(conn, BSLICE_FOREVER)) == count)
		count++;
	return tag == -EPIPE ? count : -1;
}

static int send_and_count(struct bslice_conn *conn)
{
	pthread_t thread;
	int count;

	MUST(-pthread_create(&thread, NULL, send_many, conn));
	count = count_many(conn);
	pthread_join(thread, NULL);
	return count != MANY;
}

TEST_F(conn, order_holds_with_messages_in_flight_both_ways)
{
	struct bslice_conn *conn = start(variant, send_and_count, 0);

	EXPECT_EQ(0, send_and_count(conn));
	EXPECT_EQ(0, finish(conn));
}

static int only_count(struct bslice_conn *conn)
{
	MUST(bslice_conn_shutdown(conn, SHUT_WR));
	return count_many(conn) != MANY;
}

TEST_F(conn, a_side_that_only_sends_moves_too)
{
	struct bslice_conn *conn = start(variant, only_count, 0);

	send_many(conn);
	EXPECT_EQ(MOVES, bslice_conn_has_moved(conn));
	EXPECT_EQ(-EPIPE, next_tag(conn, PATIENCE_MS));
	EXPECT_EQ(-EPIPE, send_bytes(conn, "", 0, 0, 0));
	EXPECT_EQ(0, finish(conn));
}

static int greet_and_echo(struct bslice_conn *conn)
{
	MUST(send_bytes(conn, "", 0, 7, BSLICE_FOREVER));
	return echo(conn);
}

TEST_F(conn, a_program_can_ask_to_move_and_is_told_who_refused)
{
	struct bslice_conn *conn = start(variant, greet_and_echo, 0);
	int err = bslice_conn_move(conn, PATIENCE_MS);

	EXPECT_EQ(MOVES ? 0 : -ENODEV, err);
	if (err)
		EXPECT_TRUE(says(err, variant->we_can ? "the peer stays" :
							"no /dev/bslice"));
	EXPECT_EQ(MOVES, bslice_conn_has_moved(conn));
	EXPECT_EQ(7, next_tag(conn, PATIENCE_MS));
	expect_echo(_metadata, conn, "a", 1);
	EXPECT_EQ(0, finish(conn));
}

static int send_three_and_die(struct bslice_conn *conn)
{
	bslice_conn_move(conn, PATIENCE_MS);
	for (int i = 0; i < 3; i++)
		MUST(send_bytes(conn, "last", 4, i, BSLICE_FOREVER));
	return raise(SIGKILL);
}

TEST_F(conn, a_dead_peer_s_messages_come_before_end_of_file)
{
	struct bslice_conn *conn = start(variant, send_three_and_die, 0);

	bslice_conn_move(conn, PATIENCE_MS);
	EXPECT_EQ(-SIGKILL, reap(peer_pid));
	EXPECT_EQ(-EPIPE, send_bytes(conn, "", 0, 0, BSLICE_FOREVER));
	/* The descriptor stays readable for a loop that takes one at a time. */
	for (int i = 0; i < 3; i++) {
		EXPECT_TRUE(is_ready(conn, POLLIN, 0));
		EXPECT_EQ(i, next_tag(conn, 0));
	}
	EXPECT_TRUE(is_ready(conn, POLLIN, 0));
	EXPECT_EQ(-EPIPE, next_tag(conn, 0));
	bslice_conn_free(conn);
}

static int batch_and_echo(struct bslice_conn *conn)
{
	for (int i = 0; i < 3; i++)
		MUST(send_bytes(conn, "", 0, i, BSLICE_FOREVER));
	raise(SIGSTOP);
	return echo(conn);
}

static void await_stop(void)
{
	MUST(sys(waitpid(peer_pid, NULL, WUNTRACED)));
}

TEST_F(conn, one_descriptor_tells_the_truth_for_life)
{
	struct bslice_conn *conn = start(variant, batch_and_echo, 0);
	int fd = bslice_conn_fd(conn, POLLIN);

	await_stop();
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(POLLIN, poll_events(fd, 0));
		EXPECT_EQ(i, next_tag(conn, 0));
	}
	EXPECT_EQ(0, poll_events(fd, 0));
	EXPECT_EQ(-EAGAIN, next_tag(conn, 0));
	EXPECT_EQ(-ETIMEDOUT, next_tag(conn, 10));
	kill(peer_pid, SIGCONT);
	for (int i = 0; i < 300; i++) {
		int64_t tag;

		ASSERT_EQ(0, send_bytes(conn, "", 0, i, 0));
		do {
			ASSERT_EQ(POLLIN, poll_events(fd, PATIENCE_MS));
		} while ((tag = next_tag(conn, 0)) == -EAGAIN);
		ASSERT_EQ(i, tag);
	}
	EXPECT_EQ(MOVES, bslice_conn_has_moved(conn));
	EXPECT_EQ(fd, bslice_conn_fd(conn, POLLIN));
	EXPECT_EQ(0, poll_events(fd, 0));
	EXPECT_TRUE(is_ready(conn, POLLOUT, 0));
	EXPECT_EQ(0, finish(conn));
}

static int stop_and_report(struct bslice_conn *conn)
{
	bslice_conn_move(conn, PATIENCE_MS);
	raise(SIGSTOP);
	return send_bytes(conn, "", 0, count_many(conn), BSLICE_FOREVER);
}

TEST_F(conn, a_peer_that_does_not_read_pushes_back_and_loses_nothing)
{
	char *text = pattern(50000);
	struct bslice_conn *conn = start(variant, stop_and_report, 0);
	int64_t sent = 0;
	int err;

	bslice_conn_move(conn, PATIENCE_MS);
	await_stop();
	while (!(err = send_bytes(conn, text, 50000, sent, 0)) && sent < 100)
		sent++;
	EXPECT_EQ(-EAGAIN, err);
	EXPECT_LT(sent, 20);
	EXPECT_EQ(-ETIMEDOUT, send_bytes(conn, text, 50000, sent, 10));
	EXPECT_FALSE(is_ready(conn, POLLOUT, 0));
	kill(peer_pid, SIGCONT);
	EXPECT_TRUE(is_ready(conn, POLLOUT, PATIENCE_MS));
	ASSERT_EQ(0, bslice_conn_shutdown(conn, SHUT_WR));
	EXPECT_EQ(sent, next_tag(conn, PATIENCE_MS));
	EXPECT_EQ(0, finish(conn));
}

TEST_F(conn, a_receive_passes_on_what_a_send_left)
{
	char *text = pattern(3 * MIB);
	struct bslice_conn *conn = start(variant, batch_and_echo, 0);
	struct bslice_message msg;

	await_stop();
	ASSERT_EQ(0, send_bytes(conn, text, 3 * MIB, 3, 0));
	EXPECT_EQ(-EAGAIN, bslice_conn_flush(conn, 0));
	kill(peer_pid, SIGCONT);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(i, next_tag(conn, BSLICE_FOREVER));
	ASSERT_EQ(0, bslice_conn_recv(conn, &msg, BSLICE_FOREVER));
	ASSERT_EQ(3 * MIB, msg.len);
	EXPECT_EQ(0, memcmp(text, msg.ptr, msg.len));
	EXPECT_EQ(0, finish(conn));
}

TEST_F(conn, held_messages_outlast_the_move_and_go_in_any_order)
{
	struct bslice_conn *conn = start(variant, echo, 0);
	struct bslice_message held[40];
	char *text = pattern(4 * KIB);

	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		if (i == ARRAY_SIZE(held) / 2)
			bslice_conn_move(conn, PATIENCE_MS);
		ASSERT_EQ(0, send_bytes(conn, text + i, 1000, i, PATIENCE_MS));
		ASSERT_EQ(0, bslice_conn_recv(conn, &held[i], PATIENCE_MS));
	}
	for (size_t n = 0; n < ARRAY_SIZE(held); n++) {
		size_t i = n * 7 % ARRAY_SIZE(held);
		DEFINE_BUF(kept);

		EXPECT_EQ(0, memcmp(text + i, held[i].ptr, 1000));
		EXPECT_EQ(variant->we_can ? 0 : -ENODEV,
			  bslice_conn_keep(conn, &held[i], &kept));
		bslice_conn_release(conn, &held[i]);
		bslice_conn_release(conn, &held[i]);
		EXPECT_EQ(variant->we_can, buf_is(&kept, text + i, 1000));
	}
	EXPECT_EQ(0, finish(conn));
}

TEST_F(conn, a_message_over_the_peer_s_limit_fails_alone)
{
	char *text = repeated(MIXED, 200);
	struct bslice_conn *conn = start(variant, echo, 10 * MIXED_LEN);

	for (int turn = 0; turn < 2; turn++) {
		expect_echo(_metadata, conn, text, 10 * MIXED_LEN);
		EXPECT_EQ(-EMSGSIZE,
			  send_bytes(conn, text, 10 * MIXED_LEN + 1, 0, 0));
		bslice_conn_move(conn, PATIENCE_MS);
	}
	EXPECT_EQ(0, finish(conn));
}

static int send_until_refused(struct bslice_conn *conn)
{
	int err;

	bslice_conn_move(conn, PATIENCE_MS);
	do
		err = send_bytes(conn, "more", 4, 1, BSLICE_FOREVER);
	while (!err);
	return err != -EPIPE || next_tag(conn, PATIENCE_MS) != 9;
}

TEST_F(conn, closing_the_receiving_half_fails_the_peer_s_sends)
{
	struct bslice_conn *conn = start(variant, send_until_refused, 0);

	bslice_conn_move(conn, PATIENCE_MS);
	EXPECT_EQ(1, next_tag(conn, PATIENCE_MS));
	ASSERT_EQ(0, bslice_conn_shutdown(conn, SHUT_RD));
	EXPECT_EQ(-EPIPE, next_tag(conn, BSLICE_FOREVER));
	EXPECT_EQ(0, send_bytes(conn, "", 0, 9, PATIENCE_MS));
	EXPECT_EQ(0, reap(peer_pid));
	bslice_conn_free(conn);
}

COUNTING_FIXTURE(pair);

TEST_F(pair, strings_and_windows_go_by_reference_on_either_transport)
{
	char *text = pattern(MIB);
	struct bslice_conn *ends[2];
	struct bslice_message msg;
	DEFINE_BUF(string);
	DEFINE_BUF(slice);
	DEFINE_BUF(kept);

	make_pair(ends, 0, BSLICE_RECEIVE_SLICES);
	ASSERT_EQ(0, bslice_string_from(&string, bslice_span_mem(text, MIB)));
	ASSERT_EQ(0, bslice_buf_from(&slice, bslice_span_mem(text, PAGE)));
	for (int moved = 0; moved < 2; moved++) {
		ASSERT_EQ(0, bslice_conn_send(ends[0],
					      bslice_span_range(&string, 5,
								MIB / 2),
					      1, 0));
		ASSERT_EQ(0, bslice_conn_send(ends[0],
					      bslice_span_range(&string, 5, 9),
					      2, 0));
		ASSERT_EQ(0, bslice_conn_attach(ends[0], &slice,
						BSLICE_RIGHT_WRITE, 3, 0));

		ASSERT_EQ(0, bslice_conn_recv(ends[1], &msg, 0));
		EXPECT_EQ(MIB / 2 - 5, msg.facts.runes);
		EXPECT_EQ(0, msg.ptr[msg.len]);
		ASSERT_EQ(0, bslice_conn_keep(ends[1], &msg, &kept));
		bslice_conn_release(ends[1], &msg);
		EXPECT_TRUE(buf_is(&kept, text + 5, MIB / 2 - 5));
		EXPECT_TRUE(same_array(bslice_buf_fd(&kept),
				       bslice_buf_fd(&string)));

		ASSERT_EQ(0, bslice_conn_recv(ends[1], &msg, 0));
		EXPECT_EQ(0, msg.attached);
		EXPECT_EQ(0, strncmp(text + 5, (char *)msg.ptr, 4));

		ASSERT_EQ(0, bslice_conn_recv(ends[1], &msg, 0));
		ASSERT_EQ(BSLICE_TYPE_SLICE, msg.attached);
		*(uint8_t *)msg.ptr = moved;
		EXPECT_EQ(moved, slice.ptr[0]);
		ASSERT_EQ(0, move_pair(ends));
	}
	free_pair(ends);
}

TEST_F(pair, insisting_on_the_module_ends_a_connection_that_stays)
{
	struct bslice_conn *ends[2];

	make_pair(ends, BSLICE_CONN_NEED_MODULE, BSLICE_CONN_SOCKET_ONLY);
	EXPECT_EQ(-EAGAIN, next_tag(ends[1], 0));
	EXPECT_TRUE(says(next_tag(ends[0], 0), "the peer stays"));
	EXPECT_EQ(-ENODEV, send_bytes(ends[0], "", 0, 0, 0));
	EXPECT_EQ(-EPIPE, next_tag(ends[1], 0));
	free_pair(ends);
}

TEST_F(pair, a_cause_that_was_taken_is_not_given_to_a_later_error)
{
	struct bslice_conn *conn;
	int err = bslice_connect(&conn, "/nowhere/socket", 0, 0, 0);

	ASSERT_EQ(-ENOENT, err);
	EXPECT_STREQ("nothing listens at that name", bslice_take_cause(err));
	EXPECT_EQ(NULL, bslice_take_cause(err));
}

static int listen_and_die(const char *path)
{
	struct bslice_listener *listener;

	return bslice_listen(&listener, path, 0, 0) ?: raise(SIGKILL);
}

TEST_F(pair, a_dead_listener_s_name_is_taken_and_a_live_one_s_is_not)
{
	char folder[] = "/tmp/lib_conn.XXXXXX", path[64];
	struct bslice_listener *listener, *second;
	struct bslice_conn *conn;

	ASSERT_NE(NULL, mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/socket", folder);
	close(creat(path, 0600));
	EXPECT_EQ(-EADDRINUSE, bslice_listen(&listener, path, 0, 0));
	ASSERT_EQ(0, unlink(path));

	ASSERT_EQ(-SIGKILL, reap(SPAWN(listen_and_die(path))));
	EXPECT_EQ(-ECONNREFUSED, bslice_connect(&conn, path, 0, 0, 0));
	ASSERT_EQ(0, bslice_listen(&listener, path, 0, 0));
	EXPECT_EQ(-EADDRINUSE, bslice_listen(&second, path, 0, 0));
	EXPECT_EQ(-EAGAIN, bslice_listener_accept(listener, &conn, 0));
	EXPECT_EQ(-ETIMEDOUT, bslice_listener_accept(listener, &conn, 10));

	EXPECT_EQ(0, reap(SPAWN((bslice_listener_free(listener), 0))));
	EXPECT_EQ(0, access(path, F_OK));
	bslice_listener_free(listener);
	EXPECT_EQ(0, rmdir(folder));
}

TEST_F(pair, only_the_right_kind_of_socket_is_taken_over)
{
	int sock = socket(AF_UNIX, SOCK_STREAM, 0), datagrams[2];
	sa_family_t any_name = AF_UNIX;
	struct bslice_listener *listener;
	struct bslice_conn *conn;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, datagrams));
	EXPECT_EQ(-EPROTOTYPE, bslice_conn_from_fd(&conn, datagrams[0], 0, 0));
	EXPECT_EQ(-EPROTOTYPE, bslice_conn_from_fd(&conn, sock, 0, 0));
	EXPECT_EQ(-EPROTOTYPE, bslice_listener_from_fd(&listener, sock, 0, 0));
	EXPECT_EQ(-ENOTSOCK, bslice_conn_from_fd(&conn, dev, 0, 0));
	EXPECT_EQ(-ENAMETOOLONG,
		  bslice_listen(&listener, repeated("x", 108), 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, bslice_listen(&listener, "@x", 0, 1U << 30));

	ASSERT_EQ(0, bind(sock, (void *)&any_name, sizeof(any_name)));
	ASSERT_EQ(0, listen(sock, 1));
	EXPECT_EQ(-EPROTOTYPE, bslice_conn_from_fd(&conn, sock, 0, 0));
	ASSERT_EQ(0, bslice_listener_from_fd(&listener, sock, 0, 0));
	EXPECT_EQ(-EAGAIN, bslice_listener_accept(listener, &conn, 0));
	bslice_listener_free(listener);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* A peer that stops, dies or never reads costs no wait, no busy loop and little memory. */
#include "conn_helpers.h"
#include "lib_fixture.h"

#define STEPS 10

/* An honest peer, which stops before each of its steps and after the last. */
static int play_the_move(int raw)
{
	uint64_t message[4] = { 3 << 8 | MESSAGE, 0 };
	uint64_t offer[2] = { OFFER }, moved[2] = { MOVED };
	struct raw_hello hello = RAW_HELLO;
	struct bslice_receiver *rx;
	struct bslice_sender *tx;

#define STEP(action) (raise(SIGSTOP), action)
	STEP(raw_write(raw, &hello, 8, -1, 0));
	STEP(raw_write(raw, &hello.max_len, 8, -1, 0));
	STEP(raw_write(raw, message, 17, -1, 0));
	STEP(raw_write(raw, (char *)message + 17, 15, -1, 0));
	MUST(bslice_receiver_new(&rx, PAGE, 0, 0));
	STEP(raw_write(raw, offer, 8,
		       MUST(bslice_sender_new_fd(rx, 2, BSLICE_SEND_ONLY)), 1));
	STEP(raw_write(raw, offer + 1, 8, -1, 0));
	STEP(MUST(bslice_sender_from_fd(&tx, raw_take_offer(raw))));
	MUST(bslice_sender_open_lane(tx, PAGE));
	STEP(raw_write(raw, moved, 8, -1, 0));
	STEP(raw_write(raw, moved + 1, 8, -1, 0));
	STEP(MUST(bslice_sender_send(tx, bslice_span_cstr("lane"), 1, 0)));
	return STEP(1);
}

static int messages_after(int steps)
{
	return (steps >= 4) + (steps >= STEPS);
}

/* Receives as an event loop would, until the descriptor is quiet or there is an error. */
static int serve(struct bslice_conn *conn, int *messages)
{
	for (int turn = 0; turn < 10; turn++) {
		int64_t tag;

		if (!is_ready(conn, POLLIN, 0))
			return 0;
		tag = next_tag(conn, 0);
		if (tag == *messages)
			++*messages;
		else if (tag != -EAGAIN)
			return tag < 0 ? tag : -EILSEQ;
	}
	return -ELOOP;
}

/* The peer dies after @last steps, and its last is read only then. */
static void stop_and_kill(struct __test_metadata *_metadata, int last,
			  bool we_offer_first, struct bslice_conn *other[2])
{
	int raw, messages = 0;
	struct bslice_conn *conn = accept_raw(&raw);
	pid_t peer = SPAWN((bslice_conn_free(conn), play_the_move(raw)));

	close(raw);
	if (we_offer_first)
		EXPECT_EQ(-EAGAIN, bslice_conn_move(conn, 0));
	MUST(sys(waitpid(peer, NULL, WUNTRACED)));
	for (int step = 0; step < last; step++) {
		EXPECT_EQ(0, serve(conn, &messages));
		EXPECT_EQ(messages_after(step), messages);
		EXPECT_EQ(step >= 6, bslice_conn_has_moved(conn));
		if (last == STEPS) {
			EXPECT_EQ(-ETIMEDOUT, next_tag(conn, 1));
			EXPECT_TRUE(talks_both_ways(other));
		}
		kill(peer, SIGCONT);
		MUST(sys(waitpid(peer, NULL, WUNTRACED)));
	}
	EXPECT_EQ(-SIGKILL, kill_and_reap(peer));
	EXPECT_EQ(-EPIPE, serve(conn, &messages));
	EXPECT_TRUE(says(-EPIPE, "end of file"));
	EXPECT_EQ(messages_after(last), messages);
	EXPECT_EQ(-EPIPE, next_tag(conn, BSLICE_FOREVER));
	EXPECT_EQ(-EPIPE, send_bytes(conn, "", 0, 0, BSLICE_FOREVER));
	EXPECT_EQ(last > 6 ? 0 : -EPIPE,
		  bslice_conn_move(conn, BSLICE_FOREVER));
	bslice_conn_free(conn);
}

TEST_F(lib, a_peer_stops_and_dies_at_each_step)
{
	struct bslice_conn *other[2];
	int fds;

	ASSERT_EQ(0, bslice_init(-1));
	make_pair(other, 0, 0);
	fds = open_fds();
	for (int last = 0; last <= STEPS; last++) {
		stop_and_kill(_metadata, last, false, other);
		stop_and_kill(_metadata, last, true, other);
		ASSERT_EQ(fds, open_fds());
	}
	free_pair(other);
}

/* Returns the bytes that were taken before it had to wait. */
static size_t fill(struct bslice_conn *conn, struct bslice_span src, size_t len)
{
	size_t sent = 0;
	int err;

	while (!(err = bslice_conn_send(conn, src, 0, 0)) && sent < 32 * MIB)
		sent += len;
	return err == -EAGAIN ? sent : SIZE_MAX;
}

TEST_F(lib, a_peer_that_never_reads_holds_little_and_can_still_refuse)
{
	size_t lens[] = { 100, 20000, MIB };
	struct bslice_conn *ends[2];
	DEFINE_BUF(string);

	ASSERT_EQ(0, bslice_string_from(&string,
					bslice_span_mem(scratch(MIB), MIB)));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(lens); i++) {
		size_t len = lens[i / 2];

		make_pair(ends, 0, 0);
		if (i % 2)
			ASSERT_EQ(0, move_pair(ends));
		EXPECT_GT(12 * MIB,
			  fill(ends[0],
			       len < MIB ? bslice_span_mem(scratch(len), len) :
					   bslice_span_buf(&string),
			       len));
		EXPECT_EQ(-EAGAIN, next_tag(ends[0], 0));
		EXPECT_TRUE(says(-EAGAIN, "no message"));
		EXPECT_FALSE(is_ready(ends[0], POLLIN | POLLOUT, 0));
		ASSERT_EQ(0, bslice_conn_shutdown(ends[1], SHUT_RD));
		EXPECT_TRUE(is_ready(ends[0], POLLOUT, 0));
		EXPECT_EQ(-EPIPE, send_bytes(ends[0], "", 0, 0, 0));
		free_pair(ends);
	}
}

static void attach_fresh_strings(struct bslice_conn *conn)
{
	for (int i = 0; i < 3; i++) {
		DEFINE_BUF(string);

		MUST(bslice_string_from(&string,
					bslice_span_mem(pattern(PAGE), PAGE)));
		MUST(bslice_conn_attach(conn, &string, 0, i, 0));
	}
}

/* One string is held as a message, one was read ahead, and one is still queued. */
TEST_F(lib, closing_lets_go_of_all_that_the_peer_queued)
{
	struct bslice_conn *ends[2];
	struct bslice_message held;

	for (int moved = 0; moved < 2; moved++) {
		make_pair(ends, 0, 0);
		if (moved)
			ASSERT_EQ(0, move_pair(ends));
		attach_fresh_strings(ends[0]);
		ASSERT_EQ(0, bslice_conn_recv(ends[1], &held, 0));
		EXPECT_EQ(moved ? 0 : -ENOBUFS, bslice_conn_move(ends[1], 0));
		EXPECT_EQ(self->before.strings + 3, counter("strings"));
		bslice_conn_free(ends[1]);
		EXPECT_EQ(self->before.strings, counter("strings"));
		bslice_conn_free(ends[0]);
	}
}

TEST_F(lib, closing_the_receiving_half_empties_the_socket_and_answers)
{
	struct bslice_conn *ends[2];

	make_pair(ends, 0, 0);
	attach_fresh_strings(ends[0]);
	EXPECT_EQ(-EAGAIN, bslice_conn_move(ends[0], 0));
	EXPECT_EQ(-ENOBUFS, bslice_conn_move(ends[1], 0));
	ASSERT_EQ(0, bslice_conn_shutdown(ends[1], SHUT_RD));
	EXPECT_EQ(self->before.strings, counter("strings"));
	EXPECT_EQ(-EPIPE, bslice_conn_move(ends[1], 0));
	EXPECT_EQ(0, send_bytes(ends[1], "", 0, 7, 0));
	EXPECT_EQ(7, next_tag(ends[0], 0));
	EXPECT_EQ(0, counter("channels"));
	free_pair(ends);
}

TEST_F(lib, a_side_that_has_sent_its_end_can_still_move)
{
	struct bslice_conn *ends[2];

	make_pair(ends, 0, 0);
	ASSERT_EQ(0, bslice_conn_shutdown(ends[0], SHUT_WR));
	EXPECT_EQ(-EPIPE, next_tag(ends[1], 0));
	EXPECT_EQ(-EAGAIN, bslice_conn_move(ends[0], 0));
	EXPECT_EQ(-EPIPE, next_tag(ends[1], 0));
	EXPECT_EQ(0, bslice_conn_move(ends[0], 0));
	EXPECT_EQ(0, send_bytes(ends[1], "", 0, 7, 0));
	EXPECT_EQ(7, next_tag(ends[0], 0));
	free_pair(ends);
}

TEST_HARNESS_MAIN

// SPDX-License-Identifier: GPL-2.0-only
/* Connections amid threads, signals, forks and a lack of descriptors. */
#include "conn_helpers.h"
#include "lib_fixture.h"

#include <pthread.h>

#define SENDERS 3
#define EACH 120
#define LONGEST (300 * KIB)

static const char *text;

struct sender {
	pthread_t thread;
	struct bslice_conn *conn;
	uint64_t id;
};

static size_t len_of(uint64_t tag)
{
	return tag == 40 ? LONGEST : tag * 37 % 2000;
}

/* Each thread has its own kind of timeout. */
static void *send_in_order(void *arg)
{
	const struct sender *sender = arg;
	int timeout_ms = (int)sender->id - 1, err;

	for (uint64_t tag = sender->id; tag < SENDERS * EACH; tag += SENDERS) {
		while ((err = send_bytes(sender->conn, text + tag, len_of(tag),
					 tag, timeout_ms)) == -EAGAIN ||
		       err == -ETIMEDOUT)
			usleep(200);
		MUST(err);
	}
	MUST(bslice_conn_flush(sender->conn, BSLICE_FOREVER));
	return NULL;
}

struct side {
	pthread_t thread;
	struct bslice_conn *conn;
	bool polls;
	int good;
};

static void receive_in_order(struct side *side, uint64_t next[SENDERS])
{
	struct bslice_message msg;
	int err;

	do {
		if (side->polls && !is_ready(side->conn, POLLIN, PATIENCE_MS))
			MUST(-ETIMEDOUT);
		err = bslice_conn_recv(side->conn, &msg,
				       side->polls ? 0 : BSLICE_FOREVER);
	} while (err == -EAGAIN);
	MUST(err);
	side->good += msg.tag / SENDERS == next[msg.tag % SENDERS]++ &&
		      msg.len == len_of(msg.tag) &&
		      !memcmp(msg.ptr, text + msg.tag, msg.len);
	bslice_conn_release(side->conn, &msg);
}

static void *run_side(void *arg)
{
	struct sender senders[SENDERS];
	uint64_t next[SENDERS] = {};
	struct side *side = arg;

	for (int i = 0; i < SENDERS; i++) {
		senders[i] = (struct sender){ .conn = side->conn, .id = i };
		MUST(-pthread_create(&senders[i].thread, NULL, send_in_order,
				     &senders[i]));
	}
	for (int i = 0; i < SENDERS * EACH; i++)
		receive_in_order(side, next);
	for (int i = 0; i < SENDERS; i++)
		pthread_join(senders[i].thread, NULL);
	return NULL;
}

/* It has no fixture, so that it can run on a host with no module too. */
TEST(threads_send_beside_a_receiver_during_the_move)
{
	int moved = bslice_init(-1) ? -ENODEV : 0;

	text = pattern(LONGEST + SENDERS * EACH);
	for (int round = env_number("BSLICE_MOVES", 2); round; round--) {
		struct bslice_conn *ends[2];
		struct side sides[2];

		make_pair(ends, 0, 0);
		for (int i = 0; i < 2; i++) {
			sides[i] = (struct side){ .conn = ends[i], .polls = i };
			MUST(-pthread_create(&sides[i].thread, NULL, run_side,
					     &sides[i]));
		}
		for (int i = 0; i < 2; i++) {
			pthread_join(sides[i].thread, NULL);
			ASSERT_EQ(SENDERS * EACH, sides[i].good);
		}
		ASSERT_EQ(moved, move_pair(ends));
		free_pair(ends);
	}
}

static void expect_interrupts(struct __test_metadata *_metadata,
			      struct bslice_conn *ends[2], int timeout_ms)
{
	char *bytes = scratch(20000);
	int64_t sent = 0;

	EXPECT_EQ(-EINTR, next_tag(ends[0], timeout_ms));
	while (!send_bytes(ends[0], bytes, 20000, sent, 0))
		sent++;
	EXPECT_EQ(-EINTR, send_bytes(ends[0], bytes, 20000, sent, timeout_ms));
	for (int64_t tag = 0; tag < sent; tag++) {
		ASSERT_EQ(tag, next_tag(ends[1], 0));
		bslice_conn_flush(ends[0], 0);
	}
	EXPECT_EQ(-EAGAIN, next_tag(ends[1], 0));
}

TEST_F(lib, a_signal_ends_each_wait_and_loses_nothing)
{
	char name[NAME_SIZE];
	struct bslice_listener *listener = listen_here(name, 0);
	struct bslice_conn *ends[2], *none;
	int timeouts[] = { BSLICE_FOREVER, PATIENCE_MS };

	keep_interrupting(true);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(-EINTR,
			  bslice_listener_accept(listener, &none, timeouts[i]));
	ASSERT_EQ(0, listen(bslice_listener_fd(listener), 0));
	ASSERT_EQ(0, bslice_connect(&ends[0], name, 0, 0, 0));
	EXPECT_EQ(-EAGAIN, bslice_connect(&none, name, 0, 0, 0));
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(-EINTR,
			  bslice_connect(&none, name, 0, 0, timeouts[i]));
	ASSERT_EQ(0, bslice_listener_accept(listener, &ends[1], 0));
	for (int i = 0; i < 2; i++)
		expect_interrupts(_metadata, ends, timeouts[i]);
	EXPECT_EQ(-EINTR, bslice_conn_move(ends[0], BSLICE_FOREVER));
	ASSERT_EQ(0, move_pair(ends));
	for (int i = 0; i < 2; i++)
		expect_interrupts(_metadata, ends, timeouts[i]);
	keep_interrupting(false);
	free_pair(ends);
	bslice_listener_free(listener);
}

static int echo_late(struct bslice_conn *ends[2])
{
	bslice_conn_free(ends[0]);
	await_state(getppid(), 'S');
	usleep(100000);
	return echo(ends[1]);
}

TEST_F(lib, a_signal_does_not_cut_a_message)
{
	char *bytes = pattern(MIB);
	struct bslice_conn *ends[2];
	struct bslice_message msg;
	pid_t peer;
	int err;

	make_pair(ends, BSLICE_CONN_SOCKET_ONLY, 0);
	peer = SPAWN(echo_late(ends));
	bslice_conn_free(ends[1]);
	keep_interrupting(true);
	EXPECT_EQ(0, send_bytes(ends[0], bytes, MIB, 0, BSLICE_FOREVER));
	do
		err = bslice_conn_recv(ends[0], &msg, BSLICE_FOREVER);
	while (err == -EINTR);
	keep_interrupting(false);
	ASSERT_EQ(0, err);
	ASSERT_EQ(MIB, msg.len);
	EXPECT_EQ(0, memcmp(bytes, msg.ptr, MIB));
	bslice_conn_free(ends[0]);
	EXPECT_EQ(0, reap(peer));
}

static int carry_on(struct bslice_conn *ends[2], int parent_has_freed)
{
	char byte;

	bslice_conn_free(ends[0]);
	MUST(sys(read(parent_has_freed, &byte, 1)));
	return is_ready(ends[1], POLLIN, 0) ? echo(ends[1]) : 1;
}

TEST_F(lib, either_process_can_go_on_after_a_fork)
{
	struct bslice_conn *ends[2];
	int freed[2];
	pid_t child;

	ASSERT_EQ(0, pipe(freed));
	for (int moved = 0; moved < 2; moved++) {
		make_pair(ends, 0, 0);
		if (moved)
			ASSERT_EQ(0, move_pair(ends));
		for (int i = 0; i < 3; i++)
			ASSERT_EQ(0, send_bytes(ends[0], "", 0, i, 0));
		/* The child inherits input that was read, and a watch for it. */
		ASSERT_EQ(0, next_tag(ends[1], 0));
		ASSERT_EQ(0, send_bytes(ends[1], "", 0, 0, 0));
		ASSERT_TRUE(is_ready(ends[1], POLLIN, 0));
		ASSERT_TRUE(is_ready(ends[0], POLLIN, 0));
		child = SPAWN(carry_on(ends, freed[0]));
		bslice_conn_free(ends[1]);
		ASSERT_EQ(1, write(freed[1], "", 1));
		for (int i = 0; i < 3; i++) {
			EXPECT_TRUE(is_ready(ends[0], POLLIN, PATIENCE_MS));
			EXPECT_EQ(i, next_tag(ends[0], PATIENCE_MS));
		}
		EXPECT_EQ(0, bslice_conn_move(ends[0], PATIENCE_MS));
		ASSERT_EQ(0, send_bytes(ends[0], "", 0, 3, 0));
		EXPECT_EQ(3, next_tag(ends[0], PATIENCE_MS));
		bslice_conn_free(ends[0]);
		EXPECT_EQ(0, reap(child));
	}
}

TEST_F(lib, a_move_that_lacks_descriptors_leaves_the_connection_working)
{
	int spare = 0, err, fds;

	ASSERT_EQ(0, bslice_init(-1));
	fds = open_fds();
	do {
		struct bslice_conn *ends[2];

		make_pair(ends, 0, 0);
		limit_fds(spare);
		err = move_pair(ends);
		EXPECT_TRUE(!err || says(err, "ulimit -n") ||
			    says(err, "the peer stays"));
		EXPECT_TRUE(talks_both_ways(ends));
		limit_fds(-1);
		free_pair(ends);
		ASSERT_EQ(fds, open_fds());
	} while (err && ++spare < 20);
	EXPECT_EQ(0, err);
	EXPECT_LT(3, spare);
}

TEST_F(lib, a_buffer_waits_for_a_descriptor_unless_the_socket_dropped_it)
{
	struct bslice_conn *ends[2];
	DEFINE_BUF(string);

	ASSERT_EQ(0, set_string(&string, "hello"));
	make_pair(ends, 0, 0);
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, bslice_conn_attach(ends[0], &string, 0, i, 0));
	limit_fds(1);
	EXPECT_EQ(-EMFILE, next_tag(ends[1], 0));
	limit_fds(2);
	EXPECT_EQ(0, next_tag(ends[1], 0));
	limit_fds(0);
	EXPECT_TRUE(says(next_tag(ends[1], 0), "was lost"));
	limit_fds(-1);
	EXPECT_TRUE(says(next_tag(ends[1], 0), "was lost"));
	free_pair(ends);
}

TEST_HARNESS_MAIN

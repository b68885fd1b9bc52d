// SPDX-License-Identifier: GPL-2.0-only
/* Connections under the module's limits, and from another user's sandbox. */
#include "conn_helpers.h"

#define USER_LIMIT BS_PARAMETERS "user_limit"
#define STRANGER_UID 4242
#define STRANGER_GID 4343

FIXTURE(limited) {
	struct counters before;
	int64_t saved;
};

FIXTURE_SETUP(limited)
{
	self->before = counters_now();
	self->saved = read_number(USER_LIMIT);
}

FIXTURE_TEARDOWN_PARENT(limited)
{
	EXPECT_EQ(0, write_number(USER_LIMIT, self->saved));
	expect_counters(_metadata, self->before);
}

/* The room grows past the first ring, the second, and then each lane. */
TEST_F(limited, a_move_that_a_limit_refuses_leaves_the_connection_working)
{
	int refused_here = 0, refused_there = 0, moved = 0;

	ASSERT_EQ(0, bslice_init(-1));
	for (size_t room = 0; room < MIB; room += 60 * KIB) {
		struct bslice_conn *ends[2];
		int err;

		MUST(write_number(USER_LIMIT, counter("bytes") + room));
		make_pair(ends, 0, 0);
		err = move_pair(ends);
		refused_here += err == -EDQUOT && says(err, "user_limit");
		refused_there += err == -ENODEV && says(err, "a limit refused");
		moved += !err;
		EXPECT_TRUE(talks_both_ways(ends));
		EXPECT_EQ(err ? 0 : 2, counter("channels"));
		free_pair(ends);
	}
	EXPECT_LT(0, refused_here);
	EXPECT_LT(0, refused_there);
	EXPECT_LT(0, moved);
}

TEST_F(limited, a_side_that_insists_is_told_of_the_limit)
{
	struct bslice_conn *ends[2];

	MUST(write_number(USER_LIMIT, counter("bytes") + 64 * KIB));
	make_pair(ends, BSLICE_CONN_NEED_MODULE, 0);
	EXPECT_TRUE(says(next_tag(ends[0], 0), "user_limit"));
	EXPECT_EQ(-EDQUOT, send_bytes(ends[0], "", 0, 0, 0));
	EXPECT_EQ(-EPIPE, next_tag(ends[1], 0));
	free_pair(ends);
}

/* Returns the number of the first check that fails. */
static int visit(const char *folder, pid_t server)
{
	struct bslice_message msg;
	struct bslice_conn *conn;
	struct bslice_peer peer;
	DEFINE_BUF(kept);

	MUST(sys(chroot(folder)));
	MUST(sys(chdir("/")));
	MUST(sys(setresgid(STRANGER_GID, STRANGER_GID, STRANGER_GID)));
	MUST(sys(setresuid(STRANGER_UID, STRANGER_UID, STRANGER_UID)));
	if (bslice_connect(&conn, "/private", 0, 0, 0) != -EACCES)
		return 1;
	if (bslice_connect(&conn, "/public", 0, BSLICE_CONN_NEED_MODULE, 0) !=
	    -ENODEV)
		return 2;
	MUST(bslice_connect(&conn, "/public", 0, 0, PATIENCE_MS));
	MUST(bslice_conn_peer(conn, &peer));
	if (peer.pid != server || peer.uid || peer.gid)
		return 3;
	/* The server's offer has come before this, and has not let the module in. */
	MUST(bslice_conn_recv(conn, &msg, PATIENCE_MS));
	if (msg.facts.runes != 1 ||
	    bslice_conn_keep(conn, &msg, &kept) != -ENODEV)
		return 4;
	MUST(send_bytes(conn, "", 0, 5, PATIENCE_MS));
	/* A buffer does. */
	MUST(bslice_conn_recv(conn, &msg, PATIENCE_MS));
	if (msg.facts.runes != 5 || set_string(&kept, "made in the sandbox"))
		return 5;
	return 0;
}

static struct bslice_listener *listen_in(const char *folder, const char *name,
					 mode_t mode)
{
	struct bslice_listener *listener;
	char path[64];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	MUST(bslice_listen(&listener, path, 0, 0));
	MUST(sys(chmod(path, mode)));
	return listener;
}

TEST_F(limited, a_stranger_with_no_device_connects_and_is_known)
{
	char folder[] = "/tmp/lib_conn.XXXXXX";
	struct bslice_listener *private, *public;
	struct bslice_conn *conn;
	struct bslice_peer peer;
	DEFINE_BUF(string);
	pid_t child;

	ASSERT_NE(NULL, mkdtemp(folder));
	ASSERT_EQ(0, chmod(folder, 0755));
	private = listen_in(folder, "private", 0600);
	public = listen_in(folder, "public", 0666);
	child = SPAWN(visit(folder, getppid()));
	ASSERT_EQ(0, bslice_listener_accept(public, &conn, PATIENCE_MS));
	ASSERT_EQ(0, bslice_conn_peer(conn, &peer));
	EXPECT_EQ(child, peer.pid);
	EXPECT_EQ(STRANGER_UID, peer.uid);
	EXPECT_EQ(STRANGER_GID, peer.gid);
	EXPECT_TRUE(
		says(bslice_conn_move(conn, PATIENCE_MS), "the peer stays"));
	EXPECT_EQ(0, send_bytes(conn, "\u00e9", 2, 0, 0));
	EXPECT_EQ(5, next_tag(conn, PATIENCE_MS));
	ASSERT_EQ(0, set_string(&string, "hello"));
	EXPECT_EQ(0, bslice_conn_attach(conn, &string, 0, 0, 0));
	EXPECT_EQ(0, reap(child));
	bslice_conn_free(conn);
	bslice_listener_free(private);
	bslice_listener_free(public);
	EXPECT_EQ(0, rmdir(folder));
}

TEST_HARNESS_MAIN

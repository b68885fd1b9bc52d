// SPDX-License-Identifier: GPL-2.0-only
/* One event loop with very many connections. */
#include "conn_helpers.h"
#include "lib_fixture.h"

#include <sys/epoll.h>
#include <sys/resource.h>

#define CONNS 10000
#define MOVERS 100

/* Echoes until all have come and gone. */
static int serve(struct bslice_listener *listener)
{
	int epoll = MUST(sys(epoll_create1(0)));
	struct epoll_event event = { EPOLLIN };
	struct bslice_conn *conn;
	int64_t tag;

	MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD, bslice_listener_fd(listener),
			   &event)));
	for (int gone = 0; gone < CONNS;) {
		if (epoll_wait(epoll, &event, 1, PATIENCE_MS) != 1)
			return 1;
		conn = event.data.ptr;
		if (!conn) {
			MUST(bslice_listener_accept(listener, &conn, 0));
			event = (struct epoll_event){ EPOLLIN, { conn } };
			MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD,
					   MUST(bslice_conn_fd(conn, POLLIN)),
					   &event)));
			continue;
		}
		tag = next_tag(conn, 0);
		if (tag == -EPIPE) {
			bslice_conn_free(conn);
			gone++;
		} else if (tag != -EAGAIN) {
			MUST(send_bytes(conn, "", 0, MUST(tag), 0));
		}
	}
	return 0;
}

static void ask_all(struct __test_metadata *_metadata,
		    struct bslice_conn **conns)
{
	for (int i = 0; i < CONNS; i++)
		ASSERT_EQ(0, send_bytes(conns[i], "request", 7, i, 0));
	for (int i = 0; i < CONNS; i++)
		ASSERT_EQ(i, next_tag(conns[i], PATIENCE_MS));
}

TEST_F(lib, ten_thousand_connections_share_one_event_loop)
{
	static struct bslice_conn *conns[CONNS];
	struct rlimit fds = { 3 * CONNS, 3 * CONNS };
	char name[NAME_SIZE];
	struct bslice_listener *listener = listen_here(name, 0);
	pid_t server;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &fds));
	server = SPAWN(serve(listener));
	bslice_listener_free(listener);
	for (int i = 0; i < CONNS; i++)
		ASSERT_EQ(0,
			  bslice_connect(&conns[i], name, 0, 0, PATIENCE_MS));
	ask_all(_metadata, conns);
	EXPECT_EQ(self->before.bytes, counter("bytes"));
	for (int i = 0; i < CONNS; i += CONNS / MOVERS)
		ASSERT_EQ(0, bslice_conn_move(conns[i], PATIENCE_MS));
	ask_all(_metadata, conns);
	EXPECT_EQ(2 * MOVERS, counter("channels"));
	for (int i = 0; i < CONNS; i++)
		bslice_conn_free(conns[i]);
	EXPECT_EQ(0, reap(server));
}

TEST_HARNESS_MAIN

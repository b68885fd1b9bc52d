// SPDX-License-Identifier: GPL-2.0-only
/* Bad input ends one connection, with its cause, and the event loop goes on. */
#include "conn_helpers.h"
#include "lib_fixture.h"

#include <sys/epoll.h>

enum cargo {
	NOTHING,
	A_MEMFD,
	A_STRING, /* of 5 bytes */
	TWO_STRINGS,
	A_TABLE,
	A_RECEIVER,
	A_SENDER,
	TWO_SENDERS,
	A_VALID_ONLY_SENDER,
	A_SERVER_S_SENDER,
	OUR_OWN_SENDER,
};

struct step {
	enum raw_kind kind;
	enum cargo cargo;
	uint64_t len, tag;
};

static const struct fault {
	const char *cause;
	struct step steps[3];
	int err; /* EPROTO if it is 0 */
} faults[] = {
	{ "unknown kind", { { STAY + 1 } } },
	{ "unknown kind", { { END, .len = 1 } } },
	{ "unknown kind", { { STAY, .tag = 1 } } },
	{ "max_len", { { MESSAGE, .len = 64 * MIB + 1 } }, EMSGSIZE },
	{ "max_len", { { MESSAGE, .len = 1ULL << 32 } }, EMSGSIZE },
	{ "max_len", { { MESSAGE, .len = UINT64_MAX >> 8 } }, EMSGSIZE },
	{ "max_len", { { ATTACHED, A_STRING, 1ULL << 32 | 5 } }, EMSGSIZE },
	{ "after its end", { { END }, { MESSAGE } } },
	{ "after its end", { { END }, { END } } },
	{ "lacks its descriptor", { { ATTACHED, .len = 5 } } },
	{ "lacks its descriptor", { { OFFER } } },
	{ "extra descriptors", { { ATTACHED, TWO_STRINGS, 5 } } },
	{ "extra descriptors", { { OFFER, TWO_SENDERS } } },
	{ "belongs to no frame", { { STAY, A_MEMFD } } },
	{ "belongs to no frame", { { MESSAGE, TWO_STRINGS, 100 } } },
	{ "belongs to no frame",
	  { { MESSAGE, A_MEMFD, 100 }, { STAY, A_MEMFD } } },
	{ "no string or slice", { { ATTACHED, A_MEMFD, 5 } } },
	{ "no string or slice", { { ATTACHED, A_STRING, 4 } } },
	{ "no string or slice", { { ATTACHED, A_STRING, 6 } } },
	{ "no string or slice", { { ATTACHED, A_TABLE } } },
	{ "no string or slice", { { ATTACHED, A_SENDER } } },
	{ "no channel's sending end", { { OFFER, A_MEMFD } } },
	{ "no channel's sending end", { { OFFER, A_STRING } } },
	{ "no channel's sending end", { { OFFER, A_RECEIVER } } },
	{ "did not make", { { OFFER, A_VALID_ONLY_SENDER } } },
	{ "did not make", { { OFFER, A_SERVER_S_SENDER } } },
	{ "did not make", { { OFFER, OUR_OWN_SENDER } } },
	{ "out of turn", { { MOVED } } },
	{ "out of turn", { { STAY }, { STAY } } },
	{ "out of turn", { { STAY }, { OFFER, A_SENDER } } },
	/* In the rest, this side has moved its own messages by the time of the fault. */
	{ "out of turn", { { OFFER, A_SENDER }, { OFFER, A_SENDER } } },
	{ "out of turn", { { OFFER, A_SENDER }, { STAY }, { MOVED } } },
	{ "out of turn", { { OFFER, A_SENDER }, { END }, { MOVED } } },
	{ "unknown kind", { { OFFER, A_SENDER }, { 0xff } } },
};

struct scene {
	struct bslice_conn *good[2], *bad;
	int raw, epoll;
	struct bslice_receiver *plain, *valid_only;
};

static void watch(struct scene *scene, struct bslice_conn *conn)
{
	struct epoll_event event = { EPOLLIN, { .ptr = conn } };

	MUST(sys(epoll_ctl(scene->epoll, EPOLL_CTL_ADD,
			   MUST(bslice_conn_fd(conn, POLLIN)), &event)));
}

static struct scene set_scene(void)
{
	struct scene scene = { .epoll = MUST(sys(epoll_create1(0))) };

	make_pair(scene.good, 0, 0);
	watch(&scene, scene.good[1]);
	MUST(bslice_receiver_new(&scene.plain, PAGE, 0, 0));
	MUST(bslice_receiver_new(&scene.valid_only, PAGE, 0,
				 BSLICE_CHANNEL_VALID_ONLY));
	return scene;
}

static void clear_scene(struct scene *scene)
{
	free_pair(scene->good);
	bslice_receiver_free(scene->plain);
	bslice_receiver_free(scene->valid_only);
	close(scene->epoll);
}

static int make_cargo(struct scene *scene, enum cargo cargo)
{
	switch (cargo) {
	case A_MEMFD:
		return sealed_memfd("hello", 5, STRONG_SEALS);
	case A_STRING:
	case TWO_STRINGS:
		return string_from("hello");
	case A_TABLE:
		return bs_make_table(dev);
	case A_RECEIVER:
		return dup(bslice_receiver_fd(scene->plain));
	case A_VALID_ONLY_SENDER:
		return bslice_sender_new_fd(scene->valid_only, 2, 0);
	case A_SERVER_S_SENDER:
		return bslice_sender_new_fd(scene->plain, 1, 0);
	case OUR_OWN_SENDER:
		bslice_conn_move(scene->bad, 0);
		return raw_take_offer(scene->raw);
	default:
		return bslice_sender_new_fd(scene->plain, 2, BSLICE_SEND_ONLY);
	}
}

static void take_step(struct scene *scene, const struct step *step)
{
	uint64_t frame[2] = { step->len << 8 | step->kind, step->tag };
	bool two = step->cargo == TWO_STRINGS || step->cargo == TWO_SENDERS;
	int fd = step->cargo ? MUST(make_cargo(scene, step->cargo)) : -1;

	raw_write(scene->raw, frame, sizeof(frame), fd, (fd >= 0) + two);
	if (fd >= 0)
		close(fd);
}

/* Serves until the bad connection fails. Returns that error, and counts its messages. */
static int run_loop(struct scene *scene, int *messages)
{
	struct epoll_event event;
	int64_t tag;

	/* A few turns are enough, and more would be a busy loop. */
	for (int turn = 0; turn < 20; turn++) {
		if (MUST(sys(epoll_wait(scene->epoll, &event, 1, 0))) != 1)
			break;
		tag = next_tag(event.data.ptr, 0);
		if (event.data.ptr != scene->bad)
			MUST(send_bytes(event.data.ptr, "", 0, MUST(tag), 0));
		else if (tag >= 0)
			++*messages;
		else if (tag != -EAGAIN && tag != -EPIPE)
			return tag;
	}
	return 0;
}

static void admit(struct scene *scene)
{
	scene->bad = accept_raw(&scene->raw);
	watch(scene, scene->bad);
	MUST(send_bytes(scene->good[0], "", 0, 42, 0));
}

static void expect_end(struct __test_metadata *_metadata, struct scene *scene,
		       int want, const char *cause, int want_messages)
{
	int messages = 0, err = run_loop(scene, &messages);

	EXPECT_TRUE(err == want && says(err, cause))
	TH_LOG("not %s, but %d: %s", cause, err, bslice_strerror(err));
	EXPECT_EQ(want_messages, messages);
	EXPECT_EQ(want, next_tag(scene->bad, PATIENCE_MS));
	bslice_take_cause(want);
	EXPECT_EQ(want, send_bytes(scene->bad, "", 0, 0, PATIENCE_MS));
	EXPECT_TRUE(says(want, cause));
	EXPECT_EQ(want, bslice_conn_flush(scene->bad, PATIENCE_MS));
	EXPECT_EQ(want, bslice_conn_move(scene->bad, PATIENCE_MS));
	EXPECT_TRUE(poll_events(scene->raw, 0) & POLLHUP);
	bslice_conn_free(scene->bad);
	close(scene->raw);
	EXPECT_EQ(0, run_loop(scene, &messages));
	EXPECT_EQ(42, next_tag(scene->good[0], 0));
}

TEST_F(lib, each_bad_frame_ends_its_own_connection)
{
	struct scene scene = set_scene();
	int fds;

	dev = MUST(bs_open());
	fds = open_fds();
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		const struct fault *fault = &faults[i];

		admit(&scene);
		raw_greet(scene.raw);
		raw_say(scene.raw, MESSAGE, 3, 0, -1);
		for (int n = 0; n < 3 && fault->steps[n].kind; n++)
			take_step(&scene, &fault->steps[n]);
		expect_end(_metadata, &scene, -(fault->err ?: EPROTO),
			   fault->cause, 1);
		ASSERT_EQ(fds, open_fds());
	}
	close(dev);
	clear_scene(&scene);
}

TEST_F(lib, a_bad_greeting_ends_its_own_connection)
{
	struct raw_hello too_old = { "bslice", 0, MIB };
	struct scene scene = set_scene();

	admit(&scene);
	raw_write(scene.raw, "GET / HTTP/1.1\r\n\r\n", 18, -1, 0);
	expect_end(_metadata, &scene, -EPROTO, "does not speak", 0);
	admit(&scene);
	raw_write(scene.raw, &too_old, sizeof(too_old), -1, 0);
	expect_end(_metadata, &scene, -EPROTO, "protocol version", 0);
	admit(&scene);
	raw_write(scene.raw, &RAW_HELLO, sizeof(RAW_HELLO), scene.epoll, 1);
	expect_end(_metadata, &scene, -EPROTO, "belongs to no frame", 0);
	clear_scene(&scene);
}

/* One of a pair has no badge to tell by. */
TEST_F(lib, a_side_with_no_role_knows_its_own_sender)
{
	struct bslice_conn *conn;
	int socks[2], own;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, socks));
	ASSERT_EQ(0, bslice_conn_from_fd(&conn, socks[0], 0, 0));
	EXPECT_EQ(-EAGAIN, bslice_conn_move(conn, 0));
	own = raw_take_offer(socks[1]);
	raw_greet(socks[1]);
	raw_say(socks[1], OFFER, 0, 0, own);
	EXPECT_TRUE(says(next_tag(conn, 0), "did not make"));
	/* The channel is closed to the peer, as the socket is. */
	EXPECT_TRUE(poll_events(own, 0) & POLLERR);
	close(own);
	bslice_conn_free(conn);
}

TEST_F(lib, a_later_version_and_a_header_that_is_cut_are_no_faults)
{
	struct raw_hello later = { "bslice", 2, MIB };
	uint64_t frame[2] = { 5 << 8 | ATTACHED, 1 };
	DEFINE_BUF(string);
	int raw;
	struct bslice_conn *conn = accept_raw(&raw);

	ASSERT_EQ(0, set_string(&string, "hello"));
	raw_write(raw, &later, sizeof(later), -1, 0);
	raw_write(raw, frame, 8, bslice_buf_fd(&string), 1);
	EXPECT_EQ(-EAGAIN, next_tag(conn, 0));
	raw_write(raw, frame + 1, 8, -1, 0);
	raw_say(raw, ATTACHED, 5, 2, bslice_buf_fd(&string));
	EXPECT_EQ(1, next_tag(conn, 0));
	EXPECT_EQ(2, next_tag(conn, 0));
	bslice_conn_free(conn);
}

TEST_HARNESS_MAIN

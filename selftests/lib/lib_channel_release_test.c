// SPDX-License-Identifier: GPL-2.0-only
/* Releasing messages one by one, in any order and from any thread. */
#include "lib_fixture.h"

#include <pthread.h>

#define RECORD sizeof(struct bslice_record)
#define HELD 16
#define WORKERS 4
#define MESSAGES 3000

/* The position up to which the senders have their room back. */
static uint64_t released(struct bslice_receiver *rx)
{
	struct bslice_cursor *cursor = (void *)map_shared(
		bslice_receiver_fd(rx), BSLICE_CURSOR_OFFSET, PAGE, PROT_READ);
	uint64_t position = cursor->released;

	munmap(cursor, PAGE);
	return position;
}

static void hold(struct channel *ch, struct bslice_message *msg,
		 const char *text, size_t len)
{
	MUST(bslice_sender_send(ch->tx, bslice_span_mem(text, len), 0, 0));
	MUST(bslice_receiver_recv(ch->rx, msg, 0));
}

/* Over many laps, against a model, with some releases repeated and some in order. */
TEST_F(lib, room_comes_back_when_all_before_are_released)
{
	DEFINE_CHANNEL(ch, 2 * PAGE, 0, 0);
	char *text = pattern(PAGE);
	struct prng prng = { 1 };
	uint64_t want = 0;

	for (int round = 0; round < 40; round++) {
		struct bslice_message msgs[HELD];
		bool gone[HELD] = {};
		size_t first = 0;

		for (size_t i = 0; i < HELD; i++)
			hold(&ch, &msgs[i], text,
			     prng_below(&prng, PAGE / HELD));
		while (first < HELD) {
			size_t pick = prng_below(&prng, HELD);

			if (prng_below(&prng, 12)) {
				bslice_receiver_release_one(ch.rx, &msgs[pick]);
				gone[pick] = true;
			} else {
				bslice_receiver_release(ch.rx, &msgs[pick]);
				memset(gone, true, pick + 1);
			}
			while (first < HELD && gone[first])
				want = msgs[first++].priv.end;
			ASSERT_EQ(want, released(ch.rx));
		}
	}
}

TEST_F(lib, only_that_attachment_is_closed)
{
	DEFINE_CHANNEL(ch, PAGE, 0, 0);
	char *text = pattern(2 * PAGE);
	struct bslice_message msgs[3];
	DEFINE_BUF(kept);
	int fds;

	for (size_t i = 0; i < 3; i++)
		hold(&ch, &msgs[i], text, 2 * PAGE);
	fds = open_fds();
	bslice_receiver_release_one(ch.rx, &msgs[1]);
	EXPECT_EQ(fds - 1, open_fds());
	EXPECT_FALSE(is_mapped(msgs[1].ptr));
	EXPECT_EQ(-ENOENT, bslice_receiver_keep(ch.rx, &msgs[1], &kept));
	EXPECT_EQ(0, memcmp(text, msgs[0].ptr, 2 * PAGE));
	bslice_receiver_release(ch.rx, &msgs[0]);
	EXPECT_EQ(msgs[1].priv.end, released(ch.rx));
	ASSERT_EQ(0, bslice_receiver_keep(ch.rx, &msgs[2], &kept));
	EXPECT_TRUE(buf_is(&kept, text, 2 * PAGE));
}

TEST_F(lib, message_that_cannot_be_received_is_dropped_alone)
{
	DEFINE_CHANNEL(ch, PAGE, 0, 0);
	struct bslice_message held, big;
	char *text = pattern(2 * PAGE);

	hold(&ch, &held, text, 1);
	ASSERT_EQ(0, bslice_sender_send(ch.tx, bslice_span_mem(text, 2 * PAGE),
					0, 0));
	limit_fds(0);
	EXPECT_EQ(-EMFILE, bslice_receiver_recv(ch.rx, &big, 0));
	limit_fds(-1);
	bslice_receiver_release_one(ch.rx, &big);
	EXPECT_EQ(0, released(ch.rx));
	EXPECT_EQ(-EAGAIN,
		  bslice_receiver_recv(ch.rx, &(struct bslice_message){}, 0));
	bslice_receiver_release_one(ch.rx, &held);
	EXPECT_EQ(big.priv.end, released(ch.rx));
}

static void take_a_turn(struct __test_metadata *_metadata, void *arg)
{
	struct channel *ch = arg;
	struct bslice_message msg;

	hold(ch, &msg, "c", 1);
	bslice_receiver_release(ch->rx, &msg);
}

TEST_F(lib, marks_do_not_outlast_another_process_turn)
{
	struct bslice_message first, second;
	DEFINE_CHANNEL(ch, PAGE, 0, 0);
	DEFINE_BUF(kept);

	hold(&ch, &first, "a", 1);
	hold(&ch, &second, "b", 1);
	bslice_receiver_release_one(ch.rx, &second);
	for (size_t at = 4 * RECORD; at < PAGE; at += 2 * RECORD)
		ASSERT_EQ(0, in_child(_metadata, take_a_turn, &ch));
	hold(&ch, &first, "a", 1);
	hold(&ch, &second, "b", 1);
	EXPECT_EQ(0, bslice_receiver_keep(ch.rx, &second, &kept));
	bslice_receiver_release_one(ch.rx, &first);
	EXPECT_EQ(first.priv.end, released(ch.rx));
}

struct pool {
	struct channel ch;
	char *text;
	int work[2];
	unsigned int checked;
};

/* Most are copied, and some are half of the ring or attached. */
static size_t len_of(uint64_t tag)
{
	return tag % 50 == 7 ? 2 * PAGE - RECORD + tag / 50 % 2 :
			       tag * 37 % 300;
}

static void *send_all(void *arg)
{
	struct pool *pool = arg;

	for (uint64_t tag = 0; tag < MESSAGES; tag++)
		MUST(bslice_sender_send(pool->ch.tx,
					bslice_span_mem(pool->text + tag,
							len_of(tag)),
					tag, BSLICE_FOREVER));
	return NULL;
}

static void check(struct pool *pool, const struct bslice_message *msg)
{
	if (msg->len == len_of(msg->tag) && !msg->ptr[msg->len] &&
	    !memcmp(msg->ptr, pool->text + msg->tag, msg->len))
		__atomic_add_fetch(&pool->checked, 1, __ATOMIC_SEQ_CST);
}

static void *work(void *arg)
{
	struct bslice_message msg;
	struct pool *pool = arg;

	while (read(pool->work[0], &msg, sizeof(msg)) == sizeof(msg)) {
		if (msg.tag % 16 == 3)
			usleep(100);
		check(pool, &msg);
		bslice_receiver_release_one(pool->ch.rx, &msg);
	}
	return NULL;
}

static void run_pool(struct __test_metadata *_metadata, bool lane)
{
	struct pool pool = { open_channel(4 * PAGE, 0, 0),
			     scratch(MESSAGES + 2 * PAGE) };
	pthread_t threads[1 + WORKERS];
	struct bslice_message msg;

	prng_fill(&(struct prng){ 2 }, pool.text, MESSAGES + 2 * PAGE);
	ASSERT_EQ(0, pipe(pool.work));
	if (lane)
		ASSERT_EQ(0, bslice_sender_open_lane(pool.ch.tx, PAGE));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL,
					    i ? work : send_all, &pool));
	for (unsigned int tag = 0; tag < MESSAGES; tag++) {
		ASSERT_EQ(0, bslice_receiver_recv(pool.ch.rx, &msg,
						  BSLICE_FOREVER));
		ASSERT_EQ(tag, msg.tag);
		/* All before it are read, though their release may be under way. */
		if (__atomic_load_n(&pool.checked, __ATOMIC_SEQ_CST) == tag &&
		    tag % 2) {
			check(&pool, &msg);
			bslice_receiver_release(pool.ch.rx, &msg);
		} else {
			ASSERT_EQ(sizeof(msg),
				  write(pool.work[1], &msg, sizeof(msg)));
		}
	}
	close(pool.work[1]);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(MESSAGES, pool.checked);
	EXPECT_EQ(msg.priv.end, released(pool.ch.rx));
	close_channel(&pool.ch);
}

TEST_F(lib, thread_pool_releases_for_a_blocked_sender)
{
	run_pool(_metadata, false);
}

TEST_F(lib, thread_pool_releases_for_a_lane)
{
	run_pool(_metadata, true);
}

TEST_HARNESS_MAIN

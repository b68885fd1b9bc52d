// SPDX-License-Identifier: GPL-2.0-only
/* Both ends of a channel, through the library. */
#include "lib_fixture.h"

#include <poll.h>
#include <pthread.h>

#define BADGE 0xBAD6E00000000001ULL
#define RING (64 * KIB)

static int send_text(struct channel *ch, const char *text, uint64_t tag)
{
	return bslice_sender_send(ch->tx, bslice_span_cstr(text), tag, 0);
}

static bool message_is(const struct bslice_message *msg, const void *data,
		       size_t len)
{
	return msg->len == len && !memcmp(msg->ptr, data, len);
}

/* Receives and releases a message, and says whether it was this text. */
static bool next_is(struct channel *ch, const char *text)
{
	struct bslice_message msg;
	bool same;

	MUST(bslice_receiver_recv(ch->rx, &msg, 0));
	same = message_is(&msg, text, strlen(text));
	bslice_receiver_release(ch->rx, &msg);
	return same;
}

TEST_F(lib, one_call_sends_any_length_and_the_receiver_sees_no_difference)
{
	const size_t max_copy = RING / 2 - sizeof(struct bslice_record);
	const size_t lens[] = { 0, 2, 64, max_copy, max_copy + 2, 3 * MIB };
	char *text = repeated("é", 3 * MIB);
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	DEFINE_BUF(kept);

	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		ASSERT_EQ(0, bslice_sender_send(ch.tx,
						bslice_span_mem(text, lens[i]),
						~i, 0));
		ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
		EXPECT_TRUE(message_is(&msg, text, lens[i]));
		EXPECT_EQ(~i, msg.tag);
		EXPECT_EQ(BADGE, msg.badge);
		EXPECT_EQ(lens[i] / 2, msg.facts.runes);
		EXPECT_TRUE(msg.facts.valid);
		EXPECT_EQ(lens[i] > max_copy, !!msg.attached);
		EXPECT_FALSE(can_store((void *)msg.ptr));

		EXPECT_EQ(0, bslice_receiver_keep(ch.rx, &msg, &kept));
		bslice_receiver_release(ch.rx, &msg);
		EXPECT_EQ(-ENOENT, bslice_receiver_keep(ch.rx, &msg, &kept));
		EXPECT_EQ(BSLICE_TYPE_STRING, kept.type);
		EXPECT_TRUE(buf_is(&kept, text, lens[i]));
	}
}

TEST_F(lib, a_large_string_goes_on_by_reference_and_without_its_edges)
{
	char *bytes = pattern(MIB);
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, 4 * MIB, 0, BADGE);
	DEFINE_BUF(text);
	DEFINE_BUF(kept);

	ASSERT_EQ(0, set_string(&text, bytes));
	ASSERT_EQ(0, bslice_sender_send(ch.tx, bslice_span_range(&text, 5, MIB),
					0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	ASSERT_EQ(0, bslice_sender_send(
			     ch.tx, bslice_receiver_span(ch.rx, &msg), 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_TRUE(message_is(&msg, bytes + 5, MIB - 5));
	ASSERT_EQ(0, bslice_receiver_keep(ch.rx, &msg, &kept));
	EXPECT_EQ(info_of(&text).array_id, info_of(&kept).array_id);
	EXPECT_EQ(0, kept.rights);

	/* A slice of that size is copied, so its sender can go on writing. */
	ASSERT_EQ(0, set_bytes(&text, bytes));
	ASSERT_EQ(0, bslice_sender_send(ch.tx, bslice_span_buf(&text), 0, 0));
	text.ptr[0] = '!';
	EXPECT_TRUE(next_is(&ch, bytes));
}

TEST_F(lib, an_attached_slice_is_copied_unless_the_receiver_asks_for_slices)
{
	const unsigned int rights = BSLICE_RIGHT_WRITE | BSLICE_RIGHT_EDGES;
	struct bslice_message msg;
	DEFINE_CHANNEL(safe, RING, 0, BADGE);
	DEFINE_CHANNEL(live, RING, BSLICE_RECEIVE_SLICES, BADGE);
	DEFINE_BUF(buf);
	DEFINE_BUF(kept);

	ASSERT_EQ(0, set_bytes(&buf, "é1"));
	ASSERT_EQ(0, bslice_sender_attach(safe.tx, &buf, rights, 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(safe.rx, &msg, 0));
	buf.ptr[2] = '2';
	EXPECT_TRUE(message_is(&msg, "é1", 3));
	EXPECT_EQ(BSLICE_TYPE_STRING, msg.attached);
	EXPECT_EQ(2, msg.facts.runes);

	ASSERT_EQ(0, bslice_sender_attach(live.tx, &buf, rights, 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(live.rx, &msg, 0));
	EXPECT_EQ(BSLICE_TYPE_SLICE, msg.attached);
	EXPECT_FALSE(msg.facts.valid);
	ASSERT_EQ(0, bslice_receiver_keep(live.rx, &msg, &kept));
	EXPECT_EQ(1, bslice_buf_copy(&kept, 2, bslice_span_cstr("3")));
	EXPECT_TRUE(message_is(&msg, "é3", 3));
	EXPECT_TRUE(buf_says(&buf, "é3"));

	ASSERT_EQ(0, bslice_sender_attach(live.tx, &buf, 0, 0, 0));
	ASSERT_EQ(0, bslice_receiver_recv(live.rx, &msg, 0));
	EXPECT_EQ(NULL, msg.ptr);
	EXPECT_EQ(0, bslice_string_from(&kept,
					bslice_receiver_span(live.rx, &msg)));
	EXPECT_TRUE(buf_says(&kept, "é3"));
}

TEST_F(lib, a_pool_does_not_reuse_a_slice_that_was_attached)
{
	struct bslice_pool *pool;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	DEFINE_BUF(buf);
	struct bslice_send_item items[] = { {},
					    { .flags = BSLICE_ITEM_ATTACH } };

	ASSERT_EQ(0, bslice_pool_new(&pool, PAGE, 100000));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	items[1].src = bslice_span_buf(&buf);
	EXPECT_EQ(1, bslice_sender_send_batch(ch.tx, items, 2, 0, NULL));
	EXPECT_EQ(-EBADFD,
		  bslice_sender_send_batch(ch.tx, items + 1, 1, 0, NULL));
	EXPECT_EQ(0, bslice_sender_attach(ch.tx, &buf, 0, 0, 0));
	bslice_pool_put(pool, &buf);
	EXPECT_EQ(0, bslice_pool_trim(pool));
	bslice_pool_free(pool);
}

TEST_F(lib, an_attachment_with_no_room_stays_until_it_is_retried_or_dropped)
{
	struct bslice_message msgs[4];
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, set_bytes(&buf, "attached"));
	ASSERT_EQ(0, send_text(&ch, "first", 0));
	for (int tag = 1; tag <= 3; tag++)
		ASSERT_EQ(0, bslice_sender_attach(ch.tx, &buf, 0, tag, 0));
	ASSERT_EQ(0, send_text(&ch, "last", 0));

	limit_fds(0);
	EXPECT_EQ(1, bslice_receiver_recv_batch(ch.rx, msgs, 4, 0));
	EXPECT_EQ(-EMFILE, bslice_receiver_recv(ch.rx, msgs, 0));
	/* Now it is taken, but there is no room for its copy. */
	limit_fds(1);
	EXPECT_EQ(-EMFILE, bslice_receiver_recv(ch.rx, msgs, 0));
	limit_fds(-1);
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, msgs, 0));
	EXPECT_EQ(1, msgs[0].tag);
	EXPECT_TRUE(message_is(msgs, "attached", 8));
	bslice_receiver_release(ch.rx, msgs);

	for (int spare = 0; spare < 2; spare++) {
		limit_fds(spare);
		EXPECT_EQ(-EMFILE, bslice_receiver_recv(ch.rx, msgs, 0));
		limit_fds(-1);
		EXPECT_EQ(2 + spare, msgs[0].tag);
		bslice_receiver_release(ch.rx, msgs);
	}
	EXPECT_TRUE(next_is(&ch, "last"));
	/* Neither the receiver nor the channel still holds the array. */
	EXPECT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
}

TEST_F(lib, parts_join_into_one_message)
{
	struct bslice_span parts[BSLICE_SEND_MAX + 1];
	const size_t counts[] = { 0, 1, 3, 33, BSLICE_SEND_MAX };
	char *text = pattern(BSLICE_SEND_MAX + 1);
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = bslice_span_mem(text + i, 1);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		ASSERT_EQ(0, bslice_sender_send_parts(ch.tx, parts, counts[i],
						      7, 0));
		ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
		EXPECT_TRUE(message_is(&msg, text, counts[i]));
		EXPECT_EQ(7, msg.tag);
	}
	EXPECT_EQ(-E2BIG, bslice_sender_send_parts(ch.tx, parts,
						   ARRAY_SIZE(parts), 0, 0));
}

TEST_F(lib, a_batch_stops_at_bad_text_and_says_where_it_is)
{
	struct bslice_send_item items[] = {
		{ bslice_span_cstr("one"), 1 },
		{ bslice_span_cstr("two"), 2 },
		{ bslice_span_cstr("ba\xff"), 3 },
	};
	struct bslice_message msgs[4];
	DEFINE_CHANNEL(ch, RING, BSLICE_CHANNEL_VALID_ONLY, BADGE);
	uint64_t bad = 0;

	EXPECT_EQ(2, bslice_sender_send_batch(ch.tx, items, 3, 0, &bad));
	EXPECT_EQ(-EILSEQ,
		  bslice_sender_send_batch(ch.tx, items + 2, 1, 0, &bad));
	EXPECT_EQ(2, bad);
	EXPECT_TRUE(says(-EILSEQ, "valid UTF-8"));
	EXPECT_EQ(0, bslice_receiver_recv_batch(ch.rx, msgs, 0, 0));
	ASSERT_EQ(2, bslice_receiver_recv_batch(ch.rx, msgs, 4, 0));
	EXPECT_TRUE(message_is(&msgs[0], "one", 3));
	EXPECT_TRUE(message_is(&msgs[1], "two", 3));

	/* A release that comes late must not move the cursor back. */
	bslice_receiver_release(ch.rx, &msgs[1]);
	bslice_receiver_release(ch.rx, &msgs[0]);
	EXPECT_EQ(-ENOENT, bslice_receiver_keep(ch.rx, &msgs[1],
						&(struct bslice_buf){}));
	EXPECT_EQ(-EAGAIN, bslice_receiver_recv_batch(ch.rx, msgs, 4, 0));
}

TEST_F(lib, both_ends_can_poll_time_out_and_be_interrupted)
{
	struct bslice_span text = bslice_span_mem(pattern(KIB), KIB);
	struct bslice_message msgs[RING / KIB];
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	int rx = bslice_receiver_fd(ch.rx), tx = bslice_sender_fd(ch.tx);
	ssize_t sent = 0;

	EXPECT_EQ(0, poll_events(rx, 0));
	EXPECT_EQ(-EAGAIN, bslice_receiver_recv(ch.rx, msgs, 0));
	EXPECT_EQ(-ETIMEDOUT, bslice_receiver_recv(ch.rx, msgs, 10));
	EXPECT_TRUE(says(-ETIMEDOUT, "no message"));
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, bslice_receiver_recv(ch.rx, msgs, BSLICE_FOREVER));
	keep_interrupting(false);

	while (!bslice_sender_send(ch.tx, text, 0, 0))
		sent++;
	EXPECT_EQ(-EAGAIN, bslice_sender_send(ch.tx, text, 0, 0));
	EXPECT_EQ(-ETIMEDOUT, bslice_sender_send(ch.tx, text, 0, 10));
	EXPECT_TRUE(says(-ETIMEDOUT, "the channel is full"));
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, bslice_sender_send(ch.tx, text, 0, BSLICE_FOREVER));
	keep_interrupting(false);
	EXPECT_EQ(-EAGAIN, bslice_sender_send(ch.tx, text, 0, 0));
	EXPECT_EQ(0, poll_events(tx, 0));
	EXPECT_EQ(POLLIN, poll_events(rx, 0));

	ASSERT_EQ(sent,
		  bslice_receiver_recv_batch(ch.rx, msgs, ARRAY_SIZE(msgs), 0));
	EXPECT_EQ(0, poll_events(rx, 0));
	bslice_receiver_release(ch.rx, &msgs[sent - 1]);
	EXPECT_EQ(POLLOUT, poll_events(tx, 0));
}

TEST_F(lib, closing_either_end_is_epipe_at_the_other)
{
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);

	ASSERT_EQ(0, send_text(&ch, "last", 0));
	bslice_sender_free(ch.tx);
	EXPECT_TRUE(next_is(&ch, "last"));
	EXPECT_EQ(-EPIPE, bslice_receiver_recv(ch.rx, &msg, BSLICE_FOREVER));
	EXPECT_TRUE(says(-EPIPE, "end of file"));

	ASSERT_EQ(0, bslice_sender_new(&ch.tx, ch.rx, 0));
	bslice_receiver_free(ch.rx);
	ch.rx = NULL;
	EXPECT_EQ(-EPIPE, send_text(&ch, "nobody", 0));
	EXPECT_TRUE(says(-EPIPE, "peer"));
}

static void send_from_a_sandbox(struct __test_metadata *_metadata, void *sock)
{
	struct channel ch = {};
	DEFINE_BUF(text);

	forbid_open(ENOENT);
	EXPECT_EQ(0, bslice_sender_from_socket(&ch.tx, *(int *)sock));
	EXPECT_EQ(0, set_string(&text, "sandboxed"));
	EXPECT_EQ(0, bslice_sender_send(ch.tx, bslice_span_buf(&text), 0, 0));
}

TEST_F(lib, a_sending_end_crosses_a_socket_with_its_badge)
{
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	DEFINE_BUF(buf);
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	ASSERT_EQ(0, bslice_sender_to_socket(ch.tx, ends[0]));
	bslice_fini();
	EXPECT_EQ(0, in_child(_metadata, send_from_a_sandbox, &ends[1]));
	ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
	EXPECT_TRUE(message_is(&msg, "sandboxed", 9));
	EXPECT_EQ(BADGE, msg.badge);

	/* An end is no buffer, and a buffer is no end. */
	ASSERT_EQ(0, bslice_sender_to_socket(ch.tx, ends[0]));
	EXPECT_EQ(-EBADFD, bslice_buf_recv(&buf, ends[1], 0, SIZE_MAX));
	ASSERT_EQ(0, bslice_buf_send(&buf, ends[0], 0, 0));
	EXPECT_EQ(-EBADFD, bslice_sender_from_socket(&ch.tx, ends[1]));
}

TEST_F(lib, ends_can_be_taken_from_descriptors_of_their_own_type)
{
	struct bslice_channel_info_args info;
	DEFINE_CHANNEL(ch, RING, 0, BADGE);
	struct channel copy __attribute__((cleanup(close_channel))) = {};
	int rx = bslice_receiver_fd(ch.rx);
	int tx = bslice_sender_share(ch.tx, BSLICE_INHERIT);

	EXPECT_EQ(0, fcntl(tx, F_GETFD));
	EXPECT_EQ(-EOPNOTSUPP, bslice_sender_share(ch.tx, 1));
	EXPECT_EQ(-EOPNOTSUPP, bslice_receiver_from_fd(&copy.rx, rx, 1));
	EXPECT_EQ(-EBADFD, bslice_receiver_from_fd(&copy.rx, tx, 0));
	EXPECT_EQ(-EBADFD, bslice_sender_from_fd(&copy.tx, rx));
	ASSERT_EQ(0, bslice_sender_from_fd(&copy.tx, tx));
	ASSERT_EQ(0, bslice_channel_query(tx, &info));
	EXPECT_EQ(BADGE, info.badge);
	EXPECT_EQ(RING, info.capacity);

	/* Whoever gave the descriptor cannot make our sends stop waiting. */
	ASSERT_EQ(0, fcntl(tx, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(0, fcntl(bslice_sender_fd(copy.tx), F_GETFL) & O_NONBLOCK);
	close(tx);

	ASSERT_EQ(0, send_text(&copy, "one", 0));
	ASSERT_EQ(0, send_text(&copy, "two", 0));
	EXPECT_TRUE(next_is(&ch, "one"));
	ASSERT_EQ(0, bslice_receiver_from_fd(&copy.rx, rx, 0));
	EXPECT_TRUE(next_is(&copy, "two"));
}

TEST_F(lib, a_channel_refuses_what_is_past_its_limits)
{
	struct channel ch __attribute__((cleanup(close_channel))) = {};

	EXPECT_EQ(-EFBIG,
		  bslice_receiver_new(&ch.rx, BSLICE_CAPACITY_MAX + 1, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP, bslice_receiver_new(&ch.rx, 0, 0, 1U << 31));
	EXPECT_EQ(-EINVAL, bslice_receiver_new(&ch.rx, 0, 0,
					       BSLICE_CHANNEL_VALID_ONLY |
						       BSLICE_CHANNEL_BYTES));
	EXPECT_TRUE(says(-EINVAL, "cannot both"));
	ASSERT_EQ(0, bslice_receiver_new(&ch.rx, 0, 4, 0));
	ASSERT_EQ(0, bslice_sender_new(&ch.tx, ch.rx, 0));
	EXPECT_EQ(0, send_text(&ch, "four", 0));
	EXPECT_EQ(-EMSGSIZE, send_text(&ch, "five!", 0));
}

static void drain_in_silence(struct __test_metadata *_metadata, void *ch)
{
	forbid_system_calls();
	for (int i = 0; i < 100; i++)
		EXPECT_TRUE(next_is(ch, "waiting"));
}

TEST_F(lib, receiving_and_releasing_make_no_system_call)
{
	DEFINE_CHANNEL(ch, RING, 0, BADGE);

	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, send_text(&ch, "waiting", 0));
	EXPECT_EQ(0, in_child(_metadata, drain_in_silence, &ch));
}

#define THREADS 4
#define EACH 2000

static struct bslice_sender *shared_sender;
static char *shared_text;

static size_t len_of(uint64_t sequence)
{
	return sequence % 200 ? sequence * 37 % 500 : 3 * PAGE;
}

static void *send_many(void *number)
{
	for (uint64_t i = 0; i < EACH; i++)
		MUST(bslice_sender_send(
			shared_sender,
			bslice_span_mem(shared_text + i, len_of(i)),
			i * THREADS + (uintptr_t)number, BSLICE_FOREVER));
	return NULL;
}

/* The ring is so small that both ends keep having to wake each other. */
TEST_F(lib, threads_share_a_sender_and_no_wake_up_is_lost)
{
	uint64_t next[THREADS] = {};
	pthread_t threads[THREADS];
	struct bslice_message msg;
	DEFINE_CHANNEL(ch, PAGE, 0, BADGE);

	shared_sender = ch.tx;
	shared_text = pattern(EACH + 3 * PAGE);
	for (uintptr_t i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, send_many,
					    (void *)i));
	for (int i = 0; i < THREADS * EACH; i++) {
		uint64_t sequence;

		ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, BSLICE_FOREVER));
		sequence = next[msg.tag % THREADS]++;
		ASSERT_EQ(sequence, msg.tag / THREADS);
		ASSERT_TRUE(message_is(&msg, shared_text + sequence,
				       len_of(sequence)));
		bslice_receiver_release(ch.rx, &msg);
	}
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
}

TEST_HARNESS_MAIN

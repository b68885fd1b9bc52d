// SPDX-License-Identifier: GPL-2.0-only
/* The library's sending through a lane. */
#include "lib_fixture.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

TEST_F(lib, messages_stay_in_order_by_lane_and_by_call)
{
	size_t lens[] = { 0, 7, 64, 300, 5000, 70000, 2 * MIB, 1 };
	char *text = repeated("a\u00e9\u4e16..", 2 * MIB);
	struct bslice_receiver *rx;
	struct bslice_message msg;
	struct bslice_sender *tx;

	ASSERT_EQ(0, bslice_receiver_new(&rx, 0, 0, 0));
	ASSERT_EQ(0, bslice_sender_new(&tx, rx, 9));
	ASSERT_EQ(0, bslice_sender_open_lane(tx, 0));
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++)
		ASSERT_EQ(0, bslice_sender_send(
				     tx, bslice_span_mem(text, lens[i]), i, 0));
	bslice_sender_free(tx);
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		ASSERT_EQ(0, bslice_receiver_recv(rx, &msg, 0));
		EXPECT_EQ(i, msg.tag);
		EXPECT_EQ(9, msg.badge);
		ASSERT_EQ(lens[i], msg.len);
		EXPECT_EQ(0, memcmp(text, msg.ptr, msg.len));
		bslice_receiver_release(rx, &msg);
	}
	EXPECT_EQ(-EPIPE, bslice_receiver_recv(rx, &msg, 0));
	bslice_receiver_free(rx);
}

static void open_lane(struct channel *channel, size_t capacity)
{
	MUST(bslice_sender_open_lane(channel->tx, capacity));
}

static int send_text(struct channel *channel, const char *text, int timeout_ms)
{
	return bslice_sender_send(channel->tx, bslice_span_cstr(text), 0,
				  timeout_ms);
}

/* Whether the next message is this one. It is released. */
static bool next_is(struct channel *channel, const char *text)
{
	struct bslice_message msg;
	bool same;

	if (bslice_receiver_recv(channel->rx, &msg, 0))
		return false;
	same = msg.len == strlen(text) && !memcmp(msg.ptr, text, msg.len);
	bslice_receiver_release(channel->rx, &msg);
	return same;
}

/* A message that went by lane is not in the ring until the receiver asks. */
static uint64_t in_ring(struct channel *channel)
{
	struct bslice_channel_info_args info;

	MUST(bslice_channel_query(bslice_receiver_fd(channel->rx), &info));
	return info.queued;
}

static int fill(struct channel *channel)
{
	int count = 0, err;

	while (!(err = send_text(channel, "filler", 0)))
		count++;
	MUST(err == -EAGAIN ? 0 : err);
	return count;
}

TEST_F(lib, a_lane_is_opened_once_and_charged_until_the_sender_is_freed)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);
	int64_t bytes = counter("bytes");
	int fds = open_fds(), err;

	err = bslice_sender_open_lane(ch.tx, 4 * MIB + 1);
	EXPECT_EQ(-EFBIG, err);
	EXPECT_TRUE(says(err, "4 MiB"));
	limit_fds(0);
	EXPECT_EQ(-EMFILE, bslice_sender_open_lane(ch.tx, 0));
	limit_fds(-1);
	EXPECT_EQ(bytes, counter("bytes"));
	EXPECT_EQ(0, send_text(&ch, "by call", 0));
	EXPECT_TRUE(next_is(&ch, "by call"));

	ASSERT_EQ(0, bslice_sender_open_lane(ch.tx, MIB));
	ASSERT_EQ(0, bslice_sender_open_lane(ch.tx, 4 * MIB));
	EXPECT_LE(bytes + MIB, counter("bytes"));
	EXPECT_GT(bytes + 2 * MIB, counter("bytes"));
	EXPECT_EQ(fds + 1, open_fds());
	bslice_sender_free(ch.tx);
	ch.tx = NULL;
	EXPECT_GT(bytes, counter("bytes"));
	EXPECT_EQ(fds - 1, open_fds());
}

TEST_F(lib, the_send_that_is_invalid_is_the_one_that_fails)
{
	static const char *const bad[] = { "\xff", "12345678\xc3", "\xc0\x80",
					   "é\xed\xa0\x80",
					   "\xf4\x90\x80\x80" };
	DEFINE_CHANNEL(ch, 0, BSLICE_CHANNEL_VALID_ONLY, 0);
	char *text = repeated("é", 3001);

	open_lane(&ch, 0);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ASSERT_EQ(0, send_text(&ch, "good \ufffd 😀", 0));
		EXPECT_EQ(0, in_ring(&ch));
		EXPECT_EQ(-EILSEQ, send_text(&ch, bad[i], 0));
		EXPECT_TRUE(next_is(&ch, "good \ufffd 😀"));
	}
	EXPECT_EQ(-EILSEQ, send_text(&ch, text, 0));
	text[3000] = 0;
	EXPECT_EQ(0, send_text(&ch, text, 0));
	EXPECT_EQ(0, send_text(&ch, "last", 0));
	EXPECT_TRUE(next_is(&ch, text));
	EXPECT_TRUE(next_is(&ch, "last"));
}

TEST_F(lib, the_send_that_is_too_long_is_the_one_that_fails)
{
	struct bslice_span parts[] = { bslice_span_cstr("123"),
				       bslice_span_cstr("456") };
	struct channel ch;

	ASSERT_EQ(0, bslice_receiver_new(&ch.rx, 0, 5, 0));
	ASSERT_EQ(0, bslice_sender_new(&ch.tx, ch.rx, 0));
	open_lane(&ch, 0);
	EXPECT_EQ(-EMSGSIZE, send_text(&ch, "123456", 0));
	EXPECT_EQ(-EMSGSIZE, bslice_sender_send_parts(ch.tx, parts, 2, 0, 0));
	parts[1].len = UINT64_MAX - 1;
	EXPECT_EQ(-EFBIG, bslice_sender_send_parts(ch.tx, parts, 2, 0, 0));
	EXPECT_EQ(-EFAULT,
		  bslice_sender_send(ch.tx, bslice_span_mem(NULL, 1), 0, 0));
	EXPECT_EQ(0, send_text(&ch, "12345", 0));
	EXPECT_TRUE(next_is(&ch, "12345"));
	close_channel(&ch);
}

TEST_F(lib, parts_make_one_message)
{
	struct bslice_span parts[] = { bslice_span_cstr("caf\xc3"),
				       bslice_span_mem(NULL, 0),
				       bslice_span_cstr("\xa9") };
	DEFINE_CHANNEL(ch, 0, BSLICE_CHANNEL_VALID_ONLY, 0);
	DEFINE_BUF(string);

	open_lane(&ch, 0);
	ASSERT_EQ(0, bslice_sender_send_parts(ch.tx, parts, 3, 0, 0));
	EXPECT_EQ(0, in_ring(&ch));
	EXPECT_EQ(-EILSEQ, bslice_sender_send_parts(ch.tx, parts, 2, 0, 0));
	ASSERT_EQ(0, set_string(&string, "\xa9 noir"));
	parts[2] = bslice_span_buf(&string);
	ASSERT_EQ(0, bslice_sender_send_parts(ch.tx, parts, 3, 0, 0));
	EXPECT_TRUE(next_is(&ch, "café"));
	EXPECT_TRUE(next_is(&ch, "café noir"));
}

TEST_F(lib, a_batch_keeps_its_order_and_stops_at_the_first_failure)
{
	struct bslice_send_item items[] = {
		{ bslice_span_cstr("one") },
		{ bslice_span_cstr("tw"), 0, BSLICE_ITEM_MORE },
		{ bslice_span_cstr("o") },
		{ bslice_span_cstr("three"), 0, BSLICE_ITEM_ATTACH },
		{ bslice_span_cstr("four") },
		{ bslice_span_cstr("fi\xff") },
		{ bslice_span_cstr("six") },
	};
	static const char *const texts[] = { "one", "two", "three", "four",
					     "four" };
	DEFINE_CHANNEL(ch, 0, BSLICE_CHANNEL_VALID_ONLY, 0);
	uint64_t at = 0;

	open_lane(&ch, 0);
	EXPECT_EQ(0, bslice_sender_send_batch(ch.tx, items, 0, 0, &at));
	EXPECT_EQ(4, bslice_sender_send_batch(ch.tx, items, 7, 0, &at));
	EXPECT_EQ(1, bslice_sender_send_batch(ch.tx, items + 4, 3, 0, &at));
	EXPECT_EQ(-EILSEQ,
		  bslice_sender_send_batch(ch.tx, items + 5, 2, 0, &at));
	EXPECT_EQ(2, at);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		EXPECT_TRUE(next_is(&ch, texts[i]));
	EXPECT_FALSE(next_is(&ch, "six"));
}

TEST_F(lib, a_batch_takes_what_the_lane_has_room_for)
{
	struct bslice_send_item items[8] = {};
	DEFINE_CHANNEL(ch, 0, 0, 0);

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i].src = bslice_span_mem(pattern(PAGE / 4), PAGE / 4);
	open_lane(&ch, PAGE);
	EXPECT_EQ(3, bslice_sender_send_batch(ch.tx, items, 8, 10, NULL));
	EXPECT_EQ(-ETIMEDOUT,
		  bslice_sender_send_batch(ch.tx, items, 8, 10, NULL));
}

TEST_F(lib, a_full_lane_refuses_times_out_and_polls)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);
	int fd = bslice_sender_fd(ch.tx), count, err;

	open_lane(&ch, PAGE);
	count = fill(&ch);
	EXPECT_EQ(PAGE / 32, count);
	EXPECT_EQ(0, poll_events(fd, 0));
	err = send_text(&ch, "late", 10);
	EXPECT_EQ(-ETIMEDOUT, err);
	EXPECT_TRUE(says(err, "lane is full"));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, send_text(&ch, "late", BSLICE_FOREVER));
	while (count--)
		ASSERT_TRUE(next_is(&ch, "filler"));
	EXPECT_EQ(POLLOUT, poll_events(fd, 0));
	EXPECT_EQ(0, send_text(&ch, "in time", 0));
	EXPECT_TRUE(next_is(&ch, "in time"));
}

TEST_F(lib, a_closed_receiver_is_epipe)
{
	for (int full = 0; full < 2; full++) {
		DEFINE_CHANNEL(ch, 0, 0, 0);

		open_lane(&ch, PAGE);
		EXPECT_LE(0, full ? fill(&ch) : send_text(&ch, "first", 0));
		bslice_receiver_free(ch.rx);
		ch.rx = NULL;
		EXPECT_EQ(-EPIPE, send_text(&ch, "late", BSLICE_FOREVER));
		EXPECT_EQ(-EPIPE, send_text(&ch, "later", 0));
	}
}

static void send_as_child(struct __test_metadata *_metadata, void *arg)
{
	struct channel *ch = arg;
	uint64_t before;

	EXPECT_EQ(0, send_text(ch, "child by call", 0));
	before = in_ring(ch);
	EXPECT_LT(0, before);
	EXPECT_EQ(0, bslice_sender_open_lane(ch->tx, 0));
	EXPECT_EQ(0, send_text(ch, "child by lane", 0));
	EXPECT_EQ(before, in_ring(ch));
}

TEST_F(lib, a_child_sends_by_call_until_it_opens_its_own)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);

	open_lane(&ch, 0);
	ASSERT_EQ(0, send_text(&ch, "before", 0));
	ASSERT_EQ(0, in_child(_metadata, send_as_child, &ch));
	EXPECT_TRUE(next_is(&ch, "before"));
	EXPECT_TRUE(next_is(&ch, "child by call"));
	EXPECT_TRUE(next_is(&ch, "child by lane"));
	ASSERT_EQ(0, send_text(&ch, "after", 0));
	EXPECT_EQ(0, in_ring(&ch));
	EXPECT_TRUE(next_is(&ch, "after"));
}

#define THREADS 4
#define STREAM_LEN 1000

static const char *stream_text(void)
{
	return repeated("aé世😀 plain.", 20 * KIB);
}

/* One in 16 is too long for a lane of one page. The tag tells the stream and the number. */
static size_t stream_len(uint64_t tag)
{
	uint64_t random = prng_next(&(struct prng){ tag });

	return random % 16 ? (random >> 8) % 200 : 16 * KIB + random % 999;
}

static void send_stream(struct bslice_sender *tx, uint64_t stream)
{
	const char *text = stream_text();

	for (uint64_t tag = stream << 32; (uint32_t)tag < STREAM_LEN; tag++)
		MUST(bslice_sender_send(tx,
					bslice_span_mem(text, stream_len(tag)),
					tag, BSLICE_FOREVER));
}

static bool receives_streams(struct bslice_receiver *rx, unsigned int count)
{
	const char *text = stream_text();
	uint32_t next[THREADS] = {};
	struct bslice_message msg;

	for (unsigned int i = 0; i < count * STREAM_LEN; i++) {
		MUST(bslice_receiver_recv(rx, &msg, BSLICE_FOREVER));
		if (msg.tag >> 32 >= count ||
		    (uint32_t)msg.tag != next[msg.tag >> 32]++ ||
		    msg.len != stream_len(msg.tag) ||
		    memcmp(msg.ptr, text, msg.len))
			return false;
		bslice_receiver_release(rx, &msg);
	}
	return true;
}

static void *send_next_stream(void *tx)
{
	static atomic_uint streams;

	send_stream(tx, streams++);
	return NULL;
}

TEST_F(lib, threads_share_a_sender_while_its_lane_is_opened)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, send_next_stream,
					    ch.tx));
		if (!i)
			open_lane(&ch, PAGE);
	}
	ASSERT_TRUE(receives_streams(ch.rx, THREADS));
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
}

#define PEER_FD 100

/* This program as a peer, with either end of a channel at PEER_FD. */
static int run_peer(void)
{
	struct bslice_receiver *rx;
	struct bslice_sender *tx;

	if (!bslice_receiver_from_fd(&rx, PEER_FD, 0))
		_exit(!receives_streams(rx, 1));
	MUST(bslice_sender_from_fd(&tx, PEER_FD));
	MUST(bslice_sender_open_lane(tx, PAGE));
	send_stream(tx, 0);
	_exit(0);
}

static pid_t start_64_bit_peer(int fd)
{
	pid_t child = MUST(sys(fork()));
	char path[PATH_MAX];

	if (child)
		return child;
	snprintf(path, sizeof(path), "%s/selftests/lib_lane_test",
		 getenv("BSLICE_BUILD"));
	MUST(sys(dup2(fd, PEER_FD)));
	return MUST(sys(execl(path, path, "peer", NULL)));
}

/* In the m32 pass, this is a 32-bit program at each end in turn. */
TEST_F(lib, the_other_end_may_be_a_64_bit_program)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);
	pid_t peer = start_64_bit_peer(bslice_sender_fd(ch.tx));

	ASSERT_TRUE(receives_streams(ch.rx, 1));
	EXPECT_EQ(0, reap(peer));
	peer = start_64_bit_peer(bslice_receiver_fd(ch.rx));
	open_lane(&ch, PAGE);
	send_stream(ch.tx, 0);
	EXPECT_EQ(0, reap(peer));
}

#define BURSTS 10
#define BURST (PAGE / 64)

/* The receiver is in another process, and neither side gets ahead by more than a burst. */
struct lockstep {
	atomic_uint sent, received;
};

static void send_in_lockstep(struct channel *ch, struct lockstep *step)
{
	size_t burst = BURST;
	int err = 0;

	open_lane(ch, PAGE);
	MUST(send_text(ch, "wakes", 0));
	forbid_system_calls();
	while (step->sent < BURSTS) {
		for (size_t i = 0; i < burst; i++)
			err |= send_text(ch, "no call", BSLICE_FOREVER);
		step->sent++;
		while (step->received < step->sent)
			;
	}
	syscall(SYS_exit_group, !!err);
}

TEST_F(lib, a_busy_sender_makes_no_system_call)
{
	struct lockstep *step = shared_memory(sizeof(*step));
	DEFINE_CHANNEL(ch, 0, BSLICE_CHANNEL_VALID_ONLY, 0);
	pid_t child = fork();

	if (!child)
		send_in_lockstep(&ch, step);
	for (; step->received < BURSTS; step->received++) {
		while (step->sent == step->received) {
			ASSERT_EQ(0, waitpid(child, NULL, WNOHANG));
			usleep(100);
		}
		if (!step->received)
			ASSERT_TRUE(next_is(&ch, "wakes"));
		for (size_t i = 0; i < BURST; i++)
			ASSERT_TRUE(next_is(&ch, "no call"));
	}
	EXPECT_EQ(0, reap(child));
}

static void receive_without_calls(struct __test_metadata *_metadata, void *arg)
{
	bool all = next_is(arg, "filler");

	forbid_system_calls();
	for (size_t i = 1; i < 4 * KIB / 32; i++)
		all &= next_is(arg, "filler");
	EXPECT_TRUE(all);
}

TEST_F(lib, one_call_of_the_receiver_gets_many_messages)
{
	DEFINE_CHANNEL(ch, 0, 0, 0);

	open_lane(&ch, PAGE);
	fill(&ch);
	EXPECT_EQ(0, in_child(_metadata, receive_without_calls, &ch));
}

/* Where an atomic operation is a loop, it never ends while it is stepped. */
#define STEPS_MAX 2000

TEST_F(lib, a_sender_stopped_at_each_instruction_holds_nobody_up)
{
	atomic_bool *sent = shared_memory(sizeof(*sent));
	DEFINE_CHANNEL(ch, 0, 0, 1);
	struct channel other = { ch.rx };
	int status, arrived = 0;
	struct bslice_message msg;
	pid_t child = fork();

	if (!child) {
		open_lane(&ch, 0);
		MUST(send_text(&ch, "stepped", 0));
		MUST(sys(ptrace(PTRACE_TRACEME, 0, NULL, NULL)));
		raise(SIGSTOP);
		*sent = !send_text(&ch, "stepped", 0);
		_exit(0);
	}
	ASSERT_EQ(0, bslice_sender_new(&other.tx, ch.rx, 2));
	open_lane(&other, 0);
	ASSERT_EQ(0, bslice_receiver_set(ch.rx, BSLICE_OPTION_SPIN, 0));
	for (int steps = 0;
	     waitpid(child, &status, 0) == child && WIFSTOPPED(status);
	     steps++) {
		struct bslice_wait_args brief = { .timeout_ns = 1 };
		bool heard = false;

		ASSERT_EQ(0, send_text(&other, "stepped", 0));
		/* A wait that sleeps, however briefly, makes the lanes notify. */
		while (!bs_call(bslice_receiver_fd(ch.rx), WAIT, &brief)) {
			ASSERT_EQ(0, bslice_receiver_recv(ch.rx, &msg, 0));
			ASSERT_EQ(7, msg.len);
			ASSERT_EQ(0, memcmp("stepped", msg.ptr, 7));
			heard |= msg.badge == 2;
			arrived += msg.badge == 1;
			bslice_receiver_release(ch.rx, &msg);
		}
		ASSERT_TRUE(heard);
		if (*sent)
			ASSERT_EQ(2, arrived);
		ptrace(*sent || steps > STEPS_MAX ? PTRACE_CONT :
						    PTRACE_SINGLESTEP,
		       child, NULL, NULL);
	}
	EXPECT_TRUE(*sent);
	EXPECT_EQ(2, arrived + next_is(&ch, "stepped"));
	bslice_sender_free(other.tx);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "peer"))
		return run_peer();
	return test_harness_run(argc, argv);
}

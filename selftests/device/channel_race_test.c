// SPDX-License-Identifier: GPL-2.0-only
/*
 * Channels under load, and senders that misbehave in mid-send. BSLICE_MESSAGES and
 * BSLICE_WAKEUPS set how many of each the long tests go through.
 */
#include "fixture.h"
#include "lanes.h"
#include "waiter.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#define TIME_LIMIT (4 * 60 * 60)
#define SENDERS 8
#define BATCH 16
#define TEXT_LEN (128 * KIB)
#define CAPACITY (64 * KIB)

static char *text;

/* Both sides work out each message from its sender and its number. */
static struct bslice_span message(uint64_t badge, uint64_t number)
{
	uint64_t random = prng_next(&(struct prng){ number * SENDERS + badge });
	size_t limit = random % 1024 ? random % 32 ? 100 : 3000 : CAPACITY;

	return span_mem(text + (random >> 10) % CAPACITY,
			(random >> 32) % limit);
}

/* What a sender does depends on these bits of its badge. */
enum {
	POLLS = 1,
	BATCHES = 2,
	HAS_LANE = 4
};

/* Each way of waiting lasts for @span steps, so that an edge can be missed. */
static enum way way_at(uint64_t step, unsigned int span)
{
	return step / span % WAYS;
}

static bool goes_by_write(uint64_t badge, uint64_t number)
{
	return !(badge & BATCHES) && number % 61 == 60;
}

/* Returns how many it sent, of the @left messages from @number on. */
static int send_some(int tx, struct lane *lane, uint64_t badge, uint64_t number,
		     uint64_t left, __u32 flags)
{
	struct bslice_span next = message(badge, number);
	const void *bytes = (const void *)(uintptr_t)next.offset;
	size_t n = badge & BATCHES && left >= BATCH ? BATCH : 1;
	struct bslice_send_item items[BATCH] = {};
	int ret;

	if (goes_by_write(badge, number)) {
		MUST(sys(fcntl(tx, F_SETFL, flags ? O_NONBLOCK : 0)));
		ret = (int)sys(write(tx, bytes, next.len));
		MUST(sys(fcntl(tx, F_SETFL, 0)));
		return ret < 0 ? ret : 1;
	}
	if (badge & HAS_LANE && next.len <= lane->max_len && number % 199)
		return lane_send(lane, bytes, next.len, number, flags) ?: 1;
	for (size_t i = 0; i < n; i++)
		items[i] = (struct bslice_send_item){
			message(badge, number + i), number + i
		};
	return bs_send_items(tx, items, n, flags);
}

static void run_sender(int tx, uint64_t badge, uint64_t count)
{
	struct waiter waiter = {};
	struct lane lane = {};

	if (badge & HAS_LANE)
		lane = lane_make(tx, badge & BATCHES ? CAPACITY : PAGE);
	for (uint64_t sent = 0; sent < count;) {
		int ret;

		if (badge & POLLS)
			waiter_use(&waiter, way_at(sent, 200), tx, POLLOUT);
		ret = send_some(tx, &lane, badge, sent, count - sent,
				waiter_flags(&waiter));
		if (ret == -EAGAIN)
			waiter_wait(&waiter, -1);
		else
			sent += MUST(ret);
	}
	_exit(0);
}

/* A poller makes no call but its poll, so a lost wake-up hangs the test. */
static int await_message(struct receiver *rx, struct waiter *waiter,
			 enum way way)
{
	waiter_use(waiter, way, rx->fd, POLLIN);
	while (way != BY_BLOCKING &&
	       __atomic_load_n(&rx->cursor->sent, __ATOMIC_ACQUIRE) ==
		       rx->cursor->received)
		waiter_wait(waiter, -1);
	return receive(rx, 0);
}

static bool is_intact(struct receiver *rx, struct bslice_span want)
{
	const char *bytes = (const char *)(uintptr_t)want.offset;
	int taken;

	if (rx->record->len != want.len)
		return false;
	if (!rx->record->attached)
		return !memcmp(rx->bytes, bytes, want.len);
	taken = MUST(bs_take(rx->fd, rx->position));
	return replacing(taken, holds(taken, bytes, want.len));
}

TEST_F_TIMEOUT(bslice, nothing_is_lost_repeated_torn_or_reordered, TIME_LIMIT)
{
	uint64_t each = env_number("BSLICE_MESSAGES", 12000) / SENDERS,
		 next[SENDERS] = {};
	struct receiver rx = receiver_make(0, CAPACITY);
	struct waiter waiter = {};
	int status;

	text = scratch(TEXT_LEN);
	prng_fill(&(struct prng){ 1 }, text, TEXT_LEN);
	for (int badge = 0; badge < SENDERS; badge++) {
		int tx = MUST(bs_make_sender(rx.fd, badge));

		if (!MUST(sys(fork()))) {
			close(rx.fd);
			run_sender(tx, badge, each);
		}
		close(tx);
	}
	for (uint64_t i = 0; i < each * SENDERS; i++) {
		uint64_t badge;

		ASSERT_EQ(0, await_message(&rx, &waiter, way_at(i, 1000)));
		badge = rx.record->badge;
		ASSERT_GT(SENDERS, badge);
		ASSERT_EQ(goes_by_write(badge, next[badge]) ? 0 : next[badge],
			  rx.record->tag);
		ASSERT_TRUE(is_intact(&rx, message(badge, next[badge]++)));
		release(&rx);
	}
	EXPECT_EQ(-EPIPE, receive(&rx, 0));
	for (int badge = 0; badge < SENDERS; badge++) {
		EXPECT_EQ(each, next[badge]);
		EXPECT_LT(0, wait(&status));
		EXPECT_EQ(0, status);
	}
	TH_LOG("%ju messages", (uintmax_t)each * SENDERS);
}

/* @lane is NULL to send by call. */
static void play(struct receiver *rx, int tx, struct lane *lane, bool serves)
{
	uint64_t rounds = env_number("BSLICE_WAKEUPS", 600) / 2;
	struct waiter waiter = {};

	MUST(bs_set_option(rx->fd, BSLICE_OPTION_SPIN, 0));
	for (uint64_t step = serves; step < 2 * rounds + serves; step++) {
		uint64_t round = (step - serves) / 2;

		if (step % 2) {
			MUST(lane ? lane_send(lane, "ball", 4, round, 0) :
				    bs_send(tx, span_str("ball"), round));
			continue;
		}
		MUST(await_message(rx, &waiter, way_at(round, 20)));
		MUST(rx->record->tag == round ? 0 : -EILSEQ);
		release(rx);
	}
}

static int play_match(bool by_lane)
{
	struct receiver here = receiver_make(0, PAGE),
			there = receiver_make(0, PAGE);
	int to_here = bs_make_sender(here.fd, 0),
	    to_there = bs_make_sender(there.fd, 0);
	pid_t child = MUST(sys(fork()));
	int tx = child ? to_there : to_here;
	struct lane lane;

	if (by_lane)
		lane = lane_make(tx, PAGE);
	play(child ? &here : &there, tx, by_lane ? &lane : NULL, child);
	if (!child)
		_exit(0);
	return reap(child);
}

TEST_F_TIMEOUT(bslice, a_receiver_is_always_woken, TIME_LIMIT)
{
	EXPECT_EQ(0, play_match(false));
}

TEST_F_TIMEOUT(bslice, a_receiver_is_always_woken_by_a_lane, TIME_LIMIT)
{
	EXPECT_EQ(0, play_match(true));
}

/* @lane is NULL to send by call. */
static void send_and_wait(int tx, struct lane *lane, size_t len, uint64_t count)
{
	struct bslice_send_item item = { span_mem(scratch(len), len) };
	const void *bytes = (const void *)(uintptr_t)item.src.offset;
	struct waiter waiter = {};

	while (item.tag < count) {
		__u32 flags;
		int ret;

		waiter_use(&waiter, way_at(item.tag, 20), tx, POLLOUT);
		flags = waiter_flags(&waiter);
		ret = lane ? lane_send(lane, bytes, len, item.tag, flags) :
			     bs_send_items(tx, &item, 1, flags);
		if (ret == -EAGAIN)
			waiter_wait(&waiter, -1);
		else
			item.tag += MUST(ret) >= 0;
	}
	_exit(0);
}

/* Two messages fill the ring, so each release races with a sender going to sleep. */
TEST_F_TIMEOUT(bslice, a_sender_is_always_woken, TIME_LIMIT)
{
	uint64_t count = env_number("BSLICE_WAKEUPS", 600);
	struct receiver rx = receiver_make(BSLICE_CHANNEL_BYTES, PAGE);
	int tx = bs_make_sender(rx.fd, 0);
	pid_t child = fork();

	if (!child)
		send_and_wait(tx, NULL, PAGE / 2 - RECORD, count);
	/* It spins, since any call would hide a release that the module missed. */
	for (uint64_t i = 0; i < count; i++) {
		while (__atomic_load_n(&rx.cursor->sent, __ATOMIC_ACQUIRE) ==
		       rx.cursor->received)
			sched_yield();
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		release(&rx);
	}
	EXPECT_EQ(0, reap(child));
}

/* Three messages fill the lane, and a wake-up makes room for two. */
TEST_F_TIMEOUT(bslice, a_sender_is_always_woken_by_a_drain, TIME_LIMIT)
{
	uint64_t count = 2 * env_number("BSLICE_WAKEUPS", 600);
	struct receiver rx = receiver_make(BSLICE_CHANNEL_BYTES, PAGE);
	struct lane lane = lane_with_badge(rx.fd, 0, PAGE);
	pid_t child = fork();

	if (!child)
		send_and_wait(lane.fd, &lane, lane.max_len, count);
	for (uint64_t i = 0; i < count; i++) {
		ASSERT_EQ(0, receive(&rx, 0));
		ASSERT_EQ(i, rx.record->tag);
		release(&rx);
	}
	EXPECT_EQ(0, reap(child));
}

static atomic_bool over;

static void *scribble(void *unused)
{
	static const char *const units[] = { "plain", "世", "\xffz" };

	for (unsigned int i = 0; !over; i++)
		repeat_into(text, units[i % 3], 20000);
	return NULL;
}

TEST_F(bslice, facts_are_true_of_a_source_that_changes)
{
	struct receiver rx = receiver_make(0, CAPACITY);
	int slice = bs_make(dev, TEXT_LEN, TEXT_LEN),
	    tx = bs_make_sender(rx.fd, 0);
	struct bslice_facts truth;
	pthread_t thread;

	text = map_shared(slice, 0, TEXT_LEN, PROT_RW);
	ASSERT_EQ(0, pthread_create(&thread, NULL, scribble, NULL));
	for (int i = 0; i < 200; i++) {
		size_t len = i % 4 < 2 ? 300 : 20000;

		ASSERT_EQ(1, bs_send(tx,
				     i % 2 ? span_mem(text, len) :
					     span_part(slice, 0, len),
				     0));
		ASSERT_EQ(0, receive(&rx, 0));
		ASSERT_EQ(0, bs_scan(dev, span_mem(rx.bytes, len), &truth));
		expect_facts(_metadata, truth, rx.record->facts);
		release(&rx);
	}
	over = true;
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

static struct receiver lapped;

/* Keeps the ring full, and puts each record where a message's bytes were. */
static void *lap(void *unused)
{
	int tx = MUST(bs_make_sender(lapped.fd, 0));
	char *bytes = memset(scratch(PAGE), 0xff, PAGE);

	for (unsigned int i = 0; !over; i++) {
		if (bs_try_send(tx,
				span_mem(bytes, PAGE / 4 + i % 7 * RECORD)) > 0)
			continue;
		MUST(receive(&lapped, 0));
		release(&lapped);
	}
	return NULL;
}

/* An interrupt between two of the module's loads lets the other thread go round the ring. */
TEST_F_TIMEOUT(bslice, an_onlooker_does_not_take_progress_for_damage,
	       TIME_LIMIT)
{
	struct pollfd fds[128];
	pthread_t thread;
	int len;

	lapped = receiver_make(BSLICE_CHANNEL_BYTES, PAGE);
	for (size_t j = 0; j < ARRAY_SIZE(fds); j++)
		fds[j] = (struct pollfd){ lapped.fd, POLLIN };
	ASSERT_EQ(0, pthread_create(&thread, NULL, lap, NULL));
	for (uint64_t start = now_ns(); now_ns() - start < 2000000000;) {
		ASSERT_GE(PAGE, bs_channel_info(lapped.fd).queued);
		poll(fds, ARRAY_SIZE(fds), 0);
		for (size_t j = 0; j < ARRAY_SIZE(fds); j++) {
			ASSERT_EQ(0, fds[j].revents & POLLERR);
			if (j % 8 == 0)
				ASSERT_EQ(0,
					  bs_ioctl(lapped.fd, FIONREAD, &len));
		}
	}
	over = true;
	ASSERT_EQ(0, pthread_join(thread, NULL));
}

static void expect_whole_until(struct __test_metadata *_metadata,
			       struct receiver *rx, __u64 badge)
{
	do {
		ASSERT_EQ(0, receive(rx, 0));
		ASSERT_TRUE(is_intact(rx, span_mem(text, rx->record->tag)));
		release(rx);
	} while (rx->record->badge != badge);
}

TEST_F(bslice, a_sender_stopped_or_killed_in_mid_send_harms_nobody)
{
	struct receiver rx = receiver_make(0, 4 * MIB);
	int victim_tx = bs_make_sender(rx.fd, 1), tx = bs_make_sender(rx.fd, 2);

	text = pattern(MIB);
	for (int round = 0; round < 6; round++) {
		pid_t victim = fork();

		while (!victim)
			MUST(bs_send(victim_tx, span_mem(text, MIB), MIB));
		expect_whole_until(_metadata, &rx, 1);
		ASSERT_EQ(0, kill(victim, round % 2 ? SIGSTOP : SIGKILL));
		await_state(victim, round % 2 ? 'T' : 'Z');
		ASSERT_EQ(1, bs_send(tx, span_mem(text, 100), 100));
		expect_whole_until(_metadata, &rx, 2);
		EXPECT_EQ(-SIGKILL, kill_and_reap(victim));
	}
}

TEST_HARNESS_MAIN

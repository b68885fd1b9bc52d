// SPDX-License-Identifier: GPL-2.0-only
/*
 * Channels under load, and senders that misbehave in mid-send. BSLICE_MESSAGES and
 * BSLICE_WAKEUPS set how many of each the two long tests go through.
 */
#include "channels.h"
#include "fixture.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>

#define TIME_LIMIT (4 * 60 * 60)
#define SENDERS 8
#define BATCH 16
#define TEXT_LEN (128 * KIB)
#define CAPACITY (64 * KIB)

static char *text;

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *value = getenv(name);

	return value ? strtoull(value, NULL, 0) : otherwise;
}

/* Both sides work out each message from its sender and its number. */
static struct bslice_span message(uint64_t badge, uint64_t number)
{
	uint64_t random = prng_next(&(struct prng){ number * SENDERS + badge });
	size_t limit = random % 1024 ? random % 32 ? 100 : 3000 : CAPACITY;

	return span_mem(text + (random >> 10) % CAPACITY,
			(random >> 32) % limit);
}

/* Odd senders never block, and wait for an edge instead. */
static void run_sender(int tx, uint64_t badge, uint64_t count)
{
	struct epoll_event event = { EPOLLOUT | EPOLLET };
	struct bslice_send_item items[BATCH] = {};
	int epoll = MUST(sys(epoll_create1(0)));

	MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD, tx, &event)));
	for (uint64_t sent = 0; sent < count;) {
		size_t n = badge & 2 && count - sent >= BATCH ? BATCH : 1;
		int ret;

		for (size_t i = 0; i < n; i++)
			items[i] = (struct bslice_send_item){
				message(badge, sent + i), sent + i
			};
		ret = bs_send_items(tx, items, n,
				    badge & 1 ? BSLICE_NOWAIT : 0);
		if (ret == -EAGAIN)
			MUST(sys(epoll_wait(epoll, &event, 1, -1)));
		else
			sent += MUST(ret);
	}
	_exit(0);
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
	uint64_t each = setting("BSLICE_MESSAGES", 24000) / SENDERS,
		 next[SENDERS] = {};
	struct receiver rx = receiver_make(0, CAPACITY);
	int ret, status;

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
	while (!(ret = receive(&rx, 0))) {
		uint64_t badge = rx.record->badge;

		ASSERT_GT(SENDERS, badge);
		ASSERT_EQ(next[badge], rx.record->tag);
		ASSERT_TRUE(is_intact(&rx, message(badge, next[badge]++)));
		release(&rx);
	}
	EXPECT_EQ(-EPIPE, ret);
	for (int badge = 0; badge < SENDERS; badge++) {
		EXPECT_EQ(each, next[badge]);
		EXPECT_LT(0, wait(&status));
		EXPECT_EQ(0, status);
	}
	TH_LOG("%ju messages", (uintmax_t)each * SENDERS);
}

/* Waits in a different way each time. A lost wake-up hangs the test. */
static void await_message(struct receiver *rx, int epoll, uint64_t round)
{
	struct epoll_event event;

	if (round % 3 == 1)
		poll_events(rx->fd, POLLIN, -1);
	while (receive(rx, round % 3 == 2 ? BSLICE_NOWAIT : 0) == -EAGAIN)
		MUST(sys(epoll_wait(epoll, &event, 1, -1)));
	MUST(rx->record->tag == round ? 0 : -EILSEQ);
	release(rx);
}

static void play(struct receiver *rx, int tx, uint64_t rounds, bool serves)
{
	struct epoll_event event = { EPOLLIN | EPOLLET };
	int epoll = MUST(sys(epoll_create1(0)));

	MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD, rx->fd, &event)));
	for (uint64_t round = 0; round < rounds; round++) {
		if (!serves)
			await_message(rx, epoll, round);
		MUST(bs_send(tx, span_str("ball"), round));
		if (serves)
			await_message(rx, epoll, round);
	}
}

TEST_F_TIMEOUT(bslice, a_receiver_is_always_woken, TIME_LIMIT)
{
	uint64_t rounds = setting("BSLICE_WAKEUPS", 3000) / 2;
	struct receiver here = receiver_make(0, PAGE),
			there = receiver_make(0, PAGE);
	int to_here = bs_make_sender(here.fd, 0),
	    to_there = bs_make_sender(there.fd, 0);
	pid_t child = fork();

	if (!child) {
		play(&there, to_here, rounds, false);
		_exit(0);
	}
	play(&here, to_there, rounds, true);
	EXPECT_EQ(0, reap(child));
}

/* Two messages fill the ring, so each release races with a sender going to sleep. */
TEST_F_TIMEOUT(bslice, a_sender_is_always_woken, TIME_LIMIT)
{
	uint64_t count = setting("BSLICE_WAKEUPS", 3000);
	struct receiver rx = receiver_make(BSLICE_CHANNEL_BYTES, PAGE);
	struct bslice_span half = span_mem(scratch(PAGE), PAGE / 2 - RECORD);
	int tx = bs_make_sender(rx.fd, 0);
	pid_t child = fork();

	if (!child) {
		for (uint64_t i = 0; i < count; i++) {
			if (i % 2)
				MUST(bs_send(tx, half, 0));
			while (i % 2 == 0 && bs_try_send(tx, half) == -EAGAIN)
				poll_events(tx, POLLOUT, -1);
		}
		_exit(0);
	}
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

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lanes that change while they are drained, and readers that share them.
 * channel_race_test has lanes among its routes.
 */
#include "fixture.h"
#include "lanes.h"
#include "waiter.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#define READERS 3
#define ROUNDS 200

static struct receiver rx;
static struct lane lane;
static atomic_bool over;

/* A quarter of the lane that is rewritten. */
#define SLOT_LEN (4 * KIB - LANE_RECORD)

static void expect_true_facts(struct __test_metadata *_metadata)
{
	struct bslice_facts truth;

	ASSERT_GE(lane.max_len, rx.record->len);
	ASSERT_EQ((rx.record->len + 2 * RECORD - 1) / RECORD * RECORD,
		  rx.record->size);
	ASSERT_EQ(0, bs_scan(dev, span_mem(rx.bytes, rx.record->len), &truth));
	expect_facts(_metadata, truth, rx.record->facts);
}

/* Publishes a lap of the lane, whose first message has @len and whatever bytes are there. */
static void publish_lap(size_t len)
{
	for (size_t at = 0; at < lane.capacity;
	     len = SLOT_LEN - at % (4 * KIB)) {
		*(struct bslice_lane_record *)(lane.ring + at) =
			(struct bslice_lane_record){ len };
		at += (len + 2 * LANE_RECORD - 1) / LANE_RECORD * LANE_RECORD;
	}
	lane_publish(&lane, lane.cursor->written + lane.capacity);
	MUST(lane_notify(&lane));
}

static size_t rewritten_len;

static void *rewrite_first(void *unused)
{
	static const char *const units[] = { "plain", "世", "\xffz", "é" };

	for (unsigned int i = 0; !over; i++)
		repeat_into(lane.ring + LANE_RECORD, units[i % 4],
			    rewritten_len);
	return NULL;
}

TEST_F(bslice, facts_are_true_of_a_lane_that_is_rewritten_during_the_drain)
{
	size_t lens[] = { 7, 45, 250, SLOT_LEN };
	pthread_t thread;

	rx = receiver_make(0, 64 * KIB);
	for (size_t i = 0; i < ARRAY_SIZE(lens); i++) {
		lane = lane_with_badge(rx.fd, 0, 16 * KIB);
		rewritten_len = lens[i];
		over = false;
		ASSERT_EQ(0,
			  pthread_create(&thread, NULL, rewrite_first, NULL));
		for (int lap = 0; lap < 50; lap++) {
			publish_lap(lens[i]);
			ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
			ASSERT_EQ(lens[i], rx.record->len);
			expect_true_facts(_metadata);
			while (!receive(&rx, BSLICE_NOWAIT))
				release(&rx);
		}
		over = true;
		ASSERT_EQ(0, pthread_join(thread, NULL));
		lane_close(&lane);
	}
}

/* Mostly values that could be right, so that a drain gets some way in. */
static __u64 plausible(struct prng *prng, __u64 bound)
{
	return prng_below(prng, 200) ? prng_below(prng, bound) :
				       prng_next(prng);
}

/* Each lane is scribbled on, by its cursor and all over, until it breaks. */
static void scribble_for_ever(int tx)
{
	struct prng prng = { 1 };

	for (;; lane_close(&lane)) {
		lane = lane_make(tx, PAGE);
		do {
			for (int i = 0; i < 50; i++)
				((__u64 *)lane
					 .ring)[prng_below(&prng, PAGE / 8)] =
					plausible(&prng, 300);
			lane_publish(&lane,
				     lane.cursor->drained +
					     plausible(&prng, PAGE / 16) * 16);
		} while (bs_notify(lane.fd) != -EPROTO &&
			 prng_below(&prng, 100));
	}
}

TEST_F(bslice, a_sender_that_writes_garbage_loses_only_its_own)
{
	__u64 sent = 0, next = 0, garbled = 0;
	struct lane honest;
	pid_t child;
	int tx;

	rx = receiver_make(BSLICE_CHANNEL_VALID_ONLY, 16 * PAGE);
	tx = bs_make_sender(rx.fd, 1);
	child = fork();
	if (!child) {
		close(rx.fd);
		scribble_for_ever(tx);
	}
	close(tx);
	honest = lane_with_badge(rx.fd, 2, PAGE);
	lane.max_len = honest.max_len;
	while (next < 100 || garbled < 500) {
		if (sent == next && next <= garbled)
			ASSERT_EQ(0, lane_send(&honest, "héllo", 6, sent++, 0));
		ASSERT_EQ(0, receive(&rx, 0));
		expect_true_facts(_metadata);
		ASSERT_TRUE(rx.record->facts.valid);
		if (rx.record->badge == 2) {
			ASSERT_EQ(next++, rx.record->tag);
			ASSERT_EQ(0, memcmp("héllo", rx.bytes, 6));
		} else {
			ASSERT_EQ(1, rx.record->badge);
			garbled++;
		}
		release(&rx);
	}
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
	/* Closed lanes may hold more, but they come to an end. */
	lane_close(&honest);
	while (!receive(&rx, 0))
		release(&rx);
}

static pthread_barrier_t round_over;

static void *read_one_a_round(void *unused)
{
	char byte;

	for (unsigned int i = 0; i < ROUNDS; i++) {
		MUST(sys(read(rx.fd, &byte, 1)));
		pthread_barrier_wait(&round_over);
	}
	return NULL;
}

/* One that has its message does not come back to drain for the others. */
TEST_F(bslice, every_reader_gets_a_message)
{
	pthread_t threads[READERS];

	rx = receiver_make(0, PAGE);
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_SPIN, 0));
	lane = lane_with_badge(rx.fd, 0, 0);
	/* A second sender makes the turns short. */
	bs_make_sender(rx.fd, 0);
	pthread_barrier_init(&round_over, NULL, READERS + 1);
	for (int i = 0; i < READERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, read_one_a_round,
					    NULL));
	for (unsigned int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < READERS; i++)
			ASSERT_EQ(0, lane_send_text(&lane, "x"));
		pthread_barrier_wait(&round_over);
	}
	for (int i = 0; i < READERS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

static bool take_and_hold(void)
{
	__u64 at = __atomic_load_n(&rx.cursor->received, __ATOMIC_ACQUIRE);

	return __atomic_load_n(&rx.cursor->sent, __ATOMIC_ACQUIRE) > at &&
	       __atomic_compare_exchange_n(&rx.cursor->received, &at,
					   at + 2 * RECORD, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

/* With no call it is quick enough to take a message while its drain is still going on. */
static void *snatch_one(void *unused)
{
	while (!over && !take_and_hold())
		;
	return NULL;
}

static void *wait_for_one(void *way)
{
	struct waiter waiter = {};

	waiter_use(&waiter, (uintptr_t)way, rx.fd, POLLIN);
	while (!take_and_hold())
		if (bs_wait(rx.fd, waiter_flags(&waiter), 0) == -EAGAIN)
			waiter_wait(&waiter, -1);
	waiter_use(&waiter, BY_BLOCKING, -1, 0);
	over = true;
	return NULL;
}

TEST_F(bslice, a_reader_is_woken_though_another_holds_what_it_drained)
{
	pthread_t waiting, snatching;

	for (uintptr_t round = 0; round < ROUNDS / 2; round++) {
		rx = receiver_make(0, PAGE);
		lane = lane_with_badge(rx.fd, 0, PAGE);
		over = false;
		MUST(-pthread_create(&waiting, NULL, wait_for_one,
				     (void *)(round % BY_URING)));
		MUST(-pthread_create(&snatching, NULL, snatch_one, NULL));
		usleep(2000);
		ASSERT_EQ(0, lane_send_text(&lane, "first"));
		ASSERT_EQ(0, pthread_join(snatching, NULL));
		usleep(2000);
		ASSERT_EQ(0, lane_send_text(&lane, "second"));
		ASSERT_EQ(0, pthread_join(waiting, NULL));
		lane_close(&lane);
		receiver_close(&rx);
	}
}

TEST_HARNESS_MAIN

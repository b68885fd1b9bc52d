// SPDX-License-Identifier: GPL-2.0-only
/* The routines that may be given changing memory, under a racing writer. */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "support.h"

#include "kselftest_harness.h"

/* Most calls are short. The rest are long enough to bypass the cache. */
#define SHORT_TEXT 2400
#define MAX_TEXT 20000

/* A test ends once this many calls have overlapped a write, or time is up. */
#define ENOUGH_RACES 50000
#define MAX_SECONDS 2

/* The racing bytes end at a page that faults. */
static uint8_t *shared_end;
static atomic_size_t shared_len, writes;

/*
 * Makes a bad or a wide rune and takes it away again, so that the text is
 * mostly valid and a second look at any byte could change the facts.
 */
static void *write_for_ever(void *unused)
{
	static const uint32_t runes[] = { 0xE9, 0x4E16, 0x1F600 };

	for (;; writes++) {
		size_t back = BSLICE_UTF_MAX + random_below(shared_len);
		uint8_t *at = shared_end - back, bytes[BSLICE_UTF_MAX];
		size_t width = bslice_rune_encode(bytes,
						  runes[random_below(3)]);

		for (size_t i = 0; i < width; i++)
			__atomic_store_n(at + i, bytes[i], __ATOMIC_SEQ_CST);
		for (size_t i = 0; i < width; i++)
			__atomic_store_n(at + i, 0, __ATOMIC_RELAXED);
	}
	return NULL;
}

static void race(void (*call)(const struct bs_utf8_ops *ops, const uint8_t *src,
			      size_t len))
{
	time_t deadline = time(NULL) + MAX_SECONDS;
	size_t races = 0;
	pthread_t writer;

	shared_end = fenced_area() + FENCED_BYTES;
	if (pthread_create(&writer, NULL, write_for_ever, NULL))
		errx(1, "no thread");
	seed_random(1);
	while (races < ENOUGH_RACES && (!races || time(NULL) < deadline)) {
		size_t len = random_below(SHORT_TEXT), before = writes;

		if (!random_below(8))
			len = MAX_TEXT - len;
		shared_len = len;
		call(impls[random_below(nr_impls)], shared_end - len, len);
		races += writes != before;
	}
	printf("# %zu calls overlapped a write\n", races);
}

static void call_copy(const struct bs_utf8_ops *ops, const uint8_t *src,
		      size_t len)
{
	static uint8_t room[MAX_TEXT + 64];
	uint8_t *dst = room + random_below(64);
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, UINT64_MAX);
	ops->copy(&scan, dst, src, len);
	expect_facts(&scan, plain_facts(dst, len), dst, len, ops->name);
}

static void call_scan(const struct bs_utf8_ops *ops, const uint8_t *src,
		      size_t len)
{
	size_t cut = random_below(len + 1);
	struct bs_utf8_facts facts;
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, len);
	ops->scan(&scan, src, cut);
	ops->scan(&scan, src + cut, len - cut);
	bs_utf8_scan_finish(&scan, &facts);
	if (facts.runes > len || facts.kind > BS_UTF8_UCS4 ||
	    (facts.first_invalid >= len &&
	     facts.first_invalid != BS_UTF8_VALID))
		fail(src, len, "%s: the facts are out of range", ops->name);
}

static void call_transcode(const struct bs_utf8_ops *ops, const uint8_t *src,
			   size_t len)
{
	static uint8_t dst[MAX_TEXT];

	ops->transcode(dst, 1, src, 1, len, 0x7F);
	if (plain_facts(dst, len).kind != BS_UTF8_ASCII)
		fail(dst, len, "a rune above the limit was stored");
}

TEST(a_copys_facts_are_true_of_the_copy)
{
	race(call_copy);
}

TEST(a_scan_stays_in_bounds)
{
	race(call_scan);
}

TEST(a_checked_copy_stores_only_runes_that_fit)
{
	race(call_transcode);
}

TEST_HARNESS_MAIN

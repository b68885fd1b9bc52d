// SPDX-License-Identifier: GPL-2.0-only
/* Freeze against everything that could still write the array. */
#include "fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define ROUNDS 25
#define LEN (16 * PAGE)

struct race {
	int slice;
	/* Uses the slice once, and returns 0 or -errno. */
	int (*rival)(struct race *race);
	char *text, *view;
	atomic_uint turns; /* the rival's calls that succeeded */
	atomic_int error; /* the one that failed, and stopped it */
	atomic_bool over, breached;
};

static bool is_frozen(const struct race *race)
{
	return !(bs_info(race->slice).rights & BSLICE_RIGHT_WRITE);
}

/* Turns a call's count into 0, or into -EIO if it falls short of @want. */
static int whole(int64_t count, size_t want)
{
	if (count < 0)
		return (int)count;
	return count == (int64_t)want ? 0 : -EIO;
}

/* The caller has a way to write, so no freeze can have succeeded yet. */
static void expect_not_frozen(struct race *race)
{
	sched_yield();
	if (is_frozen(race))
		race->breached = true;
}

/* Each turn's text differs from the last in its bytes and its facts. */
static struct bslice_span next_text(struct race *race)
{
	return span_mem(race->text + race->turns % 3, LEN);
}

static int rival_write(struct race *race)
{
	const char *text = race->text + race->turns % 3;

	return whole(sys(pwrite(race->slice, text, LEN, 0)), LEN);
}

static int rival_append(struct race *race)
{
	MUST(bs_set_len(race->slice, LEN / 2));
	return bs_append(race->slice, next_text(race));
}

static int rival_copy(struct race *race)
{
	return whole(bs_copy(race->slice, 0, LEN, next_text(race)), LEN);
}

static int rival_copy_runes(struct race *race)
{
	struct bslice_span dst = span_fd(race->slice);

	return whole(bs_copy_runes(dev, dst, 2, next_text(race), 1), LEN / 2);
}

static int rival_reslice(struct race *race)
{
	int alias = bs_narrow(race->slice, BSLICE_RIGHT_WRITE);

	if (alias < 0)
		return alias;
	expect_not_frozen(race);
	MUST(bs_copy(alias, 0, LEN, next_text(race)));
	return close(alias);
}

static int rival_map(struct race *race)
{
	char *map = map_shared(race->slice, 0, LEN, PROT_RW);

	if (!map)
		return -errno;
	expect_not_frozen(race);
	memset(map, (int)race->turns, LEN);
	return munmap(map, LEN);
}

/* The parent's mapping goes while the child's copy of it is in use. */
static int rival_fork(struct race *race)
{
	char *map = map_shared(race->slice, 0, LEN, PROT_RW);
	pid_t child;

	if (!map)
		return -errno;
	child = fork();
	if (!child) {
		close(race->slice);
		memset(map, (int)race->turns, LEN);
		_exit(0);
	}
	munmap(map, LEN);
	return reap(child) ? -ECHILD : 0;
}

/* The pin outlives the writable mapping that it was taken through. */
static int rival_pin(struct race *race)
{
	char *map = map_shared(race->slice, 0, LEN, PROT_RW);
	int pinned;

	if (!map)
		return -errno;
	pinned = MUST(pin(map + race->turns % (LEN / PAGE) * PAGE));
	munmap(map, LEN);
	expect_not_frozen(race);
	return close(pinned);
}

static int rival_fault(struct race *race)
{
	MUST(madvise(race->view, LEN, MADV_DONTNEED));
	if (memcmp(race->view, race->text, LEN))
		race->breached = true;
	return 0;
}

static void *run_rival(void *arg)
{
	struct race *race = arg;

	while (!race->over) {
		int err = race->rival(race);

		if (err) {
			/* Nothing but the freeze may stop a rival. */
			if (!is_frozen(race))
				race->breached = true;
			race->error = err;
			break;
		}
		race->turns++;
		if (race->rival != rival_fault)
			sched_yield();
	}
	return NULL;
}

/* clang-format off */
COUNTING_FIXTURE(freeze_against);

FIXTURE_VARIANT(freeze_against) {
	int (*rival)(struct race *race);
};

FIXTURE_VARIANT_ADD(freeze_against, write) { rival_write };
FIXTURE_VARIANT_ADD(freeze_against, append) { rival_append };
FIXTURE_VARIANT_ADD(freeze_against, copy) { rival_copy };
FIXTURE_VARIANT_ADD(freeze_against, copy_runes) { rival_copy_runes };
FIXTURE_VARIANT_ADD(freeze_against, reslice) { rival_reslice };
FIXTURE_VARIANT_ADD(freeze_against, mmap) { rival_map };
FIXTURE_VARIANT_ADD(freeze_against, fork) { rival_fork };
FIXTURE_VARIANT_ADD(freeze_against, pin) { rival_pin };
FIXTURE_VARIANT_ADD(freeze_against, fault) { rival_fault };
/* clang-format on */

/* Retries while the slice is busy. After a few turns, stops the rival. */
static int freeze_when_idle(struct race *race)
{
	int string;

	while ((string = bs_freeze(race->slice)) == -EBUSY &&
	       race->rival != rival_fault) {
		if (race->turns > 4)
			race->over = true;
		sched_yield();
	}
	return string;
}

static void run_round(struct __test_metadata *_metadata, struct race *race,
		      char *snapshot)
{
	struct bslice_facts facts, truth;
	pthread_t thread;
	int64_t len;
	int string;

	ASSERT_EQ(0, pthread_create(&thread, NULL, run_rival, race));
	while (!race->turns && !race->error)
		sched_yield();
	ASSERT_EQ(0, race->error);
	string = freeze_when_idle(race);
	ASSERT_LE(0, string);
	len = pread(string, snapshot, 2 * LEN, 0);
	facts = bs_facts(string);
	race->over = true;
	ASSERT_EQ(0, pthread_join(thread, NULL));

	ASSERT_FALSE(race->breached);
	if (race->error && race->error != -EBADF)
		ASSERT_EQ(-EACCES, race->error);
	ASSERT_TRUE(holds(string, snapshot, len));
	ASSERT_EQ(0, bs_scan(dev, span_mem(snapshot, len), &truth));
	expect_facts(_metadata, truth, facts);
	close(string);
}

/* Against faults alone, freeze must succeed at the first try. */
TEST_F(freeze_against, string_never_changes)
{
	char *text = repeated("世", LEN + 3), *snapshot = scratch(2 * LEN);

	for (int round = 0; round < ROUNDS; round++) {
		struct race race = { .rival = variant->rival, .text = text };

		race.slice = slice_with_cap(text, LEN, 2 * LEN);
		race.view = must_map(race.slice, LEN, PROT_READ, MAP_SHARED);
		run_round(_metadata, &race, snapshot);
		munmap(race.view, LEN);
		close(race.slice);
	}
}

static void *freeze_too(void *slice)
{
	return (void *)(intptr_t)bs_freeze(*(int *)slice);
}

TEST_F(bslice, one_of_two_freezes_wins)
{
	for (int round = 0; round < ROUNDS; round++) {
		int slice = bs_make(dev, MIB, MIB), mine, theirs;
		pthread_t thread;
		void *result;

		ASSERT_EQ(0, pthread_create(&thread, NULL, freeze_too, &slice));
		mine = bs_freeze(slice);
		ASSERT_EQ(0, pthread_join(thread, &result));
		theirs = (int)(intptr_t)result;
		ASSERT_EQ(-EACCES, mine < 0 ? mine : theirs);
		ASSERT_EQ(0, close(mine < 0 ? theirs : mine));
		close(slice);
	}
}

TEST_HARNESS_MAIN

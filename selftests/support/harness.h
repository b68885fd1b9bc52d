/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's test harness, and the checks that most tests share. Any file may
 * use ASSERT and EXPECT, but the list of tests is private to each file, so
 * fixtures and tests must be in the one that has TEST_HARNESS_MAIN.
 */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include "helpers.h"

#include "kselftest_harness.h"

/* The device, once fixture_begin() has opened it. */
extern int dev;

/* For a fixture of one's own: call this in FIXTURE_SETUP ... */
void fixture_begin(struct __test_metadata *_metadata, struct counters *before);

/* ... and this in FIXTURE_TEARDOWN_PARENT, or anywhere in a test. */
void expect_counters(struct __test_metadata *_metadata, struct counters want);

void expect_facts(struct __test_metadata *_metadata, struct bslice_facts want,
		  struct bslice_facts seen);

/* The teardown of a fixture that needs no other, and has a member "before". */
#define COUNTING_TEARDOWN(name)                           \
	FIXTURE_TEARDOWN_PARENT(name)                     \
	{                                                 \
		expect_counters(_metadata, self->before); \
	}                                                 \
	struct takes_the_semicolon

/* A whole fixture that does no more than those two calls. It may have variants. */
#define COUNTING_FIXTURE(name)                            \
	FIXTURE(name) {                                   \
		struct counters before;                   \
	};                                                \
	FIXTURE_SETUP(name)                               \
	{                                                 \
		fixture_begin(_metadata, &self->before);  \
	}                                                 \
	FIXTURE_TEARDOWN_PARENT(name)                     \
	{                                                 \
		expect_counters(_metadata, self->before); \
	}                                                 \
	struct takes_the_semicolon

#endif

// SPDX-License-Identifier: GPL-2.0-only

#include "harness.h"

int dev = -1;

void fixture_begin(struct __test_metadata *_metadata, struct counters *before)
{
	*before = counters_now();
	dev = bs_open();
	ASSERT_LE(0, dev);
}

void expect_counters(struct __test_metadata *_metadata, struct counters want)
{
	struct counters now = counters_settle(want);

	EXPECT_EQ(want.arrays, now.arrays);
	EXPECT_EQ(want.handles, now.handles);
	EXPECT_EQ(want.strings, now.strings);
	EXPECT_EQ(want.bytes, now.bytes);
}

void expect_facts(struct __test_metadata *_metadata, struct bslice_facts want,
		  struct bslice_facts seen)
{
	EXPECT_EQ(want.runes, seen.runes);
	EXPECT_EQ(want.first_invalid, seen.first_invalid);
	EXPECT_EQ(want.valid, seen.valid);
	EXPECT_EQ(want.kind, seen.kind);
}

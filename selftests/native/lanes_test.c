// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every short input in every lane of a vector, and of a portable word.
 *
 * A scan tells only of its first bad byte, and hides a false alarm by asking
 * the portable code. So the checks are called directly here, and each verdict
 * is compared. The loops that go on past bad bytes get their inputs in batches.
 */
#include <string.h>

#include "support.h"

#include "kselftest_harness.h"

#define BATCH 256

/* The most lanes of any vector. */
#define MAX_LANES 64

/* With @late, the scan has met a rune of 4 bytes, so its words take those. */
static void scan_in_word(struct input input, bool late)
{
	static const struct bs_utf8_facts wide = { 1, BS_UTF8_VALID,
						   BS_UTF8_UCS4 };
	struct bs_utf8_facts want = plain_facts(input.bytes, input.len);
	uint8_t text[24] = { 0 };

	memcpy(text + 8, input.bytes, input.len);
	want.runes += 16 - input.len + late;
	if (late)
		want.kind = BS_UTF8_UCS4;
	if (want.first_invalid != BS_UTF8_VALID)
		want.first_invalid += 4 * late;
	for (size_t lane = 0; lane < 8; lane++) {
		struct bs_utf8_scan scan;

		bs_utf8_scan_init(&scan, 16);
		bs_utf8_scan_known(&scan, &wide, 4 * late);
		bs_utf8_portable.scan(&scan, text + 8 - lane, 16);
		expect_facts(&scan, want, text + 8 - lane, 16, "portable");
		want.first_invalid += want.first_invalid != BS_UTF8_VALID;
	}
}

TEST(short_inputs_in_words)
{
	for (size_t i = 0; i < NR_SHORT_INPUTS; i++)
		scan_in_word(short_input(i), false);
}

TEST(boundary_inputs_in_words)
{
	for (size_t i = 0; i < 2 * NR_BOUNDARY_INPUTS; i++)
		scan_in_word(boundary_input(i / 2), i % 2);
}

#if defined(__x86_64__) || defined(__aarch64__)
static void check_input(const struct bs_utf8_ops *ops, struct input input,
			size_t first_lane, size_t stride)
{
#if defined(__x86_64__)
	if (ops == &bs_utf8_avx2)
		verdict_avx2(input, first_lane, stride);
	else if (ops == &bs_utf8_avx512)
		verdict_avx512(input, first_lane, stride);
	else
		verdict_emulated(input, first_lane, stride);
#else
	verdict_neon(input, first_lane, stride);
#endif
}

static size_t lanes_of(const struct bs_utf8_ops *ops)
{
	return !strcmp(ops->name, "neon") ? 16 :
	       !strcmp(ops->name, "avx2") ? 32 :
					    64;
}

TEST(validity_of_short_inputs)
{
	ASSERT_GT(nr_impls, 1);
	for (size_t impl = 1; impl < nr_impls; impl++) {
		size_t stride = sweep_stride(impls[impl]);

		for (size_t i = 0; i < NR_SHORT_INPUTS; i++)
			if (i % stride < MAX_LANES)
				check_input(impls[impl], short_input(i),
					    i % stride, stride);
	}
}

TEST(validity_of_boundary_inputs)
{
	ASSERT_GT(nr_impls, 1);
	for (size_t impl = 1; impl < nr_impls; impl++)
		for (size_t i = 0; i < NR_BOUNDARY_INPUTS; i++)
			check_input(impls[impl], boundary_input(i), 0, 1);
}

/* Both ends of the batch are far enough in for the vector code to reach them. */
static void expect_batch(const struct bs_utf8_ops *ops, const uint8_t *batch,
			 size_t len, unsigned int width, size_t lane,
			 size_t stride)
{
	static uint32_t runes[BATCH * 8], want[BATCH * 8], got[BATCH * 8];
	size_t count = plain_runes(runes, batch, len);
	struct bs_utf8_facts facts = plain_facts(batch, len);

	pack_runes(want, runes, count, width);
	for (; lane < lanes_of(ops); lane += stride) {
		size_t stored = ARRAY_SIZE(got);
		struct bs_utf8_scan scan;

		facts.runes = count - lane;
		bs_utf8_scan_init(&scan, len);
		ops->scan(&scan, batch + lane, len - lane);
		expect_facts(&scan, facts, batch + lane, len - lane, ops->name);

		ops->decode(got, &stored, width, batch + lane, len - lane,
			    false);
		if (stored != facts.runes ||
		    memcmp(got, (uint8_t *)want + lane * width, stored * width))
			fail(batch + lane, len - lane, "%s: decode is wrong",
			     ops->name);
	}
}

static void run_batches(struct input (*nth)(size_t), size_t count,
			unsigned int width)
{
	for (size_t first = 0; first < count; first += BATCH) {
		uint8_t batch[BATCH * 8] = { 0 };
		size_t len = 3 * MAX_LANES;

		memset(batch, 0xFF, MAX_LANES);
		for (size_t i = first; i < first + BATCH; i++) {
			struct input input = nth(i);

			memcpy(batch + len, input.bytes, input.len);
			len += input.len + 1;
		}
		for (size_t i = 1; i < nr_impls; i++) {
			size_t stride = count == NR_SHORT_INPUTS ?
						sweep_stride(impls[i]) :
						1;

			if (first % stride < MAX_LANES)
				expect_batch(impls[i], batch,
					     len + 2 * MAX_LANES, width,
					     first % stride, stride);
		}
	}
}

TEST(short_inputs_in_bad_text)
{
	ASSERT_GT(nr_impls, 1);
	run_batches(short_input, NR_SHORT_INPUTS, 2);
}

TEST(boundary_inputs_in_bad_text)
{
	ASSERT_GT(nr_impls, 1);
	run_batches(boundary_input, NR_BOUNDARY_INPUTS, 4);
}
#endif

TEST_HARNESS_MAIN

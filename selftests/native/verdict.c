// SPDX-License-Identifier: GPL-2.0-only
/*
 * Calls the validation of one instruction set directly, for lanes_test.c. It is
 * compiled once for each, with SOURCE naming its file and VERDICT the function.
 */
#include <string.h>

#include "support.h"

#include SOURCE

/* @at holds the input, with ASCII for two vectors on either side. */
static __always_inline void expect_verdict(const uint8_t *at, size_t len,
					   struct bs_utf8_facts want,
					   int longest, size_t lane)
{
	bool valid = want.first_invalid == BS_UTF8_VALID;
	vec_t trail;

	if (check_vectors(at - lane, 2, longest, &trail) != valid)
		fail(at, len, SOURCE ": check %d is wrong in lane %zu", longest,
		     lane);
	if (valid &&
	    vec_total(vec_accumulate(vec_splat(0), trail)) != len - want.runes)
		fail(at, len, SOURCE ": check %d miscounts in lane %zu",
		     longest, lane);
}

/* A false alarm would only cost time, since facts_of() then asks the scan. */
static void expect_no_alarm(const uint8_t *text, size_t len)
{
	struct bs_utf8_facts facts;

	if (!short_facts(text, len, &facts))
		fail(text, len, SOURCE ": the check of short text is wrong");
}

void VERDICT(struct input input, size_t first_lane, size_t stride)
{
	struct bs_utf8_facts want = plain_facts(input.bytes, input.len);
	uint8_t text[4 * VEC_BYTES] = { 0 }, *at = text + 2 * VEC_BYTES;
	uint8_t largest = 0;

	memcpy(at, input.bytes, input.len);
	for (size_t i = 0; i < input.len; i++)
		largest = at[i] > largest ? at[i] : largest;
	for (size_t lane = first_lane; lane < VEC_BYTES; lane += stride) {
		if (largest < 0xE0)
			expect_verdict(at, input.len, want, 2, lane);
		if (largest < 0xF0)
			expect_verdict(at, input.len, want, 3, lane);
		if (largest < 0xF5)
			expect_verdict(at, input.len, want, 4, lane);
		if (largest >= 0x80 && want.first_invalid == BS_UTF8_VALID)
			expect_no_alarm(at - lane, lane + input.len);
	}
}

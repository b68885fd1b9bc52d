/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Validation by 16-entry table lookups, for AVX2 and NEON. */
#ifndef BSLICE_UTF8_VECTOR_VALID_H
#define BSLICE_UTF8_VECTOR_VALID_H

#include "vector_check.h"

/*
 * Most text needs only some of UTF-8's rules, so each check is told how long
 * the longest sequence can be. Each byte is checked against the 3
 * before it. So if the last sequence is truncated, or the last byte is an
 * illegal lead byte, that shows only in the next vector.
 */
struct check {
	vec_t faults; /* the top bit is an error */
	vec_t least_lead; /* 0x80 if the overlong lead C0 or C1 was seen */
	vec_t trail; /* how many trail bytes each lane has seen */
};

/*
 * Four lead bytes allow only some trail bytes after them: A0..BF after E0,
 * 80..9F after ED, 90..BF after F0 and 80..8F after F4. Returns what to add to
 * the next byte for the others to lose their top bit.
 */
static __always_inline vec_t range_offsets(vec_t leads, int longest)
{
	static const uint8_t from_e0[16] = {
		[0xE0 - 0xDF] = 0x180 - 0xA0,
		[0xED - 0xDF] = 0x100 - 0xA0,
	};
	/* The first lookup wraps around, and takes F0 for E0. */
	static const uint8_t from_f0[16] = {
		[0xF0 - 0xEE] = 0xA0 - 0x90,
		[0xF4 - 0xEE] = 0x100 - 0x90,
	};
	vec_t row = vec_sub_sat(leads, vec_splat(0xDF));
	vec_t offsets = vec_lookup(from_e0, vec_wrap_index(row));

	if (longest == 3)
		return offsets;
	/* The caller has this constant in a register already. */
	row = vec_sub_sat(row, vec_splat(0xEE - 0xDF));
	return vec_add(offsets, vec_lookup(from_f0, row));
}

static __always_inline void check_vector(struct check *check,
					 const uint8_t *src, int longest)
{
	vec_t bytes = vec_load(src), before = vec_load(src - 1);
	vec_t trail, wanted;

	/* Stop GCC from loading these again for each use. */
	if (longest >= 3) {
		vec_settle(&bytes);
		vec_settle(&before);
	}
	trail = trail_mask(bytes);
	wanted = reaches(before, 0xC0);
	check->least_lead = vec_min_signed(check->least_lead, wanted);
	check->trail = vec_sub(check->trail, trail);
	if (longest >= 3) {
		trail &= vec_add(bytes, range_offsets(before, longest));
		wanted |= reaches(vec_load(src - 2), 0xE0);
	}
	if (longest == 4)
		wanted |= reaches(vec_load(src - 3), 0xF0);
	check->faults |= wanted ^ trail;
}

/*
 * Whether @vectors vectors pass, given that no lead byte in them or in the 3
 * bytes before calls for more than @longest bytes or is above F4. Counts their
 * trail bytes.
 */
static __always_inline bool check_vectors(const uint8_t *src, int vectors,
					  int longest, vec_t *trail)
{
	struct check check = { vec_splat(0), vec_splat(0), vec_splat(0) };
	vec_t overlong;
	int i;

	/* Stop GCC from hoisting the loads that the checks share: they spill. */
	__asm__("" : "+r"(src) : "X"(longest));
#pragma GCC unroll 16
	for (i = 0; i < vectors; i++, src += VEC_BYTES) {
		check_vector(&check, src, longest);
		/* Stop GCC from deferring these: it runs out of registers. */
		vec_settle(&check.faults);
		vec_settle(&check.least_lead);
		vec_settle(&check.trail);
	}
	*trail = check.trail;
	overlong = vec_equal(check.least_lead, vec_splat(0x80));
	return !vec_any_top(check.faults | overlong);
}

#endif

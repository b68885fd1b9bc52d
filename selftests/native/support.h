/* SPDX-License-Identifier: GPL-2.0-only */
/* What the native tests of the text routines share. */
#ifndef NATIVE_SUPPORT_H
#define NATIVE_SUPPORT_H

#include "utf8.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/*
 * Every implementation for this CPU, the portable one first. On x86-64 without
 * AVX-512, the last is avx512.c on emulated intrinsics.
 */
extern const struct bs_utf8_ops *impls[3], bs_utf8_emulated;
extern size_t nr_impls;

/*
 * The largest sweeps give an implementation one case in this many. That is all
 * of them, except for AVX-512: it has twice the lanes, and may be emulated.
 */
size_t sweep_stride(const struct bs_utf8_ops *ops);

extern const enum bs_utf8_form forms[5];

struct test {
	const char *name;
	void (*run)(void);
	bool needs_vectors;
};

/* Runs each test in a process of its own, prints TAP, and gives the status. */
int run_tests(const struct test *tests, size_t count);

/* Fails the current test, showing the text that did it. */
_Noreturn void fail(const uint8_t *text, size_t len, const char *format, ...)
	__attribute__((__format__(printf, 3, 4)));

/* The expected values, by the plain decoder. oracle_test.c checks these. */
struct bs_utf8_facts plain_facts(const uint8_t *text, size_t len);
size_t plain_runes(uint32_t *runes, const uint8_t *text, size_t len);
size_t plain_encode(uint8_t *text, const uint32_t *runes, size_t count);

/* Finishes a scan of @text, and fails unless it gives @want. */
void expect_facts(struct bs_utf8_scan *scan, struct bs_utf8_facts want,
		  const uint8_t *text, size_t len, const char *what);

/* The same for the facts that @ops finds in one call. */
void expect_facts_of(const struct bs_utf8_ops *ops, struct bs_utf8_facts want,
		     const uint8_t *text, size_t len);

/* Writes runes in a form that they fit, and returns the number of units. */
size_t pack_runes(void *dst, const uint32_t *runes, size_t count,
		  enum bs_utf8_form form);

/*
 * Reads units back as runes, and returns how many those are. *@first_bad gets the
 * index of the first unit that UTF-8 cannot encode, or @units.
 */
size_t unpack_runes(uint32_t *runes, const uint8_t *src, size_t units,
		    enum bs_utf8_form form, size_t *first_bad);

/* Up to 4 bytes under test. */
struct input {
	uint8_t bytes[BSLICE_UTF_MAX];
	size_t len;
};

/* Every input of 1 to 3 bytes. */
#define NR_SHORT_INPUTS (0x100 + 0x10000 + 0x1000000)
struct input short_input(size_t index);

/* Inputs of 4 bytes, each at an end of a range that UTF-8 or a kind tells apart. */
#define NR_BOUNDARY_INPUTS (26 * 26 * 8 * 8)
struct input boundary_input(size_t index);

/* From verdict.c: checks one input in every @stride'th lane from @first_lane. */
void verdict_avx2(struct input input, size_t first_lane, size_t stride);
void verdict_avx512(struct input input, size_t first_lane, size_t stride);
void verdict_emulated(struct input input, size_t first_lane, size_t stride);
void verdict_neon(struct input input, size_t first_lane, size_t stride);

/* A seeded generator, one for each thread. */
void seed_random(uint64_t seed);
uint64_t random_below(uint64_t limit);

/* Runs of runes of every size, often with some damage. */
void random_text(uint8_t *text, size_t len);

/* Memory between two pages that fault. */
#define FENCED_BYTES (1024 * 1024)
uint8_t *fenced_area(void);

#endif

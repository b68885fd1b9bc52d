/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_SCALING_H
#define SELFTESTS_SCALING_H

#include "helpers.h"

/* Large enough for a cost that is quadratic in the pages to show. */
#define BULK (2 * MIB)

/* For routines that cost many instructions for each byte. */
#define TEXT (100 * KIB)

struct scaling_case {
	const char *name;
	void (*run)(size_t n);
	size_t n;
	bool flat;
	struct scaling_case *next;
};

void add_case(struct scaling_case *c);

#define SCALING_CASE(name, size, flat)                                     \
	static void case_##name(size_t n);                                 \
	static __attribute__((constructor)) void add_##name(void)          \
	{                                                                  \
		static struct scaling_case c = { #name, case_##name, size, \
						 flat };                   \
		add_case(&c);                                              \
	}                                                                  \
	static void case_##name(size_t n)

/*
 * A case runs with n set to @size, and then to ten times that, each time in a new
 * process. What counts is from its call of start() until it returns. That must
 * grow about tenfold if the case is LINEAR, and hardly at all if it is FLAT.
 */
#define LINEAR(name, size) SCALING_CASE(name, size, false)
#define FLAT(name, size) SCALING_CASE(name, size, true)

void start(void);

/* For a libc call, and for a condition. */
#define SYS(call) MUST(sys(call))
#define EXPECT(condition) MUST((condition) ? 0 : -EDOM)

/* An open /dev/bslice. */
extern int dev;

/* Zeroed memory that is present, in small pages. */
char *memory(size_t len);

/* Such memory, with valid text in which runes have every width. */
char *text(size_t len);

/* A span of text(@len). */
struct bslice_span text_span(size_t len);

/* Of text(@len). The first string has its facts, and the second was never scanned. */
int new_slice(size_t len);
int new_string(size_t len);
int new_frozen(size_t len);

#endif

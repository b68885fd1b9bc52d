/* SPDX-License-Identifier: MIT */
/*
 * The module's scan, compiled into the library for text that the module never sees. Each
 * facts_*.c includes one of its files, so that no build needs flags for a single file.
 */
#ifndef BSLICE_LIB_FACTS_H
#define BSLICE_LIB_FACTS_H

#include <bslice.h>

#define BS_UTF8_SCAN_ONLY

/* A program may link the whole routines as well. */
#define bs_utf8_portable bslice__utf8_portable
#define bs_utf8_avx2 bslice__utf8_avx2
#define bs_utf8_avx512 bslice__utf8_avx512
#define bs_utf8_neon bslice__utf8_neon

/* The functions between these two may use the instruction sets in @isa. */
#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(isa)                                         \
	PRAGMA(clang attribute push(__attribute__((target(isa))), \
				    apply_to = function))
#define END_TARGET PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(isa) PRAGMA(GCC target(isa))
#define END_TARGET
#endif

void bslice__facts_of(const uint8_t *text, size_t len,
		      struct bslice_facts *facts);

#endif

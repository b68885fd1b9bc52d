// SPDX-License-Identifier: MIT
/*
 * The headers' inline functions, compiled once more as exported symbols, for
 * foreign-function interfaces that cannot use a C header.
 *
 * The query functions write as many bytes as this file was built with. If one's
 * struct grows after a release, it needs a new symbol version.
 */

/* Every header that <bslice.h> includes, before the keywords are hidden. */
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include <linux/bslice.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define static
#define inline
#include <bslice.h>

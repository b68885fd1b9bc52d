/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture "lib", for tests of libbslice. It looks at the counters while the
 * test's process still lives, so a handle or mapping that the library forgets
 * shows. A test must close the bslice descriptors that it gets.
 */
#ifndef SELFTESTS_LIB_FIXTURE_H
#define SELFTESTS_LIB_FIXTURE_H

#include "lib_helpers.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

FIXTURE(lib) {
	struct counters before;
};

FIXTURE_SETUP(lib)
{
	self->before = counters_now();
}

FIXTURE_TEARDOWN(lib)
{
	bslice_fini();
	expect_counters(_metadata, self->before);
#ifdef __SANITIZE_ADDRESS__
	/* The harness ends a test with _exit(), which skips this check. */
	EXPECT_EQ(0, __lsan_do_recoverable_leak_check());
#endif
}

#endif

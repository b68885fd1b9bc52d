// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's harness is not C++. This prints results for tap.sh's "suite". */
#ifndef SELFTESTS_EXPECT_HPP
#define SELFTESTS_EXPECT_HPP

#include <stdexcept>
#include <string>

#include <bslice.hpp>

#define EXPECT(...) expect(bool(__VA_ARGS__), __LINE__, #__VA_ARGS__)
#define RUN(test) run(#test, test)

inline void expect(bool holds, int line, const char *text)
{
	if (!holds)
		throw std::logic_error("line " + std::to_string(line) + ": " +
				       text);
}

inline void run(const char *name, void (*test)())
{
	try {
		test();
		printf("--- PASS %s\n", name);
	} catch (const std::exception &failure) {
		printf("--- FAIL %s: %s\n", name, failure.what());
	}
	fflush(stdout);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Today's library on the released module, whose ABI is 1. A function that needs
 * more must fail, say why, and leave its arguments as they were. The release's
 * own tests cover the functions that it had.
 */
#include "harness.h"

#include <bslice.h>

TEST(the_module_is_the_released_one)
{
	EXPECT_EQ(1, bslice_abi_version());
}

TEST_HARNESS_MAIN

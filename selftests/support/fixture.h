/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixture "bslice": TEST_F(bslice, name) finds the device
 * open as "dev" and need close nothing. Once its process has gone, the counters
 * must be back where they were.
 */
#ifndef SELFTESTS_FIXTURE_H
#define SELFTESTS_FIXTURE_H

#include "objects.h"

COUNTING_FIXTURE(bslice);

#endif

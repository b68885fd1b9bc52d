// SPDX-License-Identifier: MIT
/* The scan with no vector registers. */
#include "facts.h"

#include <portable.c> /* NOLINT(bugprone-suspicious-include) */

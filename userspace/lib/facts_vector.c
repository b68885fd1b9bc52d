// SPDX-License-Identifier: MIT
/* The scan on AVX2 or NEON. */
#include "facts.h"

#if defined(__x86_64__)
#include <immintrin.h>

BEGIN_TARGET("avx2,popcnt")
#include <avx2.c> /* NOLINT(bugprone-suspicious-include) */
END_TARGET
#elif defined(__aarch64__)
/* The kernel's code is written without this warning. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include <neon.c> /* NOLINT(bugprone-suspicious-include) */
#endif

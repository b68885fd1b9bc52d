// SPDX-License-Identifier: MIT
/* The scan on AVX-512. */
#include "facts.h"

#ifdef __x86_64__
#include <immintrin.h>

BEGIN_TARGET("avx512bw,avx512vbmi,avx512vbmi2,popcnt")
#include <avx512.c> /* NOLINT(bugprone-suspicious-include) */
END_TARGET
#endif

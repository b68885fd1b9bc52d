/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_CLOCK_H
#define BSLICE_LIB_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t now_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The vDSO has the coarse clock on any hardware, so this is no system call. */
static inline uint64_t coarse_now_ms(void)
{
	return now_ms(CLOCK_MONOTONIC_COARSE);
}

#endif

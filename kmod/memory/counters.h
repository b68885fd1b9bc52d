/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_COUNTERS_H
#define BSLICE_MEMORY_COUNTERS_H

#include <linux/atomic.h>
#include <linux/percpu.h>

/* The identities up to this one belong to the static strings. */
#define BSLICE_STATIC_STRINGS 257

struct bslice_counters {
	atomic_long_t arrays;
	atomic_long_t handles;
	atomic_long_t strings;
	atomic_long_t channels;
	atomic_long_t bytes;
};

extern struct bslice_counters bslice_counters;
DECLARE_PER_CPU(u64, bslice_scanned);
extern const struct attribute_group *bslice_counter_groups[];

u64 bslice_next_id(void);

static inline void bslice_count_scanned(u64 bytes)
{
	this_cpu_add(bslice_scanned, bytes);
}

#endif

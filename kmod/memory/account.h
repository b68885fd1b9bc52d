/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_ACCOUNT_H
#define BSLICE_MEMORY_ACCOUNT_H

#include <linux/atomic.h>
#include <linux/gfp.h>
#include <linux/percpu.h>
#include <linux/uidgid.h>

/* Charged to the caller's cgroup, and fails where it would call the OOM killer. */
#define BSLICE_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* The identities up to this one belong to the static strings. */
#define BSLICE_STATIC_STRINGS 257

struct bslice_counters {
	atomic_long_t arrays;
	atomic_long_t handles;
	atomic_long_t strings;
	atomic_long_t bytes;
};

extern struct bslice_counters bslice_counters;
DECLARE_PER_CPU(u64, bslice_scanned);
extern const struct attribute_group *bslice_counter_groups[];

void bslice_account_init(void);
void bslice_account_exit(void);
u64 bslice_next_id(void);

int bslice_charge(kuid_t user, size_t bytes);
void bslice_uncharge(kuid_t user, size_t bytes);
void *bslice_alloc(kuid_t user, size_t size);
void bslice_free(kuid_t user, void *ptr, size_t size);

static inline void bslice_count_scanned(u64 bytes)
{
	this_cpu_add(bslice_scanned, bytes);
}

#endif

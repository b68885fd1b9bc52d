/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_YIELD_H
#define BSLICE_YIELD_H

#include <linux/sched/signal.h>

/* Every loop whose length the caller chooses does this once a chunk. */
static inline int bslice_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

#endif

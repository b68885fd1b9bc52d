/* SPDX-License-Identifier: GPL-2.0-only */
/* Every loop whose length the caller chooses calls one of these once a chunk. */
#ifndef BSLICE_YIELD_H
#define BSLICE_YIELD_H

#include <linux/sched/signal.h>

int bslice_check_signals(void);

/* For a loop that writes where the caller can see, and so must not start again. */
static inline int bslice_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

/* For any other loop. It also lets the task be stopped or frozen. */
static inline int bslice_yield_or_stop(void)
{
	cond_resched();
	return signal_pending(current) ? bslice_check_signals() : 0;
}

#endif

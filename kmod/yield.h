/* SPDX-License-Identifier: GPL-2.0-only */
/* Every loop whose length the caller chooses calls one of these once a chunk. */
#ifndef BSLICE_YIELD_H
#define BSLICE_YIELD_H

#include <linux/freezer.h>
#include <linux/sched/signal.h>

/* Whether the task is asked to stop or freeze. */
static inline bool bslice_pause_pending(void)
{
	struct sigpending *shared = &current->signal->shared_pending;
	unsigned long due, jobs;

	/* This is only a hint, so it takes no lock. */
	due = data_race(current->pending.signal.sig[0] | shared->signal.sig[0]);
	jobs = data_race(current->jobctl); /* the same */
	return due & ~current->blocked.sig[0] & SIG_KERNEL_STOP_MASK ||
	       jobs & (JOBCTL_PENDING_MASK | JOBCTL_TRAP_FREEZE) ||
	       freezing(current);
}

/* For a loop that writes where the caller can see, and so must not start again. */
static inline int bslice_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

/*
 * For any other loop. It also lets the task be stopped or frozen. Other signals have
 * to wait: if they made the call start again, a profiler's timer could keep it from
 * ever finishing.
 */
static inline int bslice_yield_or_stop(void)
{
	cond_resched();
	if (likely(!signal_pending(current)))
		return 0;
	if (fatal_signal_pending(current))
		return -EINTR;
	return bslice_pause_pending() ? -ERESTARTNOINTR : 0;
}

#endif

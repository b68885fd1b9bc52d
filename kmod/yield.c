// SPDX-License-Identifier: GPL-2.0-only
/* Deciding whether a pending signal should end a long call. */
#include <linux/freezer.h>
#include <linux/sched/jobctl.h>

#include "yield.h"

#define JOBCTL_PAUSES \
	(JOBCTL_STOP_PENDING | JOBCTL_TRAP_STOP | JOBCTL_TRAP_FREEZE)

/* The caller holds the siglock. */
static bool stop_signal_pending(const struct sighand_struct *sighand)
{
	static const int stops[] = { SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU };
	unsigned int i;
	sigset_t due;

	sigorsets(&due, &current->pending.signal,
		  &current->signal->shared_pending.signal);
	sigandnsets(&due, &due, &current->blocked);
	for (i = 0; i < ARRAY_SIZE(stops); i++)
		if (sigismember(&due, stops[i]) &&
		    sighand->action[stops[i] - 1].sa.sa_handler == SIG_DFL)
			return true;
	return false;
}

/*
 * A signal with a handler has to wait: if it made the call start again, a
 * profiler's timer could keep the call from ever finishing.
 */
int bslice_check_signals(void)
{
	/* Only the task itself replaces this. */
	struct sighand_struct *sighand =
		rcu_dereference_protected(current->sighand, true);
	bool pausing;

	if (fatal_signal_pending(current))
		return -EINTR;
	spin_lock_irq(&sighand->siglock);
	pausing = current->jobctl & JOBCTL_PAUSES ||
		  stop_signal_pending(sighand);
	spin_unlock_irq(&sighand->siglock);
	return pausing || freezing(current) ? -ERESTARTNOINTR : 0;
}

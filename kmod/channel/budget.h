/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_BUDGET_H
#define BSLICE_CHANNEL_BUDGET_H

#include <linux/bslice.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

/* The memory that a channel's attachments hold, from their making to their release. */
struct bslice_budget {
	/* Guards the rest, and the requests. */
	spinlock_t lock;
	u64 held;
	/* What @held may not pass, except by one attachment alone, or BSLICE_NONE. */
	u64 max;
	/*
	 * How often bslice_budget_lend() has succeeded, and bslice_budget_return() was
	 * called.
	 */
	u64 loans, returns;
	/* The requests that wait, the oldest first. */
	struct list_head queue;
	/*
	 * The receiver may release nothing until it gets another attachment, so any
	 * request that fits may go out of order.
	 */
	bool waived;
	bool closed;
};

/*
 * A place in the queue for memory. A call that may sleep has one on its stack, and each
 * struct bslice_sender has one that keeps the place of a call that was refused.
 */
struct bslice_request {
	struct list_head node;
	wait_queue_head_t *wait;
	/* The sender that it is for. */
	const void *owner;
	bool sleeps;
	u64 size;
	/* The budget's @returns when memory last ran out for it, or BSLICE_NONE. */
	u64 starved_at;
	/* Its allocation failed again after it had waited, so new requests must queue. */
	bool overtaken;
	/* How many later requests have gone first, while no task was waiting for this one. */
	unsigned int passed;
};

/* One attempt to make an attachment. */
struct bslice_loan {
	u64 size;
	/* The budget's counters just after this attempt was counted. */
	u64 held, loans, returns;
};

void bslice_budget_init(struct bslice_budget *budget);
void bslice_budget_set_max(struct bslice_budget *budget, u64 max);
void bslice_budget_dismiss(struct bslice_budget *budget, const void *owner);
void bslice_budget_close(struct bslice_budget *budget);
bool bslice_budget_lend(struct bslice_budget *budget,
			struct bslice_request *request,
			struct bslice_loan *loan);
bool bslice_budget_starved(struct bslice_budget *budget,
			   struct bslice_request *request,
			   const struct bslice_loan *loan);
void bslice_budget_return(struct bslice_budget *budget, u64 size);
bool bslice_budget_ready(struct bslice_budget *budget,
			 struct bslice_request *request);
void bslice_budget_waive(struct bslice_budget *budget, bool waived);
void bslice_budget_hand_over(struct bslice_budget *budget,
			     struct bslice_request *from,
			     struct bslice_request *to);
void bslice_budget_leave(struct bslice_budget *budget,
			 struct bslice_request *request);

static inline void bslice_request_init(struct bslice_request *request,
				       wait_queue_head_t *wait, bool sleeps,
				       const void *owner)
{
	*request = (struct bslice_request){ .wait = wait,
					    .owner = owner,
					    .sleeps = sleeps,
					    .starved_at = BSLICE_NONE };
	INIT_LIST_HEAD(&request->node);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making senders of attachments wait for memory that the receiver will give back.
 *
 * A sender waits if the channel's bound would be passed, or if its allocation failed
 * while other attachments held memory. It fails only if no other held any, or if its
 * message is larger than a memory limit. Waiting senders go in order, so even in a
 * flood each gets to try with no other attachment in the channel. may_skip_queue() has
 * the exception.
 *
 * A receiver may keep one message until the next has come. A sender that needs that
 * memory would then block all others for ever. So while the receiver waits without
 * having released the newest attachment, any sender that fits may go out of order.
 */
#include <linux/sched.h>

#include "channel/budget.h"

/* A request with no task waiting is dequeued once this many have overtaken it. */
#define PATIENCE 8

void bslice_budget_init(struct bslice_budget *budget)
{
	*budget = (struct bslice_budget){ .max = BSLICE_NONE };
	spin_lock_init(&budget->lock);
	INIT_LIST_HEAD(&budget->queue);
}

static bool fits(struct bslice_budget *budget, struct bslice_request *request)
{
	return !budget->held || (budget->held + request->size <= budget->max &&
				 request->starved_at != budget->returns);
}

/* A request with no task waiting may never be repeated, so once it fits it blocks nobody. */
static bool holds_up_the_rest(struct bslice_budget *budget,
			      struct bslice_request *request)
{
	return !budget->closed && !budget->waived &&
	       (request->sleeps || !fits(budget, request));
}

static bool has_turn(struct bslice_budget *budget,
		     struct bslice_request *request)
{
	struct bslice_request *ahead;

	list_for_each_entry(ahead, &budget->queue, node) {
		if (ahead == request)
			break;
		if (holds_up_the_rest(budget, ahead))
			return false;
	}
	return budget->closed || fits(budget, request);
}

static void wake_next(struct bslice_budget *budget)
{
	struct bslice_request *request;

	list_for_each_entry(request, &budget->queue, node) {
		/* Pass no poll mask: io_uring would report it without calling ->poll again. */
		if (budget->closed || fits(budget, request))
			wake_up_interruptible(request->wait);
		if (holds_up_the_rest(budget, request))
			break;
	}
}

static void dequeue(struct bslice_request *request)
{
	list_del_init(&request->node);
	request->starved_at = BSLICE_NONE;
	request->overtaken = false;
	request->passed = 0;
}

static void pass_absent(struct bslice_budget *budget,
			struct bslice_request *request)
{
	struct bslice_request *ahead, *next;

	list_for_each_entry_safe(ahead, next, &budget->queue, node) {
		if (ahead == request || holds_up_the_rest(budget, ahead))
			break;
		if (!ahead->sleeps && ++ahead->passed >= PATIENCE)
			dequeue(ahead);
	}
}

/*
 * With no bound, a send may try at once, unless the first in the queue has waited and
 * then run out of memory again.
 */
static bool may_skip_queue(struct bslice_budget *budget,
			   struct bslice_request *request)
{
	struct bslice_request *first = list_first_entry_or_null(
		&budget->queue, struct bslice_request, node);

	return budget->max == BSLICE_NONE &&
	       (!first || first == request || !first->overtaken);
}

/*
 * Counts @loan->size as held, or else queues @request and returns false. A request that
 * was queued keeps its place until bslice_budget_leave().
 */
bool bslice_budget_lend(struct bslice_budget *budget,
			struct bslice_request *request,
			struct bslice_loan *loan)
{
	bool lent;

	spin_lock(&budget->lock);
	/* That memory ran out for a larger message says nothing of this one. */
	if (loan->size < request->size)
		request->starved_at = BSLICE_NONE;
	request->size = loan->size;
	lent = may_skip_queue(budget, request) || has_turn(budget, request);
	if (lent) {
		pass_absent(budget, request);
		loan->held = budget->held += loan->size;
		loan->loans = ++budget->loans;
		loan->returns = budget->returns;
	} else if (list_empty(&request->node)) {
		list_add_tail(&request->node, &budget->queue);
	}
	spin_unlock(&budget->lock);
	return lent;
}

/*
 * Undoes bslice_budget_lend() after an allocation failed. If other attachments held
 * memory meanwhile, waiting may help: then it queues @request and returns true.
 */
bool bslice_budget_starved(struct bslice_budget *budget,
			   struct bslice_request *request,
			   const struct bslice_loan *loan)
{
	bool alone;

	spin_lock(&budget->lock);
	budget->held -= loan->size;
	alone = loan->held == loan->size && loan->loans == budget->loans;
	if (!alone && list_empty(&request->node))
		list_add_tail(&request->node, &budget->queue);
	else if (!alone && request->starved_at != loan->returns)
		request->overtaken = true;
	request->starved_at = alone ? BSLICE_NONE : loan->returns;
	wake_next(budget);
	spin_unlock(&budget->lock);
	return !alone;
}

/* Stops counting @size bytes, which the caller has already freed. */
void bslice_budget_return(struct bslice_budget *budget, u64 size)
{
	spin_lock(&budget->lock);
	budget->held -= size;
	budget->returns++;
	wake_next(budget);
	spin_unlock(&budget->lock);
}

/* Whether @request has nothing to wait for. */
bool bslice_budget_ready(struct bslice_budget *budget,
			 struct bslice_request *request)
{
	bool ready;

	spin_lock(&budget->lock);
	ready = list_empty(&request->node) || has_turn(budget, request);
	spin_unlock(&budget->lock);
	return ready;
}

void bslice_budget_waive(struct bslice_budget *budget, bool waived)
{
	if (READ_ONCE(budget->waived) == waived)
		return;
	spin_lock(&budget->lock);
	WRITE_ONCE(budget->waived, waived);
	if (waived)
		wake_next(budget);
	spin_unlock(&budget->lock);
}

/* Gives the place of @from to @to, unless that has a place already. */
void bslice_budget_hand_over(struct bslice_budget *budget,
			     struct bslice_request *from,
			     struct bslice_request *to)
{
	spin_lock(&budget->lock);
	if (list_empty(&from->node) || !list_empty(&to->node)) {
		spin_unlock(&budget->lock);
		return;
	}
	list_replace_init(&from->node, &to->node);
	to->size = from->size;
	to->starved_at = from->starved_at;
	to->overtaken = from->overtaken;
	dequeue(from);
	/* As in bslice_budget_leave(). */
	wake_up_interruptible(from->wait);
	wake_next(budget);
	spin_unlock(&budget->lock);
}

void bslice_budget_leave(struct bslice_budget *budget,
			 struct bslice_request *request)
{
	spin_lock(&budget->lock);
	/* Another holder of the sender may be polling. */
	if (!request->sleeps && !list_empty(&request->node))
		wake_up_interruptible(request->wait);
	dequeue(request);
	wake_next(budget);
	spin_unlock(&budget->lock);
}

/* Takes a sender's requests out of the queue, and wakes them. */
void bslice_budget_dismiss(struct bslice_budget *budget, const void *owner)
{
	struct bslice_request *request, *next;

	spin_lock(&budget->lock);
	list_for_each_entry_safe(request, next, &budget->queue, node) {
		if (request->owner != owner)
			continue;
		dequeue(request);
		wake_up_interruptible(request->wait);
	}
	wake_next(budget);
	spin_unlock(&budget->lock);
}

void bslice_budget_set_max(struct bslice_budget *budget, u64 max)
{
	spin_lock(&budget->lock);
	budget->max = max;
	wake_next(budget);
	spin_unlock(&budget->lock);
}

/* Lets everyone go on, to find the ring closed. */
void bslice_budget_close(struct bslice_budget *budget)
{
	spin_lock(&budget->lock);
	budget->closed = true;
	wake_next(budget);
	spin_unlock(&budget->lock);
}

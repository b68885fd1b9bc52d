// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing out a ring's room among senders, in the order in which they asked.
 *
 * Room is granted to the first waiting ticket, and then kept for it. A sender that got
 * EAGAIN keeps its ticket, but may never try again, and that must not stop the channel.
 * So while the receiver has nothing to receive, any sender whose message fits may go
 * out of order. The first to do so removes the unused tickets that were ahead of it.
 *
 * Waking a sender costs more than many messages. So while the receiver has messages
 * left, a sleeping sender is not woken until a quarter of the ring is free, or a tick
 * has passed.
 */
#include <linux/sched.h>

#include "channel/queue.h"

/* A sleeping sender is worth waking once 1 / WAKE_SHARE of the ring is free. */
#define WAKE_SHARE 4

static u64 free_room(struct bslice_ring *ring)
{
	return ring->tail + ring->capacity - READ_ONCE(ring->head);
}

static bool receiver_is_idle(struct bslice_ring *ring)
{
	u64 head = READ_ONCE(ring->head);

	return ring->tail == head || READ_ONCE(ring->cursor->received) == head;
}

/* A sender that has been granted room will send soon, so the receiver will not stay idle. */
static bool order_is_waived(struct bslice_ring *ring)
{
	return !ring->granted_tasks && receiver_is_idle(ring);
}

/* @ticket fits already. Returns how much more room to wait for before waking it. */
static u64 room_to_wait_for(struct bslice_ring *ring,
			    struct bslice_ticket *ticket, u64 room)
{
	u64 plenty = ring->capacity / WAKE_SHARE;

	if (room >= plenty || !ticket->task || ticket->task == current ||
	    current_work() == &ring->overdue.work || receiver_is_idle(ring))
		return 0;
	if (!delayed_work_pending(&ring->overdue))
		schedule_delayed_work(&ring->overdue, 1);
	return plenty - room;
}

/* Pass no poll mask: io_uring would report it without calling ->poll again. */
static void wake_pollers(struct bslice_ticket *ticket)
{
	if (!ticket->task)
		wake_up_interruptible(&ticket->pollers);
}

static void make_ready(struct bslice_ticket *ticket)
{
	if (ticket->ready)
		return;
	list_del_init(&ticket->unready_node);
	WRITE_ONCE(ticket->ready, true);
	if (ticket->task)
		wake_up_process(ticket->task);
	wake_pollers(ticket);
}

static void grant_ticket(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	list_move_tail(&ticket->node, &ring->granted);
	ring->promised += ticket->size;
	ring->granted_tasks += !!ticket->task;
	ticket->granted = true;
	make_ready(ticket);
}

/* Makes a queued ticket wait again. If it was granted, it is first in line. */
static void recall_ticket(struct bslice_ring *ring,
			  struct bslice_ticket *ticket)
{
	if (ticket->granted) {
		list_move(&ticket->node, &ring->waiting);
		ring->promised -= ticket->size;
		ring->granted_tasks -= !!ticket->task;
		ticket->granted = false;
	}
	list_move_tail(&ticket->unready_node, &ring->unready);
	WRITE_ONCE(ticket->ready, false);
}

static void dequeue_ticket(struct bslice_ring *ring,
			   struct bslice_ticket *ticket)
{
	recall_ticket(ring, ticket);
	list_del_init(&ticket->unready_node);
	list_del_init(&ticket->node);
	WRITE_ONCE(ring->reserved, ring->reserved - ticket->size);
}

/* A ticket that is queued keeps its place. */
static void enqueue_ticket(struct bslice_ring *ring,
			   struct bslice_ticket *ticket, u64 size)
{
	u64 others = ring->reserved;

	if (bslice_ticket_queued(ticket))
		others -= ticket->size;
	else
		list_add_tail(&ticket->node, &ring->waiting);
	recall_ticket(ring, ticket);
	WRITE_ONCE(ring->reserved, others + size);
	ticket->size = size;
}

/* Moves the tail up to the cursor's released, if that is from @least to the head. */
static bool advance_tail(struct bslice_ring *ring, u64 least)
{
	/* Barrier B. */
	u64 released = smp_load_acquire(&ring->cursor->released);

	if (released < least || released <= ring->tail ||
	    released > READ_ONCE(ring->head))
		return false;
	/* Barrier B, passed on to bslice_ring_has_room(). */
	smp_store_release(&ring->tail, released);
	return true;
}

/* Grants what fits in @room. Returns the bytes that the next ticket lacks, if any. */
static u64 grant_in_order(struct bslice_ring *ring, u64 room)
{
	struct bslice_ticket *ticket, *next;

	list_for_each_entry_safe(ticket, next, &ring->waiting, node) {
		u64 lack = ring->promised + ticket->size > room ?
				   ring->promised + ticket->size - room :
				   room_to_wait_for(ring, ticket, room);

		if (lack)
			return lack;
		grant_ticket(ring, ticket);
	}
	return BSLICE_NONE;
}

/*
 * Wakes each ticket that would fit in @room by itself. Returns the least room that any
 * other lacks, or BSLICE_NONE.
 */
static u64 invite_all(struct bslice_ring *ring, u64 room)
{
	struct bslice_ticket *ticket, *next;
	u64 lack = BSLICE_NONE;

	list_for_each_entry_safe(ticket, next, &ring->unready, unready_node) {
		if (ticket->size <= room)
			make_ready(ticket);
		else
			lack = min(lack, ticket->size - room);
	}
	return lack;
}

/*
 * Wakes the tickets that may try. Returns the value of released at which another could be
 * woken, or BSLICE_NONE.
 */
static u64 review_tickets(struct bslice_ring *ring)
{
	u64 room = free_room(ring), lack = grant_in_order(ring, room);

	if (!list_empty(&ring->unready) && order_is_waived(ring))
		lack = min(lack, invite_all(ring, room));
	if (list_empty(&ring->unready))
		return BSLICE_NONE;
	/* A release of everything makes the receiver idle. */
	return ring->tail + min(lack, ring->capacity - room);
}

static void update_locked(struct bslice_ring *ring)
{
	u64 next;

	lockdep_assert_held(&ring->lock);
	advance_tail(ring, 0);
	next = review_tickets(ring);
	WRITE_ONCE(ring->cursor->notify_at,
		   min3(next, ring->drop_at, ring->refill_at));
	if (next == BSLICE_NONE)
		return;
	/* Barrier D. */
	smp_mb();
	if (!advance_tail(ring, next))
		return;
	/*
	 * The receiver released past notify_at before it could see the new value, and a
	 * hostile one could keep a retry loop going for ever. So ask to be notified of
	 * any release at all, which cannot be missed.
	 */
	WRITE_ONCE(ring->cursor->notify_at, ring->tail);
	/* Barrier D. */
	smp_mb();
	advance_tail(ring, 0);
	review_tickets(ring);
}

/* Acts on what the receiver has received and released. */
void bslice_ring_update(struct bslice_ring *ring)
{
	spin_lock(&ring->lock);
	if (!ring->closed)
		update_locked(ring);
	spin_unlock(&ring->lock);
}

static void grant_overdue(struct work_struct *work)
{
	bslice_ring_update(
		container_of(work, struct bslice_ring, overdue.work));
}

void bslice_queue_init(struct bslice_ring *ring)
{
	INIT_LIST_HEAD(&ring->granted);
	INIT_LIST_HEAD(&ring->waiting);
	INIT_LIST_HEAD(&ring->unready);
	INIT_LIST_HEAD(&ring->polled);
	INIT_DELAYED_WORK(&ring->overdue, grant_overdue);
}

/* Sets @mark, which is the ring's drop_at or refill_at. */
void bslice_ring_notify_at(struct bslice_ring *ring, u64 *mark, u64 position)
{
	spin_lock(&ring->lock);
	WRITE_ONCE(*mark, position);
	if (!ring->closed)
		update_locked(ring);
	spin_unlock(&ring->lock);
}

/* The caller holds the send lock. */
void bslice_ring_close(struct bslice_ring *ring)
{
	struct bslice_ticket *ticket;

	spin_lock(&ring->lock);
	ring->closed = true;
	while (!list_empty(&ring->unready)) {
		make_ready(list_first_entry(
			&ring->unready, struct bslice_ticket, unready_node));
		cond_resched_lock(&ring->lock);
	}
	while (!list_empty(&ring->polled)) {
		ticket = list_first_entry(&ring->polled, struct bslice_ticket,
					  polled_node);
		list_del_init(&ticket->polled_node);
		wake_up_interruptible_all(&ticket->pollers);
		cond_resched_lock(&ring->lock);
	}
	spin_unlock(&ring->lock);
	cancel_delayed_work_sync(&ring->overdue);
}

/*
 * Dequeues the tickets before @last that were told of room, but have no task waiting in a
 * call.
 */
static void evict_absent(struct bslice_ring *ring, struct list_head *list,
			 struct bslice_ticket *last)
{
	struct bslice_ticket *ticket, *next;

	list_for_each_entry_safe(ticket, next, list, node) {
		if (ticket == last)
			break;
		if (ticket->ready && !ticket->task)
			dequeue_ticket(ring, ticket);
	}
}

/*
 * Queues @ticket for @size bytes. Returns 0 if the caller may write them now, which stays
 * true while it holds the send lock. Otherwise returns -EAGAIN or -EPIPE.
 */
int bslice_ring_admit(struct bslice_ring *ring, struct bslice_ticket *ticket,
		      u64 size)
{
	int err = -EPIPE;

	spin_lock(&ring->lock);
	if (!ring->closed) {
		enqueue_ticket(ring, ticket, size);
		update_locked(ring);
		err = ticket->ready ? 0 : -EAGAIN;
	}
	if (!err && !ticket->granted) {
		evict_absent(ring, &ring->granted, NULL);
		evict_absent(ring, &ring->waiting, ticket);
	}
	spin_unlock(&ring->lock);
	return err;
}

/* Whether a message of @size bytes would be admitted with no grant. */
static bool needs_no_grant(struct bslice_ring *ring, u64 size)
{
	return free_room(ring) >=
	       size + (order_is_waived(ring) ? 0 : ring->reserved);
}

/* A poller that finds room must not be woken, which would be another edge for epoll. */
static bool poll_locked(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	list_move(&ticket->polled_node, &ring->polled);
	update_locked(ring);
	if (ticket->granted || needs_no_grant(ring, ticket->size))
		return true;
	enqueue_ticket(ring, ticket, ticket->size);
	update_locked(ring);
	return ticket->ready;
}

/* A poller that finds no room stays in the queue, so that it is woken. */
__poll_t bslice_ring_poll_room(struct bslice_ring *ring,
			       struct bslice_ticket *ticket)
{
	__poll_t events = EPOLLERR | EPOLLOUT | EPOLLWRNORM;

	spin_lock(&ring->lock);
	if (!ring->closed)
		events = poll_locked(ring, ticket) ? EPOLLOUT | EPOLLWRNORM : 0;
	spin_unlock(&ring->lock);
	return events;
}

/* Takes @ticket out of the queue, and passes its room on. */
void bslice_ring_leave(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	spin_lock(&ring->lock);
	if (bslice_ticket_queued(ticket)) {
		dequeue_ticket(ring, ticket);
		/* Another holder of the handle may be polling, and has to queue again. */
		wake_pollers(ticket);
		if (!ring->closed)
			update_locked(ring);
	}
	ticket->size = BSLICE_RECORD_SIZE;
	spin_unlock(&ring->lock);
}

/* Wakes all who wait for the sender that has @ticket. The caller holds the send lock. */
void bslice_ring_dismiss(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	struct bslice_ticket *other, *next;

	bslice_ring_leave(ring, ticket);
	wake_up_interruptible_all(&ticket->pollers);
	spin_lock(&ring->lock);
	list_for_each_entry_safe(other, next, &ring->unready, unready_node)
		if (other->owner == ticket->owner)
			make_ready(other);
	spin_unlock(&ring->lock);
}

/* Call this before freeing the ticket of a struct bslice_sender. */
void bslice_ring_forget(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	bslice_ring_leave(ring, ticket);
	spin_lock(&ring->lock);
	list_del(&ticket->polled_node);
	spin_unlock(&ring->lock);
}

/* Gives the place of @from to @to, unless that has a place already. */
void bslice_ring_hand_over(struct bslice_ring *ring, struct bslice_ticket *from,
			   struct bslice_ticket *to)
{
	spin_lock(&ring->lock);
	if (!ring->closed && bslice_ticket_queued(from) &&
	    !bslice_ticket_queued(to)) {
		recall_ticket(ring, from);
		list_replace_init(&from->node, &to->node);
		list_replace_init(&from->unready_node, &to->unready_node);
		to->size = from->size;
		/* As in bslice_ring_leave(). */
		wake_pollers(from);
		update_locked(ring);
	}
	spin_unlock(&ring->lock);
}

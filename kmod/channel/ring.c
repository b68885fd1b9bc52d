// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sharing out a ring's room among senders, in the order in which they asked.
 *
 * A sender may use free room only beyond what the tickets before its own need. A
 * ticket whose holder never comes back must not stop the channel, so all of that
 * is waived while the receiver has nothing to receive.
 */
#include <linux/poll.h>
#include <linux/sched.h>

#include "channel/ring.h"

int bslice_ring_init(struct bslice_ring *ring, u64 capacity)
{
	u8 *cursor;

	*ring = (struct bslice_ring){ .capacity = capacity,
				      .drop_at = BSLICE_NONE };
	init_waitqueue_head(&ring->readers);
	bslice_nap_init(&ring->nap);
	init_waitqueue_head(&ring->writers);
	spin_lock_init(&ring->lock);
	INIT_LIST_HEAD(&ring->tickets);

	ring->array = bslice_array_alloc_ring(capacity);
	if (IS_ERR(ring->array))
		return PTR_ERR(ring->array);
	ring->cursor_page = bslice_array_alloc(PAGE_SIZE);
	if (IS_ERR(ring->cursor_page)) {
		bslice_array_put(ring->array, false);
		return PTR_ERR(ring->cursor_page);
	}
	bslice_array_bytes(ring->cursor_page, 0, &cursor);
	ring->cursor = (struct bslice_cursor *)cursor;
	ring->cursor->notify_at = BSLICE_NONE;
	return 0;
}

/* The ring is closed, and no sender is writing to it. */
void bslice_ring_destroy(struct bslice_ring *ring)
{
	bslice_array_put(ring->cursor_page, false);
	bslice_array_put(ring->array, false);
}

static bool is_crowded(struct bslice_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail) >=
	       ring->capacity / 2;
}

void bslice_ring_wake_reader(struct bslice_ring *ring)
{
	if (bslice_napping(&ring->nap))
		bslice_nap_count_send(&ring->nap, is_crowded(ring));
	/* This has the sender's half of barrier C. */
	if (!wq_has_sleeper(&ring->readers))
		return;
	bslice_nap_count_wake_up(&ring->nap);
	wake_up_interruptible_sync_poll(&ring->readers, EPOLLIN | EPOLLRDNORM);
}

/* With no key, since io_uring would report that without polling again. */
static void wake_pollers(struct bslice_ring *ring)
{
	wake_up_interruptible(&ring->writers);
}

static void dequeue_ticket(struct bslice_ring *ring,
			   struct bslice_ticket *ticket)
{
	list_del_init(&ticket->node);
	WRITE_ONCE(ring->reserved, ring->reserved - ticket->size);
}

/* A ticket that is queued keeps its place. The holder is awake, and needs no wake-up. */
static void enqueue_ticket(struct bslice_ring *ring,
			   struct bslice_ticket *ticket, u64 size)
{
	u64 others = ring->reserved;

	if (bslice_ticket_queued(ticket))
		others -= ticket->size;
	else
		list_add_tail(&ticket->node, &ring->tickets);
	WRITE_ONCE(ring->reserved, others + size);
	ticket->size = size;
	WRITE_ONCE(ticket->ready, true);
}

/* A release that goes backwards, or past the head, is ignored. */
static bool advance_tail(struct bslice_ring *ring)
{
	/* Barrier B. */
	u64 released = smp_load_acquire(&ring->cursor->released);

	if (released <= ring->tail || released > READ_ONCE(ring->head))
		return false;
	/* Barrier B, passed on to bslice_ring_has_room(). */
	smp_store_release(&ring->tail, released);
	return true;
}

/*
 * Works out which tickets are ready, and wakes those that were not. Returns the
 * next release that could make another one ready, or BSLICE_NONE.
 */
static u64 review_tickets(struct bslice_ring *ring)
{
	u64 head = READ_ONCE(ring->head),
	    room = ring->tail + ring->capacity - head;
	bool idle = READ_ONCE(ring->cursor->received) == head ||
		    ring->tail == head;
	u64 next = BSLICE_NONE, wanted = 0;
	struct bslice_ticket *ticket;
	bool pollers = false;

	list_for_each_entry(ticket, &ring->tickets, node) {
		bool was_ready = ticket->ready;
		u64 needed;

		wanted += ticket->size;
		needed = idle ? ticket->size : wanted;
		WRITE_ONCE(ticket->ready, needed <= room);
		if (!ticket->ready)
			/* A release up to the head makes the receiver idle. */
			next = min3(next, ring->tail + needed - room, head);
		else if (!was_ready && ticket->task)
			wake_up_process(ticket->task);
		else if (!was_ready)
			pollers = true;
	}
	if (pollers)
		wake_pollers(ring);
	return next;
}

static void update_locked(struct bslice_ring *ring)
{
	u64 next;

	lockdep_assert_held(&ring->lock);
	advance_tail(ring);
	do {
		next = review_tickets(ring);
		WRITE_ONCE(ring->cursor->notify_at, min(next, ring->drop_at));
		if (next == BSLICE_NONE)
			return;
		/* Barrier D. */
		smp_mb();
		/* This ends whatever the receiver stores: each round makes a ticket ready. */
	} while (READ_ONCE(ring->cursor->released) >= next &&
		 advance_tail(ring));
}

/* Acts on what the receiver has received and released. Returns the tail. */
u64 bslice_ring_update(struct bslice_ring *ring)
{
	u64 tail;

	spin_lock(&ring->lock);
	if (!ring->closed)
		update_locked(ring);
	tail = ring->tail;
	spin_unlock(&ring->lock);
	return tail;
}

void bslice_ring_set_drop_at(struct bslice_ring *ring, u64 position)
{
	spin_lock(&ring->lock);
	ring->drop_at = position;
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
	list_for_each_entry(ticket, &ring->tickets, node) {
		WRITE_ONCE(ticket->ready, true);
		if (ticket->task)
			wake_up_process(ticket->task);
	}
	spin_unlock(&ring->lock);
	wake_up_interruptible_poll(&ring->writers,
				   EPOLLERR | EPOLLOUT | EPOLLWRNORM);
}

/*
 * If @ticket is ready only because the receiver is idle, then those before it that
 * were told of room, and have not come for it, lose their places.
 */
static void evict_absent(struct bslice_ring *ring, struct bslice_ticket *ticket)
{
	u64 room = ring->tail + ring->capacity - READ_ONCE(ring->head),
	    wanted = 0;
	struct bslice_ticket *other, *next;

	list_for_each_entry(other, &ring->tickets, node) {
		wanted += other->size;
		if (other == ticket)
			break;
	}
	if (wanted <= room)
		return;
	list_for_each_entry_safe(other, next, &ring->tickets, node) {
		if (other == ticket)
			break;
		if (other->ready && !other->task)
			dequeue_ticket(ring, other);
	}
	/* One holder may have made a ticket ready while another polls, and was not told. */
	wake_pollers(ring);
}

/*
 * Queues @ticket for @size bytes. Returns 0 if they may be used, which holds for as
 * long as the caller holds the send lock, or else -EAGAIN or -EPIPE.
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
	if (!err)
		evict_absent(ring, ticket);
	spin_unlock(&ring->lock);
	return err;
}

/* A poller that finds no room stays in the queue, so that it is woken. */
__poll_t bslice_ring_poll_room(struct bslice_ring *ring,
			       struct bslice_ticket *ticket)
{
	__poll_t events = EPOLLERR | EPOLLOUT | EPOLLWRNORM;
	bool was_queued;

	spin_lock(&ring->lock);
	was_queued = bslice_ticket_queued(ticket);
	if (!ring->closed) {
		if (!was_queued)
			enqueue_ticket(ring, ticket, ticket->size);
		update_locked(ring);
		events = ticket->ready ? EPOLLOUT | EPOLLWRNORM : 0;
		if (events && !was_queued)
			dequeue_ticket(ring, ticket);
	}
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
		if (!ticket->task)
			wake_pollers(ring);
		if (!ring->closed)
			update_locked(ring);
	}
	ticket->size = BSLICE_RECORD_SIZE;
	spin_unlock(&ring->lock);
}

/* Gives the place of @from to @to, unless that has a place already. */
void bslice_ring_hand_over(struct bslice_ring *ring, struct bslice_ticket *from,
			   struct bslice_ticket *to)
{
	spin_lock(&ring->lock);
	if (bslice_ticket_queued(from) && !bslice_ticket_queued(to)) {
		list_replace_init(&from->node, &to->node);
		to->size = from->size;
		WRITE_ONCE(to->ready, from->ready);
		/* As in bslice_ring_leave(). */
		wake_pollers(ring);
	}
	spin_unlock(&ring->lock);
}

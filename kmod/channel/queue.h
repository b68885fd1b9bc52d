/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_QUEUE_H
#define BSLICE_CHANNEL_QUEUE_H

#include <linux/poll.h>

#include "channel/ring.h"

/*
 * A place in the queue for room in the ring. A sleeping sender has one on its stack. Each
 * struct bslice_sender has one too, which keeps the place of a call that was refused, and
 * is used by poll. A channel's lanes have one between them.
 */
struct bslice_ticket {
	/* The sleeping sender, if there is one. This is constant. */
	struct task_struct *task;
	/* Otherwise, the tasks that poll any handle of the sender. */
	wait_queue_head_t pollers;
	/* Its struct bslice_sender, or NULL for the lanes. This is constant. */
	const void *owner;

	/* The rest is written under the ring's lock. @node is empty unless it is queued. */
	struct list_head node;
	struct list_head unready_node;
	struct list_head polled_node;
	u64 size;
	/* Room is set aside for it. */
	bool granted;
	/* Its holder has been woken to try: it was granted room, or may go out of order. */
	bool ready;
};

void bslice_queue_init(struct bslice_ring *ring);
void bslice_ring_close(struct bslice_ring *ring);
void bslice_ring_update(struct bslice_ring *ring);
void bslice_ring_notify_at(struct bslice_ring *ring, u64 *mark, u64 position);

int bslice_ring_admit(struct bslice_ring *ring, struct bslice_ticket *ticket,
		      u64 size);
__poll_t bslice_ring_poll_room(struct bslice_ring *ring,
			       struct bslice_ticket *ticket);
void bslice_ring_leave(struct bslice_ring *ring, struct bslice_ticket *ticket);
void bslice_ring_dismiss(struct bslice_ring *ring,
			 struct bslice_ticket *ticket);
void bslice_ring_forget(struct bslice_ring *ring, struct bslice_ticket *ticket);
void bslice_ring_hand_over(struct bslice_ring *ring, struct bslice_ticket *from,
			   struct bslice_ticket *to);

static inline void bslice_ticket_init(struct bslice_ticket *ticket,
				      struct task_struct *task,
				      const void *owner)
{
	*ticket = (struct bslice_ticket){ .size = BSLICE_RECORD_SIZE,
					  .task = task,
					  .owner = owner };
	init_waitqueue_head(&ticket->pollers);
	INIT_LIST_HEAD(&ticket->node);
	INIT_LIST_HEAD(&ticket->unready_node);
	INIT_LIST_HEAD(&ticket->polled_node);
}

static inline bool bslice_ticket_queued(const struct bslice_ticket *ticket)
{
	return !list_empty(&ticket->node);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Keeping the handles that messages carry, and counting their memory until the release. */
#include <linux/cred.h>

#include "channel/attachments.h"

void bslice_attachments_init(struct bslice_attachments *all,
			     struct bslice_ring *ring)
{
	all->ring = ring;
	mutex_init(&all->lock);
	INIT_LIST_HEAD(&all->taken);
	INIT_LIST_HEAD(&all->queued);
	all->first_end = BSLICE_NONE;
	bslice_budget_init(&all->budget);
}

/* Takes its own reference to @handle. */
struct bslice_attachment *bslice_attachment_alloc(struct bslice_handle *handle)
{
	struct bslice_attachment *attachment =
		bslice_alloc(current_uid(), sizeof(*attachment));

	if (!IS_ERR(attachment))
		*attachment = (struct bslice_attachment){
			.handle = bslice_handle_get(handle),
			.user = current_uid(),
		};
	return attachment;
}

void bslice_attachment_free(struct bslice_attachment *attachment)
{
	if (attachment->handle)
		bslice_handle_put(attachment->handle);
	bslice_free(attachment->user, attachment, sizeof(*attachment));
}

static u64 end_of_first(struct list_head *list)
{
	return list_empty(list) ?
		       BSLICE_NONE :
		       list_first_entry(list, struct bslice_attachment, node)
			       ->end;
}

/*
 * Sets the release that the receiver must notify us of. An attachment that it has taken
 * only counts in the budget, so its release matters only while a sender waits for memory.
 */
static void ask_for_notice(struct bslice_attachments *all)
{
	u64 queued_end = end_of_first(&all->queued);

	lockdep_assert_held(&all->lock);
	WRITE_ONCE(all->first_end, min(end_of_first(&all->taken), queued_end));
	bslice_ring_notify_at(all->ring, &all->ring->drop_at,
			      list_empty(&all->budget.queue) ? queued_end :
							       all->first_end);
}

/* For the message of @size bytes at the head. The caller holds the send lock. */
void bslice_attachments_add(struct bslice_attachments *all,
			    struct bslice_attachment *attachment, u64 size)
{
	attachment->start = all->ring->head;
	attachment->end = attachment->start + size;
	WRITE_ONCE(all->last_end, attachment->end);
	bslice_budget_waive(&all->budget, false);
	mutex_lock(&all->lock);
	list_add_tail(&attachment->node, &all->queued);
	if (list_is_singular(&all->queued))
		ask_for_notice(all);
	mutex_unlock(&all->lock);
}

/* Gets the handle of the message at @position, or NULL. */
struct bslice_handle *bslice_attachments_get(struct bslice_attachments *all,
					     u64 position)
{
	struct bslice_attachment *attachment;
	struct bslice_handle *handle = NULL;

	mutex_lock(&all->lock);
	list_for_each_entry(attachment, &all->queued, node) {
		if (attachment->start == position)
			handle = bslice_handle_get(attachment->handle);
		if (attachment->start >= position)
			break;
		cond_resched();
	}
	mutex_unlock(&all->lock);
	return handle;
}

/* Lets go of the handles up to @position, which the receiver has taken or skipped. */
void bslice_attachments_take(struct bslice_attachments *all, u64 position)
{
	for (;;) {
		struct bslice_handle *handle = NULL;
		struct bslice_attachment *first;

		mutex_lock(&all->lock);
		first = list_first_entry_or_null(
			&all->queued, struct bslice_attachment, node);
		if (first && first->start <= position) {
			swap(handle, first->handle);
			list_move_tail(&first->node, &all->taken);
			WRITE_ONCE(all->taken_to, first->start + 1);
			ask_for_notice(all);
		}
		mutex_unlock(&all->lock);
		if (!handle)
			return;
		bslice_handle_put(handle);
		cond_resched();
	}
}

static void move_older(struct list_head *from, struct list_head *to,
		       u64 position)
{
	struct bslice_attachment *attachment, *next;

	list_for_each_entry_safe(attachment, next, from, node) {
		if (attachment->start >= position)
			break;
		list_move_tail(&attachment->node, to);
		cond_resched();
	}
}

/* Drops the attachments of the messages that start before @position. */
void bslice_attachments_drop(struct bslice_attachments *all, u64 position)
{
	struct bslice_attachment *attachment, *next;
	LIST_HEAD(dropped);

	mutex_lock(&all->lock);
	move_older(&all->taken, &dropped, position);
	move_older(&all->queued, &dropped, position);
	ask_for_notice(all);
	mutex_unlock(&all->lock);

	/* Freeing a large array takes long, and senders need the lock. */
	list_for_each_entry_safe(attachment, next, &dropped, node) {
		u64 held = attachment->held;

		bslice_attachment_free(attachment);
		bslice_budget_return(&all->budget, held);
		cond_resched();
	}
}

/*
 * Called when the receiver waits or polls. If it has received the newest attachment and
 * not released it, it may be keeping that until the next comes. See channel/budget.c.
 */
void bslice_attachments_note_wait(struct bslice_attachments *all)
{
	struct bslice_cursor *cursor = all->ring->cursor;

	if (READ_ONCE(all->first_end) != BSLICE_NONE &&
	    READ_ONCE(cursor->released) < READ_ONCE(all->last_end) &&
	    READ_ONCE(cursor->received) >= READ_ONCE(all->last_end))
		bslice_budget_waive(&all->budget, true);
}

/*
 * Drops the attachments of released messages, and asks to be notified of the next release
 * that matters. A sender calls this once it has queued for memory.
 */
void bslice_attachments_watch(struct bslice_attachments *all)
{
	do {
		bslice_attachments_drop(all, READ_ONCE(all->ring->tail));
		/* Barrier D. */
		smp_mb();
		bslice_ring_update(all->ring);
	} while (READ_ONCE(all->ring->tail) >= READ_ONCE(all->first_end));
}

void bslice_attachments_drop_released(struct bslice_attachments *all)
{
	if (READ_ONCE(all->ring->tail) >= READ_ONCE(all->first_end))
		bslice_attachments_watch(all);
}

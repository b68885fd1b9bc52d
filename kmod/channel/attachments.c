// SPDX-License-Identifier: GPL-2.0-only
/* Keeping the handles that messages carry, until they are taken or released. */
#include <linux/cred.h>

#include "channel/attachments.h"

void bslice_attachments_init(struct bslice_attachments *all,
			     struct bslice_ring *ring)
{
	all->ring = ring;
	mutex_init(&all->lock);
	INIT_LIST_HEAD(&all->list);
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
	bslice_handle_put(attachment->handle);
	bslice_free(attachment->user, attachment, sizeof(*attachment));
}

/* For the message of @size bytes at the head. The caller holds the send lock. */
void bslice_attachments_add(struct bslice_attachments *all,
			    struct bslice_attachment *attachment, u64 size)
{
	attachment->start = all->ring->head;
	attachment->end = attachment->start + size;
	mutex_lock(&all->lock);
	if (list_empty(&all->list))
		bslice_ring_set_drop_at(all->ring, attachment->end);
	list_add_tail(&attachment->node, &all->list);
	mutex_unlock(&all->lock);
}

/* Gets the handle of the message at @position, or NULL. */
struct bslice_handle *bslice_attachments_get(struct bslice_attachments *all,
					     u64 position)
{
	struct bslice_attachment *attachment;
	struct bslice_handle *handle = NULL;

	mutex_lock(&all->lock);
	list_for_each_entry(attachment, &all->list, node) {
		if (attachment->start == position)
			handle = bslice_handle_get(attachment->handle);
		if (attachment->start >= position)
			break;
		cond_resched();
	}
	mutex_unlock(&all->lock);
	return handle;
}

/* Drops the attachments of the messages that start before @position. */
void bslice_attachments_drop(struct bslice_attachments *all, u64 position)
{
	struct bslice_attachment *attachment, *next;
	u64 drop_at = BSLICE_NONE;
	LIST_HEAD(dropped);

	mutex_lock(&all->lock);
	list_for_each_entry_safe(attachment, next, &all->list, node) {
		if (attachment->start >= position) {
			drop_at = attachment->end;
			break;
		}
		list_move_tail(&attachment->node, &dropped);
		cond_resched();
	}
	bslice_ring_set_drop_at(all->ring, drop_at);
	mutex_unlock(&all->lock);

	/* Freeing a large array takes long, and senders need the lock. */
	list_for_each_entry_safe(attachment, next, &dropped, node) {
		bslice_attachment_free(attachment);
		cond_resched();
	}
}

/* Drops those behind the ring's tail. */
void bslice_attachments_drop_released(struct bslice_attachments *all)
{
	u64 tail = READ_ONCE(all->ring->tail);

	/* If it is stale, the next release is notified too. */
	if (tail >= data_race(all->ring->drop_at))
		bslice_attachments_drop(all, tail);
}

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_ATTACHMENTS_H
#define BSLICE_CHANNEL_ATTACHMENTS_H

#include "channel/budget.h"
#include "channel/queue.h"
#include "object/handle.h"

/* A handle on its way to the receiver. It has no file until it is taken. */
struct bslice_attachment {
	struct list_head node;
	/* NULL once it is taken or skipped. */
	struct bslice_handle *handle;
	kuid_t user;
	/* The bytes that the budget counts for it. */
	u64 held;
	u64 badge;
	/* Where its message starts and ends in the ring. */
	u64 start, end;
};

/* The attachments of a channel whose messages are not released. */
struct bslice_attachments {
	struct bslice_ring *ring;
	/* Guards the lists. It nests inside the send lock, and outside the ring's lock. */
	struct mutex lock;
	/* Both have the oldest first, and all of @taken are older than @queued. */
	struct list_head taken, queued;
	/* Where the last that was taken or skipped starts, plus 1. */
	u64 taken_to;
	/* Where the oldest of either list ends, or BSLICE_NONE. */
	u64 first_end;
	/* Where the last one to be added ends, even if it has been dropped. */
	u64 last_end;
	struct bslice_budget budget;
};

void bslice_attachments_init(struct bslice_attachments *all,
			     struct bslice_ring *ring);
struct bslice_attachment *bslice_attachment_alloc(struct bslice_handle *handle);
void bslice_attachment_free(struct bslice_attachment *attachment);
void bslice_attachments_add(struct bslice_attachments *all,
			    struct bslice_attachment *attachment, u64 size);
struct bslice_handle *bslice_attachments_get(struct bslice_attachments *all,
					     u64 position);
void bslice_attachments_take(struct bslice_attachments *all, u64 position);
void bslice_attachments_drop(struct bslice_attachments *all, u64 position);
void bslice_attachments_note_wait(struct bslice_attachments *all);
void bslice_attachments_watch(struct bslice_attachments *all);
void bslice_attachments_drop_released(struct bslice_attachments *all);

#endif

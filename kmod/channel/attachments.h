/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_ATTACHMENTS_H
#define BSLICE_CHANNEL_ATTACHMENTS_H

#include "channel/queue.h"
#include "object/handle.h"

/* A handle on its way to the receiver. It has no file until it is taken. */
struct bslice_attachment {
	struct list_head node;
	struct bslice_handle *handle;
	kuid_t user;
	/* Where its message starts and ends in the ring. */
	u64 start, end;
};

/* The attachments of a channel that are not taken yet. */
struct bslice_attachments {
	struct bslice_ring *ring;
	/* Taken inside the send lock, and outside the ring's. */
	struct mutex lock;
	/* The oldest first. */
	struct list_head list;
};

void bslice_attachments_init(struct bslice_attachments *all,
			     struct bslice_ring *ring);
struct bslice_attachment *bslice_attachment_alloc(struct bslice_handle *handle);
void bslice_attachment_free(struct bslice_attachment *attachment);
void bslice_attachments_add(struct bslice_attachments *all,
			    struct bslice_attachment *attachment, u64 size);
struct bslice_handle *bslice_attachments_get(struct bslice_attachments *all,
					     u64 position);
void bslice_attachments_drop(struct bslice_attachments *all, u64 position);
void bslice_attachments_drop_released(struct bslice_attachments *all);

#endif

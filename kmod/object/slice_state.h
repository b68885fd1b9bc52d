/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_SLICE_STATE_H
#define BSLICE_OBJECT_SLICE_STATE_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "object/handle.h"

/* The handle of a slice, which is the only type whose header changes. */
struct bslice_slice {
	struct bslice_handle handle;
	/*
	 * Guards the rest, and orders appends. It is taken under mmap_lock, and
	 * by every holder of the descriptor, so user memory is touched under it
	 * only with page faults disabled. No two are ever held together.
	 */
	struct mutex lock;
	/* Holds its array, as a writer if it has the right to write. */
	struct bslice_header header;
	/* The slice loses the right to write with the last of these. */
	unsigned int writable_files;
	unsigned int read_only_files;
	unsigned long reclaims;
	/* It was frozen with a claim. Pollers peek at this without the lock. */
	bool claimed;
	/* It was reclaimed, so bytes past both len and @clean may be from before. */
	bool reused;
	/* @recheck has been scheduled at some time. */
	bool rechecked;
	u64 clean;
	/* Past the page that len ends in, bytes that were truncated reach to here. */
	u64 stale_end;
	wait_queue_head_t claim_wait;
	struct delayed_work recheck;
};

static inline struct bslice_slice *bslice_slice(struct bslice_handle *handle)
{
	return container_of(handle, struct bslice_slice, handle);
}

/* Replaces the header, with a reference of the slice's own. The caller holds the lock. */
static inline void bslice_slice_set(struct bslice_slice *slice,
				    const struct bslice_header *header)
{
	struct bslice_header old = slice->header;

	slice->header = *header;
	bslice_handle_update_inode(&slice->handle);
	if (header->array == old.array && header->rights == old.rights)
		return;
	bslice_array_get(header->array, header->rights & BSLICE_RIGHT_WRITE);
	bslice_array_put(old.array, old.rights & BSLICE_RIGHT_WRITE);
}

#endif

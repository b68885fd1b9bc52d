// SPDX-License-Identifier: GPL-2.0-only
/*
 * Taking a frozen array back once nothing else holds it. Every string, handle,
 * mapping and call counts in the array's reference count, and every pin in a
 * folio's. New ones come only from the claiming handle, under its lock.
 */
#include "memory/pins.h"
#include "object/claim.h"
#include "trace.h"

/* Nothing tells us when a pin ends, so a poller that waits for one looks this often. */
#define PIN_RECHECK_MS 16

/* It names no events, or io_uring would report them without polling again. */
static void wake_claim(struct bslice_slice_state *slice)
{
	wake_up_interruptible(&slice->claim_wait);
}

static void recheck_pins(struct work_struct *work)
{
	wake_claim(container_of(work, struct bslice_slice_state, recheck.work));
}

void bslice_claim_init(struct bslice_handle *handle)
{
	init_waitqueue_head(&handle->slice.claim_wait);
	INIT_DELAYED_WORK(&handle->slice.recheck, recheck_pins);
}

/* The handle has no file left, so its claim has ended and nobody polls it. */
void bslice_claim_destroy(struct bslice_handle *handle)
{
	if (handle->slice.rechecked)
		cancel_delayed_work_sync(&handle->slice.recheck);
}

/* The caller holds the lock, and has just frozen the slice. */
void bslice_claim_begin(struct bslice_handle *handle)
{
	WRITE_ONCE(handle->slice.claimed, true);
	bslice_array_watch(handle->header.array, &handle->slice.claim_wait);
	/* An empty string holds no array, so the claim may be ready already. */
	wake_claim(&handle->slice);
}

/* Something that stood in the way may have gone. The caller holds the lock. */
void bslice_claim_recheck(struct bslice_handle *handle)
{
	if (handle->slice.claimed)
		wake_claim(&handle->slice);
}

/* A read-only file shares the handle, and so has no reference of its own. */
static bool has_readers(struct bslice_handle *handle)
{
	struct bslice_array *array = handle->header.array;

	return handle->slice.read_only_files ||
	       (array && bslice_array_shared(array));
}

/* The caller holds the lock. */
void bslice_claim_end(struct bslice_handle *handle)
{
	if (!handle->slice.claimed)
		return;
	WRITE_ONCE(handle->slice.claimed, false);
	bslice_array_watch(handle->header.array, NULL);
}

/* The caller has joined the claim's wait queue. */
__poll_t bslice_claim_poll(struct bslice_handle *handle)
{
	struct bslice_slice_state *slice = &handle->slice;
	__poll_t events = EPOLLIN | EPOLLRDNORM;
	struct bslice_array *array;

	/* Any other slice is always ready, as a regular file is. */
	if (!READ_ONCE(slice->claimed))
		return DEFAULT_POLLMASK;
	mutex_lock(&handle->lock);
	array = handle->header.array;
	if (!slice->claimed) {
		events = DEFAULT_POLLMASK;
	} else if (has_readers(handle)) {
		events = 0;
	} else if (array && bslice_array_pinned(array)) {
		slice->rechecked = true;
		schedule_delayed_work(&slice->recheck,
				      msecs_to_jiffies(PIN_RECHECK_MS));
		events = 0;
	}
	mutex_unlock(&handle->lock);
	return events;
}

static int reclaim_locked(struct bslice_handle *handle)
{
	struct bslice_header header = handle->header;
	struct bslice_array *array = header.array;

	if (!handle->slice.claimed)
		return -EACCES;
	if (has_readers(handle) || (array && bslice_array_pinned(array)))
		return -EBUSY;
	bslice_claim_end(handle);
	handle->slice.reclaims++;
	if (array) {
		u64 old_id = array->id;

		bslice_array_renew_id(array);
		trace_bslice_reclaim(old_id, array->id);
		handle->slice.reused = true;
		handle->slice.clean = 0;
	}
	header.len = 0;
	header.rights |= BSLICE_RIGHT_WRITE;
	bslice_handle_set(handle, &header);
	return 0;
}

int bslice_slice_reclaim(struct bslice_handle *handle)
{
	int err = mutex_lock_killable(&handle->lock);

	if (err)
		return err;
	err = reclaim_locked(handle);
	mutex_unlock(&handle->lock);
	return err;
}

/*
 * Somebody else is about to reach the array up to the offset @end, and so to the
 * end of that page. Zeroes what an earlier use may have left there, past len. A
 * reused slice spans its whole array. The caller holds the lock.
 */
int bslice_slice_scrub(struct bslice_handle *handle, u64 end)
{
	struct bslice_slice_state *slice = &handle->slice;
	struct bslice_range pages;
	u64 start;
	int err;

	lockdep_assert_held(&handle->lock);
	if (!slice->reused)
		return 0;
	start = max(slice->clean, handle->header.len);
	end = PAGE_ALIGN(end);
	pages = bslice_array_range(handle->header.array, 0, end);
	err = start < end ? bslice_range_zero(&pages, start, end - start) : 0;
	if (!err)
		slice->clean = max(slice->clean, end);
	return err;
}

/* Nothing past the len of a string was meant for its readers, whatever len was before. */
int bslice_slice_scrub_for_string(struct bslice_handle *handle)
{
	handle->slice.clean = min(handle->slice.clean, handle->header.len);
	return bslice_slice_scrub(handle, handle->header.len);
}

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
static void wake_claim(struct bslice_slice *slice)
{
	wake_up_interruptible(&slice->claim_wait);
}

static void recheck_pins(struct work_struct *work)
{
	wake_claim(container_of(work, struct bslice_slice, recheck.work));
}

void bslice_claim_init(struct bslice_slice *slice)
{
	init_waitqueue_head(&slice->claim_wait);
	INIT_DELAYED_WORK(&slice->recheck, recheck_pins);
}

/* The handle has no file left, so its claim has ended and nobody polls it. */
void bslice_claim_destroy(struct bslice_slice *slice)
{
	if (slice->rechecked)
		cancel_delayed_work_sync(&slice->recheck);
}

/* The caller holds the lock, and has just frozen the slice. */
void bslice_claim_begin(struct bslice_slice *slice)
{
	WRITE_ONCE(slice->claimed, true);
	bslice_array_watch(slice->header.array, &slice->claim_wait);
	/* An empty string holds no array, so the claim may be ready already. */
	wake_claim(slice);
}

/* Something that stood in the way may have gone. The caller holds the lock. */
void bslice_claim_recheck(struct bslice_slice *slice)
{
	if (slice->claimed)
		wake_claim(slice);
}

/* A read-only file shares the handle, and so has no reference of its own. */
static bool has_readers(struct bslice_slice *slice)
{
	struct bslice_array *array = slice->header.array;

	return slice->read_only_files || (array && bslice_array_shared(array));
}

/* The caller holds the lock. */
void bslice_claim_end(struct bslice_slice *slice)
{
	if (!slice->claimed)
		return;
	WRITE_ONCE(slice->claimed, false);
	bslice_array_watch(slice->header.array, NULL);
}

/* The caller has joined the claim's wait queue. */
__poll_t bslice_claim_poll(struct bslice_slice *slice)
{
	__poll_t events = EPOLLIN | EPOLLRDNORM;
	struct bslice_array *array;

	/* Any other slice is always ready, as a regular file is. */
	if (!READ_ONCE(slice->claimed))
		return DEFAULT_POLLMASK;
	mutex_lock(&slice->lock);
	array = slice->header.array;
	if (!slice->claimed) {
		events = DEFAULT_POLLMASK;
	} else if (has_readers(slice)) {
		events = 0;
	} else if (array && bslice_array_pinned(array)) {
		slice->rechecked = true;
		schedule_delayed_work(&slice->recheck,
				      msecs_to_jiffies(PIN_RECHECK_MS));
		events = 0;
	}
	mutex_unlock(&slice->lock);
	return events;
}

static int reclaim_locked(struct bslice_slice *slice)
{
	struct bslice_header header = slice->header;
	struct bslice_array *array = header.array;

	if (!slice->claimed)
		return -EACCES;
	if (has_readers(slice) || (array && bslice_array_pinned(array)))
		return -EBUSY;
	bslice_claim_end(slice);
	slice->reclaims++;
	if (array) {
		u64 old_id = array->id;

		bslice_array_renew_id(array);
		trace_bslice_reclaim(old_id, array->id);
		slice->reused = true;
		slice->clean = 0;
	}
	header.len = 0;
	header.rights |= BSLICE_RIGHT_WRITE;
	bslice_slice_set(slice, &header);
	return 0;
}

int bslice_slice_reclaim(struct bslice_slice *slice)
{
	int err = mutex_lock_killable(&slice->lock);

	if (err)
		return err;
	err = reclaim_locked(slice);
	mutex_unlock(&slice->lock);
	return err;
}

/*
 * Somebody else is about to reach the array up to the offset @end, and so to the
 * end of that page. Zeroes what an earlier use may have left there, past len. A
 * reused slice spans its whole array. The caller holds the lock.
 */
int bslice_slice_scrub(struct bslice_slice *slice, u64 end)
{
	struct bslice_range pages;
	u64 start;
	int err;

	lockdep_assert_held(&slice->lock);
	if (!slice->reused)
		return 0;
	start = max(slice->clean, slice->header.len);
	end = PAGE_ALIGN(end);
	pages = bslice_array_range(slice->header.array, 0, end);
	err = start < end ? bslice_range_zero(&pages, start, end - start) : 0;
	if (!err)
		slice->clean = max(slice->clean, end);
	return err;
}

/* Nothing past the len of a string was meant for its readers, whatever len was before. */
int bslice_slice_scrub_for_string(struct bslice_slice *slice)
{
	slice->clean = min(slice->clean, slice->header.len);
	return bslice_slice_scrub(slice, slice->header.len);
}

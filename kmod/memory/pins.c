// SPDX-License-Identifier: GPL-2.0-only
/* Finding out whether a page table, a pipe or I/O holds an array's pages. */
#include <linux/delay.h>
#include <linux/pagemap.h>
#include <linux/pfn.h>

#include "memory/pins.h"

/*
 * An munmap() or exit in progress holds pages for a moment, and looks like a pin.
 * So we look again after pauses that double from the first to the last.
 */
#define FIRST_PAUSE_US 50
#define LAST_PAUSE_US 3200

/*
 * Whether anything else holds one of the array's own folios.
 * folio_maybe_dma_pinned() would miss vmsplice() and the O_DIRECT of older
 * kernels, and the reference count less the map count is racy.
 */
bool bslice_array_pinned(struct bslice_array *array)
{
	pgoff_t index = 0;

	while (index < PFN_UP(array->size)) {
		struct folio *folio =
			page_folio(bslice_array_page(array, index));

		if (folio_ref_count(folio) != 1)
			return true;
		index += folio_nr_pages(folio);
		cond_resched();
	}
	/* Pairs with the last holder's folio_put(), to come after its stores. */
	smp_mb();
	return false;
}

/* A fault that is past the fault lock holds its folio's lock until it has mapped it. */
static void wait_for_faults(struct bslice_array *array)
{
	pgoff_t index = 0;

	while (index < PFN_UP(array->size)) {
		struct folio *folio =
			page_folio(bslice_array_page(array, index));

		folio_wait_locked(folio);
		index += folio_nr_pages(folio);
		cond_resched();
	}
}

/*
 * Returns 0 if there was a moment when no page was pinned, else -EBUSY. Page
 * tables hold references too, so readers lose their pages and fault again later.
 */
int bslice_array_check_unpinned(struct bslice_array *array)
{
	unsigned int pause = FIRST_PAUSE_US;
	struct inode *inode;
	bool pinned;

	if (!bslice_array_pinned(array))
		return 0;
	if (down_write_killable(&array->fault_lock))
		return -EINTR;
	inode = READ_ONCE(array->inode);
	wait_for_faults(array);
	for (;; pause *= 2) {
		if (inode)
			unmap_mapping_range(inode->i_mapping, 0, 0, false);
		pinned = bslice_array_pinned(array);
		if (!pinned || pause > LAST_PAUSE_US)
			break;
		usleep_range(pause, 2 * pause);
	}
	up_write(&array->fault_lock);
	return pinned ? -EBUSY : 0;
}

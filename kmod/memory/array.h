/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_ARRAY_H
#define BSLICE_MEMORY_ARRAY_H

#include <linux/mm.h>
#include <linux/pfn.h>
#include <linux/refcount.h>
#include <linux/rwsem.h>

/*
 * The pages behind slices and long strings. Each folio is aligned in the array
 * to its own size, so that a PMD can map a large one.
 */
struct bslice_array {
	refcount_t ref;
	/*
	 * The references that may change the bytes: writable handles, writable
	 * mappings, and calls that copy in without a lock. One is only ever
	 * taken under the lock of a writable handle, so zero is final, except
	 * that the holder of the only reference may reclaim the array.
	 */
	atomic_t writers;
	kuid_t user;
	/* These three change only while one locked handle has the sole reference. */
	u64 id;
	u64 size;
	/* Outside array.c, use the accessors below. */
	struct page **pages;
	/* All ones, except in a ring, whose pages repeat past its end. Constant. */
	pgoff_t index_mask;
	/* Faults hold it for reading. Freeze takes it to keep the pages unmapped. */
	struct rw_semaphore fault_lock;
	/* The inode of all the array's mappings. The first of them sets it. */
	struct inode *inode;
	/* The sealed file that lends the pages, or NULL if they are our own. */
	struct file *memfd;
	/* Woken when one reference is left. It and the array are freed by RCU. */
	wait_queue_head_t __rcu *watcher;
	struct rcu_head rcu;
};

/* What an array was before bslice_array_extend(). */
struct bslice_extension {
	u64 size;
	struct page **pages;
};

struct bslice_array *bslice_array_alloc(u64 size);
struct bslice_array *bslice_array_alloc_unfilled(u64 size);
struct bslice_array *bslice_array_alloc_ring(u64 size);
struct bslice_array *bslice_array_adopt(struct file *memfd, u64 size);
struct bslice_array *bslice_array_get(struct bslice_array *array, bool writer);
void bslice_array_put(struct bslice_array *array, bool writer);

int bslice_array_extend(struct bslice_array *array, u64 size,
			struct bslice_extension *old);
void bslice_array_commit_extension(struct bslice_array *array,
				   struct bslice_extension *old);
void bslice_array_undo_extension(struct bslice_array *array,
				 struct bslice_extension *old);

bool bslice_array_shared(struct bslice_array *array);
void bslice_array_watch(struct bslice_array *array, wait_queue_head_t *watcher);
void bslice_array_renew_id(struct bslice_array *array);
void bslice_array_zero_padding(struct bslice_array *array);

/* Points *@pages at the entry for @index, and returns how many are left in its folio. */
static inline unsigned long bslice_array_pages(const struct bslice_array *array,
					       pgoff_t index,
					       struct page ***pages)
{
	struct folio *folio;

	*pages = &array->pages[index & array->index_mask];
	folio = page_folio(**pages);
	return folio_nr_pages(folio) - folio_page_idx(folio, **pages);
}

static inline struct page *bslice_array_page(const struct bslice_array *array,
					     pgoff_t index)
{
	return array->pages[index & array->index_mask];
}

/* Points *@bytes at @offset, and returns how many bytes are left in its folio. */
static inline size_t bslice_array_bytes(const struct bslice_array *array,
					u64 offset, u8 **bytes)
{
	struct page **pages;
	unsigned long count = bslice_array_pages(array, PFN_DOWN(offset),
						 &pages);

	*bytes = page_address(*pages) + offset_in_page(offset);
	return count * PAGE_SIZE - offset_in_page(offset);
}

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Arrays: folios that are allocated up front, the largest that can be had. */
#include <linux/bslice.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/pagemap.h>
#include <linux/pfn.h>
#include <linux/shmem_fs.h>
#include <linux/sizes.h>

#include "memory/account.h"
#include "memory/array.h"
#include "memory/headroom.h"
#include "trace.h"
#include "yield.h"

/* A PMD's worth with 4 KiB pages. Clearing a larger one would hog the CPU. */
#define MAX_FOLIO_SIZE SZ_2M

/*
 * Without THP, as under PREEMPT_RT, no large folio may be mapped. split_folio()
 * then reports success without splitting, and MADV_COLD on a part retries for ever.
 */
static unsigned int largest_order(void)
{
	if (!IS_ENABLED(CONFIG_TRANSPARENT_HUGEPAGE))
		return 0;
	return get_order(MAX_FOLIO_SIZE);
}

static size_t page_list_size(u64 size)
{
	return PFN_UP(size) * sizeof(struct page *);
}

/* The page allocator sets a poisoned page aside only if it is freed on its own. */
static bool must_quarantine(struct folio *folio)
{
	long i;

	for (i = 0; folio_test_large(folio) && i < folio_nr_pages(folio); i++)
		if (PageHWPoison(folio_page(folio, i)))
			return true;
	return false;
}

static void put_pages(struct bslice_array *array, pgoff_t index, pgoff_t end)
{
	while (index < end) {
		struct folio *folio = page_folio(array->pages[index]);

		/* An adopted array holds each page. Any other holds each folio once. */
		index += array->memfd ? 1 : folio_nr_pages(folio);
		if (array->inode && folio->mapping == array->inode->i_mapping) {
			/* A pin can outlive the array, and dirties the folio under this lock. */
			folio_lock(folio);
			folio->mapping = NULL;
			folio_unlock(folio);
		}
		if (array->memfd || !must_quarantine(folio))
			folio_put(folio);
		cond_resched();
	}
}

/* Lowers *@max_order for good when it fails, so that compaction is tried once. */
static struct folio *alloc_folio(pgoff_t index, pgoff_t end,
				 unsigned int *max_order, gfp_t zero)
{
	unsigned int order = min_t(unsigned int, ilog2(end - index),
				   __ffs(index | BIT(*max_order)));
	gfp_t lightly = GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN;

	for (; order; *max_order = --order) {
		struct folio *folio = folio_alloc(lightly | zero, order);

		if (folio)
			return folio;
	}
	return folio_alloc(BSLICE_GFP | zero, 0);
}

/* The next three fill the page list from *@index, and leave that where they stop. */
static int add_folio(struct bslice_array *array, pgoff_t *index, pgoff_t end,
		     unsigned int *max_order, gfp_t zero)
{
	struct folio *folio = alloc_folio(*index, end, max_order, zero);
	long i;

	if (!folio)
		return -ENOMEM;
	folio->index = *index;
	for (i = 0; i < folio_nr_pages(folio); i++)
		array->pages[(*index)++] = folio_page(folio, i);
	return 0;
}

/*
 * Reading a hole would fill it, at our caller's cost and for as long as the sender
 * keeps the file. The seals keep it zero, so a page of our own can stand for it.
 */
static int add_memfd_page(struct bslice_array *array, pgoff_t *index)
{
	struct address_space *mapping = array->memfd->f_mapping;
	unsigned int order = 0;
	struct page *page;

	if (!xa_load(&mapping->i_pages, *index))
		return add_folio(array, index, *index + 1, &order, __GFP_ZERO);
	page = shmem_read_mapping_page_gfp(mapping, *index,
					   BSLICE_GFP & ~__GFP_ACCOUNT);
	if (IS_ERR(page))
		return PTR_ERR(page) == -EIO ? -EIO : -ENOMEM;
	array->pages[(*index)++] = page;
	return 0;
}

/* The new memory that the pages from @index on will take, at least. */
static u64 bytes_needed(const struct bslice_array *array, pgoff_t index)
{
	u64 present, left = PAGE_ALIGN(array->size) - PFN_PHYS(index);

	if (!array->memfd)
		return left;
	/* It is only an estimate, so it needs no lock. */
	present = data_race(file_inode(array->memfd)->i_blocks) * 512;
	return left - min(left, present);
}

static int fill_page_list(struct bslice_array *array, pgoff_t *index,
			  gfp_t zero)
{
	unsigned int max_order = largest_order();
	pgoff_t end = PFN_UP(array->size), next_check = *index;
	int err = 0;

	while (*index < end && !err) {
		if (*index >= next_check) {
			err = bslice_headroom_check(
				bytes_needed(array, *index));
			if (err)
				break;
			/* An adopted array's estimate can be low, so it asks more often. */
			next_check = *index +
				     PFN_UP(array->memfd ?
						    SZ_256K :
						    BSLICE_HEADROOM_STEP);
		}
		if (array->memfd)
			err = add_memfd_page(array, index);
		else
			err = add_folio(array, index, end, &max_order, zero);
		if (!err)
			err = bslice_yield_or_stop();
	}
	return err;
}

/* Takes the array back to @old. Its page list is filled up to @filled. */
static void shrink_to(struct bslice_array *array,
		      const struct bslice_extension *old, pgoff_t filled)
{
	put_pages(array, PFN_UP(old->size), filled);
	bslice_free(array->user, array->pages, page_list_size(array->size));
	bslice_uncharge(array->user,
			PAGE_ALIGN(array->size) - PAGE_ALIGN(old->size));
	array->size = old->size;
	array->pages = old->pages;
}

static int grow_to(struct bslice_array *array, u64 size, gfp_t zero,
		   struct bslice_extension *old)
{
	size_t added = PAGE_ALIGN(size) - PAGE_ALIGN(array->size);
	pgoff_t index = PFN_UP(array->size);
	struct page **pages;
	int err;

	/* The whole charge comes first, to refuse before any work is done. */
	err = bslice_charge(array->user, added);
	if (err)
		return err;
	/* The page list of a hopeless request is not small either. */
	err = array->memfd || added < MAX_FOLIO_SIZE ?
		      0 :
		      bslice_headroom_check(added);
	pages = err ? ERR_PTR(err) :
		      bslice_alloc(array->user, page_list_size(size));
	if (IS_ERR(pages)) {
		bslice_uncharge(array->user, added);
		return PTR_ERR(pages);
	}
	if (array->pages)
		memcpy(pages, array->pages, page_list_size(array->size));

	*old = (struct bslice_extension){ array->size, array->pages };
	array->size = size;
	array->pages = pages;
	err = fill_page_list(array, &index, zero);
	if (err)
		shrink_to(array, old, index);
	return err;
}

/*
 * Adds zeroed pages. The caller holds the only reference, and must commit or undo
 * the extension before anyone can take another.
 */
int bslice_array_extend(struct bslice_array *array, u64 size,
			struct bslice_extension *old)
{
	return grow_to(array, size, __GFP_ZERO, old);
}

void bslice_array_commit_extension(struct bslice_array *array,
				   struct bslice_extension *old)
{
	bslice_free(array->user, old->pages, page_list_size(old->size));
}

void bslice_array_undo_extension(struct bslice_array *array,
				 struct bslice_extension *old)
{
	shrink_to(array, old, PFN_UP(array->size));
}

static struct bslice_array *array_create(u64 size, gfp_t zero,
					 struct file *memfd)
{
	kuid_t user = current_uid();
	struct bslice_extension nothing;
	struct bslice_array *array;
	int err;

	if (size > BSLICE_LEN_MAX)
		return ERR_PTR(-EFBIG);
	array = bslice_alloc(user, sizeof(*array));
	if (IS_ERR(array))
		return array;
	*array = (struct bslice_array){ .user = user,
					.index_mask = ULONG_MAX,
					.memfd = memfd };
	err = grow_to(array, size, zero, &nothing);
	if (err) {
		bslice_free(user, array, sizeof(*array));
		return ERR_PTR(err);
	}

	if (memfd)
		get_file(memfd);
	refcount_set(&array->ref, 1);
	init_rwsem(&array->fault_lock);
	array->id = bslice_next_id();
	atomic_long_inc(&bslice_counters.arrays);
	trace_bslice_create(array->id, array->size, array->user);
	return array;
}

/* The constructors take a size above 0, and give one read-only reference. */
struct bslice_array *bslice_array_alloc(u64 size)
{
	return array_create(size, __GFP_ZERO, NULL);
}

/* The caller must store all @size bytes before anyone else sees the array. */
struct bslice_array *bslice_array_alloc_unfilled(u64 size)
{
	struct bslice_array *array = array_create(size, 0, NULL);

	if (!IS_ERR(array))
		bslice_array_zero_padding(array);
	return array;
}

/* Any offset in a ring means that offset modulo @size, which is a power of two. */
struct bslice_array *bslice_array_alloc_ring(u64 size)
{
	struct bslice_array *array = bslice_array_alloc(size);

	if (!IS_ERR(array))
		array->index_mask = PFN_DOWN(size) - 1;
	return array;
}

struct bslice_array *bslice_array_adopt(struct file *memfd, u64 size)
{
	return array_create(size, 0, memfd);
}

/* Both accept NULL, which is the array of a nil slice or a short string. */
struct bslice_array *bslice_array_get(struct bslice_array *array, bool writer)
{
	if (!array)
		return NULL;
	refcount_inc(&array->ref);
	if (writer)
		atomic_inc(&array->writers);
	return array;
}

/* Returns whether that was the last reference. */
static bool drop_reference(struct bslice_array *array)
{
	wait_queue_head_t *watcher;
	bool last;

	rcu_read_lock();
	last = refcount_dec_and_test(&array->ref);
	/* Pairs with the barrier in bslice_array_shared(). */
	smp_mb__after_atomic();
	watcher = rcu_dereference(array->watcher);
	if (watcher && refcount_read(&array->ref) == 1)
		wake_up_interruptible(watcher);
	rcu_read_unlock();
	return last;
}

void bslice_array_put(struct bslice_array *array, bool writer)
{
	static const struct bslice_extension nothing;

	if (!array)
		return;
	/* Freeze must see this writer's stores once it sees the count fall. */
	if (writer)
		atomic_dec_return_release(&array->writers);
	if (!drop_reference(array))
		return;

	trace_bslice_free(array->id, array->size, array->user);
	shrink_to(array, &nothing, PFN_UP(array->size));
	iput(array->inode);
	if (array->memfd)
		fput(array->memfd);
	bslice_uncharge(array->user, kmalloc_size_roundup(sizeof(*array)));
	kvfree_rcu(array, rcu);
	atomic_long_dec(&bslice_counters.arrays);
}

/* Whether there is a reference besides the caller's. */
bool bslice_array_shared(struct bslice_array *array)
{
	bool shared;

	/* Either we see the count fall, or drop_reference() sees our watcher. */
	smp_mb();
	shared = refcount_read(&array->ref) != 1;
	/* Whatever the others did with the bytes comes before what the caller does. */
	smp_mb();
	return shared;
}

/* Accepts NULL for either. The caller holds the lock of the array's claim. */
void bslice_array_watch(struct bslice_array *array, wait_queue_head_t *watcher)
{
	if (array)
		rcu_assign_pointer(array->watcher, watcher);
}

/* The caller holds the only reference. */
void bslice_array_renew_id(struct bslice_array *array)
{
	array->id = bslice_next_id();
	if (array->inode)
		array->inode->i_ino = array->id;
}

/* Clears the rest of the last page, which any holder of its first byte may map. */
void bslice_array_zero_padding(struct bslice_array *array)
{
	size_t used = offset_in_page(array->size);

	if (used)
		memzero_page(array->pages[PFN_DOWN(array->size)], used,
			     PAGE_SIZE - used);
}

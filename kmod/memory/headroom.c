// SPDX-License-Identifier: GPL-2.0-only
/*
 * Refusing an allocation before it takes memory that others need.
 *
 * __GFP_RETRY_MAYFAIL protects only our own allocation. While a request that is
 * going to fail holds the last free pages, a neighbour's page fault calls the OOM
 * killer, and so do the VFS's allocations for our next file. So we estimate what
 * is free or reclaimable, and leave a margin of it. All amounts are in pages.
 */
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/pfn.h>
#include <linux/sizes.h>
#include <linux/swap.h>

#include "memory/counters.h"
#include "memory/headroom.h"
#include "yield.h"

static unsigned long margin_of(unsigned long size)
{
	return clamp(size / 16, PFN_DOWN(SZ_512K), PFN_DOWN(SZ_64M));
}

/* The pages that si_mem_available() counts but GFP_KERNEL cannot have. */
static unsigned long movable_only(void)
{
	unsigned long pages = global_zone_page_state(NR_FREE_CMA_PAGES);
	int nid;

	for_each_node_state(nid, N_MEMORY) {
		struct zone *zone = &NODE_DATA(nid)->node_zones[ZONE_MOVABLE];

		if (populated_zone(zone))
			pages += zone_page_state(zone, NR_FREE_PAGES) +
				 zone_page_state(zone, NR_ZONE_ACTIVE_FILE) +
				 zone_page_state(zone, NR_ZONE_INACTIVE_FILE);
	}
	return pages;
}

static bool machine_has(unsigned long pages)
{
	unsigned long anon = global_node_page_state(NR_ACTIVE_ANON) +
			     global_node_page_state(NR_INACTIVE_ANON);
	long swappable = min_t(long, anon, get_nr_swap_pages());

	return si_mem_available() + swappable >=
	       (long)(pages + movable_only() + margin_of(totalram_pages()));
}

#ifdef CONFIG_MEMCG
/* About what the VFS and the MM allocate for each handle and each mapped array. */
#define FILE_OVERHEAD SZ_2K

struct lru_sizes {
	long file, anon, unevictable;
};

/* The cgroup's own statistics are not exported, so add up its lists. */
static void add_lruvec(struct lru_sizes *sizes, struct lruvec *lruvec)
{
	int zone;

	for (zone = 0; zone < MAX_NR_ZONES; zone++) {
		__maybe_unused int gen;

		sizes->file += mem_cgroup_get_zone_lru_size(
				       lruvec, LRU_ACTIVE_FILE, zone) +
			       mem_cgroup_get_zone_lru_size(
				       lruvec, LRU_INACTIVE_FILE, zone);
		sizes->anon += mem_cgroup_get_zone_lru_size(
				       lruvec, LRU_ACTIVE_ANON, zone) +
			       mem_cgroup_get_zone_lru_size(
				       lruvec, LRU_INACTIVE_ANON, zone);
		sizes->unevictable += mem_cgroup_get_zone_lru_size(
			lruvec, LRU_UNEVICTABLE, zone);
#ifdef CONFIG_LRU_GEN
		for (gen = 0; gen < MAX_NR_GENS; gen++) {
			sizes->file += READ_ONCE(
				lruvec->lrugen
					.nr_pages[gen][LRU_GEN_FILE][zone]);
			sizes->anon += READ_ONCE(
				lruvec->lrugen
					.nr_pages[gen][LRU_GEN_ANON][zone]);
		}
#endif
	}
}

static struct lru_sizes subtree_lru_sizes(struct mem_cgroup *root)
{
	struct cgroup_subsys_state *css;
	struct lru_sizes sizes = {};
	int nid;

	css_for_each_descendant_pre(css, &root->css)
		for_each_node_state(nid, N_MEMORY)
			add_lruvec(&sizes, &mem_cgroup_from_css(css)
						    ->nodeinfo[nid]
						    ->lruvec);
	return sizes;
}

static long counter_room(struct page_counter *counter)
{
	return READ_ONCE(counter->max) - page_counter_read(counter);
}

static long swap_room(struct mem_cgroup *memcg)
{
	long room = get_nr_swap_pages();

	for (; memcg; memcg = parent_mem_cgroup(memcg))
		room = min(room, counter_room(&memcg->swap));
	return max(room, 0L);
}

/* At least as much as any one cgroup is charged for bslice. */
static long own_pages(void)
{
	long files = atomic_long_read(&bslice_counters.handles) +
		     atomic_long_read(&bslice_counters.arrays);

	return PFN_UP(atomic_long_read(&bslice_counters.bytes) +
		      files * FILE_OVERHEAD);
}

struct shortfall {
	/* What the tightest cgroup lacks, and what it needs in all. */
	long lack, needed;
	/* It holds enough kernel memory that is not ours to make that up. */
	bool maybe_slab;
};

static void note_shortfall(struct shortfall *worst, struct mem_cgroup *memcg,
			   long pages)
{
	long margin = margin_of(READ_ONCE(memcg->memory.max));
	long lack = pages + margin - counter_room(&memcg->memory), kernel;
	struct lru_sizes lru;

	if (lack <= 0)
		return;
	lru = subtree_lru_sizes(memcg);
	lack -= lru.file + min(lru.anon, swap_room(memcg));
	if (lack <= worst->lack)
		return;
	kernel = page_counter_read(&memcg->memory) - lru.file - lru.anon -
		 lru.unevictable;
	*worst = (struct shortfall){
		.lack = lack,
		.needed = pages + margin,
		/* The request is in the counters already, but not in the cgroup. */
		.maybe_slab = kernel - max(own_pages() - pages, 0L) >=
			      lack + margin,
	};
}

static struct shortfall cgroup_shortfall(long pages)
{
	struct shortfall worst = {};
	struct mem_cgroup *memcg;

	if (mem_cgroup_disabled())
		return worst;
	rcu_read_lock();
	for (memcg = mem_cgroup_from_task(current); memcg;
	     memcg = parent_mem_cgroup(memcg))
		note_shortfall(&worst, memcg, pages);
	rcu_read_unlock();
	return worst;
}

/*
 * A module cannot see how much of a cgroup's kernel memory is dentry and inode
 * caches, nor ask for it to be reclaimed. So we allocate until one round of
 * reclaim is not enough, and give it all back at once.
 */
static void provoke_reclaim(long pages)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN;
	struct page *page, *next;
	LIST_HEAD(taken);

	for (; pages > 0 && !bslice_yield(); pages--) {
		page = alloc_page(gfp);
		if (!page)
			break;
		list_add(&page->lru, &taken);
	}
	list_for_each_entry_safe(page, next, &taken, lru) {
		list_del(&page->lru);
		__free_page(page);
		cond_resched();
	}
	/* Dentries and inodes are freed after a grace period. */
	rcu_barrier();
}

static bool cgroup_has(long pages)
{
	struct shortfall now = cgroup_shortfall(pages);
	long before = LONG_MAX;

	while (now.maybe_slab && now.lack < before) {
		before = now.lack;
		provoke_reclaim(now.needed);
		now = cgroup_shortfall(pages);
	}
	return !now.lack;
}
#else
static bool cgroup_has(long pages)
{
	return true;
}
#endif

/*
 * Returns 0 if the caller can take @bytes and leave the margin, else -ENOMEM.
 * Nothing is reserved, so a long allocation asks again as it goes, for what it
 * still needs. Of two that fit only one at a time, one then fails in good time.
 */
int bslice_headroom_check(u64 bytes)
{
	return machine_has(PFN_UP(bytes)) && cgroup_has(PFN_UP(bytes)) ?
		       0 :
		       -ENOMEM;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Refusing an allocation before it takes memory that others need.
 *
 * __GFP_RETRY_MAYFAIL protects only our own allocation. While a request that is
 * going to fail holds the last free pages, a neighbour's page fault calls the OOM
 * killer, and so do the VFS's allocations for our next file. So we leave a margin.
 *
 * In a cgroup only memory that the kernel has really reclaimed counts towards it.
 * Our estimate of what it could reclaim serves only to refuse hopeless requests
 * early. All amounts are in pages.
 */
#include <linux/hash.h>
#include <linux/memcontrol.h>
#include <linux/pfn.h>
#include <linux/sizes.h>
#include <linux/swap.h>

#include "compat.h"
#include "memory/counters.h"
#include "memory/headroom.h"
#include "yield.h"

#define STEP ((long)PFN_UP(BSLICE_HEADROOM_STEP))

static long margin_of(unsigned long size)
{
	return clamp(size / 16, PFN_DOWN(SZ_512K), PFN_DOWN(SZ_64M));
}

/* The pages that si_mem_available() counts but GFP_KERNEL cannot have. */
static long movable_only(void)
{
	long pages = global_zone_page_state(NR_FREE_CMA_PAGES);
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

/* Any of the pages that memory.min protects may be ones that look reclaimable. */
static bool machine_has(long pages, long protected)
{
	long anon = global_node_page_state(NR_ACTIVE_ANON) +
		    global_node_page_state(NR_INACTIVE_ANON);
	long swappable = min(anon, get_nr_swap_pages());

	if (protected)
		pages +=
			min_t(long, protected,
			      global_node_page_state(NR_ACTIVE_FILE) +
				      global_node_page_state(NR_INACTIVE_FILE) +
				      swappable);
	return si_mem_available() + swappable >=
	       pages + movable_only() + margin_of(totalram_pages());
}

#ifdef CONFIG_MEMCG
/* About what the VFS and the MM allocate for each handle and each mapped array. */
#define FILE_OVERHEAD SZ_2K

#define for_each_own_cgroup(memcg)                         \
	for (memcg = mem_cgroup_from_task(current); memcg; \
	     memcg = parent_mem_cgroup(memcg))

/* The caller's cgroup and its ancestors, taken together. */
struct limits {
	/* The smallest limit, and the least that is free under any. */
	long max, room;
	/* These identify the cgroup that has that least, and the first with a limit. */
	u64 tightest, innermost;
	/* What memory.min protects on the whole machine. */
	long protected;
};

/*
 * What reclaim last did for a cgroup, so that one whose cache keeps refilling does
 * not reclaim at every call. It holds for a second, and only for callers that are
 * under the same limits. Those that share a slot only reclaim more often.
 */
static struct verdict {
	u64 tightest, innermost, expires;
	/* The pages that it found beyond the margin, and that are not spent. */
	long credit;
	bool fell_short;
} verdicts[64];
static DEFINE_SPINLOCK(verdicts_lock);

static long counter_room(struct page_counter *counter)
{
	return READ_ONCE(counter->max) - page_counter_read(counter);
}

static struct limits read_limits(void)
{
	struct limits now = { .max = LONG_MAX, .room = LONG_MAX };
	struct mem_cgroup *memcg;

	if (mem_cgroup_disabled())
		return now;
	rcu_read_lock();
	for_each_own_cgroup(memcg) {
		long room = counter_room(&memcg->memory);

		if (now.max >= PAGE_COUNTER_MAX)
			now.innermost = memcg->css.serial_nr;
		now.max = min_t(long, now.max, READ_ONCE(memcg->memory.max));
		/* The root comes last. */
		now.protected =
			atomic_long_read(&memcg->memory.children_min_usage);
		if (room < now.room) {
			now.room = room;
			now.tightest = memcg->css.serial_nr;
		}
	}
	rcu_read_unlock();
	return now;
}

/* A cgroup's statistics are not exported, so add up the lists of its subtree. */
static long lru_pages(struct mem_cgroup *root, enum lru_list lru)
{
	struct cgroup_subsys_state *css;
	long pages = 0;
	int nid;

	css_for_each_descendant_pre(css, &root->css)
		for_each_node_state(nid, N_MEMORY)
			pages += bslice_lru_size(
				&mem_cgroup_from_css(css)->nodeinfo[nid]->lruvec,
				lru);
	return pages;
}

/* The most that reclaim could leave free in @memcg, given that @ours is not cache. */
static long best_case(struct mem_cgroup *memcg, long ours, long margin)
{
	long file = lru_pages(memcg, LRU_INACTIVE_FILE);
	long anon = lru_pages(memcg, LRU_INACTIVE_ANON);
	long swap = min(get_nr_swap_pages(), counter_room(&memcg->swap));
	/* Dentries and inodes, as far as we can tell. A margin's worth is ignored. */
	long kernel = page_counter_read(&memcg->memory) - file - anon -
		      lru_pages(memcg, LRU_UNEVICTABLE) - ours - margin;

	return counter_room(&memcg->memory) + file +
	       clamp(swap, 0L, max(anon, 0L)) + max(kernel, 0L);
}

static bool is_hopeless(long pages, long margin)
{
	long files = atomic_long_read(&bslice_counters.handles) +
		     atomic_long_read(&bslice_counters.arrays);
	/* The request is in our counters already, but not in the cgroup. */
	long ours = PFN_UP(atomic_long_read(&bslice_counters.bytes) +
			   files * FILE_OVERHEAD) -
		    pages;
	struct mem_cgroup *memcg;
	bool hopeless = false;

	rcu_read_lock();
	for_each_own_cgroup(memcg)
		if (counter_room(&memcg->memory) < pages + margin)
			hopeless |= best_case(memcg, max(ours, 0L), margin) <
				    pages + margin;
	rcu_read_unlock();
	return hopeless;
}

/* Lowers *@order while it is the machine that refuses, and not the cgroup. */
static struct page *charge_pages(unsigned int *order)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_COMP | __GFP_NORETRY |
			  __GFP_NOWARN;
	struct page *page;

	while (!(page = alloc_pages(gfp | __GFP_ACCOUNT, *order)) && *order) {
		page = alloc_pages(gfp, *order);
		if (page) {
			put_page(page);
			return NULL;
		}
		--*order;
	}
	return page;
}

/*
 * A module cannot ask a cgroup to reclaim, but a charge that does not fit does. So
 * we hold pages until @wanted would be free without them, and give them all back.
 * We hold no page that would leave much less than a step free: that is what
 * neighbours have meanwhile. The charge that meets the limit goes back at once,
 * since reclaim may have made only just enough room for it.
 */
static void provoke_reclaim(long wanted)
{
	unsigned int largest = ilog2(STEP), order;
	struct page *page, *next;
	LIST_HEAD(held);
	long room;

	while ((room = read_limits().room) < wanted && !bslice_yield()) {
		if (room < 1L << largest) {
			page = charge_pages(&largest);
			if (!page)
				break;
			put_page(page);
		}
		order = largest - min(largest, 2U);
		page = charge_pages(room >= 2L << largest ? &largest : &order);
		if (!page)
			break;
		list_add(&page->lru, &held);
		wanted -= compound_nr(page);
	}
	list_for_each_entry_safe(page, next, &held, lru) {
		list_del(&page->lru);
		put_page(page);
		cond_resched();
	}
}

/* Tries for @wanted, and settles for @needed. Returns the room that there is now. */
static long reclaim(long needed, long wanted)
{
	long room = read_limits().room, before;

	do {
		before = room;
		provoke_reclaim(wanted);
		room = read_limits().room;
		if (room >= needed)
			break;
		/* Dentries and inodes are freed by callbacks, which a grace period only starts. */
		rcu_barrier();
		room = read_limits().room;
	} while (room < needed && room >= before + PFN_UP(SZ_256K));
	return room;
}

static bool cgroup_has(const struct limits *now, long pages)
{
	struct verdict *last =
		&verdicts[hash_64(now->tightest, ilog2(ARRAY_SIZE(verdicts)))];
	long margin = margin_of(now->max), step = min(pages, STEP), spare;
	bool paid = false, resting = false;

	/* With cgroup.memory=nokmem we take nothing from it, and cannot make it reclaim. */
	if (now->room >= pages + 2 * margin || !memcg_kmem_online())
		return true;
	spin_lock(&verdicts_lock);
	if (last->tightest == now->tightest &&
	    last->innermost == now->innermost &&
	    time_is_after_jiffies64(last->expires)) {
		/* The page more is for the kernel's own bookkeeping. */
		last->credit -= step + 1;
		paid = last->credit >= 0;
		resting = last->fell_short;
	}
	spin_unlock(&verdicts_lock);
	if (now->room >= pages + margin || (paid && pages < STEP))
		return true;
	if (resting || is_hopeless(pages, margin))
		return false;
	if (paid || now->room >= step + margin)
		return true;

	spare = reclaim(step + margin, step + margin + margin / 2) - step -
		margin;
	/* A killed task gave up early, which says nothing about its cgroup. */
	if (fatal_signal_pending(current))
		return false;
	spin_lock(&verdicts_lock);
	*last = (struct verdict){
		.tightest = now->tightest,
		.innermost = now->innermost,
		.expires = get_jiffies_64() + HZ,
		.credit = min(spare, margin / 2),
		.fell_short = spare < 0,
	};
	spin_unlock(&verdicts_lock);
	return spare >= 0;
}

static bool has_headroom(long pages)
{
	struct limits now = read_limits();

	return machine_has(pages, now.protected) && cgroup_has(&now, pages);
}
#else
static bool has_headroom(long pages)
{
	return machine_has(pages, 0);
}
#endif

/*
 * Returns 0 if @bytes may fit, and the first BSLICE_HEADROOM_STEP of them leave the
 * margin; else -ENOMEM. Nothing is reserved, so a long allocation asks again at each
 * step. Of two that fit only one at a time, one then fails in good time.
 */
int bslice_headroom_check(u64 bytes)
{
	return has_headroom(PFN_UP(bytes)) ? 0 : -ENOMEM;
}

/* The pages that the caller could have if nobody held any. */
unsigned long bslice_headroom_max(void)
{
#ifdef CONFIG_MEMCG
	return min_t(long, totalram_pages(), read_limits().max);
#else
	return totalram_pages();
#endif
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. */
#ifndef BSLICE_COMPAT_H
#define BSLICE_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "bslice needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_64BIT) || !defined(CONFIG_MMU)
#error "bslice needs a 64-bit kernel with an MMU (programs may be 32-bit)"
#endif

#include <linux/fs.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/uio.h>

/* These came in 6.2, and in a stable update of 6.1. */
#ifndef ITER_SOURCE
#define ITER_SOURCE WRITE
#define ITER_DEST READ
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define memcg_kmem_online memcg_kmem_enabled
#define mnt_idmap user_namespace
#define vm_flags_init(vma, flags) ((vma)->vm_flags = (flags))
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#define vm_flags_clear(vma, flags) ((vma)->vm_flags &= ~(flags))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
#define copy_splice_read generic_file_splice_read
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define bslice_fillattr(idmap, mask, inode, stat) \
	((void)(mask), generic_fillattr(idmap, inode, stat))
#else
#define bslice_fillattr generic_fillattr
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define bslice_mm_thp_disabled(mm) test_bit(MMF_DISABLE_THP, &(mm)->flags)
#define bslice_set_file_dentry(file, new) ((file)->f_path.dentry = (new))
#else
#define bslice_mm_thp_disabled(mm)                        \
	(mm_flags_test(MMF_DISABLE_THP_COMPLETELY, mm) || \
	 mm_flags_test(MMF_DISABLE_THP_EXCEPT_ADVISED, mm))
#define bslice_set_file_dentry(file, new) ((file)->__f_path.dentry = (new))
#endif

static inline bool bslice_thp_disabled(struct vm_area_struct *vma)
{
	return !IS_ENABLED(CONFIG_TRANSPARENT_HUGEPAGE) ||
	       vma->vm_flags & VM_NOHUGEPAGE ||
	       bslice_mm_thp_disabled(vma->vm_mm);
}

#ifdef CONFIG_MEMCG
/* The pages on an inactive list and its active twin, under either kind of LRU. */
static inline long bslice_lru_size(struct lruvec *lruvec, enum lru_list lru)
{
	long pages = 0;
	int zone, i;

	for (zone = 0; zone < MAX_NR_ZONES; zone++) {
		for (i = lru; i <= lru + LRU_ACTIVE && i < NR_LRU_LISTS; i++)
			pages += mem_cgroup_get_zone_lru_size(lruvec, i, zone);
#ifdef CONFIG_LRU_GEN
		/* The cast suits both a long and the atomic_long_t that is to replace it. */
		for (i = 0; i < MAX_NR_GENS && lru != LRU_UNEVICTABLE; i++)
			pages += atomic_long_read(
				(atomic_long_t *)&lruvec->lrugen
					.nr_pages[i][is_file_lru(lru)][zone]);
#endif
	}
	return pages;
}
#endif

/* From 6.19, an arm64 caller provides the room to save its registers in. */
#if defined(CONFIG_ARM64) && LINUX_VERSION_CODE >= KERNEL_VERSION(6, 19, 0)
#define bslice_vector_state user_fpsimd_state
#define bslice_neon_begin(state) kernel_neon_begin(state)
#define bslice_neon_end(state) kernel_neon_end(state)
#else
struct bslice_vector_state {
};
#define bslice_neon_begin(state) ((void)(state), kernel_neon_begin())
#define bslice_neon_end(state) ((void)(state), kernel_neon_end())
#endif

#endif

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Page faults on an array, which is the private data of the VMA's file. A fault
 * maps all that one page table covers: with a PMD where it can, else with PTEs.
 */
#include <linux/pagemap.h>
#include <linux/pfn.h>

#include "compat.h"
#include "memory/fault.h"

#define PMD_PAGES (PMD_SIZE / PAGE_SIZE)

/* Locks the folio of a page for mapping. The caller holds the fault lock. */
static struct folio *lock_folio_at(struct bslice_array *array, pgoff_t index)
{
	struct folio *folio = page_folio(bslice_array_page(array, index));

	folio_lock(folio);
	/* A memfd's pages are in its page cache, and are left as they are. */
	if (folio->mapping)
		return folio;
	/* A shared futex finds its key through this. */
	folio->mapping = array->inode->i_mapping;
	/*
	 * At a poisoned page the core would take a clean folio for page cache,
	 * evict it, and so drop the array's reference.
	 */
	folio_set_dirty(folio);
	return folio;
}

/* Hands one page to the core, which maps all of a large enough folio with a PMD. */
static vm_fault_t fault_page(struct vm_fault *vmf, struct bslice_array *array)
{
	folio_get(lock_folio_at(array, vmf->pgoff));
	vmf->page = bslice_array_page(array, vmf->pgoff);
	return VM_FAULT_LOCKED;
}

/*
 * Fills all of the page table around the address that lies in the VMA.
 *
 * vm_insert_pages() is the only exported way, and insists on VM_MIXEDMAP. It makes
 * ordinary PTEs that do not need the flag, whereas a PMD in a VMA that has it would
 * leak its folio. So the flag goes on a copy of the VMA.
 */
static vm_fault_t fault_page_table(struct vm_fault *vmf,
				   struct bslice_array *array)
{
	/* The fields that change under a read lock are not used. */
	struct vm_area_struct vma = data_race(*vmf->vma);
	unsigned long addr = max(vma.vm_start, vmf->address & PMD_MASK);
	unsigned long end = pmd_addr_end(addr, vma.vm_end);
	int err = 0;

	vm_flags_init(&vma, vma.vm_flags | VM_MIXEDMAP);
	while (addr < end && (!err || err == -EBUSY)) {
		pgoff_t index = linear_page_index(&vma, addr);
		struct folio *folio = lock_folio_at(array, index);
		unsigned long count, left;
		struct page **pages;

		count = min(bslice_array_pages(array, index, &pages),
			    PFN_DOWN(end - addr));
		left = count;
		err = vm_insert_pages(&vma, addr, pages, &left);
		folio_unlock(folio);
		/* It stops with -EBUSY at a page that is mapped already. */
		addr += (count - left + (err == -EBUSY)) * PAGE_SIZE;
	}
	return err == -ENOMEM ? VM_FAULT_OOM : VM_FAULT_NOPAGE;
}

/*
 * vm_insert_pages() must never meet a PMD, so racing faults on one page table have
 * to agree on this. All that it reads is constant under mmap_lock.
 */
static bool can_use_pmd(struct vm_fault *vmf, const struct bslice_array *array)
{
	struct vm_area_struct *vma = vmf->vma;
	unsigned long start = vmf->address & PMD_MASK;
	struct page **pages;

	if (array->memfd || bslice_thp_disabled(vma) || start < vma->vm_start ||
	    start + PMD_SIZE > vma->vm_end)
		return false;
	return bslice_array_pages(array, linear_page_index(vma, start),
				  &pages) == PMD_PAGES;
}

static vm_fault_t bslice_fault(struct vm_fault *vmf)
{
	struct bslice_array *array = vmf->vma->vm_file->private_data;
	vm_fault_t ret;

	down_read(&array->fault_lock);
	/* Only the core can replace a userfaultfd marker. We would retry for ever. */
	if (can_use_pmd(vmf, array) || vmf->vma->vm_flags & VM_UFFD_WP)
		ret = fault_page(vmf, array);
	else
		ret = fault_page_table(vmf, array);
	up_read(&array->fault_lock);
	return ret;
}

const struct vm_operations_struct bslice_vm_ops = {
	.fault = bslice_fault,
};

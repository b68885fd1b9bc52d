// SPDX-License-Identifier: GPL-2.0-only
/* Page faults on an array. The private data of the VMA's file is the array. */
#include <linux/pagemap.h>
#include <linux/pfn.h>

#include "compat.h"
#include "memory/fault.h"

#define PMD_PAGES (PMD_SIZE / PAGE_SIZE)

/* About how many pages can be inserted in a batch for the price of one fault. */
#define FAULT_COST 16

/* Locks the folio of a page for mapping. The caller holds the fault lock. */
static struct folio *lock_folio_at(struct bslice_array *array, pgoff_t index)
{
	struct folio *folio = page_folio(bslice_array_page(array, index));

	folio_lock(folio);
	/* A shared futex finds its key through this. A memfd's pages have theirs. */
	if (!folio->mapping)
		folio->mapping = array->inode->i_mapping;
	return folio;
}

/* Hands one page to the core, which maps all of a large enough folio with a PMD. */
static vm_fault_t fault_huge(struct vm_fault *vmf)
{
	struct bslice_array *array = vmf->vma->vm_file->private_data;

	down_read(&array->fault_lock);
	folio_get(lock_folio_at(array, vmf->pgoff));
	up_read(&array->fault_lock);
	vmf->page = bslice_array_page(array, vmf->pgoff);
	return VM_FAULT_LOCKED;
}

/* Fills all of the page table around the address that lies in the VMA. */
static vm_fault_t fault_batch(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct bslice_array *array = vma->vm_file->private_data;
	unsigned long addr = max(vma->vm_start, vmf->address & PMD_MASK);
	unsigned long end = pmd_addr_end(addr, vma->vm_end);
	int err = 0;

	down_read(&array->fault_lock);
	while (addr < end && (!err || err == -EBUSY)) {
		pgoff_t index = linear_page_index(vma, addr);
		struct folio *folio = lock_folio_at(array, index);
		unsigned long count, left;
		struct page **pages;

		count = min(bslice_array_pages(array, index, &pages),
			    PFN_DOWN(end - addr));
		left = count;
		err = vm_insert_pages(vma, addr, pages, &left);
		folio_unlock(folio);
		/* It stops with -EBUSY at a page that is mapped already. */
		addr += (count - left + (err == -EBUSY)) * PAGE_SIZE;
	}
	up_read(&array->fault_lock);
	return err == -ENOMEM ? VM_FAULT_OOM : VM_FAULT_NOPAGE;
}

static const struct vm_operations_struct huge_vm_ops = {
	.fault = fault_huge,
};

static const struct vm_operations_struct batch_vm_ops = {
	.fault = fault_batch,
};

/*
 * Batches need VM_MIXEDMAP, and a PMD in such a VMA would leak its folio, so a
 * VMA has one way or the other. Without batches each small page is a fault.
 */
static bool prefer_huge(const struct bslice_array *array,
			struct vm_area_struct *vma)
{
	pgoff_t index, end = vma->vm_pgoff + vma_pages(vma);
	unsigned long small = vma_pages(vma);
	struct page **pages;

	if (!IS_ENABLED(CONFIG_TRANSPARENT_HUGEPAGE) || array->memfd ||
	    !IS_ALIGNED(PFN_DOWN(vma->vm_start) - vma->vm_pgoff, PMD_PAGES))
		return false;
	for (index = ALIGN(vma->vm_pgoff, PMD_PAGES); index + PMD_PAGES <= end;
	     index += PMD_PAGES)
		if (bslice_array_pages(array, index, &pages) == PMD_PAGES)
			small -= PMD_PAGES;
	return small * FAULT_COST <= vma_pages(vma);
}

void bslice_fault_setup(struct vm_area_struct *vma,
			const struct bslice_array *array)
{
	if (prefer_huge(array, vma)) {
		vma->vm_ops = &huge_vm_ops;
	} else {
		vm_flags_set(vma, VM_MIXEDMAP);
		vma->vm_ops = &batch_vm_ops;
	}
}

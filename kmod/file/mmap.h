/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_MMAP_H
#define BSLICE_FILE_MMAP_H

#include "memory/array.h"

static inline bool bslice_vma_is_writer(const struct vm_area_struct *vma)
{
	return vma->vm_flags & VM_MAYSHARE && vma->vm_flags & VM_WRITE;
}

int bslice_map_array(struct vm_area_struct *vma, struct bslice_array *array,
		     pgoff_t pgoff, bool writer);
int bslice_slice_mmap(struct file *file, struct vm_area_struct *vma);
int bslice_string_mmap(struct file *file, struct vm_area_struct *vma);

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
unsigned long bslice_get_unmapped_area(struct file *file, unsigned long addr,
				       unsigned long len, unsigned long pgoff,
				       unsigned long flags);
#else
#define bslice_get_unmapped_area NULL
#endif

#endif

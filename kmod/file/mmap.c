// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making mappings. An append can move a handle to another array, so a mapping
 * belongs to the array: it gets a file of its own on the array's inode, and a
 * vm_pgoff relative to the array. Only the VMA's bounds keep it in its window.
 * That file has no ->mmap, so remap_file_pages() cannot move them.
 */
#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/personality.h>
#include <linux/pfn.h>

#include "compat.h"
#include "file/inode.h"
#include "file/mmap.h"
#include "file/open.h"
#include "memory/fault.h"
#include "memory/headroom.h"
#include "object/slice.h"

/* Forked and split VMAs share the file, so this runs when the last has gone. */
static int mapping_release(struct inode *inode, struct file *file)
{
	bslice_array_put(file->private_data, file->f_mode & FMODE_WRITE);
	return 0;
}

static const struct file_operations mapping_fops = {
	.owner = THIS_MODULE,
	.fsync = noop_fsync,
	.release = mapping_release,
};

static struct inode *array_inode(struct bslice_array *array)
{
	struct inode *inode = READ_ONCE(array->inode);

	if (inode)
		return inode;
	inode = bslice_inode_alloc();
	if (IS_ERR(inode))
		return inode;
	inode->i_ino = array->id;
	/* The core maps no PMD past the size, and the array may yet be extended. */
	i_size_write(inode, BSLICE_LEN_MAX);
	if (cmpxchg(&array->inode, NULL, inode))
		iput(inode);
	return array->inode;
}

static struct file *alloc_mapping_file(struct bslice_handle *handle,
				       struct bslice_array *array, bool writer)
{
	char name[BSLICE_NAME_MAX + 1];
	struct inode *inode;
	int err;

	err = bslice_headroom_check(0);
	if (err)
		return ERR_PTR(err);
	inode = array_inode(array);
	if (IS_ERR(inode))
		return ERR_CAST(inode);
	bslice_handle_get_name(handle, name);
	return bslice_inode_open(inode, handle->ops->name, name,
				 writer ? O_RDWR : O_RDONLY, &mapping_fops);
}

static void set_vma_flags(struct vm_area_struct *vma, bool writer)
{
	vm_flags_set(vma, VM_DONTEXPAND);
	vm_flags_clear(vma, VM_EXEC | VM_MAYEXEC);
	if (!(vma->vm_flags & VM_MAYSHARE) || writer)
		return;
	vm_flags_clear(vma, VM_MAYWRITE);
	/*
	 * The core drops VM_SHARED for a file that is not open for writing, which
	 * leaves the mapping out of core dumps, so put it back. On early 6.1 that
	 * makes i_mmap_writable negative, and later writable mappings of the inode
	 * fail. Only a restricted file's inode can have any, so skip those.
	 */
	if (!bslice_file_restricted(vma->vm_file))
		vm_flags_set(vma, VM_SHARED);
}

/* Moves @vma from its handle to @array, and takes a reference for it. */
int bslice_map_array(struct vm_area_struct *vma, struct bslice_array *array,
		     pgoff_t pgoff, bool writer)
{
	struct file *file = alloc_mapping_file(vma->vm_file->private_data,
					       array, writer);

	if (IS_ERR(file))
		return PTR_ERR(file);
	file->private_data = bslice_array_get(array, writer);
	set_vma_flags(vma, writer);
	vma_set_file(vma, file);
	fput(file);
	vma->vm_pgoff = pgoff;
	vma->vm_ops = &bslice_vm_ops;
	return 0;
}

static int check_bounds(const struct bslice_header *header,
			struct vm_area_struct *vma)
{
	struct bslice_map_bounds bounds = bslice_map_bounds(header);

	if (vma->vm_pgoff >= bounds.count ||
	    vma_pages(vma) > bounds.count - vma->vm_pgoff)
		return -ENXIO;
	if (vma->vm_pgoff < bounds.start ||
	    vma->vm_pgoff + vma_pages(vma) > bounds.end)
		return -EACCES;
	return 0;
}

int bslice_slice_mmap(struct file *file, struct vm_area_struct *vma)
{
	bool writer = bslice_vma_is_writer(vma);
	struct bslice_header header;
	int err;

	/* Our filesystem is noexec, but the one that holds the device may not be. */
	if (vma->vm_flags & VM_EXEC &&
	    !(current->personality & READ_IMPLIES_EXEC))
		return -EPERM;
	err = bslice_slice_get(bslice_slice(file->private_data), writer,
			       &header);
	if (err)
		return err;
	err = check_bounds(&header, vma);
	if (!err)
		err = bslice_map_array(vma, header.array,
				       vma->vm_pgoff + PFN_DOWN(header.offset),
				       writer);
	bslice_array_put(header.array, writer);
	return err;
}

/* The page belongs to this mapping alone, so whoever maps pays, until it unmaps. */
static int map_short_string(struct vm_area_struct *vma,
			    const struct bslice_string *string)
{
	struct bslice_array *array = bslice_array_alloc(string->len);
	int err;

	if (IS_ERR(array))
		return PTR_ERR(array);
	memcpy_to_page(bslice_array_page(array, 0), 0,
		       (const char *)string->bytes, string->len);
	err = bslice_map_array(vma, array, 0, false);
	bslice_array_put(array, false);
	return err;
}

/* The file is never open for writing, so the core has refused a writer. */
int bslice_string_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct bslice_handle *handle = file->private_data;
	struct bslice_header header = bslice_handle_peek(handle);
	int err = check_bounds(&header, vma);

	if (err)
		return err;
	if (!header.array)
		return map_short_string(vma, handle->string);
	return bslice_map_array(vma, header.array,
				vma->vm_pgoff + PFN_DOWN(header.offset), false);
}

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
/* Aligns the mapping as the array is, so that a PMD can map a folio. */
unsigned long bslice_get_unmapped_area(struct file *file, unsigned long addr,
				       unsigned long len, unsigned long pgoff,
				       unsigned long flags)
{
	struct bslice_handle *handle = file->private_data;

	/* A stale offset costs only the huge pages. */
	if (handle->ops->header)
		pgoff += PFN_DOWN(bslice_handle_peek(handle).offset);
	return thp_get_unmapped_area(file, addr, len, pgoff, flags);
}
#endif

// SPDX-License-Identifier: GPL-2.0-only
/* A sealed memfd as a string, with no copy. */
#include <linux/shmem_fs.h>

#include "memory/array.h"
#include "text/adopt.h"

struct bslice_string *bslice_string_adopt(struct file *memfd)
{
	const unsigned int needed = F_SEAL_WRITE | F_SEAL_SHRINK;
	struct inode *inode = file_inode(memfd);
	struct bslice_string *string;
	struct bslice_array *array;
	u64 len;

	if (!S_ISREG(inode->i_mode) || !shmem_mapping(inode->i_mapping) ||
	    !(memfd->f_mode & FMODE_READ))
		return ERR_PTR(-EBADFD);
	/*
	 * Seals are never removed, so we can skip the inode's lock, which a
	 * stalled writer could hold. The acquire orders the size after them.
	 */
	if ((smp_load_acquire(&SHMEM_I(inode)->seals) & needed) != needed)
		return ERR_PTR(-EPERM);
	len = i_size_read(inode);
	if (!len)
		return bslice_string_empty();

	array = bslice_array_adopt(memfd, len);
	if (IS_ERR(array))
		return ERR_CAST(array);
	string = bslice_string_on_array(array, 0, len);
	bslice_array_put(array, false);
	return string;
}

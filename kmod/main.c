// SPDX-License-Identifier: GPL-2.0-only
/* Go's []byte and string across address spaces: loading, and the device. */
#include "compat.h"

#include <linux/miscdevice.h>
#include <linux/module.h>

#include "file/inode.h"
#include "fops.h"
#include "memory/account.h"
#include "simd/simd.h"
#include "text/compare.h"
#include "text/string.h"

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "bslice",
	.fops = &bslice_slice_fops,
	.groups = bslice_counter_groups,
};

static int __init bslice_init(void)
{
	int err;

	bslice_hash_init();
	err = bslice_simd_init();
	if (err)
		return err;
	err = bslice_strings_init();
	if (err)
		return err;
	err = bslice_account_init();
	if (err)
		goto exit_strings;
	err = bslice_fs_init();
	if (err)
		goto exit_account;
	err = misc_register(&device);
	if (err)
		goto exit_fs;
	return 0;

exit_fs:
	bslice_fs_exit();
exit_account:
	bslice_account_exit();
exit_strings:
	bslice_strings_exit();
	return err;
}

static void __exit bslice_exit(void)
{
	misc_deregister(&device);
	bslice_fs_exit();
	bslice_account_exit();
	bslice_strings_exit();
}

module_init(bslice_init);
module_exit(bslice_exit);
MODULE_DESCRIPTION("Go's []byte and string across address spaces");
MODULE_LICENSE("GPL");

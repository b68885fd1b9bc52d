// SPDX-License-Identifier: GPL-2.0-only
/* The module parameters user_limit and total_limit. */
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/overflow.h>

#include "memory/limits.h"

/* The kernel's parameter lock orders the writers. Readers take no lock. */
unsigned long bslice_user_limit;
unsigned long bslice_total_limit;
static bool user_limit_given, total_limit_given;

/* Takes what memparse() does, but refuses a size that memparse() would wrap. */
static int parse_size(const char *text, unsigned long *size)
{
	static const char suffixes[] = "KMGTPE";
	size_t len = strcspn(text, "\n");
	const char *suffix;
	char digits[32];
	int err;

	if (!isdigit(*text) || !sysfs_streq(text + len, ""))
		return -EINVAL;
	err = kstrtoul(text, 0, size);
	if (err != -EINVAL)
		return err;
	suffix = strchr(suffixes, toupper(text[len - 1]));
	if (!suffix || len > sizeof(digits))
		return -EINVAL;
	strscpy(digits, text, len);
	err = kstrtoul(digits, 0, size);
	if (err)
		return err;
	return check_shl_overflow(*size, 10 * (suffix - suffixes + 1), size) ?
		       -ERANGE :
		       0;
}

static void apply_defaults(void)
{
	/* This leaves out ZONE_MOVABLE, which GFP_KERNEL cannot use. */
	unsigned long usable = nr_free_buffer_pages();

	if (!user_limit_given)
		WRITE_ONCE(bslice_user_limit, usable / 2 * PAGE_SIZE);
	if (!total_limit_given)
		WRITE_ONCE(bslice_total_limit,
			   max(usable / 4 * 3 * PAGE_SIZE, bslice_user_limit));
}

static int limit_set(const char *text, const struct kernel_param *param)
{
	unsigned long *limit = param->arg, size;
	int err = parse_size(text, &size);

	if (err)
		return err;
	WRITE_ONCE(*limit, size);
	if (limit == &bslice_user_limit)
		user_limit_given = true;
	else
		total_limit_given = true;
	apply_defaults();
	return 0;
}

static const struct kernel_param_ops limit_ops = {
	.set = limit_set,
	.get = param_get_ulong,
};
module_param_cb(user_limit, &limit_ops, &bslice_user_limit, 0644);
MODULE_PARM_DESC(user_limit,
		 "Bytes that one user may hold (default: half of usable RAM)");
module_param_cb(total_limit, &limit_ops, &bslice_total_limit, 0644);
MODULE_PARM_DESC(total_limit,
		 "Bytes that all users may hold (default: 3/4 of usable RAM)");

void __init bslice_limits_init(void)
{
	kernel_param_lock(THIS_MODULE);
	apply_defaults();
	kernel_param_unlock(THIS_MODULE);
}

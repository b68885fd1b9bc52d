// SPDX-License-Identifier: GPL-2.0-only
/* Who holds how much: the per-user limit and the administrator's counters. */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "memory/account.h"

struct bslice_counters bslice_counters;
DEFINE_PER_CPU(u64, bslice_scanned);

/* The bytes charged to each uid, as value entries; no entry means none. */
static DEFINE_XARRAY(usage);

static atomic64_t last_id = ATOMIC64_INIT(BSLICE_STATIC_STRINGS);
static unsigned long user_limit;
static bool user_limit_given;

static int user_limit_set(const char *text, const struct kernel_param *param)
{
	char *end;
	unsigned long limit = memparse(text, &end);

	if (!isdigit(*text) || !sysfs_streq(end, ""))
		return -EINVAL;
	WRITE_ONCE(user_limit, limit);
	user_limit_given = true;
	return 0;
}

static const struct kernel_param_ops user_limit_ops = {
	.set = user_limit_set,
	.get = param_get_ulong,
};
module_param_cb(user_limit, &user_limit_ops, &user_limit, 0644);
MODULE_PARM_DESC(user_limit,
		 "Bytes that one user may hold (default: half of RAM)");

void bslice_account_init(void)
{
	if (!user_limit_given)
		user_limit = totalram_pages() / 2 * PAGE_SIZE;
}

/* A first charge that failed half way can have left empty nodes. */
void bslice_account_exit(void)
{
	xa_destroy(&usage);
}

u64 bslice_next_id(void)
{
	return atomic64_inc_return(&last_id);
}

/* Only a user's first charge allocates, so giving bytes back cannot fail. */
static int adjust_usage(kuid_t user, long delta, unsigned long limit)
{
	uid_t uid = __kuid_val(user);
	void *old, *seen = xa_load(&usage, uid);

	do {
		unsigned long used = xa_to_value(seen) + delta;

		if (used > limit)
			return -EDQUOT;
		old = seen;
		seen = xa_cmpxchg(&usage, uid, old,
				  used ? xa_mk_value(used) : NULL, GFP_KERNEL);
		if (xa_is_err(seen))
			return xa_err(seen);
	} while (seen != old);

	atomic_long_add(delta, &bslice_counters.bytes);
	return 0;
}

int bslice_charge(kuid_t user, size_t bytes)
{
	return adjust_usage(user, bytes, READ_ONCE(user_limit));
}

void bslice_uncharge(kuid_t user, size_t bytes)
{
	adjust_usage(user, -bytes, ULONG_MAX);
}

/* Returns uninitialised memory charged to @user, or an ERR_PTR(). */
void *bslice_alloc(kuid_t user, size_t size)
{
	int err = bslice_charge(user, kmalloc_size_roundup(size));
	void *ptr;

	if (err)
		return ERR_PTR(err);
	ptr = kvmalloc(size, BSLICE_GFP);
	if (!ptr) {
		bslice_uncharge(user, kmalloc_size_roundup(size));
		return ERR_PTR(-ENOMEM);
	}
	return ptr;
}

void bslice_free(kuid_t user, void *ptr, size_t size)
{
	if (!ptr)
		return;
	kvfree(ptr);
	bslice_uncharge(user, kmalloc_size_roundup(size));
}

static ssize_t counter_show(struct device *dev, struct device_attribute *attr,
			    char *buf)
{
	struct dev_ext_attribute *counter =
		container_of(attr, struct dev_ext_attribute, attr);

	return sysfs_emit(buf, "%ld\n", atomic_long_read(counter->var));
}

#define COUNTER(name)                                           \
	static struct dev_ext_attribute counter_##name = {      \
		.attr = __ATTR(name, 0444, counter_show, NULL), \
		.var = &bslice_counters.name,                   \
	}

COUNTER(arrays);
COUNTER(handles);
COUNTER(strings);
COUNTER(bytes);

static ssize_t scanned_show(struct device *dev, struct device_attribute *attr,
			    char *buf)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += data_race(per_cpu(bslice_scanned, cpu));
	return sysfs_emit(buf, "%llu\n", sum);
}

/* Root only: it would leak the lengths of other users' strings. */
static DEVICE_ATTR_ADMIN_RO(scanned);

static struct attribute *counter_attrs[] = {
	&counter_arrays.attr.attr,  &counter_handles.attr.attr,
	&counter_strings.attr.attr, &counter_bytes.attr.attr,
	&dev_attr_scanned.attr,	    NULL,
};

static const struct attribute_group counter_group = { .attrs = counter_attrs };
const struct attribute_group *bslice_counter_groups[] = { &counter_group,
							  NULL };

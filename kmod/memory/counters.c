// SPDX-License-Identifier: GPL-2.0-only
/* The counters in sysfs, and the sequence of identities. */
#include <linux/device.h>

#include "memory/counters.h"

struct bslice_counters bslice_counters;
DEFINE_PER_CPU(u64, bslice_scanned);

static atomic64_t last_id = ATOMIC64_INIT(BSLICE_STATIC_STRINGS);

u64 bslice_next_id(void)
{
	return atomic64_inc_return(&last_id);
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
COUNTER(channels);
COUNTER(bytes);

static ssize_t scanned_show(struct device *dev, struct device_attribute *attr,
			    char *buf)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(bslice_scanned, cpu));
	return sysfs_emit(buf, "%llu\n", sum);
}

/* Root only: it would leak the lengths of other users' strings. */
static DEVICE_ATTR_ADMIN_RO(scanned);

static struct attribute *counter_attrs[] = {
	&counter_arrays.attr.attr,
	&counter_handles.attr.attr,
	&counter_strings.attr.attr,
	&counter_channels.attr.attr,
	&counter_bytes.attr.attr,
	&dev_attr_scanned.attr,
	NULL,
};

static const struct attribute_group counter_group = { .attrs = counter_attrs };
const struct attribute_group *bslice_counter_groups[] = { &counter_group,
							  NULL };

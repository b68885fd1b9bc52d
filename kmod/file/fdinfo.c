// SPDX-License-Identifier: GPL-2.0-only
/* A handle in /proc/PID/fdinfo. */
#include "file/fdinfo.h"
#include "file/open.h"

static void show_rights(struct seq_file *seq, unsigned long rights)
{
	static const char *const names[] = { "write", "grow", "edges" };
	const char *separator = "";
	unsigned int bit;

	seq_puts(seq, "bslice-rights:\t");
	for (bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (!(rights & BIT(bit)))
			continue;
		seq_printf(seq, "%s%s", separator, names[bit]);
		separator = ",";
	}
	seq_puts(seq, rights ? "\n" : "none\n");
}

void bslice_show_fdinfo(struct seq_file *seq, struct file *file)
{
	struct bslice_query_args info = { .flags = BSLICE_QUERY_NO_FACTS };
	struct bslice_handle *handle = file->private_data;
	char name[BSLICE_NAME_MAX + 1];

	if (bslice_handle_describe(handle, &info))
		return;
	seq_printf(seq, "bslice-type:\t%s\n", handle->ops->name);
	bslice_handle_get_name(handle, name);
	if (*name)
		seq_printf(seq, "bslice-name:\t%s\n", name);
	show_rights(seq, info.rights & bslice_file_rights(file));
	seq_printf(seq, "bslice-len:\t%llu\nbslice-cap:\t%llu\n", info.len,
		   info.cap);
	if (info.array_id)
		seq_printf(seq, "bslice-array:\t%llu\nbslice-offset:\t%llu\n",
			   info.array_id, info.array_offset);
	if (info.id)
		seq_printf(seq, "bslice-id:\t%llu\n", info.id);
	if (handle->ops->show)
		handle->ops->show(handle, seq);
}

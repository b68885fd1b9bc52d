/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_FILE_FDINFO_H
#define BSLICE_FILE_FDINFO_H

#include <linux/seq_file.h>

void bslice_show_fdinfo(struct seq_file *seq, struct file *file);

#endif

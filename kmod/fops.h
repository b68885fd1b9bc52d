/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The operations of each type of file. These are the only names that a lower
 * layer may take from a higher one, since a new file has to name them.
 */
#ifndef BSLICE_FOPS_H
#define BSLICE_FOPS_H

#include <linux/fs.h>

extern const struct file_operations bslice_slice_fops;
extern const struct file_operations bslice_string_fops;
extern const struct file_operations bslice_table_fops;
extern const struct file_operations bslice_receiver_fops;
extern const struct file_operations bslice_sender_fops;
extern const struct file_operations bslice_lane_fops;

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_IOCTL_DISPATCH_H
#define BSLICE_IOCTL_DISPATCH_H

#include <linux/fs.h>

long bslice_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

#endif

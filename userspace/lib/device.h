/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_DEVICE_H
#define BSLICE_LIB_DEVICE_H

#include <bslice.h>

int bslice__ioctl(int fd, unsigned long request, void *args);
int bslice__check_handle(int fd);
int bslice__device_fd(void);
int bslice__device_ioctl(unsigned long request, void *args);

#endif

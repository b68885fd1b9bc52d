/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_DEVICE_H
#define BSLICE_LIB_DEVICE_H

#include <sys/ioctl.h>

#include <bslice.h>

__attribute__((cold)) int bslice__ioctl_error(int fd, unsigned long request);

/* A negative @fd is the -errno of the call that should have made it. */
static inline int bslice__ioctl(int fd, unsigned long request, void *args)
{
	int ret;

	if (fd < 0)
		return fd;
	ret = ioctl(fd, request, args);
	return ret < 0 ? bslice__ioctl_error(fd, request) : ret;
}

int bslice__check_handle(int fd);
int bslice__query_fd(int fd, struct bslice_query_args *info);
int bslice__device_fd(void);
int bslice__device_ioctl(unsigned long request, void *args);

#endif

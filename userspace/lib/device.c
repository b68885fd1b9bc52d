// SPDX-License-Identifier: MIT
/* The library's own descriptor, ioctls, and the meaning of their errors. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "device.h"
#include "internal.h"

#define DEVICE "/dev/bslice"

/* A nil slice that takes the calls which need no particular handle. */
static atomic_int device = -1;

/* A negative @fd is the -errno of the call that should have made it. */
int bslice__ioctl(int fd, unsigned long request, void *args)
{
	return fd < 0 ? fd : (int)sys_result(ioctl(fd, request, args));
}

/* Call this before an ioctl: the number may mean anything to another driver. */
int bslice__check_handle(int fd)
{
	struct statfs fs;

	if (fstatfs(fd, &fs))
		return -errno;
	return fs.f_type == BSLICE_FS_MAGIC ? 0 : -EBADFD;
}

static int open_device(void)
{
	int fd = open(DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENXIO)
		return -ENODEV;
	/* A container's device filter refuses with EPERM. */
	return errno == EPERM ? -EACCES : -errno;
}

/* Keeping a copy of @fd itself would keep its memory alive. */
static int make_nil(int fd)
{
	struct bslice_make_args args = { .size = sizeof(args) };
	int nil = bslice__ioctl(fd, BSLICE_IOC_MAKE, &args);

	return nil == -ENOTTY ? -EBADFD : nil;
}

int bslice_init(int fd)
{
	int none = -1;

	if (device >= 0)
		return 0;
	fd = fd < 0 ? open_device() : make_nil(fd);
	if (fd < 0)
		return fd;
	if (!atomic_compare_exchange_strong(&device, &none, fd))
		close(fd);
	return 0;
}

void bslice_fini(void)
{
	int fd = atomic_exchange(&device, -1);

	if (fd >= 0)
		close(fd);
}

int bslice__device_fd(void)
{
	int err = bslice_init(-1);

	return err ? err : device;
}

int bslice__device_ioctl(unsigned long request, void *args)
{
	return bslice__ioctl(bslice__device_fd(), request, args);
}

const char *bslice_version(void)
{
	return VERSION;
}

int bslice_abi_version(void)
{
	struct bslice_version_args args = { .size = sizeof(args) };
	int err = bslice__device_ioctl(BSLICE_IOC_VERSION, &args);

	return err ? err : (int)args.abi;
}

const char *bslice_strerror(int err)
{
	switch (-err) {
	case ENODEV:
		return "there is no " DEVICE
		       ": load the module with 'sudo modprobe bslice', or pass the device into this container";
	case EACCES:
		/* Without the device there is no handle to lack a right. */
		if (device < 0)
			return "no permission to open " DEVICE
			       ": join its group with 'sudo usermod -aG bslice $USER', and log in again";
		return "the handle lacks the right to do that";
	case EPERM:
		return "not permitted: a memfd needs both F_SEAL_WRITE and F_SEAL_SHRINK, or its bytes could change or vanish";
	case ENXIO:
		return "the slice shares a page with its neighbours and lacks the edges right: use pread and pwrite, or a page-aligned window";
	case ENOSPC:
		return "no room is left, and the destination may not grow";
	case EDQUOT:
		return "the user's bslice memory would pass /sys/module/bslice/parameters/user_limit";
	case ENOMEM:
		return "out of memory, in the cgroup or on the machine";
	case EFBIG:
		return "larger than the limit of 512 GiB";
	case EOVERFLOW:
		return "too large for a 32-bit process";
	case ERANGE:
		return "a bound or index is out of range";
	case EBADFD:
		return "not a bslice object of the expected type";
	case EBUSY:
		return "another handle, mapping or pin can still write the array";
	case EILSEQ:
		return "a rune does not fit the encoding";
	case EMSGSIZE:
		return "longer than the receiver accepts";
	case EBADMSG:
		return "the message did not carry exactly one descriptor";
	case EPIPE:
		return "the peer has closed its end";
	case EMFILE:
		return "no room for another descriptor: raise the limit with 'ulimit -n'";
	case ENOTTY:
	case EOPNOTSUPP:
		return "a call or flag is unknown: the module may be older than the program";
	default:
		return strerror(-err);
	}
}

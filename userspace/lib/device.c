// SPDX-License-Identifier: MIT
/* The library's own descriptor, and making ioctls. */
#include <fcntl.h>
#include <linux/major.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "device.h"
#include "error.h"

/* The handle of a nil slice, for the ioctls that need no particular handle. */
static atomic_int device = -1;

/*
 * EACCES and EPERM also come from SELinux, seccomp and their like. The module
 * never refuses to give its version, so that call tells the two apart.
 */
int bslice__ioctl_error(int fd, unsigned long request)
{
	struct bslice_version_args args = { .size = sizeof(args) };
	int code = errno;

	if (code == EPERM && request != BSLICE_IOC_ADOPT)
		return os_error();
	if ((code == EACCES || code == EPERM) &&
	    ioctl(fd, BSLICE_IOC_VERSION, &args))
		return bslice__handle_error();
	return own_error(code);
}

/* Call this before an ioctl: the number may mean anything to another driver. */
int bslice__check_handle(int fd)
{
	struct statfs fs;

	if (fstatfs(fd, &fs))
		return bslice__handle_error();
	return fs.f_type == BSLICE_FS_MAGIC ? 0 : -EBADFD;
}

/* The minor number is dynamic. Without /sys, only the major can be checked. */
static bool is_the_device(int fd)
{
	char path[48], target[128];
	struct stat st;
	ssize_t len;

	if (fstat(fd, &st) || !S_ISCHR(st.st_mode) ||
	    major(st.st_rdev) != MISC_MAJOR)
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%d:%u", MISC_MAJOR,
		 minor(st.st_rdev));
	len = readlink(path, target, sizeof(target) - 1);
	if (len < 0)
		return true;
	target[len] = '\0';
	return !strcmp(basename(target), "bslice");
}

/* As bslice__check_handle(), but also accepts an open /dev/bslice. */
static int check_handle_or_device(int fd)
{
	int err = bslice__check_handle(fd);

	return err == -EBADFD && is_the_device(fd) ? 0 : err;
}

int bslice_fd_ioctl(int fd, unsigned long request, void *args)
{
	int err = check_handle_or_device(fd);

	if (err)
		return err;
	return bslice__ioctl(fd, request, args);
}

/* Describes a descriptor of the caller's, with no scan. */
int bslice__query_fd(int fd, struct bslice_query_args *info)
{
	*info = (struct bslice_query_args){ .size = sizeof(*info),
					    .flags = BSLICE_QUERY_NO_FACTS };
	return bslice_fd_ioctl(fd, BSLICE_IOC_QUERY, info);
}

int bslice_fd_set_name(int fd, const char *name)
{
	struct bslice_set_name_args args = { .size = sizeof(args) };
	size_t len = strnlen(name, sizeof(args.name));
	const char *rule =
		"a name is up to 31 printable ASCII characters, with no space or slash";
	int err;

	if (len > BSLICE_NAME_MAX)
		return error_because(ENAMETOOLONG, rule);
	memcpy(args.name, name, len);
	err = bslice_fd_ioctl(fd, BSLICE_IOC_SET_NAME, &args);
	return err == -EINVAL ? error_because(EINVAL, rule) : err;
}

static int open_device(void)
{
	int fd = open(DEVICE_PATH, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENXIO || errno == ENODEV)
		return error_because(
			ENODEV,
			"there is no " DEVICE_PATH
			": load the module with 'sudo modprobe bslice', or pass the device into this container");
	/* A container's device filter refuses with EPERM. */
	if (errno == EACCES || errno == EPERM)
		return error_because(
			EACCES,
			"no permission to open " DEVICE_PATH
			": join its group with 'sudo usermod -aG bslice $USER', and log in again; if you are in it, a security policy such as SELinux or a container's device filter refused");
	return os_error();
}

/* Makes a nil slice through @fd. A copy of @fd itself would keep its memory alive. */
static int make_nil(int fd)
{
	struct bslice_version_args version = { .size = sizeof(version) };
	struct bslice_make_args args = { .size = sizeof(args) };
	int ret = bslice_fd_ioctl(fd, BSLICE_IOC_MAKE, &args);

	if (ret == -EACCES &&
	    !bslice_fd_ioctl(fd, BSLICE_IOC_VERSION, &version))
		return error_because(
			EACCES,
			"a send-only end can make nothing but messages");
	return ret == -ENOTTY ? -EBADFD : ret;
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

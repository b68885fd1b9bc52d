// SPDX-License-Identifier: MIT
/* Reading files into buffers, writing buffers to files, and memfds. */
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buf.h"
#include "device.h"
#include "error.h"
#include "file.h"

#define ALL_SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/* What is left of a regular file, or 0. Only a hint: the file may change. */
static uint64_t bytes_left(int fd)
{
	off_t pos = lseek(fd, 0, SEEK_CUR);
	struct stat st;

	if (pos < 0 || fstat(fd, &st) || !S_ISREG(st.st_mode))
		return 0;
	return st.st_size > pos ? st.st_size - pos : 0;
}

/*
 * Waits as read(2) would, but consumes nothing. Returns 0 at the end of the
 * input, and 1 if there is more or if only a read could tell.
 */
static int has_more_input(int fd)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	struct stat st;
	uint8_t byte;
	int ready;

	if (fstat(fd, &st))
		return os_error();
	if (S_ISSOCK(st.st_mode))
		return (int)os_result(recv(fd, &byte, 1, MSG_PEEK));
	if (S_ISREG(st.st_mode) || S_ISBLK(st.st_mode))
		return pread(fd, &byte, 1, lseek(fd, 0, SEEK_CUR)) != 0;
	ready = poll(&input, 1, fcntl(fd, F_GETFL) & O_NONBLOCK ? 0 : -1);
	if (ready <= 0)
		return ready ? os_error() : own_error(EAGAIN);
	return (input.revents & (POLLIN | POLLHUP)) != POLLHUP;
}

/*
 * A full slice must not grow just to learn that the input has ended, and bytes
 * must not be consumed before there is room for them.
 */
static ssize_t read_once(struct bslice_buf *buf, int fd, size_t max)
{
	ssize_t ret;

	if (buf->len == buf->cap) {
		ret = has_more_input(fd);
		if (ret <= 0)
			return ret;
		ret = bslice_buf_reserve(buf, 1);
		if (ret)
			return ret;
	}
	ret = read(fd, buf->ptr + buf->len, MIN(buf->cap - buf->len, max));
	if (ret < 0)
		return os_error();
	buf->len += ret;
	return ret;
}

ssize_t bslice_buf_read_some(struct bslice_buf *buf, int fd, size_t max)
{
	int err = bslice_buf_reserve(buf, 0);

	if (err)
		return err;
	return max ? read_once(buf, fd, max) : 0;
}

/* With @short_ok, an EAGAIN after some bytes ends the read with their count. */
ssize_t bslice__read_all(struct bslice_buf *buf, int fd, size_t max,
			 bool short_ok)
{
	/* sysfs overstates sizes, so a slice that cannot grow ignores the hint. */
	bool may_grow = !buf->type || (buf->rights & BSLICE_RIGHT_GROW);
	uint64_t left = may_grow ? bytes_left(fd) : 0;
	size_t done = 0;
	int err = bslice_buf_reserve(buf, MIN(left, max));

	if (err)
		return err;
	while (done < max) {
		ssize_t got = read_once(buf, fd, max - done);

		if (got == -EINTR)
			continue;
		if (!got || (got == -EAGAIN && done && short_ok))
			break;
		if (got < 0)
			return got;
		done += got;
	}
	return (ssize_t)done;
}

ssize_t bslice_buf_read(struct bslice_buf *buf, int fd, size_t max)
{
	return bslice__read_all(buf, fd, max, true);
}

int bslice_buf_sendfile(struct bslice_buf *buf, int fd, size_t *offset)
{
	off_t pos = offset ? (off_t)*offset : 0;
	int err = bslice_buf_sync(buf);

	if (err)
		return err;
	if (buf->type == BSLICE_TYPE_TABLE)
		return -EBADFD;
	if ((size_t)pos > buf->len)
		return -ERANGE;
	while (!err && (size_t)pos < buf->len) {
		ssize_t sent = sendfile(fd, buf->priv.fd, &pos, buf->len - pos);

		if (!sent)
			err = -EIO;
		else if (sent < 0 && errno != EINTR)
			err = os_error();
	}
	if (offset)
		*offset = pos;
	return err;
}

int bslice_string_adopt(struct bslice_buf *dst, int memfd)
{
	struct bslice_adopt_args args = { .size = sizeof(args),
					  .memfd = memfd };

	return bslice__assign_fd(dst,
				 bslice__device_ioctl(BSLICE_IOC_ADOPT, &args));
}

int bslice_string_export(struct bslice_buf *buf, unsigned int flags)
{
	int memfd, err;

	if (flags & ~BSLICE_INHERIT)
		return -EOPNOTSUPP;
	memfd = memfd_create("bslice",
			     MFD_ALLOW_SEALING | (flags ? 0 : MFD_CLOEXEC));
	if (memfd < 0)
		return os_error();
	err = bslice_buf_sendfile(buf, memfd, NULL);
	if (!err &&
	    (fcntl(memfd, F_ADD_SEALS, ALL_SEALS) || lseek(memfd, 0, SEEK_SET)))
		err = os_error();
	if (!err)
		return memfd;
	close(memfd);
	return err;
}

// SPDX-License-Identifier: MIT
/* Reading files into buffers, writing buffers to files, and memfds. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "buf.h"
#include "device.h"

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

/* A full slice must not grow just to learn that the input has ended. */
static ssize_t read_past_cap(struct bslice_buf *buf, int fd, size_t max)
{
	uint8_t probe[256];
	ssize_t got;
	int err;

	got = sys_result(read(fd, probe, MIN(max, sizeof(probe))));
	if (got <= 0)
		return got;
	err = bslice_buf_append(buf, probe, got);
	return err ? err : got;
}

static ssize_t read_once(struct bslice_buf *buf, int fd, size_t max)
{
	size_t room = buf->cap - buf->len;
	ssize_t got;

	if (!room)
		return read_past_cap(buf, fd, max);
	got = sys_result(read(fd, buf->ptr + buf->len, MIN(room, max)));
	if (got > 0)
		buf->len += got;
	return got;
}

ssize_t bslice_buf_read(struct bslice_buf *buf, int fd, size_t max)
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
		if (got < 0)
			return got;
		if (!got)
			break;
		done += got;
	}
	return (ssize_t)done;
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
			err = -errno;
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
		return -errno;
	err = bslice_buf_sendfile(buf, memfd, NULL);
	if (!err &&
	    (fcntl(memfd, F_ADD_SEALS, ALL_SEALS) || lseek(memfd, 0, SEEK_SET)))
		err = -errno;
	if (!err)
		return memfd;
	close(memfd);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Operations on descriptors. */
#include <poll.h>
#include <sys/file.h>
#include <sys/sendfile.h>

#include "side.h"

#define VECTORS 3

/* Splits @len bytes at random, so that some parts are empty. */
static void draw_vectors(struct side *side, struct iovec *iov, char *buf,
			 size_t len)
{
	for (int i = 0; i < VECTORS; i++) {
		size_t part = i == VECTORS - 1 ?
				      len :
				      draw(side, 2) * draw(side, len + 1);

		iov[i] = (struct iovec){ buf, part };
		buf += part;
		len -= part;
	}
}

static int64_t op_read(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);

	NOTE(side, "%zu bytes", len);
	return sys(read(fd, side->out, len));
}

static int64_t op_write(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);

	NOTE(side, "%zu bytes", len);
	return sys(write(fd, draw_bytes(side), len));
}

static int64_t op_pread(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);
	off_t at = draw_offset(side);

	NOTE(side, "%zu bytes at %jd", len, (intmax_t)at);
	return sys(pread(fd, side->out, len, at));
}

static int64_t op_pwrite(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);
	off_t at = draw_offset(side);

	NOTE(side, "%zu bytes at %jd", len, (intmax_t)at);
	return sys(pwrite(fd, draw_bytes(side), len, at));
}

/* An offset of -1 is the file position. */
static int64_t transfer_vectors(struct side *side, bool writing)
{
	int fd = draw_file(side);
	int flags = DRAW_FROM(side, 0, 0, RWF_APPEND, RWF_DSYNC, RWF_SYNC,
			      RWF_HIPRI, RWF_NOWAIT);
	off_t at = draw(side, 2) ? -1 : draw_offset(side);
	size_t len = draw_size(side);
	struct iovec iov[VECTORS];

	draw_vectors(side, iov, writing ? draw_bytes(side) : side->out, len);
	NOTE(side, "%zu bytes at %jd, flags %#x", len, (intmax_t)at, flags);
	if (writing)
		return sys(pwritev2(fd, iov, VECTORS, at, flags));
	return sys(preadv2(fd, iov, VECTORS, at, flags));
}

static int64_t op_preadv2(struct side *side)
{
	return transfer_vectors(side, false);
}

static int64_t op_pwritev2(struct side *side)
{
	return transfer_vectors(side, true);
}

/* A page that can be used, and then SPAN_MAX bytes that cannot. */
static char *page_before_a_hole(void)
{
	static char *page;

	if (!page) {
		page = scratch(PAGE + SPAN_MAX);
		MUST(mprotect(page + PAGE, SPAN_MAX, PROT_NONE));
	}
	return page;
}

static int64_t op_read_into_a_hole(struct side *side)
{
	int fd = draw_file(side);
	size_t room = draw(side, 2) * PAGE, len = draw_size(side);
	char *buf = page_before_a_hole() + PAGE - room;
	int64_t ret;

	/* Where in a page a faulting copy stops depends on the CPU. */
	MUST(lseek(fd, draw(side, 4) * PAGE, SEEK_SET));
	NOTE(side, "%zu bytes, with room for %zu", len, room);
	ret = sys(read(fd, buf, len));
	if (ret > 0)
		memcpy(side->out, buf, ret);
	return ret;
}

/* Whole writes: no byte of the source is accessible. */
static int64_t op_write_from_a_hole(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);

	/* On recent kernels the failed write still lengthens a memfd to the position. */
	if (lseek(fd, 0, SEEK_CUR) > side_len(side))
		return IDLE;
	NOTE(side, "%zu bytes", len);
	return sys(write(fd, page_before_a_hole() + PAGE, len));
}

static int64_t op_lseek(struct side *side)
{
	int fd = draw_file(side);
	int whence = draw(side, SEEK_HOLE + 2);
	off_t at = draw_offset(side);

	if (whence == SEEK_CUR || whence == SEEK_END)
		at = draw(side, 2) ? -at : at % 100;
	/* Holes: these two are asked only about what lies outside the file. */
	if ((whence == SEEK_DATA || whence == SEEK_HOLE) && at >= 0)
		at += side_len(side);
	NOTE(side, "%jd, whence %d", (intmax_t)at, whence);
	return sys(lseek(fd, at, whence));
}

static int64_t op_ftruncate(struct side *side)
{
	int fd = draw_file(side);
	off_t len = draw_offset(side);

	NOTE(side, "to %jd", (intmax_t)len);
	return sys(ftruncate(fd, len));
}

/* A file that was opened read-only has fewer rights to pass on, so use the first. */
static const char *path_of(const struct side *side)
{
	return proc_path("fd", side->files[0]);
}

static int64_t op_truncate(struct side *side)
{
	off_t len = draw_offset(side);

	NOTE(side, "to %jd", (intmax_t)len);
	return sys(truncate(path_of(side), len));
}

static int64_t replace_file(struct side *side, int fd)
{
	int *slot = &side->files[1 + draw(side, FILES - 1)];

	if (fd < 0)
		return -errno;
	*slot = replacing(*slot, fd);
	return 0;
}

static int64_t op_open(struct side *side)
{
	int flags = DRAW_FROM(side, O_RDONLY, O_WRONLY, O_RDWR, O_RDWR);

	flags |= DRAW_FROM(side, 0, 0, 0, O_APPEND, O_APPEND, O_TRUNC, O_CREAT,
			   O_CREAT | O_EXCL, O_NONBLOCK, O_SYNC, O_DIRECTORY);
	/* Truncation: O_TRUNC needs a mode that writes. */
	if (flags == (O_RDONLY | O_TRUNC))
		flags = O_RDONLY;
	NOTE(side, "flags %#o", flags);
	return replace_file(side, open(path_of(side), flags, 0600));
}

static int64_t op_dup(struct side *side)
{
	return replace_file(side, dup(draw_file(side)));
}

static int64_t op_status_flags(struct side *side)
{
	int fd = draw_file(side);
	int flags = DRAW_FROM(side, 0, 0, O_APPEND, O_NONBLOCK);
	int64_t old = MUST(fcntl(fd, F_GETFL));

	NOTE(side, "flags %#o", flags);
	return fcntl(fd, F_SETFL, flags) ? -errno : old;
}

/* Attributes and Holes: the mode, times and blocks are not compared. */
static int64_t op_fstat(struct side *side)
{
	struct stat st;

	if (fstat(draw_file(side), &st))
		return -errno;
	sprintf(side->out, "type %o, %u links, owner %u", st.st_mode & S_IFMT,
		(unsigned int)st.st_nlink, st.st_uid);
	return st.st_size;
}

static int64_t op_fionread(struct side *side)
{
	return sys(ioctl(draw_file(side), FIONREAD, side->out));
}

static int64_t op_isatty(struct side *side)
{
	return isatty(draw_file(side)) ? 0 : -errno;
}

/* Polling: epoll is left out. */
static int64_t op_poll(struct side *side)
{
	struct pollfd event = { .fd = draw_file(side) };

	event.events = DRAW_FROM(side, POLLIN, POLLOUT, POLLPRI, -1);
	NOTE(side, "events %#x", event.events);
	return poll(&event, 1, 0) < 0 ? -errno : event.revents;
}

static int64_t op_sync(struct side *side)
{
	int fd = draw_file(side);
	int way = draw(side, 3);

	NOTE(side, "way %d", way);
	if (way == 2)
		return sys(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	return sys(way ? fsync(fd) : fdatasync(fd));
}

static int64_t op_fadvise(struct side *side)
{
	int fd = draw_file(side);
	int advice = draw(side, POSIX_FADV_NOREUSE + 1);

	NOTE(side, "advice %d", advice);
	return -posix_fadvise(fd, 0, draw_size(side), advice);
}

static int64_t op_readahead(struct side *side)
{
	int fd = draw_file(side);

	return sys(readahead(fd, 0, draw_size(side)));
}

/* File locks: all of a side's files share one handle. */
static int64_t op_flock(struct side *side)
{
	int fd = draw_file(side);
	int type = DRAW_FROM(side, LOCK_SH, LOCK_EX, LOCK_UN);

	NOTE(side, "type %d", type);
	return sys(flock(fd, type | LOCK_NB));
}

static int64_t op_record_lock(struct side *side)
{
	int fd = draw_file(side);
	int command = DRAW_FROM(side, F_SETLK, F_OFD_SETLK, F_OFD_GETLK);
	struct flock lock = {};

	lock.l_type = DRAW_FROM(side, F_RDLCK, F_WRLCK, F_UNLCK);
	lock.l_whence = DRAW_FROM(side, SEEK_SET, SEEK_CUR, SEEK_END);
	lock.l_start = draw_offset(side);
	lock.l_len = draw_size(side);
	NOTE(side, "command %d, type %d, whence %d", command, lock.l_type,
	     lock.l_whence);
	if (fcntl(fd, command, &lock))
		return -errno;
	sprintf(side->out, "%jd+%jd", (intmax_t)lock.l_start,
		(intmax_t)lock.l_len);
	return lock.l_type;
}

/* Splicing out: the pipe is emptied before the file can change. */
static void drain(struct side *side)
{
	if (read(side->pipe[0], side->out, SPAN_MAX) < 0 && errno != EAGAIN)
		abort();
}

static int64_t splice_with_pipe(struct side *side, bool writing)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);
	loff_t at = draw_offset(side), *where = draw(side, 2) ? &at : NULL;
	int64_t ret;

	NOTE(side, "%zu bytes at %jd", len, where ? (intmax_t)at : -1);
	if (writing) {
		MUST(write(side->pipe[1], draw_bytes(side), len));
		ret = sys(splice(side->pipe[0], NULL, fd, where, len, 0));
	} else {
		ret = sys(splice(fd, where, side->pipe[1], NULL, len, 0));
	}
	drain(side);
	/* The new offset counts too. */
	return ret < 0 ? ret : ret + (at << 32);
}

static int64_t op_splice_in(struct side *side)
{
	return splice_with_pipe(side, true);
}

static int64_t op_splice_out(struct side *side)
{
	return splice_with_pipe(side, false);
}

static int64_t op_sendfile_in(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);

	NOTE(side, "%zu bytes", len);
	MUST(pwrite(side->other, draw_bytes(side), len, 0));
	return sys(sendfile(fd, side->other, &(off_t){ 0 }, len));
}

static int64_t op_sendfile_out(struct side *side)
{
	int fd = draw_file(side);
	size_t len = draw_size(side);
	off_t at = draw_offset(side), *where = draw(side, 2) ? &at : NULL;
	int64_t ret;

	NOTE(side, "%zu bytes at %jd", len, where ? (intmax_t)at : -1);
	MUST(lseek(side->other, 0, SEEK_SET));
	ret = sys(sendfile(side->other, fd, where, len));
	if (ret > 0)
		MUST(pread(side->other, side->out, ret, 0));
	return ret;
}

const struct operation file_operations[] = {
	{ "read", op_read, 6 },
	{ "write", op_write, 6 },
	{ "pread", op_pread, 4 },
	{ "pwrite", op_pwrite, 6 },
	{ "preadv2", op_preadv2, 4 },
	{ "pwritev2", op_pwritev2, 4 },
	{ "read_into_a_hole", op_read_into_a_hole, 2 },
	{ "write_from_a_hole", op_write_from_a_hole, 1 },
	{ "lseek", op_lseek, 6 },
	{ "ftruncate", op_ftruncate, 4 },
	{ "truncate", op_truncate, 1 },
	{ "open", op_open, 4 },
	{ "dup", op_dup, 1 },
	{ "status_flags", op_status_flags, 2 },
	{ "fstat", op_fstat, 1 },
	{ "fionread", op_fionread, 1 },
	{ "isatty", op_isatty, 1 },
	{ "poll", op_poll, 1 },
	{ "sync", op_sync, 1 },
	{ "fadvise", op_fadvise, 1 },
	{ "readahead", op_readahead, 1 },
	{ "flock", op_flock, 2 },
	{ "record_lock", op_record_lock, 3 },
	{ "splice_in", op_splice_in, 3 },
	{ "splice_out", op_splice_out, 3 },
	{ "sendfile_in", op_sendfile_in, 2 },
	{ "sendfile_out", op_sendfile_out, 2 },
	{},
};

// SPDX-License-Identifier: GPL-2.0-only
/* The file operations and mappings of slices and strings. */
#include <limits.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "scaling.h"

LINEAR(write_once, BULK)
{
	char *src = memory(n);

	start();
	EXPECT(write(dev, src, n) == n);
}

LINEAR(write_lines, 500)
{
	start();
	for (size_t i = 0; i < n; i++)
		EXPECT(dprintf(dev, "%99zu\n", i) == 100);
}

LINEAR(write_past_a_gap, BULK)
{
	start();
	EXPECT(pwrite(dev, "x", 1, n) == 1);
}

LINEAR(read_once, BULK)
{
	int fd = MUST(bs_make(dev, n, n));
	char *dst = memory(n);

	start();
	EXPECT(read(fd, dst, n) == n);
}

LINEAR(read_pages, BULK)
{
	int fd = MUST(bs_make(dev, n, n));
	char *dst = memory(PAGE);

	start();
	for (size_t at = 0; at < n; at += PAGE)
		EXPECT(read(fd, dst, PAGE) == PAGE);
}

/* Enough bytes for each call to work in many chunks. */
static void transfer_segments(size_t n, size_t len,
			      ssize_t (*call)(int, const struct iovec *, int))
{
	int fd = MUST(bs_make(dev, n * len, n * len));
	struct iovec segments[n];
	char *bytes = memory(len);

	for (size_t i = 0; i < n; i++)
		segments[i] = (struct iovec){ bytes, len };
	start();
	EXPECT(call(fd, segments, n) == n * len);
}

LINEAR(writev_short_segments, IOV_MAX / 10)
{
	transfer_segments(n, 100, writev);
}

LINEAR(writev_long_segments, IOV_MAX / 10)
{
	transfer_segments(n, 5000, writev);
}

LINEAR(readv_segments, IOV_MAX / 10)
{
	transfer_segments(n, 5000, readv);
}

/* A registered buffer reaches the module as a list of its pages. */
static void transfer_fixed(int fd, __u8 opcode, size_t n)
{
	struct io_uring_params params = {};
	struct iovec buffer = { memory(n), n };
	int uring = SYS(syscall(SYS_io_uring_setup, 1, &params));
	char *rings = map_shared(uring, IORING_OFF_SQ_RING, PAGE, PROT_RW);
	void *sqe = map_shared(uring, IORING_OFF_SQES, PAGE, PROT_RW);

	EXPECT(rings && sqe);
	SYS(syscall(SYS_io_uring_register, uring, IORING_REGISTER_BUFFERS,
		    &buffer, 1));
	*(struct io_uring_sqe *)sqe = (struct io_uring_sqe){
		.opcode = opcode,
		.fd = fd,
		.addr = (uintptr_t)buffer.iov_base,
		.len = n,
	};
	*(__u32 *)(rings + params.sq_off.tail) = 1;
	start();
	SYS(syscall(SYS_io_uring_enter, uring, 1, 1, IORING_ENTER_GETEVENTS,
		    NULL, 0));
	EXPECT(((struct io_uring_cqe *)(rings + params.cq_off.cqes))->res == n);
}

LINEAR(uring_write_fixed, 2 * BULK)
{
	transfer_fixed(MUST(bs_make(dev, n, n)), IORING_OP_WRITE_FIXED, n);
}

LINEAR(uring_write_fixed_growing, 2 * BULK)
{
	transfer_fixed(MUST(bs_make(dev, 0, 0)), IORING_OP_WRITE_FIXED, n);
}

LINEAR(uring_read_fixed, 2 * BULK)
{
	transfer_fixed(MUST(bs_make(dev, n, n)), IORING_OP_READ_FIXED, n);
}

static void splice_through_pipe(int from, size_t n)
{
	int to = MUST(bs_make(dev, 0, 0)), ends[2];

	SYS(pipe(ends));
	start();
	while (n) {
		ssize_t got = SYS(splice(from, NULL, ends[1], NULL, n, 0));

		EXPECT(got && splice(ends[0], NULL, to, NULL, got, 0) == got);
		n -= got;
	}
}

LINEAR(splice_slice, BULK / 2)
{
	splice_through_pipe(new_slice(n), n);
}

LINEAR(splice_string, BULK / 2)
{
	splice_through_pipe(new_frozen(n), n);
}

LINEAR(sendfile, BULK / 2)
{
	int from = new_frozen(n), to = MUST(bs_make(dev, 0, 0));

	start();
	EXPECT(sendfile(to, from, NULL, n) == n);
}

LINEAR(truncate_by_pages, BULK)
{
	int fd = MUST(bs_make(dev, 0, 0));

	start();
	for (size_t len = 0; len < n; len += PAGE)
		SYS(ftruncate(fd, len));
	for (size_t len = n; len; len -= PAGE)
		SYS(ftruncate(fd, len));
}

FLAT(seek_stat_poll_reopen, BULK)
{
	struct pollfd polled = { MUST(bs_make(dev, n, n)), POLLIN };
	char path[32], info_path[32], info[512];
	struct stat file;

	sprintf(path, "/dev/fd/%d", polled.fd);
	sprintf(info_path, "/proc/self/fdinfo/%d", polled.fd);
	start();
	for (int i = 0; i < 50; i++) {
		EXPECT(lseek(polled.fd, 0, SEEK_HOLE) == n);
		SYS(fstat(polled.fd, &file));
		EXPECT(poll(&polled, 1, 0) == 1);
		close(SYS(open(path, O_RDWR)));
		MUST(read_text(info_path, info, sizeof(info)));
	}
}

static void touch_pages(size_t n, int flags)
{
	int fd = MUST(bs_make(dev, n, n));
	volatile char *bytes;

	start();
	bytes = must_map(fd, n, PROT_RW, flags);
	for (size_t at = 0; at < n; at += PAGE)
		bytes[at] = 1;
	SYS(munmap((void *)bytes, n));
}

/* A huge page costs so little that there must be many. */
LINEAR(map_huge_pages, 8 * BULK)
{
	touch_pages(n, MAP_SHARED);
}

LINEAR(map_small_pages, BULK)
{
	SYS(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	touch_pages(n, MAP_SHARED);
}

LINEAR(map_privately, BULK / 4)
{
	touch_pages(n, MAP_PRIVATE);
}

LINEAR(map_many_times, 100)
{
	int fd = new_slice(PAGE);
	char *maps[n];

	start();
	for (size_t i = 0; i < n; i++) {
		maps[i] = map_shared(fd, 0, PAGE, PROT_READ);
		EXPECT(maps[i] && *maps[i]);
	}
	for (size_t i = 0; i < n; i++)
		SYS(munmap(maps[i], PAGE));
}

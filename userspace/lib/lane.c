// SPDX-License-Identifier: MIT
/* Sending with no system call. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel.h"
#include "deadline.h"
#include "device.h"
#include "error.h"
#include "lane.h"

/* Past this, a second copy costs more than a system call. */
#define LANE_LEN_MAX ((size_t)16 * 1024)

/* The same for checking text that is not ASCII, which the module does much faster. */
#define CHECK_LEN_MAX 256

/* A thread that finds the lock held this often makes a system call instead. */
#define LOCK_TRIES 1000

static void unmap(struct lane *lane)
{
	if (lane->ring)
		munmap(lane->ring, 2 * lane->capacity);
	if (lane->cursor)
		munmap(lane->cursor, sizeof(*lane->cursor));
	if (lane->capacity)
		close(lane->fd);
	lane->ring = NULL;
	lane->cursor = NULL;
	lane->capacity = 0;
}

void bslice__lane_close(struct lane *lane)
{
	unmap(lane);
	if (lane->writer)
		munmap(lane->writer, sizeof(*lane->writer));
}

static void *map(size_t len, int flags, int fd, off_t offset)
{
	void *start = mmap(NULL, len, PROT_READ | PROT_WRITE, flags, fd,
			   offset);

	return start == MAP_FAILED ? NULL : start;
}

static int make_writer(struct lane *lane)
{
	struct lane_writer *writer = map(sizeof(*writer),
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int err;

	if (!writer)
		return os_error();
	err = (int)os_result(madvise(writer, sizeof(*writer), MADV_WIPEONFORK));
	if (err)
		munmap(writer, sizeof(*writer));
	else
		__atomic_store_n(&lane->writer, writer, __ATOMIC_RELEASE);
	return err;
}

int bslice__lane_open(struct lane *lane, int sender_fd, size_t capacity)
{
	struct bslice_make_lane_args args = { .size = sizeof(args),
					      .capacity = capacity };
	struct bslice_channel_info_args info;
	int ret;

	if (lane_takes(lane, 0))
		return 0;
	ret = bslice_channel_query(sender_fd, &info);
	if (!ret && !lane->writer)
		ret = make_writer(lane);
	if (!ret)
		ret = bslice__ioctl(sender_fd, BSLICE_IOC_MAKE_LANE, &args);
	if (ret == -EFBIG)
		return error_because(
			EFBIG,
			"a lane holds at most 4 MiB, or 256 KiB on a send-only end");
	if (ret == -ENOSPC)
		return error_because(
			ENOSPC,
			"a sender and its copies may have at most 1024 lanes, and a send-only end one, once");
	if (ret == -EPIPE)
		return receiver_is_gone();
	if (ret < 0)
		return ret;

	/* After a fork, the child still has its parent's lane mapped and open. */
	unmap(lane);
	lane->fd = ret;
	lane->sender_fd = sender_fd;
	lane->capacity = args.capacity;
	lane->mask = args.capacity - 1;
	lane->valid_only = info.options & BSLICE_CHANNEL_VALID_ONLY;
	lane->cursor = map(sizeof(*lane->cursor), MAP_SHARED, lane->fd,
			   BSLICE_CURSOR_OFFSET);
	if (lane->cursor)
		lane->ring = map(2 * lane->capacity, MAP_SHARED, lane->fd,
				 BSLICE_RING_OFFSET);
	if (!lane->ring) {
		ret = bslice__handle_error();
		unmap(lane);
		return ret;
	}
	__atomic_store_n(&lane->writer->below,
			 MIN(args.max_len, LANE_LEN_MAX) + 1, __ATOMIC_RELEASE);
	return 0;
}

/*
 * Bad text would break the lane. So text that is invalid, or too long to check quickly,
 * gives false, and is sent by system call for the module to check.
 */
bool bslice__is_surely_valid(const uint8_t *text, size_t len)
{
	uint64_t word;
	uint32_t rune;
	size_t at = 0;

	for (; len - at >= sizeof(word); at += sizeof(word)) {
		memcpy(&word, text + at, sizeof(word));
		if (word & 0x8080808080808080)
			break;
	}
	if (len - at > CHECK_LEN_MAX)
		return false;
	while (at < len) {
		size_t width = text[at] < 0x80 ?
				       1 :
				       bslice_rune_decode(text + at, len - at,
							  &rune);

		if (width == 1 && text[at] >= 0x80)
			return false;
		at += width;
	}
	return true;
}

static int lane_call(struct lane *lane, unsigned long request, void *args)
{
	int err = bslice__ioctl(lane->fd, request, args);

	if (err == -EAGAIN || err == -ETIMEDOUT)
		return error_because(
			-err,
			"the lane is full: the receiver has not taken enough messages");
	if (err == -EPIPE)
		return receiver_is_gone();
	if (err == -EPROTO)
		return error_because(
			EPROTO,
			"something has overwritten the lane, and its messages are lost");
	return err;
}

int bslice__lane_notify(struct lane *lane)
{
	struct bslice_notify_args args = { .size = sizeof(args) };

	return lane_call(lane, BSLICE_IOC_NOTIFY, &args);
}

bool bslice__lane_lock_slowly(struct lane_writer *writer)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++)
		if (!__atomic_load_n(&writer->locked, __ATOMIC_RELAXED) &&
		    !__atomic_exchange_n(&writer->locked, true,
					 __ATOMIC_ACQUIRE))
			return true;
	return false;
}

/* Other threads may take the room first, so *@timeout_ms is counted down here. */
int bslice__lane_wait_and_send(struct lane *lane,
			       const struct bslice_span *parts, size_t count,
			       size_t len, uint64_t tag, int *timeout_ms)
{
	struct deadline deadline = deadline_in(*timeout_ms);
	struct bslice_wait_args args = { .size = sizeof(args),
					 .flags = wait_flags(*timeout_ms),
					 .timeout_ns = wait_ns(*timeout_ms) };
	int ret = *timeout_ms ? fcntl(lane->sender_fd, F_GETFL) : 0;

	if (ret > 0 && ret & O_NONBLOCK)
		args.flags = BSLICE_NOWAIT;
	for (;;) {
		ret = lane_call(lane, BSLICE_IOC_WAIT, &args);
		if (!ret)
			ret = lane_try_send(lane, parts, count, len, tag);
		if (ret)
			*timeout_ms = time_left(&deadline);
		if (ret != -ENOBUFS)
			return ret;
		args.timeout_ns = wait_ns(*timeout_ms);
	}
}

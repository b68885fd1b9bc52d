// SPDX-License-Identifier: GPL-2.0-only
#include "uring.h"

#include <poll.h>
#include <sys/syscall.h>

#define ENTRIES 8

static __u32 *word_at(struct uring *ring, __u32 offset)
{
	return (__u32 *)(ring->queues + offset);
}

struct uring uring_make(void)
{
	struct uring ring = {};
	struct io_uring_params *params = &ring.params;

	ring.fd = MUST(sys(syscall(SYS_io_uring_setup, ENTRIES, params)));
	MUST(params->features & IORING_FEAT_SINGLE_MMAP ? 0 : -EOPNOTSUPP);
	/* The array of submissions comes last. */
	ring.queues_len = params->sq_off.array + ENTRIES * sizeof(__u32);
	ring.queues = map_shared(ring.fd, IORING_OFF_SQ_RING, ring.queues_len,
				 PROT_RW);
	ring.sqes = (void *)map_shared(ring.fd, IORING_OFF_SQES,
				       ENTRIES * sizeof(*ring.sqes), PROT_RW);
	MUST(ring.queues && ring.sqes ? 0 : -errno);
	return ring;
}

void uring_close(struct uring *ring)
{
	MUST(sys(munmap(ring->sqes, ENTRIES * sizeof(*ring->sqes))));
	MUST(sys(munmap(ring->queues, ring->queues_len)));
	MUST(sys(close(ring->fd)));
}

void uring_submit(struct uring *ring, struct io_uring_sqe sqe)
{
	__u32 *tail = word_at(ring, ring->params.sq_off.tail);
	__u32 slot = *tail % ENTRIES;

	ring->sqes[slot] = sqe;
	word_at(ring, ring->params.sq_off.array)[slot] = slot;
	__atomic_store_n(tail, *tail + 1, __ATOMIC_RELEASE);
	MUST(sys(syscall(SYS_io_uring_enter, ring->fd, 1, 0, 0, NULL, 0)));
}

static void transfer(struct uring *ring, __u8 opcode, int fd, const void *buf,
		     size_t len, __u64 offset)
{
	uring_submit(ring, (struct io_uring_sqe){ .opcode = opcode,
						  .fd = fd,
						  .off = offset,
						  .addr = (uintptr_t)buf,
						  .len = len });
}

void uring_read(struct uring *ring, int fd, void *buf, size_t len, __u64 offset)
{
	transfer(ring, IORING_OP_READ, fd, buf, len, offset);
}

void uring_write(struct uring *ring, int fd, const void *buf, size_t len,
		 __u64 offset)
{
	transfer(ring, IORING_OP_WRITE, fd, buf, len, offset);
}

int uring_result(struct uring *ring, int timeout_ms)
{
	const struct io_cqring_offsets *at = &ring->params.cq_off;
	struct io_uring_cqe *cqes = (void *)(ring->queues + at->cqes);
	struct pollfd done = { ring->fd, POLLIN };
	__u32 *head = word_at(ring, at->head);
	int result;

	while (__atomic_load_n(word_at(ring, at->tail), __ATOMIC_ACQUIRE) ==
	       *head) {
		/* The ring's own work interrupts a poll. */
		result = (int)sys(poll(&done, 1, timeout_ms));
		if (result != -EINTR && !MUST(result))
			return -ETIME;
	}
	result = cqes[*head % ring->params.cq_entries].res;
	__atomic_store_n(head, *head + 1, __ATOMIC_RELEASE);
	return result;
}

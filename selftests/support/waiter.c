// SPDX-License-Identifier: GPL-2.0-only
#include "waiter.h"

#include <poll.h>
#include <sys/epoll.h>

void waiter_use(struct waiter *waiter, enum way way, int fd, int events)
{
	struct epoll_event event = { events | (way == BY_EDGE ? EPOLLET : 0) };

	if (way == waiter->way)
		return;
	if (waiter->way == BY_EPOLL || waiter->way == BY_EDGE)
		close(waiter->epoll);
	*waiter = (struct waiter){ way, fd, events, .ring = waiter->ring };
	if (way == BY_EPOLL || way == BY_EDGE) {
		waiter->epoll = MUST(sys(epoll_create1(0)));
		MUST(sys(epoll_ctl(waiter->epoll, EPOLL_CTL_ADD, fd, &event)));
	}
	/* It is kept, since the kernel is slow to free one. */
	if (way == BY_URING && !waiter->ring.queues)
		waiter->ring = uring_make();
}

static int wait_by_uring(struct waiter *waiter, int timeout_ms)
{
	struct io_uring_sqe sqe = { .opcode = IORING_OP_POLL_ADD,
				    .fd = waiter->fd,
				    .poll32_events = waiter->events };
	int ret;

	if (!waiter->submitted)
		uring_submit(&waiter->ring, sqe);
	ret = uring_result(&waiter->ring, timeout_ms);
	waiter->submitted = ret == -ETIME;
	return ret == -ETIME ? 0 : (int)MUST(ret);
}

int waiter_wait(struct waiter *waiter, int timeout_ms)
{
	struct pollfd one = { waiter->fd, (short)waiter->events };
	struct epoll_event event = {};

	MUST(waiter->way == BY_BLOCKING ? -EINVAL : 0);
	if (waiter->way == BY_URING)
		return wait_by_uring(waiter, timeout_ms);
	if (waiter->way == BY_POLL) {
		MUST(sys(poll(&one, 1, timeout_ms)));
		return one.revents;
	}
	MUST(sys(epoll_wait(waiter->epoll, &event, 1, timeout_ms)));
	return (int)event.events;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "edges.h"

int edge_watch(int fd, __u32 events)
{
	struct epoll_event event = { events | EPOLLET };
	int epoll = MUST(sys(epoll_create1(0)));

	MUST(sys(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event)));
	return epoll;
}

__u32 next_edge(int epoll)
{
	struct epoll_event event = {};

	MUST(sys(epoll_wait(epoll, &event, 1, 0)));
	return event.events;
}

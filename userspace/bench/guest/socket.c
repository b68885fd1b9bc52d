// SPDX-License-Identifier: MIT
/* Links that are Unix sockets: of bytes, and of packets. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "traffic.h"

/* The most that a read takes, unless a message is longer. */
#define READ_SIZE (256 * KIB)

struct connection {
	int socks[2]; /* to receive, and to send */
	uint8_t *inbox;
	size_t filled, checked;
};

static void connect_pair(struct link *link, struct connection *c, int type)
{
	int size = (int)link->capacity;

	SYS(socketpair(AF_UNIX, type, 0, c->socks));
	/* The kernel doubles this, to pay for its own bookkeeping. */
	if (setsockopt(c->socks[1], SOL_SOCKET, SO_SNDBUFFORCE, &size,
		       sizeof(size)))
		/* Without privilege, net.core.wmem_max limits it. */
		SYS(setsockopt(c->socks[1], SOL_SOCKET, SO_SNDBUF, &size,
			       sizeof(size)));
}

/*
 * Writers would tear each other's messages, so each has its own connection.
 * Messages are all of one size, which spares the socket any framing.
 */
struct bytes {
	struct connection from[MAX_SENDERS];
	int epoll;
};

static void make_bytes(struct link *link)
{
	struct bytes *bytes = new_state(link, sizeof(*bytes));

	bytes->epoll = SYS(epoll_create1(0));
	for (int i = 0; i < link->senders; i++) {
		struct connection *c = &bytes->from[i];
		struct epoll_event event = { EPOLLIN, { c } };

		connect_pair(link, c, SOCK_STREAM);
		/* A line arrives whole, so one buffer serves every connection. */
		c->inbox = i && link->size == LINE ? bytes->from->inbox :
						     map_huge(2 * TEXT_SIZE);
		if (link->senders > 1)
			SYS(epoll_ctl(bytes->epoll, EPOLL_CTL_ADD, c->socks[0],
				      &event));
	}
}

static void send_bytes(struct link *link)
{
	struct bytes *bytes = link->state;
	size_t size = link->batch * link->size;

	for (size_t at = 0; at < size;)
		at += SYS(send(bytes->from[link->sender].socks[1],
			       link->outbox + at, size - at, 0));
}

/* One call takes as many messages as have come, unless others must not wait. */
static int read_connection(struct link *link, struct connection *c)
{
	size_t most = MAX(link->form & QUIET ? 0 : READ_SIZE, link->size);
	ssize_t got;
	int n = 0;

	do
		got = recv(c->socks[0], c->inbox + c->filled, most - c->filled,
			   link->form & POLL ? MSG_DONTWAIT : 0);
	while (got < 0 && errno == EAGAIN);
	c->filled += SYS(got);
	for (; c->filled - c->checked >= link->size; n++) {
		read_message(link, NULL, c->inbox + c->checked);
		c->checked += link->size;
	}
	if (c->checked == c->filled) {
		c->checked = 0;
		c->filled = 0;
	}
	return n;
}

static int receive_bytes(struct link *link)
{
	struct epoll_event events[MAX_SENDERS];
	struct bytes *bytes = link->state;
	int ready, n = 0;

	if (link->senders == 1)
		return read_connection(link, bytes->from);
	ready = SYS(epoll_wait(bytes->epoll, events, MAX_SENDERS, -1));
	for (int i = 0; i < ready; i++)
		n += read_connection(link, events[i].data.ptr);
	return n;
}

const struct transport byte_socket = { make_bytes, NULL, NULL, send_bytes,
				       receive_bytes };

/* Packets stay whole, so the senders share a connection. */
struct packets {
	struct connection shared;
	struct mmsghdr headers[MAX_BATCH];
	struct iovec parts[MAX_BATCH];
};

static void make_packets(struct link *link)
{
	struct packets *packets = new_state(link, sizeof(*packets));

	connect_pair(link, &packets->shared, SOCK_DGRAM);
	packets->shared.inbox = map_huge(2 * TEXT_SIZE);
}

static void point_headers(struct link *link, uint8_t *box)
{
	struct packets *packets = link->state;

	for (int i = 0; i < MAX_BATCH; i++) {
		packets->parts[i].iov_base = box + i * link->size;
		packets->parts[i].iov_len = link->size;
		packets->headers[i].msg_hdr.msg_iov = &packets->parts[i];
		packets->headers[i].msg_hdr.msg_iovlen = 1;
	}
}

static void open_packet_sender(struct link *link)
{
	point_headers(link, link->outbox);
}

static void open_packet_receiver(struct link *link)
{
	struct packets *packets = link->state;

	point_headers(link, packets->shared.inbox);
}

static void send_packets(struct link *link)
{
	struct packets *packets = link->state;
	int sock = packets->shared.socks[1];

	if (link->batch == 1)
		SYS(send(sock, link->outbox, link->size, 0));
	else if (SYS(sendmmsg(sock, packets->headers, link->batch, 0)) !=
		 link->batch)
		errx(1, "a batch was cut short");
}

static int receive_packets(struct link *link)
{
	struct packets *packets = link->state;
	struct connection *c = &packets->shared;
	int n = 1;

	if (link->form & ECHO)
		SYS(recv(c->socks[0], c->inbox, link->size, 0));
	else
		n = SYS(recvmmsg(c->socks[0], packets->headers, MAX_BATCH,
				 MSG_WAITFORONE, NULL));
	for (int i = 0; i < n; i++)
		read_message(link, NULL, c->inbox + i * link->size);
	return n;
}

const struct transport packet_socket = { make_packets, open_packet_sender,
					 open_packet_receiver, send_packets,
					 receive_packets };

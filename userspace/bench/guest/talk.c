// SPDX-License-Identifier: MIT
/* A bslice connection, and a Unix stream socket with a length before each message. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "talk.h"

static unsigned int flags_for(unsigned int form)
{
	return form & NO_MODULE ? BSLICE_CONN_SOCKET_ONLY : 0;
}

static struct end conn_listen(const char *name, unsigned int form)
{
	struct end end = {};

	LIB(bslice_listen(&end.listener, name, 0, flags_for(form)));
	return end;
}

static struct end conn_accept(struct end *listener, unsigned int form)
{
	struct end end = {};

	(void)form;
	LIB(bslice_listener_accept(listener->listener, &end.conn,
				   BSLICE_FOREVER));
	return end;
}

static struct end conn_connect(const char *name, unsigned int form)
{
	struct end end = {};

	LIB(bslice_connect(&end.conn, name, 0, flags_for(form),
			   BSLICE_FOREVER));
	return end;
}

static int conn_fd(struct end *end)
{
	return LIB(bslice_conn_fd(end->conn, POLLIN));
}

static void conn_send(struct end *end, const uint8_t *bytes, size_t len)
{
	LIB(bslice_conn_send(end->conn, bslice_span_mem(bytes, len), 0,
			     BSLICE_FOREVER));
}

/* A scan has touched the socket's pages, so these are touched too. */
static struct received conn_receive(struct end *end)
{
	struct bslice_message msg;
	struct received got;
	int err = bslice_conn_recv(end->conn, &msg, BSLICE_FOREVER);

	if (err == -EPIPE)
		return (struct received){};
	LIB(err);
	for (size_t at = 0; at < msg.len; at += PAGE)
		if (!msg.ptr[at])
			errx(1, "a message has a hole");
	got = (struct received){ msg.len, msg.facts };
	bslice_conn_release(end->conn, &msg);
	return got;
}

static void conn_close(struct end *end)
{
	bslice_conn_free(end->conn);
}

const struct talk by_connection = { conn_listen, conn_accept, conn_connect,
				    conn_fd,	 conn_send,   conn_receive,
				    conn_close };

/* The most that a read takes beyond the message in hand. */
#define READ_AHEAD (256 * KIB)

/* A process reads one message to its end before the next, so one buffer serves all. */
static uint8_t *inbox;

static int at_name(const char *name, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t len = offsetof(struct sockaddr_un, sun_path) + strlen(name);
	int sock = SYS(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));

	memcpy(address.sun_path + 1, name + 1, strlen(name) - 1);
	SYS(listening ? bind(sock, (void *)&address, len) :
			connect(sock, (void *)&address, len));
	return sock;
}

static struct end opened(int sock, unsigned int form)
{
	int size = MIB;

	if (!inbox)
		inbox = map_huge(2 * TEXT_SIZE);
	/* Without privilege, net.core.wmem_max limits it. */
	if (form & BIG_BUFFER &&
	    setsockopt(sock, SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)))
		SYS(setsockopt(sock, SOL_SOCKET, SO_SNDBUF, &size,
			       sizeof(size)));
	return (struct end){ .sock = sock };
}

static struct end socket_listen(const char *name, unsigned int form)
{
	int sock = at_name(name, true);

	(void)form;
	SYS(listen(sock, SOMAXCONN));
	return (struct end){ .sock = sock };
}

static struct end socket_accept(struct end *listener, unsigned int form)
{
	return opened(SYS(accept4(listener->sock, NULL, NULL, SOCK_CLOEXEC)),
		      form);
}

static struct end socket_connect(const char *name, unsigned int form)
{
	return opened(at_name(name, false), form);
}

static int socket_fd(struct end *end)
{
	return end->sock;
}

static void socket_send(struct end *end, const uint8_t *bytes, size_t len)
{
	uint32_t header = len;
	struct iovec parts[] = { { &header, sizeof(header) },
				 { (void *)bytes, len } };
	struct msghdr msg = { .msg_iov = parts, .msg_iovlen = 2 };
	uint8_t joined[2048];
	ssize_t sent;

	/* For a short message, a copy costs less than sendmsg(2)'s list. */
	if (sizeof(header) + len <= sizeof(joined)) {
		memcpy(mempcpy(joined, &header, sizeof(header)), bytes, len);
		sent = SYS(send(end->sock, joined, sizeof(header) + len, 0));
	} else {
		sent = SYS(sendmsg(end->sock, &msg, 0));
	}
	if ((size_t)sent != sizeof(header) + len)
		errx(1, "a send was cut short");
}

/* Returns false at end of file. */
static bool read_at_least(struct end *end, size_t need)
{
	while (end->filled - end->used < need) {
		ssize_t got;

		if (end->used == end->filled || end->used > READ_AHEAD) {
			end->filled -= end->used;
			memmove(inbox, inbox + end->used, end->filled);
			end->used = 0;
		}
		got = SYS(recv(end->sock, inbox + end->filled,
			       end->used + need + READ_AHEAD - end->filled, 0));
		if (!got)
			return false;
		end->filled += got;
	}
	return true;
}

static struct received socket_receive(struct end *end)
{
	uint32_t len;

	if (!read_at_least(end, sizeof(len)))
		return (struct received){};
	memcpy(&len, inbox + end->used, sizeof(len));
	if (len > TEXT_SIZE || !read_at_least(end, sizeof(len) + len))
		errx(1, "a message is torn");
	end->used += sizeof(len) + len;
	return (struct received){ len, scan_text(NULL, inbox + end->used - len,
						 len) };
}

static void socket_close(struct end *end)
{
	close(end->sock);
}

const struct talk by_socket = { socket_listen, socket_accept, socket_connect,
				socket_fd,     socket_send,   socket_receive,
				socket_close };

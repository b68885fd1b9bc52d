// SPDX-License-Identifier: MIT
/* Writing frames to a connection's socket. The caller holds out.lock. */
#include <stdlib.h>
#include <sys/socket.h>

#include "conn.h"
#include "socket.h"

#define FULL "the connection is full: the peer has not received enough messages"

/* The greeting, the header, the bytes and their padding. */
#define PARTS 4

/* Up to here, joining the parts costs less than the kernel's handling of each. */
#define GATHER_MAX 2048

struct writing {
	struct iovec parts[PARTS];
	size_t left;
	int fd; /* goes with the first byte */
};

static void use_up(struct writing *writing, size_t sent)
{
	writing->left -= sent;
	writing->fd = NO_FD;
	for (struct iovec *part = writing->parts; sent; part++) {
		size_t len = MIN(sent, part->iov_len);

		part->iov_base = (uint8_t *)part->iov_base + len;
		part->iov_len -= len;
		sent -= len;
	}
}

static void gather(uint8_t *to, const struct writing *writing)
{
	for (int i = 0; i < PARTS; i++)
		if (writing->parts[i].iov_len)
			to = mempcpy(to, writing->parts[i].iov_base,
				     writing->parts[i].iov_len);
}

static ssize_t write_some(int sock, struct writing *writing, int flags)
{
	uint8_t bytes[GATHER_MAX];

	if (writing->left > sizeof(bytes) || writing->fd >= 0)
		return bslice__send_fds(sock, writing->parts, PARTS,
					&writing->fd, writing->fd >= 0, flags);
	gather(bytes, writing);
	return os_result(
		send(sock, bytes, writing->left, flags | MSG_NOSIGNAL));
}

static int write_all(struct bslice_conn *conn, struct writing *writing,
		     const struct deadline *deadline)
{
	struct pollfd room = { .fd = conn->sock, .events = POLLOUT };
	int flags = is_forever(deadline) ? 0 : MSG_DONTWAIT;

	for (;;) {
		ssize_t ret = write_some(conn->sock, writing, flags);

		if (ret == -EPIPE || ret == -ECONNRESET)
			return conn->error ? conn_error(conn) : peer_is_gone();
		if (ret == (ssize_t)writing->left) {
			writing->left = 0;
			return 0;
		}
		if (ret >= 0)
			use_up(writing, ret);
		else if (ret != -EAGAIN)
			return (int)ret;
		ret = poll_until(&room, 1, deadline, FULL);
		if (ret)
			return (int)ret;
	}
}

/* Returns 0 once the socket has all of the last frame. */
int bslice__conn_write_rest(struct bslice_conn *conn,
			    const struct deadline *deadline)
{
	struct conn_output *out = &conn->out;
	struct writing writing = { .fd = NO_FD };
	int err;

	if (!out->rest)
		return 0;
	writing.left = out->rest_len - out->rest_sent;
	writing.parts[0] = (struct iovec){ out->rest + out->rest_sent,
					   writing.left };
	err = write_all(conn, &writing, deadline);
	out->rest_sent = out->rest_len - writing.left;
	if (!err) {
		free(out->rest);
		out->rest = NULL;
	}
	return err;
}

static int keep_rest(struct bslice_conn *conn, const struct writing *writing)
{
	struct conn_output *out = &conn->out;
	uint8_t *to = malloc(writing->left);

	if (!to)
		return -ENOMEM;
	out->rest = to;
	out->rest_len = writing->left;
	out->rest_sent = 0;
	gather(to, writing);
	out->stuck = true;
	return 0;
}

/*
 * Writes all of a frame or none of it, but may leave its end to bslice__conn_write_rest(),
 * which must have succeeded. Only a message has @bytes, and with no @frame this only greets.
 */
int bslice__conn_write(struct bslice_conn *conn, const struct frame *frame,
		       const void *bytes, int fd,
		       const struct deadline *deadline)
{
	static const uint8_t zeros[sizeof(*frame)];
	struct hello hello = { HELLO_MAGIC, HELLO_VERSION, conn->max_len };
	size_t len = bytes ? frame_len(frame) : 0, total = 0;
	struct writing writing = {
		.parts = { { &hello, conn->out.greeted ? 0 : sizeof(hello) },
			   { (void *)frame, frame ? sizeof(*frame) : 0 },
			   { (void *)bytes, len },
			   { (void *)zeros, bytes ? frame_padding(len) : 0 } },
		.fd = fd,
	};
	int err;

	for (int i = 0; i < PARTS; i++)
		total += writing.parts[i].iov_len;
	writing.left = total;
	do
		err = write_all(conn, &writing, deadline);
	while (err == -EINTR && is_forever(deadline) && writing.left < total);
	if (writing.left == total)
		return err;
	conn->out.greeted = true;
	if (is_wait(err))
		err = keep_rest(conn, &writing);
	if (!err || err == -EPIPE)
		return err;
	return bslice__conn_fail(
		conn, -err,
		"a send failed in the middle of a message, which ended the connection");
}

// SPDX-License-Identifier: MIT
/* Sending and receiving headers and descriptors over Unix sockets. */
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "buf.h"
#include "error.h"
#include "socket.h"

/* New in Linux 6.5. */
#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

/*
 * Room for the 253 descriptors that a peer can send, and for whatever the
 * socket's options add, so that MSG_CTRUNC means that a descriptor was dropped.
 */
#define CONTROL_SIZE 2048

static int too_big(void)
{
	return error_because(
		E2BIG,
		"a message on a socket takes at most 2048 bytes of header and 64 buffers");
}

static void close_fds(const int *fds, size_t count)
{
	while (count--)
		close(fds[count]);
}

/* Returns the number of bytes sent. The descriptors go with the first. */
ssize_t bslice__send_fds(int sock, struct iovec *parts, size_t part_count,
			 const int *fds, size_t count, int flags)
{
	_Alignas(struct cmsghdr) char
		control[CMSG_SPACE(BSLICE_SOCKET_BUFS_MAX * sizeof(*fds))];
	struct msghdr msg = { .msg_iov = parts, .msg_iovlen = part_count };
	struct cmsghdr *cmsg;

	if (count) {
		msg.msg_control = control;
		msg.msg_controllen = CMSG_SPACE(count * sizeof(*fds));
		cmsg = memset(control, 0, msg.msg_controllen);
		cmsg->cmsg_level = SOL_SOCKET;
		cmsg->cmsg_type = SCM_RIGHTS;
		cmsg->cmsg_len = CMSG_LEN(count * sizeof(*fds));
		memcpy(CMSG_DATA(cmsg), fds, count * sizeof(*fds));
	}
	return os_result(sendmsg(sock, &msg, flags | MSG_NOSIGNAL));
}

/* A stream carries descriptors only with data, so no header means a zero byte. */
static int send_fds(int sock, const void *header, size_t header_len,
		    const int *fds, size_t count)
{
	struct iovec iov = { header_len ? (void *)header : "",
			     header_len ? header_len : 1 };
	ssize_t ret = bslice__send_fds(sock, &iov, 1, fds, count, 0);

	return ret < 0 ? (int)ret : 0;
}

/* Keeps up to @room of the descriptors sent, and returns how many came. */
static size_t take_fds(struct msghdr *msg, int *fds, size_t room)
{
	struct cmsghdr *cmsg;
	size_t count = 0;
	int fd;

	for (cmsg = CMSG_FIRSTHDR(msg); cmsg; cmsg = CMSG_NXTHDR(msg, cmsg)) {
		bool sent = cmsg->cmsg_type == SCM_RIGHTS;

		if (cmsg->cmsg_level != SOL_SOCKET ||
		    (!sent && cmsg->cmsg_type != SCM_PIDFD))
			continue;
		for (size_t at = 0; CMSG_LEN(at + sizeof(fd)) <= cmsg->cmsg_len;
		     at += sizeof(fd)) {
			memcpy(&fd, CMSG_DATA(cmsg) + at, sizeof(fd));
			if (sent && count < room)
				fds[count] = fd;
			else
				close(fd);
			count += sent;
		}
	}
	return count;
}

/*
 * Receives up to *@len bytes and @room descriptors. Sets *@len to what recvmsg(2)
 * returned, and returns the number of descriptors. On failure none is left open.
 */
int bslice__recv_fds(int sock, void *data, size_t *len, int *fds, size_t room,
		     int flags)
{
	_Alignas(struct cmsghdr) char control[CONTROL_SIZE];
	struct iovec iov = { data, *len };
	struct msghdr msg = { .msg_iov = &iov,
			      .msg_iovlen = 1,
			      .msg_control = control,
			      .msg_controllen = sizeof(control) };
	ssize_t got = recvmsg(sock, &msg, flags | MSG_CMSG_CLOEXEC);
	size_t count;

	if (got < 0)
		return os_error();
	*len = got;
	count = take_fds(&msg, fds, room);
	if (count > room) {
		close_fds(fds, room);
		return error_because(
			EBADMSG,
			"the message carried more descriptors than the receiver accepts");
	}
	if (msg.msg_flags & MSG_CTRUNC) {
		close_fds(fds, count);
		return own_error(EMFILE);
	}
	return got || count ? (int)count : own_error(EPIPE);
}

static bool is_stream(int sock)
{
	socklen_t size = sizeof(int);
	int type;

	return !getsockopt(sock, SOL_SOCKET, SO_TYPE, &type, &size) &&
	       type == SOCK_STREAM;
}

/*
 * As bslice__recv_fds(), but a message with more than *@len bytes is used up and
 * refused with EMSGSIZE. With *@len 0 it may have one byte, which is dropped.
 *
 * A stream has no message boundaries, except that a read stops at the end of
 * the bytes that were sent with descriptors. A peek therefore finds that end.
 */
static int recv_message(int sock, void *header, size_t *len, int *fds,
			size_t room)
{
	uint8_t peeked[BSLICE_SOCKET_HEADER_MAX + 1];
	struct iovec iov = { peeked, sizeof(peeked) };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };
	ssize_t waiting = recvmsg(sock, &msg, MSG_PEEK);
	size_t max = *len ? *len : 1, got = max;
	bool had_fds, has_rest;
	int count;

	if (waiting < 0)
		return os_error();
	count = bslice__recv_fds(sock, *len ? header : peeked, &got, fds, room,
				 MSG_TRUNC);
	had_fds = count > 0 || count == -EBADMSG || count == -EMFILE;
	/*
	 * If the sender had no header, any bytes after its zero byte are left for the
	 * caller.
	 */
	has_rest = had_fds && got == max && (size_t)waiting > max &&
		   (*len || peeked[0]) && is_stream(sock);
	/* The rest must not pass for the start of the next message. */
	if (has_rest)
		recv(sock, peeked, waiting - max, MSG_DONTWAIT);
	if (count < 0)
		return count;
	if (got <= max && !has_rest) {
		*len = MIN(*len, got);
		return count;
	}
	close_fds(fds, count);
	return error_because(
		EMSGSIZE,
		*len ? "the message's header is longer than the receiver accepts" :
		       "the message carried data as well: receive that with bslice_socket_recv()");
}

int bslice_fd_recv(int sock, void *header, size_t header_len)
{
	size_t len = header_len;
	int fd = -1, count;

	if (len > BSLICE_SOCKET_HEADER_MAX)
		return too_big();
	count = recv_message(sock, header, &len, &fd, 1);
	if (count == 1 && len == header_len)
		return fd;
	if (count < 0 && count != -EBADMSG)
		return count;
	close_fds(&fd, count == 1);
	return error_because(
		EBADMSG,
		count == 1 ?
			"the message's header is too short" :
			"the message did not carry exactly one descriptor");
}

int bslice_fd_send(int sock, const void *header, size_t header_len, int fd)
{
	if (header_len > BSLICE_SOCKET_HEADER_MAX)
		return too_big();
	return send_fds(sock, header, header_len, &fd, 1);
}

int bslice_buf_send(struct bslice_buf *buf, int sock, unsigned int rights,
		    unsigned int flags)
{
	struct bslice_outgoing part = { buf, rights, flags };

	return bslice_socket_send(sock, NULL, 0, &part, 1);
}

int bslice_buf_recv(struct bslice_buf *dst, int sock, unsigned int type,
		    size_t max_len)
{
	int fd = bslice_fd_recv(sock, NULL, 0), err;

	if (fd < 0)
		return fd;
	err = bslice_buf_from_fd(dst, fd, type, max_len);
	close(fd);
	return err;
}

int bslice_socket_send(int sock, const void *header, size_t header_len,
		       const struct bslice_outgoing *parts, size_t count)
{
	int fds[BSLICE_SOCKET_BUFS_MAX] = {}, err;

	if (header_len > BSLICE_SOCKET_HEADER_MAX ||
	    count > BSLICE_SOCKET_BUFS_MAX)
		return too_big();
	for (size_t i = 0; i < count; i++) {
		fds[i] = bslice_buf_share(parts[i].buf, parts[i].rights,
					  parts[i].flags);
		if (fds[i] < 0) {
			close_fds(fds, i);
			return fds[i];
		}
	}
	err = send_fds(sock, header, header_len, fds, count);
	close_fds(fds, count);
	return err;
}

/* Closes @fds, and assigns to every part or to none. */
static int accept_parts(const struct bslice_incoming *parts, const int *fds,
			size_t count)
{
	struct bslice_buf bufs[BSLICE_SOCKET_BUFS_MAX];
	int err = 0;

	for (size_t i = 0; i < count; i++) {
		bufs[i] = (struct bslice_buf){};
		if (!err)
			err = bslice_buf_from_fd(&bufs[i], fds[i],
						 parts[i].type,
						 parts[i].max_len);
		close(fds[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (err)
			bslice_buf_close(&bufs[i]);
		else
			buf_move(parts[i].dst, &bufs[i]);
	}
	return err;
}

int bslice_socket_recv(int sock, void *header, size_t *header_len,
		       const struct bslice_incoming *parts, size_t count)
{
	size_t len = header_len ? *header_len : 0;
	int fds[BSLICE_SOCKET_BUFS_MAX] = {}, got, err;

	if (count > BSLICE_SOCKET_BUFS_MAX)
		return too_big();
	len = MIN(len, BSLICE_SOCKET_HEADER_MAX);
	got = recv_message(sock, header, &len, fds, count);
	if (got < 0)
		return got;
	err = accept_parts(parts, fds, got);
	if (err)
		return err;
	if (header_len)
		*header_len = len;
	return got;
}

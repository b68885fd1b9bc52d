// SPDX-License-Identifier: MIT
/* Sending and receiving buffers over Unix sockets. */
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

/* New in Linux 6.5. */
#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

struct message {
	struct msghdr header;
	struct iovec iov;
	char byte;
	/*
	 * Room for the 253 descriptors that a peer can send, and for whatever
	 * the socket's options add, so that MSG_CTRUNC means a dropped one.
	 */
	_Alignas(struct cmsghdr) char control[2048];
};

static void message_init(struct message *msg, size_t control_len)
{
	msg->byte = 0;
	msg->iov = (struct iovec){ .iov_base = &msg->byte, .iov_len = 1 };
	msg->header = (struct msghdr){ .msg_iov = &msg->iov,
				       .msg_iovlen = 1,
				       .msg_control = msg->control,
				       .msg_controllen = control_len };
}

int bslice_buf_send(struct bslice_buf *buf, int sock, unsigned int rights,
		    unsigned int flags)
{
	int fd = bslice_buf_share(buf, rights, flags), err;
	struct cmsghdr *cmsg;
	struct message msg;

	if (fd < 0)
		return fd;
	message_init(&msg, CMSG_SPACE(sizeof(fd)));
	cmsg = memset(msg.control, 0, CMSG_SPACE(sizeof(fd)));
	cmsg->cmsg_level = SOL_SOCKET;
	cmsg->cmsg_type = SCM_RIGHTS;
	cmsg->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(cmsg), &fd, sizeof(fd));
	err = sendmsg(sock, &msg.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
	close(fd);
	return err;
}

/* Keeps the first descriptor sent, closes the rest, and says how many came. */
static size_t take_fds(struct msghdr *header, int *first)
{
	struct cmsghdr *cmsg;
	size_t count = 0;
	int fd;

	for (cmsg = CMSG_FIRSTHDR(header); cmsg;
	     cmsg = CMSG_NXTHDR(header, cmsg)) {
		bool sent = cmsg->cmsg_type == SCM_RIGHTS;

		if (cmsg->cmsg_level != SOL_SOCKET ||
		    (!sent && cmsg->cmsg_type != SCM_PIDFD))
			continue;
		for (size_t at = 0; CMSG_LEN(at + sizeof(fd)) <= cmsg->cmsg_len;
		     at += sizeof(fd)) {
			memcpy(&fd, CMSG_DATA(cmsg) + at, sizeof(fd));
			if (sent && !count++)
				*first = fd;
			else
				close(fd);
		}
	}
	return count;
}

int bslice_buf_recv(struct bslice_buf *dst, int sock, unsigned int type,
		    size_t max_len)
{
	struct message msg;
	int fd = -1, err;
	size_t count;
	ssize_t got;

	message_init(&msg, sizeof(msg.control));
	got = recvmsg(sock, &msg.header, MSG_CMSG_CLOEXEC);
	if (got < 0)
		return -errno;
	count = take_fds(&msg.header, &fd);
	if (count < 2 && (msg.header.msg_flags & MSG_CTRUNC))
		err = -EMFILE;
	else if (count != 1)
		err = got || count ? -EBADMSG : -EPIPE;
	else
		err = bslice_buf_from_fd(dst, fd, type, max_len);
	if (count)
		close(fd);
	return err;
}

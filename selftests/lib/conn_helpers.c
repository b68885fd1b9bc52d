// SPDX-License-Identifier: GPL-2.0-only

#include "conn_helpers.h"

int send_bytes(struct bslice_conn *conn, const void *bytes, size_t len,
	       uint64_t tag, int timeout_ms)
{
	return bslice_conn_send(conn, bslice_span_mem(bytes, len), tag,
				timeout_ms);
}

int echo(struct bslice_conn *conn)
{
	struct bslice_message msg;
	int err;

	while (!(err = bslice_conn_recv(conn, &msg, BSLICE_FOREVER)) &&
	       !(err = send_bytes(conn, msg.ptr, msg.len, msg.tag,
				  BSLICE_FOREVER)))
		bslice_conn_release(conn, &msg);
	return err != -EPIPE;
}

int64_t next_tag(struct bslice_conn *conn, int timeout_ms)
{
	struct bslice_message msg;
	int err = bslice_conn_recv(conn, &msg, timeout_ms);

	bslice_conn_release(conn, &msg);
	return err ? err : (int64_t)msg.tag;
}

bool is_ready(struct bslice_conn *conn, int events, int timeout_ms)
{
	return poll_events(MUST(bslice_conn_fd(conn, events)), timeout_ms) ==
	       POLLIN;
}

void make_pair(struct bslice_conn *ends[2], unsigned int first_flags,
	       unsigned int second_flags)
{
	int socks[2];

	MUST(sys(socketpair(AF_UNIX, SOCK_STREAM, 0, socks)));
	MUST(bslice_conn_from_fd(&ends[0], socks[0], 0, first_flags));
	MUST(bslice_conn_from_fd(&ends[1], socks[1], 0, second_flags));
	close(socks[0]);
	close(socks[1]);
}

int move_pair(struct bslice_conn *ends[2])
{
	bslice_conn_move(ends[0], 0);
	bslice_conn_move(ends[1], 0);
	return bslice_conn_move(ends[0], 0);
}

void free_pair(struct bslice_conn *ends[2])
{
	bslice_conn_free(ends[0]);
	bslice_conn_free(ends[1]);
}

int recv_flushing(struct bslice_conn *from, struct bslice_conn *to,
		  struct bslice_message *msg)
{
	int left, err;

	do {
		left = bslice_conn_flush(from, 0);
		err = bslice_conn_recv(to, msg, 0);
	} while (err == -EAGAIN && left == -EAGAIN);
	return err;
}

bool talks_both_ways(struct bslice_conn *ends[2])
{
	for (int i = 0; i < 4; i++)
		if (send_bytes(ends[i % 2], "hi", 2, i, 0) ||
		    next_tag(ends[!(i % 2)], 0) != i)
			return false;
	return true;
}

struct bslice_listener *listen_here(char name[NAME_SIZE], size_t max_len)
{
	struct bslice_listener *listener;

	snprintf(name, NAME_SIZE, "@lib_conn.%d", getpid());
	MUST(bslice_listen(&listener, name, max_len, 0));
	return listener;
}

struct bslice_conn *accept_raw(int *raw)
{
	char name[NAME_SIZE];
	struct bslice_listener *listener = listen_here(name, 0);
	struct sockaddr_storage address;
	socklen_t len = sizeof(address);
	struct bslice_conn *conn;

	MUST(sys(getsockname(bslice_listener_fd(listener), (void *)&address,
			     &len)));
	*raw = MUST(sys(socket(AF_UNIX, SOCK_STREAM, 0)));
	MUST(sys(connect(*raw, (void *)&address, len)));
	MUST(bslice_listener_accept(listener, &conn, 0));
	bslice_listener_free(listener);
	return conn;
}

void raw_write(int raw, const void *bytes, size_t len, int fd, int copies)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(fd))] = {};
	struct cmsghdr *cmsg = (struct cmsghdr *)control;
	struct iovec iov = { (void *)bytes, len };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };

	if (copies) {
		msg.msg_control = control;
		msg.msg_controllen = CMSG_SPACE(copies * sizeof(fd));
		cmsg->cmsg_level = SOL_SOCKET;
		cmsg->cmsg_type = SCM_RIGHTS;
		cmsg->cmsg_len = CMSG_LEN(copies * sizeof(fd));
		memcpy(CMSG_DATA(cmsg), (int[]){ fd, fd }, 2 * sizeof(fd));
	}
	MUST(sys(sendmsg(raw, &msg, MSG_NOSIGNAL)));
}

void raw_greet(int raw)
{
	raw_write(raw, &RAW_HELLO, sizeof(RAW_HELLO), -1, 0);
}

void raw_say(int raw, enum raw_kind kind, uint64_t len, uint64_t tag, int fd)
{
	uint64_t frame[4] = { len << 8 | kind, tag };

	raw_write(raw, frame, kind == MESSAGE ? 32 : 16, fd, fd >= 0);
}

int raw_take_offer(int raw)
{
	struct raw_hello hello_and_offer[2];

	return MUST(
		bslice_fd_recv(raw, hello_and_offer, sizeof(hello_and_offer)));
}

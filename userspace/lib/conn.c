// SPDX-License-Identifier: MIT
/* Making, receiving from and closing a connection, on its socket or its channels. */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "conn.h"

#define CONN_FLAGS                                      \
	(BSLICE_CHANNEL_BYTES | BSLICE_RECEIVE_SLICES | \
	 BSLICE_CONN_SOCKET_ONLY | BSLICE_CONN_NEED_MODULE)

int bslice__conn_check_flags(unsigned int flags)
{
	if (flags & ~CONN_FLAGS)
		return error_because(EOPNOTSUPP,
				     "a connection does not have that flag");
	if (!(flags & BSLICE_CONN_NEED_MODULE))
		return 0;
	if (flags & BSLICE_CONN_SOCKET_ONLY)
		return error_because(
			EINVAL,
			"a connection cannot both need the module and stay on its socket");
	return bslice_init(-1);
}

/* Uses up @sock. */
int bslice__conn_new(struct bslice_conn **conn, int sock, enum conn_role role,
		     size_t max_len, unsigned int flags)
{
	struct bslice_conn *new = malloc(sizeof(*new));

	if (!new) {
		close(sock);
		return own_error(ENOMEM);
	}
	*new = (struct bslice_conn){
		.sock = sock,
		.flags = flags,
		.role = role,
		.max_len = max_len ? MIN(max_len, CONN_LEN_MAX) :
				     CONN_MAX_LEN_DEFAULT,
		.peer_max_len = LIMIT_UNKNOWN,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.in = { .lock = PTHREAD_MUTEX_INITIALIZER,
			.unclaimed_fd = NO_FD,
			.attached_fd = NO_FD },
		.out = { .lock = PTHREAD_MUTEX_INITIALIZER, .due = true },
		.move = { .wanted = flags & BSLICE_CONN_NEED_MODULE,
			  .offer_fd = NO_FD },
		.watch.epoll = NO_FD,
	};
	bslice__attachments_init(&new->held);
	bslice__conn_try_output(new);
	*conn = new;
	return 0;
}

void bslice_conn_free(struct bslice_conn *conn)
{
	if (!conn)
		return;
	int fds[] = { conn->in.unclaimed_fd, conn->in.attached_fd,
		      conn->move.offer_fd, conn->sock };

	bslice__conn_close_watch(conn);
	bslice_receiver_free(conn->move.receiver);
	bslice_sender_free(conn->move.offer);
	bslice_sender_free(conn->out.sender);
	for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	bslice__attachments_destroy(&conn->held);
	free(conn->out.rest);
	free(conn);
}

int bslice_conn_peer(const struct bslice_conn *conn, struct bslice_peer *peer)
{
	struct ucred cred;
	socklen_t size = sizeof(cred);

	if (getsockopt(conn->sock, SOL_SOCKET, SO_PEERCRED, &cred, &size))
		return os_error();
	*peer = (struct bslice_peer){ cred.pid, cred.uid, cred.gid };
	return 0;
}

static inline int recv_from_channel(struct bslice_conn *conn,
				    struct bslice_message *message,
				    int timeout_ms)
{
	int err = conn->error;

	if (!err)
		err = bslice_receiver_recv(conn->move.receiver, message,
					   timeout_ms);
	message->badge = 0;
	if (!err)
		return 0;
	/* As on the socket, a message that could not be received cannot be released. */
	message->priv.end = 0;
	if (conn->error)
		return conn_error(conn);
	return err == -EPIPE ? end_of_file() : err;
}

/* While this direction has moved, the other may have bytes left for the socket. */
static __attribute__((noinline)) int recv_slowly(struct bslice_conn *conn,
						 struct bslice_message *message,
						 int timeout_ms)
{
	struct deadline deadline = deadline_in(timeout_ms);
	int err;

	message->priv.end = 0;
	bslice__conn_try_output(conn);
	err = bslice__conn_read_message(conn, message, &deadline);
	if (err != MOVED)
		return err;
	while (conn->out.stuck) {
		err = recv_from_channel(conn, message, 0);
		if (err != -EAGAIN)
			return err;
		err = bslice__conn_wait(conn,
					bslice_receiver_fd(conn->move.receiver),
					&deadline);
		if (err)
			return err;
		bslice__conn_try_output(conn);
	}
	return recv_from_channel(conn, message, time_left(&deadline));
}

int bslice_conn_recv(struct bslice_conn *conn, struct bslice_message *message,
		     int timeout_ms)
{
	if (conn->in.moved && !conn->out.stuck)
		return recv_from_channel(conn, message, timeout_ms);
	return recv_slowly(conn, message, timeout_ms);
}

static struct attachment *held_for(const struct bslice_message *message)
{
	return (void *)(uintptr_t)(message->priv.end - FROM_SOCKET);
}

void bslice_conn_release(struct bslice_conn *conn,
			 struct bslice_message *message)
{
	if (message->priv.end & FROM_SOCKET)
		bslice__conn_put(conn, held_for(message));
	else if (message->priv.end)
		bslice_receiver_release_one(conn->move.receiver, message);
	message->ptr = NULL;
	message->len = 0;
	message->priv.end = 0;
}

int bslice_conn_keep(struct bslice_conn *conn,
		     const struct bslice_message *message,
		     struct bslice_buf *dst)
{
	if (!message->priv.end)
		return error_because(
			ENOENT, "the message was released, or never received");
	if (message->priv.end & FROM_SOCKET)
		return bslice__attachment_keep(held_for(message), message, dst);
	return bslice_receiver_keep(conn->move.receiver, message, dst);
}

static void shut_input(struct bslice_conn *conn)
{
	shutdown(conn->sock, SHUT_RD);
	bslice__conn_end_input(conn);
	pthread_mutex_lock(&conn->lock);
	if (conn->move.receiver)
		bslice_receiver_cut_off(conn->move.receiver, conn->role);
	pthread_mutex_unlock(&conn->lock);
}

/* The socket stays open, so that this side can still offer a channel for the other way. */
static void shut_output(struct bslice_conn *conn)
{
	struct bslice_sender *sender;

	pthread_mutex_lock(&conn->out.lock);
	sender = atomic_exchange(&conn->out.sender, NULL);
	conn->out.ending = true;
	conn->out.ended |= sender != NULL;
	conn->out.due = true;
	/* This takes the sender out of the watch. */
	bslice__conn_unlock_output(conn);
	bslice_sender_free(sender);
}

int bslice_conn_shutdown(struct bslice_conn *conn, int how)
{
	if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
		return error_because(
			EINVAL, "a shutdown is SHUT_RD, SHUT_WR or SHUT_RDWR");
	if (how != SHUT_WR)
		shut_input(conn);
	if (how != SHUT_RD)
		shut_output(conn);
	return 0;
}

int bslice_conn_move(struct bslice_conn *conn, int timeout_ms)
{
	struct deadline deadline = deadline_in(timeout_ms);
	struct conn_move *move = &conn->move;
	int err = 0;

	if (!move->result) {
		move->wanted = true;
		conn->out.due = true;
		bslice__conn_try_output(conn);
		err = bslice__conn_read_answer(conn, &deadline);
	}
	/* Our own answer may be waiting for the lock, or for room. */
	if (!err && !move->result)
		err = bslice_conn_flush(conn, time_left(&deadline));
	if (conn->error)
		return conn_error(conn);
	if (move->result < 0)
		return error_because(-move->result, move->cause);
	return move->result ? 0 : err;
}

bool bslice_conn_has_moved(const struct bslice_conn *conn)
{
	return conn->move.result == MOVED;
}

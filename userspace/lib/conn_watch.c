// SPDX-License-Identifier: MIT
/*
 * A connection's one descriptor. It is an epoll set of whatever the connection waits for
 * at the moment, so it stays the same across the move.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "conn.h"

/* The shutdown wakes those of our threads that wait for the socket. */
static void fail_locked(struct bslice_conn *conn, int code, const char *cause)
{
	if (conn->error)
		return;
	conn->cause = cause;
	conn->error = code;
	shutdown(conn->sock, SHUT_RDWR);
	if (conn->move.receiver)
		bslice_receiver_cut_off(conn->move.receiver, conn->role);
}

/* Ends the connection. Returns its first error. */
int bslice__conn_fail(struct bslice_conn *conn, int code, const char *cause)
{
	pthread_mutex_lock(&conn->lock);
	fail_locked(conn, code, cause);
	pthread_mutex_unlock(&conn->lock);
	return conn_error(conn);
}

/* With no @events the entry goes, or a hang-up would still be reported. */
static bool set_entry(struct conn_watch *watch, int which, int fd, int events)
{
	struct epoll_event event = { .events = events };
	struct pollfd *added = &watch->added[which];
	int op = added->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	if (events == added->events)
		return true;
	if (!events)
		epoll_ctl(watch->epoll, EPOLL_CTL_DEL, added->fd, NULL);
	else if (epoll_ctl(watch->epoll, op, fd, &event))
		return false;
	*added = (struct pollfd){ .fd = fd, .events = (short)events };
	return true;
}

/* Input that was read already needs an entry that is always ready. */
static bool set_ready(struct conn_watch *watch, bool ready)
{
	int fd = watch->added[WATCH_READY].fd;

	if (ready == !!watch->added[WATCH_READY].events)
		return true;
	if (ready)
		fd = eventfd(1, EFD_CLOEXEC);
	if (fd < 0)
		return false;
	if (set_entry(watch, WATCH_READY, fd, ready ? POLLIN : 0) && ready)
		return true;
	close(fd);
	return !ready;
}

static void update_locked(struct bslice_conn *conn)
{
	struct bslice_sender *sender = conn->out.sender;
	struct conn_watch *watch = &conn->watch;
	int in = watch->events & POLLIN, out = watch->events & POLLOUT;
	int on_socket = conn->out.stuck ? POLLOUT : 0;
	bool done = true;

	/* Out of descriptors, a socket that has room is the next best thing. */
	if (!set_ready(watch, in && conn->in.ready))
		on_socket = POLLOUT;
	if (conn->in.moved) {
		done = set_entry(watch, WATCH_RECEIVER,
				 bslice_receiver_fd(conn->move.receiver), in);
	} else {
		set_entry(watch, WATCH_RECEIVER, NO_FD, 0);
		on_socket |= in;
	}
	if (sender) {
		done &= set_entry(watch, WATCH_SENDER, bslice_sender_fd(sender),
				  out);
	} else {
		set_entry(watch, WATCH_SENDER, NO_FD, 0);
		on_socket |= out;
	}
	if (!done || conn->error)
		on_socket |= watch->events;
	if (!set_entry(watch, WATCH_SOCKET, conn->sock, on_socket) || !done)
		fail_locked(
			conn, ENOMEM,
			"epoll has no room for the connection: see fs.epoll.max_user_watches");
}

/* Call this after changing anything that update_locked() reads. */
void bslice__conn_update_watch(struct bslice_conn *conn)
{
	if (conn->watch.epoll == NO_FD)
		return;
	pthread_mutex_lock(&conn->lock);
	update_locked(conn);
	pthread_mutex_unlock(&conn->lock);
}

/* A forked process shares the set, so no entry is removed. */
void bslice__conn_close_watch(struct bslice_conn *conn)
{
	if (conn->watch.added[WATCH_READY].events)
		close(conn->watch.added[WATCH_READY].fd);
	if (conn->watch.epoll != NO_FD)
		close(conn->watch.epoll);
}

int bslice_conn_fd(struct bslice_conn *conn, int events)
{
	int fd;

	if (events & ~(POLLIN | POLLOUT))
		return error_because(EINVAL,
				     "the events are POLLIN and POLLOUT");
	pthread_mutex_lock(&conn->lock);
	fd = conn->watch.epoll;
	if (fd == NO_FD)
		fd = (int)os_result(epoll_create1(EPOLL_CLOEXEC));
	if (fd >= 0) {
		conn->watch.epoll = fd;
		conn->watch.events = events;
		update_locked(conn);
	}
	pthread_mutex_unlock(&conn->lock);
	return fd;
}

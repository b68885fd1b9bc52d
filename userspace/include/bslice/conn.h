/* SPDX-License-Identifier: MIT */
/* Connections: listen, connect and talk both ways, with or without the module. */
#ifndef BSLICE_CONN_H
#define BSLICE_CONN_H

#include <bslice/channel.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Connections
 *
 * A connection, struct bslice_conn, carries messages both ways between two processes.
 * It starts on a Unix stream socket. After 256 messages or 1 MiB in one direction, it
 * moves to a channel each way, if both sides can use the module and no limit refuses.
 * Messages look the same on either transport, and stay in order across the move.
 *
 * Any number of threads may send at once, while one thread receives. Any thread may
 * release a message. After fork(2) only one process may use a connection, and the
 * other should free it.
 *
 * A @path names a socket in the file system, whose permissions decide who may connect.
 * One that starts with '@' is an abstract name, open to the whole network namespace.
 * Either has at most 107 bytes.
 *
 * A @max_len is the longest message that this side receives: 0 for 64 MiB, or
 * SIZE_MAX for any. The @flags are BSLICE_CHANNEL_BYTES and BSLICE_RECEIVE_SLICES, as
 * for bslice_receiver_new(), and at most one of these:
 *
 * * BSLICE_CONN_SOCKET_ONLY - Never move.
 * * BSLICE_CONN_NEED_MODULE - Fail at once if this process cannot use the module. Start
 *   the move at once, and end the connection if it is refused.
 *
 * A @timeout_ms is as for channels. Bad input from the peer ends that connection: the
 * messages before it are delivered, and then each call fails with the cause.
 *
 * Errors:
 * * EAGAIN, ETIMEDOUT, EINTR - As for channels. Nothing was sent or received.
 * * EPIPE - The peer has closed, shut that direction down, or died.
 * * EMSGSIZE - A message is longer than its receiver's max_len.
 * * EPROTO - The peer does not keep to the protocol.
 */
struct bslice_listener;
struct bslice_conn;

#define BSLICE_CONN_SOCKET_ONLY (1U << 26)
#define BSLICE_CONN_NEED_MODULE (1U << 27)

/**
 * bslice_listen() - listen for connections
 * @listener: Receives the listener, for bslice_listener_free().
 * @path: Its name. A socket that a dead listener left there is replaced, if its folder
 *	can be read and locked with flock(2).
 * @max_len: For each connection that it accepts.
 * @flags: The same.
 *
 * Return: 0, or an error of bind(2).
 *
 * Errors:
 * * EADDRINUSE - A live socket, or a file that is no socket, has the name.
 */
int bslice_listen(struct bslice_listener **listener, const char *path,
		  size_t max_len, unsigned int flags);

/**
 * bslice_listener_from_fd() - listen on a socket that exists, such as systemd's
 * @listener: Receives the listener, for bslice_listener_free().
 * @fd: A Unix stream socket that is listening. It stays the caller's, and gets
 *	O_NONBLOCK.
 * @max_len: As for bslice_listen().
 * @flags: The same.
 *
 * Return: 0, or -EPROTOTYPE if @fd is any other socket.
 */
int bslice_listener_from_fd(struct bslice_listener **listener, int fd,
			    size_t max_len, unsigned int flags);

/**
 * bslice_listener_fd() - borrow a listener's descriptor, for poll(2) or epoll(7)
 * @listener: The listener.
 *
 * Return: The descriptor. It polls POLLIN while a connection waits to be accepted.
 */
int bslice_listener_fd(const struct bslice_listener *listener);

/**
 * bslice_listener_accept() - accept a connection
 * @listener: The listener, which several threads and processes may share.
 * @conn: Receives the connection, for bslice_conn_free().
 * @timeout_ms: How long to wait for one. The call waits for nothing from the peer.
 *
 * Return: 0, or an error of accept(2).
 */
int bslice_listener_accept(struct bslice_listener *listener,
			   struct bslice_conn **conn, int timeout_ms);

/**
 * bslice_listener_free() - stop listening
 * @listener: The listener, or NULL. Its connections go on. If this process called
 *	bslice_listen(), the socket's name is removed.
 */
void bslice_listener_free(struct bslice_listener *listener);

/**
 * bslice_connect() - connect to a listener
 * @conn: Receives the connection, for bslice_conn_free().
 * @path: The listener's name.
 * @max_len: The longest message to receive.
 * @flags: The connection's flags.
 * @timeout_ms: How long to wait while the listener's backlog is full. With
 *	BSLICE_CONN_NEED_MODULE it covers bslice_conn_move() too, unless it is 0.
 *
 * Return: 0, or an error of connect(2).
 */
int bslice_connect(struct bslice_conn **conn, const char *path, size_t max_len,
		   unsigned int flags, int timeout_ms);

/**
 * bslice_conn_from_fd() - make a connection of a socket that exists, such as one of a pair
 * @conn: Receives the connection, for bslice_conn_free().
 * @fd: A connected Unix stream socket. It stays the caller's, who should close it, since
 *	the peer may see no end of file while it is open.
 * @max_len: As for bslice_connect().
 * @flags: The same.
 *
 * Return: 0, or -EPROTOTYPE if @fd is any other socket.
 */
int bslice_conn_from_fd(struct bslice_conn **conn, int fd, size_t max_len,
			unsigned int flags);

/**
 * bslice_conn_free() - close a connection
 * @conn: The connection, or NULL. The pointers of its messages become invalid.
 *
 * It never waits. What the peer had queued is let go. What was sent is still delivered,
 * unless bslice_conn_flush() has work left.
 */
void bslice_conn_free(struct bslice_conn *conn);

/**
 * struct bslice_peer - who is at the other end, as the kernel saw it when it connected
 * @pid: Its process ID, or 0 if it is outside this PID namespace.
 * @uid: Its effective user ID.
 * @gid: Its effective group ID.
 */
struct bslice_peer {
	pid_t pid;
	uid_t uid;
	gid_t gid;
};

/**
 * bslice_conn_peer() - identify the peer
 * @conn: The connection.
 * @peer: Receives its identity.
 *
 * Return: 0.
 */
int bslice_conn_peer(const struct bslice_conn *conn, struct bslice_peer *peer);

/**
 * bslice_conn_fd() - borrow a descriptor for an event loop, and say what it is to report
 * @conn: The connection.
 * @events: POLLIN for a message or the end, POLLOUT for room to send, both, or 0. They
 *	replace those of the last call.
 *
 * Always wait for the descriptor to be readable, whatever @events are. Then receive, send
 * or flush with a timeout of 0, which may still give EAGAIN. It stays readable while
 * there is more to do, so a loop may take one message at a time.
 *
 * Return: The descriptor, which is the same until @conn is freed. The first call makes
 * it, and can fail with -EMFILE.
 */
int bslice_conn_fd(struct bslice_conn *conn, int events);

/**
 * bslice_conn_send() - send a message
 * @conn: The connection.
 * @src: The bytes. The caller may change them as soon as the call returns.
 * @tag: Any value, such as a request id.
 * @timeout_ms: How long to wait while the peer has too much unread.
 *
 * All of the message arrives, or none. A string, or a part of one, of 256 KiB or more
 * goes by reference. Before the move only the first 8 MiB do, and none once it is refused.
 *
 * A socket may take only the start of a message. With BSLICE_FOREVER the call then waits
 * for the rest, even after a signal. Otherwise, when it can wait no longer, it copies the
 * rest and succeeds. Later sends and receives pass that on, as bslice_conn_flush() does,
 * but a receive that is already waiting does not. No signal ends a wait for another
 * thread's send.
 *
 * Return: 0.
 *
 * Errors:
 * * EMSGSIZE - The message is longer than the peer's max_len. Until this side has
 *   received something it may not know that: then the peer gets this error, and the
 *   connection ends.
 * * ENOMEM - If there was no room to copy the rest, the connection has ended.
 */
int bslice_conn_send(struct bslice_conn *conn, struct bslice_span src,
		     uint64_t tag, int timeout_ms);

/**
 * bslice_conn_attach() - send a buffer by reference, whatever its length
 * @conn: The connection, on either transport.
 * @buf: A string or slice, as for bslice_sender_attach().
 * @rights: A mask of enum bslice_right, which @buf must have.
 * @tag: As for bslice_conn_send().
 * @timeout_ms: The same.
 *
 * The socket takes some hundreds of these before it pushes back, whatever their length.
 *
 * Return: 0, or an error as for bslice_conn_send().
 */
int bslice_conn_attach(struct bslice_conn *conn, struct bslice_buf *buf,
		       unsigned int rights, uint64_t tag, int timeout_ms);

/**
 * bslice_conn_flush() - pass on what a send with a timeout, or a shutdown, has left
 * @conn: The connection.
 * @timeout_ms: How long to wait.
 *
 * Return: 0 once all that was sent would be delivered even if this process died.
 */
int bslice_conn_flush(struct bslice_conn *conn, int timeout_ms);

/**
 * bslice_conn_recv() - receive the next message
 * @conn: The connection.
 * @message: Receives it, with a badge of 0. It lasts until bslice_conn_release(). Several
 *	can be held, but the peer may have to wait for the room of the oldest.
 * @timeout_ms: How long to wait for one.
 *
 * A message that was sent from memory is aligned to at least 16 bytes.
 *
 * Return: 0, or -EPIPE at end of file, which comes after all of the peer's messages.
 *
 * Errors:
 * * EMFILE, ENOMEM, EDQUOT - There is no room for the message, and it stays first. But a
 *   socket drops a buffer that has no descriptor to arrive in, which ends the connection.
 */
int bslice_conn_recv(struct bslice_conn *conn, struct bslice_message *message,
		     int timeout_ms);

/**
 * bslice_conn_release() - finish with one message, in any order
 * @conn: The connection.
 * @message: The message. It is emptied, so releasing it again does nothing. A copy of
 *	the struct may be released in its place, but not as well.
 */
void bslice_conn_release(struct bslice_conn *conn,
			 struct bslice_message *message);

/**
 * bslice_conn_keep() - get a buffer that outlasts a message
 * @conn: The connection.
 * @message: A message that it holds, and that must still be released.
 * @dst: As for bslice_receiver_keep().
 *
 * Return: 0, or -ENODEV without the module.
 */
int bslice_conn_keep(struct bslice_conn *conn,
		     const struct bslice_message *message,
		     struct bslice_buf *dst);

/**
 * bslice_conn_shutdown() - close one direction, or both
 * @conn: The connection. No other thread may be using a direction that is closed.
 * @how: SHUT_WR gives the peer end of file after what was sent. SHUT_RD makes the peer's
 *	sends fail, drops what was not received, and refuses a move that the peer has not
 *	yet been heard to join. SHUT_RDWR does both.
 *
 * It never waits. If the socket is full, the end of file is left to bslice_conn_flush().
 *
 * Return: 0.
 */
int bslice_conn_shutdown(struct bslice_conn *conn, int how);

/**
 * bslice_conn_move() - move to channels now, whatever the traffic
 * @conn: The connection. This counts as receiving, and is for that one thread.
 * @timeout_ms: How long to wait for the peer, which answers when it next receives. The
 *	move goes on after a timeout.
 *
 * Return: 0 once it has moved. After any other error, what it sends stays on its socket.
 *
 * Errors:
 * * EAGAIN, ETIMEDOUT, EINTR - The peer has not answered yet.
 * * ENOBUFS - Its answer is behind messages, which have to be received first.
 * * ENODEV, EACCES, EDQUOT, ENOMEM, EMFILE - A side cannot use the module, or a limit
 *   refused. bslice_strerror() says which side.
 */
int bslice_conn_move(struct bslice_conn *conn, int timeout_ms);

/**
 * bslice_conn_has_moved() - tell which transport a connection has
 * @conn: The connection.
 *
 * Return: true for channels, and false for the socket.
 */
bool bslice_conn_has_moved(const struct bslice_conn *conn);

#ifdef __cplusplus
}
#endif

#endif

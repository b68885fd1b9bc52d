/* SPDX-License-Identifier: MIT */
/* Passing buffers to other processes, files and memfds. */
#ifndef BSLICE_SHARE_H
#define BSLICE_SHARE_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These bits differ from the rights', so a flag passed as a right is refused. */
#define BSLICE_SHARE_NO_SCAN (1U << 17)
#define BSLICE_SHARE_KEEP_CAP (1U << 18)

/**
 * bslice_buf_share() - derive a descriptor to give away
 * @buf: A slice, string or table. No pool will reuse it.
 * @rights: A mask of enum bslice_right, which @buf must have. With 0 the holder
 *	can only read, and can map a slice only if it covers whole pages. To send
 *	a slice of any length for mapping, freeze it or add BSLICE_RIGHT_EDGES.
 * @flags: BSLICE_INHERIT leaves the descriptor open across exec.
 *	BSLICE_SHARE_KEEP_CAP gives a slice's whole cap, and not just its len.
 *	BSLICE_SHARE_NO_SCAN leaves a string's facts to whoever first asks.
 *
 * The descriptor is a fresh handle, so its holder cannot move the len or file
 * position of @buf. A string keeps its identity, and its facts are worked out
 * now, so that no receiver scans it.
 *
 * Return: The descriptor, which the caller must close.
 */
int bslice_buf_share(struct bslice_buf *buf, unsigned int rights,
		     unsigned int flags);

/**
 * bslice_buf_from_fd() - accept a descriptor from a process that may be hostile
 * @dst: Receives a private handle on the same window, with the same rights.
 * @fd: The descriptor, which stays the caller's.
 * @type: The enum bslice_type expected, or 0 for any.
 * @max_len: The largest len accepted; SIZE_MAX accepts any.
 *
 * Nothing is scanned or mapped, and the sender cannot change what was checked.
 * A slice's cap may be larger than @max_len, and its bytes can still change:
 * ask for a string to be sure of them.
 *
 * Return: 0.
 *
 * Errors:
 * * EBADFD - @fd is of another type, is no bslice object, or came straight from
 *   opening the device.
 * * EMSGSIZE - Its len is above @max_len.
 */
int bslice_buf_from_fd(struct bslice_buf *dst, int fd, unsigned int type,
		       size_t max_len);

/**
 * bslice_buf_send() - share a buffer over a Unix socket
 * @buf: The buffer, which stays the caller's.
 * @sock: A connected Unix socket of any type. The message is one zero byte,
 *	with one descriptor in SCM_RIGHTS.
 * @rights: As for bslice_buf_share().
 * @flags: As for bslice_buf_share().
 *
 * Return: 0, or an error of sendmsg(2). No SIGPIPE is raised.
 */
int bslice_buf_send(struct bslice_buf *buf, int sock, unsigned int rights,
		    unsigned int flags);

/**
 * bslice_buf_recv() - receive a buffer from a process that may be hostile
 * @dst: Receives the buffer, as from bslice_buf_from_fd().
 * @sock: A Unix socket.
 * @type: The enum bslice_type expected, or 0 for any.
 * @max_len: The largest len accepted; SIZE_MAX accepts any.
 *
 * A message that is refused is used up, and its descriptors are closed.
 *
 * Return: 0, or an error of recvmsg(2) or bslice_buf_from_fd().
 *
 * Errors:
 * * EPIPE - The peer has closed its end.
 * * EBADMSG - The message did not carry exactly one descriptor.
 * * EMSGSIZE - It carried more than one byte of data, which only
 *   bslice_socket_recv() can deliver. On a stream socket, bytes that follow a
 *   zero byte are accepted, and stay in the socket.
 * * EMFILE - The descriptor was dropped (MSG_CTRUNC), or there was no room for
 *   the private one: receiving needs two free under RLIMIT_NOFILE.
 */
int bslice_buf_recv(struct bslice_buf *dst, int sock, unsigned int type,
		    size_t max_len);

#define BSLICE_SOCKET_HEADER_MAX 2048
#define BSLICE_SOCKET_BUFS_MAX 64

/**
 * struct bslice_outgoing - a buffer for bslice_socket_send()
 * @buf: The buffer, which stays the caller's.
 * @rights: As for bslice_buf_share().
 * @flags: As for bslice_buf_share().
 */
struct bslice_outgoing {
	struct bslice_buf *buf;
	uint32_t rights;
	uint32_t flags;
};

/**
 * bslice_socket_send() - send a header and several buffers as one message
 * @sock: A connected Unix socket of any type.
 * @header: Bytes of the caller's own, such as a request id. They are the
 *	message's data, with no framing, and the buffers go in SCM_RIGHTS.
 * @header_len: At most BSLICE_SOCKET_HEADER_MAX, which is 2048. With 0, one zero
 *	byte is sent.
 * @parts: The buffers.
 * @count: Their number, at most BSLICE_SOCKET_BUFS_MAX, which is 64.
 *
 * All of the message is sent, or none. On a stream socket a message with no
 * buffer has no boundary, so use headers of one size, or SOCK_SEQPACKET.
 *
 * Return: 0, or an error of sendmsg(2). No SIGPIPE is raised.
 *
 * Errors:
 * * E2BIG - @header_len or @count is above its limit.
 */
int bslice_socket_send(int sock, const void *header, size_t header_len,
		       const struct bslice_outgoing *parts, size_t count);

/**
 * struct bslice_incoming - a buffer that bslice_socket_recv() may receive
 * @dst: Receives the buffer, as from bslice_buf_from_fd().
 * @max_len: The largest len accepted; SIZE_MAX accepts any.
 * @type: The enum bslice_type expected, or 0 for any.
 */
struct bslice_incoming {
	struct bslice_buf *dst;
	size_t max_len;
	uint32_t type;
};

/**
 * bslice_socket_recv() - receive a header and buffers from a hostile process
 * @sock: A Unix socket.
 * @header: Receives the message's data.
 * @header_len: The room at @header, and on success the bytes stored. NULL if no
 *	header is expected.
 * @parts: Where each buffer goes, in the order sent, and what is accepted there.
 * @count: The most buffers accepted, at most BSLICE_SOCKET_BUFS_MAX.
 *
 * Each buffer is checked as by bslice_buf_from_fd(). If one is refused, so is
 * the message: it is used up, its descriptors are closed, and no @dst changes.
 *
 * Return: The number of buffers received, or an error of recvmsg(2) or
 * bslice_buf_from_fd().
 *
 * Errors:
 * * EPIPE - The peer has closed its end.
 * * EBADMSG - The message carried more than @count descriptors.
 * * EMSGSIZE - The header or a buffer is too long.
 * * EMFILE - There was no room for its descriptors and one more.
 */
int bslice_socket_recv(int sock, void *header, size_t *header_len,
		       const struct bslice_incoming *parts, size_t count);

/**
 * bslice_fd_send() - send a header and a raw descriptor of any kind
 * @sock: A connected Unix socket.
 * @header: As for bslice_socket_send().
 * @header_len: Its length, or 0.
 * @fd: The descriptor, which stays the caller's. The peer shares its open file.
 *
 * Return: 0, or an error of bslice_socket_send().
 */
int bslice_fd_send(int sock, const void *header, size_t header_len, int fd);

/**
 * bslice_fd_recv() - receive a header and a raw descriptor, which is not checked
 * @sock: A Unix socket.
 * @header: Receives the message's data.
 * @header_len: Its exact length, or 0. A shorter header is EBADMSG.
 *
 * Return: The descriptor, for the caller to close, or an error of bslice_buf_recv().
 */
int bslice_fd_recv(int sock, void *header, size_t header_len);

/**
 * bslice_buf_sendfile() - write a buffer out without mapping it
 * @buf: A slice or string. A slice can be changed or pooled on return.
 * @fd: A file, pipe or socket that sendfile(2) can write: not one in O_APPEND.
 * @offset: NULL to write all of @buf. Otherwise where to start; it is moved
 *	past what was written, so that a call that met EAGAIN can be resumed.
 *
 * Return: 0 once the bytes up to len are written, or an error of sendfile(2).
 */
int bslice_buf_sendfile(struct bslice_buf *buf, int fd, size_t *offset);

/**
 * bslice_string_adopt() - take a sealed memfd as a string, with no copy
 * @dst: Receives the string.
 * @memfd: The memfd, which stays the caller's.
 *
 * Return: 0.
 *
 * Errors:
 * * EPERM - It lacks F_SEAL_WRITE or F_SEAL_SHRINK, so its bytes could change
 *   or vanish.
 * * EBADFD - It is not a memfd, or has hugetlb pages.
 */
int bslice_string_adopt(struct bslice_buf *dst, int memfd);

/**
 * bslice_string_export() - copy a string into a sealed memfd
 * @buf: A string, or a slice, whose bytes are taken as they are now.
 * @flags: BSLICE_INHERIT leaves the descriptor open across exec.
 *
 * Return: A memfd at position 0, sealed against writing, shrinking, growing and
 * further seals. The caller must close it.
 */
int bslice_string_export(struct bslice_buf *buf, unsigned int flags);

#ifdef __cplusplus
}
#endif

#endif

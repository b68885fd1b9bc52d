// SPDX-License-Identifier: MIT
/* Sending on a connection, by its socket or by its channel. */
#include <unistd.h>

#include "buf.h"
#include "channel.h"
#include "conn.h"
#include "span.h"

/* A message this long is worth a system call to learn the peer's limit first. */
#define ASK_LIMIT_MIN 4096

/* Another sender may sleep with the lock, for longer than we may. */
static int lock_output(struct bslice_conn *conn,
		       const struct deadline *deadline)
{
	struct timespec end = { .tv_sec = (time_t)(deadline->end / 1000),
				.tv_nsec = (long)(deadline->end % 1000) *
					   1000000 };

	if (is_forever(deadline))
		return -pthread_mutex_lock(&conn->out.lock);
	if (!pthread_mutex_clocklock(&conn->out.lock, CLOCK_MONOTONIC, &end))
		return 0;
	return out_of_time(deadline, "another thread is sending");
}

/* What else is said on the way out must not replace the cause of @err. */
static int unlock_output(struct bslice_conn *conn, int err)
{
	const char *cause = err < 0 ? bslice_take_cause(err) : NULL;

	bslice__conn_unlock_output(conn);
	return err < 0 ? error_because(-err, cause) : err;
}

static int check_sendable(struct bslice_conn *conn, uint64_t len)
{
	if (conn->out.ending)
		return error_because(
			EPIPE, "this side has shut its sending half down");
	if (len > conn->peer_max_len || len > BSLICE_LEN_MAX)
		return own_error(EMSGSIZE);
	return 0;
}

/* Returns 0, an error, or MOVED if the message has to go through the channel. */
static int send_frame(struct bslice_conn *conn, uint64_t len, uint64_t tag,
		      const void *bytes, int fd,
		      const struct deadline *deadline)
{
	struct frame frame = make_frame(bytes ? FRAME_MESSAGE : FRAME_ATTACHED,
					len, tag);
	int err;

	if ((conn->move.wanted && !conn->move.result) ||
	    (len >= ASK_LIMIT_MIN && conn->peer_max_len == LIMIT_UNKNOWN))
		bslice__conn_read_ahead(conn);
	err = lock_output(conn, deadline);
	if (err)
		return err;
	if (conn->out.due || conn->out.rest || conn->out.stuck)
		err = bslice__conn_catch_up(conn, deadline);
	if (!err)
		err = conn->out.sender ? MOVED : check_sendable(conn, len);
	if (!err)
		err = bslice__conn_write(conn, &frame, bytes, fd, deadline);
	if (!err)
		bslice__conn_count(conn, &conn->out.traffic, len);
	return unlock_output(conn, err);
}

static int attach_to_socket(struct bslice_conn *conn, struct bslice_buf *buf,
			    unsigned int rights, uint64_t tag,
			    const struct deadline *deadline)
{
	int fd = bslice_buf_share(buf, rights, 0), err;

	if (fd < 0)
		return fd;
	err = send_frame(conn, buf->len, tag, NULL, fd, deadline);
	close(fd);
	return err;
}

/*
 * A short string costs less to copy, and a side that stays must not get the module. The
 * socket takes hundreds of references, whatever their size, so only the first few go so.
 */
static bool goes_by_reference(const struct bslice_conn *conn, size_t len)
{
	return len >= ATTACH_MIN && conn->move.result >= 0 &&
	       !(conn->flags & BSLICE_CONN_SOCKET_ONLY) &&
	       conn->out.referenced < CONN_MAX_HELD;
}

static int send_handle(struct bslice_conn *conn, struct bslice_span src,
		       uint64_t tag, const struct deadline *deadline)
{
	struct bslice_buf string = {};
	int err = bslice_string_from(&string, src);

	if (err)
		return err;
	if (goes_by_reference(conn, string.len)) {
		err = attach_to_socket(conn, &string, 0, tag, deadline);
		if (!err)
			conn->out.referenced += MIN(string.len, CONN_MAX_HELD);
	} else {
		err = bslice_buf_map(&string);
		if (!err)
			err = send_frame(conn, string.len, tag,
					 string.len ? string.ptr : (void *)"",
					 NO_FD, deadline);
	}
	bslice_buf_close(&string);
	return err;
}

static int send_on_socket(struct bslice_conn *conn, struct bslice_span src,
			  uint64_t tag, const struct deadline *deadline)
{
	if (src.type == BSLICE_SPAN_FD)
		return send_handle(conn, src, tag, deadline);
	if (!is_plain_memory(&src))
		return error_because(EINVAL, "the span names no memory");
	return send_frame(conn, src.len, tag,
			  src.len ? (void *)(uintptr_t)src.offset : "", NO_FD,
			  deadline);
}

static inline int sent_by_channel(int err)
{
	return err == -EPIPE ? peer_is_gone() : err;
}

int bslice_conn_send(struct bslice_conn *conn, struct bslice_span src,
		     uint64_t tag, int timeout_ms)
{
	if (!conn->out.sender) {
		struct deadline deadline = deadline_in(timeout_ms);
		int err = send_on_socket(conn, src, tag, &deadline);

		if (err != MOVED)
			return err;
		timeout_ms = time_left(&deadline);
	}
	if (conn->error)
		return conn_error(conn);
	return sent_by_channel(
		bslice_sender_send(conn->out.sender, src, tag, timeout_ms));
}

int bslice_conn_attach(struct bslice_conn *conn, struct bslice_buf *buf,
		       unsigned int rights, uint64_t tag, int timeout_ms)
{
	if (!buf->type)
		return bslice_conn_send(conn, bslice_span_buf(buf), tag,
					timeout_ms);
	if (buf->type == BSLICE_TYPE_TABLE)
		return own_error(EBADFD);
	if (!conn->out.sender) {
		struct deadline deadline = deadline_in(timeout_ms);
		int err = attach_to_socket(conn, buf, rights, tag, &deadline);

		if (err != MOVED)
			return err;
		timeout_ms = time_left(&deadline);
	}
	if (conn->error)
		return conn_error(conn);
	return sent_by_channel(bslice_sender_attach(conn->out.sender, buf,
						    rights, tag, timeout_ms));
}

int bslice_conn_flush(struct bslice_conn *conn, int timeout_ms)
{
	struct deadline deadline = deadline_in(timeout_ms);
	int err = lock_output(conn, &deadline);

	return err ? err :
		     unlock_output(conn,
				   bslice__conn_catch_up(conn, &deadline));
}

// SPDX-License-Identifier: MIT
/* Reading from a connection's socket, and delivering its messages in place. */
#include <sys/socket.h>
#include <unistd.h>

#include "conn.h"
#include "facts.h"
#include "mapping.h"
#include "socket.h"

#define READ_MIN ((size_t)1024)
/* The most that one read adds to a block, and that a look for the peer's answer holds. */
#define READ_MAX ((size_t)256 * 1024)

/* A longer message gets all of its memory once this part of it has come. */
#define EARNEST 16

#define NO_MESSAGE "no message has arrived"

void bslice__conn_put(struct bslice_conn *conn, struct attachment *held)
{
	if (!__atomic_sub_fetch(&held->users, 1, __ATOMIC_ACQ_REL))
		bslice__attachment_close(&conn->held, held->end);
}

static struct attachment *hold(struct bslice_conn *conn, size_t bytes)
{
	struct attachment *held =
		bslice__attachment_add(&conn->held, ++conn->in.serial, bytes);

	if (held)
		held->users = 1;
	return held;
}

/* Moves what is undelivered to the start of @block, which has @size bytes. */
static void use_block(struct bslice_conn *conn, struct attachment *block,
		      size_t size)
{
	struct conn_input *in = &conn->in;

	in->checked -= in->next;
	in->end -= in->next;
	if (in->block)
		memmove(block->bytes, in->block->bytes + in->next, in->end);
	if (in->block && in->block != block)
		bslice__conn_put(conn, in->block);
	memset(block->bytes + in->end, 0, PADDING);
	in->block = block;
	in->size = size;
	in->next = 0;
}

/* Two blocks in turn would have malloc(3) give pages back and fault them in each time. */
static int make_room(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;
	struct attachment *block = in->block;
	size_t need = in->end + 1, part = in->end - in->checked;
	size_t spare = MAX(in->read_size, READ_MIN), size;

	if (part >= sizeof(struct frame)) {
		size = frame_size(frame_at(in, in->checked));
		if (size <= READ_MAX || part >= size / EARNEST)
			need = in->checked + size;
		else
			spare = MAX(spare, part);
	}
	if (block && need <= in->size)
		return 0;
	size = need - in->next + spare;
	if (block && size <= in->size + in->size / 2 &&
	    need - in->next <= in->size &&
	    __atomic_load_n(&block->users, __ATOMIC_ACQUIRE) == 1)
		size = in->size;
	else
		block = hold(conn, size + PADDING);
	if (!block)
		return own_error(ENOMEM);
	use_block(conn, block, size);
	return 0;
}

static void drop_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = NO_FD;
}

static void add_fd(struct conn_input *in, int fd)
{
	if (in->unclaimed_fd != NO_FD) {
		drop_fd(&in->unclaimed_fd);
		drop_fd(&fd);
		fd = EXTRA_FDS;
	}
	in->unclaimed_fd = fd;
}

/* Returns 0 if it learned anything, even that the connection is over. */
static int read_once(struct bslice_conn *conn, bool may_sleep)
{
	struct conn_input *in = &conn->in;
	int fd = NO_FD, ret = make_room(conn);
	size_t len = in->size - in->end, part = in->end - in->checked;

	if (ret)
		return ret;
	/* A descriptor came with the start of this header. The next may have one too. */
	if (in->unclaimed_fd != NO_FD && part < sizeof(struct frame))
		len = MIN(len, sizeof(struct frame) - part);
	ret = bslice__recv_fds(conn->sock, in->block->bytes + in->end, &len,
			       &fd, 1, may_sleep ? 0 : MSG_DONTWAIT);
	/* ECONNRESET only says that the peer left some of our bytes unread. */
	in->at_eof = ret == -EPIPE || ret == -ECONNRESET;
	if (in->at_eof)
		return 0;
	/* These two still gave bytes, which may start with good messages. */
	if (ret < 0 && ret != -EMFILE && ret != EXTRA_FDS)
		return ret;
	if (ret)
		add_fd(in, ret < 0 ? ret : fd);
	in->end += len;
	/* The bytes after a message must not be left over from other uses of the heap. */
	memset(in->block->bytes + in->end, 0, PADDING);
	in->read_size = MIN(MAX(2 * len, in->read_size / 2), READ_MAX);
	bslice__conn_check_frames(conn);
	return 0;
}

static bool can_read(const struct bslice_conn *conn)
{
	return !conn->in.at_eof && !conn->error &&
	       !(conn->move.heard & HEARD_MOVED);
}

/* A connection with nothing undelivered holds no memory for input. */
static void unlock_input(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;
	bool ready = in->waiting || in->ended;

	if (!in->waiting && in->block && in->checked == in->end) {
		bslice__conn_put(conn, in->block);
		in->block = NULL;
		in->next = 0;
		in->checked = 0;
		in->end = 0;
	}
	if (!ready && conn->move.heard & HEARD_MOVED && !conn->error)
		in->moved = true;
	if (in->ready != ready)
		in->ready = ready;
	pthread_mutex_unlock(&in->lock);
	bslice__conn_update_watch(conn);
}

static bool is_lack_of_room(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM ||
	       err == -EDQUOT;
}

static int open_attached(struct bslice_conn *conn, struct attachment *held,
			 struct bslice_message *message)
{
	struct bslice_buf *buf = &held->buf;
	int fd = conn->in.attached_fd, err;

	if (fd < 0)
		return bslice__conn_fail(
			conn, EMFILE,
			"a buffer from the peer was lost for lack of a descriptor: raise the limit with 'ulimit -n'");
	err = bslice_buf_from_fd(buf, fd, 0, message->len);
	if (is_lack_of_room(err))
		return err;
	if (err || buf->len != message->len ||
	    (buf->type != BSLICE_TYPE_STRING && buf->type != BSLICE_TYPE_SLICE))
		return broken(
			conn,
			"the peer attached something that is no string or slice of the stated length");
	err = bslice__attachment_map(buf, conn->flags);
	if (!err && buf->type == BSLICE_TYPE_STRING &&
	    !(conn->flags & BSLICE_CHANNEL_BYTES))
		err = bslice_span_facts(bslice_span_buf(buf), &message->facts);
	/* Another try would fail too, and an event loop would make them for ever. */
	if (err && !is_lack_of_room(err))
		return bslice__conn_fail(conn, lasting(err),
					 bslice_take_cause(err));
	return err;
}

static int deliver_attached(struct bslice_conn *conn,
			    struct bslice_message *message)
{
	struct attachment *held = hold(conn, 0);
	int err = held ? open_attached(conn, held, message) : own_error(ENOMEM);

	if (err) {
		if (held)
			bslice__conn_put(conn, held);
		if (conn->error)
			conn->in.waiting = 0;
		return err;
	}
	drop_fd(&conn->in.attached_fd);
	message->ptr = held->buf.ptr;
	message->attached = held->buf.type;
	message->priv.end = (uintptr_t)held | FROM_SOCKET;
	return 0;
}

static void deliver_bytes(struct bslice_conn *conn,
			  struct bslice_message *message, uint8_t *bytes)
{
	bytes[message->len] = '\0';
	message->ptr = bytes;
	if (!(conn->flags & BSLICE_CHANNEL_BYTES))
		bslice__facts_of(bytes, message->len, &message->facts);
	__atomic_add_fetch(&conn->in.block->users, 1, __ATOMIC_RELAXED);
	message->priv.end = (uintptr_t)conn->in.block | FROM_SOCKET;
}

static int deliver(struct bslice_conn *conn, struct bslice_message *message)
{
	struct conn_input *in = &conn->in;
	struct frame *frame = frame_at(in, in->next);
	int err = 0;

	while (frame_kind(frame) != FRAME_MESSAGE &&
	       frame_kind(frame) != FRAME_ATTACHED)
		frame++;
	*message = (struct bslice_message){ .len = frame_len(frame),
					    .tag = frame->tag };
	if (frame_kind(frame) == FRAME_MESSAGE)
		deliver_bytes(conn, message, (uint8_t *)(frame + 1));
	else
		err = deliver_attached(conn, message);
	if (err)
		return err;
	in->next = (uint8_t *)frame - in->block->bytes + frame_size(frame);
	in->waiting--;
	bslice__conn_count(conn, &in->traffic, message->len);
	return 0;
}

/* Waits until @fd is readable, or the socket takes what is stuck. */
int bslice__conn_wait(struct bslice_conn *conn, int fd,
		      const struct deadline *deadline)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN },
				{ .fd = conn->sock, .events = POLLOUT } };

	return poll_until(fds, conn->out.stuck ? 2 : 1, deadline, NO_MESSAGE);
}

static int read_or_wait(struct bslice_conn *conn, bool may_sleep,
			const struct deadline *deadline)
{
	int err = read_once(conn, may_sleep && !conn->out.stuck);

	if (err == -EAGAIN)
		err = bslice__conn_wait(conn, conn->sock, deadline);
	if (err && !is_wait(err))
		return err;
	/* This may note a cause of its own. */
	bslice__conn_try_output(conn);
	return err && err != -EINTR ? out_of_time(deadline, NO_MESSAGE) : err;
}

static int end_of_input(const struct bslice_conn *conn)
{
	if (conn->error)
		return conn_error(conn);
	if (conn->move.heard & HEARD_MOVED && !conn->in.ended)
		return MOVED;
	if (conn->in.checked < conn->in.end && !conn->in.ended)
		return error_because(
			EPIPE,
			"end of file: the peer went in the middle of a message");
	return end_of_file();
}

/* Returns 0, an error, or MOVED if the next message will come through the channel. */
int bslice__conn_read_message(struct bslice_conn *conn,
			      struct bslice_message *message,
			      const struct deadline *deadline)
{
	struct conn_input *in = &conn->in;
	int err = 0;

	pthread_mutex_lock(&in->lock);
	while (!err && !in->waiting && !in->ended && can_read(conn))
		err = read_or_wait(conn, is_forever(deadline), deadline);
	/* A peer that has sent its end of file may still ask to move. */
	if (!err && !in->waiting && can_read(conn))
		read_or_wait(conn, false, NO_WAIT);
	if (!err)
		err = in->waiting ? deliver(conn, message) : end_of_input(conn);
	if (!err)
		bslice__conn_try_output(conn);
	unlock_input(conn);
	return err;
}

/* A second attached buffer would have no place to wait. */
static bool can_read_ahead(const struct bslice_conn *conn)
{
	return conn->in.end - conn->in.next < READ_MAX &&
	       conn->in.attached_fd == NO_FD;
}

/* For a side that only sends, and would not otherwise hear the peer's limit or offer. */
void bslice__conn_read_ahead(struct bslice_conn *conn)
{
	if (pthread_mutex_trylock(&conn->in.lock))
		return;
	if (can_read(conn) && can_read_ahead(conn))
		read_once(conn, false);
	unlock_input(conn);
}

/* Returns 0 once the move has a result. */
int bslice__conn_read_answer(struct bslice_conn *conn,
			     const struct deadline *deadline)
{
	int err = 0;

	pthread_mutex_lock(&conn->in.lock);
	while (!err && !conn->move.result && !conn->move.heard) {
		if (!can_read(conn))
			err = conn->error ? conn_error(conn) : peer_is_gone();
		else if (!can_read_ahead(conn))
			err = error_because(
				ENOBUFS,
				"the peer's answer is behind messages: receive those first");
		else
			err = read_or_wait(conn, false, deadline);
	}
	unlock_input(conn);
	return is_wait(err) && err != -EINTR ?
		       out_of_time(deadline, "the peer has not answered") :
		       err;
}

/*
 * Drops what was not received, after shutdown(2). That alone would not wake a peer that
 * polls for room, nor let go of the buffers that it has attached.
 */
void bslice__conn_end_input(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;
	uint8_t unwanted[4096];

	pthread_mutex_lock(&in->lock);
	while (recv(conn->sock, unwanted, sizeof(unwanted), MSG_DONTWAIT) > 0)
		;
	drop_fd(&in->unclaimed_fd);
	drop_fd(&in->attached_fd);
	in->ended = true;
	in->at_eof = true;
	in->waiting = 0;
	in->end = in->checked;
	in->moved = false;
	if (!conn->move.heard) {
		conn->move.heard = HEARD_NOTHING;
		conn->out.due = true;
	}
	unlock_input(conn);
	bslice__conn_try_output(conn);
}

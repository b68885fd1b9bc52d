// SPDX-License-Identifier: MIT
/*
 * Reading frames from a connection's socket. Each is checked as soon as it is read, so
 * that the move can go on behind messages which the program has not asked for yet.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "conn.h"
#include "facts.h"
#include "mapping.h"
#include "socket.h"

#define READ_MIN ((size_t)1024)
/* The most that one read adds to a block, and that a look for the peer's answer holds. */
#define READ_MAX ((size_t)256 * 1024)

#define NO_MESSAGE "no message has arrived"

/* The frames of a block start at a multiple of their size. */
static struct frame *frame_at(const struct conn_input *in, size_t offset)
{
	return (struct frame *)(in->block->bytes + offset);
}

static size_t frame_size(const struct frame *frame)
{
	uint64_t len = frame->len_and_kind >> 8;

	if ((uint8_t)frame->len_and_kind != FRAME_MESSAGE)
		return sizeof(*frame);
	return sizeof(*frame) + len + frame_padding(len);
}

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

static int broken(struct bslice_conn *conn, const char *cause)
{
	return bslice__conn_fail(conn, EPROTO, cause);
}

static int check_hello(struct bslice_conn *conn, struct frame *frame)
{
	const struct hello ours = { HELLO_MAGIC, 0, 0 };
	struct hello hello;

	memcpy(&hello, frame, sizeof(hello));
	if (memcmp(hello.magic, ours.magic, sizeof(ours.magic)))
		return broken(conn,
			      "the peer does not speak bslice's protocol");
	if (hello.version < HELLO_VERSION)
		return broken(conn,
			      "the peer gave an unknown protocol version");
	conn->peer_max_len = MIN(hello.max_len, LIMIT_UNKNOWN - 1);
	conn->in.greeted = true;
	/* Delivery skips it, as it does all that is no message. */
	*frame = (struct frame){};
	return 0;
}

static int claim_fd(struct bslice_conn *conn, int *fd)
{
	if (conn->in.unclaimed_fd == NO_FD)
		return broken(conn,
			      "a frame from the peer lacks its descriptor");
	*fd = conn->in.unclaimed_fd;
	conn->in.unclaimed_fd = NO_FD;
	return 0;
}

/* Each side may offer once, and then answer once. */
static int check_move(struct bslice_conn *conn, enum frame_kind kind)
{
	struct conn_move *move = &conn->move;
	unsigned int heard = move->heard;
	int err;

	if (kind == FRAME_OFFER && !heard) {
		err = claim_fd(conn, &move->offer_fd);
		if (err)
			return err;
		heard = HEARD_OFFER;
	} else if (kind == FRAME_STAY && !(heard & HEARD_STAY)) {
		heard |= HEARD_STAY;
	} else if (kind == FRAME_MOVED && heard == HEARD_OFFER &&
		   move->receiver && !conn->in.ended) {
		heard |= HEARD_MOVED;
	} else {
		return broken(conn,
			      "the peer sent a step of the move out of turn");
	}
	move->heard = heard;
	conn->out.due = true;
	return 0;
}

/* Checks a header, and acts on it unless bytes follow it. */
static int check_header(struct bslice_conn *conn, const struct frame *frame)
{
	enum frame_kind kind = (uint8_t)frame->len_and_kind;
	uint64_t len = frame->len_and_kind >> 8;

	if (kind < FRAME_MESSAGE || kind > FRAME_STAY ||
	    (kind > FRAME_ATTACHED && (len || frame->tag)))
		return broken(conn, "the peer sent a frame of an unknown kind");
	if (kind > FRAME_END)
		return check_move(conn, kind);
	if (conn->in.ended)
		return broken(conn, "the peer went on after its end of file");
	if (len > conn->max_len || len > BSLICE_LEN_MAX || len > SIZE_MAX / 2)
		return bslice__conn_fail(
			conn, EMSGSIZE,
			"the peer sent a message that is longer than this side's max_len");
	conn->in.ended = kind == FRAME_END;
	return kind == FRAME_ATTACHED ? claim_fd(conn, &conn->in.attached_fd) :
					0;
}

static int stray_fd(struct bslice_conn *conn)
{
	return broken(conn,
		      "the peer sent a descriptor that belongs to no frame");
}

static void check_frames(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;

	while (in->end - in->checked >= sizeof(struct frame)) {
		struct frame *frame = frame_at(in, in->checked);
		enum frame_kind kind;

		if (in->greeted ? check_header(conn, frame) :
				  check_hello(conn, frame))
			return;
		if (frame_size(frame) > in->end - in->checked)
			return;
		in->checked += frame_size(frame);
		kind = (uint8_t)frame->len_and_kind;
		in->waiting += kind == FRAME_MESSAGE || kind == FRAME_ATTACHED;
		/* The socket has nothing more to say. */
		if (kind == FRAME_MOVED)
			in->end = in->checked;
	}
	if (in->checked == in->end && in->unclaimed_fd != NO_FD)
		stray_fd(conn);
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
	size_t need = in->end + 1, size;

	if (in->end - in->checked >= sizeof(struct frame))
		need = in->checked + frame_size(frame_at(in, in->checked));
	if (block && need <= in->size)
		return 0;
	size = need - in->next + MAX(in->read_size, READ_MIN);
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

/* Returns 0 if it learned anything, even that the connection is over. */
static int read_once(struct bslice_conn *conn, bool may_sleep)
{
	struct conn_input *in = &conn->in;
	int fd = NO_FD, ret = make_room(conn);
	size_t len = in->size - in->end;

	if (ret)
		return ret;
	ret = bslice__recv_fds(conn->sock, in->block->bytes + in->end, &len,
			       &fd, 1, may_sleep ? 0 : MSG_DONTWAIT);
	/* ECONNRESET only says that the peer left some of our bytes unread. */
	in->at_eof = ret == -EPIPE || ret == -ECONNRESET;
	if (in->at_eof)
		return 0;
	if (ret == -EMFILE)
		fd = ret;
	else if (ret < 0 && ret != -EBADMSG)
		return ret;
	if (ret == -EBADMSG || (ret && in->unclaimed_fd != NO_FD)) {
		if (ret > 0)
			close(fd);
		stray_fd(conn);
		return 0;
	}
	if (ret)
		in->unclaimed_fd = fd;
	in->end += len;
	/* The bytes after a message must not be left over from other uses of the heap. */
	memset(in->block->bytes + in->end, 0, PADDING);
	in->read_size = MIN(MAX(2 * len, in->read_size / 2), READ_MAX);
	check_frames(conn);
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
	if (err == -EMFILE || err == -ENFILE || err == -ENOMEM ||
	    err == -EDQUOT)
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
	close(conn->in.attached_fd);
	conn->in.attached_fd = NO_FD;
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

	while ((uint8_t)frame->len_and_kind != FRAME_MESSAGE &&
	       (uint8_t)frame->len_and_kind != FRAME_ATTACHED)
		frame++;
	*message = (struct bslice_message){ .len = frame->len_and_kind >> 8,
					    .tag = frame->tag };
	if ((uint8_t)frame->len_and_kind == FRAME_MESSAGE)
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
	if (!err || is_wait(err))
		bslice__conn_try_output(conn);
	return err;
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

/* Drops what was not received. */
void bslice__conn_end_input(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;

	pthread_mutex_lock(&in->lock);
	in->ended = true;
	in->at_eof = true;
	in->waiting = 0;
	in->end = in->checked;
	in->moved = false;
	unlock_input(conn);
}

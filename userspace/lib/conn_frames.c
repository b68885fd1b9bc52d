// SPDX-License-Identifier: MIT
/*
 * Checking the frames from a connection's socket. Each is checked as soon as it is read,
 * so that the move can go on behind messages which the program has not asked for yet.
 * The caller holds in.lock.
 */
#include "conn.h"

static int check_hello(struct bslice_conn *conn, struct frame *frame)
{
	const struct hello ours = { HELLO_MAGIC, 0, 0 };
	struct hello hello;

	memcpy(&hello, frame, sizeof(hello));
	if (memcmp(hello.magic, ours.magic, sizeof(ours.magic)) != 0)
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
	if (conn->in.unclaimed_fd == EXTRA_FDS)
		return broken(conn,
			      "a frame from the peer has extra descriptors");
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
	enum frame_kind kind = frame_kind(frame);
	uint64_t len = frame_len(frame);

	if (kind < FRAME_MESSAGE || kind > FRAME_STAY ||
	    (kind > FRAME_ATTACHED && (len || frame->tag)))
		return broken(conn, "the peer sent a frame of an unknown kind");
	if (kind > FRAME_END)
		return check_move(conn, kind);
	if (conn->in.ended)
		return broken(conn, "the peer went on after its end of file");
	if (len > conn->max_len)
		return bslice__conn_fail(
			conn, EMSGSIZE,
			"the peer sent a message that is longer than this side's max_len");
	conn->in.ended = kind == FRAME_END;
	return kind == FRAME_ATTACHED ? claim_fd(conn, &conn->in.attached_fd) :
					0;
}

void bslice__conn_check_frames(struct bslice_conn *conn)
{
	struct conn_input *in = &conn->in;

	while (in->end - in->checked >= sizeof(struct frame)) {
		struct frame *frame = frame_at(in, in->checked);
		enum frame_kind kind;

		if (in->greeted ? check_header(conn, frame) :
				  check_hello(conn, frame))
			return;
		if (frame_size(frame) > in->end - in->checked)
			break;
		in->checked += frame_size(frame);
		kind = frame_kind(frame);
		in->waiting += kind == FRAME_MESSAGE || kind == FRAME_ATTACHED;
		/* The socket has nothing more to say. */
		if (kind == FRAME_MOVED)
			in->end = in->checked;
	}
	if (in->unclaimed_fd == EXTRA_FDS ||
	    (in->checked == in->end && in->unclaimed_fd != NO_FD))
		broken(conn,
		       "the peer sent a descriptor that belongs to no frame");
}

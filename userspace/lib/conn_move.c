// SPDX-License-Identifier: MIT
/*
 * All that a connection says besides messages: its offer of a channel, its answer to the
 * peer's offer, and its end of file. Whichever thread has out.lock says what is due.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "conn.h"

/*
 * Channels cost about as much to set up as a socket takes for 1 MiB, where each message
 * counts as 4 KiB more than its length.
 */
#define TRAFFIC_TO_MOVE ((uint64_t)1 << 20)
#define MESSAGE_COST 4096

#define BUSY_SOCKET_BUFFER (512 * 1024)
#define RING_CAPACITY ((size_t)256 * 1024)
#define LANE_CAPACITY ((size_t)64 * 1024)

/* Adds a message to the @traffic of one direction, whose lock the caller holds. */
void bslice__conn_count(struct bslice_conn *conn, uint64_t *traffic,
			uint64_t len)
{
	if (*traffic >= TRAFFIC_TO_MOVE)
		return;
	*traffic += len + MESSAGE_COST;
	if (*traffic < TRAFFIC_TO_MOVE)
		return;
	conn->move.wanted = true;
	conn->out.due = true;
	/* In case it stays. A socket that the program made keeps its own setting. */
	if (traffic == &conn->out.traffic && conn->role != ROLE_UNKNOWN)
		setsockopt(conn->sock, SOL_SOCKET, SO_SNDBUF,
			   &(int){ BUSY_SOCKET_BUFFER }, sizeof(int));
}

/* Decides to stay on the socket, because of @err, which is this thread's last error. */
static void refuse(struct bslice_conn *conn, int err)
{
	if (conn->move.result)
		return;
	conn->move.cause = bslice_take_cause(err);
	conn->move.result = -lasting(err);
}

/* A Unix socket takes so few bytes whole or not at all, so this leaves no rest. */
static int say(struct bslice_conn *conn, enum frame_kind kind, int fd,
	       const struct deadline *deadline)
{
	struct frame frame = make_frame(kind, 0, 0);

	return bslice__conn_write(conn, &frame, NULL, fd, deadline);
}

static int make_ring(struct bslice_conn *conn)
{
	unsigned int flags = conn->flags &
			     (BSLICE_CHANNEL_BYTES | BSLICE_RECEIVE_SLICES);
	struct bslice_receiver *receiver;
	int err;

	if (conn->move.receiver)
		return 0;
	err = bslice_receiver_new(&receiver, RING_CAPACITY, conn->max_len,
				  flags);
	if (err)
		return err;
	err = bslice_receiver_set(receiver, BSLICE_OPTION_MAX_HELD,
				  CONN_MAX_HELD);
	if (err)
		bslice_receiver_free(receiver);
	else
		conn->move.receiver = receiver;
	return err;
}

static void free_ring(struct bslice_conn *conn)
{
	pthread_mutex_lock(&conn->lock);
	bslice_receiver_free(atomic_exchange(&conn->move.receiver, NULL));
	pthread_mutex_unlock(&conn->lock);
}

/* Each try has a sender of its own: one that we kept would hold off end of file. */
static int offer(struct bslice_conn *conn, const struct deadline *deadline)
{
	int err = make_ring(conn), fd = err;

	if (!err)
		fd = bslice_sender_new_fd(conn->move.receiver, conn->role,
					  BSLICE_SEND_ONLY);
	if (fd < 0) {
		refuse(conn, fd);
		return 0;
	}
	err = say(conn, FRAME_OFFER, fd, deadline);
	close(fd);
	if (is_wait(err))
		return err;
	if (err)
		refuse(conn, err);
	conn->move.offered = !err;
	return 0;
}

/* A peer could hand a server its own sender, and leave it talking to itself for ever. */
static bool is_our_kind(struct bslice_conn *conn,
			const struct bslice_channel_info_args *theirs)
{
	struct bslice_receiver *receiver = conn->move.receiver;
	struct bslice_channel_info_args ours;

	if (conn->role != ROLE_UNKNOWN && theirs->badge == conn->role)
		return true;
	return receiver &&
	       !bslice_channel_query(bslice_receiver_fd(receiver), &ours) &&
	       ours.id == theirs->id;
}

static int check_offer(struct bslice_conn *conn, int fd)
{
	struct bslice_channel_info_args info;
	int err = bslice_channel_query(fd, &info);

	if (err == -EBADFD || err == -ENOTTY ||
	    (!err && info.type != BSLICE_TYPE_SENDER))
		return bslice__conn_fail(
			conn, EPROTO,
			"the peer offered a descriptor that is no channel's sending end");
	if (err)
		return err;
	if (info.options & BSLICE_CHANNEL_VALID_ONLY ||
	    is_our_kind(conn, &info))
		return bslice__conn_fail(
			conn, EPROTO,
			"the peer offered a channel that it did not make for this connection");
	return 0;
}

static void take_offer(struct bslice_conn *conn)
{
	struct conn_move *move = &conn->move;
	int fd = move->offer_fd, err = 0;

	if (fd == NO_FD)
		return;
	move->offer_fd = NO_FD;
	if (fd < 0) {
		refuse(conn, own_error(-fd));
		return;
	}
	if (!move->result) {
		err = check_offer(conn, fd);
		if (!err)
			err = bslice_sender_from_fd(&move->offer, fd);
	}
	if (err)
		refuse(conn, err);
	close(fd);
}

/* The last that this side says of the move. Only a side that still sends needs the offer. */
static int answer(struct bslice_conn *conn, const struct deadline *deadline)
{
	struct conn_move *move = &conn->move;
	bool moves = !move->result && !conn->out.ending;
	int err;

	/* If a limit refuses the lane, each send is a system call. */
	if (moves)
		bslice_sender_open_lane(move->offer, LANE_CAPACITY);
	err = say(conn, moves ? FRAME_MOVED : FRAME_STAY, NO_FD, deadline);
	if (is_wait(err))
		return err;
	move->answered = true;
	if (err)
		refuse(conn, err);
	if (!move->result)
		move->result = MOVED;
	if (moves && !err)
		conn->out.sender = move->offer;
	else
		bslice_sender_free(move->offer);
	move->offer = NULL;
	if (conn->flags & BSLICE_CONN_NEED_MODULE && move->result < 0 &&
	    move->result != -EPIPE)
		return bslice__conn_fail(conn, -move->result, move->cause);
	return 0;
}

static int negotiate(struct bslice_conn *conn, const struct deadline *deadline)
{
	struct conn_move *move = &conn->move;
	unsigned int heard = move->heard;
	int err;

	if (!heard && !move->wanted)
		return 0;
	if (conn->flags & BSLICE_CONN_SOCKET_ONLY)
		refuse(conn,
		       error_because(
			       ENODEV,
			       "this side has asked to stay on the socket"));
	if (heard & HEARD_OFFER)
		take_offer(conn);
	if (heard == HEARD_STAY)
		refuse(conn,
		       error_because(
			       ENODEV,
			       "the peer stays on the socket: it cannot use the module, a limit refused it, or it chose to"));
	if (heard == HEARD_NOTHING)
		refuse(conn,
		       error_because(
			       EPIPE,
			       "this side has shut its receiving half down"));
	if (!move->offered && !move->result) {
		err = offer(conn, deadline);
		if (err)
			return err;
	}
	if (heard & (HEARD_STAY | HEARD_NOTHING))
		free_ring(conn);
	if (move->answered)
		return 0;
	return move->offer || move->result ? answer(conn, deadline) : 0;
}

static int say_what_is_due(struct bslice_conn *conn,
			   const struct deadline *deadline)
{
	struct conn_output *out = &conn->out;
	int err = bslice__conn_write_rest(conn, deadline);

	/* The usual limit can wait, and share a system call with the first frame. */
	if (!err && !out->greeted && conn->max_len != CONN_MAX_LEN_DEFAULT)
		err = bslice__conn_write(conn, NULL, NULL, NO_FD, deadline);
	if (!err)
		err = negotiate(conn, deadline);
	if (!err && out->ending && !out->ended) {
		err = say(conn, FRAME_END, NO_FD, deadline);
		out->ended = !err;
	}
	return err;
}

/* Returns 0 once nothing is left to write. The caller holds out.lock. */
int bslice__conn_catch_up(struct bslice_conn *conn,
			  const struct deadline *deadline)
{
	int err;

	conn->out.due = false;
	err = conn->error ? 0 : say_what_is_due(conn, deadline);
	conn->out.stuck = is_wait(err);
	return conn->error ? conn_error(conn) : err;
}

/* A thread that could not get the lock has set due, and left its work to us. */
void bslice__conn_unlock_output(struct bslice_conn *conn)
{
	struct conn_output *out = &conn->out;

	do {
		if (out->due)
			bslice__conn_catch_up(conn, NO_WAIT);
		pthread_mutex_unlock(&out->lock);
		/* Pairs with the store of due, before that thread's trylock. */
		atomic_thread_fence(memory_order_seq_cst);
	} while (out->due && !pthread_mutex_trylock(&out->lock));
	bslice__conn_update_watch(conn);
}

/* Says what is due or stuck, if that needs no wait. */
void bslice__conn_try_output(struct bslice_conn *conn)
{
	if (!conn->out.due && !conn->out.stuck)
		return;
	conn->out.due = true;
	if (!pthread_mutex_trylock(&conn->out.lock))
		bslice__conn_unlock_output(conn);
}

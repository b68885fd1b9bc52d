/* SPDX-License-Identifier: MIT */
/*
 * The parts of a connection. docs/protocol.md has what they say on the socket.
 *
 * From the bottom: conn_watch.c, conn_output.c, conn_move.c, conn_frames.c, conn_input.c,
 * conn_send.c, conn.c and listener.c. The locks nest in this order: in.lock, out.lock,
 * lock. A thread that holds in.lock only tries for out.lock, since a sender may sleep
 * with it.
 */
#ifndef BSLICE_LIB_CONN_H
#define BSLICE_LIB_CONN_H

#include <poll.h>
#include <stdatomic.h>

#include "attachment.h"
#include "deadline.h"

#define CONN_MAX_LEN_DEFAULT ((size_t)64 << 20)
/* No sum of a length and a block's size can overflow. */
#define CONN_LEN_MAX ((size_t)MIN(BSLICE_LEN_MAX, SIZE_MAX / 4))
#define LIMIT_UNKNOWN SIZE_MAX
/* The large messages that may wait for the peer. One larger still may wait alone. */
#define CONN_MAX_HELD ((size_t)8 << 20)

#define HELLO_MAGIC                          \
	{                                    \
		'b', 's', 'l', 'i', 'c', 'e' \
	}
#define HELLO_VERSION 1

struct hello {
	char magic[6];
	uint16_t version;
	uint64_t max_len;
};

enum frame_kind {
	FRAME_MESSAGE = 1,
	FRAME_ATTACHED = 2,
	FRAME_END = 3,
	FRAME_OFFER = 4,
	FRAME_MOVED = 5,
	FRAME_STAY = 6,
};

struct frame {
	uint64_t len_and_kind; /* the kind is the low byte */
	uint64_t tag;
};

static inline struct frame make_frame(enum frame_kind kind, uint64_t len,
				      uint64_t tag)
{
	return (struct frame){ len << 8 | kind, tag };
}

static inline enum frame_kind frame_kind(const struct frame *frame)
{
	return (uint8_t)frame->len_and_kind;
}

static inline uint64_t frame_len(const struct frame *frame)
{
	return frame->len_and_kind >> 8;
}

/* The bytes after a message, which give its NUL a place. */
static inline size_t frame_padding(uint64_t len)
{
	return sizeof(struct frame) - len % sizeof(struct frame);
}

/* How a side got its socket. It is the badge of the sender that it offers. */
enum conn_role {
	ROLE_UNKNOWN,
	ROLE_ACCEPTED,
	ROLE_CONNECTED
};

struct conn_input {
	/* Guards all but the atomic fields. The receiving thread sleeps with it. */
	pthread_mutex_t lock;
	/* NULL, or @size bytes that end with padding. Messages are used in place. */
	struct attachment *block;
	size_t size;
	/* In @block: delivered, then checked, then read. */
	size_t next, checked, end;
	size_t waiting; /* the messages between @next and @checked */
	size_t read_size;
	uint64_t serial; /* the key of the last entry in the connection's held */
	uint64_t traffic;
	/* Each is a descriptor, NO_FD, or -EMFILE if the kernel had to drop it. */
	int unclaimed_fd, attached_fd;
	bool greeted, ended, at_eof;
	/* A receive would not wait, though the socket may not be readable. */
	atomic_bool ready;
	/* All messages of the socket are delivered, and the rest are in the channel. */
	atomic_bool moved;
};

#define NO_FD (-1)
/* In @unclaimed_fd: more came than one frame can have, and all are closed. */
#define EXTRA_FDS (-EBADMSG)

/* The frames of a block start at a multiple of their size. */
static inline struct frame *frame_at(const struct conn_input *in, size_t offset)
{
	return (struct frame *)(in->block->bytes + offset);
}

static inline size_t frame_size(const struct frame *frame)
{
	uint64_t len = frame_len(frame);

	if (frame_kind(frame) != FRAME_MESSAGE)
		return sizeof(*frame);
	return sizeof(*frame) + len + frame_padding(len);
}

struct conn_output {
	/* Guards the socket's writing side, and all but the atomic fields. */
	pthread_mutex_t lock;
	/* The part of a frame that the socket has not taken. */
	uint8_t *rest;
	size_t rest_len, rest_sent;
	uint64_t traffic;
	bool greeted, ending, ended;
	/* The bytes that bslice_conn_send() has put on the socket by reference. */
	atomic_size_t referenced;
	/* Whoever has or next gets the lock must call bslice__conn_catch_up(). */
	atomic_bool due;
	/* Something is left to write when the socket has room. */
	atomic_bool stuck;
	/* Set once FRAME_MOVED is written. Sends then take no lock. */
	struct bslice_sender *_Atomic sender;
};

/* The bits of conn_move.heard. */
enum {
	HEARD_OFFER = 1,
	HEARD_MOVED = 2,
	HEARD_STAY = 4,
	HEARD_NOTHING = 8 /* and nothing can come, after SHUT_RD */
};

#define MOVED 1

struct conn_move {
	atomic_bool wanted;
	/* Set by the input, which stores @offer_fd before HEARD_OFFER. */
	atomic_uint heard;
	int offer_fd;
	/* These belong to out.lock. */
	struct bslice_sender *offer;
	bool offered, answered;
	/* 0 until it is known, then MOVED or an error. @cause is stored first. */
	atomic_int result;
	const char *cause;
	/* Freed under the connection's lock, and only after HEARD_STAY or HEARD_NOTHING. */
	struct bslice_receiver *_Atomic receiver;
};

enum {
	WATCH_SOCKET,
	WATCH_RECEIVER,
	WATCH_SENDER,
	WATCH_READY,
	WATCHED
};

struct conn_watch {
	atomic_int epoll; /* NO_FD until the program asks for it */
	int events;
	struct pollfd added[WATCHED];
};

struct bslice_conn {
	int sock;
	unsigned int flags;
	enum conn_role role;
	size_t max_len;
	atomic_size_t peer_max_len; /* LIMIT_UNKNOWN until the peer has greeted */
	/* Guards @watch, and setting @error. It is never held in a wait. */
	pthread_mutex_t lock;
	/* What ended the connection, or 0. @cause is stored first. */
	atomic_int error;
	const char *cause;
	struct conn_input in;
	struct conn_output out;
	struct conn_move move;
	struct conn_watch watch;
	/* Blocks of input and attached buffers, until their messages are released. */
	struct attachments held;
};

/* The low bit of priv.end, for a message of the socket. The rest is its entry in held. */
#define FROM_SOCKET 1

/* conn_watch.c */
int bslice__conn_fail(struct bslice_conn *conn, int code, const char *cause);
void bslice__conn_update_watch(struct bslice_conn *conn);
void bslice__conn_close_watch(struct bslice_conn *conn);

static inline int conn_error(const struct bslice_conn *conn)
{
	int code = conn->error;

	return code ? error_because(code, conn->cause) : 0;
}

/* The code for @err as a lasting result. mmap(2) gives EAGAIN for a limit. */
static inline int lasting(int err)
{
	return is_wait(err) ? ENOMEM : -err;
}

static inline int broken(struct bslice_conn *conn, const char *cause)
{
	return bslice__conn_fail(conn, EPROTO, cause);
}

/* conn_output.c. The caller holds out.lock. */
int bslice__conn_write_rest(struct bslice_conn *conn,
			    const struct deadline *deadline);
int bslice__conn_write(struct bslice_conn *conn, const struct frame *frame,
		       const void *bytes, int fd,
		       const struct deadline *deadline);

static inline int peer_is_gone(void)
{
	return error_because(
		EPIPE,
		"the peer has closed the connection, or its receiving half");
}

static inline int end_of_file(void)
{
	return error_because(
		EPIPE,
		"end of file: the peer has closed the connection, or its sending half");
}

/* conn_move.c */
int bslice__conn_catch_up(struct bslice_conn *conn,
			  const struct deadline *deadline);
void bslice__conn_unlock_output(struct bslice_conn *conn);
void bslice__conn_try_output(struct bslice_conn *conn);
void bslice__conn_count(struct bslice_conn *conn, uint64_t *traffic,
			uint64_t len);

/* conn_frames.c */
void bslice__conn_check_frames(struct bslice_conn *conn);

/* conn_input.c */
int bslice__conn_read_message(struct bslice_conn *conn,
			      struct bslice_message *message,
			      const struct deadline *deadline);
int bslice__conn_read_answer(struct bslice_conn *conn,
			     const struct deadline *deadline);
void bslice__conn_read_ahead(struct bslice_conn *conn);
void bslice__conn_end_input(struct bslice_conn *conn);
void bslice__conn_put(struct bslice_conn *conn, struct attachment *held);
int bslice__conn_wait(struct bslice_conn *conn, int fd,
		      const struct deadline *deadline);

/* conn.c */
int bslice__conn_check_flags(unsigned int flags);
int bslice__conn_new(struct bslice_conn **conn, int sock, enum conn_role role,
		     size_t max_len, unsigned int flags);

#endif

/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways to use connections, and to play a peer by hand, from docs/protocol.md. */
#ifndef SELFTESTS_CONN_HELPERS_H
#define SELFTESTS_CONN_HELPERS_H

#include "lib_helpers.h"

#include <poll.h>

#define PATIENCE_MS 60000
#define NAME_SIZE 32

int send_bytes(struct bslice_conn *conn, const void *bytes, size_t len,
	       uint64_t tag, int timeout_ms);

/* Sends each message back. Returns 0 if the connection ended with EPIPE. */
int echo(struct bslice_conn *conn);

/* The tag of the next message, which is released, or an error. */
int64_t next_tag(struct bslice_conn *conn, int timeout_ms);

bool is_ready(struct bslice_conn *conn, int events, int timeout_ms);

/* Both ends of a connection, in this process. None of these calls waits. */
void make_pair(struct bslice_conn *ends[2], unsigned int first_flags,
	       unsigned int second_flags);
int move_pair(struct bslice_conn *ends[2]);
void free_pair(struct bslice_conn *ends[2]);
bool talks_both_ways(struct bslice_conn *ends[2]);

/* Receives a message that may be too long for the socket to take at once. */
int recv_flushing(struct bslice_conn *from, struct bslice_conn *to,
		  struct bslice_message *msg);

/* Listens at an abstract @name of this process's own. */
struct bslice_listener *listen_here(char name[NAME_SIZE], size_t max_len);

enum raw_kind {
	MESSAGE = 1,
	ATTACHED,
	END,
	OFFER,
	MOVED,
	STAY
};

struct raw_hello {
	char magic[6];
	uint16_t version;
	uint64_t max_len;
};

#define RAW_HELLO ((struct raw_hello){ "bslice", 1, 64 * MIB })

/* Accepts a connection whose other end is the plain socket @raw. */
struct bslice_conn *accept_raw(int *raw);

/* One sendmsg(2), with up to two @copies of @fd. */
void raw_write(int raw, const void *bytes, size_t len, int fd, int copies);

void raw_greet(int raw);

/* A frame, with @fd unless that is negative. A message gets 16 zeros after its header. */
void raw_say(int raw, enum raw_kind kind, uint64_t len, uint64_t tag, int fd);

/* The sender that a side offers, if that is the first thing it says. */
int raw_take_offer(int raw);

#endif

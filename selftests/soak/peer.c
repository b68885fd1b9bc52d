// SPDX-License-Identifier: GPL-2.0-only
/* The one kind of peer. Its seed decides all that it sends, and how. */
#include <err.h>
#include <pthread.h>
#include <string.h>

#include "peer.h"

static struct peer *self;
static const uint8_t *whole_text;
static struct bslice_sender *sender;
static struct bslice_conn *conn;

static void must(int result, const char *what)
{
	if (result < 0)
		errx(1, "peer %d: %s: %s", (int)self->id, what,
		     bslice_strerror(result));
}

/* Some peers send only short messages, some long ones too, and some mostly long ones. */
size_t length_of(const struct peer *peer, uint64_t n)
{
	static const unsigned int odds[] = { 1 << 30, 200, 30, 2 };
	uint64_t state = mix(peer->seed + n);

	if (!choose(&state, odds[peer->seed % 4]))
		return choose(&state, (MAX_LEN >> choose(&state, 6)) + 1);
	return choose(&state, choose(&state, 16) ? 200 : 20000);
}

static struct bslice_span bytes_of(uint64_t n)
{
	return bslice_span_mem(whole_text + tag_of(self, n) % STARTS,
			       length_of(self, n));
}

static int send_span(struct bslice_span span, uint64_t tag, int ms)
{
	return conn ? bslice_conn_send(conn, span, tag, ms) :
		      bslice_sender_send(sender, span, tag, ms);
}

static int send_attached(struct bslice_span span, uint64_t tag, int ms)
{
	struct bslice_buf string = {};
	int result = bslice_string_from(&string, span);

	if (result < 0)
		return result;
	result = conn ? bslice_conn_attach(conn, &string, 0, tag, ms) :
			bslice_sender_attach(sender, &string, 0, tag, ms);
	bslice_buf_close(&string);
	return result;
}

/* A send that times out has sent nothing, so repeating it must not bring a double. */
static void send_next(uint64_t *state)
{
	uint64_t n = self->sent, tag = tag_of(self, n);
	int ms = choose(state, 8) ? BSLICE_FOREVER : (int)choose(state, 4);
	bool attach = !choose(state, 40);
	int result;

	if (conn)
		self->fast = bslice_conn_has_moved(conn);
	/* A socket ends the connection if an attachment finds no free descriptor. */
	attach &= !conn || self->fast;
	for (;;) {
		result = attach ? send_attached(bytes_of(n), tag, ms) :
				  send_span(bytes_of(n), tag, ms);
		if (ms >= 0 && (result == -EAGAIN || result == -ETIMEDOUT))
			ms = BSLICE_FOREVER;
		else if (!again(result))
			break;
	}
	must(result, "send");
	if (conn && ms != BSLICE_FOREVER)
		must(PATIENTLY(bslice_conn_flush(conn, BSLICE_FOREVER)),
		     "flush");
	self->sent++;
}

static void read_reply(void)
{
	uint64_t n = self->served, tag = tag_of(self, n);
	struct bslice_message reply;

	must(PATIENTLY(bslice_conn_recv(conn, &reply, BSLICE_FOREVER)),
	     "receive");
	if (reply.tag != tag || reply.len != length_of(self, n) ||
	    memcmp(reply.ptr, whole_text + tag % STARTS, reply.len))
		errx(1, "peer %d: reply %d is lost or damaged", (int)self->id,
		     (int)n);
	bslice_conn_release(conn, &reply);
	self->served++;
}

static void *read_replies(void *unused __attribute__((unused)))
{
	for (;;)
		read_reply();
	return NULL;
}

static void wait_for_receipt(void)
{
	while (self->received < self->sent)
		usleep(500);
	self->served++;
}

/* A limit may refuse the lane or the move, and the peer then does without. */
static void arrive(uint64_t *state)
{
	bool hurry = choose(state, 2);
	size_t lane = 4096 << choose(state, 7);
	int result;

	if (sender) {
		self->arrived = true;
		result = hurry ? bslice_sender_open_lane(sender, lane) : 0;
		if (!is_shortage(result))
			must(result, "open a lane");
		self->fast = hurry && !result;
		return;
	}
	/* The service may not be listening yet. */
	while ((result = PATIENTLY(bslice_connect(&conn, SERVICE_NAME, 0, 0,
						  BSLICE_FOREVER))) ==
	       -ECONNREFUSED)
		usleep(PAUSE_MS * 1000);
	must(result, "connect");
	self->arrived = true;
	result = hurry ? bslice_conn_move(conn, BSLICE_FOREVER) : 0;
	if (!is_shortage(result) && result != -ENODEV && result != -EINTR)
		must(result, "move");
}

void peer_run(struct peer *peer, const uint8_t *text, struct bslice_sender *tx)
{
	uint64_t state = peer->seed, count = 1 + choose(&state, 600);
	pthread_t reader;

	self = peer;
	whole_text = text;
	sender = tx;
	arrive(&state);
	if (conn && self->role == FLOODING)
		must(-pthread_create(&reader, NULL, read_replies, NULL),
		     "start a thread");
	while (self->role != POLITE)
		send_next(&state);
	while (count--) {
		send_next(&state);
		if (conn)
			read_reply();
		else
			wait_for_receipt();
	}
	bslice_conn_free(conn);
	bslice_sender_free(sender);
	_exit(0);
}

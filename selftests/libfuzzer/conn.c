// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fuzzer plays a connection's peer. It chooses a greeting and frames, and a model of
 * docs/protocol.md says which messages must come of them, and then which error. That must
 * hold wherever the bytes are cut, and whenever the library reads. The host has no
 * module, so every descriptor is a wrong one.
 */
#include <poll.h>
#include <sys/eventfd.h>

#include <bslice.h>

#include "fuzzing.h"

#define FRAMES_MAX 24
#define LEN_MAX (400 * 1024)
#define HEADER 16
#define PADDING 64

enum kind {
	MESSAGE = 1,
	ATTACHED,
	END,
	OFFER,
	MOVED,
	STAY
};

struct frame {
	size_t start, end; /* in the stream */
	size_t fd_count;
	bool is_message;
	uint64_t len, tag;
};

/* The greeting is frame 0. */
struct model {
	struct frame frames[FRAMES_MAX];
	size_t count, len, max_len;
	bool socket_only, offered, stayed, ended;
	/* What the last frame ends the connection with, or 0. */
	int error;
	/* The last frame is a message, whose extra descriptors may be seen before it. */
	bool may_lose_last;
};

struct run {
	const struct model *model;
	struct bslice_conn *conn;
	size_t written;
	size_t next; /* the first frame that was not delivered or passed */
	struct bslice_message held[FRAMES_MAX];
};

static uint8_t stream[FRAMES_MAX * (LEN_MAX + 2 * HEADER)];
static int decoy;

static uint64_t draw_len(struct input *in)
{
	uint8_t byte = draw(in);

	if (byte < 200)
		return byte % 100;
	if (byte < 250)
		return 900 + 8 * draw(in);
	if (byte < 252)
		return LEN_MAX - 600 * draw(in);
	return (uint64_t)(draw(in) | 1) << (20 + draw(in) % 29);
}

/* A few bytes over and over, and one other among them. */
static void draw_text(struct input *in, uint8_t *text, size_t len)
{
	size_t unit = 1 + draw(in) % 8;

	for (size_t i = 0; i < MIN(unit, len); i++)
		text[i] = draw(in);
	for (; unit < len; unit *= 2)
		memcpy(text + unit, text, MIN(unit, len - unit));
	text[len * draw(in) / 255] = draw(in);
}

static size_t draw_fd_count(struct input *in, size_t usual)
{
	uint8_t byte = draw(in);

	return byte < 240 ? usual : byte % 4;
}

static int judge(struct model *model, const struct frame *frame, uint8_t kind)
{
	if (kind < MESSAGE || kind > STAY ||
	    (kind >= END && (frame->len || frame->tag)))
		return -EPROTO;
	if (kind <= END && model->ended)
		return -EPROTO;
	if (frame->len > model->max_len)
		return -EMSGSIZE;
	if (kind == ATTACHED || kind == MOVED)
		return -EPROTO;
	/* A side that stays anyway does not look at the offer. */
	if (kind == OFFER &&
	    (!model->socket_only || model->offered || model->stayed))
		return -EPROTO;
	if (kind == STAY && model->stayed)
		return -EPROTO;
	model->ended |= kind == END;
	model->offered |= kind == OFFER;
	model->stayed |= kind == STAY;
	return 0;
}

static void add_frame(struct input *in, struct model *model)
{
	struct frame *frame = &model->frames[model->count++];
	uint8_t byte = draw(in), kind = byte < 160 ? MESSAGE : byte % 8;
	size_t usual = kind == ATTACHED || kind == OFFER;
	uint64_t header[2];

	*frame = (struct frame){ .start = model->len,
				 .fd_count = draw_fd_count(in, usual) };
	if (kind <= ATTACHED || byte >= 240) {
		frame->len = draw_len(in);
		frame->tag = draw(in) * 0x0101010101010101ULL;
	}
	header[0] = frame->len << 8 | kind;
	header[1] = frame->tag;
	memcpy(stream + model->len, header, HEADER);
	model->len += HEADER;
	model->error = judge(model, frame, kind);
	/* With two faults, the cuts would decide which is seen. */
	if (model->error == -EMSGSIZE)
		frame->fd_count = usual;
	frame->is_message = kind == MESSAGE && !model->error;
	if (frame->is_message) {
		size_t padded = (frame->len / HEADER + 1) * HEADER;

		memset(stream + model->len + frame->len, 0xff,
		       padded - frame->len);
		draw_text(in, stream + model->len, frame->len);
		model->len += padded;
	}
	if (!model->error && frame->fd_count != usual) {
		model->error = -EPROTO;
		model->may_lose_last = frame->fd_count > 1;
	}
	frame->end = model->len;
}

static void draw_model(struct input *in, struct model *model)
{
	uint8_t choice = draw(in), change = draw(in);
	uint16_t version = 1;

	*model = (struct model){
		.frames[0] = { .end = HEADER,
			       .fd_count = draw_fd_count(in, 0) },
		.count = 1,
		.len = HEADER,
		.max_len = choice & 1 ? 50 : LEN_MAX,
		.socket_only = choice & 2,
	};
	memset(stream, 0xff, HEADER);
	memcpy(mempcpy(stream, "bslice", 6), &version, sizeof(version));
	if (change >= 240)
		stream[change % HEADER] = draw(in);
	memcpy(&version, stream + 6, sizeof(version));
	if (memcmp(stream, "bslice", 6) || !version ||
	    model->frames[0].fd_count)
		model->error = -EPROTO;
	for (int more = draw(in) % FRAMES_MAX; more && !model->error; more--)
		add_frame(in, model);
	/* The peer goes in the middle of its last frame. */
	if (!model->error && choice & 4) {
		struct frame *last = &model->frames[model->count - 1];

		model->len -= 1 +
			      (last->end - last->start - 1) * draw(in) / 255;
	}
}

static void check_facts(const struct bslice_message *msg)
{
	uint64_t runes = 0, first_invalid = BSLICE_NONE;
	uint32_t rune;

	for (size_t at = 0, width; at < msg->len; at += width, runes++) {
		width = bslice_rune_decode(msg->ptr + at, msg->len - at, &rune);
		if (width == 1 && msg->ptr[at] >= 0x80)
			first_invalid = MIN(first_invalid, at);
	}
	CHECK(msg->facts.runes == runes);
	CHECK(msg->facts.first_invalid == first_invalid);
	CHECK(msg->facts.valid == (first_invalid == BSLICE_NONE));
}

static void check_bytes(const struct bslice_message *msg,
			const struct frame *frame)
{
	volatile uint8_t last = msg->ptr[msg->len + PADDING];

	(void)last;
	CHECK(msg->len == frame->len && msg->tag == frame->tag);
	CHECK(!memcmp(msg->ptr, stream + frame->start + HEADER, msg->len));
	CHECK(!msg->ptr[msg->len]);
}

/* The next message, if all of it was written. */
static const struct frame *message_due(struct run *run)
{
	const struct model *model = run->model;

	for (; run->next < model->count; run->next++) {
		const struct frame *frame = &model->frames[run->next];

		if (frame->is_message)
			return frame->end <= run->written ? frame : NULL;
	}
	return NULL;
}

static bool is_ready(struct run *run)
{
	struct pollfd fd = { bslice_conn_fd(run->conn, POLLIN), POLLIN };

	return poll(&fd, 1, 0) == 1;
}

static int receive(struct run *run, bool hold)
{
	const struct model *model = run->model;
	const struct frame *due = message_due(run);
	bool was_ready = is_ready(run);
	struct bslice_message msg;
	int err = bslice_conn_recv(run->conn, &msg, 0);

	CHECK(err == -EAGAIN ? !is_ready(run) : was_ready);
	if (err) {
		CHECK(!due ||
		      (model->may_lose_last && run->next == model->count - 1));
		CHECK(err == -EAGAIN || err == -EPIPE ||
		      (err == model->error &&
		       run->written > model->frames[model->count - 1].start));
		CHECK(err != -EPIPE || model->ended ||
		      run->written == model->len);
		return err;
	}
	CHECK(due);
	check_bytes(&msg, due);
	/* The model takes much longer than the library. */
	if (msg.len < 4096)
		check_facts(&msg);
	if (hold)
		run->held[run->next] = msg;
	else
		bslice_conn_release(run->conn, &msg);
	run->next++;
	return 0;
}

/* A piece may span frames, but descriptors go with a piece that starts their frame. */
static bool write_piece(struct run *run, int sock, size_t len)
{
	const struct model *model = run->model;
	int fds[] = { decoy, decoy, decoy };
	size_t fd_count = 0;
	ssize_t ret;

	len = MIN(len, model->len - run->written);
	for (size_t i = 0; i < model->count; i++) {
		const struct frame *frame = &model->frames[i];

		if (frame->start == run->written)
			fd_count = frame->fd_count;
		else if (frame->start > run->written && frame->fd_count)
			len = MIN(len, frame->start - run->written);
	}
	ret = send_with_fds(sock, stream + run->written, len, fds, fd_count);
	if (ret < 0 && errno != EAGAIN)
		return false;
	if (ret < 0)
		receive(run, false);
	run->written += MAX(ret, 0);
	return true;
}

static void feed(struct input *in, struct run *run, int sock)
{
	static const uint8_t request[4096];

	while (run->written < run->model->len) {
		uint8_t cut = draw(in), then = draw(in);

		if (!write_piece(run, sock,
				 !cut	   ? SIZE_MAX :
				 cut < 128 ? cut :
					     (cut - 127) * 200))
			return;
		/* A long send reads ahead, to learn the peer's limit. */
		if (then & 1)
			bslice_conn_send(run->conn,
					 bslice_span_mem(request,
							 sizeof(request)),
					 0, 0);
		for (int i = 0; i < then >> 5; i++)
			receive(run, then & 2 << i % 4);
	}
}

static void finish(struct run *run)
{
	const struct model *model = run->model;
	int err;

	do
		err = receive(run, true);
	while (!err);
	/* After the peer's end of file, each call reads once. */
	for (int i = 0; i < 8; i++)
		err = receive(run, false);
	CHECK(err == (model->error ?: -EPIPE));
	for (size_t i = 0; i < model->count; i++)
		if (run->held[i].ptr)
			check_bytes(&run->held[i], &model->frames[i]);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	decoy = eventfd(0, 0);
	CHECK(decoy >= 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	/* One half says what is sent and the other how, so each can change alone. */
	struct input what = { bytes, bytes + len / 2 };
	struct input how = { what.end, bytes + len };
	struct model model;
	struct run run = { &model };
	int socks[2], were_open = open_above(decoy, 24);

	draw_model(&what, &model);
	CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, socks));
	CHECK(!bslice_conn_from_fd(&run.conn, socks[1], model.max_len,
				   model.socket_only ? BSLICE_CONN_SOCKET_ONLY :
						       0));
	close(socks[1]);
	feed(&how, &run, socks[0]);
	close(socks[0]);
	finish(&run);
	bslice_conn_free(run.conn);
	CHECK(open_above(decoy, 24) == were_open);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fuzzer plays a peer on a real Unix socket: it chooses the data and the
 * descriptors of each message, and which call receives it. The host has no
 * module, so every descriptor must be refused. The result must be the documented
 * one, with no ioctl made, no descriptor left open and the next message unharmed.
 */
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <bslice.h>

#include "fuzzing.h"

#define DATA_MAX (BSLICE_SOCKET_HEADER_MAX + 1)
#define MESSAGES_MAX 8
#define DECOYS 4

enum call {
	SOCKET_RECV,
	BUF_RECV,
	SENDER_FROM_SOCKET,
	CALLS
};

struct step {
	enum call call;
	size_t data_len, fd_count; /* what the peer sends */
	size_t header_room, part_room; /* what the receiver accepts */
	uint8_t first_byte;
	uint8_t decoy;
};

static int decoys[DECOYS];

/* A number up to @max, which is mostly small or near @max. */
static size_t draw_size(struct input *in, size_t max)
{
	uint8_t byte = draw(in);

	if (byte < 160)
		return byte % 8;
	return byte < 192 ? max - byte % 4 : (byte + 256 * draw(in)) % max;
}

static struct step draw_step(struct input *in)
{
	struct step step = { .call = draw(in) % CALLS };

	step.data_len = draw_size(in, DATA_MAX - 1) + 1;
	step.fd_count = draw_size(in, FDS_MAX);
	step.first_byte = draw(in);
	step.decoy = draw(in);
	step.part_room = 1;
	if (step.call == SOCKET_RECV) {
		step.header_room = draw_size(in, BSLICE_SOCKET_HEADER_MAX);
		step.part_room = draw_size(in, BSLICE_SOCKET_BUFS_MAX);
	}
	return step;
}

static void send_step(int sock, const struct step *step, const uint8_t *data)
{
	int fds[FDS_MAX];

	for (size_t i = 0; i < step->fd_count; i++)
		fds[i] = decoys[(step->decoy + i) % DECOYS];
	CHECK(send_with_fds(sock, data, step->data_len, fds, step->fd_count) ==
	      (ssize_t)step->data_len);
}

/* The documented result, and the bytes that must stay in the socket. */
static int expect(const struct step *step, bool stream, size_t *left)
{
	size_t room = MAX(step->header_room, 1);
	bool too_long = step->data_len > room;
	bool keeps_rest = stream && (!step->fd_count ||
				     (!step->header_room && !step->first_byte));

	*left = too_long && keeps_rest ? step->data_len - room : 0;
	if (step->fd_count > step->part_room)
		return -EBADMSG;
	if (too_long && !keeps_rest)
		return -EMSGSIZE;
	if (step->fd_count)
		return -EBADFD;
	return step->call == SOCKET_RECV ? 0 : -EBADMSG;
}

static int recv_header(int sock, const struct step *step, const uint8_t *data,
		       struct bslice_buf *dst)
{
	struct bslice_incoming parts[BSLICE_SOCKET_BUFS_MAX];
	size_t len = step->header_room;
	/* Of the exact size, so that ASan sees any overrun. */
	uint8_t *header = malloc(len);
	int ret;

	for (size_t i = 0; i < step->part_room; i++)
		parts[i] = (struct bslice_incoming){ dst, SIZE_MAX };
	ret = bslice_socket_recv(sock, header, &len, parts, step->part_room);
	if (!ret) {
		CHECK(len == MIN(step->header_room, step->data_len));
		CHECK(!memcmp(header, data, len));
	}
	free(header);
	return ret;
}

static void run_step(const int socks[2], bool stream, const struct step *step)
{
	uint8_t data[DATA_MAX], rest[DATA_MAX];
	struct bslice_sender *sender = NULL;
	struct bslice_buf dst = {};
	size_t left;
	int want = expect(step, stream, &left), ret;

	for (size_t i = 0; i < step->data_len; i++)
		data[i] = step->first_byte + i;
	send_step(socks[0], step, data);
	if (step->call == SOCKET_RECV)
		ret = recv_header(socks[1], step, data, &dst);
	else if (step->call == BUF_RECV)
		ret = bslice_buf_recv(&dst, socks[1], 0, SIZE_MAX);
	else
		ret = bslice_sender_from_socket(&sender, socks[1]);
	CHECK(ret == want);
	CHECK(!dst.type && !sender);
	CHECK(read(socks[1], rest, sizeof(rest)) ==
	      (left ? (ssize_t)left : -1));
	CHECK(!memcmp(rest, data + step->data_len - left, left));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	decoys[0] = memfd_create("decoy", 0);
	decoys[1] = eventfd(0, 0);
	CHECK(decoys[0] >= 0 && decoys[1] >= 0 && !pipe(decoys + 2));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t len)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET };
	struct input in = { bytes, bytes + len };
	int type = types[draw(&in) % 3], credentials = draw(&in) & 1, socks[2];
	int were_open;

	CHECK(!socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, socks));
	CHECK(!setsockopt(socks[1], SOL_SOCKET, SO_PASSCRED, &credentials,
			  sizeof(credentials)));
	were_open = open_above(socks[1], FDS_MAX);
	for (int i = 0; i < MESSAGES_MAX && in.next < in.end; i++) {
		struct step step = draw_step(&in);

		run_step(socks, type == SOCK_STREAM, &step);
	}
	CHECK(open_above(socks[1], FDS_MAX) == were_open);
	close(socks[0]);
	close(socks[1]);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* C's side of the exchanges that interop_test.go and conn_test.go describe. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <bslice.h>

#define SOCKET 3
#define ROUNDS 20
#define MAX_LEN (1 << 20)

#define CHECK(call) check(call, #call)

static void check(int err, const char *call)
{
	if (err < 0)
		errx(1, "%s: %s", call, bslice_strerror(err));
}

static void send_messages(char **texts, struct bslice_buf *last,
			  struct bslice_buf *slice)
{
	struct bslice_sender *tx;
	char number[16];

	CHECK(bslice_sender_from_socket(&tx, SOCKET));
	if (getenv("PEER_LANE"))
		CHECK(bslice_sender_open_lane(tx, 4096));
	for (int i = 0; texts[i]; i++)
		CHECK(bslice_sender_send(tx, bslice_span_cstr(texts[i]), i,
					 BSLICE_FOREVER));
	CHECK(bslice_sender_attach(tx, last, 0, 100, BSLICE_FOREVER));
	CHECK(bslice_sender_send(tx, bslice_span_buf(slice), 101,
				 BSLICE_FOREVER));
	for (int i = 0; i < 300; i++) {
		snprintf(number, sizeof(number), "%d", i);
		CHECK(bslice_sender_send(tx, bslice_span_cstr(number), i,
					 BSLICE_FOREVER));
	}
	bslice_sender_free(tx);
}

static void give(char **texts)
{
	struct bslice_buf last = {}, window = {}, slice = {};

	for (int i = 0; texts[i]; i++) {
		CHECK(bslice_string_from(&last, bslice_span_cstr(texts[i])));
		CHECK(bslice_buf_send(&last, SOCKET, BSLICE_RIGHT_EDGES, 0));
	}
	CHECK(bslice_buf_window(&window, &last, 1, last.len - 1, 0));
	CHECK(bslice_buf_send(&window, SOCKET, 0, 0));
	CHECK(bslice_buf_make(&slice, strlen(texts[0]), strlen(texts[0])));
	memcpy(slice.ptr, texts[0], slice.len);
	CHECK(bslice_buf_send(&slice, SOCKET, BSLICE_RIGHT_WRITE, 0));
	send_messages(texts, &last, &slice);
}

static void print_line(const uint8_t *bytes, size_t len)
{
	fwrite(bytes, 1, len, stdout);
	putchar('\n');
}

static void describe(const struct bslice_message *message)
{
	const struct bslice_facts *facts = &message->facts;

	printf("%llu %llu %llu %s %lld %u ", message->tag, message->badge,
	       facts->runes, facts->valid ? "true" : "false",
	       (long long)facts->first_invalid, facts->kind);
	print_line(message->ptr, message->len);
}

static void receive_messages(void)
{
	struct bslice_message message;
	struct bslice_receiver *rx;
	struct bslice_sender *tx;

	CHECK(bslice_receiver_new(&rx, 4096, 0, 0));
	CHECK(bslice_sender_new(&tx, rx, 7));
	CHECK(bslice_sender_to_socket(tx, SOCKET));
	bslice_sender_free(tx);
	for (;;) {
		int err = bslice_receiver_recv(rx, &message, BSLICE_FOREVER);

		if (err == -EPIPE)
			break;
		check(err, "bslice_receiver_recv");
		describe(&message);
		bslice_receiver_release(rx, &message);
	}
	bslice_receiver_free(rx);
}

static void take(long count)
{
	struct bslice_buf buf = {};

	while (count--) {
		struct bslice_message text = {};

		CHECK(bslice_buf_recv(&buf, SOCKET, BSLICE_TYPE_STRING,
				      MAX_LEN));
		CHECK(bslice_span_facts(bslice_span_buf(&buf), &text.facts));
		CHECK(bslice_buf_map(&buf));
		text.ptr = buf.ptr;
		text.len = buf.len;
		describe(&text);
	}
	CHECK(bslice_buf_recv(&buf, SOCKET, BSLICE_TYPE_SLICE, MAX_LEN));
	CHECK(bslice_buf_map(&buf));
	print_line(buf.ptr, buf.len);
	buf.ptr[0] = '!';
	receive_messages();
}

static void echo_to_the_end(struct bslice_conn *conn)
{
	struct bslice_message message;
	int err;

	while (!(err = bslice_conn_recv(conn, &message, BSLICE_FOREVER))) {
		CHECK(bslice_conn_send(
			conn, bslice_span_mem(message.ptr, message.len),
			message.tag + 1, BSLICE_FOREVER));
		bslice_conn_release(conn, &message);
	}
	check(err == -EPIPE ? 0 : err, "bslice_conn_recv");
	puts(bslice_conn_has_moved(conn) ? "channel" : "socket");
	bslice_conn_free(conn);
}

static void echo(const char *name)
{
	struct bslice_listener *listener;
	struct bslice_conn *conn;

	CHECK(bslice_listen(&listener, name, 0, 0));
	puts("ready");
	fflush(stdout);
	CHECK(bslice_listener_accept(listener, &conn, BSLICE_FOREVER));
	echo_to_the_end(conn);
}

static void ask(const char *name, char **texts)
{
	struct bslice_message message;
	struct bslice_conn *conn;

	CHECK(bslice_connect(&conn, name, 0, 0, BSLICE_FOREVER));
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; texts[i]; i++) {
			CHECK(bslice_conn_send(conn, bslice_span_cstr(texts[i]),
					       i, BSLICE_FOREVER));
			CHECK(bslice_conn_recv(conn, &message, BSLICE_FOREVER));
			describe(&message);
			bslice_conn_release(conn, &message);
		}
	CHECK(bslice_conn_shutdown(conn, SHUT_WR));
	echo_to_the_end(conn);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2,
		     "usage: peer give TEXT... | take N | echo NAME | ask NAME TEXT...");
	if (!strcmp(argv[1], "give"))
		give(argv + 2);
	else if (!strcmp(argv[1], "echo"))
		echo(argv[2]);
	else if (!strcmp(argv[1], "ask"))
		ask(argv[2], argv + 3);
	else
		take(strtol(argv[2], NULL, 10));
	return 0;
}

// SPDX-License-Identifier: MIT
/* echo_client SOCKET TEXT...: sends each text, and prints the reply. */
#include "example.h"

int main(int argc, char **argv)
{
	struct bslice_message msg;
	struct bslice_conn *conn;

	if (argc < 2)
		errx(2, "usage: echo_client SOCKET TEXT...");
	must(bslice_connect(&conn, argv[1], 0, 0, BSLICE_FOREVER), argv[1]);
	for (int i = 2; i < argc; i++) {
		must(bslice_conn_send(conn, bslice_span_cstr(argv[i]), i,
				      BSLICE_FOREVER),
		     "send");
		must(bslice_conn_recv(conn, &msg, BSLICE_FOREVER), "receive");
		printf("%s: %llu runes\n", msg.ptr, msg.facts.runes);
		bslice_conn_release(conn, &msg);
	}
	bslice_conn_free(conn);
	return 0;
}

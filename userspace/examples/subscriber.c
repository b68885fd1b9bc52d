// SPDX-License-Identifier: MIT
/* Joins the broker, and prints a line about each text. It never scans one. */
#include "example.h"

static struct bslice_receiver *subscribe(const char *path)
{
	struct bslice_receiver *inbox;
	struct bslice_message greeting;
	struct bslice_sender *sender;
	int sock = connect_to(path);

	must(bslice_receiver_new(&inbox, 0, 0, 0), "make a channel");
	must(bslice_sender_new(&sender, inbox, 0), "make a sender");
	must(bslice_sender_to_socket(sender, sock), "join");
	/* The broker now has the only sending end, and the channel ends with it. */
	bslice_sender_free(sender);
	close(sock);
	must(bslice_receiver_recv(inbox, &greeting, BSLICE_FOREVER), "join");
	bslice_receiver_release(inbox, &greeting);
	return inbox;
}

int main(int argc, char **argv)
{
	struct bslice_receiver *inbox;
	struct bslice_message text;
	int err;

	if (argc != 2)
		errx(2, "usage: subscriber SOCKET");
	inbox = subscribe(argv[1]);
	setlinebuf(stdout);
	puts("subscribed");
	while ((err = bslice_receiver_recv(inbox, &text, BSLICE_FOREVER)) !=
	       -EPIPE) {
		if (err == -EINTR)
			continue;
		must(err, "receive");
		printf("user %llu: %zu bytes, %llu runes\n", text.tag, text.len,
		       text.facts.runes);
		bslice_receiver_release(inbox, &text);
	}
	bslice_receiver_free(inbox);
	return 0;
}

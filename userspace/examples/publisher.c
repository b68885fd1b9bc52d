// SPDX-License-Identifier: MIT
/* Joins the broker, and publishes each file as one text. */
#include "example.h"

static void publish(struct bslice_sender *broker, const char *path)
{
	struct bslice_buf text = {};
	int err;

	/* A large string goes by reference, so freezing it saves a copy. */
	read_file(&text, path);
	must(bslice_string_freeze(&text, &text, BSLICE_FREEZE_OR_COPY), path);
	err = bslice_sender_send(broker, bslice_span_buf(&text), 0,
				 BSLICE_FOREVER);
	if (err == -EILSEQ)
		errx(1, "%s: refused, since it is not valid UTF-8", path);
	must(err, path);
	bslice_buf_close(&text);
}

int main(int argc, char **argv)
{
	struct bslice_sender *broker;

	if (argc < 3)
		errx(2, "usage: publisher SOCKET FILE...");
	must(bslice_sender_from_socket(&broker, connect_to(argv[1])), "join");
	for (int i = 2; i < argc; i++)
		publish(broker, argv[i]);
	bslice_sender_free(broker);
	return 0;
}

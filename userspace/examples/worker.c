// SPDX-License-Identifier: MIT
/*
 * A worker of service.c. It stands for a parser that might be exploited, so it
 * runs in a sandbox. Its standard input is the receiving end of a channel of
 * requests, and its standard output is a sending end for the replies.
 */
#include "sandbox.h"

/* The job: the text with its runes in reverse order. */
static void answer(struct bslice_buf *reply, struct bslice_span request)
{
	must(bslice_string_repair(reply, request), "repair");
	must(bslice_string_rune_slice(reply, bslice_span_buf(reply), 0, 0, -1,
				      BSLICE_RUNE_SLICE_NO_START |
					      BSLICE_RUNE_SLICE_NO_STOP),
	     "reverse");
}

int main(void)
{
	struct bslice_receiver *requests;
	struct bslice_sender *replies;
	struct bslice_message request;
	struct bslice_buf reply = {};
	int err;

	enter_sandbox();
	/* There is no /dev here, but any handle can make new objects. */
	must(bslice_init(STDIN_FILENO), "standard input");
	must(bslice_receiver_from_fd(&requests, STDIN_FILENO, 0), "requests");
	must(bslice_sender_from_fd(&replies, STDOUT_FILENO), "replies");

	while ((err = bslice_receiver_recv(requests, &request,
					   BSLICE_FOREVER)) != -EPIPE) {
		if (err == -EINTR)
			continue;
		must(err, "receive");
		answer(&reply, bslice_receiver_span(requests, &request));
		bslice_receiver_release(requests, &request);
		do {
			err = bslice_sender_send(replies,
						 bslice_span_buf(&reply),
						 request.tag, BSLICE_FOREVER);
		} while (err == -EINTR);
		must(err, "reply");
	}
	return 0;
}

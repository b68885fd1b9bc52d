// SPDX-License-Identifier: MIT
/*
 * A worker of service.c. It stands for a parser that might be exploited, so it
 * runs in a sandbox. Its standard input is the receiving end of a channel of
 * requests, and its standard output can do nothing but send the replies.
 */
#include "sandbox.h"

/* The job: the text with its runes in reverse order, and U+FFFD for each bad byte. */
static struct bslice_span reverse(const struct bslice_message *request)
{
	static uint8_t room[3 << 20];
	struct bslice_view text = bslice_view_wrap((void *)request->ptr,
						   request->len, request->len);
	uint8_t *end = room + sizeof(room), *start = end;

	if (request->len > sizeof(room) / 3)
		errx(1, "a request is too long");
	bslice_for_each_rune(rune, text) {
		bool bad = rune.value == BSLICE_RUNE_ERROR;
		size_t width = bad ? 3 : rune.width;

		start -= width;
		memcpy(start,
		       bad ? (const uint8_t *)"\xef\xbf\xbd" :
			     text.ptr + rune.offset,
		       width);
	}
	return bslice_span_mem(start, end - start);
}

static void answer(struct bslice_sender *replies,
		   const struct bslice_message *request)
{
	struct bslice_span parts[2];
	char bad[24] = "-1 ";
	int err;

	if (!request->facts.valid)
		snprintf(bad, sizeof(bad), "%llu ",
			 request->facts.first_invalid);
	parts[0] = bslice_span_cstr(bad);
	parts[1] = reverse(request);
	do {
		err = bslice_sender_send_parts(replies, parts, 2, request->tag,
					       BSLICE_FOREVER);
	} while (err == -EINTR);
	must(err, "reply");
}

int main(void)
{
	struct bslice_receiver *requests;
	struct bslice_sender *replies;
	struct bslice_message request;
	int err;

	must(bslice_receiver_from_fd(&requests, STDIN_FILENO, 0), "requests");
	must(bslice_sender_from_fd(&replies, STDOUT_FILENO), "replies");
	must(bslice_sender_open_lane(replies, 0), "open a lane");
	enter_sandbox();

	while ((err = bslice_receiver_recv(requests, &request,
					   BSLICE_FOREVER)) != -EPIPE) {
		if (err == -EINTR)
			continue;
		must(err, "receive");
		answer(replies, &request);
		bslice_receiver_release(requests, &request);
	}
	return 0;
}

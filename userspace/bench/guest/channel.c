// SPDX-License-Identifier: MIT
/* A link that is a bslice channel, through the library. */
#include "traffic.h"

struct ends {
	struct bslice_receiver *receiver;
	struct bslice_sender *sender;
	struct bslice_send_item items[MAX_BATCH];
};

static void make(struct link *link)
{
	struct ends *ends = new_state(link, sizeof(*ends));

	LIB(bslice_receiver_new(&ends->receiver, link->capacity, 0, 0));
}

static void open_sender(struct link *link)
{
	struct ends *ends = link->state;

	LIB(bslice_sender_new(&ends->sender, ends->receiver, link->sender));
	/* A sender gets as much room as the ring gives it. */
	if (!(link->form & NO_LANE))
		LIB(bslice_sender_open_lane(ends->sender,
					    link->senders > FEW_SENDERS ?
						    SMALL_RING :
						    link->capacity));
	for (int i = 0; i < link->batch; i++)
		ends->items[i].src = bslice_span_mem(
			link->outbox + i * link->size, link->size);
}

static void send_outbox(struct link *link)
{
	struct ends *ends = link->state;

	if (link->batch == 1)
		LIB(bslice_sender_send(ends->sender, ends->items[0].src, 0,
				       BSLICE_FOREVER));
	else if (LIB(bslice_sender_send_batch(ends->sender, ends->items,
					      link->batch, BSLICE_FOREVER,
					      NULL)) != link->batch)
		errx(1, "a batch was cut short");
}

static int receive(struct link *link)
{
	struct bslice_message got[MAX_BATCH];
	struct ends *ends = link->state;
	int n = LIB(bslice_receiver_recv_batch(
		ends->receiver, got, link->form & QUIET ? 1 : MAX_BATCH,
		BSLICE_FOREVER));

	for (int i = 0; i < n; i++)
		check_message(link, got[i].ptr, got[i].facts);
	bslice_receiver_release(ends->receiver, &got[n - 1]);
	return n;
}

const struct transport channel = { make, open_sender, NULL, send_outbox,
				   receive };

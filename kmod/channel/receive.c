// SPDX-License-Identifier: GPL-2.0-only
/* What the receiver needs the kernel for: waiting and releasing. */
#include "channel/receive.h"

void bslice_channel_notify(struct bslice_channel *channel)
{
	bslice_ring_update(&channel->ring);
	bslice_attachments_drop_released(&channel->attachments);
}

/* Returns 0 if a message waits at *@position, else -EAGAIN, -EPIPE or -EPROTO. */
int bslice_channel_find_message(struct bslice_channel *channel, u64 *position)
{
	/* Another thread may be receiving, so this has to come before the head. */
	u64 received = smp_load_acquire(&channel->ring.cursor->received);
	bool eof = bslice_channel_at_eof(channel);
	/* Barrier A. */
	u64 head = smp_load_acquire(&channel->ring.head);

	*position = received;
	if (received > head || head - received > channel->ring.capacity ||
	    !IS_ALIGNED(received, BSLICE_RECORD_SIZE))
		return -EPROTO;
	if (received < head)
		return 0;
	return eof ? -EPIPE : -EAGAIN;
}

int bslice_channel_wait(struct bslice_channel *channel,
			struct bslice_deadline *deadline)
{
	DEFINE_WAIT(wait);
	u64 position;
	int err;

	/* A sender may be waiting for the receiver to be idle. */
	bslice_channel_notify(channel);
	err = bslice_channel_find_message(channel, &position);
	if (err != -EAGAIN || deadline->nowait)
		return err;
	bslice_nap_take(&channel->ring.nap, deadline);
	for (;;) {
		/* This has the reader's half of barrier C. */
		prepare_to_wait(&channel->ring.readers, &wait,
				TASK_INTERRUPTIBLE);
		err = bslice_channel_find_message(channel, &position);
		if (err != -EAGAIN)
			break;
		err = bslice_deadline_sleep(deadline);
		if (err)
			break;
	}
	finish_wait(&channel->ring.readers, &wait);
	return err;
}

/* The caller has joined the readers' wait queue, and asks for @wanted. */
__poll_t bslice_channel_poll_messages(struct bslice_channel *channel,
				      __poll_t wanted)
{
	__poll_t events = 0;
	u64 position;
	int err;

	bslice_ring_update(&channel->ring);
	/* Barrier C. */
	smp_mb();
	if (bslice_channel_at_eof(channel))
		events |= EPOLLHUP;
	err = bslice_channel_find_message(channel, &position);
	/* To a reader of a FIFO, a short read with EPOLLHUP means that nothing is left. */
	if (!err && wanted & (EPOLLIN | EPOLLRDNORM))
		events = EPOLLIN | EPOLLRDNORM;
	return err == -EPROTO ? EPOLLERR : events;
}

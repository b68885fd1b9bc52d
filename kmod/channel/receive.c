// SPDX-License-Identifier: GPL-2.0-only
/* What the receiver needs the kernel for: waiting, releasing, and read(). */
#include "channel/receive.h"

void bslice_channel_notify(struct bslice_channel *channel)
{
	bslice_ring_update(&channel->ring);
	bslice_attachments_drop_released(&channel->attachments);
}

/* Returns 0 if a message waits at *@position, else -EAGAIN, -EPIPE or -EPROTO. */
static int find_message(struct bslice_channel *channel, u64 *position)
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
	err = find_message(channel, &position);
	if (err != -EAGAIN || deadline->nowait)
		return err;
	bslice_nap_take(&channel->ring.nap, deadline);
	for (;;) {
		/* This has the reader's half of barrier C. */
		prepare_to_wait(&channel->ring.readers, &wait,
				TASK_INTERRUPTIBLE);
		err = find_message(channel, &position);
		if (err != -EAGAIN)
			break;
		err = bslice_deadline_sleep(deadline);
		if (err)
			break;
	}
	finish_wait(&channel->ring.readers, &wait);
	return err;
}

/* The caller has joined the readers' wait queue. */
__poll_t bslice_channel_poll_messages(struct bslice_channel *channel)
{
	__poll_t events = 0;
	u64 position;
	int err;

	bslice_ring_update(&channel->ring);
	/* Barrier C. */
	smp_mb();
	if (bslice_channel_at_eof(channel))
		events |= EPOLLHUP;
	err = find_message(channel, &position);
	if (!err)
		events |= EPOLLIN | EPOLLRDNORM;
	return err == -EPROTO ? EPOLLERR : events;
}

/* The receiver can point its cursor at any bytes, so the record is checked too. */
static int next_record(struct bslice_channel *channel, u64 *position,
		       struct bslice_record *record)
{
	int err = find_message(channel, position);

	if (err)
		return err;
	/* With a wrong cursor, a sender may be writing these bytes. */
	*record = data_race(*bslice_ring_record(&channel->ring, *position));
	/* Only the copy is checked, so the compiler must not go back to the ring. */
	barrier();
	if (!record->size || !IS_ALIGNED(record->size, BSLICE_RECORD_SIZE) ||
	    record->size > READ_ONCE(channel->ring.head) - *position ||
	    (!record->attached &&
	     record->len > record->size - BSLICE_RECORD_SIZE))
		return -EPROTO;
	return 0;
}

s64 bslice_channel_next_len(struct bslice_channel *channel)
{
	struct bslice_record record;
	u64 position;
	int err;

	err = next_record(channel, &position, &record);
	if (err)
		return err == -EPROTO ? err : 0;
	return min(record.len, BSLICE_LEN_MAX);
}

static ssize_t copy_message(const struct bslice_range *src, struct iov_iter *to)
{
	u64 copied = 0;
	int err;

	if (src->len > iov_iter_count(to))
		return -EMSGSIZE;
	err = bslice_range_copy_out(src, &copied, to);
	if (!err)
		return copied;
	iov_iter_revert(to, copied);
	return err;
}

static ssize_t copy_attachment(struct bslice_channel *channel, u64 position,
			       struct iov_iter *to)
{
	struct bslice_handle *handle =
		bslice_attachments_get(&channel->attachments, position);
	struct bslice_operand src;
	ssize_t ret;

	if (!handle)
		return -EPROTO;
	ret = bslice_contents_get(handle, &src);
	if (!ret) {
		ret = copy_message(&src.range, to);
		bslice_operand_put(&src);
	}
	bslice_handle_put(handle);
	return ret;
}

static ssize_t read_locked(struct bslice_channel *channel, struct iov_iter *to)
{
	struct bslice_ring *ring = &channel->ring;
	struct bslice_record record;
	struct bslice_range src;
	u64 position;
	ssize_t ret;

	ret = next_record(channel, &position, &record);
	if (ret)
		return ret;
	src = bslice_array_range(ring->array, position + BSLICE_RECORD_SIZE,
				 record.len);
	if (record.attached)
		ret = copy_attachment(channel, position, to);
	else
		/* As in next_record(). */
		ret = data_race(copy_message(&src, to));
	if (ret < 0)
		return ret;
	WRITE_ONCE(ring->cursor->received, position + record.size);
	/* Barrier B. */
	smp_store_release(&ring->cursor->released, position + record.size);
	bslice_channel_notify(channel);
	return ret;
}

/* Returns the length of one message, or 0 at end of file. */
ssize_t bslice_channel_read(struct bslice_channel *channel, struct iov_iter *to,
			    struct bslice_deadline *deadline)
{
	for (;;) {
		ssize_t ret;

		if (mutex_lock_interruptible(&channel->receive_lock))
			return -ERESTARTSYS;
		ret = read_locked(channel, to);
		mutex_unlock(&channel->receive_lock);
		if (ret == -EAGAIN) {
			ret = bslice_channel_wait(channel, deadline);
			if (!ret)
				continue;
		}
		return ret == -EPIPE ? 0 : ret;
	}
}

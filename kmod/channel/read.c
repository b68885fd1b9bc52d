// SPDX-License-Identifier: GPL-2.0-only
/* Receiving by read(): one message at a time, or as a stream of bytes. */
#include "channel/read.h"
#include "channel/refill.h"
#include "yield.h"

/* The receiver can point its cursor at any bytes, so the record is checked too. */
static int next_record(struct bslice_channel *channel, u64 *position,
		       struct bslice_record *record)
{
	int err = bslice_channel_find_message(channel, position);

	if (err)
		return err;
	/* With a wrong cursor, a sender may be writing these bytes. */
	*record = data_race(*bslice_ring_record(&channel->ring, *position));
	/* Only the copy is checked, so the compiler must not go back to the ring. */
	barrier();
	if (bslice_channel_cursor_left(channel, *position))
		return -EBUSY;
	if (!record->size || !IS_ALIGNED(record->size, BSLICE_RECORD_SIZE) ||
	    record->size > READ_ONCE(channel->ring.head) - *position ||
	    (!record->attached &&
	     record->len > record->size - BSLICE_RECORD_SIZE))
		return -EPROTO;
	return 0;
}

/* How much of the message at @position a read has given already. */
static u64 len_read(struct bslice_channel *channel, u64 position, u64 len)
{
	return READ_ONCE(channel->read_at) == position ?
		       min(READ_ONCE(channel->read_len), len) :
		       0;
}

/* It takes no lock, and gives 0 if a reader takes the message meanwhile. */
s64 bslice_channel_next_len(struct bslice_channel *channel)
{
	struct bslice_record record;
	u64 position;
	int err;

	bslice_ring_update(&channel->ring);
	bslice_refill(channel, false);
	err = next_record(channel, &position, &record);
	if (err)
		return err == -EPROTO ? err : 0;
	return min(record.len - len_read(channel, position, record.len),
		   BSLICE_LEN_MAX);
}

/*
 * Returns 0 once all of the message is read. If it does not fit, the result is -EMSGSIZE,
 * but a @stream has been given the part that does.
 */
static int copy_message(struct bslice_channel *channel, u64 position,
			const struct bslice_range *src, struct iov_iter *to,
			bool stream)
{
	u64 start = len_read(channel, position, src->len), end = start;
	int err;

	if (!stream && src->len - start > iov_iter_count(to))
		return -EMSGSIZE;
	err = bslice_range_copy_out(src, &end, to);
	if (err) {
		iov_iter_revert(to, end - start);
		return err;
	}
	WRITE_ONCE(channel->read_at, position);
	WRITE_ONCE(channel->read_len, end < src->len ? end : 0);
	return end < src->len ? -EMSGSIZE : 0;
}

/* Returns -ENOENT if the attachment was taken, as by a receiver that then died. */
static int copy_attachment(struct bslice_channel *channel, u64 position,
			   struct iov_iter *to, bool stream)
{
	struct bslice_handle *handle =
		bslice_attachments_get(&channel->attachments, position);
	struct bslice_operand src;
	int err;

	if (!handle)
		return position < READ_ONCE(channel->attachments.taken_to) ?
			       -ENOENT :
			       -EPROTO;
	err = bslice_contents_get(handle, &src);
	if (!err) {
		err = copy_message(channel, position, &src.range, to, stream);
		bslice_operand_put(&src);
	}
	bslice_handle_put(handle);
	return err;
}

/*
 * A reader of the mappings may move the cursor up from @old, even past @end, but an honest
 * one does so at most once for each message.
 */
static void release_to(struct bslice_ring *ring, u64 old, u64 end)
{
	u64 tries = ring->capacity / BSLICE_RECORD_SIZE;

	/* Barrier B. */
	while (!try_cmpxchg_release(&ring->cursor->released, &old, end) &&
	       old < end && tries--)
		cond_resched();
}

/*
 * Reads a message and releases it. A notice, or a message whose attachment was taken, is
 * released too, and gives -ENOENT. After any other error the message stays.
 */
static int read_message(struct bslice_channel *channel, struct iov_iter *to,
			bool stream)
{
	struct bslice_ring *ring = &channel->ring;
	struct bslice_record record;
	struct bslice_range src;
	u64 position, released;
	int err;

	err = next_record(channel, &position, &record);
	if (err)
		return err;
	src = bslice_array_range(ring->array, position + BSLICE_RECORD_SIZE,
				 record.len);
	if (record.flags & BSLICE_RECORD_GONE)
		err = -ENOENT;
	else if (record.attached)
		err = copy_attachment(channel, position, to, stream);
	else
		/* As in next_record(). */
		err = data_race(
			copy_message(channel, position, &src, to, stream));
	if (err && err != -ENOENT)
		return bslice_channel_cursor_left(channel, position) ? -EBUSY :
								       err;
	released = READ_ONCE(ring->cursor->released);
	if (cmpxchg(&ring->cursor->received, position,
		    position + record.size) != position)
		return -EBUSY;
	release_to(ring, released, position + record.size);
	return err;
}

/*
 * Stops after as many messages as the ring can hold, so that a flood of empty ones cannot
 * keep it here. It returns -EAGAIN if they had no bytes.
 */
static ssize_t read_locked(struct bslice_channel *channel, struct iov_iter *to,
			   bool stream)
{
	u64 left = channel->ring.capacity / BSLICE_RECORD_SIZE;
	size_t room = iov_iter_count(to), kept;
	int err;

	do {
		kept = iov_iter_count(to);
		err = left-- ? bslice_yield() : -EAGAIN;
		if (!err)
			err = read_message(channel, to, stream);
	} while (err == -ENOENT || (!err && stream && iov_iter_count(to)));
	if (err == -EBUSY) {
		iov_iter_revert(to, kept - iov_iter_count(to));
		/* If the other reader gives the message back, it comes whole. */
		WRITE_ONCE(channel->read_len, 0);
	}
	bslice_channel_notify(channel);
	return iov_iter_count(to) < room ? room - iov_iter_count(to) : err;
}

/* Returns the number of bytes, which is 0 at end of file. */
ssize_t bslice_channel_read(struct bslice_channel *channel, struct iov_iter *to,
			    struct bslice_deadline *deadline)
{
	bool stream = READ_ONCE(channel->byte_stream), waited = false;
	ssize_t ret;

	if (stream && !iov_iter_count(to))
		return 0;
	for (;; waited = true) {
		if (mutex_lock_interruptible(&channel->receive_lock))
			return -ERESTARTSYS;
		ret = read_locked(channel, to, stream);
		mutex_unlock(&channel->receive_lock);
		if (ret != -EAGAIN || (waited && deadline->nowait))
			break;
		ret = waited && signal_pending(current) ?
			      -ERESTARTSYS :
			      bslice_channel_wait(channel, deadline);
		if (ret)
			break;
	}
	return ret == -EPIPE ? 0 : ret;
}

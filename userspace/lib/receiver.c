// SPDX-License-Identifier: MIT
/*
 * The receiving end of a channel. bslice(4) has the protocol of the ring and its
 * cursor. Only the kernel writes a record, so none needs to be checked.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "buf.h"
#include "channel.h"
#include "device.h"
#include "error.h"
#include "fork.h"

#define CHANNEL_OPTIONS (BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES)

/* What receiving gives for a message that is lost. The caller goes on to the next. */
#define SKIPPED 1

/* The buffer behind a message that is not in the ring, until its release. */
struct attachment {
	uint64_t end; /* the position where the message ends */
	int fd; /* from the module, until @buf has taken it over; then -1 */
	struct bslice_buf buf;

	TAILQ_ENTRY(attachment) link;
};

TAILQ_HEAD(attachment_list, attachment);

struct bslice_receiver {
	struct bslice_cursor *cursor;
	const uint8_t *ring;
	size_t mask; /* the capacity less 1 */
	/* The last value read, which saves reading the senders' cache line. */
	uint64_t sent;
	/* Where it left the cursor's received, and in which process of a family. */
	uint64_t expected;
	uint32_t birth;
	/* Where it last found another process holding messages, or 0. */
	uint64_t contested;
	/* The last run of lost messages, which go with the message before them. */
	uint64_t lost_start, lost_end;
	struct attachment_list attachments; /* oldest first */
	int fd;
	unsigned int flags;
	unsigned int options;
};

static int map_ring(struct bslice_receiver *rx, uint64_t capacity)
{
	void *map;

	if (capacity > SIZE_MAX / 2)
		return -EOVERFLOW;
	map = mmap(NULL, sizeof(*rx->cursor), PROT_READ | PROT_WRITE,
		   MAP_SHARED, rx->fd, BSLICE_CURSOR_OFFSET);
	if (map == MAP_FAILED)
		return bslice__handle_error();
	rx->cursor = map;
	map = mmap(NULL, 2 * capacity, PROT_READ, MAP_SHARED, rx->fd,
		   BSLICE_RING_OFFSET);
	if (map == MAP_FAILED)
		return bslice__handle_error();
	rx->ring = map;
	rx->mask = capacity - 1;
	return 0;
}

/* Uses up @fd, which may be the -errno of the call that should have made it. */
static int wrap_receiver(struct bslice_receiver **receiver, int fd,
			 unsigned int flags)
{
	struct bslice_channel_info_args info;
	struct bslice_receiver *rx;
	int err;

	if (fd < 0)
		return fd;
	rx = malloc(sizeof(*rx));
	if (!rx) {
		close(fd);
		return -ENOMEM;
	}
	*rx = (struct bslice_receiver){ .fd = fd, .flags = flags };
	TAILQ_INIT(&rx->attachments);
	err = query_end(fd, BSLICE_TYPE_RECEIVER, &info);
	if (!err)
		err = map_ring(rx, info.capacity);
	if (err) {
		bslice_receiver_free(rx);
		return err;
	}
	rx->options = info.options;
	bslice__fork_count();
	rx->birth = bslice__birth_count();
	/* As in bslice_buf_from_fd(): a sandbox cannot open the device. */
	bslice_init(fd);
	*receiver = rx;
	return 0;
}

int bslice_receiver_new(struct bslice_receiver **receiver, size_t capacity,
			size_t max_len, unsigned int flags)
{
	struct bslice_make_channel_args args = {
		.size = sizeof(args),
		.flags = flags & CHANNEL_OPTIONS,
		.capacity = capacity,
		/* Elsewhere in the library SIZE_MAX accepts any length. */
		.max_len = max_len == SIZE_MAX ? 0 : max_len,
	};

	if (flags & ~(CHANNEL_OPTIONS | BSLICE_RECEIVE_SLICES))
		return -EOPNOTSUPP;
	if (args.flags == CHANNEL_OPTIONS)
		return error_because(
			EINVAL,
			"a channel cannot both take only valid UTF-8 and scan nothing");
	return wrap_receiver(
		receiver, bslice__device_ioctl(BSLICE_IOC_MAKE_CHANNEL, &args),
		flags);
}

static void notify(struct bslice_receiver *rx)
{
	struct bslice_notify_args args = { .size = sizeof(args) };

	bslice__ioctl(rx->fd, BSLICE_IOC_NOTIFY, &args);
}

/* The last receiver may have died at any step, even between a release and its notice. */
static void take_over(struct bslice_receiver *rx, bool again)
{
	__u64 *from = again ? &rx->cursor->released : &rx->cursor->received;
	__u64 *to = again ? &rx->cursor->received : &rx->cursor->released;

	rx->expected = __atomic_load_n(from, __ATOMIC_RELAXED);
	__atomic_store_n(to, rx->expected, __ATOMIC_SEQ_CST);
	notify(rx);
}

int bslice_receiver_from_fd(struct bslice_receiver **receiver, int fd,
			    unsigned int flags)
{
	int err;

	if (flags & ~(BSLICE_RECEIVE_SLICES | BSLICE_RECEIVE_AGAIN))
		return -EOPNOTSUPP;
	err = wrap_receiver(
		receiver, (int)os_result(fcntl(fd, F_DUPFD_CLOEXEC, 0)), flags);
	if (!err)
		take_over(*receiver, flags & BSLICE_RECEIVE_AGAIN);
	return err;
}

int bslice_receiver_set(struct bslice_receiver *receiver,
			enum bslice_option option, uint64_t value)
{
	struct bslice_set_option_args args = { .size = sizeof(args),
					       .option = option,
					       .value = value };

	return bslice__ioctl(receiver->fd, BSLICE_IOC_SET_OPTION, &args);
}

static __attribute__((noinline)) void
close_attachments(struct bslice_receiver *rx, uint64_t end)
{
	struct attachment *old = TAILQ_FIRST(&rx->attachments), *next;

	for (; old && old->end <= end; old = next) {
		next = TAILQ_NEXT(old, link);
		TAILQ_REMOVE(&rx->attachments, old, link);
		if (old->fd >= 0)
			close(old->fd);
		bslice_buf_close(&old->buf);
		free(old);
	}
}

void bslice_receiver_free(struct bslice_receiver *receiver)
{
	if (!receiver)
		return;
	close_attachments(receiver, UINT64_MAX);
	if (receiver->ring)
		munmap((void *)receiver->ring, 2 * (receiver->mask + 1));
	if (receiver->cursor)
		munmap(receiver->cursor, sizeof(*receiver->cursor));
	close(receiver->fd);
	free(receiver);
}

int bslice_receiver_fd(const struct bslice_receiver *receiver)
{
	return receiver->fd;
}

static int two_receivers(void)
{
	return error_because(
		EBUSY,
		"another process is receiving from this channel, which has one receiver at a time");
}

/* Moves the cursor past a message, unless another process has. */
static inline int advance(struct bslice_receiver *rx, __u64 position,
			  uint64_t end)
{
	if (!__atomic_compare_exchange_n(&rx->cursor->received, &position, end,
					 false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		return two_receivers();
	rx->expected = end;
	return 0;
}

/*
 * Somebody else has moved the cursor to @position. Processes may take turns, if each
 * has released all that it received. A child's first turn takes over from anyone, and
 * so does a second try that finds the other still where it was, since it may be dead.
 */
static __attribute__((noinline)) int follow_cursor(struct bslice_receiver *rx,
						   uint64_t position)
{
	uint32_t birth = rx->birth;

	bslice__fork_count();
	rx->birth = bslice__birth_count();
	if (__atomic_load_n(&rx->cursor->released, __ATOMIC_RELAXED) ==
	    position) {
		rx->expected = position;
		return 0;
	}
	if (birth == rx->birth && position != rx->contested) {
		rx->contested = position;
		return two_receivers();
	}
	take_over(rx, false);
	return 0;
}

/* Searches from the newest, which is the one that callers mostly want. */
static struct attachment *find_attachment(struct bslice_receiver *rx,
					  uint64_t end)
{
	struct attachment *held = TAILQ_LAST(&rx->attachments, attachment_list);

	while (held && held->end > end)
		held = TAILQ_PREV(held, attachment_list, link);
	return held && held->end == end ? held : NULL;
}

static int take_attachment(struct bslice_receiver *rx, uint64_t position,
			   uint64_t end, struct attachment **taken)
{
	struct bslice_take_args args = { .size = sizeof(args),
					 .position = position };
	struct attachment *new = malloc(sizeof(*new));
	int fd;

	if (!new)
		return -ENOMEM;
	fd = bslice__ioctl(rx->fd, BSLICE_IOC_TAKE, &args);
	if (fd < 0) {
		free(new);
		return fd;
	}
	*new = (struct attachment){ .end = end, .fd = fd };
	TAILQ_INSERT_TAIL(&rx->attachments, new, link);
	*taken = new;
	return 0;
}

/* Each step can fail and be tried again, since the module gives only once. */
static int open_attachment(struct bslice_receiver *rx, struct attachment *held)
{
	struct bslice_buf *buf = &held->buf;
	int err;

	if (held->fd >= 0) {
		err = bslice__wrap_fd(buf, held->fd);
		if (err)
			return err;
		held->fd = -1;
	}
	if (buf->type == BSLICE_TYPE_SLICE &&
	    !(rx->flags & BSLICE_RECEIVE_SLICES)) {
		err = bslice_string_from(buf, bslice_span_buf(buf));
		if (err)
			return err;
	}
	err = bslice_buf_map(buf);
	return err == -ENXIO ? 0 : err;
}

/* An earlier receiver took the attachment. Returns SKIPPED, or an error. */
static int skip_lost(struct bslice_receiver *rx, struct bslice_message *message,
		     uint64_t position)
{
	int err = advance(rx, position, message->priv.end);

	if (err)
		return err;
	if (position != rx->lost_end)
		rx->lost_start = position;
	rx->lost_end = message->priv.end;
	if (__atomic_load_n(&rx->cursor->released, __ATOMIC_RELAXED) ==
	    position)
		bslice_receiver_release(rx, message);
	return SKIPPED;
}

static __attribute__((noinline)) int
recv_attachment(struct bslice_receiver *rx, struct bslice_message *message,
		uint64_t position)
{
	struct attachment *held = find_attachment(rx, message->priv.end);
	int err;

	message->ptr = NULL;
	if (!held) {
		err = take_attachment(rx, position, message->priv.end, &held);
		if (err == -ENOENT)
			return skip_lost(rx, message, position);
		if (err)
			return err;
	}
	err = open_attachment(rx, held);
	if (err)
		return err;
	/* A slice that was copied into a string has no facts in its record. */
	if (held->buf.type != message->attached &&
	    !(rx->options & BSLICE_CHANNEL_BYTES)) {
		err = bslice_span_facts(bslice_span_buf(&held->buf),
					&message->facts);
		if (err)
			return err;
	}
	message->ptr = held->buf.ptr;
	message->attached = held->buf.type;
	return advance(rx, position, message->priv.end);
}

static uint64_t next_position(const struct bslice_receiver *rx)
{
	return __atomic_load_n(&rx->cursor->received, __ATOMIC_RELAXED);
}

static bool has_message(struct bslice_receiver *rx, uint64_t position)
{
	if (position < rx->sent)
		return true;
	/* Pairs with the module's release of sent, after it wrote the record. */
	rx->sent = __atomic_load_n(&rx->cursor->sent, __ATOMIC_ACQUIRE);
	return position < rx->sent;
}

static inline int recv_at(struct bslice_receiver *rx,
			  struct bslice_message *message, uint64_t position)
{
	const struct bslice_record *record =
		(const void *)(rx->ring + (position & rx->mask));
	uint64_t end = position + record->size;

	*message = (struct bslice_message){
		.ptr = (const uint8_t *)(record + 1),
		.len = record->len,
		.tag = record->tag,
		.badge = record->badge,
		.facts = record->facts,
		.attached = record->attached,
		.priv.end = end,
	};
	if (message->attached)
		return recv_attachment(rx, message, position);
	return advance(rx, position, end);
}

static __attribute__((noinline)) int
wait_and_recv(struct bslice_receiver *rx, struct bslice_message *message,
	      int timeout_ms)
{
	struct bslice_wait_args args = { .size = sizeof(args),
					 .flags = wait_flags(timeout_ms),
					 .timeout_ns = wait_ns(timeout_ms) };
	int err;

	do {
		uint64_t position = next_position(rx);

		if (position != rx->expected) {
			err = follow_cursor(rx, position);
			if (err)
				return err;
		}
		if (has_message(rx, position)) {
			err = recv_at(rx, message, position);
			if (err != SKIPPED)
				return err;
		}
		err = bslice__ioctl(rx->fd, BSLICE_IOC_WAIT, &args);
	} while (!err);
	if (err == -EPIPE)
		return error_because(EPIPE,
				     "end of file: every sender is closed");
	if (err == -EAGAIN || err == -ETIMEDOUT)
		return error_because(-err, "no message has arrived");
	return err;
}

int bslice_receiver_recv(struct bslice_receiver *receiver,
			 struct bslice_message *message, int timeout_ms)
{
	uint64_t position = next_position(receiver);
	int err = SKIPPED;

	if (position == receiver->expected && has_message(receiver, position))
		err = recv_at(receiver, message, position);
	return err == SKIPPED ? wait_and_recv(receiver, message, timeout_ms) :
				err;
}

ssize_t bslice_receiver_recv_batch(struct bslice_receiver *receiver,
				   struct bslice_message *messages,
				   size_t count, int timeout_ms)
{
	size_t done;
	int err;

	if (!count)
		return 0;
	err = bslice_receiver_recv(receiver, messages, timeout_ms);
	if (err)
		return err;
	for (done = 1; done < count; done++) {
		uint64_t position = messages[done - 1].priv.end;

		if (!has_message(receiver, position) ||
		    recv_at(receiver, &messages[done], position))
			break;
	}
	return (ssize_t)done;
}

void bslice_receiver_release(struct bslice_receiver *receiver,
			     const struct bslice_message *message)
{
	struct bslice_cursor *cursor = receiver->cursor;
	uint64_t end = message->priv.end;

	if (end <= __atomic_load_n(&cursor->released, __ATOMIC_RELAXED))
		return;
	if (end == receiver->lost_start)
		end = receiver->lost_end;
	/* This drops a message whose attachment could not be received. */
	if (end > next_position(receiver))
		advance(receiver, next_position(receiver), end);
	/* First, so that a sender that sees the release finds the memory free. */
	if (!TAILQ_EMPTY(&receiver->attachments))
		close_attachments(receiver, end);
	/*
	 * A sender stores notify_at and then loads released, with a full barrier
	 * between. We do the reverse, so one of us sees the other's store.
	 */
	__atomic_store_n(&cursor->released, end, __ATOMIC_SEQ_CST);
	if (end >= __atomic_load_n(&cursor->notify_at, __ATOMIC_SEQ_CST))
		notify(receiver);
}

struct bslice_span bslice_receiver_span(struct bslice_receiver *receiver,
					const struct bslice_message *message)
{
	struct attachment *held = find_attachment(receiver, message->priv.end);

	if (held && held->buf.type)
		return bslice_span_buf(&held->buf);
	return bslice_span_mem(message->ptr, message->len);
}

int bslice_receiver_keep(struct bslice_receiver *receiver,
			 const struct bslice_message *message,
			 struct bslice_buf *dst)
{
	uint64_t end = message->priv.end;
	struct attachment *held = find_attachment(receiver, end);

	if (end <= receiver->cursor->released || end > next_position(receiver))
		return error_because(
			ENOENT, "the message was released, or never received");
	if (held)
		return bslice_buf_slice(dst, &held->buf, 0, held->buf.len);
	return bslice_string_from(dst,
				  bslice_span_mem(message->ptr, message->len));
}

// SPDX-License-Identifier: MIT
/*
 * The receiving end of a channel. bslice(4) has the protocol of the ring and its
 * cursor. Only the kernel writes a record, so none needs to be checked.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attachment.h"
#include "buf.h"
#include "channel.h"
#include "device.h"
#include "early.h"
#include "error.h"
#include "fork.h"
#include "mapping.h"

#define CHANNEL_OPTIONS (BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES)

/* What receiving gives for a message that is lost. The caller goes on to the next. */
#define SKIPPED 1

struct bslice_receiver {
	struct ring ring;
	/* The cursor's sent when last read, which saves reading the senders' cache line. */
	uint64_t sent;
	/*
	 * The value that we last gave the cursor's received, and bslice__birth_count() as
	 * last seen, which changes in the child of a fork.
	 */
	uint64_t expected;
	uint32_t birth;
	/* The cursor's received when we last failed with EBUSY, or 0. */
	uint64_t contested;
	int fd;
	unsigned int flags;
	unsigned int options;
	/* Threads that only release use these two, and the fields that are constant. */
	struct attachments attachments;
	struct early early;
};

static int map_ring(struct bslice_receiver *rx, uint64_t capacity)
{
	void *map;

	if (capacity > SIZE_MAX / 2)
		return -EOVERFLOW;
	map = mmap(NULL, sizeof(*rx->ring.cursor), PROT_READ | PROT_WRITE,
		   MAP_SHARED, rx->fd, BSLICE_CURSOR_OFFSET);
	if (map == MAP_FAILED)
		return bslice__handle_error();
	rx->ring.cursor = map;
	map = mmap(NULL, 2 * capacity, PROT_READ, MAP_SHARED, rx->fd,
		   BSLICE_RING_OFFSET);
	if (map == MAP_FAILED)
		return bslice__handle_error();
	rx->ring.bytes = map;
	rx->ring.mask = capacity - 1;
	return bslice__early_init(&rx->early, capacity);
}

/* Takes ownership of @fd, which may be the -errno of the call that should have made it. */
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
	bslice__attachments_init(&rx->attachments);
	err = query_end(fd, BSLICE_TYPE_RECEIVER, &info);
	if (!err)
		err = map_ring(rx, info.capacity);
	if (err) {
		bslice_receiver_free(rx);
		return err;
	}
	rx->options = info.options;
	/* An older module refuses this. Then more messages need a private copy. */
	bslice_receiver_set(rx, BSLICE_OPTION_NUL, 1);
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

/*
 * The previous receiver may have died at any step, even between storing released and
 * calling BSLICE_IOC_NOTIFY.
 */
static void take_over(struct bslice_receiver *rx, bool again)
{
	__u64 *from = again ? &rx->ring.cursor->released :
			      &rx->ring.cursor->received;
	__u64 *to = again ? &rx->ring.cursor->received :
			    &rx->ring.cursor->released;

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

int bslice_receiver_cut_off(struct bslice_receiver *receiver, uint64_t badge)
{
	struct bslice_cut_off_args args = { .size = sizeof(args),
					    .badge = badge };
	int err = bslice__ioctl(receiver->fd, BSLICE_IOC_CUT_OFF, &args);

	if (err == -ENOENT)
		return error_because(ENOENT, "no open sender has that badge");
	return err;
}

void bslice_receiver_free(struct bslice_receiver *receiver)
{
	if (!receiver)
		return;
	bslice__attachments_destroy(&receiver->attachments);
	free(receiver->early.marks);
	if (receiver->ring.bytes)
		munmap((void *)receiver->ring.bytes,
		       2 * (receiver->ring.mask + 1));
	if (receiver->ring.cursor)
		munmap(receiver->ring.cursor, sizeof(*receiver->ring.cursor));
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
	if (!__atomic_compare_exchange_n(&rx->ring.cursor->received, &position,
					 end, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		return two_receivers();
	rx->expected = end;
	return 0;
}

/*
 * Another process has moved the cursor's received to @position. Processes may take turns,
 * if each releases all that it received. If the other still holds messages, it may be
 * dead. So we take over if we were just forked, or if it has not moved since our last
 * try, and otherwise fail with EBUSY.
 */
static __attribute__((noinline)) int follow_cursor(struct bslice_receiver *rx,
						   uint64_t position)
{
	uint32_t birth = rx->birth;

	bslice__fork_count();
	rx->birth = bslice__birth_count();
	if (__atomic_load_n(&rx->ring.cursor->released, __ATOMIC_RELAXED) ==
	    position) {
		rx->expected = position;
	} else if (birth != rx->birth || position == rx->contested) {
		take_over(rx, false);
	} else {
		rx->contested = position;
		return two_receivers();
	}
	/* Old marks of early releases would be taken for those of the ring's next lap. */
	if (needs_sweep(&rx->early))
		bslice__early_sweep(&rx->early, &rx->ring);
	return 0;
}

static int take_attachment(struct bslice_receiver *rx, uint64_t position,
			   uint64_t end, struct attachment **taken)
{
	struct bslice_take_args args = { .size = sizeof(args),
					 .position = position };
	struct attachment *new = bslice__attachment_add(&rx->attachments, end,
							0);
	int fd;

	if (!new)
		return -ENOMEM;
	fd = bslice__ioctl(rx->fd, BSLICE_IOC_TAKE, &args);
	if (fd < 0) {
		bslice__attachment_close(&rx->attachments, end);
		return fd;
	}
	new->fd = fd;
	*taken = new;
	return 0;
}

/*
 * The module gives an attachment only once, so @held keeps it if a step fails, and the
 * next call goes on from there.
 */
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
	return bslice__attachment_map(buf, rx->flags);
}

/* An earlier receiver took the attachment. Returns SKIPPED, or an error. */
static int skip_lost(struct bslice_receiver *rx, struct bslice_message *message,
		     uint64_t position)
{
	int err = advance(rx, position, message->priv.end);

	if (err)
		return err;
	bslice_receiver_release_one(rx, message);
	return SKIPPED;
}

static __attribute__((noinline)) int
recv_attachment(struct bslice_receiver *rx, struct bslice_message *message,
		uint64_t position)
{
	struct attachment *held = bslice__attachment_find(&rx->attachments,
							  message->priv.end);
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

/*
 * Makes a private copy of a message that has no NUL after it in the ring. One that @fills
 * its record is rare, and its copy is read-only. The others come from an older module,
 * which leaves old bytes after most messages, so their copies must need no system call.
 */
static __attribute__((noinline)) int recv_copy(struct bslice_receiver *rx,
					       struct bslice_message *message,
					       uint64_t position, bool fills)
{
	if (message->len)
		message->ptr = bslice__attachment_copy(&rx->attachments,
						       message, fills);
	else
		message->ptr = bslice__no_bytes;
	return message->ptr ? advance(rx, position, message->priv.end) :
			      -ENOMEM;
}

static uint64_t next_position(const struct bslice_receiver *rx)
{
	return __atomic_load_n(&rx->ring.cursor->received, __ATOMIC_RELAXED);
}

static bool has_message(struct bslice_receiver *rx, uint64_t position)
{
	if (position < rx->sent)
		return true;
	/* Pairs with the module's release of sent, after it wrote the record. */
	rx->sent = __atomic_load_n(&rx->ring.cursor->sent, __ATOMIC_ACQUIRE);
	return position < rx->sent;
}

/* Describes the message at @position. Returns whether it can be used where it lies. */
static inline bool peek(const struct bslice_record *record,
			struct bslice_message *message, uint64_t position)
{
	const uint8_t *bytes = (const uint8_t *)(record + 1);

	*message = (struct bslice_message){
		.ptr = bytes,
		.len = record->len,
		.tag = record->tag,
		.badge = record->badge,
		.facts = record->facts,
		.attached = record->attached,
		.flags = (uint32_t)record->flags,
		.priv.end = position + record->size,
	};
	/* The NUL must lie within this record, since the next one can be overwritten. */
	return !message->attached &&
	       record->size > sizeof(*record) + message->len &&
	       !bytes[message->len];
}

static inline int recv_at(struct bslice_receiver *rx,
			  struct bslice_message *message, uint64_t position)
{
	const struct bslice_record *record = record_at(&rx->ring, position);

	if (peek(record, message, position))
		return advance(rx, position, message->priv.end);
	if (message->attached)
		return recv_attachment(rx, message, position);
	return recv_copy(rx, message, position,
			 record->size == sizeof(*record) + message->len);
}

/* Receives up to @count messages that can be used in place, with one move of the cursor. */
static size_t recv_run(struct bslice_receiver *rx,
		       struct bslice_message *messages, size_t count)
{
	const struct ring ring = rx->ring;
	uint64_t start = rx->expected, position = start, sent = rx->sent;
	struct bslice_message *next = messages;

	while (next < messages + count && position < sent &&
	       peek(record_at(&ring, position), next, position))
		position = next++->priv.end;
	return position == start || advance(rx, start, position) ?
		       0 :
		       next - messages;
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
	if (err == -EPROTO)
		return error_because(
			EPROTO,
			"the receiver's cursor is damaged, as by another holder of this end");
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
	for (done = 1;
	     done < count && has_message(receiver, receiver->expected);) {
		size_t run = recv_run(receiver, messages + done, count - done);

		if (!run &&
		    recv_at(receiver, &messages[done], receiver->expected))
			break;
		done += run ? run : 1;
	}
	return (ssize_t)done;
}

/*
 * The module stores notify_at and then loads released, with a full barrier between. The
 * caller has stored @released, and we do the reverse, so one sees the other's store.
 */
static inline void notify_if_asked(struct bslice_receiver *rx,
				   uint64_t released)
{
	if (released >=
	    __atomic_load_n(&rx->ring.cursor->notify_at, __ATOMIC_SEQ_CST))
		notify(rx);
}

/* Releasing a message that could not be received skips it. */
static inline void pass_if_unreceived(struct bslice_receiver *rx, uint64_t end)
{
	if (end > next_position(rx))
		advance(rx, next_position(rx), end);
}

void bslice_receiver_release(struct bslice_receiver *receiver,
			     const struct bslice_message *message)
{
	__u64 *released = &receiver->ring.cursor->released;
	__u64 old = __atomic_load_n(released, __ATOMIC_RELAXED);
	uint64_t end = message->priv.end;

	if (end <= old)
		return;
	pass_if_unreceived(receiver, end);
	/* First, so that a sender that sees the release finds the memory free. */
	if (has_attachments(&receiver->attachments))
		bslice__attachments_close_to(&receiver->attachments, end);
	/* bslice_receiver_release_one() may be moving it too, and it must only rise. */
	while (!__atomic_compare_exchange_n(released, &old, end, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		if (end <= old)
			return;
	if (needs_sweep(&receiver->early))
		end = bslice__early_sweep(&receiver->early, &receiver->ring);
	notify_if_asked(receiver, end);
}

static __attribute__((noinline)) void
release_by_mark(struct bslice_receiver *receiver, uint64_t end)
{
	uint64_t released;

	pass_if_unreceived(receiver, end);
	bslice__attachment_close(&receiver->attachments, end);
	released = bslice__early_add(&receiver->early, &receiver->ring, end);
	/* Otherwise an earlier message is still held, and its release will notify. */
	if (released >= end)
		notify_if_asked(receiver, released);
}

/*
 * The oldest message that is held needs no mark, and so no lock. If another thread moves
 * the cursor meanwhile, the record may be overwritten, but the compare-and-swap fails.
 */
static inline bool pass_if_oldest(struct bslice_receiver *rx, uint64_t end)
{
	__u64 *released = &rx->ring.cursor->released;
	__u64 old = __atomic_load_n(released, __ATOMIC_ACQUIRE);

	return old < end && end <= next_position(rx) &&
	       old + record_at(&rx->ring, old)->size == end &&
	       __atomic_compare_exchange_n(released, &old, end, false,
					   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

void bslice_receiver_release_one(struct bslice_receiver *receiver,
				 const struct bslice_message *message)
{
	uint64_t end = message->priv.end;

	if (has_attachments(&receiver->attachments) ||
	    !pass_if_oldest(receiver, end)) {
		release_by_mark(receiver, end);
		return;
	}
	if (needs_sweep(&receiver->early))
		end = bslice__early_sweep(&receiver->early, &receiver->ring);
	notify_if_asked(receiver, end);
}

struct bslice_span bslice_receiver_span(struct bslice_receiver *receiver,
					const struct bslice_message *message)
{
	struct attachment *held = bslice__attachment_find(
		&receiver->attachments, message->priv.end);

	if (held && held->buf.type)
		return bslice_span_buf(&held->buf);
	return bslice_span_mem(message->ptr, message->len);
}

int bslice_receiver_keep(struct bslice_receiver *receiver,
			 const struct bslice_message *message,
			 struct bslice_buf *dst)
{
	uint64_t end = message->priv.end;
	struct attachment *held =
		bslice__attachment_find(&receiver->attachments, end);

	if (bslice__early_has(&receiver->early, &receiver->ring, end) ||
	    end > next_position(receiver))
		return error_because(
			ENOENT, "the message was released, or never received");
	return bslice__attachment_keep(held, message, dst);
}

// SPDX-License-Identifier: MIT
/* The sending ends of a channel. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "buf.h"
#include "channel.h"
#include "clock.h"
#include "device.h"
#include "error.h"
#include "lane.h"
#include "span.h"

/* A message of more parts than this needs an allocation. */
#define STACK_PARTS 32

/* Only the lane changes after this is made, and sends lock that. */
struct bslice_sender {
	int fd;
	uint64_t attach_min;
	struct lane lane;
};

/* Takes ownership of @fd, which may be the -errno of the call that should have made it. */
static int wrap_sender(struct bslice_sender **sender, int fd)
{
	struct bslice_channel_info_args info;
	struct bslice_sender *tx;
	int err;

	if (fd < 0)
		return fd;
	err = query_end(fd, BSLICE_TYPE_SENDER, &info);
	if (err)
		goto close_fd;
	tx = malloc(sizeof(*tx));
	if (!tx) {
		err = -ENOMEM;
		goto close_fd;
	}
	*tx = (struct bslice_sender){
		.fd = fd, .attach_min = MIN(ATTACH_MIN, info.max_copy + 1)
	};
	/* As in bslice_buf_from_fd(): a sandbox cannot open the device. */
	bslice_init(fd);
	*sender = tx;
	return 0;

close_fd:
	close(fd);
	return err;
}

int bslice_sender_new_fd(const struct bslice_receiver *receiver, uint64_t badge,
			 unsigned int flags)
{
	struct bslice_make_sender_args args = { .size = sizeof(args),
						.flags = flags,
						.badge = badge };

	if (flags & ~(BSLICE_INHERIT | BSLICE_SEND_ONLY))
		return -EOPNOTSUPP;
	return bslice__ioctl(bslice_receiver_fd(receiver),
			     BSLICE_IOC_MAKE_SENDER, &args);
}

int bslice_sender_new(struct bslice_sender **sender,
		      const struct bslice_receiver *receiver, uint64_t badge)
{
	return wrap_sender(sender, bslice_sender_new_fd(receiver, badge, 0));
}

void bslice_sender_free(struct bslice_sender *sender)
{
	if (!sender)
		return;
	bslice__lane_close(&sender->lane);
	close(sender->fd);
	free(sender);
}

int bslice_sender_open_lane(struct bslice_sender *sender, size_t capacity)
{
	return bslice__lane_open(&sender->lane, sender->fd, capacity);
}

int bslice_sender_fd(const struct bslice_sender *sender)
{
	return sender->fd;
}

/* The copy has its own O_NONBLOCK, and shares its place in the queue for room. */
static int copy_end(int fd, unsigned int flags)
{
	struct bslice_reslice_args args = {
		.size = sizeof(args),
		.flags = BSLICE_RESLICE_SAME_RIGHTS | flags,
	};

	return bslice_fd_ioctl(fd, BSLICE_IOC_RESLICE, &args);
}

int bslice_sender_share(const struct bslice_sender *sender, unsigned int flags)
{
	if (flags & ~BSLICE_INHERIT)
		return -EOPNOTSUPP;
	return copy_end(sender->fd, flags);
}

int bslice_sender_from_fd(struct bslice_sender **sender, int fd)
{
	return wrap_sender(sender, copy_end(fd, 0));
}

int bslice_sender_to_socket(const struct bslice_sender *sender, int sock)
{
	int fd = copy_end(sender->fd, 0), err;

	if (fd < 0)
		return fd;
	err = bslice_fd_send(sock, NULL, 0, fd);
	close(fd);
	return err;
}

int bslice_sender_from_socket(struct bslice_sender **sender, int sock)
{
	int fd = bslice_fd_recv(sock, NULL, 0), err;

	if (fd < 0)
		return fd;
	err = bslice_sender_from_fd(sender, fd);
	close(fd);
	return err;
}

static inline int send_items(const struct bslice_sender *tx,
			     const struct bslice_send_item *items, size_t count,
			     int timeout_ms, uint64_t *first_invalid)
{
	struct bslice_send_args args = { .size = sizeof(args),
					 .flags = wait_flags(timeout_ms),
					 .items = (uintptr_t)items,
					 .count = count,
					 .timeout_ns = wait_ns(timeout_ms) };
	int ret = bslice__ioctl(tx->fd, BSLICE_IOC_SEND, &args);

	if (ret == -EAGAIN || ret == -ETIMEDOUT)
		return error_because(
			-ret,
			"the channel is full: the receiver has not released enough messages");
	if (ret == -EPIPE)
		return receiver_is_gone();
	if (ret != -EILSEQ)
		return ret;
	if (first_invalid)
		*first_invalid = args.first_invalid;
	return error_because(
		EILSEQ,
		"the channel takes only valid UTF-8, and the message is not");
}

static inline int send_one(const struct bslice_sender *tx,
			   const struct bslice_send_item *items, size_t count,
			   int timeout_ms)
{
	int ret = send_items(tx, items, count, timeout_ms, NULL);

	return ret < 0 ? ret : 0;
}

/*
 * The module by itself attaches only what is longer than max_copy. A string is attached
 * with no rights, so the receiver of a substring sees none of the bytes around it.
 */
static __attribute__((noinline)) int
attach_if_large_string(const struct bslice_sender *tx,
		       struct bslice_send_item *item)
{
	struct bslice_query_args info;
	uint64_t len = item->src.len;
	int err = bslice__query_fd(item->src.fd, &info);

	if (err)
		return err;
	if (len == BSLICE_END)
		len = info.len - item->src.offset;
	if (info.type == BSLICE_TYPE_STRING && len >= tx->attach_min)
		item->flags = BSLICE_ITEM_ATTACH;
	return 0;
}

/* Returns 0, USE_CALL or an error. */
static inline __attribute__((always_inline)) int
try_lane(struct bslice_sender *tx, const struct bslice_span *parts,
	 size_t count, uint64_t tag, int *timeout_ms)
{
	uint64_t len = 0;
	int ret;

	for (size_t i = 0; i < count; i++) {
		len += parts[i].len;
		if (len < parts[i].len || !lane_takes(&tx->lane, len) ||
		    !is_plain_memory(&parts[i]))
			return USE_CALL;
	}
	ret = lane_try_send(&tx->lane, parts, count, len, tag);
	if (ret != -ENOBUFS)
		return ret;
	return bslice__lane_wait_and_send(&tx->lane, parts, count, len, tag,
					  timeout_ms);
}

/* This is not inlined, so that a send by lane does not pay for its stack and registers. */
static __attribute__((noinline)) int send_by_call(struct bslice_sender *tx,
						  const struct bslice_span *src,
						  uint64_t tag, int timeout_ms)
{
	struct bslice_send_item item = { .src = *src, .tag = tag };
	int err;

	if (src->type == BSLICE_SPAN_FD && src->len >= tx->attach_min) {
		err = attach_if_large_string(tx, &item);
		if (err)
			return err;
	}
	return send_one(tx, &item, 1, timeout_ms);
}

int bslice_sender_send(struct bslice_sender *sender, struct bslice_span src,
		       uint64_t tag, int timeout_ms)
{
	int err = try_lane(sender, &src, 1, tag, &timeout_ms);

	return err == USE_CALL ? send_by_call(sender, &src, tag, timeout_ms) :
				 err;
}

int bslice_sender_send_parts(struct bslice_sender *sender,
			     const struct bslice_span *parts, size_t count,
			     uint64_t tag, int timeout_ms)
{
	struct bslice_send_item few[STACK_PARTS], *items = few;
	int err;

	if (count < 2)
		return bslice_sender_send(
			sender, count ? parts[0] : bslice_span_mem(NULL, 0),
			tag, timeout_ms);
	if (count > BSLICE_SEND_MAX)
		return own_error(E2BIG);
	err = try_lane(sender, parts, count, tag, &timeout_ms);
	if (err != USE_CALL)
		return err;
	if (count > STACK_PARTS) {
		items = malloc(count * sizeof(*items));
		if (!items)
			return -ENOMEM;
	}
	for (size_t i = 0; i < count; i++)
		items[i] = (struct bslice_send_item){
			.src = parts[i],
			.tag = i ? 0 : tag,
			.flags = i + 1 < count ? BSLICE_ITEM_MORE : 0,
		};
	err = send_one(sender, items, count, timeout_ms);
	if (items != few)
		free(items);
	return err;
}

/* Attaching a slice has to mark its buffer as shared, and a span has no pointer to that. */
static int check_not_a_slice(struct bslice_span src)
{
	struct bslice_query_args info;
	int err;

	if (src.type != BSLICE_SPAN_FD)
		return 0;
	err = bslice__query_fd(src.fd, &info);
	if (err)
		return err;
	return info.type == BSLICE_TYPE_SLICE ? -EBADFD : 0;
}

/*
 * Sends through the lane up to the first message that it cannot take, and the rest with
 * one system call.
 */
static ssize_t send_batch_by_lane(struct bslice_sender *tx,
				  const struct bslice_send_item *items,
				  size_t count, int timeout_ms,
				  uint64_t *first_invalid)
{
	uint64_t end = timeout_ms > 0 ? now_ms(CLOCK_MONOTONIC) + timeout_ms :
					0;
	ssize_t sent;
	int ret = 0;

	for (sent = 0; sent < (ssize_t)count; sent++) {
		const struct bslice_send_item *item = &items[sent];

		if (end && sent) {
			uint64_t now = coarse_now_ms();

			timeout_ms = now < end ?
					     (int)MIN(end - now,
						      (uint64_t)timeout_ms) :
					     0;
		}
		ret = item->flags || item->rights ?
			      USE_CALL :
			      try_lane(tx, &item->src, 1, item->tag,
				       &timeout_ms);
		if (ret)
			break;
	}
	if (ret == USE_CALL)
		ret = send_items(tx, items + sent, count - sent, timeout_ms,
				 sent ? NULL : first_invalid);
	return sent && ret < 0 ? sent : sent + ret;
}

ssize_t bslice_sender_send_batch(struct bslice_sender *sender,
				 const struct bslice_send_item *items,
				 size_t count, int timeout_ms,
				 uint64_t *first_invalid)
{
	int err;

	if (count > BSLICE_SEND_MAX)
		return own_error(E2BIG);
	for (size_t i = 0; i < count; i++) {
		if (!(items[i].flags & BSLICE_ITEM_ATTACH))
			continue;
		err = check_not_a_slice(items[i].src);
		if (err && !i)
			return err;
		if (err)
			count = i;
	}
	if (lane_takes(&sender->lane, 0))
		return send_batch_by_lane(sender, items, count, timeout_ms,
					  first_invalid);
	return send_items(sender, items, count, timeout_ms, first_invalid);
}

int bslice_sender_attach(struct bslice_sender *sender, struct bslice_buf *buf,
			 unsigned int rights, uint64_t tag, int timeout_ms)
{
	struct bslice_send_item item = { .tag = tag,
					 .flags = BSLICE_ITEM_ATTACH,
					 .rights = rights };
	int ret = bslice__synced_fd(buf);

	/* A process that can only send cannot give a nil buffer a handle. */
	if ((ret == -ENODEV || ret == -EACCES) && !buf->type)
		return bslice_sender_send(sender, bslice_span_mem(NULL, 0), tag,
					  timeout_ms);
	if (ret < 0)
		return ret;
	if (rights & BSLICE_RIGHT_EDGES) {
		ret = bslice__clear_old_contents(buf);
		if (ret)
			return ret;
	}
	item.src = bslice_span_buf(buf);
	ret = send_one(sender, &item, 1, timeout_ms);
	if (!ret)
		bslice__mark_shared(buf);
	return ret;
}

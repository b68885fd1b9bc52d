/* SPDX-License-Identifier: MIT */
/* Channels: Go's chan string, from many processes to one. */
#ifndef BSLICE_CHANNEL_H
#define BSLICE_CHANNEL_H

#include <bslice/buf.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Channels
 *
 * A channel has one receiver, struct bslice_receiver, and any number of senders,
 * struct bslice_sender. The kernel copies each message into a ring that only the
 * receiver maps, and scans it there. A large message goes as an attached string
 * instead. Either way the receiver gets a pointer to bytes that no sender can
 * change, their facts, the sender's tag, and the badge of the sending end.
 *
 * Any number of threads may use one sender at once. A receiver is for one thread
 * at a time, but meanwhile any thread may call bslice_receiver_release_one(),
 * bslice_receiver_keep() or bslice_receiver_span() on a message that it holds, or make
 * senders, set options and cut badges off. After fork(2) both processes may use a
 * sender, but only one the receiver, and the child only if no other thread was using it.
 * Each should free the ends that it does not use: end of file comes when every sender
 * is closed, and EPIPE when the receiver is.
 *
 * A @timeout_ms is the longest that a call may wait, in milliseconds. With
 * BSLICE_FOREVER, or any negative value, there is no limit.
 *
 * Errors:
 * * EAGAIN - The call would have to wait, and @timeout_ms is 0 or the descriptor
 *   has O_NONBLOCK.
 * * ETIMEDOUT - @timeout_ms has passed.
 * * EINTR - A signal handler ended the wait. Nothing was sent or received.
 * * EBUSY - Another process is receiving from the channel at the same time. No
 *   message goes to both, but each can release what the other is reading. If the
 *   other has received no more by the next call, as when it has died, that call takes
 *   over as bslice_receiver_from_fd() does. So does a forked child's first.
 * * EPIPE - For a sender, the receiver is closed or has cut it off. For the receiver,
 *   end of file: it has had senders, all are closed, and no message is left.
 */
struct bslice_receiver;
struct bslice_sender;

#define BSLICE_RECEIVE_SLICES (1U << 24)
#define BSLICE_RECEIVE_AGAIN (1U << 25)

/**
 * bslice_receiver_new() - make a channel
 * @receiver: Receives its receiving end, for bslice_receiver_free().
 * @capacity: The size of the ring, or 0 for 1 MiB. It is rounded up to a power of
 *	two, and is at most 1 GiB. Messages of up to about half of it are copied.
 * @max_len: The longest message that a sender may send, or 0 for any.
 * @flags: BSLICE_CHANNEL_VALID_ONLY refuses messages that are not valid UTF-8.
 *	BSLICE_CHANNEL_BYTES scans nothing, and leaves the facts zero.
 *	BSLICE_RECEIVE_SLICES delivers an attached slice as it is, although its
 *	sender can still change it. Without that flag the receiver is given a copy,
 *	as a string, so that no message can change.
 *
 * Return: 0.
 */
int bslice_receiver_new(struct bslice_receiver **receiver, size_t capacity,
			size_t max_len, unsigned int flags);

/**
 * bslice_receiver_from_fd() - take over a channel's receiving end
 * @receiver: Receives it, for bslice_receiver_free().
 * @fd: The descriptor, which stays the caller's. Whoever else holds it can
 *	release messages early and move the cursor, and so must be trusted.
 * @flags: BSLICE_RECEIVE_SLICES and BSLICE_RECEIVE_AGAIN, or 0.
 *
 * The last receiver may have died at any point. Messages that it had not received
 * come next. Those that it had received and not released are released now, and so
 * lost; with BSLICE_RECEIVE_AGAIN they come again. Either way, a message is lost if
 * the last receiver had begun to receive its attachment.
 *
 * Return: 0, or -EBADFD if @fd is no receiving end.
 */
int bslice_receiver_from_fd(struct bslice_receiver **receiver, int fd,
			    unsigned int flags);

/**
 * bslice_receiver_set() - change a setting of a channel
 * @receiver: The receiver.
 * @option: Which, as bslice(4) describes them. With senders that are not trusted, set
 *	BSLICE_OPTION_MAX_HELD to bound the memory of large messages. Set
 *	BSLICE_OPTION_NOTICES to 1 to learn when a badge's last sender has gone. The
 *	library has set BSLICE_OPTION_NUL.
 * @value: Its new value.
 *
 * Return: 0.
 */
int bslice_receiver_set(struct bslice_receiver *receiver,
			enum bslice_option option, uint64_t value);

/**
 * bslice_receiver_cut_off() - take no more messages from a badge
 * @receiver: The receiver.
 * @badge: The badge.
 *
 * The sends of those that have it now fail with EPIPE, even if they are waiting. What
 * they have put in the ring is still delivered, and what is in their lanes is dropped.
 * They count as senders until they close, and their notice comes only then.
 *
 * Return: 0, or -ENOENT if no open sender has that badge.
 */
int bslice_receiver_cut_off(struct bslice_receiver *receiver, uint64_t badge);

/**
 * bslice_receiver_free() - close a receiving end
 * @receiver: The receiver, or NULL. The pointers of its messages become invalid.
 */
void bslice_receiver_free(struct bslice_receiver *receiver);

/**
 * bslice_receiver_fd() - borrow a receiver's descriptor, for poll(2) or epoll(7)
 * @receiver: The receiver.
 *
 * It polls POLLIN while a message waits, and POLLHUP at end of file. If epoll is
 * edge-triggered, receive with a timeout of 0 until that gives EAGAIN.
 *
 * Return: The descriptor, which lasts until @receiver is freed.
 */
int bslice_receiver_fd(const struct bslice_receiver *receiver);

/**
 * struct bslice_message - a message that was received and is not yet released
 * @ptr: Its bytes. A NUL follows them, and then 64 bytes that can be read, so they can
 *	be parsed in place. Those bytes may change, and show only zeros or what else was
 *	sent to this channel. A slice under BSLICE_RECEIVE_SLICES has neither, and its
 *	pointer is NULL if bslice_buf_map() refuses it.
 * @len: Their number.
 * @tag: Whatever the sender chose.
 * @badge: The badge of the sending end, which a sender cannot forge.
 * @facts: The facts of the bytes. They are all zero for a slice, and in a channel
 *	with BSLICE_CHANNEL_BYTES.
 * @attached: 0 if the bytes were copied, else BSLICE_TYPE_STRING or
 *	BSLICE_TYPE_SLICE. Most receivers need not look.
 * @flags: BSLICE_RECORD_GONE if this is the notice that the last sender with @badge has
 *	closed, which only BSLICE_OPTION_NOTICES brings. It is empty, comes after that
 *	badge's messages, and is released like one.
 * @reserved: Another name for @flags.
 * @priv: Private to the library.
 */
struct bslice_message {
	const uint8_t *ptr;
	size_t len;
	__aligned_u64 tag;
	__aligned_u64 badge;
	struct bslice_facts facts;
	uint32_t attached;
	union {
		uint32_t reserved;
		uint32_t flags;
	};
	struct {
		__aligned_u64 end; /* its end, as a position in the ring */
	} priv;
};

/**
 * bslice_receiver_recv() - receive the next message
 * @receiver: The receiver.
 * @message: Receives it. It lasts until it is released, and several can be held
 *	at once, but they keep their room in the ring from the senders.
 * @timeout_ms: How long to wait for one.
 *
 * If a copied message is waiting, this makes no system call.
 *
 * An attachment needs a descriptor and a mapping, and the rare message that has no
 * NUL in the ring needs memory for a private copy. If that is lacking, the call
 * fails and the message stays first in the channel. @message then has all but its
 * pointer: call again to retry, or release @message to drop it.
 *
 * Return: 0, or -EPIPE at end of file.
 *
 * Errors:
 * * EMFILE, ENFILE, ENOMEM, EDQUOT, EOVERFLOW - There is no room for the
 *   attachment.
 */
int bslice_receiver_recv(struct bslice_receiver *receiver,
			 struct bslice_message *message, int timeout_ms);

/**
 * bslice_receiver_recv_batch() - receive the messages that are waiting
 * @receiver: The receiver.
 * @messages: Receives them. Releasing the last one releases all.
 * @count: The most to receive.
 * @timeout_ms: How long to wait for the first.
 *
 * Return: The number received, or the error of bslice_receiver_recv() if the
 * first fails.
 */
ssize_t bslice_receiver_recv_batch(struct bslice_receiver *receiver,
				   struct bslice_message *messages,
				   size_t count, int timeout_ms);

/**
 * bslice_receiver_release() - finish with a message and with all before it
 * @receiver: The receiver.
 * @message: The message. If it is released already, nothing happens.
 *
 * Their pointers become invalid. This makes no system call, unless a sender is
 * waiting for the room or a message had an attachment.
 */
void bslice_receiver_release(struct bslice_receiver *receiver,
			     const struct bslice_message *message);

/**
 * bslice_receiver_release_one() - finish with one message, in any order
 * @receiver: The receiver.
 * @message: The message, or a copy of the struct. If it is released already, nothing
 *	happens.
 *
 * Only its pointer becomes invalid. Its room in the ring, and an attachment's memory,
 * go back to the senders once all before it are released too, by either call.
 *
 * Any thread may call this, while another receives or calls bslice_receiver_release().
 * Only the receiving thread may drop a message that could not be received.
 */
void bslice_receiver_release_one(struct bslice_receiver *receiver,
				 const struct bslice_message *message);

/**
 * bslice_receiver_keep() - get a buffer that outlasts a message
 * @receiver: The receiver.
 * @message: A message that it holds, and that must still be released.
 * @dst: Receives a string. Bytes in the ring are copied, and an attachment is
 *	not. For a slice under BSLICE_RECEIVE_SLICES it receives the slice, with
 *	the rights that its sender gave.
 *
 * Return: 0, or -ENOENT if @message is not held.
 */
int bslice_receiver_keep(struct bslice_receiver *receiver,
			 const struct bslice_message *message,
			 struct bslice_buf *dst);

/**
 * bslice_receiver_span() - name the bytes of a message
 * @receiver: The receiver.
 * @message: A message that it holds.
 *
 * Return: A span that lasts until @message is released. It names an attachment
 * by its descriptor, so that sending it on neither copies nor scans it.
 */
struct bslice_span bslice_receiver_span(struct bslice_receiver *receiver,
					const struct bslice_message *message);

/**
 * bslice_sender_new() - make a sending end
 * @sender: Receives it, for bslice_sender_free().
 * @receiver: The channel's receiver.
 * @badge: What its messages carry, and those of every copy of it.
 *
 * Return: 0.
 */
int bslice_sender_new(struct bslice_sender **sender,
		      const struct bslice_receiver *receiver, uint64_t badge);

/**
 * bslice_sender_new_fd() - make a sending end, as a descriptor to give away
 * @receiver: The channel's receiver.
 * @badge: As for bslice_sender_new().
 * @flags: BSLICE_INHERIT leaves the descriptor open across exec. With BSLICE_SEND_ONLY,
 *	it and its copies can make nothing but messages and, once, a lane of at most
 *	256 KiB. bslice_sender_from_fd() and the sending calls need no device. Give the
 *	channel a max_len and BSLICE_OPTION_MAX_HELD, to bound what they can hold.
 *
 * Return: The descriptor, which the caller must close.
 */
int bslice_sender_new_fd(const struct bslice_receiver *receiver, uint64_t badge,
			 unsigned int flags);

/**
 * bslice_sender_open_lane() - send short messages with no system call
 * @sender: The sender. Other threads may be sending, but not opening a lane.
 * @capacity: The size of the lane, or 0 for 256 KiB. It is rounded up to a power of
 *	two, is at most 4 MiB, and is charged to the caller.
 *
 * From now on, the sending calls copy messages of up to 16 KiB, or a quarter of the
 * lane, into memory that the module reads when the receiver needs more. They make a
 * system call only to wake the receiver, or to wait. Order, errors and what the
 * receiver sees stay the same, with two differences: a send waits when the lane is
 * full, however much room the ring has, and a bad pointer raises SIGSEGV.
 *
 * The lane takes a second descriptor, and lasts until @sender is freed. A child of
 * fork(2) sends by system call, until it opens a lane of its own.
 *
 * Return: 0, also if this process has opened one already.
 */
int bslice_sender_open_lane(struct bslice_sender *sender, size_t capacity);

/**
 * bslice_sender_free() - close a sending end
 * @sender: The sender, or NULL. Messages that it sent are still delivered.
 */
void bslice_sender_free(struct bslice_sender *sender);

/**
 * bslice_sender_fd() - borrow a sender's descriptor, for poll(2) or epoll(7)
 * @sender: The sender.
 *
 * It polls POLLOUT when there is room for the last message that was refused, and
 * POLLERR once the receiver is closed or cuts it off. A write(2) to it sends one message.
 *
 * Return: The descriptor, which lasts until @sender is freed.
 */
int bslice_sender_fd(const struct bslice_sender *sender);

/**
 * bslice_sender_share() - copy a sending end, as a descriptor to give away
 * @sender: The sender.
 * @flags: BSLICE_INHERIT leaves the descriptor open across exec.
 *
 * Return: A new sending end with the same badge, which the caller must close.
 */
int bslice_sender_share(const struct bslice_sender *sender, unsigned int flags);

/**
 * bslice_sender_from_fd() - accept a sending end from a process that may be hostile
 * @sender: Receives a private copy of it, for bslice_sender_free().
 * @fd: The descriptor. It stays the caller's, and counts as a sender until it is
 *	closed.
 *
 * Return: 0, or -EBADFD if @fd is no sending end.
 */
int bslice_sender_from_fd(struct bslice_sender **sender, int fd);

/**
 * bslice_sender_to_socket() - pass a copy of a sending end over a Unix socket
 * @sender: The sender, which stays the caller's.
 * @sock: As for bslice_buf_send().
 *
 * Return: 0, or an error of sendmsg(2).
 */
int bslice_sender_to_socket(const struct bslice_sender *sender, int sock);

/**
 * bslice_sender_from_socket() - receive a sending end from a Unix socket
 * @sender: Receives it, as from bslice_sender_from_fd().
 * @sock: The socket.
 *
 * Return: 0, or an error as for bslice_buf_recv().
 */
int bslice_sender_from_socket(struct bslice_sender **sender, int sock);

/**
 * bslice_sender_send() - send a message of any length
 * @sender: The sender.
 * @src: The bytes. The caller may change them as soon as the call returns.
 * @tag: Any value, such as a request id.
 * @timeout_ms: How long to wait for room.
 *
 * The bytes are copied into the ring if they fit, and else into a new string that
 * is attached. A string, or a part of one, of 256 KiB or more is attached with no
 * copy. All of the message arrives, or none. If memory runs out while the channel
 * holds other large messages, the call waits for their release.
 *
 * Return: 0.
 *
 * Errors:
 * * EMSGSIZE - The message is longer than the channel's max_len.
 * * EILSEQ - The channel takes only valid UTF-8. bslice_sender_send_batch() also
 *   says where the first bad byte is.
 */
int bslice_sender_send(struct bslice_sender *sender, struct bslice_span src,
		       uint64_t tag, int timeout_ms);

/**
 * bslice_sender_send_parts() - send several spans as one message
 * @sender: The sender.
 * @parts: The spans.
 * @count: Their number, at most BSLICE_SEND_MAX.
 * @tag: As for bslice_sender_send().
 * @timeout_ms: How long to wait for room.
 *
 * Return: 0, or an error as for bslice_sender_send().
 */
int bslice_sender_send_parts(struct bslice_sender *sender,
			     const struct bslice_span *parts, size_t count,
			     uint64_t tag, int timeout_ms);

/**
 * bslice_sender_send_batch() - send many messages with one system call
 * @sender: The sender.
 * @items: A span and a tag for each message, as bslice(4) describes them. To
 *	attach a slice, use bslice_sender_attach(): here that is EBADFD.
 * @count: Their number, at most BSLICE_SEND_MAX.
 * @timeout_ms: How long to wait for room, in all.
 * @first_invalid: NULL, or receives the offset of the bad byte behind an EILSEQ.
 *
 * Return: The number of messages sent. If one fails after the first, the count is
 * short; sending the rest then gives the error, as for bslice_sender_send().
 */
ssize_t bslice_sender_send_batch(struct bslice_sender *sender,
				 const struct bslice_send_item *items,
				 size_t count, int timeout_ms,
				 uint64_t *first_invalid);

/**
 * bslice_sender_attach() - send a buffer by reference, whatever its length
 * @sender: The sender.
 * @buf: A string or slice, which stays the caller's. Its len bytes are shared, as
 *	by bslice_buf_share().
 * @rights: A mask of enum bslice_right, which @buf must have.
 * @tag: As for bslice_sender_send().
 * @timeout_ms: How long to wait for room.
 *
 * Return: 0, or an error as for bslice_sender_send().
 *
 * Errors:
 * * EBADFD - @buf is a table, or is a slice and the channel takes only valid
 *   UTF-8.
 */
int bslice_sender_attach(struct bslice_sender *sender, struct bslice_buf *buf,
			 unsigned int rights, uint64_t tag, int timeout_ms);

/**
 * bslice_channel_query() - describe either end of a channel
 * @fd: Its descriptor.
 * @info: Receives the capacity, limits, badge and more, as bslice(4) describes.
 *
 * Return: 0, or -EBADFD if @fd is no end of a channel.
 */
static inline int bslice_channel_query(int fd,
				       struct bslice_channel_info_args *info)
{
	memset(info, 0, sizeof(*info));
	info->size = sizeof(*info);
	return bslice_fd_ioctl(fd, BSLICE_IOC_CHANNEL_INFO, info);
}

#ifdef __cplusplus
}
#endif

#endif

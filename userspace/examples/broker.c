// SPDX-License-Identifier: MIT
/*
 * Takes text from publishers that it does not trust, and forwards it to every
 * subscriber. No peer can change a text afterwards or make the broker wait.
 *
 * The sockets are only for joining. A publisher is given a sending end of the
 * broker's channel, which admits only valid UTF-8, with its user ID as the badge.
 * A subscriber gives the broker a sending end of a channel of its own.
 */
#include "example.h"

#define MAX_SUBSCRIBERS 256
#define MAX_TEXT (64 << 20)

/* The places in broker.fds. Each subscriber has one from SUBSCRIBERS on. */
enum {
	INBOX,
	PUBLISHER_SOCKET,
	SUBSCRIBER_SOCKET,
	SUBSCRIBERS,
};

struct broker {
	struct bslice_receiver *inbox;
	struct pollfd fds[SUBSCRIBERS + MAX_SUBSCRIBERS];
	/* NULL while the subscriber is joining, and fds has its socket. */
	struct bslice_sender *senders[SUBSCRIBERS + MAX_SUBSCRIBERS];
	int count;
};

static void watch(struct broker *broker, int fd)
{
	broker->senders[broker->count] = NULL;
	broker->fds[broker->count++] = (struct pollfd){ fd, POLLIN, 0 };
}

static void drop(struct broker *broker, int i)
{
	if (broker->senders[i])
		bslice_sender_free(broker->senders[i]);
	else
		close(broker->fds[i].fd);
	broker->count--;
	broker->fds[i] = broker->fds[broker->count];
	broker->senders[i] = broker->senders[broker->count];
}

static int accept_from(const struct pollfd *listener)
{
	if (!listener->revents)
		return -1;
	return accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

/* The broker keeps nothing for a publisher, so there can be any number. */
static void admit_publisher(struct broker *broker)
{
	int sock = accept_from(&broker->fds[PUBLISHER_SOCKET]);
	struct bslice_sender *sender;
	struct ucred peer;
	socklen_t len = sizeof(peer);

	if (sock < 0)
		return;
	if (!getsockopt(sock, SOL_SOCKET, SO_PEERCRED, &peer, &len) &&
	    !bslice_sender_new(&sender, broker->inbox, peer.uid)) {
		bslice_sender_to_socket(sender, sock);
		bslice_sender_free(sender);
	}
	close(sock);
}

static void admit_subscriber(struct broker *broker)
{
	int sock = accept_from(&broker->fds[SUBSCRIBER_SOCKET]);

	if (sock < 0)
		return;
	if (broker->count < SUBSCRIBERS + MAX_SUBSCRIBERS)
		watch(broker, sock);
	else
		close(sock);
}

static uint64_t channel_id(int fd)
{
	struct bslice_channel_info_args info;

	must(bslice_channel_query(fd, &info), "query a channel");
	return info.id;
}

/* Takes a subscriber's sending end, and greets it with an empty message. */
static int subscribe(struct broker *broker, int i)
{
	struct bslice_sender *sender;
	int err = bslice_sender_from_socket(&sender, broker->fds[i].fd);

	if (err) {
		warnx("refused a subscriber: %s", bslice_strerror(err));
		return err;
	}
	close(broker->fds[i].fd);
	broker->senders[i] = sender;
	/* With no events asked for, poll() reports only that the receiver closed. */
	broker->fds[i] = (struct pollfd){ .fd = bslice_sender_fd(sender) };
	/* A publisher's end would bring each text back to the broker for ever. */
	if (channel_id(broker->fds[i].fd) ==
	    channel_id(broker->fds[INBOX].fd)) {
		warnx("refused a subscriber: that is the broker's own channel");
		return -ELOOP;
	}
	return bslice_sender_send(sender, bslice_span_cstr(""), 0, 0);
}

/* A subscriber whose channel is full is dropped, so that it delays nobody. */
static void forward(struct broker *broker, struct bslice_buf *text,
		    uint64_t uid)
{
	for (int i = broker->count - 1; i >= SUBSCRIBERS; i--) {
		int err;

		if (!broker->senders[i])
			continue;
		err = bslice_sender_send(broker->senders[i],
					 bslice_span_buf(text), uid, 0);
		if (err == -EAGAIN)
			warnx("dropped a subscriber that fell behind");
		if (err)
			drop(broker, i);
	}
}

/* As a string, the text is not scanned again for each subscriber. */
static void serve_inbox(struct broker *broker)
{
	struct bslice_message message = {};
	struct bslice_buf text = {};
	int err = bslice_receiver_recv(broker->inbox, &message, 0);

	if (err == -EAGAIN)
		return;
	if (!err)
		err = bslice_receiver_keep(broker->inbox, &message, &text);
	if (err)
		warnx("lost a message: %s", bslice_strerror(err));
	else
		forward(broker, &text, message.badge);
	bslice_buf_close(&text);
	bslice_receiver_release(broker->inbox, &message);
}

int main(int argc, char **argv)
{
	static struct broker broker;
	struct bslice_listener *listeners[2];
	struct bslice_sender *unused;

	if (argc != 3)
		errx(2, "usage: broker PUBLISHER_SOCKET SUBSCRIBER_SOCKET");
	must(bslice_receiver_new(&broker.inbox, 0, MAX_TEXT,
				 BSLICE_CHANNEL_VALID_ONLY),
	     "make a channel");
	/* While one sending end is open, the channel does not report its end. */
	must(bslice_sender_new(&unused, broker.inbox, 0), "make a sender");
	watch(&broker, bslice_receiver_fd(broker.inbox));
	for (int i = 0; i < 2; i++) {
		must(bslice_listen(&listeners[i], argv[i + 1], 0, 0),
		     argv[i + 1]);
		watch(&broker, bslice_listener_fd(listeners[i]));
	}

	while (poll(broker.fds, broker.count, -1) > 0) {
		for (int i = broker.count - 1; i >= SUBSCRIBERS; i--)
			if (broker.fds[i].revents &&
			    (broker.senders[i] || subscribe(&broker, i)))
				drop(&broker, i);
		admit_publisher(&broker);
		admit_subscriber(&broker);
		serve_inbox(&broker);
	}
	err(1, "poll");
}

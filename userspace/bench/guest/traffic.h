/* SPDX-License-Identifier: MIT */
/* Messages of one size over a connection that is made once. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "bench.h"

#define LINE 64
#define MAX_BATCH 64
#define QUIET_MESSAGES 9

/* One direction of a connection. Each of its processes has a copy of this. */
struct link {
	const struct transport *transport;
	unsigned int form;
	size_t size; /* of a message */
	size_t capacity; /* of the ring, buffer or queue, in bytes */
	int batch;
	int cpus; /* with two, the receiver has one to itself */
	int senders;
	int sender; /* which of them this process is */
	char name[32]; /* unique on the machine */
	uint8_t *outbox; /* the text of one batch */
	uint32_t stamps[MAX_SENDERS]; /* of each sender's next message */
	void *state; /* the transport's */
};

/* Nothing is closed: the processes of a link end with it. */
struct transport {
	/* Runs before the senders are forked. */
	void (*make)(struct link *link);
	/* These two are optional. */
	void (*open_sender)(struct link *link);
	void (*open_receiver)(struct link *link);
	/* Sends the outbox, and waits for room if it must. */
	void (*send)(struct link *link);
	/* Waits for messages, checks them, and returns their number. */
	int (*receive)(struct link *link);
};

extern const struct transport channel, byte_socket, packet_socket, iceoryx,
	ring;

/* traffic.c */
struct entrant traffic(const char *name, const struct transport *transport,
		       unsigned int form, int messages);
void *new_state(struct link *link, size_t size);
void fill_with_lines(uint8_t *bytes, size_t size);
void check_message(struct link *link, const uint8_t *bytes,
		   struct bslice_facts facts);
void store_message(struct link *link, uint8_t *bytes);
void read_message(struct link *link, uint8_t *copy, const uint8_t *bytes);
void send_batch(struct link *link);

/* quiet.c */
void make_quiet(void);
void send_beside(struct link *link);
void work_on_message(int sender);
double receive_beside(struct link *link);

/* iceoryx.c */
void start_iceoryx(void);
void stop_iceoryx(void);

#endif

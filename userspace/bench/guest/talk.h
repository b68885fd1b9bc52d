/* SPDX-License-Identifier: MIT */
/* Two ways for unrelated processes to talk. Either leaves a message's facts known. */
#ifndef TALK_H
#define TALK_H

#include "bench.h"

/* A listener, or one end of a connection. */
struct end {
	struct bslice_listener *listener;
	struct bslice_conn *conn;
	int sock;
	size_t filled, used; /* of the socket's inbox */
};

struct received {
	size_t len; /* 0 at end of file */
	struct bslice_facts facts;
};

/* A @name is abstract, and starts with '@'. @form is the entrant's. */
struct talk {
	struct end (*listen)(const char *name, unsigned int form);
	struct end (*accept)(struct end *listener, unsigned int form);
	struct end (*connect)(const char *name, unsigned int form);
	int (*watched_fd)(struct end *end);
	void (*send)(struct end *end, const uint8_t *bytes, size_t len);
	struct received (*receive)(struct end *end);
	void (*close)(struct end *end);
};

extern const struct talk by_connection, by_socket;

#endif

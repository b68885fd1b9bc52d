/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the driver and a service agree on. The services in other languages repeat it.
 *
 * A service is run with "channel" or "conn" as its last argument. It compares each
 * message with the part of TEXT_PATH that starts at its tag modulo STARTS, and writes a
 * receipt to its standard output. When descriptors or memory run out, it pauses and
 * tries again. Any other error ends it.
 *
 * Over connections it listens at SERVICE_NAME, and sends each message back.
 *
 * Over a channel it passes a sender with badge 0 to its standard input, a socket. A
 * message from that sender asks for another, whose badge is the message's tag.
 */
#ifndef SOAK_H
#define SOAK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>
#include <bslice.h>

#define SERVICE_NAME "@soak"
#define TEXT_PATH "/tmp/soak-text"
#define STARTS 65521
#define MAX_LEN (1 << 20)
#define TEXT_LEN (STARTS + MAX_LEN)
#define RING (256 << 10)
#define MAX_HELD (2 << 20)
#define PAUSE_MS 10

enum verdict {
	DAMAGED,
	WHOLE,
	GONE
};

struct receipt {
	uint64_t from; /* a badge, or the pid at the other end of a connection */
	uint64_t tag;
	uint64_t len;
	uint64_t verdict;
};

static inline bool is_shortage(int result)
{
	return result == -EMFILE || result == -ENOMEM || result == -EDQUOT;
}

/* Pauses, and returns true, if the call that gave @result is worth repeating. */
static inline bool again(int result)
{
	if (is_shortage(result))
		usleep(PAUSE_MS * 1000);
	return is_shortage(result) || result == -EINTR;
}

#define PATIENTLY(call)                   \
	({                                \
		int result_;              \
		do {                      \
			result_ = (call); \
		} while (again(result_)); \
		result_;                  \
	})

#endif

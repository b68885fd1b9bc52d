// SPDX-License-Identifier: MIT
/*
 * A run in which one sender floods a slow receiver, while another sends now and
 * then. Its figure is the median delay from the quiet sender's call until the
 * receiver starts on that message.
 */
#include "traffic.h"

#define WORK_NS 10000
#define FLOODER 0

/* The three processes agree through this, and not through the link. */
struct quiet {
	_Atomic long flooded; /* messages so far in this run */
	_Atomic long last; /* their number in the end, once that is known */
	_Atomic bool receiving;
	_Atomic int arrived; /* of the quiet sender's messages */
	_Atomic double sent_at;
	double delays[QUIET_MESSAGES];
};

static struct quiet *quiet;

void make_quiet(void)
{
	quiet = (struct quiet *)map(sizeof(*quiet), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1);
}

static void flood(struct link *link)
{
	while (quiet->arrived < QUIET_MESSAGES) {
		send_batch(link);
		quiet->flooded++;
	}
	/* The receiver may be waiting already, so one more has to follow the news. */
	quiet->last = quiet->flooded + 1;
	send_batch(link);
}

void send_beside(struct link *link)
{
	if (link->sender == FLOODER) {
		flood(link);
		return;
	}
	for (int i = 0; i < QUIET_MESSAGES; i++) {
		/* An uneven pause keeps it out of step with the receiver's turns. */
		do
			usleep(1000 + random() % 1000);
		while (!quiet->receiving || quiet->arrived < i);
		quiet->sent_at = now();
		send_batch(link);
	}
}

void work_on_message(int sender)
{
	double start;

	/* The rest of the flood is only cleared away. */
	if (quiet->arrived == QUIET_MESSAGES)
		return;
	start = now();
	if (sender != FLOODER) {
		quiet->delays[quiet->arrived] = start - quiet->sent_at;
		quiet->arrived++;
	}
	while (now() < start + WORK_NS)
		;
}

double receive_beside(struct link *link)
{
	long flooded, received = 0;
	double delay;

	/* The flooder first fills all the room that it is given. */
	do {
		flooded = quiet->flooded;
		usleep(5000);
	} while (!flooded || flooded != quiet->flooded);
	quiet->receiving = true;
	while (!quiet->last || received < quiet->last + QUIET_MESSAGES)
		received += link->transport->receive(link);
	delay = median(quiet->delays, QUIET_MESSAGES);
	memset(quiet, 0, sizeof(*quiet));
	return delay;
}

// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "ledger.h"

static void print_wait(pid_t pid)
{
	char path[64], where[64] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/wchan", pid);
	file = fopen(path, "r");
	if (file && fgets(where, sizeof(where), file) && *where != '0')
		printf(", in %s", where);
	if (file)
		fclose(file);
	putchar('\n');
}

void fail(const struct ledger *ledger, const char *format, ...)
{
	static const char *const roles[] = { "polite", "flooding", "deaf" };
	va_list args;

	printf("# FAILED: ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n#   the service");
	print_wait(ledger->service);
	for (const struct peer *p = ledger->peers; p < ledger->peers + PLACES;
	     p++) {
		if (!p->pid)
			continue;
		printf("#   peer %" PRIu64 ", %s%s%s%s: sent %" PRIu64
		       ", received %" PRIu64 ", served %" PRIu64,
		       p->id, roles[p->role], p->fast ? ", fast" : "",
		       p->stopped ? ", stopped" : "", p->reaped ? ", dead" : "",
		       p->sent, p->received, p->served);
		print_wait(p->pid);
	}
	fflush(stdout);
	/* Exiting kills the service, which may be about to say what went wrong. */
	sleep(3);
	exit(1);
}

static struct peer *find(struct ledger *ledger, uint64_t from)
{
	for (struct peer *p = ledger->peers; p < ledger->peers + PLACES; p++)
		if (p->pid && !p->gone &&
		    from == (ledger->by_pid ? (uint64_t)p->pid : p->id))
			return p;
	fail(ledger, "a receipt names %" PRIu64 ", which has gone or never was",
	     from);
}

static void enter(struct ledger *ledger, const struct receipt *receipt)
{
	struct peer *peer = find(ledger, receipt->from);
	uint64_t n = peer->received;

	if (receipt->verdict == GONE) {
		peer->gone = true;
		return;
	}
	if (receipt->tag != tag_of(peer, n))
		fail(ledger,
		     "lost or out of order: peer %" PRIu64 "'s message %" PRIu64
		     " was due, and peer %" PRIu64 "'s message %u came",
		     peer->id, n, receipt->tag >> 32, (uint32_t)receipt->tag);
	if (receipt->verdict != WHOLE || receipt->len != length_of(peer, n))
		fail(ledger, "damaged: peer %" PRIu64 "'s message %" PRIu64,
		     peer->id, n);
	peer->received++;
}

static void settle(struct ledger *ledger, struct peer *peer)
{
	int status;

	if (!peer->reaped && waitpid(peer->pid, &status, WNOHANG) > 0) {
		peer->reaped = true;
		if (status && !(peer->killed && status == SIGKILL))
			fail(ledger, "peer %" PRIu64 " ended with status %#x",
			     peer->id, status);
	}
	if (!peer->reaped || !peer->gone)
		return;
	/* A kill can come between the end of a send and its counting. */
	if (peer->received < peer->sent ||
	    peer->received > peer->sent + peer->killed)
		fail(ledger,
		     "lost or invented: peer %" PRIu64 "'s last messages",
		     peer->id);
	ledger->messages += peer->received;
	ledger->killed += peer->killed;
	ledger->fast += peer->fast;
	ledger->closed++;
	peer->pid = 0;
}

void ledger_update(struct ledger *ledger)
{
	struct pollfd ready = { .fd = ledger->receipts, .events = POLLIN };
	static struct receipt batch[2048];
	ssize_t len = 0;
	int status;

	/* The pause gathers receipts, and leaves the CPUs to the others. */
	usleep(1000);
	/* Each receipt is one write, so no read cuts one. */
	if (poll(&ready, 1, PAUSE_MS) > 0)
		len = read(ready.fd, batch, sizeof(batch));
	for (ssize_t i = 0; i < len / (ssize_t)sizeof(*batch); i++)
		enter(ledger, &batch[i]);
	if (waitpid(ledger->service, &status, WNOHANG) > 0)
		fail(ledger, "the service ended with status %#x", status);
	for (int i = 0; i < PLACES; i++)
		if (ledger->peers[i].pid)
			settle(ledger, &ledger->peers[i]);
}

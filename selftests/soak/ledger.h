/* SPDX-License-Identifier: GPL-2.0-only */
/* Compares what the peers have sent with what the service has received. */
#ifndef SOAK_LEDGER_H
#define SOAK_LEDGER_H

#include "peer.h"

/* The first places are for polite peers. */
#define POLITE_PLACES 2
#define PLACES 7

struct ledger {
	struct peer *peers; /* PLACES of them */
	bool by_pid; /* whether receipts name a pid, or a badge */
	pid_t service;
	int receipts;
	/* Of the peers whose accounts are closed. */
	unsigned long long messages, closed, killed, fast;
};

/* Prints the reason and the state of every process, and exits. */
_Noreturn void fail(const struct ledger *ledger, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Checks the receipts that come soon, and frees the place of each peer that has ended. */
void ledger_update(struct ledger *ledger);

#endif

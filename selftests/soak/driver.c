// SPDX-License-Identifier: GPL-2.0-only
/*
 * driver SEED SECONDS SERVICE... channel|conn
 *
 * Runs one service among peers, in rounds. A round stops, continues or kills some of the
 * rude peers, and may take nearly all descriptors or memory away for a while. Then, with
 * the stopped peers still stopped and the floods still on, each polite peer must be served
 * and each dead one accounted for. The seed repeats the choices, but not their timing.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "ledger.h"

#define WATCHDOG_SECONDS 60
#define FIRST_UID 20000
/* Enough to go on with, but too little to hide a leak. */
#define DESCRIPTORS 80
#define USER_LIMIT (16 << 20)
#define MAX_RESIDENT_KIB (96 << 10)

static struct ledger ledger;
static uint8_t text[TEXT_LEN];
static uint64_t seed, state;
static uint64_t started[PLACES]; /* how many peers each place has had */
static uint64_t served_before[PLACES]; /* the sum for all but the last of those */
static int control; /* the service's standard input */
static struct bslice_sender *requests; /* NULL for connections */

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

#define AWAIT(condition, format, ...)                              \
	for (double end_ = now() + WATCHDOG_SECONDS; !(condition); \
	     now() < end_ ? ledger_update(&ledger) :               \
			    fail(&ledger, "hang: " format, ##__VA_ARGS__))

static void limit_memory(unsigned long bytes)
{
	FILE *file = fopen("/sys/module/bslice/parameters/user_limit", "w");

	if (!file || fprintf(file, "%lu", bytes) < 0 || fclose(file))
		err(1, "user_limit");
}

static void limit_descriptors(pid_t pid, rlim_t count)
{
	struct rlimit limit = { count, DESCRIPTORS };

	if (prlimit(pid, RLIMIT_NOFILE, &limit, NULL))
		err(1, "prlimit");
}

/* Each user has a limit of its own. The child dies with the driver. */
static pid_t fork_as(uid_t uid)
{
	pid_t pid = fork();

	if (pid < 0 || (!pid && setuid(uid)))
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		limit_descriptors(0, DESCRIPTORS);
	}
	return pid;
}

static void write_text(void)
{
	FILE *file = fopen(TEXT_PATH, "w");

	for (size_t i = 0; i < TEXT_LEN; i++)
		text[i] = ' ' + choose(&state, 95);
	if (!file || !fwrite(text, TEXT_LEN, 1, file) || fclose(file))
		err(1, TEXT_PATH);
}

static bool is_done(int result)
{
	if (result < 0 && result != -EAGAIN && !is_shortage(result))
		fail(&ledger, "asking for a sender: %s",
		     bslice_strerror(result));
	return result >= 0;
}

/* The descriptor is read only once it is there, so that receipts are read meanwhile. */
static struct bslice_sender *take_sender(void)
{
	struct bslice_sender *tx = NULL;
	char byte;

	AWAIT(recv(control, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0,
	      "the service gives no sender");
	if (!is_done(bslice_sender_from_socket(&tx, control)))
		fail(&ledger, "no room for a sender");
	return tx;
}

static void start_service(char **command)
{
	int pair[2], out[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) ||
	    pipe2(out, O_CLOEXEC))
		err(1, "pipe");
	ledger.service = fork_as(0);
	if (!ledger.service) {
		dup2(pair[1], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execv(command[0], command);
		err(1, "%s", command[0]);
	}
	close(pair[1]);
	close(out[1]);
	control = pair[0];
	ledger.receipts = out[0];
	if (!ledger.by_pid)
		requests = take_sender();
}

static void start_peer(int place)
{
	struct peer *peer = &ledger.peers[place];
	uint64_t id = ++started[place] * 10 + place;
	uint64_t own = mix(mix(seed) + id);
	struct bslice_sender *tx = NULL;
	pid_t pid;

	if (requests) {
		AWAIT(is_done(bslice_sender_send(requests, bslice_span_cstr(""),
						 id, 0)),
		      "the channel has no room to ask for a sender");
		tx = take_sender();
	}
	served_before[place] += peer->served;
	*peer = (struct peer){ .id = id, .seed = own };
	if (place >= POLITE_PLACES)
		peer->role = !requests && !choose(&own, 3) ? DEAF : FLOODING;
	pid = fork_as(FIRST_UID + place);
	if (!pid)
		peer_run(peer, text, tx);
	peer->pid = pid;
	bslice_sender_free(tx);
	AWAIT(peer->arrived, "peer %d cannot connect", (int)id);
}

static void kill_peer(struct peer *peer)
{
	peer->killed = true;
	if (peer->pid && !peer->reaped)
		kill(peer->pid, SIGKILL);
}

static void await_account(struct peer *peer)
{
	AWAIT(!peer->pid, "the service does not see the end of peer %d",
	      (int)peer->id);
}

static void pass_time(uint64_t ms)
{
	for (double end = now() + ms / 1e3; now() < end;)
		ledger_update(&ledger);
}

static void disturb(struct peer *peer)
{
	switch (choose(&state, 4)) {
	case 0:
		kill_peer(peer);
		break;
	case 1:
		peer->stopped = !peer->stopped;
		if (!peer->reaped)
			kill(peer->pid, peer->stopped ? SIGSTOP : SIGCONT);
		break;
	}
}

static void limit_peer(const struct peer *peer, rlim_t descriptors)
{
	if (peer->pid && !peer->reaped)
		limit_descriptors(peer->pid, descriptors);
}

static void squeeze(void)
{
	uint64_t place = choose(&state, PLACES), amount = choose(&state, 30);

	switch (choose(&state, 6)) {
	case 0:
	case 1:
		/* poll(2) refuses more connections than the limit. */
		limit_descriptors(ledger.service, requests ?
							  4 + amount / 5 :
							  PLACES + 3 + amount);
		break;
	case 2:
		limit_peer(&ledger.peers[place], 4 + amount / 2);
		break;
	case 3:
		limit_memory((64 << 10) << amount % 7);
		break;
	}
}

static void relax(void)
{
	limit_memory(USER_LIMIT);
	limit_descriptors(ledger.service, DESCRIPTORS);
	for (int i = 0; i < PLACES; i++)
		limit_peer(&ledger.peers[i], DESCRIPTORS);
}

/* Counts for all the peers that the place has had, and replaces one that has left. */
static uint64_t served_at(int place)
{
	if (!ledger.peers[place].pid)
		start_peer(place);
	return served_before[place] + ledger.peers[place].served;
}

/* The first reply may have been on its way already. */
static void await_service(int place)
{
	uint64_t goal = served_at(place) + 2;

	AWAIT(served_at(place) >= goal, "polite peer %d is not served",
	      (int)ledger.peers[place].id);
}

/* A flood need not be fast, but it must go on as long as it is read. */
static void await_flood(struct peer *peer)
{
	uint64_t received = peer->received, served = peer->served;

	AWAIT(peer->received > received && (requests || peer->served > served),
	      "flooding peer %d gets no further", (int)peer->id);
}

static void play_round(void)
{
	struct peer *peers = ledger.peers;

	for (int i = 0; i < POLITE_PLACES; i++)
		await_service(i);
	/* Newcomers meet the limits too, unless they must wait for a sender to start. */
	if (!requests)
		squeeze();
	for (int i = POLITE_PLACES; i < PLACES; i++)
		if (!peers[i].pid)
			start_peer(i);
	if (requests)
		squeeze();
	for (int i = POLITE_PLACES; i < PLACES; i++) {
		pass_time(choose(&state, 20));
		disturb(&peers[i]);
	}
	relax();
	for (int i = POLITE_PLACES; i < PLACES; i++) {
		if (peers[i].killed)
			await_account(&peers[i]);
		else if (peers[i].role == FLOODING && !peers[i].stopped)
			await_flood(&peers[i]);
	}
}

/* Returns the most memory that the service has had, in KiB. */
static long finish(void)
{
	struct rusage usage;

	for (int i = 0; i < POLITE_PLACES; i++)
		await_service(i);
	for (int i = 0; i < PLACES; i++)
		kill_peer(&ledger.peers[i]);
	for (int i = 0; i < PLACES; i++)
		await_account(&ledger.peers[i]);
	kill(ledger.service, SIGKILL);
	if (wait4(ledger.service, NULL, 0, &usage) < 0)
		err(1, "wait");
	if (usage.ru_maxrss > MAX_RESIDENT_KIB)
		fail(&ledger, "the service grew to %ld KiB", usage.ru_maxrss);
	return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
	unsigned int rounds = 0;
	long resident;
	double end;

	if (argc < 5)
		errx(2, "usage: driver SEED SECONDS SERVICE... channel|conn");
	state = seed = strtoull(argv[1], NULL, 0);
	ledger.by_pid = !strcmp(argv[argc - 1], "conn");
	ledger.peers = mmap(NULL, PLACES * sizeof(struct peer),
			    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	if (ledger.peers == MAP_FAILED)
		err(1, "mmap");
	if (chmod("/dev/bslice", 0666))
		err(1, "/dev/bslice");
	write_text();
	limit_memory(USER_LIMIT);
	start_service(argv + 3);
	await_service(0);

	end = now() + strtod(argv[2], NULL);
	do {
		play_round();
		rounds++;
	} while (now() < end);
	resident = finish();
	printf("# %u rounds, %llu messages, %llu peers (%llu killed, %llu %s), %ld MiB resident\n",
	       rounds, ledger.messages, ledger.closed, ledger.killed,
	       ledger.fast, requests ? "with lanes" : "moved", resident >> 10);
	return 0;
}

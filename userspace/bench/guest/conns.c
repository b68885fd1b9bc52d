// SPDX-License-Identifier: MIT
/* The experiments on connections. An entrant's receiver is the client, and forks a server. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "talk.h"
#include "traffic.h"

#define SHORT 100
#define QUIET_CONNECTIONS 10000
#define BUSY_CONNECTIONS 100
/* More than it takes for a connection to move. */
#define WARM_UP 300

static uint8_t *outbox;
static struct bslice_facts expected;

static void make_outbox(size_t size)
{
	/* The offset is for QEMU's TLB, as in make_text(). */
	outbox = map_huge(2 * TEXT_SIZE) + 37 * PAGE;
	fill_with_lines(outbox, roundup(size, LINE));
	expected = scan_text(NULL, outbox, size);
}

/* Returns false at end of file. */
static bool take(struct entrant *e, struct end *end)
{
	struct received got = e->talk->receive(end);

	if (got.len && (got.len != e->size || !got.facts.valid ||
			got.facts.runes != expected.runes))
		errx(1, "a message is torn, or has wrong facts");
	return got.len;
}

static void give(struct entrant *e, struct end *end)
{
	e->talk->send(end, outbox, e->size);
}

/* A stream has one reply, at the end of each run. */
static int requests_per_reply(const struct entrant *e)
{
	return e->form & ECHO ? 1 : e->messages;
}

static void serve_clients(struct entrant *e, struct end *listener)
{
	SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (e->cpus > 1)
		pin(1);
	make_outbox(e->size);
	for (;;) {
		struct end end = e->talk->accept(listener, e->form);

		for (int got = 1; take(e, &end); got++)
			if (got % requests_per_reply(e) == 0)
				give(e, &end);
		e->talk->close(&end);
	}
}

static void ask(struct entrant *e, struct end *end)
{
	for (int i = requests_per_reply(e); i; i--)
		give(e, end);
	if (!take(e, end))
		errx(1, "the server has gone");
}

static void make_name(char name[32])
{
	snprintf(name, 32, "@bslice-bench.%d", getpid());
}

static void be_client(struct entrant *e)
{
	struct end listener, end;
	char name[32], byte;
	pid_t server;

	make_name(name);
	listener = e->talk->listen(name, e->form);
	server = SYS(fork());
	if (!server)
		serve_clients(e, &listener);
	make_outbox(e->size);
	end = e->talk->connect(name, e->form);
	while (SYS(read(e->socks[0], &byte, 1))) {
		for (int i = 0; i < e->messages; i += requests_per_reply(e)) {
			ask(e, &end);
			if (!(e->form & RECONNECT))
				continue;
			e->talk->close(&end);
			end = e->talk->connect(name, e->form);
		}
		if (end.conn && !(e->form & (NO_MODULE | RECONNECT)) &&
		    !bslice_conn_has_moved(end.conn))
			errx(1, "a connection has not moved");
		SYS(write(e->socks[0], "", 1));
	}
	SYS(kill(server, SIGKILL));
	SYS(waitpid(server, NULL, 0));
	exit(0);
}

static struct entrant client(const char *name, const struct talk *talk,
			     unsigned int form, int messages)
{
	return (struct entrant){
		name,	      ask_for_run,	   be_client,		form,
		.talk = talk, .cpus = wanted_cpus, .messages = messages
	};
}

static void race_at(size_t size, unsigned int form, int messages)
{
	race(LIST(client("bslice", &by_connection, form, messages),
		  client("socket", &by_socket, form, messages),
		  client(size > SHORT || !(form & ECHO) ? "socket, 1 MiB" :
							  NULL,
			 &by_socket, form | BIG_BUFFER, messages)),
	     size);
}

void conn_request(void)
{
	race_at(SHORT, ECHO, 500);
	race_at(64 * KIB, ECHO, 64);
	race_at(4 * MIB, ECHO, 3);
}

void conn_setup(void)
{
	race_at(SHORT, ECHO | RECONNECT, 100);
}

void conn_no_module(void)
{
	race_at(SHORT, NO_MODULE, 20000);
	race_at(64 * KIB, NO_MODULE, 1000);
}

/* Both ends of @count connections, each of which has carried @requests and their replies. */
static void report_memory(struct entrant e, int count, int requests)
{
	int epoll = SYS(epoll_create1(0));
	struct epoll_event event = { EPOLLIN };
	struct end listener, ends[2];
	long before = 0;
	char name[32];

	make_name(name);
	listener = e.talk->listen(name, e.form);
	/* The first pays for what is made once. */
	for (int made = 0; made <= count; made++) {
		ends[0] = e.talk->connect(name, e.form);
		ends[1] = e.talk->accept(&listener, e.form);
		for (int i = 0; i < 2 * requests; i++) {
			give(&e, &ends[i % 2]);
			take(&e, &ends[!(i % 2)]);
		}
		for (int i = 0; i < 2 && e.form & POLL; i++)
			SYS(epoll_ctl(epoll, EPOLL_CTL_ADD,
				      e.talk->watched_fd(&ends[i]), &event));
		if (!made)
			before = read_number(CGROUP "/memory.current", "");
	}
	report(SHORT, e.name,
	       (double)(read_number(CGROUP "/memory.current", "") - before) /
		       count);
}

static void weigh(const char *name, const struct talk *talk, unsigned int form,
		  int count, int requests)
{
	struct rlimit files = { 8 * count + 100, 8 * count + 100 };
	int status;

	if (!SYS(fork())) {
		SYS(setrlimit(RLIMIT_NOFILE, &files));
		SYS(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
		make_outbox(SHORT);
		report_memory((struct entrant){ name, .form = form,
						.talk = talk, .size = SHORT },
			      count, requests);
		_exit(0);
	}
	if (wait(&status) < 0 || status)
		errx(1, "%s: could not be weighed", name);
	/* The kernel frees some of it a little later. */
	sleep(1);
}

void conn_memory(void)
{
	weigh("quiet", &by_connection, 0, QUIET_CONNECTIONS, 1);
	weigh("socket", &by_socket, 0, QUIET_CONNECTIONS, 1);
	weigh("quiet, in epoll", &by_connection, POLL, QUIET_CONNECTIONS, 1);
	weigh("socket, in epoll", &by_socket, POLL, QUIET_CONNECTIONS, 1);
	weigh("moved", &by_connection, 0, BUSY_CONNECTIONS, WARM_UP);
}

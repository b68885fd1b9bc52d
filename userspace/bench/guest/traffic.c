// SPDX-License-Identifier: MIT
/*
 * The processes at the ends of a link, and the messages between them. The
 * entrant's receiver makes the link and forks the senders. For each run it tells
 * them to send their shares, and checks every message.
 *
 * With FACTS a message is lines of a log. Without, it is the text of a cycle.
 */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "traffic.h"

/* A stamp replaces the first eight bytes, so that a lost message shows. */
static const char line[] =
	"00000000 Zoë paid €4 for a café crème in 東京 at 12:07pm\n";
#define RUNES_PER_LINE 55
#define ASCII_BITS 0x7f7f7f7f

_Static_assert(sizeof(line) - 1 == LINE, "a message is whole lines");

void *new_state(struct link *link, size_t size)
{
	link->state = calloc(1, size);
	if (!link->state)
		err(1, "calloc");
	return link->state;
}

void fill_with_lines(uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += LINE)
		memcpy(bytes + at, line, LINE);
}

/* All of it is ASCII. */
struct stamp {
	uint8_t sender[4]; /* in base 128 */
	uint32_t count;
};

static struct stamp take_stamp(struct link *link, int sender)
{
	uint32_t count = link->stamps[sender];

	link->stamps[sender] = ((count | ~ASCII_BITS) + 1) & ASCII_BITS;
	return (struct stamp){ { sender & 127, sender >> 7 }, count };
}

void check_message(struct link *link, const uint8_t *bytes,
		   struct bslice_facts facts)
{
	int sender = bytes[0] | bytes[1] << 7;
	uint32_t count;

	memcpy(&count, bytes + offsetof(struct stamp, count), sizeof(count));
	if (sender >= link->senders ||
	    count != take_stamp(link, sender).count ||
	    bytes[link->size - 1] != '\n')
		errx(1, "a message is lost or torn");
	if (!facts.valid || facts.kind != BSLICE_KIND_UCS2 ||
	    facts.runes != link->size / LINE * RUNES_PER_LINE)
		errx(1, "a message has wrong facts");
	if (link->form & QUIET)
		work_on_message(sender);
}

/* For a sender that writes to shared memory itself. */
void store_message(struct link *link, uint8_t *bytes)
{
	if (link->form & FACTS)
		memcpy(bytes, link->outbox, link->batch * link->size);
	else
		fill(bytes, link->size, 0);
}

/* For a receiver that is given no facts. It looks at a @copy, unless that is NULL. */
void read_message(struct link *link, uint8_t *copy, const uint8_t *bytes)
{
	if (link->form & FACTS)
		check_message(link, copy ?: bytes,
			      scan_text(copy, bytes, link->size));
	else
		read_pages(copy ? memcpy(copy, bytes, link->size) : bytes,
			   link->size);
}

static void make_link(struct link *link, const struct entrant *e, char *way)
{
	*link = (struct link){
		.transport = e->transport,
		.form = e->form,
		.size = e->size,
		.capacity = e->size,
		.batch = e->form & BATCH ? MAX_BATCH : 1,
		.cpus = e->cpus,
		.senders = e->senders,
	};
	/* A channel copies messages of just under half its capacity. */
	if (e->form & FACTS)
		link->capacity = MAX(BSLICE_CAPACITY_DEFAULT, 4 * e->size);
	snprintf(link->name, sizeof(link->name), "%s%d", way, getpid());
	link->transport->make(link);
}

static void open_sender(struct link *link, int sender)
{
	/* A huge page for each of many senders would not fit in the guest. */
	static _Alignas(LINE) uint8_t short_outbox[LINE];
	size_t size = link->form & FACTS ? link->batch * link->size : 0;

	link->sender = sender;
	/* The offset is for QEMU's TLB, as in make_text(). */
	link->outbox = link->senders > FEW_SENDERS ?
			       short_outbox :
			       map_huge(2 * TEXT_SIZE) + 37 * PAGE;
	fill_with_lines(link->outbox, size);
	if (link->transport->open_sender)
		link->transport->open_sender(link);
}

static void open_receiver(struct link *link)
{
	if (link->transport->open_receiver)
		link->transport->open_receiver(link);
}

void send_batch(struct link *link)
{
	for (int i = 0; i < link->batch; i++) {
		struct stamp stamp = take_stamp(link, link->sender);

		memcpy(link->outbox + i * link->size, &stamp, sizeof(stamp));
	}
	link->transport->send(link);
}

static void send_share(struct entrant *e, struct link *there, struct link *back)
{
	for (int i = 0; i < e->messages / e->senders; i += there->batch) {
		send_batch(there);
		if (e->form & ECHO)
			back->transport->receive(back);
	}
}

static void receive_all(struct entrant *e, struct link *there,
			struct link *back)
{
	for (int i = 0; i < e->messages;) {
		i += there->transport->receive(there);
		if (e->form & ECHO)
			send_batch(back);
	}
}

static bool await_byte(int fd)
{
	char byte;

	return SYS(read(fd, &byte, 1));
}

struct sender {
	pid_t pid;
	int go; /* the pipe that starts each of its runs */
};

static struct sender fork_sender(struct entrant *e, int sender,
				 struct link *there, struct link *back)
{
	int go[2];
	pid_t pid;

	SYS(pipe(go));
	pid = SYS(fork());
	if (pid) {
		close(go[0]);
		return (struct sender){ pid, go[1] };
	}
	close(go[1]);
	/* Or a failure in the receiver would leave this waiting for room. */
	SYS(prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (e->cpus > 1)
		pin(1);
	if (e->form & ECHO)
		open_receiver(back);
	open_sender(there, sender);
	while (await_byte(go[0])) {
		if (e->form & QUIET)
			send_beside(there);
		else
			send_share(e, there, back);
	}
	exit(0);
}

/* Or the receiver would wait for ever. The sender has said why. */
static void sender_failed(int signal)
{
	_exit(128 + signal);
}

/* What this process and @sender have used since the last call. */
static double cpu_time(pid_t sender)
{
	static double total;
	double before = total;
	clockid_t theirs;

	if (clock_getcpuclockid(sender, &theirs))
		errx(1, "the sender has no CPU clock");
	total = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) + nanoseconds(theirs);
	return total - before;
}

static void lead(struct entrant *e)
{
	const int senders = e->senders;
	struct link there, back = {};
	struct sender children[MAX_SENDERS] = {};

	signal(SIGCHLD, sender_failed);
	make_link(&there, e, "there");
	if (e->form & ECHO)
		make_link(&back, e, "back");
	if (e->form & QUIET)
		make_quiet();
	for (int i = 0; i < senders; i++)
		children[i] = fork_sender(e, i, &there, &back);
	open_receiver(&there);
	if (e->form & ECHO)
		open_sender(&back, 0);

	while (await_byte(e->socks[0])) {
		for (int i = 0; i < senders; i++)
			SYS(write(children[i].go, "", 1));
		if (e->form & QUIET)
			*e->figure = receive_beside(&there);
		else
			receive_all(e, &there, &back);
		if (e->form & CPU_TIME)
			*e->figure = cpu_time(children[0].pid);
		SYS(write(e->socks[0], "", 1));
	}

	signal(SIGCHLD, SIG_DFL);
	for (int i = 0; i < senders; i++)
		close(children[i].go);
	while (wait(NULL) > 0)
		;
	exit(0);
}

struct entrant traffic(const char *name, const struct transport *transport,
		       unsigned int form, int messages)
{
	return (struct entrant){ name,
				 ask_for_run,
				 lead,
				 form,
				 .transport = transport,
				 .senders = 1,
				 .messages = messages };
}

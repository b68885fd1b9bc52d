// SPDX-License-Identifier: MIT
/*
 * Requests and replies, with sandboxed workers. Run it as root:
 *
 *	service ./worker 4 <FILE
 *
 * Each line of input is a request, tagged with its line number. Each worker has
 * its own channel of requests, and all reply on one channel, where the badge says
 * who answered. A reply is printed after its line and worker numbers.
 *
 * Nothing queues without bound. While every worker's channel is full, the service
 * stops reading its input, and goes on taking replies. A worker that sends what it
 * was not asked for is cut off. One that is cut off, or dies, is replaced.
 */
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "example.h"

#define MAX_WORKERS 64
#define MAX_LINE (1 << 20)
#define RING (64 << 10)
#define BATCH 64
#define MAX_STARTS 3 /* in a row, of a worker that answers nothing */

struct worker {
	struct bslice_sender *requests; /* NULL once it is to get no more */
	unsigned long long owed; /* requests that it has not answered */
	pid_t pid;
	int starts;
	bool cut_off;
};

struct service {
	struct worker workers[MAX_WORKERS];
	char *program;
	int count, next, status;
	struct bslice_receiver *replies;
	int epoll;
	struct bslice_buf input;
	size_t sent; /* the bytes of @input that have gone to workers */
	uint64_t lines;
	bool ended; /* there is no more input to read */
};

static int watch(struct service *service, int op, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.fd = fd };

	return epoll_ctl(service->epoll, op, fd, &event);
}

/* Every other descriptor of a channel is close-on-exec. */
static pid_t spawn(char *program, int input, int output)
{
	char *const argv[] = { program, NULL }, *const no_variables[] = { NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	errno = posix_spawn(&pid, program, &actions, NULL, argv, no_variables);
	if (errno)
		err(1, "%s", program);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

static void start_worker(struct service *service, uint64_t badge)
{
	struct worker *worker = &service->workers[badge];
	struct bslice_receiver *requests;
	int replies;

	*worker = (struct worker){ .starts = worker->starts + 1 };
	must(bslice_receiver_new(&requests, RING, 0, 0), "make a channel");
	must(bslice_sender_new(&worker->requests, requests, 0),
	     "make a sender");
	replies = (int)must(bslice_sender_new_fd(service->replies, badge,
						 BSLICE_SEND_ONLY),
			    "make a sender");
	worker->pid = spawn(service->program, bslice_receiver_fd(requests),
			    replies);
	bslice_receiver_free(requests);
	close(replies);
	/* An event comes when a request that was refused would now fit. */
	if (watch(service, EPOLL_CTL_ADD, bslice_sender_fd(worker->requests),
		  EPOLLOUT | EPOLLET))
		err(1, "epoll");
}

static void close_requests(struct worker *worker)
{
	bslice_sender_free(worker->requests);
	worker->requests = NULL;
}

/* Offers a request to each worker in turn. Returns false if none has room. */
static bool dispatch(struct service *service, struct bslice_span line)
{
	for (int i = 0; i < service->count; i++) {
		struct worker *worker = &service->workers[service->next];
		int err;

		service->next = (service->next + 1) % service->count;
		if (!worker->requests)
			continue;
		err = bslice_sender_send(worker->requests, line,
					 service->lines + 1, 0);
		if (!err) {
			service->lines++;
			worker->owed++;
			return true;
		}
		/* If it is not dead already, it is of no more use. */
		if (err == -EPIPE)
			kill(worker->pid, SIGKILL);
		else if (err != -EAGAIN)
			must(err, "send");
	}
	return false;
}

/* Sends the complete lines. Returns false if one has to wait for room. */
static bool dispatch_lines(struct service *service)
{
	while (service->sent < service->input.len) {
		const uint8_t *line = service->input.ptr + service->sent;
		size_t left = service->input.len - service->sent;
		const uint8_t *newline = memchr(line, '\n', left);
		size_t len = newline ? (size_t)(newline - line) : left;

		if (len > MAX_LINE)
			errx(1, "a line is longer than %d bytes", MAX_LINE);
		if (!newline && !service->ended)
			break;
		if (!dispatch(service, bslice_span_mem(line, len)))
			return false;
		service->sent += len + !!newline;
	}
	return true;
}

static void read_input(struct service *service)
{
	struct bslice_buf *input = &service->input;
	ssize_t got;

	must(bslice_buf_from(input, bslice_span_range(input, service->sent,
						      input->len)),
	     "keep the unfinished line");
	service->sent = 0;
	got = bslice_buf_read_some(input, STDIN_FILENO, RING);
	if (got != -EAGAIN)
		service->ended = !must(got, "read");
}

/* Cutting it off stops the flood at once, whoever holds a copy of its end. */
static void cut_off(struct service *service, unsigned long long badge,
		    const char *why)
{
	struct worker *worker = &service->workers[badge];

	warnx("worker %llu is cut off: %s", badge, why);
	/* This fails only if it has gone meanwhile. */
	bslice_receiver_cut_off(service->replies, badge);
	worker->cut_off = true;
	kill(worker->pid, SIGKILL);
}

/* The notice follows the worker's last reply, so what it still owes is lost. */
static void replace(struct service *service, unsigned long long badge)
{
	struct worker *worker = &service->workers[badge];
	bool needed = worker->requests;

	kill(worker->pid, SIGKILL);
	waitpid(worker->pid, NULL, 0);
	close_requests(worker);
	if (worker->owed) {
		warnx("worker %llu left %llu requests unanswered", badge,
		      worker->owed);
		service->status = 1;
	}
	if (needed && worker->starts < MAX_STARTS)
		start_worker(service, badge);
}

/*
 * A reply is the offset of the request's first bad byte or -1, a space, and a line.
 * It is valid UTF-8, cannot change, and is followed by a NUL. So C's own functions
 * can parse it where it lies.
 */
static void take_reply(struct service *service,
		       const struct bslice_message *reply)
{
	struct worker *worker = &service->workers[reply->badge];
	const char *text = (const char *)reply->ptr;
	char *line;
	long bad = strtol(text, &line, 10);
	size_t len = reply->len - (line - text);

	if (!worker->owed) {
		cut_off(service, reply->badge, "it sends unasked");
	} else if (line == text || *line != ' ' || memchr(line, '\n', len)) {
		cut_off(service, reply->badge, "a bad reply");
	} else {
		worker->owed--;
		worker->starts = 0;
		if (bad >= 0)
			warnx("line %llu: byte %ld is not UTF-8", reply->tag,
			      bad);
		printf("%llu\t%llu\t", reply->tag, reply->badge);
		fwrite(line + 1, 1, len - 1, stdout);
		putchar('\n');
	}
}

/* Returns false once every worker has gone. */
static bool take_replies(struct service *service, int timeout_ms)
{
	struct bslice_message replies[BATCH];
	ssize_t count = bslice_receiver_recv_batch(service->replies, replies,
						   BATCH, timeout_ms);

	if (count == -EAGAIN || count == -EINTR || count == -EPIPE)
		return count != -EPIPE;
	must(count, "receive");
	for (ssize_t i = 0; i < count; i++) {
		if (replies[i].flags & BSLICE_RECORD_GONE)
			replace(service, replies[i].badge);
		else if (!service->workers[replies[i].badge].cut_off)
			take_reply(service, &replies[i]);
	}
	bslice_receiver_release(service->replies, &replies[count - 1]);
	if (fflush(stdout) || ferror(stdout))
		err(1, "write error");
	return true;
}

/* Waits for a reply, for room, or for input. Returns whether input is ready. */
static bool await_event(struct service *service, bool wants_input)
{
	struct epoll_event event = { .data.fd = -1 };

	/* epoll refuses a regular file, which is always ready. */
	if (wants_input && watch(service, EPOLL_CTL_ADD, STDIN_FILENO, EPOLLIN))
		return true;
	if (epoll_wait(service->epoll, &event, 1, -1) < 0 && errno != EINTR)
		err(1, "epoll");
	if (wants_input)
		watch(service, EPOLL_CTL_DEL, STDIN_FILENO, 0);
	return event.data.fd == STDIN_FILENO;
}

static void serve(struct service *service)
{
	for (;;) {
		bool all_sent = dispatch_lines(service);

		if (all_sent && service->ended)
			return;
		if (await_event(service, all_sent))
			read_input(service);
		if (!take_replies(service, 0))
			errx(1, "every worker has gone");
	}
}

/* With its channel closed, a worker answers what it has been sent, and exits. */
static int finish(struct service *service)
{
	for (int i = 0; i < service->count; i++)
		close_requests(&service->workers[i]);
	while (take_replies(service, BSLICE_FOREVER))
		;
	return service->status;
}

int main(int argc, char **argv)
{
	char *rest = "";
	long count = argc == 3 ? strtol(argv[2], &rest, 10) : 0;
	static struct service service;

	if (*rest || count < 1 || count > MAX_WORKERS)
		errx(2, "usage: service WORKER COUNT <FILE; COUNT is 1 to %d",
		     MAX_WORKERS);
	must(bslice_buf_make(&service.input, 0, RING), "make a buffer");
	/* Repair can make three bytes of each one. */
	must(bslice_receiver_new(&service.replies, 0, 3 * MAX_LINE + 16,
				 BSLICE_CHANNEL_VALID_ONLY),
	     "make a channel");
	must(bslice_receiver_set(service.replies, BSLICE_OPTION_MAX_HELD,
				 16 << 20),
	     "bound the large replies");
	must(bslice_receiver_set(service.replies, BSLICE_OPTION_NOTICES, 1),
	     "ask who leaves");
	service.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (service.epoll < 0 ||
	    watch(&service, EPOLL_CTL_ADD, bslice_receiver_fd(service.replies),
		  EPOLLIN))
		err(1, "epoll");
	service.program = argv[1];
	while (service.count < count)
		start_worker(&service, service.count++);
	serve(&service);
	return finish(&service);
}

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
 * stops reading its input, and goes on taking replies.
 */
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "example.h"

#define MAX_WORKERS 64
#define MAX_LINE (1 << 20)
#define RING (64 << 10)
#define BATCH 64

struct worker {
	struct bslice_sender *requests;
	uint64_t owed; /* requests that it has not answered */
};

struct service {
	struct worker workers[MAX_WORKERS];
	int count, next;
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
static void spawn(char *program, int input, int output)
{
	char *const argv[] = { program, NULL }, *const no_variables[] = { NULL };
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	errno = posix_spawn(NULL, program, &actions, NULL, argv, no_variables);
	if (errno)
		err(1, "%s", program);
	posix_spawn_file_actions_destroy(&actions);
}

static void start_worker(struct service *service, char *program)
{
	struct worker *worker = &service->workers[service->count];
	struct bslice_receiver *requests;
	struct bslice_sender *replies;

	must(bslice_receiver_new(&requests, RING, 0, 0), "make a channel");
	must(bslice_sender_new(&worker->requests, requests, 0),
	     "make a sender");
	must(bslice_sender_new(&replies, service->replies, service->count++),
	     "make a sender");
	spawn(program, bslice_receiver_fd(requests), bslice_sender_fd(replies));
	bslice_receiver_free(requests);
	bslice_sender_free(replies);
	/* An event comes when a request that was refused would now fit. */
	if (watch(service, EPOLL_CTL_ADD, bslice_sender_fd(worker->requests),
		  EPOLLOUT | EPOLLET))
		err(1, "epoll");
}

/* Offers a request to each worker in turn. Returns false if none has room. */
static bool dispatch(struct service *service, struct bslice_span line)
{
	bool alive = false;

	for (int i = 0; i < service->count; i++) {
		struct worker *worker = &service->workers[service->next];
		int err = bslice_sender_send(worker->requests, line,
					     service->lines + 1, 0);

		service->next = (service->next + 1) % service->count;
		if (!err) {
			service->lines++;
			worker->owed++;
			return true;
		}
		if (err == -EAGAIN)
			alive = true;
		else if (err != -EPIPE)
			must(err, "send");
	}
	if (!alive)
		errx(1, "every worker has gone");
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

/* A reply is valid UTF-8 and cannot change, but its words are the worker's. */
static void print_reply(struct service *service,
			const struct bslice_message *reply)
{
	struct worker *worker = &service->workers[reply->badge];

	if (!worker->owed || memchr(reply->ptr, '\n', reply->len)) {
		warnx("worker %llu: a bad reply", reply->badge);
		return;
	}
	worker->owed--;
	printf("%llu\t%llu\t", reply->tag, reply->badge);
	fwrite(reply->ptr, 1, reply->len, stdout);
	putchar('\n');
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
	for (ssize_t i = 0; i < count; i++)
		print_reply(service, &replies[i]);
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
	int status = 0;

	for (int i = 0; i < service->count; i++)
		bslice_sender_free(service->workers[i].requests);
	while (take_replies(service, BSLICE_FOREVER))
		;
	for (int i = 0; i < service->count; i++) {
		unsigned long long owed = service->workers[i].owed;

		wait(NULL);
		if (owed) {
			warnx("worker %d left %llu requests unanswered", i,
			      owed);
			status = 1;
		}
	}
	return status;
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
	must(bslice_receiver_new(&service.replies, 0, 3 * MAX_LINE,
				 BSLICE_CHANNEL_VALID_ONLY),
	     "make a channel");
	service.epoll = epoll_create1(EPOLL_CLOEXEC);
	if (service.epoll < 0 ||
	    watch(&service, EPOLL_CTL_ADD, bslice_receiver_fd(service.replies),
		  EPOLLIN))
		err(1, "epoll");
	while (service.count < count)
		start_worker(&service, argv[1]);
	serve(&service);
	return finish(&service);
}

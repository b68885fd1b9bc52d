// SPDX-License-Identifier: MIT
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "meet.h"

#define TRIES_PER_SECOND 20

/* While a socket's name exists, the signals that would leave it behind are blocked. */
struct held_signals {
	sigset_t old_mask;
	int fd; /* readable while one is pending */
};

const char *socket_operand(int argc, char **argv)
{
	const char *path = operand(argc, argv, "SOCKET");
	struct sockaddr_un address;

	if (!*path || strlen(path) >= sizeof(address.sun_path))
		usage_error("SOCKET must be a path of 1 to %zu bytes",
			    sizeof(address.sun_path) - 1);
	return path;
}

static socklen_t set_address(struct sockaddr_un *address, const char *path)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path, path, strlen(path));
	return offsetof(struct sockaddr_un, sun_path) + strlen(path);
}

static int new_socket(void)
{
	int sock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (sock < 0)
		err(EXIT_FAILURE, "socket");
	return sock;
}

/*
 * Waits, since the two ends are often started together. The first byte of an @abstract
 * name stands for its NUL.
 */
int connect_within(const char *path, bool abstract, uint64_t seconds)
{
	struct sockaddr_un address;
	socklen_t len = set_address(&address, path);
	int sock = new_socket();
	uint64_t tries = 0;

	if (abstract)
		address.sun_path[0] = '\0';
	while (connect(sock, (struct sockaddr *)&address, len)) {
		if (errno != ENOENT && errno != ECONNREFUSED)
			err(EXIT_FAILURE, "%s", path);
		if (tries++ / TRIES_PER_SECOND >= seconds)
			err(EXIT_FAILURE, "%s: nothing listens there", path);
		usleep(1000000 / TRIES_PER_SECOND);
	}
	return sock;
}

/* Leaves out those that the caller blocks, or ignores as nohup does. */
static void hold_signals(struct held_signals *held)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	sigprocmask(SIG_BLOCK, NULL, &held->old_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &action) &&
		    action.sa_handler != SIG_IGN &&
		    !sigismember(&held->old_mask, signals[i]))
			sigaddset(&set, signals[i]);
	held->fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (held->fd < 0)
		err(EXIT_FAILURE, "signalfd");
	sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Returns a socket or -errno. */
static int accept_unless_signalled(int listener,
				   const struct held_signals *held)
{
	struct pollfd fds[] = { { .fd = held->fd, .events = POLLIN },
				{ .fd = listener, .events = POLLIN } };
	int sock;

	if (poll(fds, ARRAY_SIZE(fds), -1) < 0)
		return -errno;
	if (fds[0].revents)
		return -EINTR;
	sock = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	return sock < 0 ? -errno : sock;
}

/* A signal that came meanwhile ends the program here. Passes on @sock. */
static int release_signals(const struct held_signals *held, int sock,
			   const char *path)
{
	close(held->fd);
	sigprocmask(SIG_SETMASK, &held->old_mask, NULL);
	if (sock < 0)
		die("%s: %s", path, strerror(-sock));
	return sock;
}

/* @path is always a file, even if it starts with '@', and must not exist. */
int accept_at_new_file(const char *path)
{
	struct sockaddr_un address;
	socklen_t len = set_address(&address, path);
	int listener = new_socket(), sock;
	struct held_signals held;

	hold_signals(&held);
	if (bind(listener, (struct sockaddr *)&address, len)) {
		if (errno == EADDRINUSE)
			die("%s exists: remove it, or use --connect if a sender listens there",
			    path);
		err(EXIT_FAILURE, "%s", path);
	}
	sock = listen(listener, 1) ? -errno :
				     accept_unless_signalled(listener, &held);
	unlink(path);
	close(listener);
	return release_signals(&held, sock, path);
}

/* @path follows the rules of bslice_listen(). */
int accept_at_name(const char *path)
{
	struct bslice_listener *listener;
	struct held_signals held;
	int sock;

	hold_signals(&held);
	check(bslice_listen(&listener, path, 0, 0), path);
	sock = accept_unless_signalled(bslice_listener_fd(listener), &held);
	bslice_listener_free(listener);
	return release_signals(&held, sock, path);
}

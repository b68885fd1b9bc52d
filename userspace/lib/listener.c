// SPDX-License-Identifier: MIT
/* Where connections come from: names, listeners, and sockets that exist already. */
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "conn.h"

/* Anybody who can read a folder can lock it, so the wait for that is bounded. */
#define LOCK_TRIES 200
#define LOCK_PAUSE_US 5000

struct address {
	struct sockaddr_un un;
	socklen_t len;
};

struct bslice_listener {
	int sock;
	size_t max_len;
	unsigned int flags;
	/* The process that is to remove @file, if that still has the name, or 0. */
	pid_t owner;
	struct stat file;
	struct address address;
};

static int parse_address(struct address *address, const char *path)
{
	size_t len = strnlen(path, sizeof(address->un.sun_path));

	if (!len || len == sizeof(address->un.sun_path))
		return error_because(len ? ENAMETOOLONG : EINVAL,
				     "a socket's name has 1 to 107 bytes");
	*address = (struct address){
		.un.sun_family = AF_UNIX,
		.len = offsetof(struct sockaddr_un, sun_path) + len,
	};
	memcpy(address->un.sun_path, path, len);
	if (*path == '@')
		address->un.sun_path[0] = '\0';
	return 0;
}

static int new_socket(int type)
{
	return (int)os_result(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
}

static int bind_to(int sock, const struct address *address)
{
	return (int)os_result(bind(sock, (const struct sockaddr *)&address->un,
				   address->len));
}

static int connect_to(int sock, const struct address *address)
{
	return (int)os_result(connect(
		sock, (const struct sockaddr *)&address->un, address->len));
}

/* A live listener refuses a datagram socket with EPROTOTYPE, and sees no connection. */
static bool is_abandoned(const struct address *address)
{
	struct stat file;
	int probe, err;

	if (lstat(address->un.sun_path, &file) || !S_ISSOCK(file.st_mode))
		return false;
	probe = new_socket(SOCK_DGRAM);
	if (probe < 0)
		return false;
	err = connect_to(probe, address);
	close(probe);
	return err == -ECONNREFUSED;
}

/* Returns a descriptor that holds the lock, or -1. */
static int lock_folder(struct address address)
{
	int fd = open(dirname(address.un.sun_path),
		      O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return -1;
	for (int tries = 0; tries < LOCK_TRIES; tries++) {
		if (!flock(fd, LOCK_EX | LOCK_NB))
			return fd;
		if (errno != EWOULDBLOCK)
			break;
		usleep(LOCK_PAUSE_US);
	}
	close(fd);
	return -1;
}

/* Without the lock, the second of two that found it abandoned would remove the first's. */
static int replace_path(int sock, const struct address *address)
{
	int folder = lock_folder(*address), err;

	if (folder < 0)
		return -EADDRINUSE;
	if (is_abandoned(address))
		unlink(address->un.sun_path);
	err = bind_to(sock, address);
	/* A child that was forked meanwhile would keep the lock. */
	flock(folder, LOCK_UN);
	close(folder);
	return err;
}

static int bind_path(struct bslice_listener *listener)
{
	const struct address *address = &listener->address;
	int err = bind_to(listener->sock, address);

	if (err == -EADDRINUSE)
		err = replace_path(listener->sock, address);
	if (!err && !lstat(address->un.sun_path, &listener->file))
		listener->owner = getpid();
	return err;
}

/* Uses up @sock, which may be the -errno of the call that should have made it. */
static int wrap_listener(struct bslice_listener **listener, int sock,
			 size_t max_len, unsigned int flags)
{
	struct bslice_listener *new;

	if (sock < 0)
		return sock;
	new = malloc(sizeof(*new));
	if (!new) {
		close(sock);
		return own_error(ENOMEM);
	}
	*new = (struct bslice_listener){ .sock = sock,
					 .max_len = max_len,
					 .flags = flags };
	*listener = new;
	return 0;
}

int bslice_listen(struct bslice_listener **listener, const char *path,
		  size_t max_len, unsigned int flags)
{
	struct bslice_listener *new = NULL;
	struct address address;
	int err = parse_address(&address, path);

	if (!err)
		err = bslice__conn_check_flags(flags);
	if (!err)
		err = wrap_listener(&new,
				    new_socket(SOCK_STREAM | SOCK_NONBLOCK),
				    max_len, flags);
	if (!new)
		return err;
	new->address = address;
	err = *path == '@' ? bind_to(new->sock, &address) : bind_path(new);
	if (err == -EADDRINUSE)
		err = error_because(
			EADDRINUSE,
			"the name is taken: by a live socket, or by a file that cannot be replaced");
	if (!err)
		err = (int)os_result(listen(new->sock, SOMAXCONN));
	if (err)
		bslice_listener_free(new);
	else
		*listener = new;
	return err;
}

static bool has_option(int sock, int option, int expected)
{
	socklen_t size = sizeof(int);
	int value;

	return !getsockopt(sock, SOL_SOCKET, option, &value, &size) &&
	       value == expected;
}

/* Returns a copy of @fd, if it is the right kind of socket. */
static int adopt_socket(int fd, bool listening, unsigned int flags)
{
	struct sockaddr_un name;
	socklen_t size = sizeof(name);
	int err = bslice__conn_check_flags(flags);

	if (err)
		return err;
	if (getsockname(fd, (struct sockaddr *)&name, &size))
		return os_error();
	size = sizeof(name);
	if (!has_option(fd, SO_DOMAIN, AF_UNIX) ||
	    !has_option(fd, SO_TYPE, SOCK_STREAM) ||
	    !has_option(fd, SO_ACCEPTCONN, listening) ||
	    (!listening && getpeername(fd, (struct sockaddr *)&name, &size)))
		return error_because(
			EPROTOTYPE,
			listening ?
				"not a Unix stream socket that is listening" :
				"not a Unix stream socket that is connected");
	return (int)os_result(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

int bslice_listener_from_fd(struct bslice_listener **listener, int fd,
			    size_t max_len, unsigned int flags)
{
	int sock = adopt_socket(fd, true, flags);

	/* Another process may accept the connection that we were woken for. */
	if (sock >= 0)
		fcntl(sock, F_SETFL, fcntl(sock, F_GETFL) | O_NONBLOCK);
	return wrap_listener(listener, sock, max_len, flags);
}

int bslice_listener_fd(const struct bslice_listener *listener)
{
	return listener->sock;
}

/* An accept that finds nothing makes a socket and frees it, so the poll comes first. */
int bslice_listener_accept(struct bslice_listener *listener,
			   struct bslice_conn **conn, int timeout_ms)
{
	struct pollfd waiting = { .fd = listener->sock, .events = POLLIN };
	struct deadline deadline = deadline_in(timeout_ms);
	const char *none = "nobody has connected";
	int ret;

	do {
		ret = timeout_ms ? poll_until(&waiting, 1, &deadline, none) : 0;
		if (ret)
			return ret;
		ret = (int)os_result(
			accept4(listener->sock, NULL, NULL, SOCK_CLOEXEC));
	} while (ret == -EAGAIN && timeout_ms && !(waiting.revents & POLLHUP));
	if (ret < 0)
		return ret == -EAGAIN ? error_because(EAGAIN, none) : ret;
	return bslice__conn_new(conn, ret, ROLE_ACCEPTED, listener->max_len,
				listener->flags);
}

/* The name goes first, so that nobody finds it abandoned and has it taken away. */
void bslice_listener_free(struct bslice_listener *listener)
{
	struct stat file;

	if (!listener)
		return;
	if (listener->owner == getpid() &&
	    !lstat(listener->address.un.sun_path, &file) &&
	    file.st_dev == listener->file.st_dev &&
	    file.st_ino == listener->file.st_ino)
		unlink(listener->address.un.sun_path);
	close(listener->sock);
	free(listener);
}

static int connect_within(const struct address *address,
			  const struct deadline *deadline)
{
	int ms = deadline->timeout_ms, err = 0;
	int sock = new_socket(SOCK_STREAM | (ms ? 0 : SOCK_NONBLOCK));
	struct timeval limit = { ms / 1000, ms % 1000 * 1000L };

	if (sock < 0)
		return sock;
	if (ms > 0)
		err = (int)os_result(setsockopt(sock, SOL_SOCKET, SO_SNDTIMEO,
						&limit, sizeof(limit)));
	if (!err)
		err = connect_to(sock, address);
	if (!err)
		return sock;
	close(sock);
	if (err == -ENOENT || err == -ECONNREFUSED)
		return error_because(-err, "nothing listens at that name");
	if (err == -EAGAIN)
		return out_of_time(deadline, "the listener's backlog is full");
	return err;
}

int bslice_connect(struct bslice_conn **conn, const char *path, size_t max_len,
		   unsigned int flags, int timeout_ms)
{
	struct deadline deadline = deadline_in(timeout_ms);
	struct bslice_conn *new = NULL;
	struct address address;
	int ret = parse_address(&address, path);

	if (!ret)
		ret = bslice__conn_check_flags(flags);
	if (!ret)
		ret = connect_within(&address, &deadline);
	if (ret >= 0)
		ret = bslice__conn_new(&new, ret, ROLE_CONNECTED, max_len,
				       flags);
	if (!ret && flags & BSLICE_CONN_NEED_MODULE && timeout_ms)
		ret = bslice_conn_move(new, time_left(&deadline));
	/* The program has to receive first, and learns of a refusal after that. */
	if (ret && (ret != -ENOBUFS || !new)) {
		bslice_conn_free(new);
		return ret;
	}
	*conn = new;
	return 0;
}

int bslice_conn_from_fd(struct bslice_conn **conn, int fd, size_t max_len,
			unsigned int flags)
{
	int sock = adopt_socket(fd, false, flags);

	if (sock < 0)
		return sock;
	return bslice__conn_new(conn, sock, ROLE_UNKNOWN, max_len, flags);
}

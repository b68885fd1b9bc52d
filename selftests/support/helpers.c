// SPDX-License-Identifier: GPL-2.0-only

#include "helpers.h"

#include <time.h>

struct cmsghdr *fd_message_init(struct fd_message *msg)
{
	memset(msg, 0, sizeof(*msg));
	msg->iov = (struct iovec){ &msg->byte, 1 };
	msg->header.msg_iov = &msg->iov;
	msg->header.msg_iovlen = 1;
	msg->header.msg_control = msg->control;
	msg->header.msg_controllen = sizeof(msg->control);
	return CMSG_FIRSTHDR(&msg->header);
}

__u64 page_round(__u64 len)
{
	return (len + PAGE - 1) / PAGE * PAGE;
}

int read_text(const char *path, char *buf, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t len = 0;
	int64_t got;

	buf[0] = '\0';
	if (fd < 0)
		return -errno;
	while ((got = sys(read(fd, buf + len, size - 1 - len))) > 0)
		len += got;
	close(fd);
	buf[len] = '\0';
	return got < 0 ? (int)got : (int)len;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int64_t ret;

	if (fd < 0)
		return -errno;
	ret = sys(write(fd, text, strlen(text)));
	close(fd);
	return ret < 0 ? (int)ret : 0;
}

int64_t read_number(const char *path)
{
	char text[32];

	if (read_text(path, text, sizeof(text)) <= 0) {
		fprintf(stderr, "# cannot read %s\n", path);
		abort();
	}
	return strtoll(text, NULL, 10);
}

bool file_has(const char *path, const char *text)
{
	static char contents[64 * KIB];

	read_text(path, contents, sizeof(contents));
	return strstr(contents, text);
}

struct stat stat_of(int fd)
{
	struct stat st;

	MUST(sys(fstat(fd, &st)));
	return st;
}

uint64_t env_number(const char *name, uint64_t otherwise)
{
	const char *value = getenv(name);

	return value ? strtoull(value, NULL, 0) : otherwise;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

struct counters counters_now(void)
{
	return (struct counters){ counter("arrays"), counter("handles"),
				  counter("strings"), counter("bytes") };
}

struct counters counters_settle(struct counters want)
{
	struct counters now = counters_now();

	for (int i = 0; i < 1000 && memcmp(&now, &want, sizeof(now)); i++) {
		usleep(5000);
		now = counters_now();
	}
	return now;
}

uint64_t prng_next(struct prng *prng)
{
	uint64_t x = prng->state += 0x9e3779b97f4a7c15ULL;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return x ^ x >> 31;
}

uint64_t prng_below(struct prng *prng, uint64_t bound)
{
	return bound ? prng_next(prng) % bound : 0;
}

void prng_fill(struct prng *prng, void *buf, size_t len)
{
	uint64_t word;
	size_t at;

	for (at = 0; at + sizeof(word) <= len; at += sizeof(word)) {
		word = prng_next(prng);
		memcpy((char *)buf + at, &word, sizeof(word));
	}
	word = prng_next(prng);
	memcpy((char *)buf + at, &word, len - at);
}

char *map_shared(int fd, size_t offset, size_t len, int prot)
{
	char *map = mmap(NULL, len, prot, MAP_SHARED, fd, (off_t)offset);

	return map == MAP_FAILED ? NULL : map;
}

char *must_map(int fd, size_t len, int prot, int flags)
{
	char *map = mmap(NULL, len, prot, flags, fd, 0);

	MUST(map == MAP_FAILED ? -errno : 0);
	return map;
}

int try_map(int fd, size_t offset, size_t len, int prot, int flags)
{
	void *map = mmap(NULL, len, prot, flags, fd, (off_t)offset);

	return map == MAP_FAILED ? -errno : munmap(map, len);
}

void *shared_memory(size_t len)
{
	void *map = mmap(NULL, len, PROT_RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return map == MAP_FAILED ? NULL : map;
}

int sealed_memfd(const void *data, size_t len, int seals)
{
	int fd = memfd_create("selftest", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || write(fd, data, len) != (ssize_t)len ||
	    fcntl(fd, F_ADD_SEALS, seals))
		return -errno;
	return fd;
}

int send_fd(int sock, int fd)
{
	struct fd_message msg;
	struct cmsghdr *cmsg = fd_message_init(&msg);

	cmsg->cmsg_level = SOL_SOCKET;
	cmsg->cmsg_type = SCM_RIGHTS;
	cmsg->cmsg_len = CMSG_LEN(sizeof(fd));
	memcpy(CMSG_DATA(cmsg), &fd, sizeof(fd));
	return sendmsg(sock, &msg.header, 0) < 0 ? -errno : 0;
}

int recv_fd(int sock)
{
	struct fd_message msg;
	struct cmsghdr *cmsg = fd_message_init(&msg);
	int fd;

	if (recvmsg(sock, &msg.header, MSG_CMSG_CLOEXEC) < 0)
		return -errno;
	if (!CMSG_FIRSTHDR(&msg.header))
		return -ENOMSG;
	memcpy(&fd, CMSG_DATA(cmsg), sizeof(fd));
	return fd;
}

int reap(pid_t pid)
{
	int status;

	if (pid <= 0 || waitpid(pid, &status, 0) != pid)
		return 255;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int kill_and_reap(pid_t pid)
{
	if (pid > 0)
		kill(pid, SIGKILL);
	return reap(pid);
}

int write_number(const char *path, int64_t number)
{
	char text[32];

	sprintf(text, "%jd", (intmax_t)number);
	return write_text(path, text);
}

void await_state(pid_t pid, char state)
{
	char path[32], text[256];

	sprintf(path, "/proc/%d/stat", pid);
	for (int tries = 0; tries < 60000; tries++) {
		MUST(read_text(path, text, sizeof(text)));
		if (strrchr(text, ')')[2] == state)
			return;
		usleep(1000);
	}
	MUST(-ETIMEDOUT);
}

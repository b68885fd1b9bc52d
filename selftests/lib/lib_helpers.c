// SPDX-License-Identifier: GPL-2.0-only

#include "lib_helpers.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>

struct channel open_channel(size_t capacity, unsigned int flags, uint64_t badge)
{
	struct channel channel;

	MUST(bslice_receiver_new(&channel.rx, capacity, 0, flags));
	MUST(bslice_sender_new(&channel.tx, channel.rx, badge));
	return channel;
}

void close_channel(struct channel *channel)
{
	bslice_sender_free(channel->tx);
	bslice_receiver_free(channel->rx);
}

struct bslice_recycler *new_recycler(size_t max_bytes)
{
	struct bslice_recycler *recycler;

	MUST(bslice_recycler_new(&recycler, max_bytes));
	return recycler;
}

void free_recycler(struct bslice_recycler **recycler)
{
	bslice_recycler_free(*recycler);
}

bool is_nil(const struct bslice_buf *buf)
{
	return !buf->type && !buf->ptr && !buf->len && !buf->cap &&
	       !buf->rights;
}

bool view_is(struct bslice_view view, const void *data, size_t len)
{
	return view.len == len && (!len || !memcmp(view.ptr, data, len));
}

bool buf_is(struct bslice_buf *buf, const void *data, size_t len)
{
	struct bslice_view view;

	return !bslice_buf_view(buf, &view) && view_is(view, data, len);
}

int set_bytes(struct bslice_buf *dst, const char *text)
{
	return bslice_buf_from(dst, bslice_span_cstr(text));
}

int set_string(struct bslice_buf *dst, const char *text)
{
	return bslice_string_from(dst, bslice_span_cstr(text));
}

struct bslice_query_args info_of(struct bslice_buf *buf)
{
	struct bslice_query_args info;

	MUST(bslice_buf_query(buf, BSLICE_QUERY_NO_FACTS, &info));
	return info;
}

bool can_store(void *byte)
{
	int ends[2];
	bool stored;

	if (pipe(ends) || write(ends[1], byte, 1) != 1)
		abort();
	stored = read(ends[0], byte, 1) == 1;
	close(ends[0]);
	close(ends[1]);
	return stored;
}

bool is_mapped(const void *byte)
{
	return !msync((void *)((uintptr_t)byte / PAGE * PAGE), 1, MS_ASYNC);
}

void filter_many_calls(const int *calls, size_t count, __u32 verdict,
		       __u32 otherwise)
{
	struct sock_filter code[count + 3];
	struct sock_fprog program = { count + 3, code };

	code[0] = (struct sock_filter)BPF_STMT(
		BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
	for (size_t i = 0; i < count; i++)
		code[1 + i] = (struct sock_filter)BPF_JUMP(
			BPF_JMP | BPF_JEQ | BPF_K, calls[i], count - i, 0);
	code[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
						       otherwise);
	code[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K,
						       verdict);
	MUST(sys(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)));
	MUST(sys(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0)));
}

void filter_calls(int nr, __u32 verdict, __u32 otherwise)
{
	filter_many_calls(&nr, 1, verdict, otherwise);
}

void forbid_system_calls(void)
{
	filter_calls(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_TRAP);
}

void forbid_open(int err)
{
	filter_calls(SYS_openat, SECCOMP_RET_ERRNO | err, SECCOMP_RET_ALLOW);
}

int in_child(struct __test_metadata *_metadata, child_fn *fn, void *arg)
{
	pid_t child = fork();

	if (!child) {
		fn(_metadata, arg);
		/* Before _exit(), ASan would make calls of its own. */
		syscall(SYS_exit_group, !__test_passed(_metadata));
	}
	return reap(child);
}

bool says(int err, const char *words)
{
	return strstr(bslice_strerror(err), words);
}

int open_fds(void)
{
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

void limit_fds(int spare)
{
	struct rlimit limit;
	int end = 0;

	MUST(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = limit.rlim_max;
	if (spare >= 0) {
		while (fcntl(end, F_GETFD) >= 0 || spare--)
			end++;
		limit.rlim_cur = end;
	}
	MUST(setrlimit(RLIMIT_NOFILE, &limit));
}

int poll_events(int fd, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN | POLLOUT };

	MUST(poll(&entry, 1, timeout_ms));
	return entry.revents;
}

static void do_nothing(int signal)
{
}

void keep_interrupting(bool on)
{
	struct sigaction action = { .sa_handler = do_nothing };
	struct timeval period = { .tv_usec = on ? 20000 : 0 };

	MUST(sigaction(SIGALRM, &action, NULL));
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){ period, period },
		       NULL));
}

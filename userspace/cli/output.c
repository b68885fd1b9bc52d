// SPDX-License-Identifier: MIT
/* Standard output, and the progress line and messages on standard error. */
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

#define ERASE_LINE "\r\033[K"

static bool output_is_file;
static bool outlives_output;
static int output_error;
static bool progress_shown;
/* Output may reach the terminal, where progress would overwrite it. */
static bool progress_muted;

void start_progress(void)
{
	fflush(stdout);
	progress_muted = !isatty(STDERR_FILENO);
}

void show_progress(uint64_t done, uint64_t size)
{
	if (progress_muted)
		return;
	progress_shown = true;
	fprintf(stderr, ERASE_LINE "reading: %" PRIu64 " MiB", done / MIB);
	if (done <= size)
		fprintf(stderr, " (%" PRIu64 "%%)", done * 100 / size);
}

void clear_progress(void)
{
	if (progress_shown)
		fputs(ERASE_LINE, stderr);
	progress_shown = false;
}

/* Waits for room if @fd does not block. Returns 0, or -1 with errno set. */
int write_all(int fd, const void *bytes, size_t len)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };
	size_t done = 0;

	while (done < len) {
		ssize_t ret = write(fd, (const char *)bytes + done, len - done);

		if (ret >= 0)
			done += ret;
		else if (errno != EAGAIN ||
			 (poll(&room, 1, -1) < 0 && errno != EINTR))
			return -1;
	}
	return 0;
}

static ssize_t write_output(void *unused, const char *bytes, size_t len)
{
	(void)unused;
	if (!output_is_file) {
		clear_progress();
		progress_muted = true;
	}
	if (!output_error && write_all(STDOUT_FILENO, bytes, len))
		output_error = errno;
	if (output_error && !outlives_output) {
		clear_progress();
		warn("write error");
		/* exit() would try to flush this stream again. */
		_exit(EXIT_FAILURE);
	}
	return (ssize_t)len;
}

/*
 * The C library's own stdout drops its buffer on EAGAIN. This one waits, and
 * ends the program on any other error, so callers need not check their output.
 */
void open_output(void)
{
	static char buffer[64 << 10];
	cookie_io_functions_t functions = { .write = write_output };
	struct stat st;

	output_is_file = !fstat(STDOUT_FILENO, &st) && S_ISREG(st.st_mode);
	stdout = fopencookie(NULL, "w", functions);
	if (!stdout)
		err(EXIT_FAILURE, "standard output");
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
}

/* From now on, output that fails is discarded, and the caller must look. */
void outlive_output(void)
{
	outlives_output = true;
}

/* Returns the errno of the write that failed, or 0. */
int output_failed(void)
{
	return output_error;
}

void print_buf(struct bslice_buf *buf)
{
	if (!buf->len)
		return;
	check(bslice_buf_map(buf), "cannot map the result");
	fwrite(buf->ptr, 1, buf->len, stdout);
}

static __attribute__((format(printf, 1, 0))) void vcomplain(const char *format,
							    va_list args)
{
	int cause = errno;

	fflush(stdout);
	clear_progress();
	errno = cause;
	vwarnx(format, args);
}

/* Prints a message on a line of its own, after the output so far. */
void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
	exit(EXIT_FAILURE);
}

/* A shell tells a death by signal from an exit, and stops a loop on Ctrl-C. */
void die_of(int signo)
{
	sigset_t set;

	signal(signo, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, signo);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(signo);
	_exit(EXIT_SIGNAL_BASE + signo);
}

/* Returns the result of a library call, after a message if it failed. */
int report(int err, const char *what)
{
	if (err < 0)
		complain("%s: %s", what, bslice_strerror(err));
	return err;
}

void check(int err, const char *what)
{
	if (report(err, what) < 0)
		exit(EXIT_FAILURE);
}

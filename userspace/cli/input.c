// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input.h"

#define PROGRESS_STEP (16 * MIB)
#define SKIP_STEP (64 << 10)

void need_device(void)
{
	int err = bslice_init(-1);

	if (err)
		die("%s", bslice_strerror(err));
}

int input_open(struct input *in, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;
	off_t pos;

	start_progress();
	*in = (struct input){ .path = path,
			      .name = is_stdin ? "standard input" : path };
	in->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	if (in->fd < 0) {
		complain("%s: %s", in->name, strerror(errno));
		return -1;
	}
	pos = lseek(in->fd, 0, SEEK_CUR);
	if (!fstat(in->fd, &st) && S_ISREG(st.st_mode) && pos >= 0 &&
	    st.st_size > pos) {
		in->start = pos;
		in->size = st.st_size - pos;
	}
	/* If the input is a bslice handle, the device is not needed. */
	bslice_init(in->fd);
	return 0;
}

/*
 * Appends what has arrived to @buf, up to @max bytes, and returns 0 only at the
 * end of the input or if @max is 0. The output so far is printed before any wait.
 */
ssize_t input_read(struct input *in, struct bslice_buf *buf, uint64_t max)
{
	struct pollfd more = { .fd = in->fd, .events = POLLIN };
	uint64_t steps = in->done / PROGRESS_STEP;
	ssize_t got;

	fflush(stdout);
	do {
		got = bslice_buf_read_some(buf, in->fd,
					   MIN(max, PROGRESS_STEP));
	} while (got == -EAGAIN && poll(&more, 1, -1) > 0);
	if (got < 0)
		return report((int)got, in->name);
	in->done += got;
	if (in->done / PROGRESS_STEP != steps)
		show_progress(in->done, in->size);
	return got;
}

/* Reads until @buf has @len bytes or the input ends. Exits on failure. */
static void read_up_to(struct input *in, struct bslice_buf *buf, uint64_t len)
{
	ssize_t got;

	do {
		got = input_read(in, buf, len - buf->len);
	} while (got > 0);
	if (got)
		exit(EXIT_FAILURE);
}

/* Passes over the first @len bytes, or all if there are fewer. Exits on failure. */
void input_skip(struct input *in, uint64_t len)
{
	uint64_t by_seek = MIN(len, in->size);
	struct bslice_buf scratch = {};

	need_device();
	if (by_seek && lseek(in->fd, (off_t)by_seek, SEEK_CUR) >= 0)
		in->done = by_seek;
	while (in->done < len) {
		bslice_buf_set_len(&scratch, 0);
		read_up_to(in, &scratch, MIN(len - in->done, SKIP_STEP));
		if (!scratch.len)
			break;
	}
	bslice_buf_close(&scratch);
}

/* Reads up to @max bytes into a string, with no later copy. Exits on failure. */
void input_load(struct input *in, struct bslice_buf *text, uint64_t max)
{
	uint64_t size = MIN(in->size - MIN(in->done, in->size), max);
	struct bslice_buf buf = {};

	need_device();
	if (size > PTRDIFF_MAX)
		check(-EOVERFLOW, in->name);
	check(bslice_buf_make(&buf, 0, size), in->name);
	read_up_to(in, &buf, max);
	bslice_buf_unmap(&buf);
	/* A file system may still hold a page that it read into. */
	check(bslice_string_freeze(text, &buf, BSLICE_FREEZE_OR_COPY),
	      in->name);
	bslice_buf_close(&buf);
}

void input_close(struct input *in)
{
	clear_progress();
	close(in->fd);
}

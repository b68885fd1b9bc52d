// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader.h"

/* Prints a path so that a shell takes it as one word. */
static void print_shell_word(const char *path)
{
	const char *quote = "";

	for (const char *c = path; *c; c++)
		if (!isalnum((uint8_t)*c) && !strchr("+,-./:@_", *c))
			quote = "'";
	fprintf(stderr, " %s%s", quote, *path == '-' ? "./" : "");
	for (; *path; path++) {
		if (*path == '\'')
			fputs("'\\'", stderr);
		fputc(*path, stderr);
	}
	fputs(quote, stderr);
}

/* Returns the bits in a unit of the encoding whose BOM @bytes start with, or 0. */
static int bom_bits(const uint8_t *bytes, size_t len)
{
	if (len >= 4 && (!memcmp(bytes, "\xFF\xFE\0\0", 4) ||
			 !memcmp(bytes, "\0\0\xFE\xFF", 4)))
		return 32;
	if (len >= 2 &&
	    (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2)))
		return 16;
	return 0;
}

/* Given the first bytes of what should be UTF-8, says if they are another's BOM. */
void explain_bom(const struct input *in, const uint8_t *bytes, size_t len)
{
	int bits = bom_bits(bytes, len);

	if (!bits)
		return;
	complain("%s: starts with a UTF-%d BOM. To convert it to UTF-8:",
		 in->name, bits);
	fprintf(stderr, "  bslice convert --from utf-%d --to utf-8", bits);
	if (strcmp(in->path, "-") != 0)
		print_shell_word(in->path);
	fputc('\n', stderr);
}

/* A pipe may deliver a BOM a byte at a time, and UTF-32's starts as UTF-16's does. */
static void watch_for_bom(struct reader *reader, const uint8_t *fresh,
			  size_t len)
{
	uint64_t before = reader->in.done - len;

	if (!reader->wants_utf8 || reader->rereading ||
	    before >= sizeof(reader->first))
		return;
	len = MIN(len, sizeof(reader->first) - before);
	memcpy(reader->first + before, fresh, len);
	if (reader->ended || before + len == sizeof(reader->first))
		explain_bom(&reader->in, reader->first, before + len);
}

static void restart(struct reader *reader, uint64_t offset, uint64_t left)
{
	bslice_buf_set_len(&reader->buf, 0);
	reader->offset = offset;
	reader->left = left;
	reader->taken = 0;
	reader->ended = false;
}

static bool is_also_output(const struct input *in)
{
	struct stat input, output;

	return in->size && !fstat(in->fd, &input) &&
	       !fstat(STDOUT_FILENO, &output) &&
	       input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

/* On success, the caller must close reader->in. */
int reader_open(struct reader *reader, const char *path)
{
	if (input_open(&reader->in, path))
		return -1;
	restart(reader, 0, UINT64_MAX);
	reader->rereading = false;
	/* "bslice cat f >>f" must not go on to read what it has written. */
	if (is_also_output(&reader->in)) {
		reader->spooling = true;
		while (!reader->ended) {
			reader_must_fill(reader);
			reader->taken = reader->buf.len;
		}
		reader_reread(reader, 0, reader->in.done);
	}
	return 0;
}

/* For a command whose last argument is an optional file. Exits on failure. */
void reader_open_operand(struct reader *reader, int argc, char **argv)
{
	if (reader_open(reader, last_operand(argc, argv, "-")))
		exit(EXIT_FAILURE);
}

static void drop_taken(struct reader *reader)
{
	struct bslice_buf *buf = &reader->buf;
	size_t rest = buf->len - reader->taken;

	memmove(buf->ptr, buf->ptr + reader->taken, rest);
	bslice_buf_set_len(buf, rest);
	reader->offset += reader->taken;
	reader->taken = 0;
}

/* Drops what was taken, and waits for more input or for its end. */
int reader_fill(struct reader *reader)
{
	struct bslice_buf *buf = &reader->buf;
	const uint8_t *fresh;
	ssize_t got;

	if (!buf->ptr) {
		need_device();
		check(bslice_buf_make(buf, 0, PIECE), "cannot make a buffer");
	}
	drop_taken(reader);
	got = input_read(&reader->in, buf,
			 MIN(reader->left, buf->cap - buf->len));
	if (got < 0)
		return (int)got;
	reader->left -= got;
	reader->ended = !got || !reader->left;
	if (!got && reader->left && reader->rereading)
		die("%s: the file shrank while it was being read",
		    reader->in.name);

	fresh = buf->ptr + buf->len - got;
	watch_for_bom(reader, fresh, got);
	if (reader->spooling)
		spool_add(&reader->spool, fresh, got);
	return 0;
}

void reader_must_fill(struct reader *reader)
{
	if (reader_fill(reader))
		exit(EXIT_FAILURE);
}

/* Takes all of the buffer but a last rune that more input could complete. */
struct bslice_span reader_take_runes(struct reader *reader)
{
	struct bslice_buf *buf = &reader->buf;
	struct bslice_view view = bslice_view_wrap(buf->ptr, buf->len,
						   buf->cap);

	reader->taken = reader->ended ? view.len :
					bslice_view_whole_runes(view);
	return bslice_span_range(buf, 0, reader->taken);
}

/* Call this before the first piece, to be able to use reader_reread(). */
void reader_keep(struct reader *reader)
{
	reader->spooling = !reader->in.size;
}

/* Starts again at offset @lo, and ends at @hi. Those bytes must have been read. */
void reader_reread(struct reader *reader, uint64_t lo, uint64_t hi)
{
	struct input *in = &reader->in;

	if (reader->spooling) {
		close(in->fd);
		in->fd = spool_finish(&reader->spool);
		in->start = 0;
		reader->spooling = false;
	}
	if (!reader->rereading) {
		in->size = in->done;
		in->done = 0;
		reader->rereading = true;
	}
	if (lseek(in->fd, (off_t)(in->start + lo), SEEK_SET) < 0)
		die("%s: %s", in->name, strerror(errno));
	restart(reader, lo, hi - lo);
}

/* Closes a reader that is open, and frees its buffer. */
void reader_free(struct reader *reader)
{
	input_close(&reader->in);
	bslice_buf_close(&reader->spool.memory);
	bslice_buf_close(&reader->buf);
}

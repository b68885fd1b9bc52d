// SPDX-License-Identifier: MIT
/* bslice count. */
#include <unistd.h>

#include "reader.h"

/* Counting makes no output to share the cache with, so its pieces are larger. */
#define COUNT_PIECE MIB

struct count {
	bool json, check;
	struct reader reader;
	/* Of the current file: */
	uint64_t bytes;
	struct bslice_facts facts;
	/* With --check, where the valid text ends, from 1, and the byte there. */
	uint64_t line, column;
	uint8_t bad_byte;
};

/* Moves the line and column over valid text. */
static void advance(struct count *count, const uint8_t *text, size_t len)
{
	const uint8_t *end = text + len, *newline;

	while ((newline = memchr(text, '\n', end - text))) {
		count->line++;
		count->column = 1;
		text = newline + 1;
	}
	for (; text < end; text++)
		count->column += (*text & 0xC0) != 0x80;
}

/* @text is the input from @offset on, and the facts so far include it. */
static void locate(struct count *count, const uint8_t *text, size_t len,
		   uint64_t offset)
{
	if (!count->facts.valid) {
		len = count->facts.first_invalid - offset;
		count->bad_byte = text[len];
	}
	advance(count, text, len);
}

static int count_pieces(struct count *count)
{
	struct reader *reader = &count->reader;
	struct bslice_scanner scanner = {};

	need_device();
	if (!reader->buf.ptr)
		check(bslice_buf_make(&reader->buf, 0, COUNT_PIECE),
		      "cannot make a buffer");
	while (!reader->ended) {
		bool was_valid = count->facts.valid;
		int err = reader_fill(reader);

		if (err)
			return err;
		err = bslice_scanner_feed(&scanner, reader_take_runes(reader));
		if (err < 0)
			return report(err, reader->in.name);
		bslice_scanner_facts(&scanner, &count->facts);
		if (count->check && was_valid)
			locate(count, reader->buf.ptr, reader->taken,
			       reader->offset);
	}
	count->bytes = scanner.len;
	return 0;
}

/* The kernel has a string's facts, or can derive those of its rest, unread. */
static int count_string(struct count *count, struct bslice_buf *string)
{
	const struct input *in = &count->reader.in;
	struct bslice_span rest = bslice_span_range(string, in->start,
						    string->len);
	int err = bslice_span_facts(rest, &count->facts);

	if (err)
		return err;
	count->bytes = rest.len;
	if (!count->facts.valid) {
		err = bslice_buf_map(string);
		if (err)
			return err;
		if (count->reader.wants_utf8)
			explain_bom(in, string->ptr + in->start, rest.len);
		if (count->check)
			locate(count, string->ptr + in->start, rest.len, 0);
	}
	/* Leave the shared file position where reading would. */
	lseek(in->fd, 0, SEEK_END);
	return 0;
}

static int count_input(struct count *count)
{
	const struct input *in = &count->reader.in;
	struct bslice_buf string = {};
	int err;

	count->facts = (struct bslice_facts){ .valid = 1 };
	count->line = 1;
	count->column = 1;
	if (!in->size ||
	    bslice_buf_from_fd(&string, in->fd, BSLICE_TYPE_STRING, SIZE_MAX))
		return count_pieces(count);
	err = report(count_string(count, &string), in->name);
	bslice_buf_close(&string);
	return err;
}

static void print_json(const struct count *count, const char *path)
{
	fputs("{\"file\": ", stdout);
	print_quoted(path, strlen(path), true);
	fputs(", ", stdout);
	print_facts(count->bytes, &count->facts, true);
	if (count->check && count->facts.valid)
		fputs(", \"line\": null, \"column\": null", stdout);
	else if (count->check)
		printf(", \"line\": %" PRIu64 ", \"column\": %" PRIu64,
		       count->line, count->column);
	puts("}");
}

static int count_file(struct count *count, const char *path)
{
	struct input *in = &count->reader.in;
	int err = reader_open(&count->reader, path);

	if (err)
		return err;
	err = count_input(count);
	input_close(in);
	if (err)
		return err;
	if (count->json) {
		print_json(count, path);
	} else {
		printf("%s: ", path);
		print_facts(count->bytes, &count->facts, false);
		putchar('\n');
	}
	if (!count->check || count->facts.valid)
		return 0;
	complain("%s: line %" PRIu64 ", column %" PRIu64
		 ": byte 0x%02X is not valid UTF-8",
		 in->name, count->line, count->column, count->bad_byte);
	return -EILSEQ;
}

int cmd_count(int argc, char **argv)
{
	static const struct option options[] = {
		{ "check", no_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = EXIT_SUCCESS;
	struct count count = {};

	while ((option = next_option(argc, argv, options)) != -1)
		*(option == 'c' ? &count.check : &count.json) = true;
	/* A program that only wants the figures gets no advice. */
	count.reader.wants_utf8 = count.check || !count.json;
	do {
		if (count_file(&count, optind < argc ? argv[optind] : "-"))
			status = EXIT_FAILURE;
	} while (++optind < argc);
	bslice_buf_close(&count.reader.buf);
	return status;
}

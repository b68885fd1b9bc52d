// SPDX-License-Identifier: MIT
/* Printing one record of bslice collect: in words, as JSON or raw. */
#include "record.h"

static const char *stream_name(const struct source *source)
{
	return source->is_errors ? "standard error" : "standard output";
}

static void print_raw(const struct source *source, const uint8_t *text,
		      size_t len)
{
	static const struct source *in_mid_line;

	if (!len)
		return;
	if (source->options->lines && in_mid_line && in_mid_line != source)
		putchar('\n');
	fwrite(text, 1, len, stdout);
	in_mid_line = text[len - 1] == '\n' ? NULL : source;
}

static void print_json_origin(const struct source *source, uint64_t tag)
{
	printf("{\"sender\": %d, \"command\": ", source->number);
	print_quoted(source->name, strlen(source->name), true);
	if (source->options->errors)
		printf(", \"stream\": \"%s\"",
		       source->is_errors ? "stderr" : "stdout");
	printf(", \"tag\": %" PRIu64 ", ", tag);
}

static void print_origin(const struct source *source, uint64_t tag)
{
	printf("%d %s: %s", source->number, source->name,
	       source->is_errors ? "stderr, " : "");
	if (tag)
		printf("tag %" PRIu64 ", ", tag);
}

/* Only the first is named, so that a flood of them does not fill a log. */
static void drop(struct source *source, uint64_t bad_byte)
{
	if (!source->dropped++)
		complain("%s: dropped a record at byte %" PRIu64 " of %s: %s",
			 source->name, bad_byte, stream_name(source),
			 strerror(EILSEQ));
}

void report_dropped(const struct source *source)
{
	if (source->dropped > 1)
		complain("%s: dropped %" PRIu64 " records of %s in all",
			 source->name, source->dropped, stream_name(source));
}

/* @facts is NULL unless the record is one whole message. */
void print_record(struct source *source, const uint8_t *text, size_t len,
		  uint64_t tag, const struct bslice_facts *facts)
{
	const struct record_options *options = source->options;
	struct bslice_facts found = {};
	uint64_t start = source->printed;
	bool json = options->json;

	source->printed += len;
	if (facts)
		found = *facts;
	else if (options->valid_only || !options->raw)
		check(bslice_span_facts(bslice_span_mem(text, len), &found),
		      source->name);
	if (options->valid_only && !found.valid) {
		drop(source, start + found.first_invalid);
		return;
	}
	if (options->raw) {
		print_raw(source, text, len);
		return;
	}
	(json ? print_json_origin : print_origin)(source, tag);
	print_facts(len, &found, json);
	fputs(json ? ", \"text\": " : ": ", stdout);
	print_quoted(text, len, json);
	puts(json ? "}" : "");
}

// SPDX-License-Identifier: MIT
/* Cutting records at runes or lines, since a buffered write ends anywhere. */
#include "record.h"

static size_t whole_runes(const uint8_t *text, size_t len)
{
	return bslice_view_whole_runes(
		bslice_view_wrap((void *)text, len, len));
}

static void hold(struct source *source, const uint8_t *text, size_t len)
{
	size_t total = source->held_len + len;

	if (!len)
		return;
	if (total > source->held_cap) {
		source->held_cap = MIN(2 * total, RECORD_MAX);
		source->held = realloc(source->held, source->held_cap);
		if (!source->held)
			die("%s: no memory for its output", source->name);
	}
	memcpy(source->held + source->held_len, text, len);
	source->held_len = total;
}

static void print_held(struct source *source, size_t len)
{
	if (!len)
		return;
	print_record(source, source->held, len, 0, NULL);
	source->held_len -= len;
	memmove(source->held, source->held + len, source->held_len);
}

/* Each of these two takes up to one record from @text, and returns how much. */
static size_t take_line(struct source *source, const uint8_t *text, size_t len)
{
	size_t taken = MIN(len, RECORD_MAX - source->held_len);
	const uint8_t *newline = memchr(text, '\n', taken);

	if (newline)
		taken = newline + 1 - text;
	hold(source, text, taken);
	if (newline || source->held_len == RECORD_MAX)
		print_held(source, whole_runes(source->held, source->held_len));
	return taken;
}

static size_t take_runes(struct source *source, const uint8_t *text, size_t len)
{
	size_t whole;

	/* A rune that was never finished must not spoil the next write. */
	if ((*text & 0xC0) != 0x80)
		print_held(source, source->held_len);
	if (source->held_len) {
		len = MIN(len, RECORD_MAX - source->held_len);
		hold(source, text, len);
		print_held(source, whole_runes(source->held, source->held_len));
		return len;
	}
	whole = whole_runes(text, len);
	if (whole)
		print_record(source, text, whole, 0, NULL);
	hold(source, text + whole, len - whole);
	return len;
}

static bool is_record(const struct source *source,
		      const struct bslice_message *message)
{
	/* Only a program that knows of channels sets a tag, and it chose the ends. */
	if (source->options->writes || message->tag)
		return true;
	if (source->options->lines)
		return false;
	return !message->len || (message->facts.valid && !source->held_len);
}

void source_add(struct source *source, const struct bslice_message *message)
{
	const uint8_t *text = message->ptr, *end = text + message->len;

	if (is_record(source, message)) {
		print_record(source, text, message->len, message->tag,
			     &message->facts);
		return;
	}
	while (text < end)
		text += source->options->lines ?
				take_line(source, text, end - text) :
				take_runes(source, text, end - text);
}

/* Prints what is held, since nothing will complete it. */
void source_end(struct source *source)
{
	print_held(source, source->held_len);
	free(source->held);
	source->held = NULL;
	source->held_cap = 0;
}

// SPDX-License-Identifier: MIT
/*
 * bslice slice. A bound that counts from the end needs the number of runes. If it
 * is near the end, holding back the last runes is enough, and the input is read
 * once. Otherwise a first pass counts the runes, and a second prints them.
 */
#include <ctype.h>

#include "reader.h"

/* Beyond any input, and small enough that sums of bounds cannot overflow. */
#define FAR (INT64_MAX / 4)
/* The runes held back must leave half of the buffer for new input. */
#define HELD_MAX (PIECE / 2 / BSLICE_UTF_MAX)

struct bounds {
	int64_t start, stop, step;
};

/* Some of the input: @count runes, of which the first is rune number @base. */
struct piece {
	struct bslice_buf text;
	int64_t base, count;
};

/* Reads a number if there is one. Out of range it is clipped, as in Python. */
static bool take_bound(const char **text, int64_t *value)
{
	const char *start = *text;
	char *end;
	int64_t number = strtoll(start, &end, 10);

	if (end == start)
		return false;
	*value = MAX(MIN(number, FAR), -FAR);
	*text = end;
	return true;
}

static bool take_colon(const char **text)
{
	if (**text != ':')
		return false;
	++*text;
	return true;
}

static struct bounds parse_bounds(const char *spec)
{
	struct bounds bounds = { .step = 1 };
	const char *text = spec;
	bool has_start = take_bound(&text, &bounds.start);
	bool has_colon = take_colon(&text);
	bool has_stop = take_bound(&text, &bounds.stop);

	if (take_colon(&text))
		take_bound(&text, &bounds.step);
	if (!has_colon || *text)
		usage_error("'%s' is not of the form START:STOP[:STEP]", spec);
	if (!bounds.step)
		usage_error("STEP cannot be zero");
	if (!has_start)
		bounds.start = bounds.step > 0 ? 0 : FAR;
	if (!has_stop)
		bounds.stop = bounds.step > 0 ? FAR : -FAR;
	return bounds;
}

/* Makes both bounds count from the start. Going backwards, -1 is before rune 0. */
static void resolve(struct bounds *bounds, int64_t total)
{
	int64_t lowest = bounds->step > 0 ? 0 : -1;

	if (bounds->start < 0)
		bounds->start = MAX(bounds->start + total, lowest);
	if (bounds->stop < 0)
		bounds->stop = MAX(bounds->stop + total, lowest);
	bounds->start = MIN(bounds->start, total + lowest);
}

/* The last runes whose fate is unknown until the input ends. */
static int64_t runes_to_hold(const struct bounds *bounds)
{
	if (bounds->step > 0 && bounds->start < 0)
		return -bounds->start;
	if (bounds->stop < 0)
		return -bounds->stop;
	return bounds->step > 0 ? 0 : FAR;
}

static int64_t round_up(int64_t value, int64_t step)
{
	return (value + step - 1) / step * step;
}

/* Prints the runes of @piece that resolved bounds select. */
static void print_piece(const struct piece *piece, struct bounds bounds,
			const char *name)
{
	int64_t start = bounds.start - piece->base;
	int64_t stop = bounds.stop - piece->base;
	int64_t last = piece->count - 1;
	struct bslice_buf chosen = {};

	if (bounds.step > 0) {
		start += round_up(MAX(-start, 0), bounds.step);
		stop = MIN(stop, piece->count);
		if (start >= stop)
			return;
	} else {
		start -= round_up(MAX(start - last, 0), -bounds.step);
		if (start < 0 || start <= stop)
			return;
	}
	check(bslice_string_rune_slice(
		      &chosen, bslice_span_buf(&piece->text), start, stop,
		      bounds.step, stop < 0 ? BSLICE_RUNE_SLICE_NO_STOP : 0),
	      name);
	print_buf(&chosen);
	bslice_buf_close(&chosen);
}

static int64_t count_runes(struct bslice_span text, const char *name)
{
	struct bslice_facts facts;

	check(bslice_span_facts(text, &facts), name);
	return (int64_t)facts.runes;
}

static void load_piece(struct piece *piece, struct bslice_span src,
		       const char *name)
{
	check(bslice_string_from(&piece->text, src), name);
	piece->count = count_runes(bslice_span_buf(&piece->text), name);
}

/* Leaves the last @held runes of @piece in the reader, for the next piece. */
static void hold_back(struct reader *reader, struct piece *piece, int64_t held)
{
	struct bslice_rune rune = {};

	if (!held)
		return;
	piece->count = MAX(piece->count - held, 0);
	if (piece->count)
		check(bslice_span_rune_at(bslice_span_buf(&piece->text),
					  piece->count, &rune),
		      reader->in.name);
	reader->taken = rune.offset;
}

static void slice_in_one_pass(struct reader *reader, struct bounds bounds)
{
	bool forward = bounds.step > 0;
	int64_t held = runes_to_hold(&bounds);
	const char *name = reader->in.name;
	struct bounds so_far = bounds;
	struct piece piece = {};

	/* A rune that is not held back comes before any negative stop. */
	if (bounds.stop < 0 || !forward)
		so_far.stop = FAR;
	while (piece.base < so_far.stop) {
		reader_must_fill(reader);
		load_piece(&piece, reader_take_runes(reader), name);
		if (reader->ended) {
			resolve(&bounds, piece.base + piece.count);
			print_piece(&piece, bounds, name);
			break;
		}
		hold_back(reader, &piece, held);
		if (forward && bounds.start >= 0)
			print_piece(&piece, so_far, name);
		piece.base += piece.count;
	}
	bslice_buf_close(&piece.text);
}

/*
 * Any byte but a continuation starts a rune, and so does the byte after three
 * continuations. That holds in invalid text too.
 */
static size_t first_boundary(const struct bslice_buf *buf)
{
	size_t at = 0;

	while (at < BSLICE_UTF_MAX - 1 && (buf->ptr[at] & 0xC0) == 0x80)
		at++;
	return at;
}

/* The first @end bytes of the input, which were read before, are @total runes. */
static void slice_backwards(struct reader *reader, struct bounds bounds,
			    uint64_t end, int64_t total)
{
	struct piece piece = { .base = total };

	while (end && piece.base > bounds.stop + 1) {
		uint64_t lo = end - MIN(end, PIECE);
		size_t skip;

		reader_reread(reader, lo, end);
		while (!reader->ended)
			reader_must_fill(reader);
		skip = lo ? first_boundary(&reader->buf) : 0;
		load_piece(&piece,
			   bslice_span_range(&reader->buf, skip, end - lo),
			   reader->in.name);
		piece.base -= piece.count;
		print_piece(&piece, bounds, reader->in.name);
		end = lo + skip;
	}
	bslice_buf_close(&piece.text);
}

static void slice_in_two_passes(struct reader *reader, struct bounds bounds)
{
	/* Only a bound that counts from the end needs the runes after start. */
	bool needs_end = bounds.step > 0 || bounds.start < 0 ||
			 (bounds.stop < 0 && bounds.stop != -FAR);
	int64_t total = 0;
	uint64_t end;

	reader_keep(reader);
	while (!reader->ended && (needs_end || total <= bounds.start)) {
		reader_must_fill(reader);
		total += count_runes(reader_take_runes(reader),
				     reader->in.name);
	}
	end = reader->offset + reader->taken;
	resolve(&bounds, total);
	if (bounds.step < 0) {
		slice_backwards(reader, bounds, end, total);
		return;
	}
	reader_reread(reader, 0, end);
	slice_in_one_pass(reader, bounds);
}

int cmd_slice(int argc, char **argv)
{
	struct reader reader = { .wants_utf8 = true };
	const char *spec = NULL;
	struct bounds bounds;

	/* getopt would take a negative START for an option. */
	if (argc > 1 && argv[1][0] == '-' && isdigit((uint8_t)argv[1][1])) {
		spec = *++argv;
		argc--;
	}
	no_options(argc, argv);
	bounds = parse_bounds(spec ? spec : operand(argc, argv, "START:STOP"));
	reader_open_operand(&reader, argc, argv);

	if (runes_to_hold(&bounds) <= HELD_MAX)
		slice_in_one_pass(&reader, bounds);
	else
		slice_in_two_passes(&reader, bounds);
	reader_free(&reader);
	return EXIT_SUCCESS;
}

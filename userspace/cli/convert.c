// SPDX-License-Identifier: MIT
/*
 * bslice convert. Each piece goes through a UTF-8 string, unless both encodings
 * have a fixed width. A conversion that can refuse a rune must then have printed
 * nothing, so it makes a first pass that prints nothing at all.
 */
#include <byteswap.h>

#include "encoding.h"
#include "reader.h"

#define BOM 0xFEFF
#define SWAPPED_BOM 0xFFFE

struct job {
	const struct encoding *from, *to;
	bool strict;
	struct reader reader;
	const char *name;
	struct bslice_buf text; /* the piece in UTF-8 */
	struct bslice_buf out; /* the piece in UTF-16 or fixed-width runes */

	/* Of the current pass: */
	bool printing, warned;
	unsigned int order; /* of UTF-16 input */
	uint64_t runes; /* those before the piece */
};

/* The unit at byte @at of the piece, for an encoding of 2 or 4 bytes. */
static uint32_t unit_at(const struct job *job, size_t at)
{
	const void *unit = job->reader.buf.ptr + at;

	if (job->from->width == 4)
		return *(const uint32_t *)unit;
	return job->order == UTF16_NATIVE ? *(const uint16_t *)unit :
					    bswap_16(*(const uint16_t *)unit);
}

/* Whether bad input still has to be looked for in this pass. */
static bool minds_bad_input(const struct job *job)
{
	return job->strict || (job->printing && !job->warned);
}

/* Refuses bad input under --strict. Otherwise it warns, once. */
static void bad_input(struct job *job, const char *problem, const char *outcome)
{
	if (job->strict)
		die("%s: %s", job->name, problem);
	complain("%s: warning: %s%s", job->name, problem, outcome);
	job->warned = true;
}

/* Looks at the first unit. Returns the bytes to skip, which is utf-16's BOM. */
static size_t read_bom(struct job *job)
{
	const struct encoding *from = job->from;
	uint32_t first = unit_at(job, 0);
	bool swapped = first ==
		       (from->width == 2 ? SWAPPED_BOM : bswap_32(BOM));

	if (from->form == FORM_UTF16 && !from->order) {
		if (swapped)
			job->order ^= BSLICE_UTF16LE | BSLICE_UTF16BE;
		return swapped || first == BOM ? 2 : 0;
	}
	if (swapped && minds_bad_input(job))
		bad_input(
			job,
			from->width == 2 ?
				"its BOM is in the other byte order: use --from utf-16" :
				"its BOM is in the other byte order: use iconv",
			"");
	return 0;
}

static void check_whole_units(const struct job *job, uint64_t size)
{
	const struct encoding *from = job->from;

	if (size % from->width)
		die("%s: %" PRIu64
		    " bytes are not a whole number of %u-byte %s %s",
		    job->name, size, from->width, from->name,
		    from->form == FORM_FIXED ? "runes" : "units");
}

/* Takes the whole runes of input that is not UTF-8. */
static struct bslice_span take_units(struct job *job)
{
	struct reader *reader = &job->reader;
	size_t lo = 0, hi = reader->buf.len;

	if (reader->ended)
		check_whole_units(job, reader->offset + hi);
	hi -= hi % job->from->width;
	if (hi && !reader->offset && job->from->width > 1)
		lo = read_bom(job);
	/* The second half of a surrogate pair may be in the next piece. */
	if (job->from->form == FORM_UTF16 && hi && !reader->ended &&
	    (unit_at(job, hi - 2) & 0xFC00) == 0xD800)
		hi -= 2;
	reader->taken = hi;
	return bslice_span_range(&reader->buf, lo, hi);
}

static void find_non_runes(struct job *job)
{
	unsigned int width = job->from->width;
	char problem[128];

	for (size_t at = 0; at < job->reader.taken; at += width) {
		uint32_t value = unit_at(job, at);

		if (value <= BSLICE_RUNE_MAX &&
		    (value < 0xD800 || value > 0xDFFF))
			continue;
		snprintf(problem, sizeof(problem),
			 "U+%04" PRIX32 " at position %" PRIu64 " is no rune",
			 value, job->runes + at / width);
		bad_input(
			job, problem,
			width == 2 ?
				", and became U+FFFD: for UTF-16 use --from utf-16" :
				", and became U+FFFD");
		return;
	}
}

static __attribute__((noreturn)) void
explain_misfit(const struct job *job, const struct bslice_misfit *misfit)
{
	bool bad = misfit->rune > job->from->max_rune;
	struct bslice_rune rune;

	complain("%s: rune U+%04" PRIX32 " at position %" PRIu64 " %s %s",
		 job->name, misfit->rune, job->runes + (uint64_t)misfit->index,
		 bad ? "is not" : "does not fit",
		 (bad ? job->from : job->to)->name);
	if (job->from->form == FORM_UTF8 &&
	    !bslice_span_rune_at(bslice_span_buf(&job->text),
				 (int64_t)misfit->index, &rune) &&
	    rune.width == 1 && rune.value == BSLICE_RUNE_ERROR)
		complain("it stands for byte %" PRIu64
			 ", which is not valid UTF-8: check --from",
			 job->reader.offset + rune.offset);
	exit(EXIT_FAILURE);
}

static void check_fit(const struct job *job, ssize_t result,
		      const struct bslice_misfit *misfit)
{
	if (result == -EILSEQ)
		explain_misfit(job, misfit);
	if (result < 0)
		check((int)result, job->name);
}

/* The library takes 0 for "no limit". */
static uint32_t max_rune(const struct job *job)
{
	uint32_t max = MIN(job->from->max_rune, job->to->max_rune);

	return max == UINT32_MAX ? 0 : max;
}

static void read_utf16(struct job *job, struct bslice_span piece)
{
	unsigned int strict = minds_bad_input(job) ? BSLICE_ENCODE_STRICT : 0;
	struct bslice_misfit misfit;
	char problem[128];
	int err = bslice_string_from_utf16(&job->text, piece,
					   job->order | strict, &misfit);

	if (err == -EILSEQ) {
		uint64_t at = job->reader.offset + job->reader.taken -
			      piece.len + 2 * misfit.index;

		snprintf(problem, sizeof(problem),
			 "U+%04" PRIX32 " at byte %" PRIu64
			 " is a lone surrogate",
			 misfit.rune, at);
		bad_input(job, problem, ", and became U+FFFD");
		err = bslice_string_from_utf16(&job->text, piece, job->order,
					       NULL);
	}
	check(err, job->name);
}

/* Sets job->text to the piece, and returns its number of runes. */
static uint64_t read_text(struct job *job, struct bslice_span piece)
{
	struct bslice_misfit misfit;
	struct bslice_facts facts;
	char problem[128];

	if (job->from->form == FORM_UTF8)
		check(bslice_string_from(&job->text, piece), job->name);
	else if (job->from->form == FORM_UTF16)
		read_utf16(job, piece);
	else
		check_fit(job,
			  bslice_string_encode(&job->text, piece,
					       job->from->width, max_rune(job),
					       &misfit),
			  &misfit);

	check(bslice_span_facts(bslice_span_buf(&job->text), &facts),
	      job->name);
	if (!facts.valid && minds_bad_input(job)) {
		snprintf(problem, sizeof(problem),
			 "not valid UTF-8 at byte %" PRIu64,
			 job->reader.offset + (uint64_t)facts.first_invalid);
		bad_input(job, problem, "; bad bytes became U+FFFD");
	}
	return facts.runes;
}

/* Returns job->text in the encoding of the output. */
static struct bslice_buf *write_text(struct job *job)
{
	struct bslice_span text = bslice_span_buf(&job->text);
	const struct encoding *to = job->to;
	struct bslice_misfit misfit;

	if (to->form == FORM_UTF8) {
		check(bslice_string_repair(&job->text, text), job->name);
		return &job->text;
	}
	if (to->form == FORM_UTF16)
		check(bslice_buf_to_utf16(&job->out, text, to->order),
		      job->name);
	else
		check_fit(job,
			  bslice_buf_decode(&job->out, text, to->width,
					    max_rune(job), &misfit),
			  &misfit);
	return &job->out;
}

/* Sets job->out to the piece at another width, and returns its number of runes. */
static uint64_t change_width(struct job *job, struct bslice_span piece)
{
	size_t runes = piece.len / job->from->width;
	size_t size = runes * job->to->width;
	struct bslice_misfit misfit;

	bslice_buf_set_len(&job->out, 0);
	check(bslice_buf_reserve(&job->out, size), job->name);
	bslice_buf_set_len(&job->out, size);
	check_fit(job,
		  bslice_span_copy_runes(
			  bslice_span_buf(&job->out), job->to->width, piece,
			  job->from->width, max_rune(job), &misfit),
		  &misfit);
	return runes;
}

static void convert_piece(struct job *job, struct bslice_span piece)
{
	static const uint16_t bom = BOM;
	const struct encoding *from = job->from, *to = job->to;
	bool direct = from->form == FORM_FIXED && to->form == FORM_FIXED;
	struct bslice_buf *result;
	uint64_t runes;

	/* A change of width keeps such values as they are. */
	if (from->form == FORM_FIXED && from->width > 1 &&
	    minds_bad_input(job) && (job->strict || !direct))
		find_non_runes(job);
	runes = direct ? change_width(job, piece) : read_text(job, piece);
	result = direct ? &job->out : write_text(job);
	if (job->printing) {
		if (!job->runes && to->form == FORM_UTF16 && !to->order)
			fwrite(&bom, sizeof(bom), 1, stdout);
		print_buf(result);
	}
	job->runes += runes;
	bslice_buf_close(&job->text);
}

static void run_pass(struct job *job, bool printing)
{
	job->printing = printing;
	job->order = job->from->order ? job->from->order : UTF16_NATIVE;
	job->runes = 0;
	while (!job->reader.ended) {
		struct bslice_span piece;

		reader_must_fill(&job->reader);
		piece = job->from->form == FORM_UTF8 ?
				reader_take_runes(&job->reader) :
				take_units(job);
		if (piece.len)
			convert_piece(job, piece);
	}
}

static bool can_refuse_a_rune(const struct job *job)
{
	return job->strict || job->from->max_rune < UINT8_MAX ||
	       job->to->max_rune < job->from->max_rune;
}

int cmd_convert(int argc, char **argv)
{
	static const struct option options[] = {
		{ "from", required_argument, NULL, 'f' },
		{ "to", required_argument, NULL, 't' },
		{ "strict", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct job job = {};
	struct reader *reader = &job.reader;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'f')
			job.from = find_encoding(optarg);
		else if (option == 't')
			job.to = find_encoding(optarg);
		else
			job.strict = true;
	}
	if (!job.from || !job.to)
		usage_error("%s is missing", job.from ? "--to" : "--from");
	reader->wants_utf8 = job.from->form == FORM_UTF8;
	reader_open_operand(reader, argc, argv);
	job.name = reader->in.name;

	check_whole_units(&job, reader->in.size);
	if (can_refuse_a_rune(&job)) {
		reader_keep(reader);
		run_pass(&job, false);
		reader_reread(reader, 0, reader->offset + reader->taken);
	}
	run_pass(&job, true);
	bslice_buf_close(&job.out);
	reader_free(reader);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Makes calls, and judges what they return against what the model expects. */
#include <inttypes.h>
#include <stdarg.h>

#include "fuzz.h"

#define ERRORS_MAX 32

struct progress progress;
int device;

/* A call with several faults may report any one of them. */
static struct {
	int errors[ERRORS_MAX];
	size_t count;
	int required;
} expected;

void fail(const char *format, ...)
{
	va_list args;

	fprintf(stderr, "# seed %" PRIu64 ", operation %" PRIu64 " (%s): ",
		progress.seed, progress.step, progress.name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	print_sequence();
	_exit(1);
}

void check_equal(const char *what, uint64_t seen, uint64_t wanted)
{
	if (seen != wanted)
		fail("%s is %" PRId64 ", not %" PRId64, what, (int64_t)seen,
		     (int64_t)wanted);
}

void check_bytes(const uint8_t *seen, const uint8_t *wanted, size_t len)
{
	size_t at = 0;

	if (!memcmp(seen, wanted, len))
		return;
	while (seen[at] == wanted[at])
		at++;
	fail("byte %zu of %zu is %#x, not %#x", at, len, seen[at], wanted[at]);
}

void check_facts(const struct bslice_facts *seen,
		 const struct bslice_facts *wanted)
{
	CHECK(seen->runes, wanted->runes);
	CHECK(seen->first_invalid, wanted->first_invalid);
	CHECK(seen->valid, wanted->valid);
	CHECK(seen->kind, wanted->kind);
}

static bool is_expected(int error)
{
	for (size_t i = 0; i < expected.count; i++)
		if (expected.errors[i] == error)
			return true;
	return false;
}

void may_fail(bool condition, int error)
{
	if (condition && !is_expected(error))
		expected.errors[expected.count++] = error;
}

void must_fail(bool condition, int error)
{
	may_fail(condition, error);
	if (condition)
		expected.required = error;
}

/* Takes what a system call returned, and gives that or -errno. */
long judge(long result)
{
	int error = result == -1 ? errno : 0;

	if (error && !is_expected(error))
		fail("failed with %s, where the model has %s",
		     strerrorname_np(error),
		     expected.required ? strerrorname_np(expected.required) :
					 "success");
	if (!error && expected.required)
		fail("succeeded, where the model has %s",
		     strerrorname_np(expected.required));
	progress.verdicts++;
	expected.count = 0;
	expected.required = 0;
	return error ? -error : result;
}

static void print_call(int fd, const uint64_t *args, size_t size)
{
	fprintf(stderr, "#   fd %d:", fd);
	for (size_t i = 0; i < size / sizeof(*args); i++)
		fprintf(stderr, " %" PRIx64, args[i]);
	fputc('\n', stderr);
}

/* Makes an ioctl, now and then with a longer struct or a broken header. */
int call_sized(int fd, unsigned long request, void *args, size_t size)
{
	uint32_t *words = from_arena(size + 8);
	int result;

	memcpy(words, args, size);
	memset((char *)words + size, 0, 8);
	words[0] = one_in(20) ? size + 8 : size;
	switch (below(300)) {
	case 0:
		/* These two have grown, and their released size is still good. */
		if (request == BSLICE_IOC_SEND || request == BSLICE_IOC_WAIT)
			words[0] = below(size - 8);
		else
			words[0] = below(size);
		must_fail(true, EINVAL);
		break;
	case 1:
		words[0] = size + 8;
		words[size / 4 + 1] = 1;
		must_fail(true, E2BIG);
		break;
	case 2:
		words[1] |= 1U << (18 + below(14));
		must_fail(true, EOPNOTSUPP);
		break;
	}
	if (progress.verbose)
		print_call(fd, (uint64_t *)words, size);
	result = judge(ioctl(fd, request, words));
	memcpy(args, words, size);
	return result;
}

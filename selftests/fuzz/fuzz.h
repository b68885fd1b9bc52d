/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An operation draws its arguments, tells must_fail() of each fault that the
 * model finds in them, makes its call, and on success updates the model and
 * compares it with the module.
 */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "model.h"

/* No operation makes an object much longer than this. */
#define LEN_LIMIT (6 << 20)

#define CLOSED_FD 1000

/* A span, with the model's bytes behind it. A faulty one has none. */
struct operand {
	struct bslice_span span;
	struct handle *handle;
	uint8_t *bytes;
	size_t len;
};

/* draw.c: random arguments */
void draw_seed(uint64_t seed);
uint64_t below(uint64_t bound);
bool one_in(unsigned int n);
uint32_t draw_flag(uint32_t flag, unsigned int n);
void *from_arena(size_t len);
void arena_reset(void);
size_t draw_size(void);
uint64_t draw_bound(size_t limit);
uint32_t draw_rune(unsigned int repertoire);
uint8_t *draw_text(size_t len);
struct handle *draw_handle(void);
struct handle *draw_typed(enum bslice_type type);
struct handle *draw_this(enum bslice_type type);
struct operand memory_operand(uint8_t *bytes, size_t len);
struct operand window_operand(struct handle *handle, uint64_t offset,
			      uint64_t len);
struct operand draw_window(struct handle *handle);
struct operand draw_source(void);

/* check.c: calls and their verdicts */
struct progress {
	uint64_t seed;
	uint64_t step;
	uint64_t verdicts; /* calls judged so far */
	const char *name;
	bool verbose;
};

extern struct progress progress;
extern int device;

void fail(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));
void check_equal(const char *what, uint64_t seen, uint64_t expected);
void check_bytes(const uint8_t *seen, const uint8_t *expected, size_t len);
void check_facts(const struct bslice_facts *seen,
		 const struct bslice_facts *expected);
void must_fail(bool condition, int error);
void may_fail(bool condition, int error);
long judge(long result);
int call_sized(int fd, unsigned long request, void *args, size_t size);

#define CHECK(seen, expected) check_equal(#seen, seen, expected)
#define CALL(fd, name, args) \
	call_sized(fd, BSLICE_IOC_##name, args, sizeof(*(args)))

/* verify.c: the model against the module */
struct page_range {
	size_t start;
	size_t end;
};

struct page_range mappable(const struct handle *handle);
struct bslice_query_args query(int fd, uint32_t flags);
void check_id(uint64_t *known, uint64_t seen, bool of_array);
void verify_range(const struct handle *handle, size_t offset, size_t len);
void verify(struct handle *handle);
void reload_range(struct handle *handle, size_t offset, size_t len);
void keep(struct handle *handle);
void drop(struct handle **slot);

/* Shared between kinds of operation */
void expect_room(const struct handle *slice, uint64_t needed);
bool draw_bad_address(const struct handle *slice);
void store(struct handle *slice, size_t at, const struct operand *src);
void keep_copy(int fd, const struct operand *src, const uint8_t *text,
	       size_t len);
void keep_part(int fd, const struct operand *src, size_t offset, size_t len);
void verify_mapping(const struct mapping *mapping);
void unmap(struct mapping **slot);
const int *the_pipe(void);
void kill_heir(void);
void close_channel(void);
void close_crowd(void);
size_t page_end(const struct handle *slice, size_t len);
void lengthen(struct handle *slice, size_t len);
void make_room(struct handle *slice, size_t needed, bool may_copy);

/* operations.c: choosing the next one */
void run_operation(void);
void drop_everything(void);

/* guide.c: sequences that reach new code */
void run_guided(uint64_t seed, uint64_t count);
void replay_sequence(const char *steps);
void print_sequence(void);

/* neighbours.c: pressure on memory meanwhile */
pid_t start_neighbours(void);
int stop_neighbours(pid_t leader);

/* Each file of operations has a table of them, which ends with an empty one. */
struct operation {
	const char *name;
	void (*run)(void);
	unsigned int weight;
};

extern const struct operation slice_ops[], file_ops[], map_ops[], string_ops[],
	rune_ops[], process_ops[], channel_ops[], crowd_ops[];

#endif

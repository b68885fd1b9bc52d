/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_CLI_H
#define BSLICE_CLI_H

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <bslice.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define EXIT_USAGE 2
#define EXIT_SIGNAL_BASE 128
#define MIB (1 << 20)

/* Each gets the arguments from its own name on, and returns the exit status. */
int cmd_cat(int argc, char **argv);
int cmd_collect(int argc, char **argv);
int cmd_connect(int argc, char **argv);
int cmd_convert(int argc, char **argv);
int cmd_count(int argc, char **argv);
int cmd_exec(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_recv(int argc, char **argv);
int cmd_repair(int argc, char **argv);
int cmd_runes(int argc, char **argv);
int cmd_send(int argc, char **argv);
int cmd_slice(int argc, char **argv);
int cmd_stats(int argc, char **argv);

/* The lines of help.txt, and then NULL. */
extern const char *const help_lines[];

/* args.c */
extern const char *command_name;

void print_help(void);
__attribute__((noreturn, format(printf, 1, 2))) void
usage_error(const char *format, ...);
/* Every table of options has "help" as 'h'. */
int next_option(int argc, char **argv, const struct option *options);
void no_options(int argc, char **argv);
bool flag_option(int argc, char **argv, const char *name);
const char *operand(int argc, char **argv, const char *name);
const char *last_operand(int argc, char **argv, const char *otherwise);
void no_more_operands(int argc, char **argv);
int find_separator(int argc, char **argv, int from);
uint64_t parse_number(const char *text, const char *name);
size_t parse_size(const char *text);
const char *parse_name(const char *text);

/* output.c */
void open_output(void);
void outlive_output(void);
int output_failed(void);
int write_all(int fd, const void *bytes, size_t len);
void print_buf(struct bslice_buf *buf);
void start_progress(void);
void show_progress(uint64_t done, uint64_t size);
void clear_progress(void);
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format,
							 ...);
__attribute__((noreturn)) void die_of(int signo);
int report(int err, const char *what);
void check(int err, const char *what);

/* format.c */
void print_quoted(const void *text, size_t len, bool json);
void print_facts(uint64_t bytes, const struct bslice_facts *facts, bool json);

/* exec.c */
__attribute__((noreturn)) void exec_command(char **argv);

#endif

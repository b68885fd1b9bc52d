/* SPDX-License-Identifier: MIT */
/* Getting a socket that is connected to one peer. Any failure ends the program. */
#ifndef BSLICE_CLI_MEET_H
#define BSLICE_CLI_MEET_H

#include "cli.h"

#define DEFAULT_WAIT_SECONDS 5

const char *socket_operand(int argc, char **argv);
int connect_within(const char *path, bool abstract, uint64_t seconds);
int accept_at_new_file(const char *path);
int accept_at_name(const char *path);

#endif

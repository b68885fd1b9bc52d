/* SPDX-License-Identifier: MIT */
/* Starting the commands of bslice collect, ending them, and waiting for them. */
#ifndef BSLICE_CLI_SUPERVISE_H
#define BSLICE_CLI_SUPERVISE_H

#include "keeper.h"

void start_commands(struct command *list, int count);
void end_commands(void);
int wait_for_commands(void);

#endif

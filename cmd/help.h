/* What --help prints. */
#pragma once

#include "cmd/cli.h"

/* Appends the help for the whole program. */
void describe_program(GString *help);
/* Appends the help for one command. */
void describe_command(GString *help, const struct command *command);

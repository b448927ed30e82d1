/* What --help prints. */
#pragma once

#include "cmd/cli.h"

void describe_program(GString *help);
void describe_command(GString *help, const struct command *command);

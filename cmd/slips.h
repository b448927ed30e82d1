/* Answers a command line that lacks a part with the one that was probably meant. */
#pragma once

#include "cmd/cli.h"

/* Both set the error, and give false. */
bool explain_missing_command(const struct invocation *run, GError **err);
bool explain_missing_trace(const struct invocation *run, GError **err);

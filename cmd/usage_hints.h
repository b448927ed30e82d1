/* Answers a command line that lacks a part with the one that was probably meant. */
#pragma once

#include "cmd/cli.h"

/* Each sets the error, and gives false. */
bool explain_missing_command(const struct invocation *run, GError **err);
bool explain_missing_trace(const struct invocation *run, GError **err);
/* The operand at this place is one too many. */
bool explain_stray_word(const struct invocation *run, size_t place, GError **err);

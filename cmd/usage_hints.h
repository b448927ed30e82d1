/* Errors for a wrong command line, which suggest the one that was probably meant. */
#pragma once

#include "cmd/cli.h"

/* Fails, because there is no command or an unknown one. */
bool explain_missing_command(const struct invocation *run, GError **err);
/* Fails, because no -f names a trace. */
bool explain_missing_trace(const struct invocation *run, GError **err);
/* Fails, because the operand at this place is one too many. */
bool explain_stray_word(const struct invocation *run, size_t place, GError **err);

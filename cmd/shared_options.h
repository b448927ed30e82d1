/* The options that all commands share. */
#pragma once

#include "cmd/cli.h"

/* These set a struct filter. */
extern const struct option_spec filter_options[];
/* These set a struct invocation. */
extern const struct option_spec trace_options[], program_options[];

/* The build takes this in place of record.c where there is no perf_event_open. */
#include "cmd/cli.h"

static bool
refuse(struct invocation *run G_GNUC_UNUSED, GError **err)
{
	return fail(err, "record needs Linux; every other command reads traces here");
}

const struct command record_command = {
	.name = "record",
	.purpose = "trace a command's threads, on Linux only",
	.examples = "evtranalyze record -- make",
	.options = (const struct option_spec[]){ { 0 } },
	.run = refuse,
};

/*
 * usage: generate-text ACTIONS SEED [script]
 *        generate-text - <SCRIPT
 *
 * Writes the trace of a random script for tests/support/scripted_machine.h, or the script itself.
 * The second form turns what the fuzzer's target "machine" found into a trace.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/scripted_machine.h"
#include "tests/support/tool.h"

int
main(int argc, char **argv)
{
	g_autoptr(GString) script = g_string_new(NULL);

	tool_start(argv);
	if (tool_has("-")) {
		for (int byte; (byte = getchar()) != EOF;)
			g_string_append_c(script, (char)byte);
	} else if (argc >= 3) {
		g_autoptr(GRand) random =
			g_rand_new_with_seed((uint32_t)strtoul(argv[2], NULL, 10));

		while (script->len <
		       SCRIPT_HEAD_SIZE + SCRIPT_ACTION_SIZE * strtoul(argv[1], NULL, 10))
			g_string_append_c(script, (char)g_rand_int(random));
	} else {
		tool_die("usage: generate-text ACTIONS SEED [script], or generate-text - <SCRIPT");
	}

	g_autoptr(GString) trace =
		scripted_machine_trace((const uint8_t *)script->str, script->len);
	const GString *out = tool_has("script") ? script : trace;

	tool_write(out->str, out->len);
	return 0;
}

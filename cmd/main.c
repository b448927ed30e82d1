#include "cmd/cli.h"
#include "cmd/complete.h"
#include "cmd/fatal_signals.h"

const struct command *const commands[] = {
	&show_command,	&summary_command, &stats_command,  &why_command,    &svg_command,
	&flame_command, &report_command,  &export_command, &record_command, NULL,
};

int
main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct invocation run = { 0 };

	if (argc > 1 && strcmp(argv[1], "--complete") == 0)
		return print_completions(argv + 2);
	fatal_signals_prepare();
	if (cli_start(&run, argc, argv, &error))
		run.command->run(&run, &error);
	cli_finish(&run, &error);
	if (!error)
		return run.status;
	cli_note("%s", error->message);
	return error->domain == EVTR_ERROR ? error->code : ERROR_FAILED;
}

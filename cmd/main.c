#include <signal.h>
#include <unistd.h>

#include "cmd/cli.h"
#include "cmd/complete.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"

const struct command *const commands[] = {
	&show_command,
	&summary_command,
	&stats_command,
#if __has_include("cmd/svg.c")
	&svg_command,
#endif
#if __has_include("cmd/report.c")
	&report_command,
#endif
#if __has_include("cmd/export.c")
	&export_command,
#endif
#if __has_include("cmd/record.c")
	&record_command,
#endif
	NULL,
};

/* The handler has been reset, so the signal then ends the program as it would have. */
static void
leave_no_drafts(int signal_number)
{
	outfile_abandon_all();
	raise(signal_number);
}

/* GLib would abort. It has no other fatal error that this program can meet, and must not allocate.
 */
static void
out_of_memory(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
	      const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	static const char text[] = "evtranalyze: out of memory\n";

	outfile_abandon_all();
	file_write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(ERROR_FAILED);
}

static void
handle_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ };
	const struct sigaction cleanup = { .sa_handler = leave_no_drafts,
					   .sa_flags = (int)SA_RESETHAND };

	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
		struct sigaction inherited;

		if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			sigaction(fatal[i], &cleanup, NULL);
	}
}

int
main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct invocation run = { 0 };

	if (argc > 1 && strcmp(argv[1], "--complete") == 0)
		return print_completions(argv + 2);
	handle_signals();
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, out_of_memory, NULL);
	if (cli_start(&run, argc, argv, &error))
		run.command->run(&run, &error);
	cli_finish(&run, &error);
	if (!error)
		return run.status;
	cli_note("%s", error->message);
	return error->domain == EVTR_ERROR ? error->code : ERROR_FAILED;
}

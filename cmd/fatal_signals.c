#include "cmd/fatal_signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/outfile.h"
#include "lib/base/signal_stack.h"

/* The handler has been reset, so the signal then ends the program as it would have. */
static void
leave_no_drafts(int signal_number)
{
	outfile_abandon_all();
	raise(signal_number);
}

_Noreturn static void
out_of_memory(void)
{
	static const char text[] = "evtranalyze: out of memory\n";

	outfile_abandon_all();
	file_write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(ERROR_FAILED);
}

/* A failed allocation is the only fatal error of GLib's that this program can meet. */
static void
glib_gives_up(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
	      const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	out_of_memory();
}

/* With no memory even for that message, GLib tries to report it until the stack overflows. */
static void
crashed(int signal_number)
{
	if (errno == ENOMEM)
		out_of_memory();
	leave_no_drafts(signal_number);
}

/* Installs a handler, unless the signal is ignored, as under nohup, or a sanitizer has it. */
static void
handle(int signal_number, void (*handler)(int))
{
	const struct sigaction action = { .sa_handler = handler,
					  .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK) };
	struct sigaction inherited;

	if (sigaction(signal_number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
		sigaction(signal_number, &action, NULL);
}

void
fatal_signals_prepare(void)
{
	static const int stopping[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ
	};
	static struct signal_stack stack;

	signal_stack_enter(&stack);
	for (size_t i = 0; i < G_N_ELEMENTS(stopping); i++)
		handle(stopping[i], leave_no_drafts);
	handle(SIGSEGV, crashed);
	handle(SIGABRT, crashed);
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, glib_gives_up, NULL);
}

/* A timer draws the line, so it appears even while a reader is deep in a library or a child. */
#include "cmd/progress.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/put.h"
#include "lib/query/trace.h"

#define TICKS_PER_SECOND 4
#define ERASE_LINE "\r\033[K"

enum line_state {
	HIDDEN,
	BLANK,
	DRAWING,
	DRAWN,
};

static _Atomic enum line_state state;

static void
draw(int signal_number G_GNUC_UNUSED)
{
	static unsigned ticks_seen = TICKS_PER_SECOND - 1;
	const int saved_errno = errno;
	enum line_state before = state;
	char line[128 + 2 * PUT_NUMBER_ROOM];

	/* A job in the background must not scribble on the prompt. */
	if ((before == BLANK || before == DRAWN) && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
	    atomic_compare_exchange_strong(&state, &before, DRAWING)) {
		const uint64_t thousands = reading_progress.events / 1000;
		char *to = put_literal(line, ERASE_LINE "evtranalyze: reading, ");

		to = put_literal(put_unsigned(to, ++ticks_seen / TICKS_PER_SECOND), " s");
		if (thousands)
			to = put_literal(put_unsigned(put_literal(to, ", "), thousands),
					 " thousand events");
		file_write(STDERR_FILENO, line, (size_t)(to - line));
		state = DRAWN;
	}
	errno = saved_errno;
}

void
progress_show(void)
{
	const struct itimerval timer = { .it_interval.tv_usec = 1000000 / TICKS_PER_SECOND,
					 .it_value.tv_sec = 1 };

	if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
		return;
	state = BLANK;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = draw, .sa_flags = SA_RESTART }, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

void
progress_hide(void)
{
	enum line_state before = state;

	while (before == DRAWING || !atomic_compare_exchange_weak(&state, &before, HIDDEN))
		before = state;
	if (before != HIDDEN)
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	if (before == DRAWN)
		file_write(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
}

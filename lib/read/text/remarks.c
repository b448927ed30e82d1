#include "lib/read/text/remarks.h"

#include "lib/read/text/columns.h"
#include "lib/trace/event.h"

#define MICROSECOND_DIGITS 6
/* perf gives its off-CPU totals times from 2^64 - 2^32 ns on, so that they come last. */
#define OFF_CPU_SECONDS "18446744069."

/* Reads "CPU:1 [LOST 283 EVENTS]" or "CPU:1 [297 EVENTS DROPPED]". The count may be missing. */
static bool
read_loss(struct token line, struct remark *remark)
{
	const char *at = token_find(line, "CPU:");

	if (!at || !take_text(&at, "CPU:") || !take_cpu_number(&at, &remark->cpu) ||
	    !take_text(&at, " ["))
		return false;
	take_text(&at, "LOST ");
	if (!take_unsigned(&at, &remark->count))
		remark->count = COUNT_UNKNOWN;
	at = skip_spaces(at);
	return take_text(&at, "EVENTS");
}

/* Perfetto's traceconv prints the same made-up counts above every trace. */
static bool
read_header(struct token line, struct remark *remark)
{
	const char *at = line.at;
	uint64_t kept, written;

	if (!take_text(&at, "# entries-in-buffer/entries-written: "))
		return token_starts(line, "# tracer:") || token_starts(line, "cpus=") ||
		       token_starts(line, "# captured on");
	if (!take_text(&at, "30624/30624   #P:4") && take_unsigned(&at, &kept) &&
	    take_text(&at, "/") && take_unsigned(&at, &written) && written && written >= kept)
		remark->count = written - kept;
	return true;
}

static bool
is_preamble(struct token line)
{
	static const char *const starts[] = {
		"#", "version = ", "TRACE:", "capturing trace...", "PERF_RECORD_",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (token_starts(line, starts[i]))
			return true;
	return !line.length || (token_starts(line, "CPU ") && token_ends(line, " is empty"));
}

bool
holds_scheduler_field(struct token text)
{
	return token_find(text, "_pid=") || token_find(text, " prio=") ||
	       token_find(text, "] CPU:") || (token_find(text, " ==> ") && token_ends(text, "]"));
}

bool
holds_timestamp(struct token text)
{
	for (size_t i = 0, digits = 0; i < text.length; i++) {
		if (text.at[i] == ':' && digits >= MICROSECOND_DIGITS && digits < i &&
		    text.at[i - digits - 1] == '.')
			return true;
		digits = is_digit(text.at[i]) ? digits + 1 : 0;
	}
	return false;
}

/* Tells whether the line holds a tid and a CPU, as in "-31 [002]". */
static bool
holds_cpu_column(struct token line)
{
	for (const char *at = line.at; (at = token_find(token_between(at, token_end(line)), " ["));
	     at++)
		if (is_digit(at[2]) && is_digit(at[3]) && is_digit(at[4]) && at[5] == ']')
			return true;
	return false;
}

bool
holds_cpu_past_limit(struct token line)
{
	const char *at = token_find(line, " [");
	uint64_t cpu;

	return at && take_text(&at, " [") && take_unsigned(&at, &cpu) && *at == ']' &&
	       cpu >= MAX_CPUS;
}

struct remark
remark_read(struct token line)
{
	struct remark remark = { .count = COUNT_UNKNOWN };
	const char *at = skip_spaces(line.at);

	line = token_between(at, token_end(line));
	if (take_text(&at, "##### CPU ") && take_cpu_number(&at, &remark.cpu) &&
	    take_text(&at, " buffer started"))
		remark.kind = REMARK_START;
	else if (read_header(line, &remark))
		remark.kind = REMARK_HEADER;
	else if (line_is_comment(line.at))
		remark.kind = REMARK_NOTHING;
	else if (token_find(line, OFF_CPU_SECONDS))
		remark.kind = REMARK_UNTIMED;
	else if (holds_timestamp(line) || holds_cpu_column(line) || holds_scheduler_field(line))
		remark.kind = REMARK_BROKEN;
	else if (read_loss(line, &remark))
		remark.kind = REMARK_LOSS;
	else
		remark.kind = is_preamble(line) ? REMARK_NOTHING : REMARK_NOISE;
	return remark;
}

#include "lib/read/text/columns.h"

#include "lib/read/linux/event_binding.h"

#define NAME_WIDTH 16
#define LATENCY_NAME_WIDTH 8
/* Android puts whole package names in the first column, and trace-cmd an instance's before it. */
#define MAX_NAME_COLUMN 256
#define MAX_EVENT_NAME 128
#define MAX_FLAGS 8
#define NS_DIGITS 9
/* A name that is not in the line needs the same slack as one that is. */
#define STATIC_NAME(text)                                                                          \
	((struct token){ text "\0                                ", sizeof(text) - 1 })

/*
 * Skips the spaces before a column. Each step along a line waits for the one before, but columns
 * line up: going on from the last line's place, and only checking it, lets the steps overlap.
 */
static inline const char *
tab_to(struct columns *columns, enum tab_stop stop, const char *at)
{
	const size_t found = (size_t)(skip_spaces(at) - columns->thread.at);
	/* It is volatile, or the compiler would use `found` after all. */
	const volatile size_t *expected = &columns->stops[stop];

	if (G_UNLIKELY(found != *expected))
		columns->stops[stop] = found;
	return columns->thread.at + *expected;
}

static inline bool
take_id(const char **at, uint64_t *id)
{
	return take_unsigned(at, id) && *id <= INT32_MAX;
}

/* Reads the tgid column, which is "( 490)" or dashes. */
static inline bool
take_process(const char **at, struct columns *columns)
{
	uint64_t pid;

	*at = skip_spaces(*at + 1);
	if (take_id(at, &pid))
		columns->pid = pid ? (int32_t)pid : PID_NONE;
	while (**at == '-')
		++*at;
	return take_text(at, ")");
}

static inline bool
take_cpu(const char **at, struct columns *columns)
{
	return take_text(at, "[") && (take_cpu_number(at, &columns->cpu) || take_text(at, "-01")) &&
	       take_text(at, "]");
}

/*
 * Reads the flags. The letters for interrupts are unambiguous, so their position does not matter.
 */
static inline bool
take_flags(const char **at, struct columns *columns, size_t flag_count)
{
	const char *end = word_end(*at, ':');
	const size_t count = *end == ':' ? flag_count : (size_t)(end - *at);

	if (count > MAX_FLAGS || *at + count > end || !count)
		return false;

	const scan_block flags = block_of(*at, count);

	if (block_bits((flags == 'h') | (flags == 'H') | (flags == 'z') | (flags == 'Z')))
		columns->flags |= EVENT_IN_HARDIRQ;
	if (block_bits((flags == 's') | (flags == 'H')))
		columns->flags |= EVENT_IN_SOFTIRQ;
	*at = tab_to(columns, STOP_TIME, *at + count);
	return true;
}

/* Reads flags such as "-0x25", which trace-cmd report -l -R prints. */
static bool
take_raw_flags(const char **at, struct columns *columns)
{
	uint64_t flags;

	if (!take_text(at, "-") || !take_hex(at, &flags) || **at != ' ')
		return false;
	columns->flags = event_flags_from_common_flags((unsigned)flags);
	*at = skip_spaces(*at);
	return true;
}

/* Reads "100.000070:", "381838033260:" in cycles, or "70us+:" under the latency-format option. */
static inline bool
take_time(const char **at, struct columns *columns)
{
	static const uint32_t scales[NS_DIGITS + 1] = {
		0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1,
	};
	uint64_t whole, fraction;

	if (!take_unsigned(at, &whole))
		return false;
	if (G_LIKELY(take_text(at, "."))) {
		const char *const first = *at;

		if (!take_unsigned(at, &fraction) || *at - first > NS_DIGITS ||
		    whole >= INT64_MAX / NS_PER_SECOND)
			return false;
		columns->time = whole * NS_PER_SECOND + fraction * scales[*at - first];
	} else if (take_text(at, "us")) {
		*at += **at != '\n';
		columns->time = MIN(whole, INT64_MAX / 1000) * 1000;
	} else {
		columns->time = MIN(whole, INT64_MAX);
		columns->in_cycles = true;
	}
	return take_text(at, ":");
}

static inline bool
take_ftrace_columns(const char **at, struct columns *columns, size_t flag_count)
{
	if (!take_id(at, &columns->task) || **at != ' ')
		return false;
	*at = tab_to(columns, STOP_CPU, *at);
	if (**at == '(') {
		if (!take_process(at, columns))
			return false;
		*at = skip_spaces(*at);
	}
	if (G_UNLIKELY(**at != '[')) {
		columns->layout = LAYOUT_LATENCY;
		return take_cpu_number(at, &columns->cpu) &&
		       (**at == '-' ? take_raw_flags(at, columns)
				    : take_flags(at, columns, flag_count)) &&
		       take_time(at, columns);
	}
	columns->layout = LAYOUT_FTRACE;
	if (!take_cpu(at, columns))
		return false;
	*at = tab_to(columns, STOP_FLAGS, *at);
	return (is_digit(**at) || take_flags(at, columns, flag_count)) && take_time(at, columns);
}

/* Reads a pid or a tid. perf prints -1 for a thread that has exited. */
static inline bool
take_perf_id(const char **at, task_id *id)
{
	*id = TASK_NONE;
	return take_text(at, "-1") || take_id(at, id);
}

static inline bool
take_perf_thread(const char **at, struct columns *columns)
{
	if (!take_perf_id(at, &columns->task))
		return false;
	if (take_text(at, "/")) {
		if (columns->task != TASK_NONE && columns->task != TASK_IDLE)
			columns->pid = (int32_t)columns->task;
		if (!take_perf_id(at, &columns->task))
			return false;
	}
	return take_text(at, " ");
}

static inline bool
take_perf_columns(const char **at, struct columns *columns)
{
	columns->layout = LAYOUT_PERF;
	columns->task = TASK_NONE;
	*at = skip_spaces(*at);
	/* With -F, a line may start at its CPU. */
	if ((**at != '[' || columns->thread.length) && !take_perf_thread(at, columns))
		return false;
	*at = tab_to(columns, STOP_CPU, *at);
	if (**at == '[' && !take_cpu(at, columns))
		return false;
	*at = tab_to(columns, STOP_TIME, *at);
	if (G_UNLIKELY(g_ascii_isupper(**at))) /* -F +misc */
		*at = skip_spaces(word_end(*at, ' '));
	return take_time(at, columns) && !columns->in_cycles;
}

size_t
event_system_length(struct token event)
{
	const char *colon = memchr(event.at, ':', event.length);

	for (const char *at = colon ? colon + 1 : token_end(event); at < token_end(event); at++)
		if (!strchr("ukhpPGHSDIWebRX", *at))
			return (size_t)(colon + 1 - event.at);
	return 0;
}

struct token
event_without_modifiers(struct token event)
{
	const size_t system_length = event_system_length(event);
	size_t length = system_length;

	while (length < event.length && event.at[length] != '/' && event.at[length] != ':')
		length++;
	return (struct token){ event.at, system_length ? length : event.length };
}

static inline bool
name_event(struct columns *columns, enum naming naming, struct token event, const char *body)
{
	columns->naming = naming;
	columns->event = event;
	columns->body.at = body;
	return event.length && event.length <= MAX_EVENT_NAME;
}

/* A line may name its tracepoint again, after the name that perf was given with terms. */
static bool
name_perf_event(struct columns *columns, struct token event, const char *body)
{
	const char *end = word_end(body, ' ');

	if (G_UNLIKELY(end[-1] == ':') && token_starts(token_between(body, end), "sched_") &&
	    token_starts(event, "sched:") && event_without_modifiers(event).length < event.length)
		return name_event(columns, NAMING_PLAIN, token_between(body, end - 1),
				  skip_spaces(end));
	return name_event(columns, NAMING_PLAIN, event, body);
}

static bool
read_sample_name(struct columns *columns, const char *period, const char *at)
{
	const char *end = word_end(at, ' ');

	if (end == at || end[-1] != ':')
		return false;

	const struct token event = token_between(at, end - 1);

	if (event_system_length(event))
		return name_perf_event(columns, event, skip_spaces(end));
	return name_event(columns, NAMING_SAMPLE, event, period);
}

/* Reads the event's name when the word from `at` to `end` has no colon after it. */
static bool
read_odd_name(struct columns *columns, const char *at, const char *end)
{
	const struct token word = token_between(at, end);
	const char *rest = end;

	if (columns->layout == LAYOUT_PERF)
		return is_digit(*at) && read_sample_name(columns, at, skip_spaces(end));
	if (token_starts(word, "sys_") && take_text(&rest, "("))
		return name_event(columns, NAMING_CALL, word, rest);
	if (token_starts(word, "sys_") && take_text(&rest, " -> "))
		return name_event(columns, NAMING_RETURN, word, rest);
	if (*end == '\n' || take_text(&rest, " <-"))
		return word.length &&
		       name_event(columns, NAMING_FUNCTION, STATIC_NAME("function"), at);
	if (take_text(&at, "<stack trace>"))
		return name_event(columns, NAMING_PLAIN, STATIC_NAME("kernel_stack"), at);
	if (take_text(&at, "<user stack trace>"))
		return name_event(columns, NAMING_PLAIN, STATIC_NAME("user_stack"), at);
	return name_event(columns, NAMING_NONE, STATIC_NAME("unnamed"), at);
}

static inline bool
read_event_name(struct columns *columns, const char *at)
{
	at = tab_to(columns, STOP_EVENT, at);
	if (G_UNLIKELY(*at == '(')) /* trace-cmd report --ts-diff */
		at = skip_spaces(word_end(at, ' '));

	const char *end = word_end(at, '(');

	if (G_UNLIKELY(*at == 'P') && token_starts(token_between(at, end), "PERF_RECORD_")) {
		end = MIN(end, word_end(at, ':'));
		return name_event(columns, NAMING_RECORD, token_between(at, end), skip_spaces(end));
	}
	if (G_UNLIKELY(end == at || end[-1] != ':'))
		return read_odd_name(columns, at, end);
	if (columns->layout == LAYOUT_PERF)
		return name_perf_event(columns, token_between(at, end - 1),
				       tab_to(columns, STOP_BODY, end));
	return name_event(columns, NAMING_PLAIN, token_between(at, end - 1),
			  tab_to(columns, STOP_BODY, end));
}

static inline bool
read_after_name(struct columns *columns, struct token line, size_t length, size_t flag_count)
{
	const char *at = line.at + length;

	columns->thread = (struct token){ line.at, length };
	columns->pid = PID_NONE;
	columns->cpu = CPU_NONE;
	columns->flags = 0;
	columns->in_cycles = false;
	if (take_text(&at, "-") ? !take_ftrace_columns(&at, columns, flag_count)
				: !take_perf_columns(&at, columns))
		return false;
	if (!read_event_name(columns, at))
		return false;
	columns->body = token_between(columns->body.at, token_end(line));
	return true;
}

/* Returns the first offset from `from` on where the comm could end. It may end at 0. */
static size_t
next_name_end(struct token line, size_t from)
{
	for (; from && from < line.length; from++)
		if (line.at[from] == '-' || (line.at[from] == ' ' && line.at[from - 1] != ' '))
			break;
	return from;
}

/* This is flattened, so that the position in the line stays in a register. */
__attribute__((flatten)) bool
columns_read(struct columns *columns, struct token line, size_t flag_count)
{
	const size_t limit = MIN(line.length, MAX_NAME_COLUMN);
	/* The usual place comes first, and no name is long enough to imitate all that follows. */
	const bool usual =
		limit > NAME_WIDTH && (line.at[NAME_WIDTH] == '-' || line.at[NAME_WIDTH] == ' ');

	for (size_t length = usual ? NAME_WIDTH : 0, from = !usual; length < limit;
	     length = next_name_end(line, from), from = length + 1)
		if (read_after_name(columns, line, length, flag_count))
			return true;
	return false;
}

static bool
tab_separates(const struct columns *columns, const char *tab)
{
	const char *after = tab + 1;

	if (tab < token_end(columns->thread))
		return skip_spaces(columns->thread.at) == tab;
	if (tab <= columns->body.at)
		return true;
	if (token_is(columns->event, "tracing_mark_write") || token_is(columns->event, "print"))
		return false;
	while (g_ascii_isalnum(*after) || *after == '_')
		after++;
	return *after == '=' || tab[1] == '[' || tab[-1] == ']' || tab[-1] == '>';
}

void
columns_untab(struct token line, size_t flag_count)
{
	char *const first = memchr(line.at, '\t', line.length);
	struct columns columns = { 0 };

	if (!first)
		return;

	bool separates = !columns_read(&columns, line, flag_count) || columns.naming == NAMING_NONE;

	for (const char *at = first; at < token_end(line) && !separates; at++)
		separates = *at == '\t' && tab_separates(&columns, at);
	for (char *at = first; at < token_end(line) && separates; at++)
		if (*at == '\t')
			*at = ' ';
}

static inline size_t
name_width(const struct columns *columns)
{
	return columns->layout == LAYOUT_LATENCY ? LATENCY_NAME_WIDTH : NAME_WIDTH;
}

bool
columns_are_indented(const struct columns *columns)
{
	return columns->thread.length > name_width(columns);
}

struct token
columns_thread_name(const struct columns *columns)
{
	const char *at = columns->thread.at, *end = token_end(columns->thread);

	if (G_UNLIKELY(columns_are_indented(columns))) {
		const char *colon = token_find(token_between(at, end - name_width(columns)), ": ");

		at = colon ? colon + 1 : at;
	}
	at = MIN(skip_spaces(at), end);
	while (columns->layout == LAYOUT_PERF && end > at && end[-1] == ' ')
		end--;
	/* perf calls a thread ":1234" when it has no name. */
	if (G_UNLIKELY(*at == ':') && columns->layout == LAYOUT_PERF && is_digit(end[-1]))
		end = at;
	return token_between(at, end);
}

#include "lib/read/text/dialect.h"

#include "lib/base/idmap.h"
#include "lib/read/text/columns.h"
#include "lib/read/text/forms.h"
#include "lib/read/text/remarks.h"

#define ENOUGH_EVENTS 2000
/* Even a very short trace may follow this many lines of a title, a prompt and a command. */
#define ALLOWED_NOISE 5
#define FLAGS_BEFORE_5_15 4
#define FLAGS_SINCE_5_15 5
#define MAX_HEADER_VALUE 256
/* Any bit from here up marks a preemption, which shows what the other bits mean. */
#define LOWEST_PREEMPTED 0x100

struct survey {
	struct dialect *dialect;
	struct form *switch_forms;
	size_t switch_form_count;
	uint64_t timed_events, cycle_events, states_seen;
	struct idmap on_cpu_by_task; /* whether each thread is on a CPU */
	bool idle_left, left_twice;
	/* These look for reordered lines: time goes back, or a thread's lines are together. */
	struct columns previous;
	uint64_t steps_back, switches, stays_after_switch;
	bool after_switch;
	/* Some state is a number, which can be read only once the layout is known. */
	bool state_in_doubt;
	bool by_perf, by_trace_cmd, by_atrace, escaped;
};

static void
learn_text(const char **text, struct token line, const char *label)
{
	if (!*text && token_starts(line, label))
		*text = text_intern_printf("%.*s",
					   (int)MIN(line.length - strlen(label), MAX_HEADER_VALUE),
					   line.at + strlen(label));
}

static bool
learn_cpus(struct dialect *dialect, struct token line, const char *label)
{
	const char *at = token_find(line, label);
	uint64_t count;

	if (!at || !take_text(&at, label) || !take_unsigned(&at, &count) || count > MAX_CPUS)
		return false;
	dialect->cpus = (uint32_t)count;
	return true;
}

static void
learn_header(struct survey *survey, struct token line)
{
	struct dialect *dialect = survey->dialect;
	const struct remark remark = remark_read(line);

	learn_text(&dialect->tracer, line, "# tracer: ");
	learn_text(&dialect->host, line, "# hostname : ");
	learn_text(&dialect->kernel, line, "# os release : ");
	learn_text(&dialect->machine, line, "# arch : ");
	if (remark.kind == REMARK_HEADER)
		dialect->never_overwritten = !remark.count;
	learn_cpus(dialect, line, "#P:");
	survey->by_perf |= learn_cpus(dialect, line, "# nrcpus avail : ");
	survey->by_trace_cmd |= token_starts(line, "cpus=") && learn_cpus(dialect, line, "cpus=");
	survey->by_atrace |= token_is(line, "TRACE:");
	dialect->has_header = dialect->tracer || survey->by_perf || survey->by_trace_cmd;
}

/*
 * Follows prev and next. If only some threads were recorded, most of their switch-ins are missing.
 */
static void
learn_chain(struct survey *survey, task_id prev, task_id next)
{
	static char on_cpu, off_cpu;

	survey->idle_left |= prev == TASK_IDLE;
	survey->left_twice |= idmap_get(&survey->on_cpu_by_task, prev) == &off_cpu;
	idmap_set(&survey->on_cpu_by_task, prev, &off_cpu);
	idmap_set(&survey->on_cpu_by_task, next, &on_cpu);
}

static void
learn_switch(struct survey *survey, struct token text)
{
	struct body body;

	survey->dialect->has_switch_tracepoint = true;
	if (!body_match(&body, text, survey->switch_forms, survey->switch_form_count)) {
		/* Only the `fields` option of Linux 6.4 and later prints a state in hex. */
		if (token_find(text, "prev_state=0x"))
			survey->states_seen |= LOWEST_PREEMPTED;
		return;
	}

	const int *fields = body.form->binding.fields;

	learn_chain(survey, body.values[fields[ROLE_TASK]].number,
		    body.values[fields[ROLE_OTHER]].number);
	if (fields[ROLE_STATE] == NO_FIELD)
		return;

	const struct value state = value_as_number(body.values[fields[ROLE_STATE]]);

	if (state.sort == VALUE_DECIMAL || state.sort == VALUE_HEX) {
		survey->states_seen |= state_clue(state.number);
		survey->state_in_doubt = true;
	} else if (!token_starts(text, "prev_comm=")) {
		/* An old kernel's W, which is its K, never stands alone. */
		survey->dialect->mislettered |= token_is(state.text, "W");
	}
}

static void
learn_order(struct survey *survey, const struct columns *columns, bool is_switch)
{
	const struct columns *previous = &survey->previous;
	const bool same_cpu = survey->dialect->events && columns->cpu == previous->cpu;

	survey->steps_back += columns->time < previous->time;
	survey->stays_after_switch +=
		is_switch && survey->after_switch && same_cpu && columns->task == previous->task;
	survey->switches += is_switch;
	survey->after_switch =
		is_switch || (survey->after_switch && columns->task == previous->task);
	survey->previous = *columns;
}

static void
learn_event(struct survey *survey, const struct columns *columns)
{
	struct dialect *dialect = survey->dialect;
	const struct token event = event_without_modifiers(columns->event);
	const bool is_switch =
		token_is(event, "sched_switch") || token_is(event, "sched:sched_switch");

	learn_order(survey, columns, is_switch);
	dialect->events++;
	survey->timed_events += columns->time != 0;
	survey->cycle_events += columns->in_cycles;
	survey->by_perf |= columns->layout == LAYOUT_PERF;
	dialect->has_instances |= survey->by_trace_cmd && columns_are_indented(columns);
	if (columns->naming == NAMING_RECORD) {
		dialect->own_threads_only |= token_is(columns->event, "PERF_RECORD_SWITCH");
		dialect->marks_preemption |= token_starts(columns->body, "OUT preempt");
	} else if (is_switch) {
		learn_switch(survey, columns->body);
	} else if (token_starts(event, "sched_wak")) {
		dialect->by_nuttx |= token_find(columns->body, " target_cpu=") &&
				     !token_find(columns->body, "prio=");
	}
}

static bool
read_columns(struct dialect *dialect, struct columns *columns, struct token line)
{
	if (columns_read(columns, line, dialect->flag_count))
		return true;
	if (!columns_read(columns, line, FLAGS_SINCE_5_15))
		return false;
	dialect->flag_count = FLAGS_SINCE_5_15;
	return true;
}

/* Without a CPU, little but the name of its event tells perf's line from a log's. */
static bool
is_convincing(const struct columns *columns)
{
	if (columns->naming == NAMING_NONE)
		return columns->layout == LAYOUT_FTRACE;
	return columns->cpu != CPU_NONE || columns->naming != NAMING_PLAIN ||
	       event_system_length(columns->event);
}

static void
learn_line(struct survey *survey, struct token line)
{
	struct dialect *dialect = survey->dialect;
	struct columns columns = { 0 };

	if (line_is_frame(line.at)) {
		dialect->has_call_chains |= survey->by_perf;
		return;
	}
	columns_untab(line, dialect->flag_count);
	if (!line_is_comment(line.at) && read_columns(dialect, &columns, line) &&
	    is_convincing(&columns)) {
		learn_event(survey, &columns);
	} else if (remark_read(line).kind >= REMARK_NOISE) {
		dialect->noise++;
	} else if (!dialect->events) {
		learn_header(survey, token_between(skip_spaces(line.at), token_end(line)));
	}
}

static bool
knows_enough(const struct survey *survey)
{
	return survey->timed_events >= ENOUGH_EVENTS &&
	       (!survey->state_in_doubt || survey->dialect->kernel ||
		survey->states_seen >= LOWEST_PREEMPTED);
}

static const char *
name_of(const struct survey *survey, const struct chunker *chunker)
{
	if (chunker->is_page)
		return "systrace HTML";
	if (source_is_json(chunker->source))
		return "Chrome JSON";
	if (survey->dialect->by_nuttx)
		return "NuttX";
	if (survey->escaped)
		return "systrace";
	if (source_is_packed(chunker->source))
		return "atrace -z";
	if (survey->by_perf)
		return "perf script";
	if (survey->by_trace_cmd)
		return "trace-cmd report";
	return survey->by_atrace ? "atrace" : "ftrace";
}

void
dialect_learn(struct dialect *dialect, struct chunker *chunker)
{
	g_autofree char *buffer = g_malloc0(CHUNK_ROOM);
	struct survey survey = { .dialect = dialect };
	struct chunk chunk;
	const char *system;

	*dialect = (struct dialect){ .flag_count = FLAGS_BEFORE_5_15 };
	survey.switch_forms = forms_compile("sched_switch", &survey.switch_form_count, &system);
	do {
		chunk = chunker_next(chunker, buffer);
		chunk_prepare(&chunk);
		while (chunk.at < chunk.end && !knows_enough(&survey))
			learn_line(&survey, chunk_take_line(&chunk));
		survey.escaped |= chunk.escaped;
	} while (!chunk.last && !knows_enough(&survey));
	g_free(survey.switch_forms);
	idmap_clear(&survey.on_cpu_by_task, NULL);
	dialect->sees_every_thread =
		!dialect->own_threads_only && (survey.idle_left || !survey.left_twice);
	dialect->shuffled = (survey.steps_back > 1 && survey.steps_back * 3 > dialect->events) ||
			    (survey.steps_back && survey.stays_after_switch * 3 > survey.switches);
	dialect->name = name_of(&survey, chunker);
	dialect->in_cycles = survey.cycle_events * 2 > dialect->events;
	state_layout_init(&dialect->states, (struct state_evidence){ .kernel = dialect->kernel,
								     .seen = survey.states_seen });
	chunker_rewind(chunker);
}

bool
dialect_is_trace(const struct dialect *dialect)
{
	if (!dialect->events)
		return dialect->has_header && dialect->noise <= 1;
	return dialect->noise <= dialect->events + ALLOWED_NOISE;
}

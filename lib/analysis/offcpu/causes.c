/* Why threads were off the CPU. */
#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/classify.h"
#include "lib/base/error.h"

#define KINDS_WITH_STACKS (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_STACK))

static const struct column columns[] = {
	{ "cause", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
	{ "share_percent", "share", COLUMN_PERCENT, 0 },
};

static const char *const bare_causes[LIVE_STATES] = {
	[STATE_RUNNABLE] = "waiting for a CPU",
	[STATE_SLEEPING] = "sleeping",
	[STATE_BLOCKED] = "blocked",
	[STATE_STOPPED] = "stopped",
	[STATE_OFF] = "off",
};

struct stack {
	ticks left; /* when its thread left with it, plus 1 */
	struct rule_match rule_match;
};

struct causes {
	struct agg_map agg_map;
	struct classifier classifier;
	GArray *stacks; /* each thread's latest */
	name_id bare[LIVE_STATES];
	const struct query *query;
	enum grouping by;
	bool gated;
	ticks max_sleep;
};

static void
start(void *self)
{
	struct causes *causes = self;

	agg_map_clear(&causes->agg_map);
	g_array_set_size(causes->stacks, 0);
}

/* ftrace's stack is an event of its own, just after the switch, and still in the thread that left.
 */
static void
hear_event(void *self, const struct event *event, const struct thread *task,
	   const struct thread *other G_GNUC_UNUSED)
{
	struct causes *causes = self;

	if (!task || !event->type || !event->type->ops->stack || !thread_is_asleep(task))
		return;
	if (task->index >= causes->stacks->len)
		g_array_set_size(causes->stacks, task->index + 1);

	struct stack *stack = &g_array_index(causes->stacks, struct stack, task->index);

	if (stack->left != thread_since(task) + 1 ||
	    (!stack->rule_match.rule && !stack->rule_match.syscall))
		*stack = (struct stack){ thread_since(task) + 1,
					 classifier_stack(&causes->classifier, event) };
}

static name_id
cause_of(struct causes *causes, const struct span *span)
{
	if (span->state == STATE_RUNNABLE || span->state == STATE_STOPPED)
		return causes->bare[span->state];

	const size_t index = span->thread->index;
	const struct stack *stack = index < causes->stacks->len
					    ? &g_array_index(causes->stacks, struct stack, index)
					    : NULL;
	const struct syscall *call = &span->thread->syscall;
	const bool has_stack = stack && stack->left == span->whole.begin + 1;
	const name_id cause =
		has_stack ? classifier_cause(&causes->classifier, stack->rule_match, call)
			  : classifier_call(&causes->classifier, call);
	const name_id bare = causes->bare[span->state];

	return cause ? cause : bare;
}

static void
hear_span(void *self, const struct span *span)
{
	struct causes *causes = self;
	const bool voluntary = span->state == STATE_SLEEPING || span->state == STATE_OFF;
	/* A state dump lists every thread on the machine, most of which never stir. */
	const bool bystander = span->open && span->cpu == CPU_NONE && span->state == STATE_OFF;

	if (bystander || (range_length(span->whole) > causes->max_sleep && voluntary) ||
	    (!range_length(span->whole) && span->state != STATE_RUNNABLE))
		return;
	agg_entry_add(agg_map_agg_entry(&causes->agg_map,
					subject_of(causes->by, span->thread, span->cpu),
					cause_of(causes, span)),
		      span->whole, span->seen,
		      (causes->gated ? span_is_selected : span_ends_here)(span, causes->query));
}

/* Each share is of its own group's time off the CPU. */
static void
put_row(struct table *table, const struct sums *sums, const struct agg_entry *agg_entry)
{
	groups_put(sums->groups, agg_entry->subject, table);
	table_put_name(table, name_text(agg_entry->key));
	agg_entry_put(agg_entry, table);
	table_put_percent(table, agg_entry->total, sums->group_totals[agg_entry->subject]);
}

static void
note_evidence(struct table *table, const struct causes *causes)
{
	const bool has_syscalls = trace_caps(query_sched(causes->query))->kinds & KINDS_SYSCALL;

	if (causes->classifier.saw_stack && !causes->classifier.saw_symbol)
		table_note(table, "The stacks have no symbols; give that boot's /proc/kallsyms "
				  "with --kallsyms FILE.");
	else if (!causes->classifier.saw_stack && !has_syscalls &&
		 !trace_info(query_trace(causes->query))->ids_are_addresses)
		table_note(table, "To see why threads slept, record stacks (trace-cmd record -e "
				  "sched_switch -R "
				  "stacktrace, perf sched record -g) or raw_syscalls.");
	note_unnamed_syscalls(table, causes->query, &causes->classifier.syscalls);
	note_waits(table, causes->query);
	note_gaps(table, causes->query);
}

static struct table *
tabulate(struct causes *causes, const struct view_request *view, GError **err)
{
	g_autoptr(Sums) sums =
		sums_new(&causes->agg_map, causes->query, causes->by, NULL, NULL, err);

	if (!sums)
		return NULL;

	g_autoptr(Table) table = groups_table(sums->groups, columns, G_N_ELEMENTS(columns));

	table->sort = "total";
	for (struct agg_entry agg_entry; sums_next(sums, &agg_entry);) {
		put_row(table, sums, &agg_entry);
		if (!view_limit_rows(table, view, query_path(causes->query), err))
			return NULL;
	}
	note_evidence(table, causes);
	return sums_check(sums, err) ? g_steal_pointer(&table) : NULL;
}

static struct table *
answer(struct query *query, const struct analysis_options *options, GError **err)
{
	g_autoptr(Rules) shipped = options->rules ? NULL : rules_new();
	g_autoptr(GArray) stacks = g_array_new(FALSE, TRUE, sizeof(struct stack));
	struct causes causes = {
		.classifier = { .rules = options->rules ? options->rules : shipped,
				.symbols = options->symbols,
				.trace = query_trace(query) },
		.stacks = stacks,
		.query = query,
		.by = options->by,
		.gated = options->gated,
		.max_sleep = options->max_sleep_ns
				     ? ticks_from_ns(options->max_sleep_ns, query_hz(query))
				     : TICKS_MAX,
	};
	/* DragonFly records none. */
	const kind_set with_stacks =
		trace_info(query_trace(query))->ids_are_addresses ? 0 : KINDS_WITH_STACKS;
	const struct observer observer = {
		.self = &causes,
		.start = start,
		.span = hear_span,
		.event = hear_event,
		.states = ~(STATE(STATE_UNKNOWN) | STATE(STATE_RUNNING) | STATE(STATE_DEAD)),
		.kinds = with_stacks,
		.payloads = with_stacks,
		.replay = true,
		.syscalls = true,
	};
	struct table *table = NULL;

	for (size_t state = 0; state < LIVE_STATES; state++)
		causes.bare[state] = name_for(bare_causes[state]);
	if (options->max_sleep_ns && !query_hz(query))
		error_set(err, ERROR_USAGE, "--max-sleep: %s counts cycles; give --hz too",
			  query_path(query));
	else if (syscall_names_init(&causes.classifier.syscalls, query, options->machine, err) &&
		 query_run(query, &observer, err) && query_need_switches(query, err))
		table = tabulate(&causes, options->view, err);
	agg_map_clear(&causes.agg_map);
	classifier_clear(&causes.classifier);
	return table;
}

const struct analysis causes_analysis = {
	.name = "causes",
	.purpose = "why threads were off the CPU",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.payloads = KINDS_WITH_STACKS,
	.measures = MEASURES_THREADS,
	.answer = answer,
};

/* Why threads were off the CPU. */
#include "lib/analysis/offcpu/causes.h"

#include "lib/analysis/aggregate/sums.h"
#include "lib/analysis/caveats.h"
#include "lib/analysis/offcpu/classify.h"
#include "lib/analysis/offcpu/own_function.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/symbols/symbolizer.h"

static const struct column columns[] = {
	{ "cause", NULL, COLUMN_TEXT, COLUMN_JOINS },
	AGG_ENTRY_COLUMNS,
	{ "share_percent", "share", COLUMN_PERCENT, 0 },
};

const char *const bare_causes[LIVE_STATES] = {
	[STATE_RUNNABLE] = "waiting for a CPU",
	[STATE_SLEEPING] = "sleeping",
	[STATE_BLOCKED] = "blocked",
	[STATE_STOPPED] = "stopped",
	[STATE_OFF] = "off",
};

/* Only the end of a request to a disk wakes a thread from these. */
static const char *const disk_interrupts[] = {
	"BLOCK", "nvme*q*", "virtio*-req.*", "ahci*", "ufshcd*", "mmc?", NULL,
};

struct causes {
	struct analysis_run run;
	struct classifier classifier;
	struct rules *shipped; /* unless the user gave rules */
	name_id bare[LIVE_STATES], disk_io;
	ticks max_sleep;
};

static inline name_id
cause_of(struct causes *causes, const struct span *span)
{
	if (span->type == STATE_RUNNABLE || span->type == STATE_STOPPED)
		return causes->bare[span->type];

	struct classifier *classifier = &causes->classifier;
	const struct syscall *call = &span->detail->syscall;
	const stack_id stack =
		causes->run.observer.needs & NEEDS_STACKS ? span->detail->of.stack : 0;
	const name_id cause =
		stack ? classifier_cause(classifier, classifier_stack(classifier, stack), call)
		      : classifier_call(classifier, call);

	return cause ? cause : causes->bare[span->type];
}

name_id
causes_name(struct analysis_run *run, const struct span *span)
{
	return cause_of((struct causes *)run, span);
}

name_id
causes_after_interrupt(const struct analysis_run *run, name_id cause, enum thread_state state,
		       struct interrupt interrupt)
{
	const struct causes *causes = (const struct causes *)run;

	if (state != STATE_BLOCKED || cause != causes->bare[state] || !interrupt.name)
		return cause;
	return text_matches_any(disk_interrupts, name_text(interrupt.name)) ? causes->disk_io
									    : cause;
}

const char *
causes_function(struct analysis_run *causes, stack_id stack)
{
	return own_function(causes->query, stack);
}

static inline bool
includes(const struct causes *causes, const struct span *span)
{
	const bool voluntary = span->type == STATE_SLEEPING || span->type == STATE_OFF;
	/* A state dump lists every thread on the machine, most of which never run. */
	const bool bystander =
		span->flags & SPAN_OPEN && span->cpu == CPU_NONE && span->type == STATE_OFF;

	return !bystander && !(range_length(span->whole) > causes->max_sleep && voluntary) &&
	       (range_length(span->whole) || span->type == STATE_RUNNABLE);
}

bool
causes_include(const struct analysis_run *run, const struct span *span)
{
	return includes((const struct causes *)run, span);
}

static void
on_span(void *self, const struct span *span)
{
	struct causes *causes = self;

	if (!includes(causes, span))
		return;
	agg_entry_add(analysis_entry(&causes->run, span->thread, span->cpu, cause_of(causes, span)),
		      span->whole, span->seen,
		      causes->run.options.has_limits ? span->in_selection : span->ends_here);
}

/* A stack outside the selection may be the only one with symbols. */
static bool
lacks_kernel_symbols(const struct query *query)
{
	const struct stacks *stacks = sched_stacks(query->sched);
	bool has_kernel_frames = false;

	for (uint32_t number = 1; number <= stacks->frames.count; number++) {
		const struct frame *frame = stacks_frame(stacks, number);

		if (frame->module != MODULE_KERNEL)
			continue;
		if (symbolizer_function(query->info->symbolizer, frame))
			return false;
		has_kernel_frames = true;
	}
	return has_kernel_frames;
}

void
note_user_frames(struct table *table, const struct query *query)
{
	g_autofree char *missing = symbolizer_missing_text(query->info->symbolizer);

	if (missing)
		table_note(table, "%s", missing);
	if (sched_stacks(query->sched)->overflowed)
		table_note(table, "There are too many distinct stacks, so later ones have lost "
				  "their user frames.");
}

void
causes_add_notes(struct analysis_run *run, struct table *table)
{
	struct causes *causes = (struct causes *)run;
	const struct query *query = causes->run.query;
	const stack_id stacks = stacks_count(sched_stacks(query->sched));

	if (lacks_kernel_symbols(query))
		table_note(table, "The stacks have no symbols; give that boot's /proc/kallsyms "
				  "with --kallsyms FILE.");
	else if (!stacks && !(query->caps->kinds & KINDS_SYSCALL) && !query->info->lacks_stacks)
		table_note(table,
			   "To see why threads slept, record stacks (trace-cmd record -e "
			   "sched_switch -R stacktrace, perf sched record -g) or raw_syscalls.");
	note_user_frames(table, query);
	note_unnamed_syscalls(table, query, &causes->run.syscalls);
	note_waits(table, query);
	note_gaps(table, query);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	g_autoptr(Sums) sums = NULL;

	if (!query_need_switches(run->query, err) || !(sums = sums_new(run, NULL, err)))
		return NULL;

	g_autoptr(Table) table = groups_table(sums->groups, columns, G_N_ELEMENTS(columns));

	table->sort = "total";
	for (struct agg_entry entry; sums_next(sums, &entry);) {
		groups_put(sums->groups, entry.subject, table);
		table_put_name(table, name_text(entry.key));
		agg_entry_put(&entry, table);
		table_put_percent(table, entry.total, sums->group_totals[entry.subject]);
		if (!view_limit_rows(table, run->options.view, run->query->path, err))
			return NULL;
	}
	causes_add_notes(run, table);
	return sums_check(sums, err) ? g_steal_pointer(&table) : NULL;
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct causes *causes = (struct causes *)run;
	const struct analysis_options *options = &run->options;
	const uint64_t hz = run->query->hz;

	causes->shipped = options->rules ? NULL : rules_new();
	causes->classifier.rules = options->rules ? options->rules : causes->shipped;
	causes->classifier.query = run->query;
	causes->classifier.syscalls = &run->syscalls;
	causes->max_sleep =
		options->max_sleep_ns ? ticks_from_ns(options->max_sleep_ns, hz) : TICKS_MAX;
	for (size_t state = 0; state < LIVE_STATES; state++)
		causes->bare[state] = name_for(bare_causes[state]);
	causes->disk_io = name_for("disk I/O");
	if (run->query->info->lacks_stacks)
		run->observer.payloads = 0;
	else
		run->observer.needs |= NEEDS_STACKS;
	return !options->max_sleep_ns || hz ||
	       misuse(err, "--max-sleep: %s counts cycles; give --hz too", run->query->path);
}

static void
clear(struct analysis_run *run)
{
	struct causes *causes = (struct causes *)run;

	classifier_clear(&causes->classifier);
	g_clear_pointer(&causes->shipped, rules_free);
}

const struct analysis causes_analysis = {
	.name = "causes",
	.purpose = "why threads were off the CPU",
	.groupings = GROUPINGS_ALL,
	.usual_grouping = BY_SYSTEM,
	.measures = MEASURES_THREADS,
	.names_syscalls = true,
	.cut = { "a sleep or a wait", "sleeps" },
	.size = sizeof(struct causes),
	.begin = begin,
	.observer = { .types = TYPES_OFF_CPU,
		      .payloads = KINDS_WITH_STACKS,
		      .needs = NEEDS_SYSCALLS,
		      .on_span = on_span },
	.finish = finish,
	.clear = clear,
};

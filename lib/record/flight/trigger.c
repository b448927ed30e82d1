#include "lib/record/flight/trigger.h"

#include "lib/analysis/sections/pairing.h"
#include "lib/analysis/threads/housekeeping.h"
#include "lib/base/error.h"

const char *const trigger_names[TRIGGER_KINDS] = { "wait", "off", "blocked", "span" };

struct judging {
	const struct trigger_judge *judge;
	const struct query *query;
	struct pairing *pairing;
	GArray *off_cpu;	/* by index, the struct range of a thread's latest time off a CPU */
	struct idmap still_off; /* the judge's `off_cpu`, for the next segment */
	struct firing first;
	char *span_name; /* of `first`; most are never interned */
};

bool
triggers_add(struct triggers *triggers, const char *text, GError **err)
{
	g_auto(GStrv) sides = g_strsplit(text, ">", 2);
	const bool has_sides = sides[0] && sides[1];
	enum trigger_kind kind = 0;
	ticks over = 0;

	while (has_sides && kind < TRIGGER_KINDS &&
	       strcmp(g_strstrip(sides[0]), trigger_names[kind]) != 0)
		kind++;
	if (!has_sides || kind == TRIGGER_KINDS || !duration_parse(g_strstrip(sides[1]), &over) ||
	    !over)
		return misuse(err,
			      "--trigger takes wait, off, blocked or span over a duration, in "
			      "quotes, as in 'wait>20ms'; not \"%s\"",
			      text);
	triggers->over[kind] = triggers->over[kind] ? MIN(triggers->over[kind], over) : over;
	return true;
}

bool
triggers_any(const struct triggers *triggers)
{
	ticks any = 0;

	for (enum trigger_kind kind = 0; kind < TRIGGER_KINDS; kind++)
		any |= triggers->over[kind];
	return any;
}

bool
triggers_do_without_tracepoints(const struct triggers *triggers, GError **err)
{
	const enum trigger_kind kind =
		triggers->over[TRIGGER_SPAN] ? TRIGGER_SPAN : TRIGGER_BLOCKED;

	return !triggers->over[kind] || fail(err,
					     "--trigger %s could never fire: it needs tracepoints, "
					     "which only root gets, and "
					     "not with --no-wakeups; try 'off>TIME' with --thread",
					     trigger_names[kind]);
}

/* Unless it is asked for, the kernel's own work is not worth the capture. */
static bool
is_watched(const struct triggers *triggers, const struct thread *thread)
{
	return triggers->threads.threads ? filter_picks(&triggers->threads, thread->id,
							name_text(thread->name), thread->pid)
					 : !is_housekeeping(thread);
}

/* Returns true if this is now the first to fire. */
static bool
consider(struct judging *judging, enum trigger_kind kind, const struct thread *thread,
	 struct range range, bool is_open)
{
	const struct trigger_judge *judge = judging->judge;
	const ticks over = judge->triggers->over[kind], length = range_length(range);
	const struct range first = judging->first.range;

	if (!over || length <= over || (is_open && length < judge->least_open) ||
	    range.begin + over < judge->ignored_until ||
	    (range_length(first) &&
	     (first.end < range.end || (first.end == range.end && first.begin <= range.begin))) ||
	    !is_watched(judge->triggers, thread))
		return false;
	judging->first = (struct firing){ kind, range, is_open, thread->id, thread->name, 0 };
	return true;
}

/* A time off the CPU is a sleep and the wait after it, which may lie in two segments. */
static void
take_off_cpu(struct judging *judging, const struct span *span)
{
	const struct thread *thread = span->thread;
	const bool is_open = span->flags & SPAN_OPEN;

	g_array_set_size(judging->off_cpu, MAX(judging->off_cpu->len, thread->index + 1));

	struct range *off = &g_array_index(judging->off_cpu, struct range, thread->index);
	const struct range *before =
		off->end ? off : idmap_get(&judging->judge->off_cpu, thread->id);

	*off = (struct range){ before && before->end == span->whole.begin ? before->begin
									  : span->whole.begin,
			       span->whole.end };
	if (is_open && off->begin < span->whole.begin)
		*(struct range *)idmap_ensure(&judging->still_off, thread->id, sizeof(*off)) =
			(struct range){ off->begin, span->whole.begin };
	if (is_open || span->raw->ends_with != SWITCH_NONE)
		consider(judging, TRIGGER_OFF, thread, *off, is_open);
}

static void
on_span(void *self, const struct span *span)
{
	struct judging *judging = self;

	if (span->type == STATE_RUNNABLE || span->type == STATE_BLOCKED)
		consider(judging, span->type == STATE_RUNNABLE ? TRIGGER_WAIT : TRIGGER_BLOCKED,
			 span->thread, span->whole, span->flags & SPAN_OPEN);
	if (judging->judge->triggers->over[TRIGGER_OFF])
		take_off_cpu(judging, span);
}

static void
on_section(void *self, const struct marked_section *section)
{
	struct judging *judging = self;

	if (section->ending == SECTION_CUT ||
	    !consider(judging, TRIGGER_SPAN, section->ender, section->range,
		      section->ending != SECTION_WHOLE))
		return;
	g_free(judging->span_name);
	judging->span_name = g_strdup(section->name);
}

static void
on_event(void *self, const struct observed_event *observed)
{
	pairing_take(((struct judging *)self)->pairing, observed->event, observed->task);
}

static void
start(void *self)
{
	struct judging *judging = self;

	g_clear_pointer(&judging->pairing, pairing_free);
	judging->pairing =
		pairing_new(judging->query, (struct section_globs){ 0 }, on_section, self);
	g_array_set_size(judging->off_cpu, 0);
	idmap_clear(&judging->still_off, g_free);
	judging->first = (struct firing){ 0 };
}

bool
trigger_judge_run(struct trigger_judge *judge, struct query *segment, struct firing *first,
		  GError **err)
{
	const kind_set markers = judge->triggers->over[TRIGGER_SPAN] ? KIND(EVENT_MARK) : 0;
	g_autoptr(GArray) off_cpu = g_array_new(FALSE, TRUE, sizeof(struct range));
	struct judging judging = { judge, segment, .off_cpu = off_cpu };
	const struct observer observer = { &judging,
					   TYPES_OFF_CPU,
					   markers,
					   markers,
					   .scope = ANY_PLACE | ANY_EVENT,
					   .needs = NEEDS_SYSCALLS,
					   .start = start,
					   .on_span = on_span,
					   .on_event = on_event };
	const bool ran = query_run(segment, &observer, 1, err);

	if (ran)
		pairing_finish(judging.pairing);
	g_clear_pointer(&judging.pairing, pairing_free);
	trigger_judge_clear(judge);
	judge->off_cpu = judging.still_off;
	*first = judging.first;
	first->span_name = first->kind == TRIGGER_SPAN ? name_for(judging.span_name) : 0;
	g_free(judging.span_name);
	return ran;
}

void
trigger_judge_clear(struct trigger_judge *judge)
{
	idmap_clear(&judge->off_cpu, g_free);
}

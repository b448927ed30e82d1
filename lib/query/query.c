/* Opening a query, and what it knows after a pass. */
#include "lib/query/pass.h"

#include "lib/base/error.h"
#include "lib/base/put.h"

static bool
set_clock(struct query *query, GError **err)
{
	const uint64_t recorded = query->info->hz, given = query->filter->hz;

	if (given && recorded == NS_PER_SECOND && given != recorded && !query->info->hz_is_estimate)
		return misuse(
			err, "--hz is for a trace that counts cycles; this one counts nanoseconds");
	query->hz = given ? given : recorded;
	if (!query->hz && interval_needs_frequency(&query->interval))
		return misuse(
			err,
			"-i %s: the trace counts cycles and does not say how fast; give --hz, or "
			"cycles as in -i cA:B",
			query->filter->interval_text);
	return true;
}

struct query *
query_open(const char *path, const struct filter *filter, kind_set payloads, GError **err)
{
	g_autoptr(Query) query = g_new0(struct query, 1);

	query->path = g_strdup(strcmp(path, "-") == 0 ? "standard input" : path);
	query->name = g_path_get_basename(query->path);
	query->filter = filter;
	query->interval = filter->interval;
	query->caps = sched_caps(query->sched = sched_new());
	for (size_t i = 0; filter->idle && i < filter->idle->len; i++)
		sched_declare_idle(query->sched, g_array_index(filter->idle, task_id, i));
	query->trace = trace_open(path, payloads, err);
	query->info = query->trace ? trace_info(query->trace) : NULL;
	if (query->trace && set_clock(query, err))
		return g_steal_pointer(&query);
	g_prefix_error(err, "%s: ", query->path);
	return NULL;
}

void
query_retire(struct query *query)
{
	trace_retire(query->trace);
	totals_clear(&query->totals);
	g_clear_pointer(&query->log, span_log_free);
	sched_free(query->sched);
	query->caps = sched_caps(query->sched = sched_new());
}

void
query_close(struct query *query)
{
	totals_clear(&query->totals);
	if (!query->borrows_log)
		g_clear_pointer(&query->log, span_log_free);
	if (!query->is_zoomed) {
		g_clear_pointer(&query->trace, trace_close);
		sched_free(query->sched);
		g_free(query->threads_picked);
		g_free(query->entities_picked);
		g_free(query->members_picked);
		g_free(query->name);
		g_free(query->path);
	}
	g_free(query);
}

bool
query_selects_cpu(const struct query *query, uint16_t cpu)
{
	return !query->filter->cpus || (cpu != CPU_NONE && query->filter->cpus[cpu]);
}

bool
query_selects_thread(const struct query *query, const struct thread *thread)
{
	return selects_thread(&query->selection, thread ? thread->index : NO_THREAD);
}

bool
query_selects_thread_at(const struct query *query, const struct thread *thread, ticks time)
{
	return selects_thread_at(&query->selection, thread ? thread->index : NO_THREAD, time);
}

const struct thread_totals *
query_thread_totals(const struct query *query, const struct thread *thread)
{
	static const struct thread_totals none;

	/* A zoomed query's pass may have met more threads. */
	return thread->index + 1 < query->totals.capacity
		       ? &query->totals.threads[thread->index + 1]
		       : &none;
}

bool
query_lists_thread(const struct query *query, const struct thread *thread)
{
	return !thread->idle && query_selects_thread(query, thread) &&
	       thread_was_active(query_thread_totals(query, thread));
}

ticks
query_suspended(const struct query *query)
{
	const struct gaps *suspends = sched_suspends(query->sched);
	ticks suspended = 0;

	for (size_t i = 0; i < suspends->count; i++)
		suspended += range_length(range_clip(suspends->ranges[i], query->selection.window));
	return suspended;
}

bool
query_check(const struct query *query, GError **err)
{
	if (trace_check(query->trace, err))
		return true;
	g_prefix_error(err, "%s: ", query->path);
	return false;
}

struct range
query_held_bounds(const struct query *query)
{
	return range_clip(query->bounds, sched_coverage(query->sched)->window);
}

struct range
query_extent(const struct query *query)
{
	return (struct range){ query->extent.first, query->extent.last };
}

struct range
query_window(const struct query *query)
{
	return range_clip(query_extent(query), query->bounds);
}

size_t
query_cpu_count(const struct query *query)
{
	return MAX(query->slots_used, MIN(query->info->cpus, MAX_CPUS));
}

bool
query_shows_cpu(const struct query *query, size_t cpu)
{
	return query->has_events[cpu] && selects_cpu(&query->selection, (uint16_t)cpu);
}

bool
query_knows_busy(const struct query *query, size_t cpu)
{
	return !query->info->idle_by_name || sched_knows_idle(query->sched, cpu);
}

const char *
query_id_text(const struct query *query, task_id id, char text[ID_TEXT_SIZE])
{
	if (query->info->ids_are_addresses)
		*put_hex(put_literal(text, "0x"), id) = '\0';
	else
		*put_unsigned(text, id) = '\0';
	return text;
}

const char *
query_thread_name(const struct query *query, const struct thread *thread)
{
	const name_id name = thread->last_name ? thread->last_name : thread->name;
	char id[ID_TEXT_SIZE];

	return name ? name_text(name) : text_intern(query_id_text(query, thread->id, id));
}

bool
query_need_switches(const struct query *query, GError **err)
{
	static const kind_set switching = KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) |
					  KIND(EVENT_SWITCH_IN) | KIND(EVENT_SNAPSHOT);

	if (query->kinds & switching || query->caps->has_own_exec)
		return true;
	if (query->info->state_count)
		return fail(err,
			    "%s: this statemap does not say which threads ran; try `stats states`",
			    query->path);

	const char *advice = query->info->switches_advice;

	return fail(err, "%s: no context switches in this trace; %s", query->path,
		    advice ? advice
			   : "record them with `trace-cmd record -e sched` or `perf sched record`");
}

char *
interval_around(struct range wait, const struct query *query)
{
	const uint64_t hz = query->hz;
	const ticks first = query_extent(query).begin;
	const uint64_t begin = ticks_to_ns(MAX(wait.begin, first) - first, hz),
		       end = ticks_to_ns(wait.end - first, hz);
	const uint64_t margin = (end - begin) / 4 + 1;
	uint64_t step = 1;

	while (step <= margin / 10)
		step *= 10;

	const uint64_t from = (begin - MIN(begin, margin)) / step * step,
		       to = (end + margin) / step * step + step;

	return interval_spell(
		(struct range){ first + ticks_from_ns(from, hz), first + ticks_from_ns(to, hz) },
		first, hz);
}

char *
interval_exactly(struct range range, const struct query *query)
{
	const struct range extent = query_extent(query), traced = range_clip(range, extent);

	/* Cycles do not survive being turned into nanoseconds and back. */
	return query->hz == NS_PER_SECOND ? interval_spell(traced, extent.begin, query->hz)
					  : interval_spell_absolute(traced, query->hz);
}

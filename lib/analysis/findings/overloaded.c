/* The finding that more threads were runnable than there were CPUs. */
#include "lib/analysis/findings/evidence.h"
#include "lib/query/span_list.h"

/* A thread's time in the overloaded bins. */
struct thread_share {
	ticks ran, waited;
	ticks waited_in_worst;
};

struct overload {
	const struct evidence *evidence;
	unsigned cpus;
	ticks length, runnable;	     /* of the overloaded bins, and the threads' time in those */
	struct range extent;	     /* from the first of them to the last */
	struct range worst;	     /* the neighbouring ones that have most waiting */
	ticks before[LOAD_BINS + 1]; /* the overloaded time before each bin */
	struct thread_share *threads;
};

static bool
is_overloaded(struct load_bin bin, double capacity)
{
	return capacity > 0 && (double)bin.running >= OVERLOADED_BUSY * capacity &&
	       (double)(bin.running + bin.waiting) >= OVERLOADED_RUNNABLE * capacity;
}

static void
find_bins(struct overload *overload)
{
	const struct load *load = &overload->evidence->load;
	const ticks end = query_window(overload->evidence->run.query).end;
	struct range stretch = { 0 };
	ticks waiting = 0, most = 0;

	for (size_t i = 0; i < LOAD_BINS; overload->before[++i] = overload->length) {
		const struct range range = load_bin_range(load, i, end);

		if (!is_overloaded(load->bins[i], (double)range_length(range) * overload->cpus)) {
			waiting = 0;
			continue;
		}
		stretch = (struct range){ waiting ? stretch.begin : range.begin, range.end };
		waiting += load->bins[i].waiting;
		if (waiting > most) {
			most = waiting;
			overload->worst = stretch;
		}
		overload->extent =
			(struct range){ overload->length ? overload->extent.begin : range.begin,
					range.end };
		overload->length += range_length(range);
		overload->runnable += load->bins[i].running + load->bins[i].waiting;
	}
}

/* `time` must lie in the extent, or at its end. */
static inline ticks
overloaded_until(const struct overload *overload, ticks time)
{
	const struct load *load = &overload->evidence->load;
	const size_t bin = (size_t)MIN((time - load->begin) >> load->shift, LOAD_BINS - 1);

	return MIN(overload->before[bin] + (time - load->begin - ((ticks)bin << load->shift)),
		   overload->before[bin + 1]);
}

static inline ticks
overloaded_part(const struct overload *overload, struct range range)
{
	range = range_clip(range, overload->extent);
	return range_length(range) ? overloaded_until(overload, range.end) -
					     overloaded_until(overload, range.begin)
				   : 0;
}

static inline void
add_span(const struct overload *overload, const struct span_batch *batch,
	 const struct raw_span *span)
{
	struct thread_share *share = &overload->threads[span->thread];
	const struct range range = { throttled_until(span, &batch->details[span - batch->spans]),
				     span->whole.end };
	const bool waits = span->type == STATE_RUNNABLE;

	*(waits ? &share->waited : &share->ran) += overloaded_part(overload, range);
	share->waited_in_worst += waits * range_length(range_clip(range, overload->worst));
}

#define TYPES_RUNNABLE (TYPE(SPAN_RUN) | TYPE(STATE_RUNNING) | TYPE(STATE_RUNNABLE))

static void
add_spans(void *self, const struct span_batch *batch)
{
	const struct overload *overload = self;
	struct span_list list;

	for (size_t first = 0; first < batch->count; first += SPANS_IN_A_LIST) {
		list_spans(&list, batch, first, TYPES_RUNNABLE);
		for (size_t i = 0; i < list.count; i++)
			if (query_selects_cpu(overload->evidence->run.query, list.spans[i]->cpu))
				add_span(overload, batch, list.spans[i]);
	}
}

/* --cgroup may select only a part of a thread's time. */
static ticks
waiting_of(const struct overload *overload, const struct thread *thread)
{
	return MIN(overload->threads[thread->index].waited,
		   queued_time(overload->evidence, thread));
}

static int
compare_waiting(const void *left, const void *right, void *overload)
{
	const ticks a = waiting_of(overload, *(const struct thread *const *)left),
		    b = waiting_of(overload, *(const struct thread *const *)right);

	return (a < b) - (a > b);
}

/* Returns a new array of the programs' threads that waited, with the most waiting first. */
static GPtrArray *
list_victims(struct overload *overload)
{
	const struct evidence *evidence = overload->evidence;
	const struct sched *sched = evidence->run.query->sched;
	GPtrArray *victims = g_ptr_array_new();

	for (size_t i = 0; i < sched_thread_count(sched); i++)
		if (lasts(evidence, waiting_of(overload, sched_thread(sched, i)),
			  LEAST_MILLISECONDS) &&
		    is_program(evidence, sched_thread(sched, i)))
			g_ptr_array_add(victims, sched_thread(sched, i));
	g_ptr_array_sort_with_data(victims, compare_waiting, overload);
	return victims;
}

/* Threads whose names differ only in their numbers count together. */
static void
say_busiest(const struct overload *overload, struct finding *finding)
{
	const struct query *query = overload->evidence->run.query;
	const uint32_t count = (uint32_t)sched_thread_count(query->sched);
	g_autofree name_id *stems = g_new0(name_id, count);
	struct idmap times = { 0 };
	name_id busiest = 0;
	ticks most = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (!overload->threads[i].ran)
			continue;
		stems[i] = (name_id)grouping_key(query, BY_STEM, i);

		ticks *time = idmap_ensure(&times, stems[i], sizeof(*time));

		*time += overload->threads[i].ran;
		busiest = *time >= most ? stems[i] : busiest;
		most = MAX(most, *time);
	}
	idmap_clear(&times, g_free);
	for (uint32_t i = 0; most && i < count; i++)
		if (stems[i] == busiest && overload->threads[i].ran)
			g_ptr_array_add(finding->culprits, sched_thread(query->sched, i));
	if (finding->culprits->len == 1)
		say_threads(overload->evidence, finding, ", and ", finding->culprits);
	else if (most)
		g_string_append_printf(finding->text, ", and the %u threads named %s",
				       finding->culprits->len, name_text(busiest));
	g_string_append(finding->text, most ? " ran most" : "");
}

static void
say_load(const struct overload *overload, struct finding *finding)
{
	const struct evidence *evidence = overload->evidence;
	const size_t all_cpus = query_cpu_count(evidence->run.query);
	const bool is_unbroken = overload->length == range_length(overload->extent);

	say_time(evidence, finding, "for ", overload->length);
	say_instant(evidence, finding, is_unbroken ? " from " : " between ",
		    overload->extent.begin);
	if (!is_unbroken)
		say_instant(evidence, finding, " and ", overload->extent.end);
	g_string_append_printf(finding->text, ", %.1f threads on average were runnable on %u",
			       (double)overload->runnable / (double)overload->length,
			       overload->cpus);
	if (overload->cpus < all_cpus)
		g_string_append_printf(finding->text, " of the %zu", all_cpus);
	g_string_append(finding->text, all_cpus > 1 ? " CPUs" : " CPU");
}

/* The worst case is the victim that waited most in the worst stretch. */
static struct path_subject
worst_case(const struct overload *overload, const GPtrArray *victims)
{
	const struct thread *const *all = (const void *)victims->pdata, *worst = all[0];

	for (guint i = 1; i < victims->len; i++)
		if (overload->threads[all[i]->index].waited_in_worst >
		    overload->threads[worst->index].waited_in_worst)
			worst = all[i];
	return (struct path_subject){
		worst,
		range_clip(overload->threads[worst->index].waited_in_worst ? overload->worst
									   : overload->extent,
			   life_in_window(overload->evidence->run.query, worst)),
		false
	};
}

static void
add_finding(struct evidence *evidence, const struct overload *overload, GPtrArray *victims)
{
	struct finding *finding =
		finding_add(evidence, FINDING_OVERLOADED, worst_case(overload, victims));

	for (guint i = 0; i < victims->len; i++)
		finding->time += waiting_of(overload, victims->pdata[i]);
	say_load(overload, finding);
	say_busiest(overload, finding);
	say_threads(evidence, finding, ". ", victims);
	say_time(evidence, finding, " waited ", finding->time);
	/* The CPUs that were not selected, or not recorded, may have been idle. */
	g_string_append(
		finding->text,
		overload->cpus < query_cpu_count(evidence->run.query)
			? " in all. Run fewer threads there, or let them use the other CPUs."
			: " in all. Run fewer threads at once, or add CPUs.");
	for (guint i = 0; i < MIN(victims->len, MAX_VICTIMS); i++)
		g_ptr_array_add(finding->victims, victims->pdata[i]);
	g_ptr_array_set_size(finding->culprits, (int)MIN(finding->culprits->len, MAX_VICTIMS));
	draw_with_svg(evidence, finding, (struct range){ 0 });
}

bool
find_overloaded(struct evidence *evidence, GError **err)
{
	const struct query *query = evidence->run.query;
	struct overload overload = { .evidence = evidence };

	if (evidence->diagnosis.obstacles[FINDING_OVERLOADED])
		return true;
	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		overload.cpus += query_shows_cpu(query, cpu);
	find_bins(&overload);
	if (!is_notable(evidence, overload.length, OVERLOADED_PART) ||
	    !lasts(evidence, overload.length, OVERLOADED_MILLISECONDS))
		return true;

	g_autofree struct thread_share *threads =
		g_new0(struct thread_share, sched_thread_count(query->sched));

	overload.threads = threads;
	if (!read_spans(evidence, overload.extent, TYPES_RUNNABLE, add_spans, &overload, err))
		return false;

	g_autoptr(GPtrArray) victims = list_victims(&overload);
	g_autofree bool *explained = threads_in_findings(evidence);
	ticks unexplained = 0;

	for (guint i = 0; i < victims->len; i++) {
		const struct thread *thread = victims->pdata[i];

		unexplained += explained[thread->index] ? 0 : waiting_of(&overload, thread);
	}
	if (is_notable(evidence, unexplained, OVERLOADED_PART))
		add_finding(evidence, &overload, victims);
	return true;
}

/* The findings about how threads were spread over the CPUs: confined, overloaded and serial. */
#include "lib/analysis/cpus/parallelism.h"
#include "lib/analysis/findings/evidence.h"

/* This many threads are enough to stand for all that queued. */
#define MAX_VICTIMS 64
/* A bin in which about one thread ran may be part of a serial stretch. */
#define NEARLY_ONE 1.5

static struct path_subject
whole_life(const struct evidence *evidence, const struct thread *thread)
{
	return (struct path_subject){ thread, life_in_window(evidence->run.query, thread), false };
}

static struct cpu_set
cpus_of(const struct evidence *evidence, const struct thread *thread)
{
	struct cpu_set set = { 0 };

	cpu_set_add_thread(&set, &evidence->cpus, thread->index);
	return set;
}

/* Returns the other CPUs that must have been idle for half of this time, wherever it lay. */
static struct cpu_set
idle_cpus(const struct query *query, const struct cpu_set *used, ticks time)
{
	struct cpu_set idle = { .width = G_N_ELEMENTS(idle.words) };

	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		if (query_shows_cpu(query, cpu) && query_knows_busy(query, cpu) &&
		    !cpu_set_has(used, cpu) &&
		    query->totals.cpus[cpu].time[CPU_IDLE] + time / 2 >=
			    range_length(query_window(query)))
			idle.words[cpu / 64] |= UINT64_C(1) << cpu % 64;
	return idle;
}

static bool
is_within(const struct cpu_set *part, const struct cpu_set *whole)
{
	for (size_t i = 0; i < part->width; i++)
		if (part->words[i] & ~whole->words[i])
			return false;
	return true;
}

static bool
is_in_a_finding(const struct evidence *evidence, const struct thread *thread)
{
	const GPtrArray *findings = evidence->diagnosis.findings;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];

		if (finding->kind <= FINDING_CONFINED &&
		    (g_ptr_array_find(finding->victims, thread, NULL) ||
		     g_ptr_array_find(finding->culprits, thread, NULL)))
			return true;
	}
	return false;
}

static bool
queued_long(const struct evidence *evidence, const struct thread *thread)
{
	const ticks time = queued_time(evidence, thread);

	return is_notable(evidence, time, CONFINED_PART) &&
	       lasts(evidence, time, CONFINED_MILLISECONDS);
}

/* Whether a thread queued behind others that kept to its CPUs, while another CPU was idle. */
static bool
is_confined(const struct evidence *evidence, const GPtrArray *candidates,
	    const struct thread *thread)
{
	const struct query *query = evidence->run.query;
	const struct cpu_set used = cpus_of(evidence, thread),
			     idle = idle_cpus(query, &used, queued_time(evidence, thread));
	const struct cpu_set none = { 0 };
	ticks others_ran = 0;

	for (guint i = 0; i < candidates->len; i++) {
		const struct thread *other = candidates->pdata[i];
		const struct cpu_set own = cpus_of(evidence, other);

		if (other != thread && is_within(&own, &used))
			others_ran += query_thread_totals(query, other)->time[STATE_RUNNING];
	}
	return !is_within(&used, &none) && !is_within(&idle, &none) &&
	       others_ran >= queued_time(evidence, thread) / 4;
}

static bool
overlaps(const struct cpu_set *one, const struct cpu_set *other)
{
	for (size_t i = 0; i < MIN(one->width, other->width); i++)
		if (one->words[i] & other->words[i])
			return true;
	return false;
}

/* Says whether affinity kept the victims from the idle CPUs, where that of each was recorded. */
static void
say_affinity(const struct evidence *evidence, struct finding *finding, const struct cpu_set *idle)
{
	struct cpu_set allowed = { 0 };
	bool all_are_known = true, all_are_free = true;

	for (guint i = 0; i < finding->victims->len; i++) {
		const struct thread_evidence own =
			evidence_of(evidence, finding->victims->pdata[i]);
		struct cpu_set its = { 0 };

		if (own.allowed_cpus) {
			cpu_set_add_list(&its, name_text(own.allowed_cpus));
			cpu_set_add_list(&allowed, name_text(own.allowed_cpus));
		}
		all_are_known &= its.width > 0;
		all_are_free &= overlaps(&its, idle) && !own.affinity_changed;
	}

	g_autofree char *text = cpu_set_text(&allowed);

	if (all_are_known && !overlaps(&allowed, idle))
		g_string_append_printf(
			finding->text,
			"Their affinity allows only CPU%s %s; widen it (taskset, or the cpuset).",
			strpbrk(text, ",-") ? "s" : "", text);
	else if (all_are_free)
		g_string_append_printf(
			finding->text,
			"Their affinity allows CPUs %s, so the scheduler did not move them: look "
			"at isolcpus and the cpuset's load balancing.",
			text);
	else
		g_string_append(finding->text, "Widen their affinity (taskset, or the cpuset).");
}

/* All the threads that were kept from the same idle CPUs make one finding. */
static void
find_confined(struct evidence *evidence, const GPtrArray *programs)
{
	const struct query *query = evidence->run.query;
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	const struct thread *first = NULL;
	struct cpu_set used = { 0 };

	for (guint i = 0; i < programs->len && queued_long(evidence, programs->pdata[i]); i++)
		if (!is_in_a_finding(evidence, programs->pdata[i]))
			g_ptr_array_add(candidates, programs->pdata[i]);
	for (guint i = 0; i < MIN(candidates->len, MAX_VICTIMS); i++) {
		const struct thread *thread = candidates->pdata[i];
		struct cpu_set wider = used;

		cpu_set_add_thread(&wider, &evidence->cpus, thread->index);

		const struct cpu_set idle =
			idle_cpus(query, &wider, queued_time(evidence, first ? first : thread));

		if (!is_within(&idle, &wider) && is_confined(evidence, candidates, thread)) {
			first = first ? first : thread;
			used = wider;
		}
	}
	if (!first)
		return;

	struct finding *finding =
		finding_add(evidence, FINDING_CONFINED, whole_life(evidence, first));
	const struct cpu_set idle = idle_cpus(query, &used, queued_time(evidence, first));
	g_autofree char *used_text = cpu_set_text(&used);
	g_autofree char *idle_text = cpu_set_text(&idle);

	for (guint i = 0; i < candidates->len; i++) {
		const struct cpu_set own = cpus_of(evidence, candidates->pdata[i]);

		if (!own.width || !is_within(&own, &used))
			continue;
		g_ptr_array_add(finding->victims, candidates->pdata[i]);
		finding->time += queued_time(evidence, candidates->pdata[i]);
	}
	say_threads(evidence, finding, "", finding->victims);
	say_time(evidence, finding, " waited ", finding->time);
	g_string_append_printf(finding->text,
			       " in all for CPU%s %s, and never ran on CPU%s %s, which %s mostly "
			       "idle. ",
			       strpbrk(used_text, ",-") ? "s" : "", used_text,
			       strpbrk(idle_text, ",-") ? "s" : "", idle_text,
			       strpbrk(idle_text, ",-") ? "were" : "was");
	say_affinity(evidence, finding, &idle);
	draw_with_svg(evidence, finding, (struct range){ 0 });
}

/* Returns how long a bin is, within the window. */
static ticks
bin_length(const struct evidence *evidence, size_t bin)
{
	const struct load *load = &evidence->load;
	const ticks length = range_length(query_window(evidence->run.query)),
		    begin = (ticks)bin << load->shift;

	return length >> load->shift >= bin ? MIN(length - begin, (ticks)1 << load->shift) : 0;
}

/* Adds the threads of the name that has most time on the CPUs. */
static void
add_busiest(const struct evidence *evidence, GPtrArray *threads)
{
	const struct query *query = evidence->run.query;
	struct idmap times = { 0 };
	const char *busiest = NULL;
	ticks most = 0;

	for (size_t i = 0; i < sched_thread_count(query->sched); i++) {
		const struct thread *thread = sched_thread(query->sched, i);
		const char *name = query_thread_name(query, thread);
		ticks *time = idmap_ensure(&times, (uintptr_t)name, sizeof(*time));

		*time += query_thread_totals(query, thread)->time[STATE_RUNNING];
		if (*time >= most && !thread->idle) {
			most = *time;
			busiest = name;
		}
	}
	idmap_clear(&times, g_free);
	for (size_t i = 0; i < sched_thread_count(query->sched); i++)
		if (query_thread_name(query, sched_thread(query->sched, i)) == busiest &&
		    query_thread_totals(query, sched_thread(query->sched, i))->time[STATE_RUNNING])
			g_ptr_array_add(threads, sched_thread(query->sched, i));
}

static void
find_overloaded(struct evidence *evidence, const GPtrArray *programs)
{
	const struct query *query = evidence->run.query;
	struct load_bin sum = { 0 };
	ticks length = 0, waited = 0;
	unsigned cpus = 0;

	for (size_t cpu = 0; cpu < query_cpu_count(query); cpu++)
		cpus += query_shows_cpu(query, cpu);
	for (size_t i = 0; cpus && i < LOAD_BINS; i++) {
		const struct load_bin bin = evidence->load.bins[i];
		const double capacity = (double)bin_length(evidence, i) * cpus;

		if ((double)bin.running < OVERLOADED_BUSY * capacity ||
		    (double)(bin.running + bin.waiting) < OVERLOADED_RUNNABLE * capacity)
			continue;
		length += bin_length(evidence, i);
		sum = (struct load_bin){ sum.running + bin.running, sum.waiting + bin.waiting };
	}
	for (guint i = 0; i < programs->len; i++)
		waited += is_in_a_finding(evidence, programs->pdata[i])
				  ? 0
				  : queued_time(evidence, programs->pdata[i]);
	if (!is_notable(evidence, MIN(length, waited), OVERLOADED_PART) ||
	    !lasts(evidence, length, OVERLOADED_MILLISECONDS))
		return;

	/* The CPUs that were not selected, or not recorded, may have been idle. */
	const bool is_part = cpus < query_cpu_count(query);
	struct finding *finding =
		finding_add(evidence, FINDING_OVERLOADED, whole_life(evidence, programs->pdata[0]));

	for (guint i = 0; i < MIN(programs->len, MAX_VICTIMS); i++)
		g_ptr_array_add(finding->victims, programs->pdata[i]);
	finding->time = MIN(sum.waiting, waited);
	say_time(evidence, finding, "for ", length);
	g_string_append_printf(finding->text, ", %.1f threads on average were runnable on %u",
			       (double)(sum.running + sum.waiting) / (double)length, cpus);
	if (is_part)
		g_string_append_printf(finding->text, " of the %zu", query_cpu_count(query));
	g_string_append(finding->text, query_cpu_count(query) > 1 ? " CPUs" : " CPU");
	say_time(evidence, finding, ", and waited ", sum.waiting);
	add_busiest(evidence, finding->culprits);
	g_string_append(finding->text, " in all");
	if (finding->culprits->len)
		g_string_append_printf(finding->text, "; %s ran most",
				       query_thread_name(query, finding->culprits->pdata[0]));
	if (finding->culprits->len > 1)
		g_string_append_printf(finding->text, ", in %u threads", finding->culprits->len);
	g_ptr_array_set_size(finding->culprits, (int)MIN(finding->culprits->len, MAX_VICTIMS));
	g_string_append(finding->text,
			is_part ? ". Run fewer threads there, or let them use the other CPUs."
				: ". Run fewer threads at once, or add CPUs.");
	draw_with_svg(evidence, finding, (struct range){ 0 });
}

/* The sweep that finds serial stretches is slow, and few traces can have one. */
static bool
may_have_serial_stretch(const struct evidence *evidence)
{
	bool was_parallel = false;
	ticks alone = 0, most = 0;

	for (size_t i = 0; i < LOAD_BINS && bin_length(evidence, i); i++) {
		const double running =
			(double)evidence->load.bins[i].running / (double)bin_length(evidence, i);

		if (running >= SERIAL_SURROUNDINGS && is_notable(evidence, 2 * most, SERIAL_PART))
			return true;
		was_parallel |= running >= SERIAL_SURROUNDINGS;
		/* Bins that lie far apart do not add up to a stretch. */
		if (was_parallel && running > 0.5 && running < NEARLY_ONE)
			alone += bin_length(evidence, i);
		else
			alone -= MIN(alone, bin_length(evidence, i) / 2);
		most = MAX(most, alone);
	}
	return false;
}

/* Returns how many threads ran at once, while any did; 0 if they did so only briefly. */
static double
mean_while_running(const struct surroundings *side, ticks stretch)
{
	const ticks busy = side->known - side->idle;

	return busy > stretch / SERIAL_PART
		       ? side->mean_running * (double)side->known / (double)busy
		       : 0;
}

/* Threads that are confined to its CPU leave one running alone too, but they are runnable. */
static bool
others_waited(const struct evidence *evidence, struct range range)
{
	const struct load *load = &evidence->load;
	ticks waiting = 0, length = 0;

	for (size_t i = ((range.begin - load->begin) >> load->shift) + 1;
	     i < MIN((range.end - load->begin) >> load->shift, LOAD_BINS); i++) {
		waiting += load->bins[i].waiting;
		length += bin_length(evidence, i);
	}
	return (double)waiting > SERIAL_WAITING * (double)length;
}

/* A step of a job ends by exiting, or by waking the next. Any other thread is another program. */
static bool
hands_over(const struct evidence *evidence, const struct serial_stretch *stretch)
{
	const struct thread *thread = stretch->thread;

	return (thread->died ? thread->death : evidence_of(evidence, thread).woke_another) >=
	       stretch->range.begin + range_length(stretch->range) / 2;
}

static bool
find_serial(struct evidence *evidence, GError **err)
{
	if (evidence->diagnosis.obstacles[FINDING_SERIAL] || !may_have_serial_stretch(evidence))
		return true;

	g_autoptr(Table) finished = analysis_finish(evidence->parallelism, err);
	const struct serial_stretches *all =
		finished ? parallelism_serial_stretches(evidence->parallelism) : NULL;

	for (size_t i = 0; all && i < all->count; i++) {
		const struct serial_stretch *stretch = &all->longest[i];
		const ticks length = range_length(stretch->range);
		const double before = mean_while_running(&stretch->before, length),
			     after = mean_while_running(&stretch->after, length);

		if (!is_notable(evidence, length, SERIAL_PART) ||
		    MIN(before, after) < SERIAL_SURROUNDINGS ||
		    !lasts(evidence, length, SERIAL_MILLISECONDS) ||
		    !is_program(evidence, stretch->thread) || !hands_over(evidence, stretch) ||
		    others_waited(evidence, stretch->range))
			continue;

		struct finding *finding = finding_add(
			evidence, FINDING_SERIAL,
			(struct path_subject){ stretch->thread, stretch->range, false });

		threads_add(finding->culprits, stretch->thread);
		finding->time = length;
		say_threads(evidence, finding, "", finding->culprits);
		say_time(evidence, finding, " ran alone for ", length);
		say_time(evidence, finding, " from ",
			 stretch->range.begin - query_extent(evidence->run.query).begin);
		g_string_append_printf(finding->text,
				       ", where %.1f threads ran at once before and %.1f after. "
				       "Split that step, or start it earlier.",
				       before, after);
		draw_with_svg(evidence, finding, (struct range){ 0 });
		break;
	}
	return finished;
}

bool
find_load(struct evidence *evidence, GError **err)
{
	g_autoptr(GPtrArray) programs = programs_by_wait(evidence);

	if (evidence->diagnosis.obstacles[FINDING_OVERLOADED])
		return true;
	if (!evidence->diagnosis.obstacles[FINDING_CONFINED])
		find_confined(evidence, programs);
	find_overloaded(evidence, programs);
	return find_serial(evidence, err);
}

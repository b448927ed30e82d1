/* The finding that threads queued on a few CPUs, and never ran on others that were idle. */
#include "lib/analysis/findings/evidence.h"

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

static int
compare_waiting(const void *left, const void *right, void *evidence)
{
	const ticks a = queued_time(evidence, *(const struct thread *const *)left),
		    b = queued_time(evidence, *(const struct thread *const *)right);

	return (a < b) - (a > b);
}

/* Returns a new array of programs' threads, with the most waiting first. */
static GPtrArray *
programs_by_wait(const struct evidence *evidence)
{
	const struct sched *sched = evidence->run.query->sched;
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < sched_thread_count(sched); i++)
		if (queued_time(evidence, sched_thread(sched, i)) >=
			    LEAST_MILLISECONDS * evidence->millisecond &&
		    is_program(evidence, sched_thread(sched, i)))
			g_ptr_array_add(threads, sched_thread(sched, i));
	g_ptr_array_sort_with_data(threads, compare_waiting, (void *)evidence);
	return threads;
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
void
find_confined(struct evidence *evidence)
{
	if (evidence->diagnosis.obstacles[FINDING_CONFINED])
		return;

	const struct query *query = evidence->run.query;
	g_autoptr(GPtrArray) programs = programs_by_wait(evidence);
	g_autofree bool *explained = threads_in_findings(evidence);
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	const struct thread *first = NULL;
	struct cpu_set used = { 0 };

	for (guint i = 0; i < programs->len && queued_long(evidence, programs->pdata[i]); i++)
		if (!explained[((const struct thread *)programs->pdata[i])->index])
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
		finding_add(evidence, FINDING_CONFINED,
			    (struct path_subject){ first, life_in_window(query, first), false });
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

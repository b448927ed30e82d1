/* The finding that one thread ran alone for long, in a job that was parallel before and after. */
#include "lib/analysis/cpus/parallelism.h"
#include "lib/analysis/findings/evidence.h"

/* A bin in which about one thread ran may be part of a serial stretch. */
#define NEARLY_ONE 1.5

static ticks
bin_length(const struct evidence *evidence, size_t bin)
{
	return range_length(
		load_bin_range(&evidence->load, bin, query_window(evidence->run.query).end));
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

bool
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
		finding->time = stretch->alone;
		say_threads(evidence, finding, "", finding->culprits);
		say_time(evidence, finding, " ran alone for ", stretch->alone);
		if (stretch->alone < length)
			say_time(evidence, finding, " of the ", length);
		say_instant(evidence, finding, " from ", stretch->range.begin);
		g_string_append_printf(finding->text,
				       ", where %.1f threads ran at once before and %.1f after. "
				       "Split that step, or start it earlier.",
				       before, after);
		draw_with_svg(evidence, finding, (struct range){ 0 });
		break;
	}
	return finished;
}

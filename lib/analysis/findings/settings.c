/* The affinities and quotas that `record` stores, as evidence for the findings. */
#include "lib/analysis/findings/evidence.h"

#define KINDS_OF_SETTINGS (KIND(EVENT_AFFINITY) | KIND(EVENT_CPU_MAX))

/* Few traces have affinities or quotas, so their observer is apart, and starts at the first. */
struct settings {
	struct analysis_run run;
	struct evidence *evidence;
};

/* A quota that is lifted within the window still explains the throttling before that. */
static void
take_cpu_max(struct evidence *evidence, const struct event *event, bool is_inside)
{
	struct cpu_max *max = idmap_ensure(&evidence->cpu_maxes, event->cpu_max.path, sizeof(*max));
	const bool is_limited = event->cpu_max.quota != COUNT_UNKNOWN && event->cpu_max.period > 0;

	if (!is_inside)
		*max = (struct cpu_max){ 0 };
	if (is_limited)
		*max = (struct cpu_max){ event->cpu_max.quota, event->cpu_max.period,
					 max->changed || (max->quota &&
							  (max->quota != event->cpu_max.quota ||
							   max->period != event->cpu_max.period)) };
}

static void
on_event(void *self, const struct observed_event *observed)
{
	struct evidence *evidence = ((struct settings *)self)->evidence;
	const struct event *event = observed->event;
	const struct range window = evidence->run.query->selection.window;

	if (event->time >= window.end)
		return;
	if (event->kind == EVENT_CPU_MAX) {
		take_cpu_max(evidence, event, event->time > window.begin);
	} else if (observed->other) {
		struct thread_evidence *own = evidence_slot(evidence, observed->other->index);

		own->affinity_changed |= event->time > window.begin && own->allowed_cpus &&
					 own->allowed_cpus != event->affinity.cpus;
		own->allowed_cpus = event->affinity.cpus;
	}
}

static const struct analysis settings_analysis = {
	.name = "settings",
	.size = sizeof(struct settings),
	.observer = { .kinds = KINDS_OF_SETTINGS,
		      .starts_at = KINDS_OF_SETTINGS,
		      .scope = ANY_EVENT,
		      .on_event = on_event },
};

bool
settings_begin(GPtrArray *runs, struct evidence *evidence, struct analysis_options options,
	       GError **err)
{
	struct settings *settings = (struct settings *)analysis_runs_add(
		runs, &settings_analysis, evidence->run.query, options, err);

	if (settings)
		settings->evidence = evidence;
	return settings;
}

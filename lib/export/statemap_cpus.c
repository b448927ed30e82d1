/* A statemap whose entities are CPUs, with a tag for each thread and interrupt. */
#include "lib/analysis/aggregate/keys.h"
#include "lib/export/statemap.h"

#define MAX_ACTIVE_LINES 4
#define NO_TAG UINT32_MAX

enum cpu_activity {
	ACTIVITY_RUNNING,
	ACTIVITY_INTERRUPT,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_OTHER,
	ACTIVITY_IDLE,
	ACTIVITY_UNKNOWN,
	ACTIVITY_COUNT
};

static const char *const activity_names[ACTIVITY_COUNT] = {
	"running", "interrupt", "softirq", "other", "idle", "unknown",
};
static const uint32_t activity_colours[ACTIVITY_COUNT] = {
	0x1f64c8, 0x1b1f24, 0xd9692a, 0xc3c8cf, 0xf4f5f7, 0xa9b0ba,
};

/* What a record says of a CPU. */
struct showing {
	enum cpu_activity activity;
	uint32_t tag; /* a thread's index, an interrupt's `which`, or NO_TAG */
};

struct cpu_entity {
	uint32_t occupant, written; /* `written` is the last that a record gave */
	struct showing shown;
	uint32_t active[MAX_ACTIVE_LINES];
	uint8_t active_count;
};

struct cpu_entities {
	struct statemap *statemap;
	struct cpu_entity *cpus;
	uint16_t *last_cpus; /* on which each thread last had a record */
};

static void
define_thread_tag(struct statemap *statemap, const struct member *member)
{
	GString *out = statemap->job->out;
	char id[ID_TEXT_SIZE];

	g_string_append_printf(out, "{\"state\":%d,\"tag\":\"t%u\",\"tid\":\"%s\"",
			       ACTIVITY_RUNNING, member->thread->index,
			       query_id_text(statemap->job->query, member->thread->id, id));
	statemap_append_text(out, "name", member->name, UNSAFE_IN_TAG);
	if (member->process)
		g_string_append_printf(out, ",\"pid\":\"%d\"", member->pid);
	if (member->life > 1)
		g_string_append_printf(out, ",\"life\":\"%u\"", member->life);
	g_string_append(out, "}\n");
	export_drain(statemap->job);
}

static struct showing
showing_of_line(struct line line)
{
	return (struct showing){ line.interrupt.kind == INTERRUPT_SOFTIRQ ? ACTIVITY_SOFTIRQ
									  : ACTIVITY_INTERRUPT,
				 line.which };
}

static void
define_interrupt_tags(struct statemap *statemap)
{
	GString *out = statemap->job->out;

	for (uint32_t i = 0, defined = 0; i < changes_line_count(statemap->changes); i++) {
		const struct line line = changes_line(statemap->changes, i);

		if (line.which < defined)
			continue;
		defined++;

		g_autofree char *text = interrupt_text(line.interrupt);

		g_string_append_printf(out, "{\"state\":%u,\"tag\":\"i%u\"",
				       showing_of_line(line).activity, line.which);
		statemap_append_text(out, "name",
				     line.interrupt.name ? name_text(line.interrupt.name) : text,
				     UNSAFE_IN_TAG);
		if (line.interrupt.number >= 0)
			g_string_append_printf(out, ",\"irq\":\"%d\"", line.interrupt.number);
		g_string_append(out, "}\n");
	}
}

static inline void
write_cpu(struct statemap *statemap, struct cpu_entity *cpus, uint32_t cpu, struct showing showing)
{
	char *to = put_state(put_unsigned(begin_record(statemap), cpu), showing.activity);

	if (showing.tag != NO_TAG) {
		to = put_literal(to, ",\"tag\":\"");
		*to++ = showing.activity == ACTIVITY_RUNNING ? 't' : 'i';
		to = put_literal(put_unsigned(to, showing.tag), "\"");
	}
	put_done(statemap->job->out, put_literal(to, "}\n"));
	cpus[cpu].shown = showing;
}

static inline struct showing
showing_of_occupant(uint32_t occupant)
{
	static const uint8_t activities[] = { ACTIVITY_UNKNOWN, ACTIVITY_IDLE, ACTIVITY_OTHER };

	return occupant < OCCUPANT_THREAD
		       ? (struct showing){ activities[occupant], NO_TAG }
		       : (struct showing){ ACTIVITY_RUNNING, occupant - OCCUPANT_THREAD };
}

/* Returns the last handler to begin, or else the soft interrupt beneath, or else the thread. */
static inline struct showing
showing_on_top(const struct statemap *statemap, const struct cpu_entity *cpu)
{
	struct showing top = showing_of_occupant(cpu->occupant);

	for (size_t i = 0; i < cpu->active_count; i++) {
		const struct line line = changes_line(statemap->changes, cpu->active[i]);

		if (line.interrupt.kind != INTERRUPT_SOFTIRQ || top.activity != ACTIVITY_INTERRUPT)
			top = showing_of_line(line);
	}
	return top;
}

static void
set_line(struct cpu_entity *cpu, uint32_t line, bool active)
{
	uint8_t kept = 0;

	for (size_t i = 0; i < cpu->active_count; i++)
		if (cpu->active[i] != line)
			cpu->active[kept++] = cpu->active[i];
	if (active && kept < MAX_ACTIVE_LINES)
		cpu->active[kept++] = line;
	cpu->active_count = kept;
}

static inline uint32_t
cpu_of_change(const struct statemap *statemap, const struct change *change)
{
	return change->kind == CHANGE_CPU ? change->subject
					  : changes_line(statemap->changes, change->subject).cpu;
}

static inline void
show_cpu(struct statemap *statemap, struct cpu_entity *cpus, uint16_t *last_cpus, uint32_t number)
{
	struct cpu_entity *cpu = &cpus[number];

	/* A thread has a record even if an interrupt covers it at once, to say who is beneath. */
	if (cpu->written != cpu->occupant) {
		const struct showing next = showing_of_occupant(cpu->occupant);

		if (next.tag != NO_TAG) {
			const uint16_t last = last_cpus[next.tag];

			/* If it moves in no time, it must still be seen to leave first. */
			if (G_UNLIKELY(cpus[last].written == cpu->occupant))
				write_cpu(statemap, cpus, last,
					  showing_of_occupant(cpus[last].written = OCCUPANT_IDLE));
			last_cpus[next.tag] = (uint16_t)number;
		}
		cpu->written = cpu->occupant;
		write_cpu(statemap, cpus, number, next);
	}

	const struct showing top = showing_on_top(statemap, cpu);

	if (top.activity != cpu->shown.activity || top.tag != cpu->shown.tag)
		write_cpu(statemap, cpus, number, top);
}

static void
restate_cpus(struct statemap *statemap, struct cpu_entity *cpus, uint64_t ns)
{
	statemap->now = ns;
	for (uint32_t cpu = 0; cpu < query_cpu_count(statemap->job->query); cpu++)
		if (query_shows_cpu(statemap->job->query, cpu))
			write_cpu(statemap, cpus, cpu, cpus[cpu].shown);
}

__attribute__((flatten)) static void
on_moment(void *self, const struct moment *moment)
{
	const struct cpu_entities *entities = self;
	struct statemap *statemap = entities->statemap;

	statemap->now = moment->ns;
	for (size_t i = 0; i < moment->count; i++) {
		const struct change *change = &moment->changes[i].change;
		struct cpu_entity *cpu = &entities->cpus[cpu_of_change(statemap, change)];

		if (change->kind == CHANGE_CPU)
			cpu->occupant = change->value;
		else
			set_line(cpu, change->subject, change->value);
	}
	for (size_t i = 0; i < moment->count; i++) {
		const uint32_t cpu = cpu_of_change(statemap, &moment->changes[i].change);

		if (query_shows_cpu(statemap->job->query, cpu))
			show_cpu(statemap, entities->cpus, entities->last_cpus, cpu);
	}
	export_drain(statemap->job);
}

static bool
play_cpus(struct statemap *statemap, GError **err)
{
	g_autofree struct cpu_entity *cpus = g_new0(struct cpu_entity, MAX_CPUS);
	g_autofree uint16_t *last_cpus = g_new0(uint16_t, statemap->thread_list->threads);

	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		cpus[cpu].shown = showing_of_occupant(OCCUPANT_UNKNOWN);
	restate_cpus(statemap, cpus, changes_window(statemap->changes).begin);
	if (!changes_play(statemap->changes, on_moment,
			  &(struct cpu_entities){ statemap, cpus, last_cpus }, err))
		return false;
	restate_cpus(statemap, cpus, changes_window(statemap->changes).end);
	return true;
}

bool
statemap_write_cpus(struct statemap *statemap, GError **err)
{
	statemap_write_heading(statemap, "CPU", activity_names, activity_colours, ACTIVITY_COUNT);
	for (size_t i = 0; i < statemap->thread_list->count; i++)
		if (query_thread_totals(statemap->job->query,
					statemap->thread_list->members[i].thread)
			    ->time[STATE_RUNNING])
			define_thread_tag(statemap, &statemap->thread_list->members[i]);
	define_interrupt_tags(statemap);
	return play_cpus(statemap, err);
}

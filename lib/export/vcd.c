/*
 * A value change dump (IEEE 1364), with the text signals that GTKWave and Surfer add to it:
 *
 *	cpus.cpu0				7:alpha, idle or unknown
 *	interrupts.cpu0.irq_25_eth0		1, 0, or x while the CPU is unknown
 *	threads.7-alpha.7-8-beta		its phase; user or kernel, where that is known
 *	threads.7-alpha.7-8-beta-migrations	cpu0->cpu1
 *	threads.7-alpha.7-8-beta-forks		9:gamma
 */
#include "lib/analysis/aggregate/keys.h"
#include "lib/export/changes.h"
#include "lib/export/signals.h"
#include "lib/export/thread_list.h"

#define NOTHING_SHOWN UINT32_MAX
#define WORD_SIZE 15

/* What a thread's signal may show, besides its phases. */
enum {
	WORD_USER = PHASE_COUNT,
	WORD_KERNEL,
	WORD_UNBORN,
	WORD_COUNT
};

/* The start of a value's line, in a size that is quick to copy. */
struct word {
	char text[WORD_SIZE];
	uint8_t length;
};

struct cpu_row {
	struct code code;
	uint32_t occupant, shown;
	uint32_t first_line, line_count; /* in vcd.line_order */
};

struct line_row {
	struct code code;
	uint16_t cpu;
	bool active;
	char shown;
};

struct thread_row {
	struct code code, migrations, forks;
	GString *label; /* made when first needed */
	uint8_t word, mode, shown;
};

struct vcd {
	struct export_job *job;
	struct changes *changes;
	struct word words[WORD_COUNT];
	struct cpu_row *cpus;
	struct line_row *lines;
	GArray *line_order;
	struct thread_row *threads;
	size_t thread_count;
	uint64_t now;
	bool has_values; /* every signal has been given its first */
};

static void
declare_cpus(struct vcd *vcd, struct signals *signals)
{
	signals_open_scope(signals, "cpus");
	for (size_t cpu = 0; cpu < query_cpu_count(vcd->job->query); cpu++) {
		g_autofree char *name = g_strdup_printf("cpu%zu", cpu);

		vcd->cpus[cpu].shown = NOTHING_SHOWN;
		if (query_shows_cpu(vcd->job->query, cpu))
			vcd->cpus[cpu].code = signals_add_text(signals, name);
	}
	signals_close_scope(signals);
}

static int
compare_lines(const void *left, const void *right, void *changes)
{
	const struct line a = changes_line(changes, *(const uint32_t *)left);
	const struct line b = changes_line(changes, *(const uint32_t *)right);

	if (a.cpu != b.cpu)
		return a.cpu - b.cpu;
	if (a.interrupt.kind != b.interrupt.kind)
		return a.interrupt.kind < b.interrupt.kind ? -1 : 1;
	if (a.interrupt.number != b.interrupt.number)
		return a.interrupt.number < b.interrupt.number ? -1 : 1;
	return g_strcmp0(name_text(a.interrupt.name), name_text(b.interrupt.name));
}

static void
declare_line(struct vcd *vcd, struct signals *signals, uint32_t place)
{
	const uint32_t subject = g_array_index(vcd->line_order, uint32_t, place);
	const struct line line = changes_line(vcd->changes, subject);
	struct cpu_row *cpu = &vcd->cpus[line.cpu];
	g_autofree char *name = interrupt_text(line.interrupt);

	if (!cpu->line_count++) {
		g_autofree char *scope = g_strdup_printf("cpu%u", line.cpu);

		cpu->first_line = place;
		if (place)
			signals_close_scope(signals);
		signals_open_scope(signals, scope);
	}
	vcd->lines[subject] =
		(struct line_row){ .code = signals_add_wire(signals, name), .cpu = line.cpu };
}

static void
declare_lines(struct vcd *vcd, struct signals *signals)
{
	for (uint32_t i = 0; i < changes_line_count(vcd->changes); i++)
		g_array_append_val(vcd->line_order, i);
	g_array_sort_with_data(vcd->line_order, compare_lines, vcd->changes);
	signals_open_scope(signals, "interrupts");
	for (uint32_t i = 0; i < vcd->line_order->len; i++)
		declare_line(vcd, signals, i);
	signals_close_scope(signals);
	signals_close_scope(signals);
}

static struct code
declare_companion(struct signals *signals, const GString *thread, const char *what)
{
	g_autofree char *name = g_strdup_printf("%s-%s", thread->str, what);

	return signals_add_text(signals, name);
}

static void
declare_thread(struct vcd *vcd, struct signals *signals, const struct member *member)
{
	const struct thread *thread = member->thread;
	const unsigned kinds = changes_of_thread(vcd->changes, thread);
	const bool unborn = thread->forked && thread->born > query_window(vcd->job->query).begin;
	struct thread_row *row = &vcd->threads[thread->index];
	g_autoptr(GString) name = g_string_new(NULL);
	char id[ID_TEXT_SIZE];

	if (member->process)
		g_string_append_printf(name, "%d-", member->pid);
	g_string_append(name, query_id_text(vcd->job->query, thread->id, id));
	if (member->life > 1)
		g_string_append_printf(name, "_%u", member->life);
	g_string_append_printf(name, "-%s", member->name);
	row->code = signals_add_text(signals, name->str);
	if (kinds & CHANGES(CHANGE_MIGRATION))
		row->migrations = declare_companion(signals, name, "migrations");
	if (kinds & CHANGES(CHANGE_FORK))
		row->forks = declare_companion(signals, name, "forks");
	row->word = unborn && !vcd->job->query->filter->cpus ? WORD_UNBORN : PHASE_UNKNOWN;
	row->mode = (uint8_t)changes_first_mode(vcd->changes, thread);
	row->shown = WORD_COUNT;
}

static void
declare_threads(struct vcd *vcd, struct signals *signals)
{
	g_autoptr(ThreadList) thread_list = thread_list_new(vcd->job->query);
	bool in_process = false;

	signals_open_scope(signals, "threads");
	for (size_t i = 0; i < thread_list->count; i++) {
		const struct member *member = &thread_list->members[i];

		if (member->opens_process && in_process)
			signals_close_scope(signals);
		if (member->opens_process && member->process) {
			g_autofree char *scope =
				g_strdup_printf("%d-%s", member->pid, member->process);

			signals_open_scope(signals, scope);
		}
		in_process = member->process;
		declare_thread(vcd, signals, member);
		export_drain(vcd->job);
		export_drain_companion(vcd->job);
	}
	if (in_process)
		signals_close_scope(signals);
	signals_close_scope(signals);
}

static void
declare(struct vcd *vcd)
{
	struct signals signals;

	signals_begin(&signals, vcd->job, changes_window(vcd->changes));
	if (export_has_cpus(vcd->job->query))
		declare_cpus(vcd, &signals);
	if (changes_line_count(vcd->changes))
		declare_lines(vcd, &signals);
	declare_threads(vcd, &signals);
	signals_end(&signals);
}

/* The id comes first, since GTKWave takes a value that starts with '?' for a colour. */
G_GNUC_NO_INLINE static GString *
label_new(const struct query *query, uint32_t index)
{
	const struct thread *thread = sched_thread(query->sched, index);
	GString *label = g_string_new("s");
	char id[ID_TEXT_SIZE];

	g_string_append(label, query_id_text(query, thread->id, id));
	if (thread->last_name)
		append_signal_text(g_string_append_c(label, ':'), name_text(thread->last_name));
	return g_string_append_c(label, ' ');
}

static inline void
write_value(struct vcd *vcd, const char *value, size_t length, struct code code)
{
	GString *out = vcd->job->out;

	put_done(out,
		 put_code(put_bytes(put_room(out, length + sizeof(code)), value, length), code));
}

static inline void
write_label(struct vcd *vcd, uint32_t thread, struct code code)
{
	struct thread_row *row = &vcd->threads[thread];
	GString *out = vcd->job->out;

	if (G_UNLIKELY(!row->label))
		row->label = label_new(vcd->job->query, thread);

	char *to = put_room(out, row->label->len + PUT_NUMBER_ROOM + sizeof(code));

	put_done(out, put_code(put_string(to, row->label), code));
}

static inline void
show_line(struct vcd *vcd, struct line_row *line)
{
	const bool known = vcd->cpus[line->cpu].occupant != OCCUPANT_UNKNOWN;
	const char *value = line->active ? "1" : known ? "0" : "x";

	if (*value != line->shown)
		write_value(vcd, value, 1, line->code);
	line->shown = *value;
}

static inline void
show_cpu(struct vcd *vcd, struct cpu_row *cpu)
{
	static const char *const values[] = { "sunknown ", "sidle ", "sother " };
	const uint32_t before = cpu->shown, now = cpu->occupant;

	if (now == before || !cpu->code.length)
		return;
	cpu->shown = now;
	if (now < OCCUPANT_THREAD)
		write_value(vcd, values[now], strlen(values[now]), cpu->code);
	else
		write_label(vcd, now - OCCUPANT_THREAD, cpu->code);
	if (G_UNLIKELY(now == OCCUPANT_UNKNOWN || before == OCCUPANT_UNKNOWN))
		for (uint32_t i = 0; i < cpu->line_count; i++)
			show_line(vcd, &vcd->lines[g_array_index(vcd->line_order, uint32_t,
								 cpu->first_line + i)]);
}

static inline void
show_thread(struct vcd *vcd, struct thread_row *row)
{
	static const uint8_t running[] = {
		[MODE_UNKNOWN] = PHASE_RUNNING, [MODE_USER] = WORD_USER, [MODE_KERNEL] = WORD_KERNEL
	};
	const uint8_t now = row->word == PHASE_RUNNING ? running[row->mode] : row->word;

	if (now == row->shown || !row->code.length)
		return;

	const struct word *word = &vcd->words[row->shown = now];
	char *to = put_room(vcd->job->out, sizeof(*word) + sizeof(row->code));

	memcpy(to, word, sizeof(*word));
	put_done(vcd->job->out, put_code(to + word->length, row->code));
}

static void
show_migration(struct vcd *vcd, const struct change *change, struct code code)
{
	char value[3 * PUT_NUMBER_ROOM];
	char *end = put_unsigned(put_literal(value, "scpu"), migration_from(change));

	end = put_literal(put_unsigned(put_literal(end, "->cpu"), migration_to(change)), " ");
	write_value(vcd, value, (size_t)(end - value), code);
}

static inline void
apply(struct vcd *vcd, const struct change *change)
{
	if (change->kind == CHANGE_THREAD) {
		struct thread_row *row = &vcd->threads[change->subject];

		/* What went unseen may have been the start or the end of a call. */
		if (G_UNLIKELY(change->value == PHASE_UNKNOWN))
			row->mode = MODE_UNKNOWN;
		row->word = (uint8_t)change->value;
	} else if (change->kind == CHANGE_CPU) {
		vcd->cpus[change->subject].occupant = change->value;
	} else if (change->kind == CHANGE_INTERRUPT) {
		vcd->lines[change->subject].active = change->value;
	} else if (change->kind == CHANGE_MODE) {
		vcd->threads[change->subject].mode = (uint8_t)change->value;
	}
}

static inline void
show(struct vcd *vcd, const struct change *change)
{
	if (change->kind == CHANGE_CPU)
		show_cpu(vcd, &vcd->cpus[change->subject]);
	else if (change->kind == CHANGE_INTERRUPT)
		show_line(vcd, &vcd->lines[change->subject]);
	else if (change->kind == CHANGE_THREAD || change->kind == CHANGE_MODE)
		show_thread(vcd, &vcd->threads[change->subject]);
	else if (!vcd->threads[change->subject].code.length)
		return;
	else if (change->kind == CHANGE_MIGRATION)
		show_migration(vcd, change, vcd->threads[change->subject].migrations);
	else
		write_label(vcd, change->value, vcd->threads[change->subject].forks);
}

static inline void
write_time(struct vcd *vcd, uint64_t ns)
{
	char *to = put_room(vcd->job->out, PUT_NUMBER_ROOM + 2);

	vcd->now = ns;
	put_done(vcd->job->out, put_literal(put_unsigned(put_literal(to, "#"), ns), "\n"));
}

static inline void
apply_all(struct vcd *vcd, const struct moment *moment)
{
	for (size_t i = 0; i < moment->count; i++)
		apply(vcd, &moment->changes[i].change);
}

/* Gives every signal its value at the window's start. */
G_GNUC_NO_INLINE static void
show_all(struct vcd *vcd)
{
	vcd->has_values = true;
	write_time(vcd, changes_window(vcd->changes).begin);
	for (size_t cpu = 0; cpu < query_cpu_count(vcd->job->query); cpu++)
		show_cpu(vcd, &vcd->cpus[cpu]);
	for (size_t i = 0; i < changes_line_count(vcd->changes); i++)
		show_line(vcd, &vcd->lines[i]);
	for (size_t i = 0; i < vcd->thread_count; i++) {
		struct thread_row *row = &vcd->threads[i];

		show_thread(vcd, row);
		if (row->migrations.length)
			write_value(vcd, "snone ", strlen("snone "), row->migrations);
		if (row->forks.length)
			write_value(vcd, "snone ", strlen("snone "), row->forks);
	}
}

__attribute__((flatten)) static void
on_moment(void *self, const struct moment *moment)
{
	struct vcd *vcd = self;

	if (G_UNLIKELY(!vcd->has_values)) {
		if (moment->ns == changes_window(vcd->changes).begin)
			apply_all(vcd, moment);
		show_all(vcd);
	}
	if (G_LIKELY(moment->ns != vcd->now))
		write_time(vcd, moment->ns);
	apply_all(vcd, moment);
	for (size_t i = 0; i < moment->count; i++)
		show(vcd, &moment->changes[i].change);
	export_drain(vcd->job);
}

static bool
play(struct vcd *vcd, GError **err)
{
	if (!changes_play(vcd->changes, on_moment, vcd, err))
		return false;
	if (!vcd->has_values)
		show_all(vcd);
	if (vcd->now < changes_window(vcd->changes).end)
		write_time(vcd, changes_window(vcd->changes).end);
	return true;
}

static void
spell_words(struct word words[WORD_COUNT])
{
	static const char *const others[] = { "user", "kernel", "unborn" };

	for (size_t i = 0; i < WORD_COUNT; i++)
		words[i].length = (uint8_t)g_snprintf(words[i].text, WORD_SIZE, "s%s ",
						      i < PHASE_COUNT ? phase_names[i]
								      : others[i - PHASE_COUNT]);
}

static bool
write_vcd(struct export_job *job, GError **err)
{
	g_autoptr(Changes) changes = changes_new(job->query, ~0U, err);

	if (!changes)
		return false;

	const size_t thread_count = sched_thread_count(job->query->sched);
	g_autofree struct cpu_row *cpus = g_new0(struct cpu_row, MAX_CPUS);
	g_autofree struct line_row *lines = g_new0(struct line_row, changes_line_count(changes));
	g_autofree struct thread_row *threads = g_new0(struct thread_row, thread_count);
	g_autoptr(GArray) line_order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct vcd vcd = {
		.job = job,
		.changes = changes,
		.cpus = cpus,
		.lines = lines,
		.line_order = line_order,
		.threads = threads,
		.thread_count = thread_count,
	};

	spell_words(vcd.words);
	declare(&vcd);

	const bool played = play(&vcd, err);

	for (size_t i = 0; i < thread_count; i++)
		if (threads[i].label)
			g_string_free(threads[i].label, TRUE);
	return played;
}

const struct export_format vcd_format = {
	.name = "vcd",
	.purpose = "waveforms for GTKWave and Surfer, with a .gtkw file that opens them in order",
	.companion = ".gtkw",
	.write = write_vcd,
};

#include "lib/analysis/flame/profile.h"

#include <stdlib.h>

#include "lib/analysis/caveats.h"
#include "lib/analysis/flame/idle_sleep.h"
#include "lib/analysis/waits/selected_waits.h"
#include "lib/analysis/waits/wait_cells.h"
#include "lib/base/text.h"
#include "lib/symbols/symbolizer.h"

/* These take 25 MB. Later time is put down to its thread and cause alone. */
#define MAX_KEYS (384 * 1024)

_Static_assert(sizeof(struct profile_key) == 3 * sizeof(uint64_t), "a key is whole words");

enum waker_kind {
	WAKER_NONE,
	WAKER_THREAD,
	WAKER_INTERRUPT,
};

/* Only the wait that follows a sleep says who ended it. */
struct held_sleep {
	struct profile_key key;
	ticks time, end;
};

struct profile {
	struct analysis_run run;
	struct profile_request request;
	struct analysis_run *causes; /* it only names them, and observes nothing */
	struct idle_sleep_cache idle;
	struct numbering keys;
	GArray *times; /* for each of the keys */
	GArray *held;  /* a sleep for each thread */
	GArray *entries;
	name_id of_reason[REASON_KINDS];
	bool overflowed;
};

static void
start(void *self)
{
	struct profile *profile = self;

	numbering_clear(&profile->keys);
	g_array_set_size(profile->times, 0);
	g_array_set_size(profile->held, 0);
	profile->overflowed = false;
}

static inline uint32_t
number_of(struct profile *profile, struct profile_key key)
{
	uint32_t number = numbering_get(&profile->keys, &key, sizeof(key), MAX_KEYS);

	if (G_UNLIKELY(!number)) {
		profile->overflowed |= key.stack || key.waker_kind;
		key.stack = key.waker = key.waker_stack = key.waker_kind = 0;
		number = numbering_get(&profile->keys, &key, sizeof(key), UINT32_MAX);
	}
	if (G_UNLIKELY(number > profile->times->len))
		g_array_set_size(profile->times, number);
	return number;
}

static inline void
add_time(struct profile *profile, struct profile_key key, ticks time)
{
	const uint32_t number = number_of(profile, key);

	g_array_index(profile->times, ticks, number - 1) += time;
}

static const struct profile_key *
key_of(const struct profile *profile, uint32_t number)
{
	return numbering_key(&profile->keys, number, sizeof(struct profile_key));
}

/* `waker` may be NULL. */
static inline void
set_waker(const struct profile *profile, struct profile_key *key, const struct waker *waker)
{
	if (!profile->request.wakers || !waker || !(waker->thread || waker->is_interrupt))
		return;

	const struct thread *thread = waking_thread(waker);

	key->waker_kind = thread ? WAKER_THREAD : WAKER_INTERRUPT;
	key->waker = thread ? thread->index : waker->interrupt.name;
	key->waker_stack = waker->stack;
}

static inline struct profile_key
key_of_wait(const struct profile *profile, const struct raw_span *wait,
	    const struct span_detail *detail)
{
	struct profile_key key = { .thread = wait->thread,
				   .state = STATE_RUNNABLE,
				   .reason = REASON_KINDS };

	if (profile->run.observer.needs & NEEDS_STACKS)
		key.stack =
			wait->flags & SPAN_WOKEN ? detail->of.waker.wakee_stack : detail->of.stack;
	if (wait->flags & SPAN_WOKEN)
		set_waker(profile, &key, &detail->of.waker);
	return key;
}

static inline void
release(struct profile *profile, struct held_sleep *sleep, const struct waker *waker)
{
	if (!sleep->time)
		return;
	set_waker(profile, &sleep->key, waker);
	if (profile->request.for_picture && !sleep->key.is_idle)
		sleep->key.is_idle = sleep_is_idle(&profile->idle, &sleep->key, waker);
	add_time(profile, sleep->key, sleep->time);
	sleep->time = 0;
}

static void
on_span(void *self, const struct span *span)
{
	struct profile *profile = self;
	const bool counts = span->in_selection && profile->request.states & TYPE(span->type);
	const stack_id stack =
		profile->run.observer.needs & NEEDS_STACKS && span->type != STATE_RUNNABLE
			? span->detail->of.stack
			: 0;

	if (profile->request.only_with_stacks && !stack &&
	    span->thread->index >= profile->held->len)
		return;
	if (G_UNLIKELY(span->thread->index >= profile->held->len))
		g_array_set_size(profile->held, span->thread->index + 1);

	struct held_sleep *held =
		&g_array_index(profile->held, struct held_sleep, span->thread->index);

	release(profile, held, held->end == span->whole.begin ? span_waker(span) : NULL);
	if (!counts || (profile->request.only_with_stacks && !stack) || !range_length(span->seen) ||
	    !causes_include(profile->causes, span))
		return;
	if (span->type != STATE_RUNNABLE) {
		const struct profile_key key = {
			.thread = span->thread->index,
			.stack = stack,
			.cause = causes_name(profile->causes, span),
			.state = span->type,
			.reason = REASON_KINDS,
			.is_idle = profile->request.for_picture && span->flags & SPAN_OPEN &&
				   span->type != STATE_BLOCKED,
		};

		*held = (struct held_sleep){ key, range_length(span->seen), span->whole.end };
	} else if (!profile->request.for_picture) {
		struct profile_key key = key_of_wait(profile, span->raw, span->detail);

		key.cause = causes_name(profile->causes, span);
		add_time(profile, key, range_length(span->seen));
	}
}

/* Most traces have no stacks, and a profile only of those need not look at their spans. */
static void
on_batch_with_stacks(void *self, const struct observer *observer, const struct span_batch *batch)
{
	const struct query *query = ((const struct profile *)self)->run.query;
	struct observer plain = *observer;

	plain.on_batch = NULL;
	if (stacks_count(sched_stacks(query->sched)))
		observe_batch(&plain, query, batch);
}

static void
on_reason(void *self, const struct waiter *waiter, struct range range, struct reason reason,
	  size_t count G_GNUC_UNUSED)
{
	struct profile *profile = self;
	struct profile_key key = *key_of(profile, waiter->tag);

	key.reason = (uint8_t)reason.kind;
	key.cause = profile->of_reason[reason.kind];
	add_time(profile, key, range_length(range));
}

static uint32_t
tag_of_wait(void *self, const struct raw_span *wait, const struct span_detail *detail)
{
	return number_of(self, key_of_wait(self, wait, detail));
}

static bool
add_waits_by_reason(struct profile *profile, GError **err)
{
	const char *waiting = bare_causes[STATE_RUNNABLE];

	for (enum reason_kind kind = 0; kind < REASON_KINDS; kind++)
		profile->of_reason[kind] =
			name_for(kind == REASON_UNKNOWN ? waiting
							: text_intern_printf("%s: %s", waiting,
									     reason_name(kind)));
	return sweep_selected_waits(profile->run.query,
				    (struct reason_sink){ profile, on_reason, false }, tag_of_wait,
				    err);
}

static struct path_step
step_of_thread(const struct query *query, uint32_t index)
{
	return (struct path_step){
		name_for(query_thread_name(query, sched_thread(query->sched, index))), STEP_THREAD
	};
}

static struct path_step
step_of_frame(const struct query *query, const struct frame *frame)
{
	return (struct path_step){ symbolizer_label(query->info->symbolizer, frame),
				   frame->module == MODULE_KERNEL ? STEP_KERNEL : STEP_USER };
}

/* An interrupt's stack goes on into whatever it came on top of, which woke nobody. */
static size_t
add_waker_steps(const struct query *query, const struct profile_key *key, struct path_step *path)
{
	static const char *const interrupt_entries[] = { "asm_sysvec_*", "asm_common_interrupt",
							 "ret_from_intr", "el[01]*_irq", NULL };
	struct frame frames[MAX_FRAMES];
	const bool is_thread = key->waker_kind == WAKER_THREAD;
	const size_t all = stacks_frames(sched_stacks(query->sched), key->waker_stack, frames);
	const size_t count = is_thread ? all : kernel_frame_count(frames, all);
	size_t length = 0;

	path[length++] = (struct path_step){ name_for("--"), STEP_REMARK };
	for (size_t i = 0; i < count; i++) {
		path[length++] = step_of_frame(query, &frames[i]);
		if (!is_thread &&
		    text_matches_any(interrupt_entries, name_text(path[length - 1].name)))
			break;
	}
	path[length++] =
		is_thread ? step_of_thread(query, key->waker)
			  : (struct path_step){ key->waker ? key->waker : name_for("an interrupt"),
						STEP_THREAD };
	return length;
}

const struct profile_key *
profile_key_of(const struct analysis_run *run, const struct profile_entry *entry)
{
	return key_of((const struct profile *)run, entry->key);
}

size_t
profile_path(const struct analysis_run *run, const struct profile_entry *entry,
	     struct path_step path[MAX_PATH_STEPS])
{
	const struct profile_key *key = profile_key_of(run, entry);
	struct frame frames[MAX_FRAMES];
	size_t length = 0;

	path[length++] = step_of_thread(run->query, key->thread);
	for (size_t i = stacks_frames(sched_stacks(run->query->sched), key->stack, frames); i--;)
		path[length++] = step_of_frame(run->query, &frames[i]);
	if (!key->stack || key->state == STATE_RUNNABLE || key->state == STATE_STOPPED)
		path[length++] = (struct path_step){
			name_for(text_intern_printf("[%s]", name_text(key->cause))), STEP_REMARK
		};
	return length + (key->waker_kind ? add_waker_steps(run->query, key, path + length) : 0);
}

/* It goes by the text, as the numbers of names vary from run to run. */
static uint32_t
hash_of_path(const struct analysis_run *run, const struct profile_entry *entry)
{
	struct path_step path[MAX_PATH_STEPS];
	const size_t length = profile_path(run, entry, path);
	uint64_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = idmap_hash(hash + g_str_hash(name_text(path[i].name)));
	return (uint32_t)(hash >> 32);
}

static bool
is_same_path(const struct analysis_run *run, const struct profile_entry *a,
	     const struct profile_entry *b)
{
	struct path_step of_a[MAX_PATH_STEPS], of_b[MAX_PATH_STEPS];
	const size_t length = profile_path(run, a, of_a);
	size_t same = 0;

	if (profile_path(run, b, of_b) != length)
		return false;
	while (same < length && of_a[same].name == of_b[same].name)
		same++;
	return same == length;
}

static int
compare_hashes(const void *left, const void *right)
{
	const struct profile_entry *a = left, *b = right;

	return (a->hash > b->hash) - (a->hash < b->hash);
}

static int
compare_longest_first(const void *left, const void *right)
{
	return ticks_compare(right, left);
}

/* Two threads may have one name, and two addresses one function. A picture joins them itself. */
static void
join_equal_paths(const struct analysis_run *run, GArray *all)
{
	struct profile_entry *entries = (void *)all->data;
	guint kept = 0;

	for (guint i = 0; i < all->len; i++)
		entries[i].hash = hash_of_path(run, &entries[i]);
	g_array_sort(all, compare_hashes);
	for (guint i = 0, first = 0; i < all->len; i++) {
		first = kept && entries[kept - 1].hash == entries[i].hash ? first : kept;

		guint same = first;

		while (same < kept && !is_same_path(run, &entries[same], &entries[i]))
			same++;
		if (same < kept)
			entries[same].time += entries[i].time;
		else
			entries[kept++] = entries[i];
	}
	g_array_set_size(all, kept);
}

/* Time that is merely off stands for sleep only in a trace that cannot show sleep. */
static void
list_entries(struct profile *profile)
{
	const bool takes_off =
		profile->request.states == TYPES_OFF_CPU || !profile->run.query->caps->has_sleep;

	numbering_seal(&profile->keys);
	for (uint32_t number = 1; number <= profile->keys.count; number++) {
		const struct profile_entry entry = {
			g_array_index(profile->times, ticks, number - 1), 0, number
		};

		if (entry.time && (takes_off || key_of(profile, number)->state != STATE_OFF))
			g_array_append_val(profile->entries, entry);
	}
	g_clear_pointer(&profile->times, g_array_unref);
	if (!profile->request.for_picture)
		join_equal_paths(&profile->run, profile->entries);
	g_array_sort(profile->entries, compare_longest_first);
}

/* The notes say which files were missing, so every frame must have been looked up by then. */
static void
look_up_frames(const struct profile *profile)
{
	struct path_step path[MAX_PATH_STEPS];

	for (guint i = 0; profile->request.for_picture && i < profile->entries->len; i++)
		profile_path(&profile->run,
			     &g_array_index(profile->entries, struct profile_entry, i), path);
}

static struct table *
finish(struct analysis_run *run, GError **err)
{
	static const struct column column = { "time", NULL, COLUMN_DURATION, 0 };
	struct profile *profile = (struct profile *)run;

	if (!query_need_switches(run->query, err) ||
	    (profile->request.wakers && !need_wakeups(run->query, err)) ||
	    (run->observer.log.types && !add_waits_by_reason(profile, err)))
		return NULL;
	for (guint i = 0; i < profile->held->len; i++)
		release(profile, &g_array_index(profile->held, struct held_sleep, i), NULL);
	g_clear_pointer(&profile->held, g_array_unref);
	list_entries(profile);
	look_up_frames(profile);

	struct table *table = table_new(&column, 1, run->query->hz);

	if (!stacks_count(sched_stacks(run->query->sched)) &&
	    run->query->caps->kinds & KINDS_SYSCALL && !run->query->info->lacks_stacks)
		table_note(table,
			   "The trace has no stacks; record them with perf sched record -g.");
	causes_add_notes(profile->causes, table);
	if (profile->request.wakers)
		note_wakers(table, run->query);
	if (profile->overflowed)
		table_note(table, "There are too many distinct stacks, so some time is shown "
				  "under its cause alone; choose threads or an interval.");
	return table;
}

static void
clear(struct analysis_run *run)
{
	struct profile *profile = (struct profile *)run;

	g_clear_pointer(&profile->causes, analysis_free);
	idle_sleep_cache_clear(&profile->idle);
	numbering_clear(&profile->keys);
	g_clear_pointer(&profile->times, g_array_unref);
	g_clear_pointer(&profile->held, g_array_unref);
	g_array_unref(profile->entries);
}

static bool
begin(struct analysis_run *run, GError **err)
{
	struct profile *profile = (struct profile *)run;

	profile->times = g_array_new(FALSE, TRUE, sizeof(ticks));
	profile->held = g_array_new(FALSE, TRUE, sizeof(struct held_sleep));
	profile->entries = g_array_new(FALSE, FALSE, sizeof(struct profile_entry));
	idle_sleep_cache_init(&profile->idle, run->query);
	return (profile->causes = analysis_begin(&causes_analysis, run->query, &run->options, err));
}

static const struct analysis profile_analysis = {
	.name = "flame",
	.size = sizeof(struct profile),
	.begin = begin,
	.observer = { .types = TYPES_OFF_CPU, .start = start, .on_span = on_span },
	.finish = finish,
	.clear = clear,
};

struct analysis_run *
profile_begin(const struct query *query, const struct analysis_options *options,
	      struct profile_request request, GError **err)
{
	struct profile *profile = (void *)analysis_begin(&profile_analysis, query, options, err);

	if (!profile)
		return NULL;

	struct observer *observer = &profile->run.observer;
	const bool has_stacks = profile->causes->observer.needs & NEEDS_STACKS;

	request.states = request.states ? request.states : TYPES_OFF_CPU;
	profile->request = request;
	observer->needs |= profile->causes->observer.needs;
	observer->payloads = profile->causes->observer.payloads;
	observer->on_batch = request.only_with_stacks ? on_batch_with_stacks : NULL;
	if (request.wakers || request.for_picture) {
		observer->needs |= NEEDS_WAKERS | (has_stacks ? NEEDS_WAKER_STACKS : 0);
		observer->payloads = has_stacks ? PROFILE_PAYLOADS : 0;
		/* A sleep may end outside the window. With this, it would not be cut at cgroups. */
		observer->scope |= query->filter->cgroups ? 0 : ANY_PLACE;
	}
	if (!(request.states & TYPE(STATE_RUNNABLE)))
		return &profile->run;
	observer->needs |= has_stacks ? NEEDS_PREEMPTION_STACKS : 0;
	if (request.for_picture) {
		observer->needs |= NEEDS_REASONS | NEEDS_STACKS;
		observer->log = (struct log_needs)REASONS_LOG_NEEDS(
			TYPE(STATE_RUNNABLE) | TYPE(SPAN_QUEUED), TYPE(STATE_RUNNABLE));
	}
	return &profile->run;
}

const GArray *
profile_entries(const struct analysis_run *run)
{
	return ((const struct profile *)run)->entries;
}

/*
 * Chosen processes are recorded by SWITCH records, each of which is half a switch; a sched_switch
 * just before one adds why the thread left. Their wake-ups and migrations are picked out of those
 * of the whole machine. The whole machine is recorded by sched_switch alone, or without tracepoints
 * by SWITCH_CPU_WIDE records.
 */
#include "lib/record/translator.h"

#include "lib/trace/batch.h"

struct known_thread {
	pid_t tid, pid;
	name_id name;
	ticks attached_at; /* an earlier wake-up would lack the switch that ends its wait */
};

struct cpu_memory {
	uint64_t last_record; /* see is_repeat() */
	task_id leaving;      /* by the sched_switch whose SWITCH record is next */
	enum prev_state leave;
};

struct translator {
	struct translation is;
	GHashTable *threads; /* those that are alive, by tid */
	GHashTable *wakers;  /* the process of each waker from outside that was named, by tid */
	struct cpu_memory *cpus;
};

struct translator *
translator_new(const struct translation *translation)
{
	struct translator *translator = g_new0(struct translator, 1);

	translator->is = *translation;
	translator->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	translator->wakers = g_hash_table_new(NULL, NULL);
	translator->cpus = g_new0(struct cpu_memory, translation->cpus);
	return translator;
}

void
translator_free(struct translator *translator)
{
	g_hash_table_unref(translator->threads);
	g_hash_table_unref(translator->wakers);
	g_free(translator->cpus);
	g_free(translator);
}

static void
emit(const struct translator *translator, const struct event *event)
{
	translator->is.emit(translator->is.self, event);
}

static task_id
task_of(pid_t tid)
{
	return tid < 0 ? TASK_NONE : (task_id)tid;
}

static struct known_thread *
find(const struct translator *translator, pid_t tid)
{
	return g_hash_table_lookup(translator->threads, GINT_TO_POINTER(tid));
}

static struct known_thread *
add(struct translator *translator, pid_t tid, pid_t pid, name_id name)
{
	struct known_thread *thread = g_new(struct known_thread, 1);

	*thread = (struct known_thread){ tid, pid, name, 0 };
	g_hash_table_insert(translator->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

static void
forget(struct translator *translator, pid_t tid)
{
	g_hash_table_remove(translator->threads, GINT_TO_POINTER(tid));
}

bool
translator_has_threads(const struct translator *translator)
{
	return g_hash_table_size(translator->threads);
}

static void
tell_name(const struct translator *translator, const struct known_thread *thread, ticks time,
	  uint16_t cpu, uint8_t flags)
{
	struct event event = event_at(NULL, EVENT_NAME, time, cpu);

	event.flags = flags;
	event.other = task_of(thread->tid);
	event.other_pid = thread->pid;
	event.other_name = thread->name;
	emit(translator, &event);
}

void
translator_introduce(struct translator *translator, const struct living_thread *thread, ticks start,
		     ticks attached_at)
{
	struct known_thread *known = add(translator, thread->tid, thread->pid, thread->name);
	struct event state = event_at(NULL, EVENT_STATEDUMP, start, CPU_NONE);

	known->attached_at = thread->name ? attached_at : TICKS_MAX;
	if (thread->name)
		tell_name(translator, known, start, CPU_NONE, 0);
	state.other = task_of(thread->tid);
	state.sw.prev_state = (int32_t)thread->state;
	if (thread->state != PREV_PREEMPTED && thread->state != PREV_UNKNOWN)
		emit(translator, &state);
}

static struct known_thread *
add_stranger(struct translator *translator, pid_t pid, pid_t tid, ticks time)
{
	struct known_thread *thread = add(translator, tid, pid, machine_thread_name(tid));

	tell_name(translator, thread, time, CPU_NONE, EVENT_HINT);
	return thread;
}

/* The only thread of a process, or NULL. */
static struct known_thread *
survivor(const struct translator *translator, pid_t pid)
{
	struct known_thread *found = NULL;
	GHashTableIter threads;

	g_hash_table_iter_init(&threads, translator->threads);
	for (void *value; g_hash_table_iter_next(&threads, NULL, &value);) {
		struct known_thread *thread = value;

		if (thread->pid == pid && found)
			return NULL;
		found = thread->pid == pid ? thread : found;
	}
	return found;
}

/*
 * A thread that calls exec takes the id of its process's first thread, which has exited by then;
 * it goes by its old id until the record of the exec. Any other stranger's birth was lost.
 */
static struct known_thread *
thread_of(struct translator *translator, pid_t pid, pid_t tid, ticks time)
{
	struct known_thread *thread = find(translator, tid);

	if (G_LIKELY(thread) || (tid == pid && (thread = survivor(translator, pid))))
		return thread;
	return add_stranger(translator, pid, tid, time);
}

/* A thread that was born while we attached to its process may be recorded twice over. */
static bool
is_repeat(struct cpu_memory *cpu, const struct perf_record *record, pid_t tid)
{
	const uint64_t mark =
		(uint64_t)record->type << 48 | (uint64_t)record->misc << 32 | (uint32_t)tid;
	const bool repeats = mark == cpu->last_record;

	cpu->last_record = mark;
	return repeats;
}

static enum prev_state
reason_of(const struct perf_record *record)
{
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PREV_PREEMPTED : PREV_VOLUNTARY;
}

static void
take_half_switch(struct translator *translator, const struct perf_record *record,
		 struct event *event)
{
	struct cpu_memory *cpu = &translator->cpus[event->cpu];

	if (record->tid <= 0 || is_repeat(cpu, record, record->tid))
		return;

	const struct known_thread *thread =
		thread_of(translator, record->pid, record->tid, event->time);

	event->task = task_of(thread->tid);
	event->kind = EVENT_SWITCH_IN;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		event->kind = EVENT_SWITCH_OUT;
		event->sw.prev_state =
			(int32_t)(cpu->leaving == event->task ? cpu->leave : reason_of(record));
		cpu->leaving = TASK_NONE;
	}
	emit(translator, event);
}

static void
take_wide_switch(struct translator *translator, const struct perf_record *record,
		 struct event *event)
{
	struct cursor body = record->body;
	const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return;
	if (tid > 0 && !find(translator, tid))
		add_stranger(translator, pid, tid, event->time);
	event->kind = EVENT_SWITCH;
	event->task = task_of(record->tid);
	event->other = task_of(tid);
	event->sw.prev_state = (int32_t)reason_of(record);
	emit(translator, event);
}

/* The name, if it is news. */
static name_id
new_name(struct translator *translator, task_id task, name_id name)
{
	if (task == TASK_IDLE || task == TASK_NONE || !name)
		return 0;

	struct known_thread *thread = find(translator, (pid_t)task);

	if (!thread)
		thread = add(translator, (pid_t)task, PID_NONE, 0);
	if (thread->name == name)
		return 0;
	return thread->name = name;
}

static void
take_wide_sample(struct translator *translator, struct event *event)
{
	event->task_name = new_name(translator, event->task, event->task_name);
	event->other_name = new_name(translator, event->other, event->other_name);
	emit(translator, event);
	if (event->kind == EVENT_SWITCH && prev_state_general(event->sw.prev_state) == PREV_DEAD)
		forget(translator, (pid_t)event->task);
}

/*
 * Of the threads outside the recording, only a waker is stored. One that an interrupt, a queued
 * wake-up or load balancing happened to run in had no part in the event.
 */
static void
describe_outsider(struct translator *translator, const struct perf_record *record,
		  struct event *event)
{
	void *const tid = GINT_TO_POINTER(record->tid), *const pid = GINT_TO_POINTER(record->pid);

	if (event->kind != EVENT_WAKING || event->flags & (EVENT_IN_HARDIRQ | EVENT_IN_SOFTIRQ)) {
		event->task = TASK_NONE;
	} else if (record->tid > 0 && g_hash_table_lookup(translator->wakers, tid) != pid) {
		g_hash_table_insert(translator->wakers, tid, pid);
		event->pid = record->pid;
		event->task_name = machine_thread_name(record->tid);
	}
}

static void
take_own_sample(struct translator *translator, const struct perf_record *record,
		struct event *event)
{
	if (event->kind == EVENT_SWITCH) {
		translator->cpus[event->cpu].leaving = event->task;
		translator->cpus[event->cpu].leave = (enum prev_state)event->sw.prev_state;
		return;
	}

	const struct known_thread *thread = find(translator, (pid_t)event->other);

	if (!thread || event->time < thread->attached_at)
		return;
	event->other_name = 0;
	if (!find(translator, record->tid))
		describe_outsider(translator, record, event);
	emit(translator, event);
}

static void
take_sample(struct translator *translator, const struct perf_record *record, struct event *event)
{
	if (!translator->is.tracepoints ||
	    !tracepoints_decode(translator->is.tracepoints, record->body, event))
		return;
	if (translator->is.whole_machine)
		take_wide_sample(translator, event);
	else
		take_own_sample(translator, record, event);
}

static void
take_comm(struct translator *translator, const struct perf_record *record, struct event *event)
{
	struct cursor body = record->body;
	const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);
	const name_id name = name_intern(body.base + body.offset, cursor_left(&body));

	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		struct known_thread *thread = find(translator, tid);

		if (thread)
			thread->name = name;
		tell_name(translator,
			  &(struct known_thread){ .tid = tid, .pid = pid, .name = name },
			  event->time, event->cpu, 0);
		return;
	}

	const pid_t old_tid = thread_of(translator, pid, tid, event->time)->tid;

	forget(translator, old_tid);
	add(translator, tid, pid, name);
	event->kind = EVENT_EXEC;
	event->flags = translator->is.whole_machine ? 0 : EVENT_OWN_THREADS_ONLY;
	event->task = task_of(tid);
	event->other = old_tid == tid ? TASK_NONE : task_of(old_tid);
	event->other_name = name;
	emit(translator, event);
}

static void
take_birth_or_death(struct translator *translator, const struct perf_record *record,
		    struct event *event)
{
	const struct perf_task task = perf_task_of(record);
	const struct known_thread *parent = find(translator, record->tid);

	if (task.tid <= 0 || is_repeat(&translator->cpus[event->cpu], record, task.tid))
		return;
	event->task = task_of(record->tid);
	event->other = task_of(task.tid);
	if (record->type == PERF_RECORD_FORK) {
		event->kind = EVENT_FORK;
		event->other_pid = task.pid;
		add(translator, task.tid, task.pid, parent ? parent->name : 0);
	} else {
		const struct translation *is = &translator->is;

		/* Only the tracepoint says which switch is a thread's last. */
		event->kind = is->whole_machine && !is->tracepoints ? EVENT_GONE : EVENT_EXIT;
		event->flags = is->whole_machine ? 0 : EVENT_OWN_THREADS_ONLY;
		forget(translator, task.tid);
	}
	emit(translator, event);
}

static void
take_loss(struct translator *translator, const struct perf_record *record, struct event *event)
{
	translator->cpus[event->cpu] = (struct cpu_memory){ 0 };
	event->kind = EVENT_LOST;
	event->count = perf_lost_count(record);
	emit(translator, event);
}

void
translator_take(struct translator *translator, const struct perf_record *record, uint16_t cpu)
{
	struct event event;

	event_init(&event, NULL, EVENT_OTHER, record->time, cpu);
	if (record->type == PERF_RECORD_SWITCH)
		take_half_switch(translator, record, &event);
	else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		take_wide_switch(translator, record, &event);
	else if (record->type == PERF_RECORD_SAMPLE)
		take_sample(translator, record, &event);
	else if (record->type == PERF_RECORD_COMM)
		take_comm(translator, record, &event);
	else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		take_birth_or_death(translator, record, &event);
	else if (record->type == PERF_RECORD_LOST)
		take_loss(translator, record, &event);
}

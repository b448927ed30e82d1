/*
 * Chosen processes are recorded by SWITCH records, each of which is half a switch; a sched_switch
 * just before one adds the prev_state, the priority and the stack. Their wake-ups and migrations
 * are picked out of those of the whole machine. The whole machine is recorded by sched_switch
 * alone, or without tracepoints by SWITCH_CPU_WIDE records.
 */
#include "lib/record/ring_decoder.h"

#include "lib/trace/batch.h"

/* Their exits are not seen, so past this many they are forgotten, and named again. */
#define MAX_WAKERS 4096

struct known_thread {
	pid_t tid, pid;
	name_id name;
	ticks attached_at; /* an earlier wake-up would lack the switch that ends its wait */
};

struct cpu_history {
	uint64_t last_record;	    /* see is_duplicate() */
	task_id prev;		    /* of the sched_switch whose SWITCH record is next */
	enum prev_state prev_state; /* PREV_UNKNOWN if that was only a sample of the stack */
	priority prev_prio;
};

struct ring_decoder {
	struct ring_decoder_options options;
	GHashTable *threads; /* those that are alive, by tid */
	GHashTable *wakers;  /* the process of each waker from outside that was named, by tid */
	struct cpu_history *cpus;
	struct callchain *switch_stacks; /* of each CPU's `prev`; NULL without stacks */
};

struct ring_decoder *
ring_decoder_new(const struct ring_decoder_options *options)
{
	struct ring_decoder *decoder = g_new0(struct ring_decoder, 1);

	decoder->options = *options;
	decoder->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	decoder->wakers = g_hash_table_new(NULL, NULL);
	decoder->cpus = g_new0(struct cpu_history, options->cpus);
	if (options->callchains)
		decoder->switch_stacks = g_new0(struct callchain, options->cpus);
	return decoder;
}

void
ring_decoder_free(struct ring_decoder *decoder)
{
	g_hash_table_unref(decoder->threads);
	g_hash_table_unref(decoder->wakers);
	g_free(decoder->cpus);
	g_free(decoder->switch_stacks);
	g_free(decoder);
}

static void
emit(const struct ring_decoder *decoder, const struct event *event)
{
	decoder->options.emit(decoder->options.self, event);
}

static struct known_thread *
find(const struct ring_decoder *decoder, pid_t tid)
{
	return g_hash_table_lookup(decoder->threads, GINT_TO_POINTER(tid));
}

static struct known_thread *
add(struct ring_decoder *decoder, pid_t tid, pid_t pid, name_id name)
{
	struct known_thread *thread = g_new(struct known_thread, 1);

	*thread = (struct known_thread){ tid, pid, name, 0 };
	g_hash_table_insert(decoder->threads, GINT_TO_POINTER(tid), thread);
	return thread;
}

static void
forget(struct ring_decoder *decoder, pid_t tid)
{
	g_hash_table_remove(decoder->threads, GINT_TO_POINTER(tid));
}

bool
ring_decoder_has_threads(const struct ring_decoder *decoder)
{
	return g_hash_table_size(decoder->threads);
}

static void
emit_name(const struct ring_decoder *decoder, const struct known_thread *thread, ticks time,
	  uint16_t cpu, uint8_t flags)
{
	struct event event = event_at(NULL, EVENT_NAME, time, cpu);

	event.flags = flags;
	event.thread.task = task_of_tid(thread->tid);
	event.thread.tgid = thread->pid;
	event.thread.comm = thread->name;
	emit(decoder, &event);
}

void
ring_decoder_add_thread(struct ring_decoder *decoder, const struct proc_thread *thread, ticks start,
			ticks attached_at)
{
	struct known_thread *known = add(decoder, thread->tid, thread->pid, thread->name);
	struct event state = event_at(NULL, EVENT_STATEDUMP, start, CPU_NONE);

	known->attached_at = thread->name ? attached_at : TICKS_MAX;
	if (thread->name)
		emit_name(decoder, known, start, CPU_NONE, 0);
	state.thread.task = task_of_tid(thread->tid);
	state.sw.prev_state = (uint8_t)thread->state;
	if (thread->state != PREV_PREEMPTED && thread->state != PREV_UNKNOWN)
		emit(decoder, &state);
}

static struct known_thread *
add_unknown_thread(struct ring_decoder *decoder, pid_t pid, pid_t tid, ticks time)
{
	struct known_thread *thread = add(decoder, tid, pid, machine_thread_name(tid));

	emit_name(decoder, thread, time, CPU_NONE, EVENT_HINT);
	return thread;
}

/* Returns the only thread of a process, or NULL. */
static struct known_thread *
only_thread_of(const struct ring_decoder *decoder, pid_t pid)
{
	struct known_thread *found = NULL;
	GHashTableIter threads;

	g_hash_table_iter_init(&threads, decoder->threads);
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
 * it goes by its old id until the record of the exec. Any other unknown thread's FORK was lost.
 */
static struct known_thread *
thread_of(struct ring_decoder *decoder, pid_t pid, pid_t tid, ticks time)
{
	struct known_thread *thread = find(decoder, tid);

	if (G_LIKELY(thread) || (tid == pid && (thread = only_thread_of(decoder, pid))))
		return thread;
	return add_unknown_thread(decoder, pid, tid, time);
}

/* A thread that was born while we attached to its process may be recorded twice over. */
static bool
is_duplicate(struct cpu_history *cpu, const struct ring_record *record, pid_t tid)
{
	const uint64_t mark =
		(uint64_t)record->type << 48 | (uint64_t)record->misc << 32 | (uint32_t)tid;
	const bool repeats = mark == cpu->last_record;

	cpu->last_record = mark;
	return repeats;
}

static enum prev_state
prev_state_of(const struct ring_record *record)
{
	return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PREV_PREEMPTED : PREV_VOLUNTARY;
}

static void
attach_stack(struct event *event, const struct callchain *stack)
{
	if (stack->count)
		event_set_payload(event, stack->frames, stack->count * sizeof(*stack->frames));
}

/* Fills in how `task` left its CPU, from the record and the sample that came just before it. */
static void
decode_leaving(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	struct cpu_history *cpu = &decoder->cpus[event->cpu];
	const bool was_sampled = cpu->prev == event->task && cpu->prev != TASK_IDLE;

	event->sw.prev_state =
		(uint8_t)(was_sampled && cpu->prev_state != PREV_UNKNOWN ? cpu->prev_state
									 : prev_state_of(record));
	if (was_sampled)
		event->sw.prev_prio = cpu->prev_prio;
	if (was_sampled && decoder->switch_stacks)
		attach_stack(event, &decoder->switch_stacks[event->cpu]);
	cpu->prev = TASK_NONE;
}

static void
decode_switch(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	struct cpu_history *cpu = &decoder->cpus[event->cpu];

	if (record->tid <= 0 || is_duplicate(cpu, record, record->tid))
		return;

	const struct known_thread *thread =
		thread_of(decoder, record->pid, record->tid, event->time);

	event->task = task_of_tid(thread->tid);
	event->kind = EVENT_SWITCH_IN;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		event->kind = EVENT_SWITCH_OUT;
		decode_leaving(decoder, record, event);
	}
	emit(decoder, event);
}

static void
decode_cpu_wide(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	struct cursor body = record->body;
	const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return;
	if (tid > 0 && !find(decoder, tid))
		add_unknown_thread(decoder, pid, tid, event->time);
	event->kind = EVENT_SWITCH;
	event->sw.prev = task_of_tid(record->tid);
	event->sw.next = task_of_tid(tid);
	decode_leaving(decoder, record, event);
	emit(decoder, event);
}

/* Records a thread's name. Returns it if it has changed, and otherwise 0. */
static name_id
new_name(struct ring_decoder *decoder, task_id task, name_id name)
{
	if (task == TASK_IDLE || task == TASK_NONE || !name)
		return 0;

	struct known_thread *thread = find(decoder, (pid_t)task);

	if (!thread)
		thread = add(decoder, (pid_t)task, PID_NONE, 0);
	if (thread->name == name)
		return 0;
	return thread->name = name;
}

/* The user frames under an interrupt, or of a thread outside the recording, are left out. */
static void
emit_with_stack(struct ring_decoder *decoder, const struct ring_record *record,
		struct cursor addresses, struct event *event)
{
	struct callchain stack;
	const bool is_interrupt = event->flags & IN_INTERRUPT;

	if (addresses.length && !(event->kind == EVENT_SWITCH && event->sw.prev == TASK_IDLE)) {
		const bool has_user = !is_interrupt && (decoder->options.whole_machine ||
							find(decoder, record->tid));

		callchains_decode(decoder->options.callchains, addresses,
				  has_user ? record->pid : PID_NONE, &stack);
		attach_stack(event, &stack);
	}
	emit(decoder, event);
	event_set_payload(event, NULL, 0);
}

static void
emit_wide_sample(struct ring_decoder *decoder, const struct ring_record *record,
		 struct cursor addresses, struct event *event)
{
	event->task_name = new_name(decoder, event->task, event->task_name);
	event->other_name = new_name(decoder, event->other, event->other_name);
	emit_with_stack(decoder, record, addresses, event);
	if (event->kind == EVENT_SWITCH && prev_state_general(event->sw.prev_state) == PREV_DEAD)
		forget(decoder, (pid_t)event->sw.prev);
}

/*
 * Of the threads outside the recording, only a waker is stored. One that an interrupt, a queued
 * wake-up or load balancing happened to run in had no part in the event.
 */
static void
mask_outsider(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	void *const tid = GINT_TO_POINTER(record->tid), *const pid = GINT_TO_POINTER(record->pid);

	if (event->kind != EVENT_WAKING || event->flags & IN_INTERRUPT) {
		event->task = TASK_NONE;
	} else if (record->tid > 0 && g_hash_table_lookup(decoder->wakers, tid) != pid) {
		if (g_hash_table_size(decoder->wakers) == MAX_WAKERS)
			g_hash_table_remove_all(decoder->wakers);
		g_hash_table_insert(decoder->wakers, tid, pid);
		event->pid = record->pid;
		event->task_name = machine_thread_name(record->tid);
	}
}

/* Keeps a sample of a switch for the SWITCH record that follows it. */
static void
keep_leaving(struct ring_decoder *decoder, const struct ring_record *record,
	     struct cursor addresses, const struct event *event)
{
	struct cpu_history *cpu = &decoder->cpus[event->cpu];

	cpu->prev = event->sw.prev;
	cpu->prev_state = (enum prev_state)event->sw.prev_state;
	cpu->prev_prio = event->sw.prev_prio;
	if (decoder->switch_stacks && cpu->prev != TASK_IDLE)
		callchains_decode(decoder->options.callchains, addresses, record->pid,
				  &decoder->switch_stacks[event->cpu]);
}

static void
filter_sample(struct ring_decoder *decoder, const struct ring_record *record,
	      struct cursor addresses, struct event *event)
{
	const struct known_thread *thread = find(decoder, (pid_t)event->other);

	if (!thread || event->time < thread->attached_at)
		return;
	if (event->kind != EVENT_CGROUP)
		event->other_name = 0;
	if (!find(decoder, record->tid))
		mask_outsider(decoder, record, event);
	emit_with_stack(decoder, record, addresses, event);
}

static bool
is_recorded(const struct ring_decoder *decoder, const struct event *event)
{
	const struct known_thread *thread =
		decoder->options.whole_machine ? NULL : find(decoder, (pid_t)event->task);

	return decoder->options.whole_machine || (thread && event->time >= thread->attached_at);
}

/*
 * Emits an event that is about no other thread. Most timers are the kernel's own, such as the tick,
 * which it sets in interrupts and in idle threads. No thread sleeps on those.
 */
static void
emit_plain_sample(const struct ring_decoder *decoder, struct event *event)
{
	const bool is_of_thread = (KINDS_SYSCALL | KIND(EVENT_TIMER_START)) & KIND(event->kind);

	if (event->kind == EVENT_TIMER_START &&
	    (event->flags & IN_INTERRUPT || event->task == TASK_IDLE))
		return;
	if (!is_recorded(decoder, event))
		event->task = TASK_NONE;
	if (event->task != TASK_NONE || !is_of_thread)
		emit(decoder, event);
}

void
ring_decoder_add_marker(struct ring_decoder *decoder, const struct event *marker)
{
	if (marker->kind == EVENT_LOST || is_recorded(decoder, marker))
		emit(decoder, marker);
}

static void
decode_sample(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	static const kind_set about_a_thread =
		KIND(EVENT_SWITCH) | KINDS_READYING | KIND(EVENT_PRIORITY) | KIND(EVENT_CGROUP);
	const struct ring_decoder_options *options = &decoder->options;
	struct cursor body = record->body, addresses = { 0 };

	if (options->callchains) {
		const uint64_t count = cursor_u64(&body);

		addresses = cursor_part(&body, count * sizeof(uint64_t));
	}
	if (!options->tracepoints) {
		event->sw.prev = task_of_tid(record->tid);
		event->sw.prev_state = PREV_UNKNOWN;
		keep_leaving(decoder, record, addresses, event);
	} else if (!tracepoints_decode(options->tracepoints, body, event)) {
		return;
	} else if (!(about_a_thread & KIND(event->kind)) ||
		   (options->whole_machine && event->kind == EVENT_CGROUP)) {
		emit_plain_sample(decoder, event);
	} else if (options->whole_machine) {
		emit_wide_sample(decoder, record, addresses, event);
	} else if (event->kind == EVENT_SWITCH) {
		keep_leaving(decoder, record, addresses, event);
	} else {
		filter_sample(decoder, record, addresses, event);
	}
}

static void
decode_comm(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	struct cursor body = record->body;
	const pid_t pid = (pid_t)cursor_u32(&body), tid = (pid_t)cursor_u32(&body);
	const name_id name = name_intern(body.base + body.offset, cursor_left(&body));

	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC)) {
		struct known_thread *thread = find(decoder, tid);

		if (thread)
			thread->name = name;
		emit_name(decoder, &(struct known_thread){ .tid = tid, .pid = pid, .name = name },
			  event->time, event->cpu, 0);
		return;
	}

	const pid_t old_tid = thread_of(decoder, pid, tid, event->time)->tid;

	forget(decoder, old_tid);
	add(decoder, tid, pid, name);
	event->kind = EVENT_EXEC;
	event->flags = decoder->options.whole_machine ? 0 : EVENT_OWN_THREADS_ONLY;
	event->task = task_of_tid(tid);
	event->exec.old_task = old_tid == tid ? TASK_NONE : task_of_tid(old_tid);
	event->exec.comm = name;
	emit(decoder, event);
}

static void
decode_task(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	const struct perf_task task = perf_task_of(record);
	const struct known_thread *parent = find(decoder, record->tid);

	if (task.tid <= 0 || is_duplicate(&decoder->cpus[event->cpu], record, task.tid))
		return;
	event->task = task_of_tid(record->tid);
	if (record->type == PERF_RECORD_FORK) {
		event->kind = EVENT_FORK;
		event->fork.child = task_of_tid(task.tid);
		event->fork.child_tgid = task.pid;
		add(decoder, task.tid, task.pid, parent ? parent->name : 0);
	} else {
		const struct ring_decoder_options *options = &decoder->options;

		/* Only the tracepoint says which switch is a thread's last. */
		event->kind =
			options->whole_machine && !options->tracepoints ? EVENT_GONE : EVENT_EXIT;
		event->flags = options->whole_machine ? 0 : EVENT_OWN_THREADS_ONLY;
		event->thread.task = task_of_tid(task.tid);
		forget(decoder, task.tid);
	}
	emit(decoder, event);
}

static void
decode_lost(struct ring_decoder *decoder, const struct ring_record *record, struct event *event)
{
	decoder->cpus[event->cpu] = (struct cpu_history){ 0 };
	event->kind = EVENT_LOST;
	event->lost.count = perf_lost_count(record);
	emit(decoder, event);
}

void
ring_decoder_add(struct ring_decoder *decoder, const struct ring_record *record, uint16_t cpu)
{
	struct event event;

	event_init(&event, NULL, EVENT_OTHER, record->time, cpu);
	if (decoder->options.callchains && record->type != PERF_RECORD_SAMPLE)
		callchains_take_record(decoder->options.callchains, record);
	if (record->type == PERF_RECORD_SWITCH)
		decode_switch(decoder, record, &event);
	else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		decode_cpu_wide(decoder, record, &event);
	else if (record->type == PERF_RECORD_SAMPLE)
		decode_sample(decoder, record, &event);
	else if (record->type == PERF_RECORD_COMM)
		decode_comm(decoder, record, &event);
	else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		decode_task(decoder, record, &event);
	else if (record->type == PERF_RECORD_LOST)
		decode_lost(decoder, record, &event);
}

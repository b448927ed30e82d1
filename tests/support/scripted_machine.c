#include "tests/support/scripted_machine.h"

#include <inttypes.h>
#include <stdbool.h>

#include "lib/base/cursor.h"
#include "lib/base/ticks.h"

#define CPUS 3
#define THREADS 8 /* with the idle thread, 0 */
#define MOST_ACTIONS 1000
#define TIMERS 3

#define PICK(machine, array) ((array)[choose(machine, G_N_ELEMENTS(array))])

enum state {
	ASLEEP,
	RUNNABLE,
	RUNNING,
	DEAD
};

struct thread {
	unsigned id, name, priority;
	enum state state;
};

struct machine {
	GString *trace;
	uint64_t now;
	struct thread threads[THREADS], *running[CPUS];
	bool lacks_waking, lacks_wakeup;

	/* These belong to the action in hand. */
	uint32_t details; /* what choose() has not used up */
	bool contradicts;
	unsigned cpu;
	char context; /* as in ftrace's column of flags */
};

static unsigned
choose(struct machine *machine, size_t count)
{
	const unsigned choice = (unsigned)(machine->details % count);

	machine->details /= (uint32_t)count;
	return choice;
}

static struct thread *
any_thread(struct machine *machine)
{
	return &machine->threads[1 + choose(machine, THREADS - 1)];
}

/* Returns NULL if there is none. In a contradiction, any thread will do. */
static struct thread *
thread_in(struct machine *machine, enum state state)
{
	const unsigned first = choose(machine, THREADS - 1);

	for (unsigned i = 0; i < THREADS - 1; i++) {
		struct thread *thread = &machine->threads[1 + (first + i) % (THREADS - 1)];

		if (thread->state == state || machine->contradicts)
			return thread;
	}
	return NULL;
}

static struct thread *
current(const struct machine *machine)
{
	return machine->running[machine->cpu];
}

static const char *
name_of(const struct thread *thread)
{
	static const char *const names[] = { "ant", "ant", "kworker/0:1", "b<e&\"e" };

	return thread->id ? names[thread->name % G_N_ELEMENTS(names)] : "swapper";
}

static void G_GNUC_PRINTF(2, 3) say(struct machine *machine, const char *format, ...)
{
	const struct thread *thread = current(machine);
	va_list arguments;

	g_string_append_printf(
		machine->trace, "%s-%u (%u) [%03u] d.%c2. %" PRIu64 ".%09" PRIu64 ": ",
		name_of(thread), thread->id, thread->id ? (thread->id - 1) | 1 : 0, machine->cpu,
		machine->context, machine->now / NS_PER_SECOND, machine->now % NS_PER_SECOND);
	va_start(arguments, format);
	g_string_append_vprintf(machine->trace, format, arguments);
	va_end(arguments);
	g_string_append_c(machine->trace, '\n');
}

static void
say_stack(struct machine *machine)
{
	static const char *const frames[] = { NULL, "do_nanosleep", "futex_wait", "io_schedule" };
	const char *frame = PICK(machine, frames);

	if (frame)
		say(machine, "<stack trace>\n => schedule\n => %s", frame);
}

static void
say_wakeup(struct machine *machine, const char *event, const struct thread *thread, unsigned cpu)
{
	say(machine, "%s: comm=%s pid=%u prio=%u target_cpu=%03u", event, name_of(thread),
	    thread->id, thread->priority, cpu);
}

static void
switch_threads(struct machine *machine)
{
	static const char *const letters[] = { "R", "R+", "S", "S", "S", "D", "D", "I", "T", "X" };
	const char *letter = PICK(machine, letters);
	struct thread *prev = current(machine), *next = thread_in(machine, RUNNABLE);

	if (!next || !choose(machine, 5))
		next = &machine->threads[0];
	if (next == prev && !machine->contradicts)
		return;
	if (machine->contradicts && choose(machine, 2))
		prev = machine->running[machine->cpu] = any_thread(machine);
	say(machine,
	    "sched_switch: prev_comm=%s prev_pid=%u prev_prio=%u prev_state=%s ==> "
	    "next_comm=%s next_pid=%u next_prio=%u",
	    name_of(prev), prev->id, prev->priority, prev->id ? letter : "R", name_of(next),
	    next->id, next->priority);
	say_stack(machine);
	prev->state = *letter == 'R' ? RUNNABLE : *letter == 'X' ? DEAD : ASLEEP;
	next->state = RUNNING;
	machine->running[machine->cpu] = next;
}

static void
wake(struct machine *machine)
{
	struct thread *thread = thread_in(machine, ASLEEP);
	const unsigned target = choose(machine, CPUS);

	if (!thread)
		return;
	if (!machine->lacks_waking)
		say_wakeup(machine, "sched_waking", thread, target);
	say_stack(machine);
	if (!machine->lacks_wakeup && (!machine->contradicts || choose(machine, 2)))
		say_wakeup(machine, "sched_wakeup", thread, target);
	thread->state = RUNNABLE;
}

static void
fork_thread(struct machine *machine)
{
	const struct thread *parent = current(machine);
	struct thread *child = thread_in(machine, DEAD);

	if (!child || (!parent->id && !machine->contradicts))
		return;
	say(machine, "sched_process_fork: comm=%s pid=%u child_comm=%s child_pid=%u",
	    name_of(parent), parent->id, name_of(child), child->id);
	say_wakeup(machine, "sched_wakeup_new", child, choose(machine, CPUS));
	child->state = RUNNABLE;
}

static void
change_thread(struct machine *machine)
{
	static const char *const cgroups[] = { "/", "/a", "/a/b", "/c" };
	static const unsigned priorities[] = { 9, 49, 100, 120, 139 };
	struct thread *thread = any_thread(machine);
	const unsigned was = thread->priority, from = choose(machine, CPUS);

	switch (choose(machine, 5)) {
	case 0:
		thread->priority = PICK(machine, priorities);
		if (choose(machine, 2))
			say(machine, "sched_pi_setprio: comm=%s pid=%u oldprio=%u newprio=%u",
			    name_of(thread), thread->id, was, thread->priority);
		break;
	case 1:
		say(machine,
		    "cgroup_attach_task: dst_root=0 dst_id=9 dst_level=1 dst_path=%s pid=%u "
		    "comm=%s",
		    PICK(machine, cgroups), thread->id, name_of(thread));
		break;
	case 2:
		say(machine, "sched_migrate_task: comm=%s pid=%u prio=%u orig_cpu=%u dest_cpu=%u",
		    name_of(thread), thread->id, was, from, choose(machine, CPUS));
		break;
	case 3:
		current(machine)->name++;
		say(machine, "sched_process_exec: filename=/bin/%s pid=%u old_pid=%u",
		    name_of(current(machine)), current(machine)->id,
		    (machine->contradicts ? thread : current(machine))->id);
		break;
	default:
		if (thread->state == DEAD || machine->contradicts)
			say(machine, "sched_process_free: comm=%s pid=%u prio=%u", name_of(thread),
			    thread->id, was);
	}
}

/* In a contradiction, an interrupt never ends. */
static void
interrupt(struct machine *machine)
{
	static const struct {
		char context;
		const char *entry, *exit;
	} kinds[] = {
		{ 'h', "irq_handler_entry: irq=9 name=nvme0q1",
		  "irq_handler_exit: irq=9 ret=handled" },
		{ 'h', "local_timer_entry: vector=236", "local_timer_exit: vector=236" },
		{ 's', "softirq_entry: vec=3 [action=NET_RX]",
		  "softirq_exit: vec=3 [action=NET_RX]" },
	};
	const unsigned kind = choose(machine, G_N_ELEMENTS(kinds));

	machine->context = kinds[kind].context;
	say(machine, "%s", kinds[kind].entry);
	machine->now += UINT64_C(1) << 3 * choose(machine, 9);
	wake(machine);
	if (!machine->contradicts)
		say(machine, "%s", kinds[kind].exit);
}

static void
use_timer(struct machine *machine)
{
	static const char *const functions[TIMERS] = { "hrtimer_wakeup", "hrtimer_wakeup",
						       "sched_cfs_period_timer" };
	const unsigned timer = choose(machine, TIMERS);

	if (choose(machine, 2)) {
		const uint64_t due = machine->now + (UINT64_C(1) << 3 * choose(machine, 9));

		say(machine,
		    "hrtimer_start: hrtimer=%08x function=%s expires=%" PRIu64
		    " softexpires=%" PRIu64,
		    0x100 << timer, functions[timer], machine->contradicts ? 0 : due + 50000, due);
		return;
	}
	machine->context = 'h';
	say(machine, "hrtimer_expire_entry: hrtimer=%08x function=%s now=%" PRIu64, 0x100 << timer,
	    functions[timer], machine->now);
	if (choose(machine, 3))
		wake(machine);
	if (!machine->contradicts)
		say(machine, "hrtimer_expire_exit: hrtimer=%08x", 0x100 << timer);
}

/* Nothing pairs these events, so they contradict each other at any setting. */
static void
act_in_thread(struct machine *machine)
{
	static const char *const events[] = {
		"tracing_mark_write: B|1|request 1",
		"tracing_mark_write: B|1|query",
		"tracing_mark_write: E|1",
		"tracing_mark_write: E|1",
		"tracing_mark_write: S|1|job|3",
		"tracing_mark_write: F|1|job|3",
		"tracing_mark_write: C|1|depth|4",
		"sys_enter: NR 202 (5000, 0, 0, 0, 0, 0)",
		"sys_enter: NR 0 (3, 0, 0, 0, 0, 0)",
		"sys_exit: NR 202 = 0",
		"sys_exit: NR 0 = -11",
		"contention_begin: 0xffff1000 (flags=MUTEX)",
		"contention_begin: 0xffff2000 (flags=SPIN)",
		"contention_end: 0xffff1000 (ret=0)",
		"contention_end: 0xffff2000 (ret=0)",
	};

	if (current(machine)->id || machine->contradicts)
		say(machine, "%s", PICK(machine, events));
}

static void
change_power(struct machine *machine)
{
	static const char *const events[] = {
		"cpu_frequency: state=500000", "cpu_frequency: state=3000000",
		"cpu_frequency: state=0",      "cpu_idle: state=0",
		"cpu_idle: state=2",	       "cpu_idle: state=4294967295",
	};

	say(machine, "%s cpu_id=%u", PICK(machine, events), machine->cpu);
}

static void
disturb(struct machine *machine)
{
	static const char *const events[] = {
		"suspend_resume: machine_suspend[3] begin",
		"suspend_resume: machine_suspend[3] end",
		"cpuhp_enter: cpu: 0001 target:   0 step:   2 (perf_event_exit_cpu)",
		"cpuhp_enter: cpu: 0001 target: 236 step:   1 (smpboot_create_threads)",
	};

	if (!machine->contradicts)
		return;
	if (choose(machine, 2))
		g_string_append_printf(machine->trace, "CPU:%u [LOST 5 EVENTS]\n", machine->cpu);
	else if (choose(machine, 8))
		say(machine, "%s", PICK(machine, events));
	else
		machine->now -= MIN(machine->now, UINT64_C(1) << 4 * choose(machine, 9));
}

static void
act(struct machine *machine, const uint8_t action[SCRIPT_ACTION_SIZE], unsigned contradictions)
{
	static void (*const kinds[])(struct machine *) = {
		switch_threads, switch_threads, switch_threads, switch_threads,
		switch_threads, wake,		wake,		fork_thread,
		change_thread,	change_thread,	interrupt,	use_timer,
		act_in_thread,	act_in_thread,	change_power,	disturb,
	};
	const unsigned pause = action[0] % 32;

	machine->now += pause > 6 ? UINT64_C(1) << (pause - 7) : 0;
	machine->details = load_u32(action + 1, false);
	machine->contradicts = action[4] < contradictions;
	machine->context = '.';

	void (*kind)(struct machine *) = PICK(machine, kinds);

	machine->cpu = choose(machine, CPUS);
	kind(machine);
}

GString *
scripted_machine_trace(const uint8_t *script, size_t size)
{
	struct machine machine = { .trace = g_string_new(NULL), .now = 100 * NS_PER_SECOND };

	if (size < SCRIPT_HEAD_SIZE)
		return machine.trace;

	const size_t actions = (size - SCRIPT_HEAD_SIZE) / SCRIPT_ACTION_SIZE;
	const size_t total = MIN(actions << script[1] % 4 * 2, MOST_ACTIONS);

	machine.lacks_waking = (script[1] >> 2) % 4 == 3;
	machine.lacks_wakeup = (script[1] >> 4) % 4 == 3;
	for (unsigned id = 0; id < THREADS; id++)
		machine.threads[id] = (struct thread){ id, id, 120, id % 2 ? RUNNABLE : ASLEEP };
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		machine.running[cpu] = &machine.threads[0];
	for (size_t i = 0; i < total; i++)
		act(&machine, script + SCRIPT_HEAD_SIZE + i % actions * SCRIPT_ACTION_SIZE,
		    (1U << script[0] % 8) - 1);
	return machine.trace;
}

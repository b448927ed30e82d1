#include "lib/read/perfetto/types.h"

#include <inttypes.h>

#include "lib/trace/fields.h"

/* Types that a trace describes itself are numbered from here. */
#define FIRST_DESCRIBED_TYPE 65536
/* Past this many, the rest of a trace's types count as one. */
#define MAX_TYPES 65536

enum {
	DESCRIPTOR_NUMBER = VARINT(1),
	DESCRIPTOR_MESSAGE = BYTES(2),
	DESCRIPTOR_SYSTEM = BYTES(3),
	MESSAGE_NAME = BYTES(1),
	MESSAGE_FIELD = BYTES(2),
	FIELD_NAME = BYTES(1),
	FIELD_NUMBER = VARINT(3),
	FIELD_TYPE = VARINT(5),
	FIELD_TYPE_UINT64 = 4,
};

/* Fields are listed by number from 1. One is text or STYLE_INT, unless a colon gives its style. */
static const struct known_type {
	uint64_t number;
	const char *system, *name, *fields;
} known_types[] = {
#define WOKEN "comm pid prio success target_cpu"
#define CPUHP_STEP "cpu:u fun:x idx target"
#define CGROUP_MOVE "dst_root dst_id pid comm cname dst_level dst_path"
#define CLOCK "name state:u cpu_id:u"
	{ 3, "ftrace", "print", "ip:x buf" },
	{ TYPE_SWITCH, "sched", "sched_switch",
	  "prev_comm prev_pid prev_prio prev_state:t next_comm next_pid next_prio" },
	{ 11, "power", "cpu_frequency", "state:u cpu_id:u" },
	{ 12, "power", "cpu_frequency_limits", "min_freq:u max_freq:u cpu_id:u" },
	{ 13, "power", "cpu_idle", "state:u cpu_id:u" },
	{ 14, "power", "clock_enable", CLOCK },
	{ 15, "power", "clock_disable", CLOCK },
	{ 16, "power", "clock_set_rate", CLOCK },
	{ 17, "sched", "sched_wakeup", WOKEN },
	{ 18, "sched", "sched_blocked_reason", "pid caller:x io_wait:u" },
	{ 19, "sched", "sched_cpu_hotplug", "affected_cpu error status" },
	{ TYPE_WAKING, "sched", "sched_waking", WOKEN },
	{ 21, "ipi", "ipi_entry", "reason" },
	{ 22, "ipi", "ipi_exit", "reason" },
	{ 23, "ipi", "ipi_raise", "target_cpus:x reason" },
	{ 24, "irq", "softirq_entry", "vec:u" },
	{ 25, "irq", "softirq_exit", "vec:u" },
	{ 26, "irq", "softirq_raise", "vec:u" },
	{ 36, "irq", "irq_handler_entry", "irq name handler:x" },
	{ 37, "irq", "irq_handler_exit", "irq ret" },
	{ 56, "workqueue", "workqueue_activate_work", "work:x function:x" },
	{ 57, "workqueue", "workqueue_execute_end", "work:x function:x" },
	{ 58, "workqueue", "workqueue_execute_start", "work:x function:x" },
	{ 59, "workqueue", "workqueue_queue_work",
	  "work:x function:x workqueue:x req_cpu cpu workqueue" },
	{ 67, "cgroup", "cgroup_attach_task", CGROUP_MOVE },
	{ 71, "cgroup", "cgroup_transfer_tasks", CGROUP_MOVE },
	{ 113, "power", "suspend_resume", "action val start:u" },
	{ 114, "sched", "sched_wakeup_new", WOKEN },
	{ 235, "task", "task_newtask", "pid comm clone_flags:x oom_score_adj" },
	{ 236, "task", "task_rename", "pid oldcomm newcomm oom_score_adj" },
	{ 237, "sched", "sched_process_exec", "filename pid old_pid" },
	{ 238, "sched", "sched_process_exit", "comm pid tgid prio" },
	{ 239, "sched", "sched_process_fork", "parent_comm parent_pid child_comm child_pid" },
	{ 240, "sched", "sched_process_free", "comm pid prio" },
	{ 241, "sched", "sched_process_hang", "comm pid" },
	{ 242, "sched", "sched_process_wait", "comm pid prio" },
	{ 324, "signal", "signal_deliver", "code sa_flags:x sig" },
	{ 325, "signal", "signal_generate", "code comm group pid result sig" },
	{ 326, "oom", "oom_score_adj_update", "comm oom_score_adj pid" },
	{ 329, "raw_syscalls", "sys_enter", "id:d args:a" },
	{ 330, "raw_syscalls", "sys_exit", "id:d ret:d" },
	{ 343, "cpuhp", "cpuhp_exit", "cpu:u idx ret state" },
	{ 344, "cpuhp", "cpuhp_multi_enter", CPUHP_STEP },
	{ 345, "cpuhp", "cpuhp_enter", CPUHP_STEP },
	{ 353, "sched", "sched_pi_setprio", "comm newprio oldprio pid" },
	{ 491, "sched", "sched_migrate_task", "comm pid prio orig_cpu dest_cpu running load:u" },
	{ 551, "timer", "hrtimer_start", "hrtimer:x function:x expires:d softexpires:d mode:u" },
	{ 552, "timer", "hrtimer_cancel", "hrtimer:x" },
	{ 553, "timer", "hrtimer_expire_entry", "hrtimer:x now:d function:x" },
	{ 554, "timer", "hrtimer_expire_exit", "hrtimer:x" },
	{ 559, "irq_vectors", "local_timer_entry", "vector" },
	{ 560, "irq_vectors", "local_timer_exit", "vector" },
};

void
types_clear(struct types *types)
{
	idmap_clear(&types->by_number, g_free);
	idmap_clear(&types->by_name, g_free);
}

static struct ftrace_type *
type_new(const struct types *types)
{
	struct ftrace_type *type = g_new0(struct ftrace_type, 1);

	memset(type->roles, ROLE_COUNT, sizeof(type->roles));
	memset(type->styles, STYLE_SIGNED, sizeof(type->styles));
	type->states = &types->states;
	return type;
}

/* Gives a type its kind and its fields their roles, once they have their names. */
static struct ftrace_type *
type_bind(struct types *types, struct ftrace_type *type, const char *system, const char *name)
{
	const char *names[NAMED_FIELDS];
	uint8_t numbers[NAMED_FIELDS];
	size_t count = 0;

	for (uint8_t number = 0; number < NAMED_FIELDS; number++) {
		names[count] = type->names[number];
		numbers[count] = number;
		count += type->names[number] != NULL;
	}
	type->binding = event_bind(name, names, count);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (type->binding.fields[role] != NO_FIELD)
			type->roles[numbers[type->binding.fields[role]]] = (uint8_t)role;
	type->type = event_type_new(types->info, system, name,
				    type->binding.kind == EVENT_MARK ? &ftrace_mark_ops
								     : &ftrace_event_ops);
	return type;
}

static struct ftrace_type *
type_from_table(struct types *types, const struct known_type *known)
{
	struct ftrace_type *type = type_new(types);
	g_auto(GStrv) fields = g_strsplit(known->fields, " ", -1);

	for (size_t i = 0; fields[i]; i++) {
		const size_t length = strcspn(fields[i], ":");

		type->names[i + 1] = field_name_new(fields[i], length);
		type->styles[i + 1] = (char)(fields[i][length] ? fields[i][length + 1] : STYLE_INT);
	}
	return type_bind(types, type, known->system, known->name);
}

static const char *
name_in(struct cursor message, uint64_t key)
{
	const struct cursor name = wire_find_bytes(message, key);

	return name.length ? field_name_new((const char *)name.base, name.length) : NULL;
}

static struct ftrace_type *
type_from_descriptor(struct types *types, struct cursor descriptor)
{
	struct ftrace_type *type = type_new(types);
	struct cursor message = wire_find_bytes(descriptor, DESCRIPTOR_MESSAGE);
	const char *name = name_in(message, MESSAGE_NAME);

	for (struct cursor about; wire_next_of(&message, MESSAGE_FIELD, &about);) {
		const uint64_t number = wire_find(about, FIELD_NUMBER).value;

		if (number >= NAMED_FIELDS)
			continue;
		type->names[number] = name_in(about, FIELD_NAME);
		if (wire_find(about, FIELD_TYPE).value == FIELD_TYPE_UINT64)
			type->styles[number] = STYLE_UNSIGNED;
	}
	return type_bind(types, type, name_in(descriptor, DESCRIPTOR_SYSTEM),
			 name ? name : "generic");
}

static bool
has_room(const struct types *types)
{
	return types->info->type_count < MAX_TYPES;
}

static void
parse_descriptors(void *self, struct cursor bundle)
{
	struct types *types = self;

	for (struct cursor descriptor; wire_next_of(&bundle, BUNDLE_DESCRIPTOR, &descriptor);) {
		const uint64_t number = wire_find(descriptor, DESCRIPTOR_NUMBER).value;

		if (number >= FIRST_DESCRIBED_TYPE && has_room(types) &&
		    !idmap_get(&types->by_number, number))
			idmap_set(&types->by_number, number,
				  type_from_descriptor(types, descriptor));
	}
}

/* Returns a generic event's type. All events of one name are taken to have the first's fields. */
static const struct ftrace_type *
find_generic(struct types *types, struct cursor message)
{
	const struct cursor text = wire_find_bytes(message, GENERIC_NAME);
	const name_id name =
		text.length && has_room(types) ? name_intern(text.base, text.length) : 0;
	struct ftrace_type *type = idmap_get(&types->by_name, name);
	size_t count = 0;

	if (type)
		return type;
	type = type_new(types);
	type->generic = true;
	for (struct cursor field;
	     count + 1 < NAMED_FIELDS && wire_next_of(&message, GENERIC_FIELD, &field);)
		type->names[++count] = name_in(field, GENERIC_FIELD_NAME);
	idmap_set(&types->by_name, name, type);
	return type_bind(types, type, NULL, name ? name_text(name) : "generic");
}

static struct ftrace_type *
type_from_number(struct types *types, uint64_t number)
{
	for (size_t i = 0; i < G_N_ELEMENTS(known_types); i++)
		if (known_types[i].number == number)
			return type_from_table(types, &known_types[i]);

	return type_bind(types, type_new(types), NULL,
			 text_intern_printf("ftrace_event_%" PRIu64, number));
}

const struct ftrace_type *
types_find_slow(struct types *types, uint64_t number, struct cursor message)
{
	if (number == TYPE_GENERIC)
		return find_generic(types, message);
	/* A descriptor is written once, in a bundle of whichever CPU Perfetto read first. */
	if (number >= FIRST_DESCRIBED_TYPE && !types->has_descriptors) {
		index_each(types->index, SIZE_MAX, parse_descriptors, types);
		types->has_descriptors = true;
	}
	if (number >= COMMON_TYPES && !has_room(types) && !idmap_get(&types->by_number, number))
		number = 0;

	struct ftrace_type *type = idmap_get(&types->by_number, number);

	if (!type)
		idmap_set(&types->by_number, number, type = type_from_number(types, number));
	if (number < COMMON_TYPES)
		types->common[number] = type;
	return type;
}

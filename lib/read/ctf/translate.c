#include "lib/read/ctf/translate.h"

#include <unistd.h>

#include "lib/base/put.h"
#include "lib/read/ctf/child.h"
#include "lib/read/ctf/pack.h"
#include "lib/read/linux/meaning.h"
#include "lib/trace/fields.h"

enum scope {
	SCOPE_PAYLOAD,
	SCOPE_COMMON_CONTEXT,
	SCOPE_OWN_CONTEXT,
	SCOPE_COUNT
};

struct field {
	const char *name; /* safe for a field_list */
	uint64_t index;
	enum scope scope;
	struct field_form form;
	bool shown;
};

/* How to translate the events of one class. A field that it lacks is NULL. */
struct plan {
	uint16_t type;
	bool bookkeeping; /* perf's own record of a thread or a mapping */
	bool has_context;
	struct meaning meaning;
	enum zephyr_event zephyr_event;
	GArray *fields;
	const struct field *roles[ROLE_COUNT];
	const struct field *tid, *pid, *name; /* of the thread that it happened in */
	const struct field *sampled_tid;      /* whose `pid` it is, in perf's events */
	const struct field *cpu, *flags;
	const struct field *status, *queue; /* in a state dump */
};

const char *
trace_text(const bt_trace *trace, const char *key)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, key);

	return value && bt_value_is_string(value) ? bt_value_string_get(value) : "";
}

static bool
is_from_zephyr(const bt_trace *trace)
{
	const bt_stream_class *class =
		bt_stream_borrow_class_const(bt_trace_borrow_stream_by_index_const(trace, 0));

	for (uint64_t i = 0; i < bt_stream_class_get_event_class_count(class); i++)
		if (g_strcmp0(bt_event_class_get_name(
				      bt_stream_class_borrow_event_class_by_index_const(class, i)),
			      "thread_switched_in") == 0)
			return true;
	return false;
}

void
translator_init(struct translator *translator, const bt_trace *trace, kind_set payloads)
{
	const bool from_lttng = g_str_has_prefix(trace_text(trace, "tracer_name"), "lttng");

	translator->payloads = payloads;
	translator->kernel = strcmp(trace_text(trace, "domain"), "ust") != 0;
	translator->from_lttng = from_lttng;
	translator->from_zephyr = !from_lttng && is_from_zephyr(trace);
	translator->types = g_ptr_array_new();
	translator->names = batch_new();
	state_layout_init(
		&translator->states,
		(struct state_evidence){
			.kernel = trace_text(trace, from_lttng ? "kernel_release" : "release") });
}

static void
add_fields(struct plan *plan, enum scope scope, const bt_field_class *structure)
{
	for (uint64_t i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
	     i++) {
		g_autofree char *name = g_strconcat(scope == SCOPE_PAYLOAD ? "" : "context.",
						    member_name_at(structure, i), NULL);
		const struct field field = {
			.name = field_name_new(name, strlen(name)),
			.index = i,
			.scope = scope,
			.form = field_form_of(
				bt_field_class_structure_member_borrow_field_class_const(
					bt_field_class_structure_borrow_member_by_index_const(
						structure, i))),
			.shown = true,
		};

		g_array_append_val(plan->fields, field);
		plan->has_context |= scope != SCOPE_PAYLOAD;
	}
}

static struct field *
field_at(const struct plan *plan, size_t index)
{
	return &g_array_index(plan->fields, struct field, index);
}

static struct field *
field_named(const struct plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->fields->len; i++)
		if (strcmp(field_at(plan, i)->name, name) == 0)
			return field_at(plan, i);
	return NULL;
}

/* What perf adds to each event is shown as its thread and CPU, or says nothing of a tracepoint. */
static void
bind_perf_fields(struct plan *plan)
{
	static const char *const sample[] = { "perf_tid", "perf_pid",	    "perf_cpu",
					      "perf_id",  "perf_stream_id", NULL };
	static const char *const tracepoint[] = { "perf_ip", "perf_period", NULL };
	const struct field *common_pid = field_named(plan, "common_pid");

	plan->sampled_tid = field_named(plan, "perf_tid");
	plan->tid = common_pid ? common_pid : plan->sampled_tid;
	plan->pid = field_named(plan, "perf_pid");
	plan->cpu = field_named(plan, "perf_cpu");
	plan->flags = field_named(plan, "common_flags");
	for (size_t i = 0; i < plan->fields->len; i++) {
		struct field *field = field_at(plan, i);

		field->shown = !g_strv_contains(sample, field->name) &&
			       !(common_pid && (g_strv_contains(tracepoint, field->name) ||
						g_str_has_prefix(field->name, "common_")));
	}
}

/* Up to 2.5, LTTng named the entry to a call sys_NAME, so its sys_exit is a call to exit(). */
static char *
modern_name(const struct translator *translator, const char *name)
{
	const char *colon = strchr(name, ':');

	if (!translator->from_lttng)
		return g_strdup(colon ? colon + 1 : name);
	if (g_str_has_prefix(name, "sys_") || g_str_has_prefix(name, "compat_sys_"))
		return g_strconcat("syscall_entry_", strstr(name, "sys_") + strlen("sys_"), NULL);
	return g_strdup(name);
}

static void
bind_tracepoint(const struct translator *translator, struct plan *plan, const char *class_name)
{
	g_autofree char *name = modern_name(translator, class_name);
	g_autofree const char **names = g_new(const char *, plan->fields->len + 1);
	g_autofree const struct field **own = g_new(const struct field *, plan->fields->len + 1);
	size_t count = 0;

	for (size_t i = 0; i < plan->fields->len; i++) {
		const struct field *field = field_at(plan, i);
		/* In LTTng's calls, `nr` is an argument like any other. */
		const bool mistakable = translator->from_lttng && strcmp(field->name, "nr") == 0;

		if (field->scope != SCOPE_PAYLOAD || !field->shown ||
		    g_str_has_prefix(field->name, "perf_"))
			continue;
		names[count] = mistakable ? "" : field->name;
		own[count++] = field;
	}
	plan->meaning = meaning_bind(name, names, count);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (plan->meaning.fields[role] != NO_FIELD)
			plan->roles[role] = own[plan->meaning.fields[role]];
	if (plan->meaning.kind == EVENT_STACK) /* its addresses come with no symbols */
		plan->meaning.kind = EVENT_OTHER;
}

/* A state dump takes time, and whatever events have said meanwhile is newer. */
static void
bind_naming(struct plan *plan, const char *name_field)
{
	plan->meaning = (struct meaning){ .kind = EVENT_NAME, .flags = EVENT_HINT };
	plan->roles[ROLE_OTHER] = field_named(plan, "tid");
	plan->roles[ROLE_NUMBER] = field_named(plan, "pid");
	plan->roles[ROLE_OTHER_NAME] = field_named(plan, name_field);
	plan->status = field_named(plan, "status");
	plan->queue = field_named(plan, "cpu");
}

static void
bind_zephyr(struct plan *plan, const char *name)
{
	plan->zephyr_event = zephyr_event_named(name);
	plan->roles[ROLE_OTHER] = field_named(plan, "thread_id");
	plan->roles[ROLE_OTHER_NAME] = plan->zephyr_event ? field_named(plan, "name") : NULL;
}

static void
bind_meaning(const struct translator *translator, struct plan *plan, const char *name)
{
	plan->bookkeeping = !translator->from_lttng && g_str_has_prefix(name, "perf_");
	if (translator->from_zephyr)
		bind_zephyr(plan, name);
	else if (strcmp(name, "lttng_statedump_process_state") == 0)
		bind_naming(plan, "name");
	else if (strcmp(name, "perf_comm") == 0)
		bind_naming(plan, "comm");
	else if (translator->kernel)
		bind_tracepoint(translator, plan, name);
}

static void
declare_type(struct translator *translator, struct plan *plan, const char *name)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_add(words, name);
	for (size_t i = 0; i < plan->fields->len; i++)
		if (field_at(plan, i)->shown)
			g_strv_builder_add(words, field_at(plan, i)->name);
	g_ptr_array_add(translator->types, g_strv_builder_end(words));
	plan->type = (uint16_t)translator->types->len;
}

static const struct plan *
plan_new(struct translator *translator, const bt_event_class *class)
{
	if (translator->types->len == UINT16_MAX)
		return NULL;

	const char *given = bt_event_class_get_name(class), *name = given ? given : "unnamed";
	struct plan *plan = g_new0(struct plan, 1);

	plan->fields = g_array_new(FALSE, FALSE, sizeof(struct field));
	add_fields(plan, SCOPE_PAYLOAD, bt_event_class_borrow_payload_field_class_const(class));
	add_fields(plan, SCOPE_COMMON_CONTEXT,
		   bt_stream_class_borrow_event_common_context_field_class_const(
			   bt_event_class_borrow_stream_class_const(class)));
	add_fields(plan, SCOPE_OWN_CONTEXT,
		   bt_event_class_borrow_specific_context_field_class_const(class));
	if (translator->from_lttng) { /* not vtid and vpid, which differ in a container */
		plan->tid = field_named(plan, "context.tid");
		plan->pid = field_named(plan, "context.pid");
		plan->name = field_named(plan, "context.procname");
	} else {
		bind_perf_fields(plan);
	}
	bind_meaning(translator, plan, name);
	declare_type(translator, plan, name);
	idmap_set(&translator->plans, (uintptr_t) class, plan);
	return plan;
}

/* An event's fields, by scope. */
struct values {
	const bt_field *scopes[SCOPE_COUNT];
};

static inline const bt_field *
value_of(const struct values *values, const struct field *field)
{
	return bt_field_structure_borrow_member_field_by_index_const(values->scopes[field->scope],
								     field->index);
}

/* A call's arguments may come as an array. */
static int64_t
first_element(const bt_field *array)
{
	if (!bt_field_class_type_is(bt_field_get_class_type(array), BT_FIELD_CLASS_TYPE_ARRAY) ||
	    !bt_field_array_get_length(array))
		return -1;

	const bt_field *first = bt_field_array_borrow_element_field_by_index_const(array, 0);
	const struct field_form form = field_form_of(bt_field_borrow_class_const(first));

	return form.shape == SHAPE_SIGNED || form.shape == SHAPE_UNSIGNED
		       ? field_number(form, first)
		       : -1;
}

/* -1 if there is no such field, or it holds no number. */
static inline int64_t
number_of(const struct values *values, const struct field *field)
{
	if (!field || field->form.shape == SHAPE_TEXT)
		return -1;
	return field->form.shape == SHAPE_NESTED
		       ? first_element(value_of(values, field))
		       : field_number(field->form, value_of(values, field));
}

static inline name_id
name_of(struct translator *translator, const struct values *values, const struct field *field)
{
	if (!field || field->form.shape != SHAPE_TEXT)
		return 0;

	const char *text = bt_field_string_get_value(value_of(values, field));

	return batch_name(translator->names, text, strlen(text));
}

static inline void
read_context(struct translator *translator, const struct plan *plan, const struct values *values,
	     struct event *event)
{
	const int64_t tid = number_of(values, plan->tid), cpu = number_of(values, plan->cpu);

	meaning_set_number(event, ROLE_TASK, tid, NULL);
	if (!plan->sampled_tid || number_of(values, plan->sampled_tid) == tid)
		event->pid = (int32_t)number_of(values, plan->pid);
	event->task_name = name_of(translator, values, plan->name);
	if (cpu >= 0 && cpu < MAX_CPUS)
		event->cpu = (uint16_t)cpu;
	if (plan->flags)
		event->flags = meaning_of_common_flags((unsigned)number_of(values, plan->flags));
}

static inline void
read_roles(struct translator *translator, const struct plan *plan, const struct values *values,
	   struct event *event)
{
	meaning_start(&plan->meaning, event);
	for (enum role role = 0; role < NUMBER_ROLES; role++)
		if (plan->roles[role])
			meaning_set_number(event, role, number_of(values, plan->roles[role]),
					   &translator->states);
	for (enum role role = ROLE_TASK_NAME; role <= ROLE_OTHER_NAME; role++)
		if (plan->roles[role])
			meaning_set_name(event, role,
					 name_of(translator, values, plan->roles[role]));
	translator->last_name =
		MAX(translator->last_name, MAX(event->task_name, event->other_name));
}

static inline void
append_record(const struct event *event, uint16_t type, GString *out)
{
	struct record *record = (struct record *)put_room(out, sizeof(*record));

	*record = (struct record){
		.time = MIN(event->time, TICKS_MAX - 1),
		.other = event->other,
		.task = (uint32_t)MIN(event->task, UINT32_MAX),
		.pid = event->pid,
		.number = event->number,
		.task_name = event->task_name,
		.other_name = event->other_name,
		.type = type,
		.cpu = event->cpu,
		.kind = event->kind,
		.flags = (uint8_t)event->flags,
	};
	put_done(out, (char *)(record + 1));
}

static void
append_payload(const struct translator *translator, const struct plan *plan,
	       const struct values *values, GString *out)
{
	const size_t start = out->len;
	const struct packer packer = { out, start + MAX_PAYLOAD };

	for (size_t i = 0; i < plan->fields->len; i++) {
		const struct field *field = field_at(plan, i);
		char letters[STATE_TEXT_SIZE];
		size_t length = 0;

		if (field == plan->roles[ROLE_STATE])
			length = state_spell(&translator->states,
					     (uint64_t)number_of(values, field), letters);
		if (length)
			pack_text(&packer, letters, length);
		else if (field->shown)
			pack_field(&packer, field->name, field->form, value_of(values, field));
	}
	((struct record *)(out->str + start) - 1)->payload_size = (uint16_t)(out->len - start);
}

/* The dump's WAIT is asleep or blocked, and its WAIT_FORK and WAIT_CPU are running or runnable. */
static void
append_first_state(const struct plan *plan, const struct values *values, const struct event *named,
		   GString *out)
{
	enum {
		WAIT_FORK = 1,
		WAIT_CPU = 2,
		WAIT = 5
	};
	const int64_t status = number_of(values, plan->status);
	struct event note = event_at(NULL, EVENT_STATEDUMP, named->time, named->cpu);

	note.other = named->other;
	note.pid = (int32_t)number_of(values, plan->queue);
	note.sw.prev_state = status == WAIT ? PREV_VOLUNTARY : PREV_PREEMPTED;
	if (status == WAIT || status == WAIT_FORK || status == WAIT_CPU)
		append_record(&note, 0, out);
}

static void
rewrite_leave(const struct translator *translator, uint64_t record_offset, int32_t leave,
	      GString *out)
{
	const uint64_t offset = record_offset + offsetof(struct record, number);

	if (offset >= translator->flushed)
		memcpy(out->str + (offset - translator->flushed), &leave, sizeof(leave));
	else if (pwrite(translator->out_fd, &leave, sizeof(leave), (off_t)offset) != sizeof(leave))
		_exit(CHILD_NO_SCRATCH);
}

static void
decode_zephyr(struct translator *translator, const struct plan *plan, struct event *event,
	      GString *out)
{
	const struct zephyr_findings findings = zephyr_decode(
		&translator->zephyr, plan->zephyr_event, event, translator->flushed + out->len);

	translator->last_name = MAX(translator->last_name, event->other_name);
	if (findings.leave != PREV_UNKNOWN)
		rewrite_leave(translator, findings.leave_offset, (int32_t)findings.leave, out);
	if (findings.idle_thread != TASK_NONE) {
		struct event note = event_at(NULL, EVENT_NAME, event->time, CPU_NONE);

		note.other = findings.idle_thread;
		note.flags = EVENT_IDLE_THREAD;
		append_record(&note, 0, out);
	}
}

bool
translate(struct translator *translator, const bt_event *source, ticks time, uint16_t cpu,
	  GString *out)
{
	const bt_event_class *class = bt_event_borrow_class_const(source);
	const struct plan *plan = idmap_get(&translator->plans, (uintptr_t) class);

	if (G_UNLIKELY(!plan) && !(plan = plan_new(translator, class)))
		return false;

	struct values values = { { bt_event_borrow_payload_field_const(source) } };
	struct event event;

	if (plan->has_context) {
		values.scopes[SCOPE_COMMON_CONTEXT] =
			bt_event_borrow_common_context_field_const(source);
		values.scopes[SCOPE_OWN_CONTEXT] =
			bt_event_borrow_specific_context_field_const(source);
	}
	event_init(&event, NULL, plan->meaning.kind, time, cpu);
	read_context(translator, plan, &values, &event);
	read_roles(translator, plan, &values, &event);
	if (plan->bookkeeping && !time) { /* of what was there before the recording */
		event.flags |= EVENT_TIMELESS;
		append_record(&event, 0, out);
		return true;
	}
	if (G_UNLIKELY(plan->zephyr_event))
		decode_zephyr(translator, plan, &event, out);
	append_record(&event, plan->type, out);
	if (translator->payloads & KIND(event.kind))
		append_payload(translator, plan, &values, out);
	if (plan->status)
		append_first_state(plan, &values, &event, out);
	return true;
}

void
translate_loss(uint64_t count, ticks time, uint16_t cpu, GString *out)
{
	struct event note = event_at(NULL, EVENT_LOST, time, cpu);

	note.count = count;
	append_record(&note, 0, out);
}

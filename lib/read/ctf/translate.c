#include "lib/read/ctf/translate.h"

#include <unistd.h>

#include "lib/base/put.h"
#include "lib/read/ctf/child.h"
#include "lib/read/ctf/pack.h"
#include "lib/read/linux/event_binding.h"
#include "lib/trace/fields.h"

/* LTTng takes this from the kernel's priorities. */
#define LTTNG_PRIORITY_OFFSET INT64_C(100)
#define ROLES_OF_PRIORITIES (ROLE(TASK_PRIO) | ROLE(OTHER_PRIO))

enum scope {
	SCOPE_PAYLOAD,
	SCOPE_COMMON_CONTEXT,
	SCOPE_OWN_CONTEXT,
	SCOPE_COUNT
};

struct class_field {
	const char *name; /* safe for a field_list */
	uint64_t index;
	enum scope scope;
	struct field_form form;
	bool shown;
};

/* Says how to decode the events of one class. A field that the class lacks is NULL. */
struct class_decoder {
	uint16_t type;
	bool is_side_band; /* perf's side-band record of a thread or a mapping */
	bool has_context;
	struct event_binding binding;
	enum zephyr_event zephyr_event;
	GArray *fields;
	const struct class_field *roles[ROLE_COUNT];
	const struct class_field *tid, *pid, *name; /* of the thread that it happened in */
	/* the thread that `pid` belongs to, in perf's events */
	const struct class_field *sampled_tid;
	const struct class_field *cpu, *flags;
	const struct class_field *status, *queue; /* in a state dump */
};

/* Returns a text in the trace's environment, or "". */
static const char *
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
add_fields(struct class_decoder *decoder, enum scope scope, const bt_field_class *structure)
{
	for (uint64_t i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
	     i++) {
		g_autofree char *name = g_strconcat(scope == SCOPE_PAYLOAD ? "" : "context.",
						    member_name_at(structure, i), NULL);
		const struct class_field field = {
			.name = field_name_new(name, strlen(name)),
			.index = i,
			.scope = scope,
			.form = field_form_of(
				bt_field_class_structure_member_borrow_field_class_const(
					bt_field_class_structure_borrow_member_by_index_const(
						structure, i))),
			.shown = true,
		};

		g_array_append_val(decoder->fields, field);
		decoder->has_context |= scope != SCOPE_PAYLOAD;
	}
}

static struct class_field *
field_at(const struct class_decoder *decoder, size_t index)
{
	return &g_array_index(decoder->fields, struct class_field, index);
}

static struct class_field *
field_named(const struct class_decoder *decoder, const char *name)
{
	for (size_t i = 0; i < decoder->fields->len; i++)
		if (strcmp(field_at(decoder, i)->name, name) == 0)
			return field_at(decoder, i);
	return NULL;
}

/* Binds and hides the fields that perf adds: they repeat the thread and CPU, or say nothing. */
static void
bind_perf_fields(struct class_decoder *decoder)
{
	static const char *const sample[] = { "perf_tid", "perf_pid",	    "perf_cpu",
					      "perf_id",  "perf_stream_id", NULL };
	static const char *const tracepoint[] = { "perf_ip", "perf_period", NULL };
	const struct class_field *common_pid = field_named(decoder, "common_pid");

	decoder->sampled_tid = field_named(decoder, "perf_tid");
	decoder->tid = common_pid ? common_pid : decoder->sampled_tid;
	decoder->pid = field_named(decoder, "perf_pid");
	decoder->cpu = field_named(decoder, "perf_cpu");
	decoder->flags = field_named(decoder, "common_flags");
	for (size_t i = 0; i < decoder->fields->len; i++) {
		struct class_field *field = field_at(decoder, i);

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
bind_tracepoint(const struct translator *translator, struct class_decoder *decoder,
		const char *class_name)
{
	g_autofree char *name = modern_name(translator, class_name);
	g_autofree const char **names = g_new(const char *, decoder->fields->len + 1);
	g_autofree const struct class_field **own =
		g_new(const struct class_field *, decoder->fields->len + 1);
	size_t count = 0;

	for (size_t i = 0; i < decoder->fields->len; i++) {
		const struct class_field *field = field_at(decoder, i);
		/* In LTTng's calls, `nr` is an argument like any other. */
		const bool mistakable = translator->from_lttng && strcmp(field->name, "nr") == 0;

		if (field->scope != SCOPE_PAYLOAD || !field->shown ||
		    g_str_has_prefix(field->name, "perf_"))
			continue;
		names[count] = mistakable ? "" : field->name;
		own[count++] = field;
	}
	decoder->binding = event_bind(name, names, count);
	for (size_t role = 0; role < ROLE_COUNT; role++)
		if (decoder->binding.fields[role] != NO_FIELD)
			decoder->roles[role] = own[decoder->binding.fields[role]];
	if (decoder->binding.kind == EVENT_STACK) /* its addresses come with no symbols */
		decoder->binding.kind = EVENT_OTHER;
}

/* A state dump takes time, so its names are only hints: other events may have newer ones. */
static void
bind_comm(struct class_decoder *decoder, const char *name_field)
{
	decoder->binding = (struct event_binding){ .kind = EVENT_NAME, .flags = EVENT_HINT };
	decoder->roles[ROLE_OTHER] = field_named(decoder, "tid");
	decoder->roles[ROLE_NUMBER] = field_named(decoder, "pid");
	decoder->roles[ROLE_OTHER_NAME] = field_named(decoder, name_field);
	decoder->status = field_named(decoder, "status");
	decoder->queue = field_named(decoder, "cpu");
}

static void
bind_zephyr(struct class_decoder *decoder, const char *name)
{
	decoder->zephyr_event = zephyr_event_named(name);
	decoder->roles[ROLE_OTHER] = field_named(decoder, "thread_id");
	decoder->roles[ROLE_OTHER_NAME] =
		decoder->zephyr_event ? field_named(decoder, "name") : NULL;
}

static void
bind_event(const struct translator *translator, struct class_decoder *decoder, const char *name)
{
	decoder->is_side_band = !translator->from_lttng && g_str_has_prefix(name, "perf_");
	if (translator->from_zephyr)
		bind_zephyr(decoder, name);
	else if (strcmp(name, "lttng_statedump_process_state") == 0)
		bind_comm(decoder, "name");
	else if (strcmp(name, "perf_comm") == 0)
		bind_comm(decoder, "comm");
	else if (translator->kernel)
		bind_tracepoint(translator, decoder, name);
}

static void
declare_type(struct translator *translator, struct class_decoder *decoder, const char *name)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_add(words, name);
	for (size_t i = 0; i < decoder->fields->len; i++)
		if (field_at(decoder, i)->shown)
			g_strv_builder_add(words, field_at(decoder, i)->name);
	g_ptr_array_add(translator->types, g_strv_builder_end(words));
	decoder->type = (uint16_t)translator->types->len;
}

static const struct class_decoder *
class_decoder_new(struct translator *translator, const bt_event_class *class)
{
	if (translator->types->len == UINT16_MAX)
		return NULL;

	const char *given = bt_event_class_get_name(class), *name = given ? given : "unnamed";
	struct class_decoder *decoder = g_new0(struct class_decoder, 1);

	decoder->fields = g_array_new(FALSE, FALSE, sizeof(struct class_field));
	add_fields(decoder, SCOPE_PAYLOAD, bt_event_class_borrow_payload_field_class_const(class));
	add_fields(decoder, SCOPE_COMMON_CONTEXT,
		   bt_stream_class_borrow_event_common_context_field_class_const(
			   bt_event_class_borrow_stream_class_const(class)));
	add_fields(decoder, SCOPE_OWN_CONTEXT,
		   bt_event_class_borrow_specific_context_field_class_const(class));
	if (translator->from_lttng) { /* not vtid and vpid, which differ in a container */
		decoder->tid = field_named(decoder, "context.tid");
		decoder->pid = field_named(decoder, "context.pid");
		decoder->name = field_named(decoder, "context.procname");
	} else {
		bind_perf_fields(decoder);
	}
	bind_event(translator, decoder, name);
	declare_type(translator, decoder, name);
	idmap_set(&translator->decoders, (uintptr_t) class, decoder);
	return decoder;
}

/* An event's fields, by scope. */
struct values {
	const bt_field *scopes[SCOPE_COUNT];
};

static inline const bt_field *
value_of(const struct values *values, const struct class_field *field)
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

/* Returns a field's number, or -1 if there is no such field or it holds no number. */
static inline int64_t
number_of(const struct values *values, const struct class_field *field)
{
	if (!field || field->form.shape == SHAPE_TEXT)
		return -1;
	return field->form.shape == SHAPE_NESTED
		       ? first_element(value_of(values, field))
		       : field_number(field->form, value_of(values, field));
}

static inline name_id
name_of(struct translator *translator, const struct values *values, const struct class_field *field)
{
	if (!field || field->form.shape != SHAPE_TEXT)
		return 0;

	const char *text = bt_field_string_get_value(value_of(values, field));

	return batch_name(translator->names, text, strlen(text));
}

static inline void
read_context(struct translator *translator, const struct class_decoder *decoder,
	     const struct values *values, struct event *event)
{
	const int64_t tid = number_of(values, decoder->tid), cpu = number_of(values, decoder->cpu);

	binding_set_number(event, ROLE_TASK, tid, NULL);
	if (!decoder->sampled_tid || number_of(values, decoder->sampled_tid) == tid)
		event->pid = (int32_t)number_of(values, decoder->pid);
	event->task_name = name_of(translator, values, decoder->name);
	if (cpu >= 0 && cpu < MAX_CPUS)
		event->cpu = (uint16_t)cpu;
	if (decoder->flags)
		event->flags =
			event_flags_from_common_flags((unsigned)number_of(values, decoder->flags));
}

static inline void
read_roles(struct translator *translator, const struct class_decoder *decoder,
	   const struct values *values, struct event *event)
{
	binding_start(&decoder->binding, event);
	for (enum field_role role = 0; role < NUMBER_ROLES; role++)
		if (decoder->roles[role])
			binding_set_number(
				event, role,
				number_of(values, decoder->roles[role]) +
					(ROLES_OF_PRIORITIES >> role & translator->from_lttng) *
						LTTNG_PRIORITY_OFFSET,
				&translator->states);
	for (enum field_role role = ROLE_TASK_NAME; role <= ROLE_OTHER_NAME; role++)
		if (decoder->roles[role])
			binding_set_name(event, role,
					 name_of(translator, values, decoder->roles[role]));
	translator->last_name =
		MAX(translator->last_name, MAX(event->task_name, event->other_name));
	if (binding_has_timer(&decoder->binding))
		binding_set_timer(
			event, (uint64_t)number_of(values, decoder->roles[ROLE_HRTIMER]),
			(uint64_t)number_of(values, decoder->roles[ROLE_TIMER_TIME]),
			(uint64_t)MAX(number_of(values, decoder->roles[ROLE_HARD_EXPIRY]), 0));
}

static inline void
pack_event(const struct event *event, uint16_t type, GString *out)
{
	struct packed_event *packed = (struct packed_event *)put_room(out, sizeof(*packed));

	*packed = (struct packed_event){
		.time = MIN(event->time, TICKS_MAX - 1),
		.other = event->other,
		.task = (uint32_t)MIN(event->task, UINT32_MAX),
		.pid = event->pid,
		.number = packs_prev_state(event->kind) ? event->sw.prev_state : event->number,
		.task_name = event->task_name,
		.other_name = event->other_name,
		.type = type,
		.cpu = event->cpu,
		.kind = event->kind,
		.flags = (uint8_t)event->flags,
	};
	put_done(out, (char *)(packed + 1));
}

static void
append_payload(const struct translator *translator, const struct class_decoder *decoder,
	       const struct values *values, GString *out)
{
	const size_t start = out->len;
	const struct packer packer = { out, start + MAX_PAYLOAD };

	for (size_t i = 0; i < decoder->fields->len; i++) {
		const struct class_field *field = field_at(decoder, i);
		char letters[STATE_TEXT_SIZE];
		size_t length = 0;

		if (field == decoder->roles[ROLE_STATE])
			length = state_spell(&translator->states,
					     (uint64_t)number_of(values, field), letters);
		if (length)
			pack_text(&packer, letters, length);
		else if (field->shown)
			pack_field(&packer, field->name, field->form, value_of(values, field));
	}
	((struct packed_event *)(out->str + start) - 1)->payload_size =
		(uint16_t)(out->len - start);
}

/* The dump's WAIT is asleep or blocked, and its WAIT_FORK and WAIT_CPU are running or runnable. */
static void
pack_statedump(const struct class_decoder *decoder, const struct values *values,
	       const struct event *named, GString *out)
{
	enum {
		WAIT_FORK = 1,
		WAIT_CPU = 2,
		WAIT = 5
	};
	const int64_t status = number_of(values, decoder->status);
	struct event implied = event_at(NULL, EVENT_STATEDUMP, named->time, named->cpu);

	implied.thread.task = named->thread.task;
	implied.pid = (int32_t)number_of(values, decoder->queue);
	implied.sw.prev_state = status == WAIT ? PREV_VOLUNTARY : PREV_PREEMPTED;
	if (status == WAIT || status == WAIT_FORK || status == WAIT_CPU)
		pack_event(&implied, 0, out);
}

/* Patches the prev_state of a switch that is already packed, in `out` or in the file. */
static void
patch_prev_state(const struct translator *translator, uint64_t start, int32_t number, GString *out)
{
	const uint64_t offset = start + offsetof(struct packed_event, number);

	if (offset >= translator->flushed)
		memcpy(out->str + (offset - translator->flushed), &number, sizeof(number));
	else if (pwrite(translator->out_fd, &number, sizeof(number), (off_t)offset) !=
		 sizeof(number))
		_exit(CHILD_NO_SCRATCH);
}

static void
decode_zephyr(struct translator *translator, const struct class_decoder *decoder,
	      struct event *event, GString *out)
{
	const struct zephyr_inference found = zephyr_decode(
		&translator->zephyr, decoder->zephyr_event, event, translator->flushed + out->len);

	translator->last_name = MAX(translator->last_name, event->other_name);
	if (found.prev_state != PREV_UNKNOWN)
		patch_prev_state(translator, found.switch_offset, (int32_t)found.prev_state, out);
	if (found.idle_thread != TASK_NONE) {
		struct event implied = event_at(NULL, EVENT_NAME, event->time, CPU_NONE);

		implied.thread.task = found.idle_thread;
		implied.flags = EVENT_IDLE_THREAD;
		pack_event(&implied, 0, out);
	}
}

bool
translate(struct translator *translator, const bt_event *source, ticks time, uint16_t cpu,
	  GString *out)
{
	const bt_event_class *class = bt_event_borrow_class_const(source);
	const struct class_decoder *decoder = idmap_get(&translator->decoders, (uintptr_t) class);

	if (G_UNLIKELY(!decoder) && !(decoder = class_decoder_new(translator, class)))
		return false;

	struct values values = { { bt_event_borrow_payload_field_const(source) } };
	struct event event;

	if (decoder->has_context) {
		values.scopes[SCOPE_COMMON_CONTEXT] =
			bt_event_borrow_common_context_field_const(source);
		values.scopes[SCOPE_OWN_CONTEXT] =
			bt_event_borrow_specific_context_field_const(source);
	}
	event_init(&event, NULL, decoder->binding.kind, time, cpu);
	read_context(translator, decoder, &values, &event);
	read_roles(translator, decoder, &values, &event);
	if (decoder->is_side_band && !time) { /* it describes the time before the recording */
		event.flags |= EVENT_TIMELESS;
		pack_event(&event, 0, out);
		return true;
	}
	if (G_UNLIKELY(decoder->zephyr_event))
		decode_zephyr(translator, decoder, &event, out);
	pack_event(&event, decoder->type, out);
	if (translator->payloads & KIND(event.kind))
		append_payload(translator, decoder, &values, out);
	if (decoder->status)
		pack_statedump(decoder, &values, &event, out);
	return true;
}

void
translate_loss(uint64_t count, ticks time, uint16_t cpu, GString *out)
{
	const struct event implied = event_loss(time, cpu, count);

	pack_event(&implied, 0, out);
}

#include "lib/read/ctf/translate.h"

#include <unistd.h>

#include "lib/base/put.h"
#include "lib/read/ctf/child.h"
#include "lib/read/ctf/class_decoder.h"

/* LTTng subtracts this from the kernel's priorities. */
#define LTTNG_PRIORITY_OFFSET 100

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
	for (enum field_role role = 0; role < NUMBER_ROLES; role++) {
		if (!decoder->roles[role])
			continue;

		int64_t number = number_of(values, decoder->roles[role]);

		if (translator->from_lttng && (role == ROLE_TASK_PRIO || role == ROLE_OTHER_PRIO))
			number = (int64_t)(int32_t)number + LTTNG_PRIORITY_OFFSET;
		binding_set_number(event, role, number, &translator->states);
	}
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

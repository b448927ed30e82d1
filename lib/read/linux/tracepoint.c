#include "lib/read/linux/tracepoint.h"

#include "lib/read/linux/instance_dedup.h"

static bool
is_plain(const struct tracepoint *tracepoint, enum field_role role, uint32_t size)
{
	const struct format_field *field = tracepoint_field(tracepoint, role);

	return field && field->place == PLACE_FIXED && field->size == size &&
	       (role >= NUMBER_ROLES || field->width == size);
}

static enum tracepoint_shape
shape_of(const struct tracepoint *t)
{
	const struct format *format = &t->format;

	if (t->big_endian || format->common_flags.offset != COMMON_FLAGS_OFFSET ||
	    format->common_flags.size != 1 || format->common_pid.offset != COMMON_PID_OFFSET ||
	    format->common_pid.size != 4 || !is_plain(t, ROLE_OTHER, 4) ||
	    !is_plain(t, ROLE_OTHER_NAME, COMM_SIZE) ||
	    !(is_plain(t, ROLE_OTHER_PRIO, 4) || t->binding.kind == EVENT_MIGRATE))
		return SHAPE_ANY;
	if (t->binding.kind == EVENT_SWITCH && is_plain(t, ROLE_TASK, 4) &&
	    is_plain(t, ROLE_TASK_PRIO, 4) && is_plain(t, ROLE_TASK_NAME, COMM_SIZE) &&
	    is_plain(t, ROLE_STATE, t->kernel->long_size))
		return SHAPE_SWITCH;
	if (KIND(t->binding.kind) & KINDS_READYING && is_plain(t, ROLE_TARGET_CPU, 4) &&
	    (!tracepoint_field(t, ROLE_ORIG_CPU) || is_plain(t, ROLE_ORIG_CPU, 4)) &&
	    (!tracepoint_field(t, ROLE_SUCCESS) || is_plain(t, ROLE_SUCCESS, 4)))
		return SHAPE_THREAD;
	return SHAPE_ANY;
}

static void
require(struct tracepoint *tracepoint, const struct format_field *field)
{
	if (field->place == PLACE_FIXED)
		tracepoint->least_size = MAX(tracepoint->least_size, field->offset + field->size);
}

static void
bind_event(struct tracepoint *tracepoint)
{
	const struct format *format = &tracepoint->format;
	g_autofree const char **names = g_new(const char *, format->count + 1);

	for (size_t i = 0; i < format->count; i++)
		names[i] = format->fields[i].name;
	tracepoint->binding = event_bind(format->name, names, format->count);
	require(tracepoint, &format->common_flags);
	require(tracepoint, &format->common_pid);
	for (enum field_role role = 0; role < ROLE_MESSAGE; role++) {
		const struct format_field *field = tracepoint_field(tracepoint, role);

		if (field) {
			require(tracepoint, field);
			tracepoint->offsets[role] = field->offset;
			tracepoint->roles |= 1U << role;
		}
	}
}

/* Corrects the style of the fields whose declarations are misleading. */
static void
restyle(struct tracepoint *tracepoint, const struct trace_info *info)
{
	struct format_field *fields = tracepoint->format.fields;
	const int state = tracepoint->binding.fields[ROLE_STATE];
	const int frames = tracepoint->binding.fields[ROLE_FRAMES];

	if (state != NO_FIELD) {
		fields[state].style = STYLE_STATE;
		tracepoint->states = g_new(struct state_layout, 1);
		state_layout_init(tracepoint->states,
				  (struct state_evidence){ tracepoint->format.print_format,
							   info->kernel, 0 });
	}
	/* A stack is declared with eight frames or none, and has any number. */
	if (frames != NO_FIELD) {
		fields[frames].place = PLACE_TAIL;
		fields[frames].width = (uint8_t)tracepoint->kernel->long_size;
		fields[frames].style = STYLE_CODE;
		fields[frames].is_array = true;
	}
	/* A system call's strings are in its caller's memory. */
	for (size_t i = 0; tracepoint->binding.call && i < tracepoint->format.count; i++)
		if (fields[i].style == STYLE_KERNEL_STRING)
			fields[i].style = STYLE_HEX;
}

struct tracepoint *
tracepoint_new(struct trace_info *info, struct kernel *kernel, const char *system, uint16_t id,
	       struct cursor text)
{
	struct tracepoint *tracepoint = g_new0(struct tracepoint, 1);
	struct format *format = &tracepoint->format;

	tracepoint->kernel = kernel;
	tracepoint->big_endian = text.big_endian = kernel->big_endian;
	if (!text.length || !format_parse(format, text, kernel->long_size)) {
		format->name = text_intern_printf("event_%u", id);
		tracepoint->damaged = text.length != 0;
	}
	bind_event(tracepoint);
	restyle(tracepoint, info);
	tracepoint->shape = shape_of(tracepoint);
	if (tracepoint->damaged)
		tracepoint->least_size = UINT32_MAX;
	tracepoint->type = event_type_new(info, system, format->name, tracepoint_ops(tracepoint));
	return tracepoint;
}

void
tracepoint_free(struct tracepoint *tracepoint)
{
	format_clear(&tracepoint->format);
	g_free(tracepoint->states);
	g_free(tracepoint);
}

static inline int64_t
signed_number(const struct format_field *field, struct bytes record, bool big_endian)
{
	return format_field_signed(field, format_field_number(field, record, big_endian));
}

static name_id
name_of(struct batch *batch, const char *text)
{
	return text ? batch_name(batch, text, strlen(text)) : 0;
}

static name_id
function_at(const struct tracepoint *tracepoint, uint64_t address, struct batch *batch)
{
	return name_of(batch,
		       symbols_find(kernel_text_symbols(&tracepoint->kernel->text), address));
}

/* A string that printk_formats lacks gives no name, except that an IPI gets a general one. */
static void
decode_kernel_string(const struct tracepoint *tracepoint, enum field_role role, uint64_t address,
		     struct batch *batch, struct event *event)
{
	const char *text = kernel_text_string(&tracepoint->kernel->text, address);

	binding_set_name(
		event, role,
		name_of(batch, text || !(KIND(event->kind) & KINDS_INTERRUPT) ? text : "ipi"));
}

static uint64_t
number_or_zero(const struct tracepoint *tracepoint, enum field_role role, struct bytes record)
{
	const struct format_field *field = tracepoint_field(tracepoint, role);

	return field ? format_field_number(field, record, tracepoint->big_endian) : 0;
}

G_GNUC_NO_INLINE static void
decode_any(const struct tracepoint *tracepoint, struct bytes record, struct batch *batch,
	   struct event *event)
{
	const struct format *format = &tracepoint->format;
	const bool big_endian = tracepoint->big_endian;

	if (format->common_pid.size)
		binding_set_number(event, ROLE_TASK,
				   signed_number(&format->common_pid, record, big_endian), NULL);
	if (format->common_flags.size)
		event->flags |= event_flags_from_common_flags(
			(unsigned)format_field_number(&format->common_flags, record, big_endian));
	binding_start(&tracepoint->binding, event);
	for (unsigned roles = tracepoint->roles & ~TIMER_ROLES; roles; roles &= roles - 1) {
		const enum field_role role = (enum field_role)__builtin_ctz(roles);
		const struct format_field *field =
			&format->fields[tracepoint->binding.fields[role]];

		if (role == ROLE_ADDRESS) {
			event->address = format_field_number(field, record, big_endian);
		} else if (role < NUMBER_ROLES) {
			binding_set_number(event, role, signed_number(field, record, big_endian),
					   tracepoint->states);
		} else if (event->kind == EVENT_BLOCKED_REASON) {
			event->blocked.caller = function_at(
				tracepoint, format_field_number(field, record, big_endian), batch);
		} else if (field->style == STYLE_KERNEL_STRING) {
			decode_kernel_string(tracepoint, role,
					     format_field_number(field, record, big_endian), batch,
					     event);
		} else {
			const struct bytes name = format_field_bytes(field, record, big_endian);

			binding_set_name(event, role,
					 name.size ? batch_name(batch, name.start, name.size) : 0);
		}
	}
	if (event->kind == EVENT_TIMER_ENTRY)
		event->other_name = function_at(tracepoint, event->address, batch);
	if (binding_has_timer(&tracepoint->binding))
		binding_set_timer(event, number_or_zero(tracepoint, ROLE_HRTIMER, record),
				  number_or_zero(tracepoint, ROLE_TIMER_TIME, record),
				  number_or_zero(tracepoint, ROLE_HARD_EXPIRY, record));
}

static inline task_id
load_task(const uint8_t *bytes)
{
	return task_of_tid((int32_t)load_u32(bytes, false));
}

static inline priority
load_priority(const uint8_t *bytes)
{
	return priority_of_number((int32_t)load_u32(bytes, false));
}

void
tracepoint_decode(const struct tracepoint *tracepoint, const uint8_t *record, size_t size,
		  struct batch *batch, struct event *event)
{
	const uint32_t *at = tracepoint->offsets;

	if (tracepoint->shape == SHAPE_ANY) {
		decode_any(tracepoint, (struct bytes){ record, size }, batch, event);
		return;
	}
	event->flags |= tracepoint->binding.flags |
			event_flags_from_common_flags(record[COMMON_FLAGS_OFFSET]);
	event->other = load_task(record + at[ROLE_OTHER]);
	event->other_name = batch_name16(batch, record + at[ROLE_OTHER_NAME]);
	if (tracepoint->shape == SHAPE_SWITCH) {
		const uint64_t state = load_unsigned(record + at[ROLE_STATE],
						     tracepoint->kernel->long_size, false);

		event->sw.prev = load_task(record + at[ROLE_TASK]);
		event->sw.prev_comm = batch_name16(batch, record + at[ROLE_TASK_NAME]);
		event->sw.prev_state = (uint8_t)prev_state_from_number(tracepoint->states, state);
		event->sw.prev_prio = load_priority(record + at[ROLE_TASK_PRIO]);
		event->sw.next_prio = load_priority(record + at[ROLE_OTHER_PRIO]);
	} else {
		event->task = load_task(record + COMMON_PID_OFFSET);
		event->target_cpu = event_cpu_number(load_u32(record + at[ROLE_TARGET_CPU], false));
		if (tracepoint->roles & ROLE(OTHER_PRIO))
			event->wakeup.prio = load_priority(record + at[ROLE_OTHER_PRIO]);
		else if (tracepoint->roles & ROLE(ORIG_CPU))
			event->migrate.orig_cpu =
				event_cpu_number(load_u32(record + at[ROLE_ORIG_CPU], false));
		if (tracepoint->roles & 1U << ROLE_SUCCESS)
			binding_set_number(event, ROLE_SUCCESS,
					   load_u32(record + at[ROLE_SUCCESS], false), NULL);
	}
}

static uint64_t
digest_field(uint64_t digest, const struct format_field *field, struct bytes record,
	     bool big_endian)
{
	const struct bytes bytes = format_field_bytes(field, record, big_endian);
	const bool is_text = field->style == STYLE_TEXT && bytes.size;

	return digest_add(digest, bytes.start,
			  is_text ? strnlen((const char *)bytes.start, bytes.size) : bytes.size);
}

uint64_t
tracepoint_digest(const struct tracepoint *tracepoint, const uint8_t *record, size_t size)
{
	const struct format *format = &tracepoint->format;
	const struct bytes bytes = { record, size };
	uint64_t digest = (tracepoint->type.index + 1) * UINT64_C(0x9e3779b97f4a7c15);

	digest = digest_field(digest, &format->common_pid, bytes, tracepoint->big_endian);
	for (size_t i = 0; i < format->count; i++)
		digest = digest_field(digest, &format->fields[i], bytes, tracepoint->big_endian);
	return digest;
}

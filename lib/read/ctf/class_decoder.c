#include "lib/read/ctf/class_decoder.h"

#include "lib/trace/fields.h"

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

const struct class_decoder *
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

#include "lib/read/evtr/own.h"

#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/evtr/vocabulary.h"
#include "lib/read/evtr/tail.h"
#include "lib/symbols/symbolizer.h"

static void fields(const struct event *event, struct field_list *list);

/* It has none of the punctuation of DragonFly's line. */
static void
describe(const struct event *event, GString *out)
{
	g_string_append_c(g_string_append(out, event->type->name), '\t');
	fields(event, &(struct field_list){ .out = out });
}

static const struct event_ops plain_ops = { .fields = fields, .describe = describe };
static const struct event_ops text_ops = { .fields = fields,
					   .describe = describe,
					   .message = tail_message };
static const struct event_ops stack_ops = {
	.fields = fields, .describe = describe, .stack = tail_stack, .stack_hash = tail_hash
};

static bool
is_key(const char *text)
{
	return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_DIGITS "_")];
}

/* Takes "key=value" apart. The value must be plain text or else one conversion. */
static bool
parse_pair(char *word, struct pair *pair, size_t *arguments)
{
	char *value = strchr(word, '=');

	if (!value)
		return false;
	*value++ = '\0';
	if (!is_key(word) || !*value || strchr(value + 1, '%'))
		return false;
	*pair = (struct pair){ .key = text_intern(word), .member = MEMBER_COUNT };
	if (*value == '%')
		pair->argument = (*arguments)++;
	else
		pair->text = text_intern(value);
	return true;
}

/* Returns the interned verb, and adds the pairs after it. Returns NULL for any other shape. */
static const char *
parse_format(const struct printf_format *format, GArray *pairs)
{
	g_auto(GStrv) words = g_strsplit(format->whole.raw->str, " ", -1);
	size_t arguments = 0;

	if (!words[0] || !is_key(words[0]))
		return NULL;
	for (char **word = words + 1; *word; word++) {
		struct pair pair;

		if (!parse_pair(*word, &pair, &arguments))
			return NULL;
		g_array_append_val(pairs, pair);
	}
	return arguments == format->count ? text_intern(words[0]) : NULL;
}

/* Returns the index of `word`, or `count` if it is not among them. */
static size_t
word_index(const char *const *words, size_t count, const char *word)
{
	size_t i = 0;

	while (i < count && g_strcmp0(words[i], word) != 0)
		i++;
	return i;
}

static void
bind_text(struct probe_type *type, const struct pair *pair)
{
	struct event *blank = &type->blank;
	g_auto(GStrv) words = g_strsplit(pair->text, ",", -1);
	const size_t state =
		word_index(prev_state_words, G_N_ELEMENTS(prev_state_words), pair->text);

	if (verbs[blank->kind].has_prev_state && strcmp(pair->key, "leave") == 0 &&
	    state < G_N_ELEMENTS(prev_state_words))
		blank->sw.prev_state = (uint8_t)state;
	for (size_t bit = 0; strcmp(pair->key, "flags") == 0 && bit < G_N_ELEMENTS(flag_words);
	     bit++)
		if (g_strv_contains((const char *const *)words, flag_words[bit]))
			blank->flags |= (uint16_t)(1U << bit);
	if (strcmp(pair->key, TAIL_KEY) == 0)
		type->type.ops = strcmp(pair->text, TAIL_TEXT) == 0    ? &text_ops
				 : strcmp(pair->text, TAIL_STACK) == 0 ? &stack_ops
								       : &plain_ops;
}

static void
bind_argument(struct probe_type *type, struct pair *pair)
{
	const size_t member = word_index(verbs[type->blank.kind].keys, MEMBER_COUNT, pair->key);
	const bool is_name = member == MEMBER_TASK_NAME || member == MEMBER_OTHER_NAME;
	const struct conversion *conversion = &type->format.conversions[pair->argument];

	if (is_name != (conversion->letter == 's'))
		return;
	pair->member = (uint8_t)member;
	type->has_other_name |= member == MEMBER_OTHER_NAME;
	if (member == MEMBER_TASK) {
		type->least_size_with_task =
			(uint32_t)(PROBE_HEAD_SIZE + type->format.data_size[WORD_8]);
		type->task_place = conversion->places[WORD_8];
	}
}

static inline void
decode_one(const struct arguments *arguments, struct event *event)
{
	const struct probe_type *type = (const struct probe_type *)event->type;

	for (const struct pair *pair = type->pairs; pair->key; pair++) {
		if (pair->member == MEMBER_COUNT)
			continue;

		const uint64_t value = argument_unsigned(arguments, pair->argument);

		if (pair->member == MEMBER_TASK)
			event->task = value;
		else if (pair->member == MEMBER_OTHER)
			event->other = value;
		else if (pair->member == MEMBER_PID)
			event->pid = MAX((int32_t)value, PID_NONE);
		else if (pair->member == MEMBER_NUMBER)
			event->number = MAX((int32_t)value, -1);
		else if (pair->member == MEMBER_TARGET_CPU)
			event->target_cpu = event_cpu_number((int32_t)value);
		else if (pair->member == MEMBER_ORIG_CPU)
			event->orig_cpu = event_cpu_number((int32_t)value);
		else if (pair->member == MEMBER_TASK_PRIO)
			event->task_prio = priority_of_number((int32_t)value);
		else if (pair->member == MEMBER_OTHER_PRIO)
			event->other_prio = priority_of_number((int32_t)value);
		else if (pair->member == MEMBER_TASK_NAME)
			event->task_name = argument_name(arguments, pair->argument);
		else if (pair->member == MEMBER_OTHER_NAME)
			event->other_name = argument_name(arguments, pair->argument);
		else if (pair->member == MEMBER_TIMER_TIME)
			event->timer.now = value;
		else
			event->timer.slack = (uint32_t)value;
	}
}

static void
decode(const struct like_probes *probes)
{
	for (struct event *const *at = probes->first; at < probes->end; at++) {
		const struct arguments arguments = probes_arguments(probes, *at);

		decode_one(&arguments, *at);
	}
}

void
own_fill_in_tasks(struct batch *batch)
{
	for (struct event *event = batch->events; event < batch->events + batch->count; event++) {
		const struct probe_type *type = (const struct probe_type *)event->type;

		if (type && event_size(event) >= type->least_size_with_task)
			event->task = argument_at(probe_data(event), type->task_place);
	}
}

static void
list_text_pair(const struct event *event, const struct pair *pair, struct field_list *list)
{
	const struct probe_type *type = (const struct probe_type *)event->type;
	struct frame frames[MAX_FRAMES];

	if (type->type.ops == &plain_ops || strcmp(pair->key, TAIL_KEY) != 0)
		field_string(list, pair->key, pair->text);
	else if (type->type.ops == &text_ops)
		field_message(list, TAIL_TEXT, event);
	else
		field_frames(list, TAIL_STACK, type->symbolizer, frames, tail_stack(event, frames));
}

static void
fields(const struct event *event, struct field_list *list)
{
	const struct probe_type *type = (const struct probe_type *)event->type;
	const struct arguments arguments = probe_arguments(type, event->payload, event_size(event));

	for (const struct pair *pair = type->pairs; pair->key; pair++) {
		if (pair->text)
			list_text_pair(event, pair, list);
		else if (arguments.data)
			probe_list_argument(list, pair->key, &arguments, pair->argument);
		/* A name is stored only once, and a listing fills it in. */
		if (pair->member == MEMBER_OTHER && !type->has_other_name &&
		    verbs[event->kind].keys[MEMBER_OTHER_NAME])
			field_string(list, verbs[event->kind].keys[MEMBER_OTHER_NAME],
				     name_text(event->other_name));
	}
}

static enum event_kind
kind_of(const char *verb)
{
	for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++)
		if (g_strcmp0(verbs[kind].name, verb) == 0)
			return (enum event_kind)kind;
	return EVENT_OTHER;
}

/* To a user, all the formats of a verb are one type of event. */
static void
adopt_verb(struct probe_type *type, const char *verb)
{
	const bool is_outside = g_str_has_prefix(verb, OUTSIDE_PREFIX);
	const enum event_kind kind = kind_of(verb + (is_outside ? strlen(OUTSIDE_PREFIX) : 0));

	type->type.name = verb;
	type->type.ops = &plain_ops;
	if (is_outside && !(KINDS_OUTSIDE & KIND(kind)))
		return;
	type->blank.kind = (uint8_t)kind;
	type->blank.flags = is_outside ? EVENT_OUTSIDE : 0;
	if (verbs[type->blank.kind].has_prev_state)
		type->blank.sw.prev_state = PREV_UNKNOWN;
}

struct probe_type *
own_type_new(struct trace_info *info, const char *text, const struct evtr_strings *strings)
{
	struct probe_type *type = probe_type_new(info, text, strings, false);
	g_autoptr(GArray) pairs = g_array_new(TRUE, FALSE, sizeof(struct pair));
	const char *verb =
		type->blank.kind == EVENT_OTHER ? parse_format(&type->format, pairs) : NULL;

	if (!verb)
		return type;
	adopt_verb(type, verb);
	type->symbolizer = info->symbolizer;
	type->pairs = (struct pair *)g_array_free(g_steal_pointer(&pairs), FALSE);
	type->decode = type->format.count ? decode : NULL;
	for (struct pair *pair = type->pairs; pair->key; pair++) {
		if (pair->text)
			bind_text(type, pair);
		else
			bind_argument(type, pair);
	}
	return type;
}

bool
own_is_heading(const struct event *first)
{
	return first->flags & EVENT_TIMELESS && g_str_has_prefix(first->type->name, HEADING_PREFIX);
}

/* Returns the interned value of `key`, or NULL. */
static const char *
heading_text(const GArray *pairs, const struct arguments *arguments, const char *key)
{
	for (size_t i = 0; i < pairs->len; i++) {
		const struct pair *pair = &g_array_index(pairs, struct pair, i);

		if (strcmp(pair->key, key) != 0)
			continue;
		if (pair->text)
			return pair->text;

		const struct evtr_string *string =
			arguments->data ? argument_string(arguments, pair->argument) : NULL;

		return string ? text_intern(string->raw.str) : NULL;
	}
	return NULL;
}

bool
own_read_heading(const struct event *heading, struct trace_info *info, GError **err)
{
	const struct probe_type *type = (const struct probe_type *)heading->type;
	const struct arguments arguments =
		probe_arguments(type, heading->payload, event_size(heading));
	const uint64_t version =
		g_ascii_strtoull(type->type.name + strlen(HEADING_PREFIX), NULL, 10);
	g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));

	if (version > LATEST_VERSION)
		return fail(err,
			    "this trace is in version %" PRIu64
			    " of the stored format, and needs a newer evtranalyze: this one reads "
			    "version %d",
			    version, LATEST_VERSION);
	if (!parse_format(&type->format, pairs) || version == 0)
		return fail(err, "the probe that heads the trace is damaged");

	const char *ids = heading_text(pairs, &arguments, "ids");
	const char *cpus = heading_text(pairs, &arguments, "cpus");
	guint64 count;

	info->host = heading_text(pairs, &arguments, "host");
	info->kernel = heading_text(pairs, &arguments, "kernel");
	info->machine = heading_text(pairs, &arguments, "machine");
	trace_info_set_address_ids(info, g_strcmp0(ids, ADDRESS_IDS) == 0);
	if (!info->ids_are_addresses)
		info->switches_advice = NULL;
	if (g_strcmp0(cpus, NO_CPUS) == 0)
		info->cpus = 0;
	else if (cpus &&
		 g_ascii_string_to_unsigned(cpus, 10, EVTR_NO_CPU + 1, MAX_CPUS, &count, NULL))
		info->cpus = (uint32_t)count;
	info->names_are_formats = false;
	return true;
}

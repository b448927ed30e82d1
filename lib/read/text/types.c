#include "lib/read/text/types.h"

#include <pthread.h>

#include "lib/read/text/forms.h"
#include "lib/read/text/payload.h"

#define SLOT_BITS 15

_Static_assert(MAX_TYPES < 1 << SLOT_BITS, "a search ends at a free slot");

struct text_types {
	struct trace_info *info;
	const struct dialect *dialect;
	pthread_mutex_t lock; /* guards the adding of a type */
	GPtrArray *all;
	_Atomic(struct text_type *) slots[1 << SLOT_BITS];
};

struct split_binding {
	uint64_t names; /* a hash of the fields' names */
	struct event_binding binding;
};

static void
type_free(void *data)
{
	struct text_type *type = data;

	for (size_t i = 0; i < KEPT_BINDINGS; i++)
		g_free(type->bindings[i]);
	g_free((char *)type->spelt.at);
	g_free(type->forms);
	g_free(type);
}

struct text_types *
text_types_new(struct trace_info *info, const struct dialect *dialect)
{
	struct text_types *types = g_new0(struct text_types, 1);

	types->info = info;
	types->dialect = dialect;
	types->all = g_ptr_array_new_with_free_func(type_free);
	pthread_mutex_init(&types->lock, NULL);
	return types;
}

void
text_types_free(struct text_types *types)
{
	pthread_mutex_destroy(&types->lock);
	g_ptr_array_unref(types->all);
	g_free(types);
}

/* Returns the interned name that the event has in a binary trace. */
static const char *
proper_name(enum naming naming, const char *spelt)
{
	if (naming == NAMING_CALL)
		return text_intern_printf("sys_enter_%s", spelt + strlen("sys_"));
	if (naming == NAMING_RETURN)
		return text_intern_printf("sys_exit_%s", spelt + strlen("sys_"));
	/*
	 * A marker is named after the function that wrote it, or an address if symbols are hidden.
	 */
	return text_intern(*spelt == '0' ? "tracing_mark_write" : spelt);
}

static enum event_kind
expected_kind(const struct text_type *type)
{
	if (strcmp(type->type.name, "kernel_stack") == 0 ||
	    strcmp(type->type.name, "user_stack") == 0)
		return EVENT_STACK;
	if (type->form_count)
		return type->forms[0].binding.kind;
	return event_bind(type->type.name, NULL, 0).kind;
}

static struct text_type *
type_new(const struct text_types *types, enum naming naming, struct token spelt)
{
	struct text_type *type = g_new0(struct text_type, 1);
	const size_t system_length = naming == NAMING_PLAIN ? event_system_length(spelt) : 0;
	const size_t length = system_length ? event_without_modifiers(spelt).length : spelt.length;
	g_autofree char *last_part = g_strndup(spelt.at + system_length, length - system_length);
	const char *name = proper_name(naming, last_part);
	const char *system = g_str_has_prefix(name, "sys_enter_") ? "syscalls" : NULL;

	type->dialect = types->dialect;
	type->symbolizer = types->info->symbolizer;
	type->naming = naming;
	type->spelt = (struct token){ g_memdup2(spelt.at, spelt.length), spelt.length };
	memcpy(type->start, spelt.at, MIN(spelt.length, sizeof(type->start)));
	type->forms = forms_compile(naming == NAMING_SAMPLE ? "perf-sample" : name,
				    &type->form_count, &system);
	if (system_length)
		system = text_intern_printf("%.*s", (int)system_length - 1, spelt.at);
	type->type = event_type_new(types->info, system, name, NULL);
	type->kind = expected_kind(type);
	type->type.ops = payload_ops(type);
	return type;
}

/* Fills a slot, unless another thread just has. It returns false if there are too many types. */
static bool
fill_slot(struct text_types *types, size_t slot, enum naming naming, struct token spelt)
{
	pthread_mutex_lock(&types->lock);
	if (!types->slots[slot] && types->all->len < MAX_TYPES) {
		struct text_type *type = type_new(types, naming, spelt);

		g_ptr_array_add(types->all, type);
		types->slots[slot] = type;
	}
	pthread_mutex_unlock(&types->lock);
	return types->slots[slot] != NULL;
}

static inline size_t
first_slot(const scan_block start[2], struct token spelt)
{
	const scan_block mixed = start[0] ^ start[1];
	uint64_t hash = load_u64(&mixed, false) * UINT64_C(0xff51afd7ed558ccd) >> 7 ^
			load_u64((const char *)&mixed + 8, false);

	for (size_t i = 2 * SCAN_WIDTH; i < spelt.length; i++)
		hash = hash * 31 + (uint8_t)spelt.at[i];
	return hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
}

struct text_type *
text_types_find(struct text_types *types, const struct columns *columns)
{
	const struct token spelt = columns->event;
	const size_t kept = MIN(spelt.length, 2 * SCAN_WIDTH), first = MIN(kept, SCAN_WIDTH);
	const scan_block start[2] = { block_of(spelt.at, first),
				      block_of(spelt.at + SCAN_WIDTH, kept - first) };

	for (size_t slot = first_slot(start, spelt);; slot = (slot + 1) % (1 << SLOT_BITS)) {
		if (G_UNLIKELY(!types->slots[slot]) &&
		    !fill_slot(types, slot, columns->naming, spelt))
			return NULL;

		struct text_type *type = types->slots[slot];

		if (!block_bits((type->start[0] != start[0]) | (type->start[1] != start[1])) &&
		    type->spelt.length == spelt.length && type->naming == columns->naming &&
		    (kept == spelt.length || memcmp(type->spelt.at, spelt.at, spelt.length) == 0))
			return type;
	}
}

void
type_read_body(const struct text_type *type, struct token text, struct body *body)
{
	const char *at = text.at;

	/* libtraceevent then prints the raw fields. */
	if (G_UNLIKELY(*at == '[') && take_text(&at, "[FAILED TO PARSE] "))
		text = token_between(at, token_end(text));
	if (G_LIKELY(body_match(body, text, type->forms, type->form_count)))
		return;
	if (type->kind != EVENT_SYSCALL_ENTRY || !body_split_arguments(body, text))
		body_split(body, text);
}

static uint64_t
hash_names(const struct body *body)
{
	uint64_t hash = body->count;

	for (size_t i = 0; i < body->count; i++)
		hash = (hash ^ g_str_hash(body->names[i])) * UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}

struct event_binding
type_split_binding(struct text_type *type, const struct body *body)
{
	struct split_binding found = { .names = hash_names(body) }, *kept = NULL;
	size_t i = 0;

	for (; i < KEPT_BINDINGS && (kept = type->bindings[i]); i++)
		if (kept->names == found.names)
			return kept->binding;
	found.binding = event_bind(type->type.name, body->names, body->count);
	if (i < KEPT_BINDINGS) {
		struct split_binding *copy = g_memdup2(&found, sizeof(found));

		if (!atomic_compare_exchange_strong(&type->bindings[i], &kept, copy))
			g_free(copy);
	}
	return found.binding;
}

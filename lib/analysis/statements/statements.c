#include "lib/analysis/statements/statements.h"

#include "lib/base/error.h"
#include "lib/base/put.h"

#define MAX_REMEMBERED 250000
#define MAX_INDEX_NAMES 32
#define MAX_SUGGESTIONS 12

enum relevance {
	UNSEEN,
	IRRELEVANT,
	RELEVANT,
};

static const char *
look_up(void *self, const char *variable)
{
	struct variable_watch *watch = self;
	g_autofree char *root = g_strndup(variable, statement_name_length(variable));

	if (!g_hash_table_contains(watch->index_roots, root)) {
		g_hash_table_add(watch->index_roots, g_steal_pointer(&root));
		watch->met_new_root = true;
	}
	return g_hash_table_lookup(watch->values, variable);
}

static bool
is_under_index_root(const struct variable_watch *watch, const char *text)
{
	if (!g_hash_table_size(watch->index_roots))
		return false;

	g_autofree char *root = g_strndup(text, statement_name_length(text));

	return g_hash_table_contains(watch->index_roots, root);
}

static enum relevance
judge(struct variable_watch *watch, const char *format)
{
	if (*format != '#')
		return IRRELEVANT;
	g_ptr_array_add(watch->formats, (char *)format);
	format += 1 + strspn(format + 1, " \t");

	const size_t length = statement_name_length(format);
	const bool same =
		length == strlen(watch->root) && strncmp(format, watch->root, length) == 0;

	return same || format[length] == '%' || is_under_index_root(watch, format) ? RELEVANT
										   : IRRELEVANT;
}

static bool
is_relevant(struct variable_watch *watch, const struct event_type *type)
{
	while (watch->relevance->len <= type->index)
		g_byte_array_append(watch->relevance, &(uint8_t){ UNSEEN }, 1);

	uint8_t *relevance = &watch->relevance->data[type->index];

	if (*relevance == UNSEEN)
		*relevance = (uint8_t)judge(watch, type->name);
	return *relevance == RELEVANT;
}

static bool
spell_target(struct variable_watch *watch)
{
	const char *at = watch->run.options.operands[0];
	const struct scope scope = { watch, look_up };

	g_string_truncate(watch->target, 0);
	return statement_take_variable(&at, &scope, watch->target) && !*at;
}

G_GNUC_NO_INLINE static void
take_statement(struct variable_watch *watch, const struct event *event, bool selected)
{
	const struct scope scope = { watch, look_up };

	put_done(watch->text, watch->text->str);
	event->type->ops->message(event, watch->text);
	if (!statement_parse(watch->text->str, &scope, watch->assignee, &watch->value))
		return;
	if ((!watch->indirect || spell_target(watch)) &&
	    g_string_equal(watch->assignee, watch->target)) {
		watch->assignments++;
		watch->on_assignment(watch, &watch->value, event, selected);
	}
	if (is_under_index_root(watch, watch->assignee->str) &&
	    g_hash_table_size(watch->values) <= MAX_REMEMBERED)
		g_hash_table_insert(
			watch->values, g_strdup(watch->assignee->str),
			g_strconcat(watch->value.constructor->str, watch->value.text->str, NULL));
}

static void
on_event(void *self, const struct observed_event *observed)
{
	if (observed->event->type && is_relevant(self, observed->event->type))
		take_statement(self, observed->event, observed->selected);
}

void
watch_start(struct variable_watch *watch)
{
	g_hash_table_remove_all(watch->values);
	g_byte_array_set_size(watch->relevance, 0);
	g_ptr_array_set_size(watch->formats, 0);
	watch->met_new_root = false;
	watch->assignments = 0;
}

static bool
never_assigned(const struct variable_watch *watch, GError **err)
{
	g_autoptr(GString) formats = g_string_new(NULL);

	if (!watch->formats->len)
		return fail(
			err,
			"%s: no statements here; they are evtr probes whose format starts with #",
			watch->run.query->path);
	for (size_t i = 0; i < MIN(watch->formats->len, MAX_SUGGESTIONS); i++)
		g_string_append_printf(formats, "\n  %s",
				       (char *)g_ptr_array_index(watch->formats, i));
	return fail(err, "%s: nothing is assigned to %s; the statements are:%s%s",
		    watch->run.query->path, watch->run.options.operands[0], formats->str,
		    watch->formats->len > MAX_SUGGESTIONS ? "\n  (`stats events` lists the rest)"
							  : "");
}

static bool
needs_another_pass(void *self)
{
	const struct variable_watch *watch = self;

	return watch->met_new_root && g_hash_table_size(watch->index_roots) <= MAX_INDEX_NAMES;
}

bool
watch_begin(struct variable_watch *watch, assignment_func *on_assignment, GError **err)
{
	const char *variable = watch->run.options.operands[0];
	struct observer *observer = &watch->run.observer;

	observer->kinds = KINDS_STATEMENT;
	observer->scope = ANY_EVENT | NO_THREADS;
	observer->on_event = on_event;
	observer->needs_another_pass = needs_another_pass;
	watch->on_assignment = on_assignment;
	watch->root = g_strndup(variable, statement_name_length(variable));
	watch->index_roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	watch->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	watch->relevance = g_byte_array_new();
	watch->formats = g_ptr_array_new();
	watch->target = g_string_new(NULL);
	watch->text = g_string_new(NULL);
	watch->assignee = g_string_new(NULL);
	watch->value =
		(struct value){ .constructor = g_string_new(NULL), .text = g_string_new(NULL) };
	watch->indirect = !spell_target(watch);
	return !watch->indirect || watch->met_new_root ||
	       misuse(err, "%s is not a variable; write one as in disk[0].depth", variable);
}

bool
watch_check(const struct variable_watch *watch, GError **err)
{
	if (watch->met_new_root || g_hash_table_size(watch->values) > MAX_REMEMBERED)
		return fail(err, "%s: too many variables are used as indexes",
			    watch->run.query->path);
	return watch->assignments || never_assigned(watch, err);
}

void
watch_clear(struct analysis_run *run)
{
	const struct variable_watch *watch = (struct variable_watch *)run;
	GString *const strings[] = { watch->target, watch->text, watch->assignee,
				     watch->value.constructor, watch->value.text };

	g_free(watch->root);
	g_hash_table_unref(watch->index_roots);
	g_hash_table_unref(watch->values);
	g_byte_array_unref(watch->relevance);
	g_ptr_array_unref(watch->formats);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_string_free(strings[i], TRUE);
}

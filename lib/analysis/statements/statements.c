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
	struct follower *follower = self;
	g_autofree char *root = g_strndup(variable, statement_name_length(variable));

	if (!g_hash_table_contains(follower->index_roots, root)) {
		g_hash_table_add(follower->index_roots, g_steal_pointer(&root));
		follower->met_new_root = true;
	}
	return g_hash_table_lookup(follower->values, variable);
}

static bool
is_under_index_root(const struct follower *follower, const char *text)
{
	if (!g_hash_table_size(follower->index_roots))
		return false;

	g_autofree char *root = g_strndup(text, statement_name_length(text));

	return g_hash_table_contains(follower->index_roots, root);
}

static enum relevance
judge(struct follower *follower, const char *format)
{
	if (*format != '#')
		return IRRELEVANT;
	g_ptr_array_add(follower->formats, (char *)format);
	format += 1 + strspn(format + 1, " \t");

	const size_t length = statement_name_length(format);
	const bool same =
		length == strlen(follower->root) && strncmp(format, follower->root, length) == 0;

	return same || format[length] == '%' || is_under_index_root(follower, format) ? RELEVANT
										      : IRRELEVANT;
}

static bool
is_relevant(struct follower *follower, const struct event_type *type)
{
	while (follower->relevance->len <= type->index)
		g_byte_array_append(follower->relevance, &(uint8_t){ UNSEEN }, 1);

	uint8_t *relevance = &follower->relevance->data[type->index];

	if (*relevance == UNSEEN)
		*relevance = (uint8_t)judge(follower, type->name);
	return *relevance == RELEVANT;
}

static bool
spell_target(struct follower *follower)
{
	const char *at = follower->run.options.operands[0];
	const struct scope scope = { follower, look_up };

	g_string_truncate(follower->target, 0);
	return statement_take_variable(&at, &scope, follower->target) && !*at;
}

G_GNUC_NO_INLINE static void
take_statement(struct follower *follower, const struct event *event, bool selected)
{
	const struct scope scope = { follower, look_up };

	put_done(follower->text, follower->text->str);
	event->type->ops->message(event, follower->text);
	if (!statement_parse(follower->text->str, &scope, follower->assignee, &follower->value))
		return;
	if ((!follower->indirect || spell_target(follower)) &&
	    g_string_equal(follower->assignee, follower->target)) {
		follower->assignments++;
		follower->on_assignment(follower, &follower->value, event, selected);
	}
	if (is_under_index_root(follower, follower->assignee->str) &&
	    g_hash_table_size(follower->values) <= MAX_REMEMBERED)
		g_hash_table_insert(follower->values, g_strdup(follower->assignee->str),
				    g_strconcat(follower->value.constructor->str,
						follower->value.text->str, NULL));
}

static void
on_event(void *self, const struct observed_event *observed)
{
	if (observed->event->type && is_relevant(self, observed->event->type))
		take_statement(self, observed->event, observed->selected);
}

void
follower_start(struct follower *follower)
{
	g_hash_table_remove_all(follower->values);
	g_byte_array_set_size(follower->relevance, 0);
	g_ptr_array_set_size(follower->formats, 0);
	follower->met_new_root = false;
	follower->assignments = 0;
}

static bool
never_assigned(const struct follower *follower, GError **err)
{
	g_autoptr(GString) formats = g_string_new(NULL);

	if (!follower->formats->len)
		return fail(
			err,
			"%s: no statements here; they are evtr probes whose format starts with #",
			query_path(follower->run.query));
	for (size_t i = 0; i < MIN(follower->formats->len, MAX_SUGGESTIONS); i++)
		g_string_append_printf(formats, "\n  %s",
				       (char *)g_ptr_array_index(follower->formats, i));
	return fail(err, "%s: nothing is assigned to %s; the statements are:%s%s",
		    query_path(follower->run.query), follower->run.options.operands[0],
		    formats->str,
		    follower->formats->len > MAX_SUGGESTIONS ? "\n  (`stats events` lists the rest)"
							     : "");
}

static bool
needs_another_pass(void *self)
{
	const struct follower *follower = self;

	return follower->met_new_root &&
	       g_hash_table_size(follower->index_roots) <= MAX_INDEX_NAMES;
}

bool
follower_begin(struct follower *follower, assignment_func *on_assignment, GError **err)
{
	const char *variable = follower->run.options.operands[0];
	struct observer *observer = &follower->run.observer;

	observer->kinds = KINDS_STATEMENT;
	observer->scope = ANY_EVENT;
	observer->on_event = on_event;
	observer->needs_another_pass = needs_another_pass;
	follower->on_assignment = on_assignment;
	follower->root = g_strndup(variable, statement_name_length(variable));
	follower->index_roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	follower->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	follower->relevance = g_byte_array_new();
	follower->formats = g_ptr_array_new();
	follower->target = g_string_new(NULL);
	follower->text = g_string_new(NULL);
	follower->assignee = g_string_new(NULL);
	follower->value =
		(struct value){ .constructor = g_string_new(NULL), .text = g_string_new(NULL) };
	follower->indirect = !spell_target(follower);
	return !follower->indirect || follower->met_new_root ||
	       misuse(err, "%s is not a variable; write one as in disk[0].depth", variable);
}

bool
follower_check(const struct follower *follower, GError **err)
{
	if (follower->met_new_root || g_hash_table_size(follower->values) > MAX_REMEMBERED)
		return fail(err, "%s: too many variables are used as indexes",
			    query_path(follower->run.query));
	return follower->assignments || never_assigned(follower, err);
}

void
follower_clear(struct analysis_run *run)
{
	const struct follower *follower = (struct follower *)run;
	GString *const strings[] = { follower->target, follower->text, follower->assignee,
				     follower->value.constructor, follower->value.text };

	g_free(follower->root);
	g_hash_table_unref(follower->index_roots);
	g_hash_table_unref(follower->values);
	g_byte_array_unref(follower->relevance);
	g_ptr_array_unref(follower->formats);
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		g_string_free(strings[i], TRUE);
}

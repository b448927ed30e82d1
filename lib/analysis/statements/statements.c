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

/*
 * Only statements that can matter are read: those on the variable's own name, and those on names
 * used as its indexes. The latter show only on the way, and then the pass is run again.
 */
struct follower {
	struct query *query;
	const struct assignment_listener *listener;
	const char *variable;
	char *root;	 /* its name, before any index */
	bool indirect;	 /* it has a variable for an index, and so changes */
	GString *target; /* its canonical spelling */
	GHashTable *index_roots;
	bool met_new_root;
	GHashTable *values;    /* of the variables under those roots, canonical both */
	GByteArray *relevance; /* of each type */
	GPtrArray *formats;    /* of all statements, to suggest */
	uint64_t assignments;
	GString *text, *assignee;
	struct value value;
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
	const char *at = follower->variable;
	const struct scope scope = { follower, look_up };

	g_string_truncate(follower->target, 0);
	return statement_take_variable(&at, &scope, follower->target) && !*at;
}

G_GNUC_NO_INLINE static void
take_statement(struct follower *follower, const struct event *event)
{
	const struct scope scope = { follower, look_up };

	put_done(follower->text, follower->text->str);
	event->type->ops->message(event, follower->text);
	if (!statement_parse(follower->text->str, &scope, follower->assignee, &follower->value))
		return;
	if ((!follower->indirect || spell_target(follower)) &&
	    g_string_equal(follower->assignee, follower->target)) {
		follower->assignments++;
		follower->listener->assigned(follower->listener->self, &follower->value, event,
					     query_selects(follower->query, event));
	}
	if (is_under_index_root(follower, follower->assignee->str) &&
	    g_hash_table_size(follower->values) <= MAX_REMEMBERED)
		g_hash_table_insert(follower->values, g_strdup(follower->assignee->str),
				    g_strconcat(follower->value.constructor->str,
						follower->value.text->str, NULL));
}

static void
hear(void *self, const struct event *event, const struct thread *task G_GNUC_UNUSED,
     const struct thread *other G_GNUC_UNUSED)
{
	if (event->type && is_relevant(self, event->type))
		take_statement(self, event);
}

static void
start(void *self)
{
	struct follower *follower = self;

	g_hash_table_remove_all(follower->values);
	g_byte_array_set_size(follower->relevance, 0);
	g_ptr_array_set_size(follower->formats, 0);
	follower->met_new_root = false;
	follower->assignments = 0;
	follower->listener->start(follower->listener->self);
}

static bool
never_assigned(const struct follower *follower, GError **err)
{
	g_autoptr(GString) formats = g_string_new(NULL);

	if (!follower->formats->len)
		return fail(
			err,
			"%s: no statements here; they are evtr probes whose format starts with #",
			query_path(follower->query));
	for (size_t i = 0; i < MIN(follower->formats->len, MAX_SUGGESTIONS); i++)
		g_string_append_printf(formats, "\n  %s",
				       (char *)g_ptr_array_index(follower->formats, i));
	return fail(err, "%s: nothing is assigned to %s; the statements are:%s%s",
		    query_path(follower->query), follower->variable, formats->str,
		    follower->formats->len > MAX_SUGGESTIONS ? "\n  (`stats events` lists the rest)"
							     : "");
}

static bool
follow(struct follower *follower, GError **err)
{
	const struct observer observer = {
		.self = follower,
		.start = start,
		.event = hear,
		.kinds = KINDS_STATEMENT,
		.payloads = KINDS_STATEMENT,
		.threadless = true,
		.replay = true,
	};

	follower->indirect = !spell_target(follower);
	if (follower->indirect && !follower->met_new_root)
		return misuse(err, "%s is not a variable; write one as in disk[0].depth",
			      follower->variable);
	do {
		if (!query_run(follower->query, &observer, err))
			return false;
	} while (follower->met_new_root &&
		 g_hash_table_size(follower->index_roots) <= MAX_INDEX_NAMES);
	if (follower->met_new_root || g_hash_table_size(follower->values) > MAX_REMEMBERED)
		return fail(err, "%s: too many variables are used as indexes",
			    query_path(follower->query));
	return follower->assignments || never_assigned(follower, err);
}

bool
follow_variable(struct query *query, const char *variable,
		const struct assignment_listener *listener, GError **err)
{
	g_autofree char *root = g_strndup(variable, statement_name_length(variable));
	g_autoptr(GHashTable) index_roots =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) values =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GByteArray) relevance = g_byte_array_new();
	g_autoptr(GPtrArray) formats = g_ptr_array_new();
	g_autoptr(GString) target = g_string_new(NULL);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) assignee = g_string_new(NULL);
	g_autoptr(GString) constructor = g_string_new(NULL);
	g_autoptr(GString) value_text = g_string_new(NULL);
	struct follower follower = {
		.query = query,
		.listener = listener,
		.variable = variable,
		.root = root,
		.target = target,
		.index_roots = index_roots,
		.values = values,
		.relevance = relevance,
		.formats = formats,
		.text = text,
		.assignee = assignee,
		.value = { .constructor = constructor, .text = value_text },
	};

	return follow(&follower, err);
}

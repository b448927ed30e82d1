#include "lib/analysis/flame/tree.h"

/* For each trace. The longest paths come first, so what is left out is too narrow to be drawn. */
#define MAX_NODES (96 * 1024)
/* With more names than this, threads that differ only in a number go together. */
#define MAX_THREAD_NAMES 64

struct builder {
	struct flame_tree *tree;
	struct numbering children; /* of a parent's index and a name */
	struct idmap causes;	   /* each one's index plus 1 */
	struct idmap idle_paths;   /* by their hashes, where two traces are compared */
	bool folds_numbers;
};

static bool
is_crowded(struct analysis_run *const *profiles, size_t count)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);

	for (size_t trace = 0; trace < count; trace++) {
		const GArray *entries = profile_entries(profiles[trace]);
		const struct query *query = profiles[trace]->query;

		for (guint i = 0; i < entries->len; i++) {
			const struct profile_key *key = profile_key_of(
				profiles[trace], &g_array_index(entries, struct profile_entry, i));

			g_hash_table_add(names,
					 (char *)query_thread_name(
						 query, sched_thread(query->sched, key->thread)));
			if (g_hash_table_size(names) > MAX_THREAD_NAMES)
				return true;
		}
	}
	return false;
}

/* The tracer's own frames top every stack. */
static bool
is_tracer(struct path_step step)
{
	const char *name = name_text(step.name);

	return step.kind == STEP_KERNEL &&
	       (g_str_has_prefix(name, "trace_event_") || g_str_has_prefix(name, "perf_trace_") ||
		g_str_has_prefix(name, "__traceiter_"));
}

static uint64_t
hash_of(const struct path_step *path, size_t length)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = idmap_hash(hash + path[i].name);
	return hash;
}

/*
 * A path that only one trace shows to be idle would seem to have gone from one panel to the other.
 */
static void
find_idle_paths(struct builder *builder, const struct analysis_run *profile)
{
	const GArray *entries = profile_entries(profile);
	struct path_step path[MAX_PATH_STEPS];
	struct idmap longest = { 0 };

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_entry *entry =
			&g_array_index(entries, struct profile_entry, i);
		const uint64_t hash = hash_of(path, profile_path(profile, entry, path));

		if (!idmap_get(&longest, hash) && profile_key_of(profile, entry)->is_idle)
			idmap_set(&builder->idle_paths, hash, builder);
		idmap_set(&longest, hash, builder);
	}
	idmap_clear(&longest, NULL);
}

static void
add_cause(struct builder *builder, const struct profile_key *key, bool is_idle, uint64_t time)
{
	GArray *causes = builder->tree->causes;

	if (!idmap_get(&builder->causes, key->cause)) {
		const struct flame_cause cause = { 0, key->cause, key->reason, false };

		idmap_set(&builder->causes, key->cause,
			  GUINT_TO_POINTER(g_array_append_val(causes, cause)->len));
	}

	struct flame_cause *cause =
		&g_array_index(causes, struct flame_cause,
			       GPOINTER_TO_UINT(idmap_get(&builder->causes, key->cause)) - 1);

	cause->time += time;
	cause->holds_up |= !is_idle;
}

static void
add_to_node(struct flame_node *node, size_t trace, name_id cause, uint64_t time)
{
	node->time[trace] += time;
	node->cause = node->cause ? node->cause : cause;
	node->cause_time += node->cause == cause ? time : 0;
}

static void
add_entry(struct builder *builder, const struct analysis_run *profile, size_t trace,
	  const struct profile_entry *entry)
{
	struct flame_tree *tree = builder->tree;
	const struct profile_key *key = profile_key_of(profile, entry);
	struct path_step path[MAX_PATH_STEPS];
	const size_t length = profile_path(profile, entry, path);
	const uint64_t time = ticks_to_ns(entry->time, profile->query->hz);
	const bool is_idle =
		tree->traces == 1 ? key->is_idle
				  : idmap_get(&builder->idle_paths, hash_of(path, length)) != NULL;
	uint32_t index = is_idle ? PANEL_IDLE : PANEL_HELD_UP;

	add_cause(builder, key, is_idle, time);
	add_to_node(flame_node(tree, index), trace, key->cause, time);
	for (struct path_step *step = path; step < path + length; step++) {
		if (is_tracer(*step))
			continue;
		if (step->kind == STEP_THREAD && builder->folds_numbers)
			step->name = name_stem(step->name);

		const uint64_t child = (uint64_t)index << 32 | step->name;
		const uint32_t number = numbering_get(&builder->children, &child, sizeof(child),
						      MAX_NODES * (uint32_t)(trace + 1));
		const struct flame_node fresh = { .parent = index, .step = *step };

		if (!number)
			return;
		index = number - 1 + FLAME_PANELS;
		if (index == tree->nodes->len)
			g_array_append_val(tree->nodes, fresh);
		add_to_node(flame_node(tree, index), trace, key->cause, time);
	}
}

static int
compare_causes(const void *left, const void *right)
{
	const struct flame_cause *a = left, *b = right;

	return a->holds_up != b->holds_up ? b->holds_up - a->holds_up : ticks_compare(b, a);
}

struct flame_tree *
flame_tree_new(struct analysis_run *const *profiles, size_t count)
{
	struct flame_tree *tree = g_new(struct flame_tree, 1);
	struct builder builder = { tree, .folds_numbers = is_crowded(profiles, count) };

	*tree = (struct flame_tree){ g_array_new(FALSE, FALSE, sizeof(struct flame_node)),
				     g_array_new(FALSE, FALSE, sizeof(struct flame_cause)), count,
				     profiles[0]->query->hz ? NS_PER_SECOND : 0 };
	for (uint32_t panel = 0; panel < FLAME_PANELS; panel++) {
		const struct flame_node root = { .parent = panel,
						 .step = { name_for("all"), STEP_THREAD } };

		g_array_append_val(tree->nodes, root);
	}
	for (size_t trace = 0; count > 1 && trace < count; trace++)
		find_idle_paths(&builder, profiles[trace]);
	for (size_t trace = 0; trace < count; trace++) {
		const GArray *entries = profile_entries(profiles[trace]);

		for (guint i = 0; i < entries->len; i++)
			add_entry(&builder, profiles[trace], trace,
				  &g_array_index(entries, struct profile_entry, i));
	}
	g_array_sort(tree->causes, compare_causes);
	numbering_clear(&builder.children);
	idmap_clear(&builder.causes, NULL);
	idmap_clear(&builder.idle_paths, NULL);
	return tree;
}

void
flame_tree_free(struct flame_tree *tree)
{
	g_array_unref(tree->nodes);
	g_array_unref(tree->causes);
	g_free(tree);
}

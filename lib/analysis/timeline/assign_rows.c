#include "lib/analysis/timeline/assign_rows.h"

#include "lib/analysis/timeline/row_groups.h"
#include "lib/base/idmap.h"

/* A thread or group that has the same colour in every trace. */
struct colour_entry {
	double share; /* of each trace's run time, summed */
	uint32_t order, rank;
	enum colour_index colour_index;
	bool shown;
};

struct colour_map {
	struct idmap by_key;
	GPtrArray *entries;
};

/* One panel's groups, and which of them get rows. */
struct row_choice {
	const struct query *query;
	struct row_groups by_colour, by_row;
	GPtrArray *shown;	      /* of by_row's groups */
	const GPtrArray *wanted;      /* threads; may be NULL */
	const struct timeline *whole; /* that gives the colours, in place of by_colour; or NULL */
};

/* The rows must not be cgroups. */
static struct group_sums *
group_of_thread(const struct row_groups *groups, const struct thread *thread)
{
	return &groups->all[groups->of_subject[thread->index]];
}

/* The subject is of the rows. A thread's row takes the colour of its cgroup at the window's end. */
static struct colour_entry *
colour_entry_of(const struct colour_map *colour_map, const struct row_choice *choice,
		uint32_t subject)
{
	const struct row_groups *groups = &choice->by_colour;

	if (groups->by != choice->by_row.by)
		subject = own_subject_at(choice->query, row_unit_grouping(groups->by),
					 sched_thread(choice->query->sched, subject), CPU_NONE,
					 query_window(choice->query).end);
	return idmap_get(&colour_map->by_key, groups->all[groups->of_subject[subject]].key);
}

static enum colour_index
colour_of(const struct colour_map *colour_map, const struct row_choice *choice, uint32_t subject)
{
	if (!choice->whole)
		return colour_entry_of(colour_map, choice, subject)->colour_index;
	return subject < choice->whole->role_count ? choice->whole->roles[subject].colour_index
						   : COLOUR_OTHER;
}

static void
add_colour_entries(struct colour_map *colour_map, const struct row_groups *groups)
{
	g_autoptr(GPtrArray) ranked = row_groups_rank(groups);
	double total = 1;

	for (size_t i = 0; i < groups->count; i++)
		total += (double)groups->all[i].run_overall;
	for (size_t i = 0; i < groups->count; i++) {
		const struct group_sums *group = ranked->pdata[i];
		struct colour_entry *entry = idmap_get(&colour_map->by_key, group->key);

		if (!entry) {
			entry = g_new(struct colour_entry, 1);
			*entry = (struct colour_entry){ .order = colour_map->entries->len,
							.colour_index = COLOUR_OTHER };
			g_ptr_array_add(colour_map->entries, entry);
			idmap_set(&colour_map->by_key, group->key, entry);
		}
		entry->share += (double)group->run_overall / total;
	}
}

static int
compare_entries(const void *left, const void *right)
{
	const struct colour_entry *a = *(struct colour_entry *const *)left,
				  *b = *(struct colour_entry *const *)right;

	if (a->share != b->share)
		return a->share > b->share ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static int
compare_groups(const void *left, const void *right, void *by_wait)
{
	const struct group_sums *a = *(struct group_sums *const *)left,
				*b = *(struct group_sums *const *)right;

	if (by_wait && a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	if (a->run != b->run)
		return a->run > b->run ? -1 : 1;
	if (a->wait != b->wait)
		return a->wait > b->wait ? -1 : 1;
	return group_compare_ids(a, b);
}

static void
show_group(GPtrArray *shown, struct group_sums *group, size_t limit)
{
	if (shown->len < limit && group->threads && !g_ptr_array_find(shown, group, NULL))
		g_ptr_array_add(shown, group);
}

/* The wanted groups keep their places in the order, and take the room of the last others. */
static void
show_ranked(const struct row_choice *choice, const GPtrArray *ranked, struct timeline *timeline,
	    size_t limit)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();

	for (size_t i = 0; choice->wanted && i < choice->wanted->len; i++) {
		const struct thread *thread = choice->wanted->pdata[i];

		if (!thread->idle &&
		    g_ptr_array_find((GPtrArray *)ranked, group_of_thread(&choice->by_row, thread),
				     NULL))
			show_group(wanted, group_of_thread(&choice->by_row, thread), limit);
	}
	for (size_t i = 0; i < ranked->len && choice->shown->len < limit; i++) {
		if (g_ptr_array_remove(wanted, ranked->pdata[i]) ||
		    choice->shown->len + wanted->len < limit)
			show_group(choice->shown, ranked->pdata[i], limit);
		else
			timeline->skips_ranks = true;
	}
}

static void
choose_rows(struct row_choice *choice, const struct panel *panel, size_t limit)
{
	const struct row_groups *groups = &choice->by_row;
	const bool picked =
		filter_picks_threads(panel->query->filter) && !panel->pinned_threads->len;
	const struct thread *waiter = panel->focus ? panel->focus->thread : NULL;
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();

	/* The waiter has the first row, even if none of its time in the window is known. */
	if (waiter && !group_of_thread(groups, waiter)->threads) {
		group_of_thread(groups, waiter)->threads = 1;
		group_of_thread(groups, waiter)->busiest = waiter;
		group_of_thread(groups, waiter)->busiest_subject = waiter->index;
	}
	for (size_t i = 0; i < groups->count; i++) {
		struct group_sums *group = &groups->all[i];

		panel->timeline->threads += groups->by == UNIT_CGROUP ? 0 : group->threads;
		panel->timeline->group_count += group->threads > 0;
		/* A group that only slept gets a row only if the filter picks it. */
		if (group->threads && (group->run || group->wait || picked))
			g_ptr_array_add(ranked, group);
	}
	/* A thread may be in several cgroups. */
	for (size_t i = 0; groups->by == UNIT_CGROUP && i < sched_thread_count(panel->query->sched);
	     i++)
		panel->timeline->threads +=
			query_lists_thread(panel->query, sched_thread(panel->query->sched, i));
	g_ptr_array_sort_with_data(ranked, compare_groups,
				   GINT_TO_POINTER(panel->timeline->sorted_by_wait));
	choice->shown = g_ptr_array_new();
	for (size_t i = 0; i < panel->pinned_threads->len; i++)
		show_group(choice->shown, group_of_thread(groups, panel->pinned_threads->pdata[i]),
			   MAX(limit, 1));
	panel->timeline->skips_ranks = panel->focus;
	show_ranked(choice, ranked, panel->timeline, limit);
}

/* Returns the entries of each panel's first rows, taken in turns, at most one for each colour. */
static GPtrArray *
entries_to_colour(const struct colour_map *colour_map, const struct row_choice *choices,
		  size_t count)
{
	GPtrArray *chosen = g_ptr_array_new();

	for (size_t turn = 0; turn < count * TIMELINE_MAX_TOP; turn++) {
		const struct row_choice *choice = &choices[turn % count];

		if (turn / count >= choice->shown->len || chosen->len == THREAD_COLOURS)
			continue;

		const struct group_sums *group = choice->shown->pdata[turn / count];
		struct colour_entry *entry =
			colour_entry_of(colour_map, choice, group->busiest_subject);

		if (!entry->shown)
			g_ptr_array_add(chosen, entry);
		entry->shown = true;
	}
	g_ptr_array_sort(chosen, compare_entries);
	return chosen;
}

static void
assign_colours(const struct colour_map *colour_map, const struct row_choice *choices, size_t count)
{
	g_autoptr(GPtrArray) chosen = entries_to_colour(colour_map, choices, count);
	bool taken[THREAD_COLOURS] = { false };

	g_ptr_array_sort(colour_map->entries, compare_entries);
	for (uint32_t rank = 0; rank < colour_map->entries->len; rank++)
		((struct colour_entry *)colour_map->entries->pdata[rank])->rank = rank;
	/* Every entry tries the colour of its rank before any tries the next colour. */
	for (unsigned shift = 0; shift < THREAD_COLOURS; shift++) {
		for (size_t i = 0; i < chosen->len; i++) {
			struct colour_entry *entry = chosen->pdata[i];
			const unsigned colour = (entry->rank + shift) % THREAD_COLOURS;

			if (entry->colour_index == COLOUR_OTHER && !taken[colour]) {
				entry->colour_index = colour;
				taken[colour] = true;
			}
		}
	}
}

static struct thread_row
row_for(const struct group_sums *group, enum row_unit by, const struct query *query,
	enum colour_index colour_index)
{
	const struct thread *thread = group->busiest;
	const bool is_process = by == UNIT_PROCESS && thread->pid != PID_NONE;
	const bool is_thread = !is_process && by != UNIT_CGROUP && group->threads == 1;
	char id[ID_TEXT_SIZE];

	query_id_text(query, thread->id, id);
	if (is_process)
		g_snprintf(id, sizeof(id), "%d", thread->pid);
	return (struct thread_row){
		.name = is_thread ? query_thread_name(query, thread) : name_text(group->name),
		.id = is_thread || is_process ? text_intern(id) : NULL,
		.threads = group->threads,
		.prio = group->threads == 1 ? thread_own_priority(thread) : PRIORITY_UNKNOWN,
		.colour_index = colour_index,
		.life = range_clip(group->life, query_window(query)),
		.run = group->run,
		.wait = group->wait,
		.wait_max = group->wait_max,
	};
}

static void
assign_roles(struct panel *panel, const struct row_choice *choice,
	     const struct colour_map *colour_map)
{
	const struct row_groups *groups = &choice->by_row;
	const enum grouping by = row_unit_grouping(groups->by);
	struct timeline *timeline = panel->timeline;
	g_autofree uint16_t *row_of_group = g_new0(uint16_t, groups->count);

	timeline->row_count = choice->shown->len;
	timeline->rows = g_new(struct thread_row, timeline->row_count);
	for (size_t i = 0; i < timeline->row_count; i++) {
		const struct group_sums *group = choice->shown->pdata[i];

		timeline->rows[i] = row_for(group, groups->by, panel->query,
					    colour_of(colour_map, choice, group->busiest_subject));
		row_of_group[group - groups->all] = (uint16_t)(i + 1);
	}
	timeline->role_count = subject_count(panel->query, by);
	timeline->roles = g_new(struct role, timeline->role_count);
	for (uint32_t i = 0; i < timeline->role_count; i++) {
		const struct thread *thread = subject_thread(panel->query, by, i);
		struct role *role = &timeline->roles[i];

		*role = (struct role){ 0, COLOUR_OTHER,
				       query_selects_thread(panel->query, thread) };
		if (!subject_is_listed(panel->query, by, i))
			continue;
		role->row = row_of_group[groups->of_subject[i]];
		role->colour_index =
			(uint8_t)(role->row ? timeline->rows[role->row - 1].colour_index
					    : colour_of(colour_map, choice, i));
	}
}

static struct row_units
coarsest_needed(const struct panel *panels, size_t count)
{
	struct row_units coarsest = { UNIT_THREAD, UNIT_THREAD };

	for (size_t i = 0; i < count; i++) {
		const struct row_units needed = row_units_choose(panels[i].query);

		coarsest.overall = MAX(coarsest.overall, needed.overall);
		coarsest.in_window = MAX(coarsest.in_window, needed.in_window);
	}
	return coarsest;
}

void
assign_rows(struct panel *panels, size_t count, const struct timeline_request *request)
{
	const struct row_units units =
		request->grouping == UNIT_AUTO && !request->wholes
			? coarsest_needed(panels, count)
			: (struct row_units){ request->grouping, request->grouping };
	const enum row_unit colours_by =
		request->wholes ? request->wholes[0]->colours_by : units.overall;
	const enum row_unit rows_by =
		request->focus || request->wholes ? UNIT_THREAD : units.in_window;
	struct colour_map colour_map = { .entries = g_ptr_array_new_with_free_func(g_free) };
	g_autofree struct row_choice *choices = g_new(struct row_choice, count);

	for (size_t i = 0; i < count; i++) {
		choices[i] =
			(struct row_choice){ panels[i].query,
					     .wanted = request->wanted ? request->wanted[i] : NULL,
					     .whole = request->wholes ? request->wholes[i] : NULL };
		panels[i].timeline->rows_by = rows_by;
		panels[i].timeline->colours_by = MAX(colours_by, rows_by);
		if (!request->wholes) {
			row_groups_init(&choices[i].by_colour, panels[i].query, colours_by);
			add_colour_entries(&colour_map, &choices[i].by_colour);
		}
		row_groups_init(&choices[i].by_row, panels[i].query, rows_by);
		choose_rows(&choices[i], &panels[i],
			    request->top == TOP_DEFAULT ? THREAD_COLOURS : request->top);
	}
	if (!request->wholes)
		assign_colours(&colour_map, choices, count);
	for (size_t i = 0; i < count; i++) {
		assign_roles(&panels[i], &choices[i], &colour_map);
		row_groups_clear(&choices[i].by_colour);
		row_groups_clear(&choices[i].by_row);
		g_ptr_array_unref(choices[i].shown);
	}
	idmap_clear(&colour_map.by_key, NULL);
	g_ptr_array_unref(colour_map.entries);
}

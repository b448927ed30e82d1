/*
 * Nothing records an unmapping, so the mapping at an address is the latest to cover it. A space's
 * mappings are sorted by their starts and then their times, and a search goes back from the address
 * until no earlier one reaches it.
 */
#include "lib/symbols/mappings.h"

#define MAX_MAPPINGS (512 * 1024)
/* These bound a search. */
#define MAX_OVERLAPS 64
#define MAX_ANCESTORS 64
#define NO_SPACE UINT64_MAX

struct address_space {
	ticks since;
	ticks changed; /* by its last mapping */
	int32_t pid, parent;
	uint32_t first, count; /* of its mappings */
};

struct entry {
	struct mapping mapping;
	union {
		uint64_t space; /* its index, or NO_SPACE, until they are sorted */
		uint64_t reach; /* then the highest end so far in that space */
	};
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static void
append(GArray **array, const void *element, guint size)
{
	if (!*array)
		*array = g_array_new(FALSE, FALSE, size);
	if ((*array)->len < MAX_MAPPINGS)
		g_array_append_vals(*array, element, 1);
}

void
mappings_add(struct mappings *mappings, struct mapping mapping)
{
	if (mapping.start < mapping.end)
		append(&mappings->all, &(struct entry){ .mapping = mapping }, sizeof(struct entry));
}

void
mappings_add_process(struct mappings *mappings, int32_t pid, int32_t parent, ticks time)
{
	append(&mappings->spaces, &(struct address_space){ time, time, pid, parent, 0, 0 },
	       sizeof(struct address_space));
}

void
mappings_add_build_id(struct mappings *mappings, const char *path, struct build_id build_id)
{
	struct module module = { path, { "" }, FROM_FILE_START };
	const module_id bare = module_intern(&module);

	module.build_id = build_id;
	idmap_set(&mappings->build_ids, bare, GUINT_TO_POINTER(module_intern(&module)));
}

static int
compare_spaces(const void *left, const void *right)
{
	const struct address_space *a = left, *b = right;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : ORDER(a->since, b->since);
}

static int
compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->space != b->space)
		return ORDER(a->space, b->space);
	return a->mapping.start != b->mapping.start ? ORDER(a->mapping.start, b->mapping.start)
						    : ORDER(a->mapping.time, b->mapping.time);
}

static struct address_space *
space_at(const struct mappings *mappings, int32_t pid, ticks time)
{
	const struct address_space wanted = { .since = time, .pid = pid };

	if (!mappings->all || !mappings->spaces)
		return NULL;

	struct address_space *found = (void *)mappings->spaces->data;

	for (size_t count = mappings->spaces->len; count > 1; count -= count / 2)
		if (compare_spaces(&found[count / 2], &wanted) <= 0)
			found += count / 2;
	return found->pid == pid && found->since <= time ? found : NULL;
}

/* A process that was there before the trace has mappings, and no record of its start. */
static void
add_first_spaces(struct mappings *mappings)
{
	struct idmap seen = { 0 };

	for (guint i = 0; i < mappings->all->len; i++) {
		const int32_t pid = g_array_index(mappings->all, struct entry, i).mapping.pid;

		if (!idmap_get(&seen, (uint32_t)pid))
			mappings_add_process(mappings, pid, PID_NONE, 0);
		idmap_set(&seen, (uint32_t)pid, mappings);
	}
	idmap_clear(&seen, NULL);
}

void
mappings_seal(struct mappings *mappings)
{
	/* If some were ignored, an older one might pass for them. */
	if (mappings->all && (mappings->all->len == MAX_MAPPINGS ||
			      (mappings->spaces && mappings->spaces->len == MAX_MAPPINGS)))
		g_clear_pointer(&mappings->all, g_array_unref);
	if (mappings->all)
		add_first_spaces(mappings);
	if (!mappings->all || !mappings->spaces)
		return;
	g_array_sort(mappings->spaces, compare_spaces);

	struct address_space *const spaces = (void *)mappings->spaces->data;
	struct entry *const entries = (void *)mappings->all->data;

	for (struct entry *entry = entries; entry < entries + mappings->all->len; entry++) {
		struct mapping *mapping = &entry->mapping;
		const struct address_space *space = space_at(mappings, mapping->pid, mapping->time);
		const void *identified = idmap_get(&mappings->build_ids, mapping->module);

		entry->space = space ? (uint64_t)(space - spaces) : NO_SPACE;
		mapping->module = identified ? GPOINTER_TO_UINT(identified) : mapping->module;
	}
	g_array_sort(mappings->all, compare_entries);
	for (guint i = 0; i < mappings->all->len && entries[i].space != NO_SPACE; i++) {
		struct address_space *space = &spaces[entries[i].space];

		space->first = i - space->count;
		entries[i].reach =
			MAX(entries[i].mapping.end, space->count ? entries[i - 1].reach : 0);
		space->changed = MAX(space->changed, entries[i].mapping.time);
		space->count++;
	}
}

void
mappings_clear(struct mappings *mappings)
{
	g_clear_pointer(&mappings->all, g_array_unref);
	g_clear_pointer(&mappings->spaces, g_array_unref);
	idmap_clear(&mappings->build_ids, NULL);
}

struct process_view
mappings_view(const struct mappings *mappings, int32_t pid, ticks time)
{
	return (struct process_view){ mappings, space_at(mappings, pid, time), time };
}

uint64_t
process_hash(struct process_view process)
{
	return process.space ? idmap_hash(idmap_hash((uintptr_t)process.space) +
					  MIN(process.time, process.space->changed))
			     : 0;
}

/* Counts the entries that start before an address, or at it and no later than a time. */
static size_t
count_up_to(const struct entry *entries, size_t count, uint64_t start, ticks time)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = (low + count) / 2;
		const struct mapping *mapping = &entries[middle].mapping;

		if (mapping->start < start || (mapping->start == start && mapping->time <= time))
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static const struct mapping *
own_mapping(struct process_view process, uint64_t address)
{
	const struct entry *entries =
		&g_array_index(process.mappings->all, struct entry, process.space->first);
	size_t count = count_up_to(entries, process.space->count, address, process.time);
	const struct mapping *best = NULL;

	for (size_t i = 0; i < MAX_OVERLAPS && count && entries[count - 1].reach > address; i++) {
		const struct mapping *mapping = &entries[--count].mapping;

		if (mapping->time > process.time)
			count = count_up_to(entries, count, mapping->start, process.time);
		else if (address < mapping->end && (!best || mapping->time > best->time))
			best = mapping;
	}
	return best;
}

const struct mapping *
process_mapping(struct process_view process, uint64_t address)
{
	for (size_t i = 0; i < MAX_ANCESTORS && process.space; i++) {
		const struct mapping *mapping = own_mapping(process, address);
		const struct address_space *space = process.space;

		if (mapping || !space->since)
			return mapping;
		/* Until an exec returns, the user stack is still the old program's. */
		process = space->parent == PID_NONE
				  ? mappings_view(process.mappings, space->pid, space->since - 1)
				  : mappings_view(process.mappings, space->parent, space->since);
	}
	return NULL;
}

struct frame
process_frame(struct process_view process, uint64_t address)
{
	const struct mapping *mapping = process_mapping(process, address);

	if (!mapping)
		return (struct frame){ .address = address, .module = MODULE_UNKNOWN };
	return (struct frame){ .address = address - mapping->start + mapping->offset,
			       .module = mapping->module };
}

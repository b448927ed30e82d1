/* Each child numbers types and names in its own way. This maps its numbers to the trace's. */
#include <inttypes.h>

#include "lib/read/ctf/ctf.h"
#include "lib/read/ctf/payload.h"
#include "lib/read/linux/event_binding.h"

static void *
keep(struct ctf *ctf, void *memory)
{
	g_ptr_array_add(ctf->kept, memory);
	return memory;
}

/* Returns the type whose name and field names are `words`, which must outlive the type. */
static const struct event_type *
type_of(struct ctf *ctf, const char **words, bool user_space)
{
	g_autofree char *key = g_strjoinv(" ", (char **)words);
	struct ctf_type *type = g_hash_table_lookup(ctf->types, key);

	if (type)
		return &type->type;

	/* A user-space event's name says little without its provider's. */
	const char *colon = user_space ? NULL : strchr(words[0], ':');
	const char *name = colon ? colon + 1 : words[0];
	const char *system =
		colon ? text_intern_printf("%.*s", (int)(colon - words[0]), words[0]) : NULL;

	type = g_new(struct ctf_type, 1);
	type->fields = words + 1;
	type->count = g_strv_length((char **)words) - 1;

	const bool is_mark = event_bind(name, type->fields, type->count).kind == EVENT_MARK;

	type->type =
		event_type_new(ctf->info, system, name, is_mark ? &ctf_mark_ops : &ctf_event_ops);
	g_hash_table_insert(ctf->types, g_steal_pointer(&key), type);
	return &type->type;
}

static const struct child_ids *
child_ids_new(struct ctf *ctf, const char **names, GVariant *types, bool user_space)
{
	struct child_ids *ids = keep(ctf, g_new(struct child_ids, 1));
	const size_t name_count = g_strv_length((char **)names) + 1;
	const size_t type_count = g_variant_n_children(types) + 1;

	ids->names = keep(ctf, g_new0(name_id, name_count));
	ids->types = keep(ctf, g_new0(const struct event_type *, type_count));
	for (size_t i = 1; i < name_count; i++)
		ids->names[i] = name_intern(names[i - 1], strlen(names[i - 1]));
	for (size_t i = 1; i < type_count; i++) {
		const char **words;

		g_variant_get_child(types, i - 1, "^a&ay", &words);
		ids->types[i] = type_of(ctf, keep(ctf, words), user_space);
	}
	return ids;
}

static void
add_runs(struct ctf *ctf, const struct job *job, const struct child_ids *ids, GVariant *headers)
{
	const uint8_t *bytes = g_variant_get_data(headers);

	for (size_t i = 0; i < g_variant_get_size(headers) / sizeof(struct run_header); i++) {
		struct sorted_run run = { .ids = ids, .fd = job->fd, .buffer = g_byte_array_new() };

		memcpy(&run.header, bytes + i * sizeof(run.header), sizeof(run.header));
		run.range = g_array_index(job->ranges, struct packet_range, run.header.range);
		if (run.header.cpu != CPU_NONE)
			ctf->info->cpus = MAX(ctf->info->cpus, run.header.cpu + 1);
		g_array_append_val(ctf->runs, run);
	}
}

static void
read_job_footer(struct ctf *ctf, const struct job *job)
{
	g_autofree const char **environment = NULL, **names = NULL;
	g_autoptr(GVariant) types = NULL;
	g_autoptr(GVariant) headers = NULL;
	uint64_t hz, user_losses;

	g_variant_get(job->footer, FOOTER_BORROWED, &hz, &user_losses, &environment, &names, &types,
		      &headers);
	ctf->user_losses += user_losses;
	if (hz && (!ctf->info->hz || !job->trace->user_space)) {
		ctf->info->hz = hz;
		for (const char **pair = environment; pair[0] && pair[1]; pair += 2)
			g_hash_table_insert(ctf->environment, (void *)pair[0], (void *)pair[1]);
	}
	add_runs(ctf, job, child_ids_new(ctf, names, types, job->trace->user_space), headers);
}

/* LTTng and perf spell the keys differently. */
static const char *
env_value(const struct ctf *ctf, const char *key, const char *other_key)
{
	const char *value = g_hash_table_lookup(ctf->environment, key);

	return value || !other_key ? value : g_hash_table_lookup(ctf->environment, other_key);
}

static void
describe(struct ctf *ctf)
{
	struct trace_info *info = ctf->info;
	const char *major = env_value(ctf, "tracer_major", NULL),
		   *minor = env_value(ctf, "tracer_minor", NULL);

	info->host = env_value(ctf, "hostname", "host");
	info->kernel = env_value(ctf, "kernel_release", "release");
	info->machine = env_value(ctf, "machine", NULL);
	info->variant = env_value(ctf, "tracer_name", NULL);
	trace_info_set_address_ids(info, g_strcmp0(info->variant, ZEPHYR_TRACER) == 0);
	if (info->ids_are_addresses)
		info->switches_advice = "build Zephyr with CONFIG_TRACING_THREAD=y";
	ctf->cpus_unknown = info->ids_are_addresses && env_value(ctf, "smp", NULL);
	if (ctf->cpus_unknown)
		info->cpus = 0;
	if (info->variant && major && minor)
		info->variant = text_intern_printf("%s %s.%s", info->variant, major, minor);
	if (ctf->user_losses)
		info->notice = text_intern_printf(
			"at least %" PRIu64
			" user-space events were discarded while it was recorded",
			ctf->user_losses);
}

void
footers_read(struct ctf *ctf)
{
	for (size_t i = 0; i < ctf->decoded.jobs->len; i++)
		read_job_footer(ctf, ctf->decoded.jobs->pdata[i]);
	g_array_sort(ctf->runs, packet_range_compare);
	describe(ctf);
}

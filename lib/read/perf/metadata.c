/* What a recording says of itself: in the features of a file, or in the records of a pipe. */
#include "lib/read/perf/recording.h"

#define FIRST_ATTR_SIZE 64
#define UPDATE_NAME 2

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_SIMPLEPERF_META_INFO = 129,
};

/* NULL if there is no text. */
static const char *
intern(struct cursor text)
{
	const size_t size = cursor_left(&text);

	return size ? name_text(name_intern(text.base + text.offset, size)) : NULL;
}

static const char *
take_string(struct cursor *c)
{
	return intern(cursor_part(c, cursor_u32(c)));
}

static struct cursor
keep_copy(struct recording *recording, struct cursor bytes)
{
	bytes.base = recording_keep(recording, g_memdup2(bytes.base, bytes.length));
	return bytes;
}

bool
metadata_take_tracing_data(struct recording *recording, struct cursor bytes)
{
	if (recording->has_formats || !cursor_left(&bytes))
		return !bytes.overrun;

	struct kernel *kernel = &recording->tracing->kernel;
	const struct cursor kallsyms = kernel->text.kallsyms;

	recording->has_formats = true;
	bytes = keep_copy(recording, bytes);

	const bool sound = tracing_data_read(recording->tracing, &bytes);

	if (kallsyms.length)
		kernel->text.kallsyms = kallsyms;
	return sound;
}

static bool
take_cpu_count(struct recording *recording, struct cursor *c)
{
	const uint32_t available = cursor_u32(c), online = cursor_u32(c);

	if (MAX(available, online) > MAX_CPUS)
		return false;
	recording->info->cpus = online;
	return !c->overrun;
}

static bool
take_event_names(struct recording *recording, struct cursor *c)
{
	const struct attrs *attrs = &recording->attrs;
	const uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);

	for (uint32_t i = 0; i < count && !c->overrun; i++) {
		cursor_take(c, attr_size);

		const uint64_t id_count = cursor_u32(c);
		const char *name = take_string(c);
		struct cursor ids = cursor_part(c, id_count * sizeof(uint64_t));
		struct attr *attr = idmap_get(&attrs->by_id, cursor_u64(&ids));

		if (ids.overrun)
			attr = i < attrs->list->len ? attrs_at(attrs, i) : NULL;
		if (attr && name)
			attr->name = name;
	}
	return !c->overrun;
}

/* Lines such as "sched:sched_switch,2,91", one for each attr. */
static void
take_simpleperf_names(const struct attrs *attrs, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", (int)attrs->list->len + 1);

	for (size_t i = 0; i < attrs->list->len && lines[i]; i++) {
		struct attr *attr = attrs_at(attrs, i);
		g_autofree char *ending =
			g_strdup_printf(",%u,%" G_GUINT64_FORMAT, attr->pmu, attr->config);

		if (g_str_has_suffix(lines[i], ending))
			attr->name = intern(
				cursor_over(lines[i], strlen(lines[i]) - strlen(ending), false));
	}
}

static bool
take_simpleperf_info(struct recording *recording, struct cursor *c)
{
	recording->simpleperf = true;
	while (cursor_left(c) && c->base[c->offset]) {
		const char *key = cursor_string(c), *value = cursor_string(c);

		if (strcmp(key, "event_type_info") == 0)
			take_simpleperf_names(&recording->attrs, value);
		else if (strcmp(key, "system_wide_collection") == 0)
			recording->names_processes = strcmp(value, "false") == 0;
	}
	return !c->overrun;
}

bool
metadata_wants_feature(uint64_t feature)
{
	return feature == FEATURE_TRACING_DATA || feature == FEATURE_HOSTNAME ||
	       feature == FEATURE_OSRELEASE || feature == FEATURE_ARCH ||
	       feature == FEATURE_NRCPUS || feature == FEATURE_EVENT_DESC ||
	       feature == FEATURE_DIR_FORMAT || feature == FEATURE_SIMPLEPERF_META_INFO;
}

bool
metadata_take_feature(struct recording *recording, uint64_t feature, struct cursor bytes)
{
	if (!cursor_left(&bytes)) /* a filter that strips a feature may leave it empty */
		return !bytes.overrun;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return metadata_take_tracing_data(recording, bytes);
	case FEATURE_HOSTNAME:
		recording->info->host = take_string(&bytes);
		break;
	case FEATURE_OSRELEASE:
		recording->info->kernel = take_string(&bytes);
		break;
	case FEATURE_ARCH:
		recording->info->machine = take_string(&bytes);
		break;
	case FEATURE_NRCPUS:
		return take_cpu_count(recording, &bytes);
	case FEATURE_EVENT_DESC:
		return take_event_names(recording, &bytes);
	case FEATURE_DIR_FORMAT:
		recording->spread = cursor_u64(&bytes) != 0;
		break;
	case FEATURE_SIMPLEPERF_META_INFO:
		return take_simpleperf_info(recording, &bytes);
	default:
		break;
	}
	return !bytes.overrun;
}

static bool
take_attr(struct attrs *attrs, struct cursor *c)
{
	struct cursor start = *c;

	cursor_u32(&start);

	const uint32_t size = cursor_u32(&start);
	struct attr *attr = attrs_add(attrs, cursor_part(c, size ? size : FIRST_ATTR_SIZE));

	while (attr && cursor_left(c) >= sizeof(uint64_t))
		attrs_add_id(attrs, attr, cursor_u64(c));
	return attr;
}

static void
take_update(const struct attrs *attrs, struct cursor *c)
{
	const uint64_t what = cursor_u64(c);
	struct attr *attr = idmap_get(&attrs->by_id, cursor_u64(c));

	if (attr && what == UPDATE_NAME)
		attr->name = intern(*c);
}

static void
take_id_index(struct census *census, struct cursor *c)
{
	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		cursor_take(c, 2 * sizeof(uint64_t)); /* the id, and its buffer */

		const uint64_t cpu = cursor_u64(c);

		if (cursor_take(c, sizeof(uint64_t)) && cpu < MAX_CPUS)
			census->opened[cpu] = true;
	}
}

static void
take_simpleperf_ids(struct attrs *attrs, struct cursor *c)
{
	for (uint64_t left = cursor_u64(c); left && !c->overrun; left--) {
		const uint64_t index = cursor_u64(c), id = cursor_u64(c);

		if (!c->overrun && index < attrs->list->len)
			attrs_add_id(attrs, attrs_at(attrs, index), id);
	}
}

bool
metadata_take_record(struct recording *recording, uint32_t type, struct cursor body)
{
	struct kernel_text *text = &recording->tracing->kernel.text;

	switch (type) {
	case RECORD_ATTR:
		return take_attr(&recording->attrs, &body);
	case RECORD_FEATURE: {
		const uint64_t feature = cursor_u64(&body);

		return metadata_take_feature(recording, feature, body);
	}
	case RECORD_EVENT_UPDATE:
		take_update(&recording->attrs, &body);
		break;
	case RECORD_ID_INDEX:
		take_id_index(&recording->census, &body);
		break;
	case RECORD_THREAD_MAP: /* whole CPUs are the one thread -1 */
		recording->names_processes = cursor_u64(&body) && (int32_t)cursor_u64(&body) > 0;
		break;
	case RECORD_SIMPLEPERF_EVENT_ID:
		take_simpleperf_ids(&recording->attrs, &body);
		break;
	case RECORD_SIMPLEPERF_KALLSYMS:
		if (!text->kallsyms.length)
			text->kallsyms =
				keep_copy(recording, cursor_part(&body, cursor_u32(&body)));
		break;
	case RECORD_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		return metadata_take_tracing_data(recording, cursor_part(&body, cursor_u32(&body)));
	default:
		break;
	}
	return !body.overrun;
}

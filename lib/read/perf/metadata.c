/* Parses the metadata, which is in a file's feature sections or in a pipe's records. */
#include <inttypes.h>

#include "lib/read/perf/session.h"

#define FIRST_ATTR_SIZE 64
#define UPDATE_NAME 2

enum feature {
	HEADER_TRACING_DATA = 1,
	HEADER_BUILD_ID = 2,
	HEADER_HOSTNAME = 3,
	HEADER_OSRELEASE = 4,
	HEADER_ARCH = 6,
	HEADER_NRCPUS = 7,
	HEADER_EVENT_DESC = 12,
	HEADER_DIR_FORMAT = 24,
	FEATURE_SIMPLEPERF_META_INFO = 129,
};

/* Interns the rest of a cursor as text. Returns NULL if it is empty. */
static const char *
intern(struct cursor text)
{
	const size_t size = cursor_left(&text);

	return size ? name_text(name_intern(text.base + text.offset, size)) : NULL;
}

static const char *
parse_string(struct cursor *c)
{
	return intern(cursor_part(c, cursor_u32(c)));
}

static struct cursor
keep_copy(struct perf_session *session, struct cursor bytes)
{
	bytes.base = g_memdup2(bytes.base, bytes.length);
	g_ptr_array_add(session->kept, (void *)bytes.base);
	return bytes;
}

bool
metadata_parse_tracing_data(struct perf_session *session, struct cursor bytes)
{
	if (session->has_formats || !cursor_left(&bytes))
		return !bytes.overrun;

	struct kernel *kernel = &session->tracing->kernel;
	const struct cursor kallsyms = kernel->text.kallsyms;

	session->has_formats = true;
	bytes = keep_copy(session, bytes);

	const bool sound = tracing_data_read(session->tracing, &bytes);

	if (kallsyms.length)
		kernel->text.kallsyms = kallsyms;
	return sound;
}

static bool
parse_cpu_count(struct perf_session *session, struct cursor *c)
{
	const uint32_t available = cursor_u32(c), online = cursor_u32(c);

	if (MAX(available, online) > MAX_CPUS)
		return false;
	session->info->cpus = online;
	return !c->overrun;
}

static bool
parse_event_names(struct perf_session *session, struct cursor *c)
{
	const struct attrs *attrs = &session->attrs;
	const uint32_t count = cursor_u32(c), attr_size = cursor_u32(c);

	for (uint32_t i = 0; i < count && !c->overrun; i++) {
		cursor_take(c, attr_size);

		const uint64_t id_count = cursor_u32(c);
		const char *name = parse_string(c);
		struct cursor ids = cursor_part(c, id_count * sizeof(uint64_t));
		struct attr *attr = idmap_get(&attrs->by_id, cursor_u64(&ids));

		if (ids.overrun)
			attr = i < attrs->list->len ? attrs_at(attrs, i) : NULL;
		if (attr && name)
			attr->name = name;
	}
	return !c->overrun;
}

/* Parses lines such as "sched:sched_switch,2,91", one for each attr. */
static void
parse_simpleperf_names(const struct attrs *attrs, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", (int)attrs->list->len + 1);

	for (size_t i = 0; i < attrs->list->len && lines[i]; i++) {
		struct attr *attr = attrs_at(attrs, i);
		g_autofree char *ending = g_strdup_printf(",%u,%" PRIu64, attr->pmu, attr->config);

		if (g_str_has_suffix(lines[i], ending))
			attr->name = intern(
				cursor_over(lines[i], strlen(lines[i]) - strlen(ending), false));
	}
}

static bool
parse_simpleperf_info(struct perf_session *session, struct cursor *c)
{
	session->simpleperf = true;
	while (cursor_left(c) && c->base[c->offset]) {
		const char *key = cursor_string(c), *value = cursor_string(c);

		if (strcmp(key, "event_type_info") == 0)
			parse_simpleperf_names(&session->attrs, value);
		else if (strcmp(key, "system_wide_collection") == 0)
			session->targets_tasks = strcmp(value, "false") == 0;
	}
	return !c->overrun;
}

bool
metadata_wants_feature(uint64_t feature)
{
	return feature == HEADER_TRACING_DATA || feature == HEADER_HOSTNAME ||
	       feature == HEADER_OSRELEASE || feature == HEADER_ARCH || feature == HEADER_NRCPUS ||
	       feature == HEADER_EVENT_DESC || feature == HEADER_DIR_FORMAT ||
	       feature == HEADER_BUILD_ID || feature == FEATURE_SIMPLEPERF_META_INFO;
}

bool
metadata_parse_feature(struct perf_session *session, uint64_t feature, struct cursor bytes)
{
	if (!cursor_left(&bytes)) /* a filter that strips a feature may leave it empty */
		return !bytes.overrun;
	switch (feature) {
	case HEADER_TRACING_DATA:
		return metadata_parse_tracing_data(session, bytes);
	case HEADER_BUILD_ID:
		return user_stacks_parse_build_ids(&session->user_stacks, bytes);
	case HEADER_HOSTNAME:
		session->info->host = parse_string(&bytes);
		break;
	case HEADER_OSRELEASE:
		session->info->kernel = parse_string(&bytes);
		break;
	case HEADER_ARCH:
		session->info->machine = parse_string(&bytes);
		break;
	case HEADER_NRCPUS:
		return parse_cpu_count(session, &bytes);
	case HEADER_EVENT_DESC:
		return parse_event_names(session, &bytes);
	case HEADER_DIR_FORMAT:
		session->is_directory = cursor_u64(&bytes) != 0;
		break;
	case FEATURE_SIMPLEPERF_META_INFO:
		return parse_simpleperf_info(session, &bytes);
	default:
		break;
	}
	return !bytes.overrun;
}

static bool
parse_attr(struct attrs *attrs, struct cursor *c)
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
parse_update(const struct attrs *attrs, struct cursor *c)
{
	const uint64_t what = cursor_u64(c);
	struct attr *attr = idmap_get(&attrs->by_id, cursor_u64(c));

	if (attr && what == UPDATE_NAME)
		attr->name = intern(*c);
}

static void
parse_id_index(struct record_stats *stats, struct cursor *c)
{
	for (uint64_t remaining = cursor_u64(c); remaining && !c->overrun; remaining--) {
		cursor_take(c, 2 * sizeof(uint64_t)); /* the id, and its buffer */

		const uint64_t cpu = cursor_u64(c);

		if (cursor_take(c, sizeof(uint64_t)) && cpu < MAX_CPUS)
			stats->opened[cpu] = true;
	}
}

static void
parse_simpleperf_ids(struct attrs *attrs, struct cursor *c)
{
	for (uint64_t remaining = cursor_u64(c); remaining && !c->overrun; remaining--) {
		const uint64_t index = cursor_u64(c), id = cursor_u64(c);

		if (!c->overrun && index < attrs->list->len)
			attrs_add_id(attrs, attrs_at(attrs, index), id);
	}
}

bool
metadata_parse_record(struct perf_session *session, uint32_t type, struct cursor body)
{
	struct kernel_text *text = &session->tracing->kernel.text;

	switch (type) {
	case PERF_RECORD_HEADER_ATTR:
		return parse_attr(&session->attrs, &body);
	case PERF_RECORD_HEADER_FEATURE: {
		const uint64_t feature = cursor_u64(&body);

		return metadata_parse_feature(session, feature, body);
	}
	case PERF_RECORD_EVENT_UPDATE:
		parse_update(&session->attrs, &body);
		break;
	case PERF_RECORD_ID_INDEX:
		parse_id_index(&session->stats, &body);
		break;
	case PERF_RECORD_THREAD_MAP: /* whole CPUs are the one thread -1 */
		session->targets_tasks = cursor_u64(&body) && (int32_t)cursor_u64(&body) > 0;
		break;
	case RECORD_SIMPLEPERF_EVENT_ID:
		parse_simpleperf_ids(&session->attrs, &body);
		break;
	case RECORD_SIMPLEPERF_KALLSYMS:
		if (!text->kallsyms.length)
			text->kallsyms = keep_copy(session, cursor_part(&body, cursor_u32(&body)));
		break;
	case PERF_RECORD_HEADER_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		return metadata_parse_tracing_data(session, cursor_part(&body, cursor_u32(&body)));
	default:
		break;
	}
	return !body.overrun;
}

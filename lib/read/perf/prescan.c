/*
 * The prescan reads the records once, in the order of the file. It finds the sorted runs, takes the
 * totals, and steps around whatever is damaged or is not a record, so that later passes need not.
 */
#include "lib/base/pipeline.h"
#include "lib/read/perf/cgroups.h"
#include "lib/read/perf/compressed.h"
#include "lib/read/perf/parse.h"
#include "lib/read/perf/session.h"

/* One core reads a chunk while another scans the last. A record that lies in two is read again. */
#define CHUNK_BYTES (128 * 1024)
#define READ_BYTES 4096
/* perf's tracing data follows a record of this size at most; simpleperf's is within its record. */
#define BARE_TRACING_RECORD_SIZE 16
/* After damage, this many valid records must come in a row before they are believed. */
#define BELIEVABLE_CHAIN 3

struct prescan {
	struct perf_session *session;
	const struct data_file *file;
	struct chunk {
		struct window window;
		uint64_t begin, end;
	} of_worker[PIPELINE_MAX_WORKERS];
	uint64_t next_chunk;
	struct window *window; /* of the chunk in hand */
	uint64_t offset, end;
	uint64_t resume;       /* where to look for records, should the next one be no record */
	struct record_run run; /* its file is NULL between runs */
	bool follows_loss, follows_damage;
	bool may_skim;	   /* the record in hand is a sample that skim_samples() can go on from */
	struct gap latest; /* of the last record that had a time */
	struct zstd_records zstd;
	GByteArray *split; /* the parts so far of one of simpleperf's large records */
	GError *failure;
};

static void
end_run(struct prescan *scan)
{
	if (scan->run.file && !scan->failure)
		runs_add(&scan->session->runs, scan->run, &scan->failure);
	scan->run.file = NULL;
}

static void
report_damage(struct prescan *scan, const char *cause)
{
	session_damage(scan->session, scan->file, scan->offset, cause);
}

/* Records damage that lost events, between the records before and after it. */
static void
lose_records(struct prescan *scan, const char *cause)
{
	report_damage(scan, cause);
	end_run(scan);
	if (scan->latest.time && !scan->follows_damage)
		session_add_gap(scan->session, scan->latest.time, scan->latest.cpu);
	scan->follows_damage = true;
}

static inline void
count_sample(const struct perf_record *sample)
{
	struct sample_stats *stats = &sample->attr->stats;
	struct cursor raw = record_raw(sample);
	int32_t tid = sample->tid;

	stats->all++;
	if (sample->attr->pmu == PERF_TYPE_TRACEPOINT &&
	    raw.length >= COMMON_PID_OFFSET + sizeof(tid)) {
		tid = (int32_t)load_u32(raw.base + COMMON_PID_OFFSET, raw.big_endian);
		stats->renumbered += sample->tid >= 0 && sample->tid != tid;
	}
	stats->idle += tid == 0;
}

static void
count_other(struct record_stats *stats, const struct perf_record *record)
{
	struct cursor body = record_body(record);

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		stats->task_switches += record->type == PERF_RECORD_SWITCH;
		stats->wide_switches += record->type == PERF_RECORD_SWITCH_CPU_WIDE;
		stats->switches_lack_cpu |= record->cpu == CPU_NONE;
		stats->marks_preemption |= (record->misc & MISC_SWITCH_OUT_PREEMPT) != 0;
	} else if (record->type == PERF_RECORD_LOST) {
		cursor_u64(&body); /* an id */
		stats->lost += cursor_u64(&body);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES && !record->time &&
		   !(record->misc & MISC_LOST_SAMPLES_BPF)) {
		stats->lost_total += cursor_u64(&body);
	}
}

static inline void
note_time(struct record_stats *stats, ticks time, uint16_t cpu)
{
	if (cpu != CPU_NONE)
		stats->last[cpu] = MAX(stats->last[cpu], time);
}

static inline void
count_record(struct perf_session *session, const struct perf_record *record)
{
	struct record_stats *stats = &session->stats;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (G_LIKELY(is_sample))
		count_sample(record);
	else
		count_other(stats, record);
	if (G_UNLIKELY(is_sample && !session->has_formats))
		guess_count_sample(&record->attr->stats, record_raw(record));
	note_time(stats, record->time, record->cpu);
	if (!is_sample && record->type != PERF_RECORD_SWITCH &&
	    record->type != PERF_RECORD_SWITCH_CPU_WIDE)
		return;
	if (G_UNLIKELY(!record->time)) {
		stats->untimed++;
		stats->off_cpu_totals += record->attr->pmu == PERF_TYPE_SOFTWARE &&
					 record->attr->config == PERF_COUNT_SW_BPF_OUTPUT;
		return;
	}
	if (G_UNLIKELY(record->attr->write_backward)) {
		ticks *until = &stats->overwritten_until[MIN(record->cpu, MAX_CPUS)];

		*until = *until ? MIN(*until, record->time) : record->time;
	}
	if (record->time < stats->extent.begin || !stats->extent.end)
		stats->extent.begin = record->time;
	stats->extent.end = MAX(stats->extent.end, record->time + 1);
}

static inline void
extend_run(struct prescan *scan, const struct perf_record *record, size_t size)
{
	struct record_run *run = &scan->run;
	const bool is_loss = record->type == PERF_RECORD_LOST;

	/* Older kernels stamp a loss a little later than the record that it comes before. */
	if (G_UNLIKELY(scan->follows_loss) && run->file && record->time &&
	    record->cpu == scan->latest.cpu)
		run->first = MIN(run->first, record->time);
	if (G_UNLIKELY(!run->file || record->time < run->last || is_loss)) {
		end_run(scan);
		*run = (struct record_run){ scan->file, scan->offset, .first = record->time };
	}
	run->last = record->time;
	run->end = scan->offset + size;
	scan->follows_loss = is_loss;
}

static inline bool
wants_stacks(const struct perf_session *session)
{
	return session->attrs.has_callchains && session->info->payloads;
}

/* These become no events, so damage in one loses none. */
static void
handle_stack_record(struct perf_session *session, const uint8_t *bytes, struct record_header header)
{
	struct perf_record record;

	if (wants_stacks(session) && !record_parse(&record, &session->attrs, bytes, header))
		user_stacks_take_record(&session->user_stacks, &record);
}

static inline void
handle_kernel_record(struct prescan *scan, const uint8_t *bytes, struct record_header header)
{
	struct perf_record record;
	const char *cause = record_parse(&record, &scan->session->attrs, bytes, header);

	if (G_UNLIKELY(cause)) {
		lose_records(scan, cause);
		return;
	}
	count_record(scan->session, &record);
	if (G_UNLIKELY(header.type != PERF_RECORD_SAMPLE) && wants_stacks(scan->session))
		user_stacks_take_record(&scan->session->user_stacks, &record);
	extend_run(scan, &record, header.size);
	if (!record.time)
		return;
	if (G_UNLIKELY(scan->follows_damage) &&
	    (!scan->latest.time || record.cpu != scan->latest.cpu))
		session_add_gap(scan->session, record.time - 1, record.cpu);
	scan->follows_damage = false;
	scan->may_skim = header.type == PERF_RECORD_SAMPLE && scan->session->has_formats &&
			 !scan->session->attrs.big_endian;
	scan->latest = (struct gap){ .time = record.time, .cpu = record.cpu };
}

static void
handle_compressed(struct prescan *scan, struct cursor compressed)
{
	struct zstd_records *zstd = &scan->zstd;

	if (!scan->file->input) {
		lose_records(scan, "a compressed record lies within another");
		return;
	}
	scan->session->compressed = true;
	if (zstd->damage || !zstd_records_add(zstd, compressed, scan->file->prefix, &scan->failure))
		return;
	if (zstd->damage) {
		report_damage(scan, zstd->damage);
		scan->session->cut = true;
	}
}

static bool
handle_split(struct prescan *scan, uint32_t type, struct cursor body)
{
	if (type == RECORD_SIMPLEPERF_SPLIT) {
		if (scan->split->len < MAX_METADATA_BYTES)
			g_byte_array_append(scan->split, body.base, (unsigned)body.length);
		return true;
	}

	struct cursor whole = cursor_over(scan->split->data, scan->split->len, body.big_endian);
	const uint32_t whole_type = cursor_u32(&whole);

	cursor_u32(&whole); /* its size */

	const bool sound =
		!whole.overrun && metadata_parse_record(scan->session, whole_type, whole);

	g_byte_array_set_size(scan->split, 0);
	return sound;
}

static bool
parse_tracing_data(struct prescan *scan, uint64_t offset, uint64_t size)
{
	const uint8_t *bytes =
		size && size <= MAX_METADATA_BYTES ? window_at(scan->window, offset, size) : NULL;

	return bytes && metadata_parse_tracing_data(scan->session, cursor_over(bytes, size, false));
}

/* Handles a record that describes the recording. Returns the size of any data that follows it. */
static uint64_t
handle_user_record(struct prescan *scan, struct record_header header, struct cursor body)
{
	uint64_t outside = 0;
	bool sound = true;

	if (header.type == PERF_RECORD_CGROUP) {
		cgroups_add_path(scan->session, body);
	} else if (header.type == PERF_RECORD_HEADER_BUILD_ID) {
		user_stacks_add_build_id(&scan->session->user_stacks, header.misc, body);
	} else if (header.type == PERF_RECORD_AUXTRACE) {
		outside = cursor_u64(&body);
	} else if (header.type == PERF_RECORD_HEADER_TRACING_DATA &&
		   header.size <= BARE_TRACING_RECORD_SIZE) {
		outside = cursor_u32(&body);
		sound = outside > scan->end - scan->offset - header.size ||
			parse_tracing_data(scan, scan->offset + header.size, outside);
	} else if (header.type == PERF_RECORD_COMPRESSED) {
		handle_compressed(scan, body);
	} else if (header.type == PERF_RECORD_COMPRESSED2) {
		handle_compressed(scan, cursor_part(&body, cursor_u64(&body)));
	} else if (header.type == RECORD_SIMPLEPERF_SPLIT ||
		   header.type == RECORD_SIMPLEPERF_SPLIT_END) {
		sound = handle_split(scan, header.type, body);
	} else {
		sound = metadata_parse_record(scan->session, header.type, body);
	}
	if (!sound)
		report_damage(scan, "a record that describes the recording is damaged");
	return outside;
}

static inline bool
is_plausible(struct record_header header)
{
	return header.size >= RECORD_HEADER_SIZE && header.type &&
	       (header.type < RECORD_PERF_END ||
		(header.type >= RECORD_SIMPLEPERF_KALLSYMS && header.type < RECORD_SIMPLEPERF_END));
}

/* Returns the whole record at an offset, or NULL if there is none. */
static inline const uint8_t *
record_at(struct prescan *scan, uint64_t offset, struct record_header *header)
{
	const uint8_t *bytes = window_at(scan->window, offset, RECORD_HEADER_SIZE);

	if (G_UNLIKELY(!bytes))
		return NULL;
	*header = record_header_at(bytes, scan->session->attrs.big_endian);
	return is_plausible(*header) ? window_at(scan->window, offset, header->size) : NULL;
}

static bool
starts_chain(struct prescan *scan, uint64_t offset)
{
	struct record_header header;
	struct perf_record record;

	for (size_t i = 0; i < BELIEVABLE_CHAIN && offset < scan->end; i++) {
		const uint8_t *bytes = record_at(scan, offset, &header);

		if (!bytes ||
		    (record_is_wanted(header.type)
			     ? record_parse(&record, &scan->session->attrs, bytes, header) != NULL
			     : i == 0))
			return false;
		offset += header.size;
	}
	return true;
}

/* The fault may be in the size of the record before, so the search starts within that one. */
static void
resynchronise(struct prescan *scan)
{
	uint64_t offset = scan->resume;

	while (offset < scan->end && (offset == scan->offset || !starts_chain(scan, offset)))
		offset++;
	if (offset < scan->end) {
		lose_records(scan, "a record's type or size is damaged");
	} else if (!scan->session->cut) {
		report_damage(scan, "the records are damaged or cut short from here on");
		scan->session->cut = true;
	}
	scan->offset = offset;
	scan->resume = offset + 1;
}

/* Handles one record. Returns false if there is no whole record here. */
static inline bool
step(struct prescan *scan)
{
	struct record_header header;
	const uint8_t *bytes = record_at(scan, scan->offset, &header);
	uint64_t outside = 0;

	if (G_UNLIKELY(!bytes))
		return false;
	if (G_LIKELY(record_is_wanted(header.type)))
		handle_kernel_record(scan, bytes, header);
	else if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2 ||
		 header.type == PERF_RECORD_CALLCHAIN_DEFERRED)
		handle_stack_record(scan->session, bytes, header);
	else if (header.type >= PERF_RECORD_HEADER_ATTR || header.type == PERF_RECORD_CGROUP)
		outside = handle_user_record(scan, header,
					     cursor_over(bytes + RECORD_HEADER_SIZE,
							 header.size - RECORD_HEADER_SIZE,
							 scan->session->attrs.big_endian));
	scan->resume = scan->offset + RECORD_HEADER_SIZE;
	if (G_UNLIKELY(outside)) {
		end_run(scan);
		if (outside > scan->end - scan->offset - header.size)
			return false;
	}
	scan->offset += header.size + outside;
	return true;
}

/*
 * Most samples only continue the run, on the CPU of the sample before. This counts those that
 * follow in the window, and notes the time of only the last.
 */
static void
skim_samples(struct prescan *scan)
{
	struct perf_session *session = scan->session;
	const struct window *window = scan->window;
	const uint8_t *const first = window->bytes + (scan->offset - window->offset);
	const uint8_t *at = first, *last = NULL, *const end = window->bytes + window->length;
	const uint16_t cpu = scan->latest.cpu;
	ticks time = scan->run.last;

	while (end - at >= RECORD_HEADER_SIZE) {
		const struct record_header header = record_header_at(at, false);
		struct perf_record sample = { .bytes = at };

		if (header.type != PERF_RECORD_SAMPLE || header.size > end - at ||
		    sample_parse(&sample, &session->attrs, header.size, false) ||
		    sample.time < time || sample.cpu != cpu || sample.attr->write_backward)
			break;
		count_sample(&sample);
		time = sample.time;
		last = at;
		at += header.size;
	}
	if (!last)
		return;
	note_time(&session->stats, time, cpu);
	session->stats.extent.end = MAX(session->stats.extent.end, time + 1);
	scan->run.last = scan->latest.time = time;
	scan->resume = scan->offset + (uint64_t)(last - first) + RECORD_HEADER_SIZE;
	scan->run.end = scan->offset += (uint64_t)(at - first);
}

static bool
claim_chunk(void *self, unsigned worker)
{
	struct prescan *scan = self;
	struct chunk *chunk = &scan->of_worker[worker];

	chunk->begin = scan->next_chunk;
	chunk->end = scan->next_chunk = MIN(chunk->begin + CHUNK_BYTES, scan->end);
	return chunk->end < scan->end;
}

static bool
read_chunk(void *self, unsigned worker)
{
	struct prescan *scan = self;
	struct chunk *chunk = &scan->of_worker[worker];

	window_open(&chunk->window, scan->file, scan->end, READ_BYTES);
	window_move(&chunk->window, chunk->begin, (size_t)(chunk->end - chunk->begin));
	return true;
}

static bool
scan_chunk(void *self, unsigned worker)
{
	struct prescan *scan = self;

	scan->window = &scan->of_worker[worker].window;
	while (scan->offset < scan->of_worker[worker].end && !scan->failure) {
		scan->may_skim = false;
		if (G_UNLIKELY(!step(scan)))
			resynchronise(scan);
		else if (scan->may_skim)
			skim_samples(scan);
	}
	return scan->offset < scan->end && !scan->failure;
}

/* *decompressed is set to what the compressed records held, if there were any. */
static bool
prescan_file(struct perf_session *session, const struct data_file *file, uint64_t begin,
	     uint64_t end, const struct data_file **decompressed, GError **err)
{
	static const struct pipeline_stage stages[] = { { true, claim_chunk },
							{ false, read_chunk },
							{ true, scan_chunk } };
	g_autoptr(GByteArray) split = g_byte_array_new();
	struct prescan scan = {
		.session = session,
		.file = file,
		.next_chunk = begin,
		.offset = begin,
		.end = end,
		.resume = begin,
		.split = split,
	};

	pipeline_run(stages, G_N_ELEMENTS(stages), &scan);
	end_run(&scan);
	*decompressed = scan.zstd.decompressed;
	if (*decompressed)
		g_ptr_array_add(session->files, scan.zstd.decompressed);
	zstd_records_clear(&scan.zstd);
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		window_clear(&scan.of_worker[worker].window);
	if (scan.failure)
		g_propagate_error(err, scan.failure);
	return !scan.failure;
}

bool
prescan_records(struct perf_session *session, const struct data_file *file, uint64_t begin,
		uint64_t end, GError **err)
{
	const struct data_file *decompressed;

	return prescan_file(session, file, begin, end, &decompressed, err) &&
	       (!decompressed ||
		prescan_file(session, decompressed, 0, decompressed->size, &decompressed, err));
}

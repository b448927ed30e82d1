/*
 * The one walk through the records in the order of the file. It finds the sorted runs, takes the
 * census, and steps around whatever is damaged or is not a record, so that later passes need not.
 */
#include "lib/read/perf/parse.h"
#include "lib/read/perf/recording.h"
#include "lib/read/perf/unpack.h"

#define READ_BYTES (128 * 1024)
#define COMMON_PID_OFFSET 4
/* perf's tracing data follows a record of this size at most; simpleperf's is within its record. */
#define BARE_TRACING_RECORD_SIZE 16
/* After damage, so many records must follow on from each other to be believed. */
#define BELIEVABLE_CHAIN 3

struct walk {
	struct recording *recording;
	const struct volume *volume;
	struct window window;
	uint64_t offset, end;
	uint64_t resume; /* where to look for records, should the next one be no record */
	struct run run;	 /* its volume is NULL between runs */
	bool follows_loss, follows_damage;
	struct hole latest; /* of the last record that had a time */
	struct unpacker unpacker;
	GByteArray *split; /* the pieces so far of a large record of simpleperf's */
	GError *failure;
};

static void
end_run(struct walk *walk)
{
	if (walk->run.volume && !walk->failure)
		runs_add(&walk->recording->runs, walk->run, &walk->failure);
	walk->run.volume = NULL;
}

static void
note_damage(struct walk *walk, const char *cause)
{
	recording_damage(walk->recording, walk->volume, walk->offset, cause);
}

/* Events went with the damage: those after the record before it, and before the one after. */
static void
lose_records(struct walk *walk, const char *cause)
{
	note_damage(walk, cause);
	end_run(walk);
	if (walk->latest.time && !walk->follows_damage)
		recording_add_hole(walk->recording, walk->latest.time, walk->latest.cpu);
	walk->follows_damage = true;
}

static inline void
count_sample(const struct record *sample)
{
	struct sample_census *census = &sample->attr->census;
	struct cursor raw = record_raw(sample);
	int32_t tid = sample->tid;

	census->all++;
	if (sample->attr->pmu == ATTR_TRACEPOINT && raw.length >= COMMON_PID_OFFSET + sizeof(tid)) {
		tid = (int32_t)load_u32(raw.base + COMMON_PID_OFFSET, raw.big_endian);
		census->renumbered += sample->tid >= 0 && sample->tid != tid;
	}
	census->idle += tid == 0;
}

static void
count_other(struct census *census, const struct record *record)
{
	struct cursor body = record_body(record);

	if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
		++*(record->type == RECORD_SWITCH ? &census->own_switches : &census->wide_switches);
		census->switches_lack_cpu |= record->cpu == CPU_NONE;
		census->marks_preemption |= (record->misc & MISC_SWITCH_PREEMPTED) != 0;
	} else if (record->type == RECORD_LOST) {
		cursor_u64(&body); /* an id */
		census->lost += cursor_u64(&body);
	} else if (record->type == RECORD_LOST_SAMPLES && !record->time &&
		   !(record->misc & MISC_LOST_TO_FILTER)) {
		census->lost_in_all += cursor_u64(&body);
	}
}

static inline void
count_record(struct recording *recording, const struct record *record)
{
	struct census *census = &recording->census;
	const bool is_sample = record->type == RECORD_SAMPLE;

	if (G_LIKELY(is_sample))
		count_sample(record);
	else
		count_other(census, record);
	if (G_UNLIKELY(is_sample && !recording->has_formats))
		salvage_note_shape(&record->attr->census, record_raw(record));
	if (record->cpu != CPU_NONE)
		census->last[record->cpu] = MAX(census->last[record->cpu], record->time);
	if (!is_sample && record->type != RECORD_SWITCH && record->type != RECORD_SWITCH_CPU_WIDE)
		return;
	if (G_UNLIKELY(!record->time)) {
		census->untimed++;
		census->off_cpu_totals += record->attr->pmu == ATTR_SOFTWARE &&
					  record->attr->config == SOFTWARE_BPF_OUTPUT;
		return;
	}
	if (G_UNLIKELY(record->attr->overwrites)) {
		ticks *until = &census->overwritten_until[MIN(record->cpu, MAX_CPUS)];

		*until = *until ? MIN(*until, record->time) : record->time;
	}
	if (record->time < census->shown.begin || !census->shown.end)
		census->shown.begin = record->time;
	census->shown.end = MAX(census->shown.end, record->time + 1);
}

static inline void
extend_run(struct walk *walk, const struct record *record, size_t size)
{
	struct run *run = &walk->run;
	const bool is_loss = record->type == RECORD_LOST;

	/* Older kernels stamp a loss a little later than the record that it comes before. */
	if (G_UNLIKELY(walk->follows_loss) && run->volume && record->time &&
	    record->cpu == walk->latest.cpu)
		run->first = MIN(run->first, record->time);
	if (G_UNLIKELY(!run->volume || record->time < run->last || is_loss)) {
		end_run(walk);
		*run = (struct run){ walk->volume, walk->offset, .first = record->time };
	}
	run->last = record->time;
	run->end = walk->offset + size;
	walk->follows_loss = is_loss;
}

static inline void
take_wanted(struct walk *walk, const uint8_t *bytes, struct record_header header)
{
	struct record record;
	const char *cause = record_parse(&record, &walk->recording->attrs, bytes, header);

	if (G_UNLIKELY(cause)) {
		lose_records(walk, cause);
		return;
	}
	count_record(walk->recording, &record);
	extend_run(walk, &record, header.size);
	if (!record.time)
		return;
	if (G_UNLIKELY(walk->follows_damage) &&
	    (!walk->latest.time || record.cpu != walk->latest.cpu))
		recording_add_hole(walk->recording, record.time - 1, record.cpu);
	walk->follows_damage = false;
	walk->latest = (struct hole){ .time = record.time, .cpu = record.cpu };
}

static void
take_compressed(struct walk *walk, struct cursor packed)
{
	struct unpacker *unpacker = &walk->unpacker;

	if (!walk->volume->input) {
		lose_records(walk, "a compressed record lies within another");
		return;
	}
	walk->recording->compressed = true;
	if (unpacker->damage ||
	    !unpacker_add(unpacker, packed, walk->volume->place, &walk->failure))
		return;
	if (unpacker->damage) {
		note_damage(walk, unpacker->damage);
		walk->recording->cut = true;
	}
}

static bool
take_split(struct walk *walk, uint32_t type, struct cursor body)
{
	if (type == RECORD_SIMPLEPERF_SPLIT) {
		if (walk->split->len < MAX_METADATA_BYTES)
			g_byte_array_append(walk->split, body.base, (unsigned)body.length);
		return true;
	}

	struct cursor whole = cursor_over(walk->split->data, walk->split->len, body.big_endian);
	const uint32_t whole_type = cursor_u32(&whole);

	cursor_u32(&whole); /* its size */

	const bool sound =
		!whole.overrun && metadata_take_record(walk->recording, whole_type, whole);

	g_byte_array_set_size(walk->split, 0);
	return sound;
}

static bool
take_tracing_data(struct walk *walk, uint64_t offset, uint64_t size)
{
	const uint8_t *bytes =
		size && size <= MAX_METADATA_BYTES ? window_at(&walk->window, offset, size) : NULL;

	return bytes &&
	       metadata_take_tracing_data(walk->recording, cursor_over(bytes, size, false));
}

/* Takes one of perf's own records. Gives the size of the data that follows it, outside it. */
static uint64_t
take_own(struct walk *walk, struct record_header header, struct cursor body)
{
	uint64_t outside = 0;
	bool sound = true;

	if (header.type == RECORD_AUXTRACE) {
		outside = cursor_u64(&body);
	} else if (header.type == RECORD_TRACING_DATA && header.size <= BARE_TRACING_RECORD_SIZE) {
		outside = cursor_u32(&body);
		sound = outside > walk->end - walk->offset - header.size ||
			take_tracing_data(walk, walk->offset + header.size, outside);
	} else if (header.type == RECORD_COMPRESSED) {
		take_compressed(walk, body);
	} else if (header.type == RECORD_COMPRESSED2) {
		take_compressed(walk, cursor_part(&body, cursor_u64(&body)));
	} else if (header.type == RECORD_SIMPLEPERF_SPLIT ||
		   header.type == RECORD_SIMPLEPERF_SPLIT_END) {
		sound = take_split(walk, header.type, body);
	} else {
		sound = metadata_take_record(walk->recording, header.type, body);
	}
	if (!sound)
		note_damage(walk, "a record that describes the recording is damaged");
	return outside;
}

static inline bool
is_plausible(struct record_header header)
{
	return header.size >= RECORD_HEADER_SIZE && header.type &&
	       (header.type < RECORD_PERF_END ||
		(header.type >= RECORD_SIMPLEPERF_KALLSYMS && header.type < RECORD_SIMPLEPERF_END));
}

/* The whole record at an offset, or NULL if there is none. */
static inline const uint8_t *
record_at(struct walk *walk, uint64_t offset, struct record_header *header)
{
	const uint8_t *bytes = window_at(&walk->window, offset, RECORD_HEADER_SIZE);

	if (G_UNLIKELY(!bytes))
		return NULL;
	*header = record_header_at(bytes, walk->recording->attrs.big_endian);
	return is_plausible(*header) ? window_at(&walk->window, offset, header->size) : NULL;
}

static bool
starts_chain(struct walk *walk, uint64_t offset)
{
	struct record_header header;
	struct record record;

	for (size_t i = 0; i < BELIEVABLE_CHAIN && offset < walk->end; i++) {
		const uint8_t *bytes = record_at(walk, offset, &header);

		if (!bytes ||
		    (record_is_wanted(header.type)
			     ? record_parse(&record, &walk->recording->attrs, bytes, header) != NULL
			     : i == 0))
			return false;
		offset += header.size;
	}
	return true;
}

/* The fault may be in the size of the record before, so the search starts within that one. */
static void
find_records_again(struct walk *walk)
{
	uint64_t offset = walk->resume;

	while (offset < walk->end && (offset == walk->offset || !starts_chain(walk, offset)))
		offset++;
	if (offset < walk->end) {
		lose_records(walk, "a record's type or size is damaged");
	} else if (!walk->recording->cut) {
		note_damage(walk, "the records are damaged or cut short from here on");
		walk->recording->cut = true;
	}
	walk->offset = offset;
	walk->resume = offset + 1;
}

/* False if there is no whole record here. */
static inline bool
step(struct walk *walk)
{
	struct record_header header;
	const uint8_t *bytes = record_at(walk, walk->offset, &header);
	uint64_t outside = 0;

	if (G_UNLIKELY(!bytes))
		return false;
	if (G_LIKELY(record_is_wanted(header.type)))
		take_wanted(walk, bytes, header);
	else if (header.type >= RECORD_ATTR)
		outside = take_own(walk, header,
				   cursor_over(bytes + RECORD_HEADER_SIZE,
					       header.size - RECORD_HEADER_SIZE,
					       walk->recording->attrs.big_endian));
	walk->resume = walk->offset + RECORD_HEADER_SIZE;
	if (G_UNLIKELY(outside)) {
		end_run(walk);
		if (outside > walk->end - walk->offset - header.size)
			return false;
	}
	walk->offset += header.size + outside;
	return true;
}

/* *unpacked is set to what the compressed records held, if there were any. */
static bool
walk_volume(struct recording *recording, const struct volume *volume, uint64_t begin, uint64_t end,
	    const struct volume **unpacked, GError **err)
{
	g_autoptr(GByteArray) split = g_byte_array_new();
	struct walk walk = {
		.recording = recording,
		.volume = volume,
		.offset = begin,
		.end = end,
		.resume = begin,
		.split = split,
	};

	window_aim(&walk.window, volume, end, READ_BYTES);
	while (walk.offset < end && !walk.failure)
		if (G_UNLIKELY(!step(&walk)))
			find_records_again(&walk);
	end_run(&walk);
	*unpacked = walk.unpacker.unpacked;
	if (*unpacked)
		g_ptr_array_add(recording->volumes, walk.unpacker.unpacked);
	unpacker_clear(&walk.unpacker);
	window_clear(&walk.window);
	if (walk.failure)
		g_propagate_error(err, walk.failure);
	return !walk.failure;
}

bool
survey_records(struct recording *recording, const struct volume *volume, uint64_t begin,
	       uint64_t end, GError **err)
{
	const struct volume *unpacked;

	return walk_volume(recording, volume, begin, end, &unpacked, err) &&
	       (!unpacked || walk_volume(recording, unpacked, 0, unpacked->size, &unpacked, err));
}

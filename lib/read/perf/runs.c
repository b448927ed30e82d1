/* If runs are too many to list, or too many overlap, groups are merged in a scratch file. */
#include "lib/read/perf/runs.h"

#include "lib/read/perf/ordered_events.h"

#define MAX_RUNS (1 << 17)
#define MAX_OPEN 512
#define WRITE_BYTES (256 * 1024)

void
runs_init(struct runs *runs, const struct attrs *attrs)
{
	*runs = (struct runs){ .attrs = attrs,
			       .list = g_array_new(FALSE, FALSE, sizeof(struct record_run)) };
}

void
runs_clear(struct runs *runs)
{
	g_clear_pointer(&runs->list, g_array_unref);
	g_clear_pointer(&runs->scratch, data_file_free);
}

/* Appends a copy of the record, stamped with the time that it was sorted by. */
static void
copy_record(GByteArray *out, const struct open_run *open, bool big_endian)
{
	const struct perf_record *record = &open->record;
	const ticks time = big_endian ? GUINT64_TO_BE(record->time) : GUINT64_TO_LE(record->time);
	const size_t start = out->len;

	g_byte_array_append(out, record->bytes, (unsigned)(open->next_offset - open->offset));
	if (record->time_at)
		memcpy(out->data + start + record->time_at, &time, sizeof(time));
}

static bool
merge_group(struct runs *runs, size_t first, size_t count, struct record_run *merged, GError **err)
{
	g_autoptr(GByteArray) out = g_byte_array_new();
	struct ordered_events queue;
	bool written = true;

	ordered_events_init_some(&queue, runs, first, count);
	*merged = (struct record_run){ .file = runs->scratch,
				       .begin = runs->scratch->size,
				       .first = queue.next_start,
				       .last = queue.next_start };
	for (const struct open_run *open; written && (open = ordered_events_next(&queue));) {
		copy_record(out, open, runs->attrs->big_endian);
		merged->last = MAX(merged->last, open->record.time);
		if (out->len >= WRITE_BYTES) {
			written = data_file_append(runs->scratch, out->data, out->len, err);
			g_byte_array_set_size(out, 0);
		}
	}
	ordered_events_clear(&queue);
	written = written && data_file_append(runs->scratch, out->data, out->len, err);
	merged->end = runs->scratch->size;
	return written;
}

/* Replaces each group of the runs from `first` on by one. */
static bool
merge_groups(struct runs *runs, size_t first, GError **err)
{
	if (!runs->scratch && !(runs->scratch = data_file_new_scratch("once sorted, ", err)))
		return false;
	runs->merged_count = first;
	for (; first < runs->list->len; first += MAX_OPEN) {
		struct record_run merged;

		if (!merge_group(runs, first, MIN(MAX_OPEN, runs->list->len - first), &merged, err))
			return false;
		g_array_index(runs->list, struct record_run, runs->merged_count++) = merged;
	}
	g_array_set_size(runs->list, (unsigned)runs->merged_count);
	return true;
}

bool
runs_add(struct runs *runs, struct record_run run, GError **err)
{
	g_array_append_val(runs->list, run);
	return runs->list->len < MAX_RUNS ||
	       merge_groups(runs, runs->merged_count < MAX_RUNS / 2 ? runs->merged_count : 0, err);
}

bool
runs_seal(struct runs *runs, GError **err)
{
	struct ordered_events queue;

	ordered_events_init(&queue, runs);

	const bool crowded = queue.max_open > MAX_OPEN;

	ordered_events_clear(&queue);
	G_STATIC_ASSERT(MAX_RUNS / MAX_OPEN <= MAX_OPEN); /* so once is enough */
	return !crowded || merge_groups(runs, 0, err);
}

/*
 * CTF, as LTTng and `perf data convert` write it. Opening has child processes decode every stream
 * into runs of records (jobs.c), and each scan merges those runs.
 *
 * Times are the values of the trace's clock, without the offset to the Unix epoch that babeltrace2
 * adds. For LTTng that is CLOCK_MONOTONIC, as with `trace-cmd -C mono` and `perf record -k mono`.
 */
#include "lib/read/ctf/ctf.h"

#include <inttypes.h>

#include "lib/base/file.h"
#include "lib/read/readers.h"

#define ALL_WINDOWS_SIZE (8 * 1024 * 1024)
#define WINDOW_SIZE (64 * 1024)

static bool
ctf_probe(const struct input *input)
{
	return input_session(input) != NULL;
}

static void
ctf_close(void *self)
{
	struct ctf *ctf = self;

	for (size_t i = 0; i < ctf->runs->len; i++)
		g_byte_array_unref(run_at(ctf, i)->window);
	g_array_unref(ctf->runs);
	g_array_unref(ctf->losses);
	g_hash_table_unref(ctf->environment);
	g_hash_table_unref(ctf->types);
	g_ptr_array_unref(ctf->kept);
	merge_clear(&ctf->merge);
	harvest_clear(&ctf->harvest);
	session_clear(&ctf->session);
	g_clear_error(&ctf->fault);
	g_free(ctf);
}

static void *
ctf_open(struct input *input, struct trace_info *info, GError **err)
{
	struct ctf *ctf = g_new0(struct ctf, 1);

	ctf->info = info;
	ctf->environment = g_hash_table_new(g_str_hash, g_str_equal);
	ctf->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	ctf->kept = g_ptr_array_new_with_free_func(g_free);
	ctf->runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	ctf->losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
	if (!session_init(&ctf->session, input_session(input), err) ||
	    !harvest_gather(&ctf->harvest, &ctf->session, info->payloads, err)) {
		ctf_close(ctf);
		return NULL;
	}
	catalogues_read(ctf);
	losses_find(ctf, input_fault(input) != NULL);
	merge_init(&ctf->merge, ctf->runs->len + 1);
	return ctf;
}

static bool
refill(struct ctf *ctf, struct run *run, size_t size)
{
	const size_t usual = CLAMP(ALL_WINDOWS_SIZE / ctf->runs->len, 1024, WINDOW_SIZE);
	const size_t more = MIN(MAX(usual, size), run->header.end - run->fetched);
	const size_t left = run->window->len - run->at;

	if (left + more < size)
		return false;
	if (left)
		memmove(run->window->data, run->window->data + run->at, left);
	g_byte_array_set_size(run->window, (unsigned)(left + more));
	run->at = 0;
	run->fetched += more;
	return scratch_read(run->fd, run->fetched - more, run->window->data + left, more,
			    &ctf->fault);
}

static inline bool
holds(struct ctf *ctf, struct run *run, size_t size)
{
	return G_LIKELY(run->window->len - run->at >= size) || refill(ctf, run, size);
}

static inline const struct record *
next_record(const struct run *run)
{
	return (const struct record *)(run->window->data + run->at);
}

static inline void
line_up(struct ctf *ctf, size_t index)
{
	struct run *run = run_at(ctf, index);
	const bool more = holds(ctf, run, sizeof(struct record)) &&
			  holds(ctf, run, sizeof(struct record) + next_record(run)->payload_size);

	merge_set(&ctf->merge, index + 1, more ? next_record(run)->time : MERGE_DONE);
}

static void
line_up_loss(struct ctf *ctf)
{
	merge_set(&ctf->merge, 0,
		  ctf->next_loss < ctf->losses->len
			  ? MIN(g_array_index(ctf->losses, struct loss, ctf->next_loss).time,
				MERGE_DONE - 1)
			  : MERGE_DONE);
}

static void
ctf_rewind(void *self)
{
	struct ctf *ctf = self;

	for (size_t i = 0; i < ctf->runs->len; i++) {
		struct run *run = run_at(ctf, i);

		run->fetched = run->header.begin;
		run->at = run->window->len;
		line_up(ctf, i);
	}
	ctf->next_loss = 0;
	line_up_loss(ctf);
	ctf->started = false;
	memset(ctf->switched, 0, sizeof(ctf->switched));
}

static void
report_rejects(const struct ctf *ctf, struct batch *batch)
{
	for (size_t i = 0; i < ctf->harvest.rejects->len; i++) {
		const struct piece *reject = &g_array_index(ctf->harvest.rejects, struct piece, i);
		const struct member_file *member = reject->file->member;

		batch_damage(batch, "%s: offset %" PRIu64 ": %s", member->path, reject->begin,
			     reject->begin == reject->end
				     ? "it ends here, but its index lists more packets"
			     : reject->end == member->size ? "a packet is damaged or cut short"
							   : "a packet is damaged");
	}
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct run *run = run_at(ctf, i);

		if (run->header.ends_in_damage)
			batch_damage(batch,
				     "%s: after timestamp %" PRIu64
				     ": an event is damaged or cut short",
				     run->piece.file->member->path, run->header.last);
	}
}

/* A state dump calls running threads runnable too. A switch has told who runs on a CPU. */
static bool
is_vague_state(const struct ctf *ctf, const struct record *record)
{
	return record->kind == EVENT_STATEDUMP && record->number == PREV_PREEMPTED &&
	       !(record->pid >= 0 && record->pid < MAX_CPUS && ctf->switched[record->pid]);
}

static inline void
add_record(struct ctf *ctf, const struct glossary *glossary, const struct record *record,
	   struct batch *batch)
{
	if (G_UNLIKELY(!record->type) && is_vague_state(ctf, record))
		return;

	struct event *event = batch_add(batch, glossary->types[record->type], record->kind,
					record->time, ctf->cpus_unknown ? CPU_NONE : record->cpu);

	event->flags = record->flags;
	event->task = record->task == UINT32_MAX ? TASK_NONE : record->task;
	event->other = record->other;
	event->task_name = glossary->names[record->task_name];
	event->other_name = glossary->names[record->other_name];
	event->pid = record->type ? record->pid : PID_NONE;
	event->number = record->number;
	if (record->cpu != CPU_NONE)
		ctf->switched[record->cpu] |= record->kind == EVENT_SWITCH;
	batch_keep(batch, event, record + 1, record->payload_size);
}

static void
add_loss(struct ctf *ctf, struct batch *batch)
{
	const struct loss *loss = &g_array_index(ctf->losses, struct loss, ctf->next_loss++);

	batch_add(batch, NULL, EVENT_LOST, loss->time, loss->cpu)->count = COUNT_UNKNOWN;
	line_up_loss(ctf);
}

static bool
ctf_next(void *self, struct batch *batch)
{
	struct ctf *ctf = self;

	if (!ctf->started)
		report_rejects(ctf, batch);
	ctf->started = true;
	while (merge_time(&ctf->merge) != MERGE_DONE && !batch_is_full(batch)) {
		if (G_UNLIKELY(merge_source(&ctf->merge) == 0)) {
			add_loss(ctf, batch);
			continue;
		}

		const size_t index = merge_source(&ctf->merge) - 1;
		struct run *run = run_at(ctf, index);
		const struct record *record = next_record(run);

		add_record(ctf, run->glossary, record, batch);
		run->at += sizeof(*record) + record->payload_size;
		line_up(ctf, index);
	}
	if (ctf->fault)
		batch_damage(batch, "%s", ctf->fault->message);
	return !ctf->fault && merge_time(&ctf->merge) != MERGE_DONE;
}

const struct reader_ops ctf_ops = {
	.name = "ctf",
	.probe = ctf_probe,
	.open = ctf_open,
	.rewind = ctf_rewind,
	.next = ctf_next,
	.close = ctf_close,
};

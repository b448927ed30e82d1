/*
 * Reads CTF, as LTTng and `perf data convert` write it. On opening, child processes decode every
 * stream into sorted runs of packed events (jobs.c). Each scan then merges those runs.
 *
 * Times are the values of the trace's clock, without the offset to the Unix epoch that babeltrace2
 * adds. For LTTng that is CLOCK_MONOTONIC, as with `trace-cmd -C mono` and `perf record -k mono`.
 */
#include "lib/read/ctf/ctf.h"

#include <inttypes.h>

#include "lib/base/file.h"
#include "lib/read/readers.h"

#define ALL_BUFFERS_SIZE (8 * 1024 * 1024)
#define BUFFER_SIZE (64 * 1024)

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
		g_byte_array_unref(run_at(ctf, i)->buffer);
	g_array_unref(ctf->runs);
	g_array_unref(ctf->losses);
	g_hash_table_unref(ctf->environment);
	g_hash_table_unref(ctf->types);
	g_ptr_array_unref(ctf->kept);
	merge_clear(&ctf->merge);
	decode_result_clear(&ctf->decoded);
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
	ctf->runs = g_array_new(FALSE, FALSE, sizeof(struct sorted_run));
	ctf->losses = g_array_new(FALSE, FALSE, sizeof(struct loss));
	if (!session_init(&ctf->session, input_session(input), err) ||
	    !decode_session(&ctf->decoded, &ctf->session, info->payloads, err)) {
		ctf_close(ctf);
		return NULL;
	}
	footers_read(ctf);
	losses_find(ctf, input_fault(input) != NULL);
	merge_init(&ctf->merge, ctf->runs->len + 1);
	return ctf;
}

static bool
refill(struct ctf *ctf, struct sorted_run *run, size_t size)
{
	const size_t usual = CLAMP(ALL_BUFFERS_SIZE / ctf->runs->len, 1024, BUFFER_SIZE);
	const size_t more = MIN(MAX(usual, size), run->header.end - run->fetched);
	const size_t left = run->buffer->len - run->at;

	if (left + more < size)
		return false;
	if (left)
		memmove(run->buffer->data, run->buffer->data + run->at, left);
	g_byte_array_set_size(run->buffer, (unsigned)(left + more));
	run->at = 0;
	run->fetched += more;
	return scratch_read(run->fd, run->fetched - more, run->buffer->data + left, more,
			    &ctf->fault);
}

static inline bool
ensure_buffered(struct ctf *ctf, struct sorted_run *run, size_t size)
{
	return G_LIKELY(run->buffer->len - run->at >= size) || refill(ctf, run, size);
}

static inline const struct packed_event *
peek_packed(const struct sorted_run *run)
{
	return (const struct packed_event *)(run->buffer->data + run->at);
}

static inline void
merge_update_run(struct ctf *ctf, size_t index)
{
	struct sorted_run *run = run_at(ctf, index);
	const size_t head = sizeof(struct packed_event);
	const bool more = ensure_buffered(ctf, run, head) &&
			  ensure_buffered(ctf, run, head + peek_packed(run)->payload_size);

	merge_set(&ctf->merge, index + 1, more ? peek_packed(run)->time : MERGE_DONE);
}

static void
merge_update_loss(struct ctf *ctf)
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
		struct sorted_run *run = run_at(ctf, i);

		run->fetched = run->header.begin;
		run->at = run->buffer->len;
		merge_update_run(ctf, i);
	}
	ctf->next_loss = 0;
	merge_update_loss(ctf);
	ctf->started = false;
	memset(ctf->switched, 0, sizeof(ctf->switched));
}

static void
report_bad_ranges(const struct ctf *ctf, struct batch *batch)
{
	for (size_t i = 0; i < ctf->decoded.bad_ranges->len; i++) {
		const struct packet_range *bad =
			&g_array_index(ctf->decoded.bad_ranges, struct packet_range, i);
		const struct member_file *member = bad->file->member;

		batch_damage(batch, "%s: offset %" PRIu64 ": %s", member->path, bad->begin,
			     bad->begin == bad->end
				     ? "it ends here, but its index lists more packets"
			     : bad->end == member->size ? "a packet is damaged or cut short"
							: "a packet is damaged");
	}
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct sorted_run *run = run_at(ctf, i);

		if (run->header.ends_in_damage)
			batch_damage(batch,
				     "%s: after timestamp %" PRIu64
				     ": an event is damaged or cut short",
				     run->range.file->member->path, run->header.last);
	}
}

/*
 * A state dump calls running threads runnable too. It is believed only after a switch has shown
 * which thread runs on that CPU.
 */
static bool
is_ambiguous_statedump(const struct ctf *ctf, const struct packed_event *packed)
{
	return packed->kind == EVENT_STATEDUMP && packed->number == PREV_PREEMPTED &&
	       !(packed->pid >= 0 && packed->pid < MAX_CPUS && ctf->switched[packed->pid]);
}

static inline void
unpack_event(struct ctf *ctf, const struct child_ids *ids, const struct packed_event *packed,
	     struct batch *batch)
{
	if (G_UNLIKELY(!packed->type) && is_ambiguous_statedump(ctf, packed))
		return;

	struct event *event = batch_add(batch, ids->types[packed->type], packed->kind, packed->time,
					ctf->cpus_unknown ? CPU_NONE : packed->cpu);

	event->flags = packed->flags;
	event->task = packed->task == UINT32_MAX ? TASK_NONE : packed->task;
	event->other = packed->other;
	event->task_name = ids->names[packed->task_name];
	if (G_UNLIKELY(packed->kind == EVENT_TIMER_START))
		event->timer.slack = packed->other_name;
	else
		event->other_name = ids->names[packed->other_name];
	event->pid = packed->type ? packed->pid : PID_NONE;
	if (packs_prev_state(packed->kind))
		event->sw.prev_state = (uint8_t)packed->number;
	else
		event->number = packed->number;
	if (packed->cpu != CPU_NONE)
		ctf->switched[packed->cpu] |= packed->kind == EVENT_SWITCH;
	batch_keep(batch, event, packed + 1, packed->payload_size);
}

static void
add_loss(struct ctf *ctf, struct batch *batch)
{
	const struct loss *loss = &g_array_index(ctf->losses, struct loss, ctf->next_loss++);

	batch_add(batch, NULL, EVENT_LOST, loss->time, loss->cpu)->lost.count = COUNT_UNKNOWN;
	merge_update_loss(ctf);
}

static bool
ctf_next(void *self, struct batch *batch)
{
	struct ctf *ctf = self;

	if (!ctf->started)
		report_bad_ranges(ctf, batch);
	ctf->started = true;
	while (merge_time(&ctf->merge) != MERGE_DONE && !batch_is_full(batch)) {
		if (G_UNLIKELY(merge_source(&ctf->merge) == 0)) {
			add_loss(ctf, batch);
			continue;
		}

		const size_t index = merge_source(&ctf->merge) - 1;
		struct sorted_run *run = run_at(ctf, index);
		const struct packed_event *packed = peek_packed(run);

		unpack_event(ctf, run->ids, packed, batch);
		run->at += sizeof(*packed) + packed->payload_size;
		merge_update_run(ctf, index);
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

/*
 * CTF, as LTTng and `perf data convert` write it. Opening has child processes decode every stream
 * into runs of records (jobs.c), and each scan merges those runs.
 *
 * Times are the values of the trace's clock, without the offset to the Unix epoch that babeltrace2
 * adds. For LTTng that is CLOCK_MONOTONIC, as with `trace-cmd -C mono` and `perf record -k mono`.
 */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/merge.h"
#include "lib/read/ctf/handover.h"
#include "lib/read/ctf/jobs.h"
#include "lib/read/ctf/payload.h"
#include "lib/read/linux/meaning.h"
#include "lib/read/readers.h"

#define ALL_WINDOWS_SIZE (8 * 1024 * 1024)
#define WINDOW_SIZE (64 * 1024)

/* What the numbers in one child's records stand for. */
struct glossary {
	GQuark *names;
	const struct event_type **types;
	size_t name_count, type_count;
};

struct run {
	struct run_header header;
	struct piece piece;
	const struct glossary *glossary;
	int fd;
	uint64_t fetched; /* where the window ends */
	GByteArray *window;
	size_t at; /* the next record in it */
};

struct loss {
	ticks time;
	uint16_t cpu;
};

struct ctf {
	struct trace_info *info;
	struct session session;
	struct harvest harvest;
	GHashTable *environment; /* of the kernel's trace, if there is one */
	GHashTable *types;	 /* by name and fields */
	GPtrArray *kept;	 /* to be freed */
	uint64_t user_losses;
	GArray *runs;
	GArray *losses; /* that no stream tells of itself, by time */

	struct merge merge; /* of the runs, and then the losses */
	size_t next_loss;
	bool started;
	bool switched[MAX_CPUS];
	GError *fault;
};

static bool
ctf_probe(const struct input *input)
{
	return input_session(input) != NULL;
}

static void *
keep(struct ctf *ctf, void *memory)
{
	g_ptr_array_add(ctf->kept, memory);
	return memory;
}

static struct run *
run_at(const struct ctf *ctf, size_t index)
{
	return &g_array_index(ctf->runs, struct run, index);
}

/* `words` are its name and then its fields', and last as long as the reader. */
static const struct event_type *
type_of(struct ctf *ctf, const char **words)
{
	g_autofree char *key = g_strjoinv(" ", (char **)words);
	struct ctf_type *type = g_hash_table_lookup(ctf->types, key);

	if (type)
		return &type->type;

	const char *colon = strchr(words[0], ':');
	const char *name = colon ? colon + 1 : words[0];
	const char *system =
		colon ? keep(ctf, g_strndup(words[0], (size_t)(colon - words[0]))) : NULL;

	type = g_new(struct ctf_type, 1);
	type->fields = words + 1;
	type->count = g_strv_length((char **)words) - 1;

	const bool is_mark = meaning_bind(name, type->fields, type->count).kind == EVENT_MARK;

	type->type =
		event_type_new(ctf->info, system, name, is_mark ? &ctf_mark_ops : &ctf_event_ops);
	g_hash_table_insert(ctf->types, g_steal_pointer(&key), type);
	return &type->type;
}

static const struct glossary *
glossary_new(struct ctf *ctf, const char **names, GVariant *types)
{
	struct glossary *glossary = keep(ctf, g_new(struct glossary, 1));

	glossary->name_count = g_strv_length((char **)names) + 1;
	glossary->type_count = g_variant_n_children(types) + 1;
	glossary->names = keep(ctf, g_new0(GQuark, glossary->name_count));
	glossary->types = keep(ctf, g_new0(const struct event_type *, glossary->type_count));
	for (size_t i = 1; i < glossary->name_count; i++)
		glossary->names[i] = name_intern(names[i - 1], strlen(names[i - 1]));
	for (size_t i = 1; i < glossary->type_count; i++) {
		const char **words;

		g_variant_get_child(types, i - 1, "^a&ay", &words);
		glossary->types[i] = type_of(ctf, keep(ctf, words));
	}
	return glossary;
}

static void
add_runs(struct ctf *ctf, const struct job *job, const struct glossary *glossary, GVariant *headers)
{
	const uint8_t *bytes = g_variant_get_data(headers);

	for (size_t i = 0; i < g_variant_get_size(headers) / sizeof(struct run_header); i++) {
		struct run run = { .glossary = glossary,
				   .fd = job->fd,
				   .window = g_byte_array_new() };

		memcpy(&run.header, bytes + i * sizeof(run.header), sizeof(run.header));
		run.piece = g_array_index(job->pieces, struct piece, run.header.piece);
		if (run.header.cpu != CPU_NONE)
			ctf->info->cpus = MAX(ctf->info->cpus, run.header.cpu + 1);
		g_array_append_val(ctf->runs, run);
	}
}

static void
take_job(struct ctf *ctf, const struct job *job)
{
	g_autofree const char **environment = NULL, **names = NULL;
	g_autoptr(GVariant) types = NULL;
	g_autoptr(GVariant) headers = NULL;
	uint64_t hz, user_losses;

	g_variant_get(job->catalogue, CATALOGUE_BORROWED, &hz, &user_losses, &environment, &names,
		      &types, &headers);
	ctf->user_losses += user_losses;
	if (hz && (!ctf->info->hz || !job->trace->user_space)) {
		ctf->info->hz = hz;
		for (const char **pair = environment; pair[0] && pair[1]; pair += 2)
			g_hash_table_insert(ctf->environment, (void *)pair[0], (void *)pair[1]);
	}
	add_runs(ctf, job, glossary_new(ctf, names, types), headers);
}

/* LTTng and perf spell the keys differently. */
static const char *
setting(const struct ctf *ctf, const char *key, const char *other_key)
{
	const char *value = g_hash_table_lookup(ctf->environment, key);

	return value || !other_key ? value : g_hash_table_lookup(ctf->environment, other_key);
}

static void
describe(struct ctf *ctf)
{
	struct trace_info *info = ctf->info;
	const char *major = setting(ctf, "tracer_major", NULL),
		   *minor = setting(ctf, "tracer_minor", NULL);

	info->host = setting(ctf, "hostname", "host");
	info->kernel = setting(ctf, "kernel_release", "release");
	info->machine = setting(ctf, "machine", NULL);
	info->variant = setting(ctf, "tracer_name", NULL);
	if (info->variant && major && minor)
		info->variant = keep(ctf, g_strdup_printf("%s %s.%s", info->variant, major, minor));
	if (ctf->user_losses)
		info->notice = keep(
			ctf,
			g_strdup_printf("at least %" PRIu64
					" user-space events were discarded while it was recorded",
					ctf->user_losses));
}

static int
compare_runs(const void *a, const void *b)
{
	return piece_compare(&((const struct run *)a)->piece, &((const struct run *)b)->piece);
}

static int
compare_losses(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

/* From the kernel's first event to its last. */
static struct range
kernel_extent(const struct ctf *ctf)
{
	struct range extent = { TICKS_MAX, 0 };

	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct run *run = run_at(ctf, i);

		if (run->header.first && !run->piece.file->trace->user_space)
			extent = (struct range){ MIN(extent.begin, run->header.first),
						 MAX(extent.end, run->header.last) };
	}
	return extent;
}

/* A stream's file is named CHANNEL_CPU. */
static uint16_t
cpu_in_name(const struct ctf *ctf, const struct stream_file *file)
{
	const char *number = strrchr(member_name(file->member), '_');
	uint64_t cpu;

	return number && g_ascii_string_to_unsigned(number + 1, 10, 0,
						    MIN(ctf->info->cpus, MAX_CPUS - 1), &cpu, NULL)
		       ? (uint16_t)cpu
		       : CPU_NONE;
}

/* What a bad piece held is lost until its stream goes on, or else until the trace ends. */
static struct loss
loss_of(const struct ctf *ctf, const struct piece *reject, ticks end)
{
	struct loss loss = { end, cpu_in_name(ctf, reject->file) };
	ticks before = 0;

	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct run *run = run_at(ctf, i);

		if (run->piece.file == reject->file && run->piece.begin < reject->begin)
			before = MAX(before, run->header.last);
	}
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct run *run = run_at(ctf, i);

		if (run->piece.file->stream != reject->file->stream)
			continue;
		loss.cpu = (uint16_t)run->header.cpu;
		if (run->header.first > before)
			loss.time = MIN(loss.time, run->header.first);
	}
	return loss;
}

static void
find_losses(struct ctf *ctf)
{
	const GArray *rejects = ctf->harvest.rejects;
	const struct range extent = kernel_extent(ctf);

	for (size_t i = 0; extent.end && i < rejects->len; i++) {
		const struct piece *reject = &g_array_index(rejects, struct piece, i);
		const struct loss loss = loss_of(ctf, reject, extent.end);

		if (!reject->file->trace->user_space)
			g_array_append_val(ctf->losses, loss);
	}
	/* All of LTTng's buffers open before tracing starts, so a later one was overwritten. */
	for (size_t i = 0; i < ctf->runs->len; i++) {
		const struct run *run = run_at(ctf, i);
		const struct loss loss = { MIN(run->header.opened, extent.end),
					   (uint16_t)run->header.cpu };

		if (run->piece.begin == 0 && run->header.opened > extent.begin)
			g_array_append_val(ctf->losses, loss);
	}
	g_array_sort(ctf->losses, compare_losses);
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
	for (size_t i = 0; i < ctf->harvest.jobs->len; i++)
		take_job(ctf, ctf->harvest.jobs->pdata[i]);
	g_array_sort(ctf->runs, compare_runs);
	describe(ctf);
	find_losses(ctf);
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

	merge_set(&ctf->merge, index, more ? next_record(run)->time : MERGE_DONE);
}

static void
line_up_loss(struct ctf *ctf)
{
	merge_set(&ctf->merge, ctf->runs->len,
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
}

/* A state dump calls running threads runnable too. A switch has told who runs on a CPU. */
static bool
is_vague_state(const struct ctf *ctf, const struct record *record)
{
	return record->kind == EVENT_STATE && record->number == LEAVE_PREEMPTED &&
	       !(record->pid >= 0 && record->pid < MAX_CPUS && ctf->switched[record->pid]);
}

static inline void
add_record(struct ctf *ctf, const struct glossary *glossary, const struct record *record,
	   struct batch *batch)
{
	if (G_UNLIKELY(!record->type) && is_vague_state(ctf, record))
		return;

	struct event *event = batch_add(batch, glossary->types[record->type], record->kind,
					record->time, record->cpu);

	event->flags = record->flags;
	event->task = record->task < 0 ? TASK_NONE : (task_id)record->task;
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
		const size_t index = merge_source(&ctf->merge);

		if (G_UNLIKELY(index == ctf->runs->len)) {
			add_loss(ctf, batch);
			continue;
		}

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

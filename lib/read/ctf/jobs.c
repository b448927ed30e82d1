/*
 * The library takes all of its input or none: one packet that is cut short fails a whole trace,
 * and other damage may abort it. So a child's work counts only if the child finishes, and a job
 * that fails is halved and tried again, first between streams and then between packets, until
 * only the bad packets are left:
 *
 *	round 1   [ a b ]  [ c d ]x
 *	round 2            [ c ]x  [ d ]
 *	round 3            [ c, but for its last packet ]  [ c's last packet ]x
 *
 * A sound trace takes one round, and each child parses the metadata once for all its streams.
 */
#include "lib/read/ctf/jobs.h"

#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/read/ctf/child.h"
#include "lib/read/ctf/child_output.h"

/* After this many jobs have failed, a range that fails is no longer halved. */
#define FAILURES_ALLOWED 200
#define FAILURES_FOR_EACH_FILE 2

struct job_queue {
	struct decode_result *decoded;
	const struct session *session;
	kind_set payloads;
	GPtrArray *round; /* of jobs */
	uint64_t ends[PROCESS_POOL_MAX];
	GHashTable *tried_traces; /* traces whose metadata is sound, or is being tested */
	size_t failures, max_failures;
};

static struct job *
job_new(GPtrArray *round, const struct ctf_trace *trace, const struct packet_range *ranges,
	size_t count)
{
	struct job *job = g_new0(struct job, 1);

	job->trace = trace;
	job->ranges = g_array_new(FALSE, FALSE, sizeof(struct packet_range));
	g_array_append_vals(job->ranges, ranges, (unsigned)count);
	g_ptr_array_add(round, job);
	return job;
}

static void
job_free(void *self)
{
	struct job *job = self;

	if (!job)
		return;
	g_array_unref(job->ranges);
	g_clear_pointer(&job->footer, g_variant_unref);
	g_free(job);
}

int
packet_range_compare(const void *left, const void *right)
{
	const struct packet_range *a = left, *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return (a->begin > b->begin) - (a->begin < b->begin);
}

/* The files of one stream, which the library must see together to count its losses. */
struct file_set {
	const struct stream_file *first;
	size_t count;
	uint64_t size;
};

static int
largest_first(const void *left, const void *right)
{
	const struct file_set *a = left, *b = right;

	return (a->size < b->size) - (a->size > b->size);
}

static GArray *
streams_of(const struct session *session, const struct ctf_trace *trace)
{
	GArray *streams = g_array_new(FALSE, TRUE, sizeof(struct file_set));
	struct file_set *stream = NULL;

	for (size_t i = 0; i < session->files->len; i++) {
		const struct stream_file *file =
			&g_array_index(session->files, struct stream_file, i);

		if (file->trace != trace)
			continue;
		if (!stream || stream->first->stream != file->stream) {
			g_array_append_val(streams, ((struct file_set){ .first = file }));
			stream = &g_array_index(streams, struct file_set, streams->len - 1);
		}
		stream->count++;
		stream->size += file->member->size;
	}
	g_array_sort(streams, largest_first);
	return streams;
}

/* Makes the first jobs for a trace. Each stream goes to the job with the fewest bytes so far. */
static void
distribute_streams(struct job_queue *queue, const struct ctf_trace *trace)
{
	g_autoptr(GArray) streams = streams_of(queue->session, trace);
	const unsigned slots = process_pool_size();
	struct job *jobs[PROCESS_POOL_MAX] = { 0 };
	uint64_t sizes[PROCESS_POOL_MAX] = { 0 };

	for (size_t i = 0; i < streams->len && g_array_index(streams, struct file_set, i).size;
	     i++) {
		const struct file_set *stream = &g_array_index(streams, struct file_set, i);
		unsigned least = 0;

		for (unsigned slot = 1; slot < slots; slot++)
			least = sizes[slot] < sizes[least] ? slot : least;
		if (!jobs[least])
			jobs[least] = job_new(queue->round, trace, NULL, 0);
		sizes[least] += stream->size;
		for (const struct stream_file *file = stream->first;
		     file < stream->first + stream->count; file++)
			g_array_append_val(jobs[least]->ranges,
					   ((struct packet_range){ file, 0, file->member->size }));
	}
}

static int
run_job(void *self, size_t number, unsigned slot, const char *folder)
{
	const struct job_queue *queue = self;
	const struct job *job = queue->round->pdata[number];

	return (int)child_decode(&(struct child_task){
		.session = queue->session,
		.trace = job->trace,
		.ranges = (const struct packet_range *)job->ranges->data,
		.count = job->ranges->len,
		.payloads = queue->payloads,
		.folder = folder,
		.out = queue->decoded->files[slot],
	});
}

static bool
read_footer(struct job *job, uint64_t end, GError **err)
{
	uint64_t size;

	if (!scratch_read(job->fd, end - sizeof(size), &size, sizeof(size), err))
		return false;

	void *bytes = g_malloc(size);

	job->footer = g_variant_ref_sink(g_variant_new_from_data(G_VARIANT_TYPE(FOOTER_TYPE), bytes,
								 size, FALSE, g_free, bytes));
	return scratch_read(job->fd, end - sizeof(size) - size, bytes, size, err);
}

static bool
job_ended(void *self, size_t number, unsigned slot, int status, GError **err)
{
	struct job_queue *queue = self;
	struct job *job = queue->round->pdata[number];
	const char *metadata = job->trace->metadata->path;

	job->fd = queue->decoded->files[slot];
	/* The metadata is tried alone only after its streams have failed. */
	if (status == CHILD_DONE && !job->ranges->len && job->trace->lacks_packet_times &&
	    child_needs_packet_times())
		return fail(err,
			    "%s: its packets have no timestamp_begin, on which this version of "
			    "libbabeltrace2 aborts; 2.0 reads them",
			    metadata);
	if (status == CHILD_DONE) {
		g_hash_table_add(queue->tried_traces, (void *)job->trace);
		queue->ends[slot] = (uint64_t)lseek(job->fd, 0, SEEK_CUR);
		return read_footer(job, queue->ends[slot], err);
	}
	if (status == CHILD_NO_PLUGIN)
		return fail(err, "it is CTF, but libbabeltrace2 cannot find its ctf plugin");
	if (status == CHILD_NO_CTF2)
		return fail(
			err,
			"%s: this is CTF 2, which needs libbabeltrace2 2.1 or later; install that, "
			"or record with `lttng create --trace-format=ctf-1.8`",
			metadata);
	if (status == CHILD_NO_CLOCK)
		return fail(err, "%s: its events have no times", metadata);
	if (status == CHILD_NO_SCRATCH)
		return fail(err, "temporary file in %s: no room (TMPDIR names another folder)",
			    g_get_tmp_dir());
	lseek(job->fd, (off_t)queue->ends[slot], SEEK_SET);
	return job->ranges->len ||
	       fail(err, "%s: the CTF metadata is damaged or cut short", metadata);
}

/* Splits a job between streams if it has several, or else between the files of its stream. */
static void
halve_files(GPtrArray *round, const struct job *job)
{
	const struct packet_range *ranges = (const struct packet_range *)job->ranges->data;
	const size_t count = job->ranges->len;
	size_t half = count / 2;

	while (half < count && ranges[half].file->stream == ranges[half - 1].file->stream)
		half++;
	if (half == count)
		half = count / 2;
	while (half && ranges[half].file->stream == ranges[half - 1].file->stream)
		half--;
	half = half ? half : count / 2;
	job_new(round, job->trace, ranges, half);
	job_new(round, job->trace, ranges + half, count - half);
}

/* A whole file most likely fails because it is cut short, in its last packet. */
static bool
halve_range(const struct job_queue *queue, const struct job *job)
{
	const struct packet_range range = g_array_index(job->ranges, struct packet_range, 0);
	const bool whole = range.end - range.begin == range.file->member->size;
	uint64_t at;

	if (!find_packet_start(queue->session, range, whole, &at))
		return false;
	job_new(queue->round, job->trace, &(struct packet_range){ range.file, range.begin, at }, 1);
	job_new(queue->round, job->trace, &(struct packet_range){ range.file, at, range.end }, 1);
	return true;
}

static void
split_failed_job(struct job_queue *queue, const struct job *job)
{
	const bool allowed = ++queue->failures <= queue->max_failures;

	if (g_hash_table_add(queue->tried_traces, (void *)job->trace))
		job_new(queue->round, job->trace, NULL, 0); /* the metadata alone */
	if (job->ranges->len > 1)
		halve_files(queue->round, job);
	else if (!allowed || !halve_range(queue, job))
		g_array_append_vals(queue->decoded->bad_ranges, job->ranges->data, 1);
}

static bool
run_round(struct job_queue *queue, GError **err)
{
	const struct process_pool_work work = { queue, run_job, job_ended };
	const bool ok = process_pool_run(&work, queue->round->len, err);
	g_autoptr(GPtrArray) tried = queue->round;

	queue->round = g_ptr_array_new_with_free_func(job_free);
	for (size_t i = 0; ok && i < tried->len; i++) {
		if (((struct job *)tried->pdata[i])->footer)
			g_ptr_array_add(queue->decoded->jobs, g_steal_pointer(&tried->pdata[i]));
		else
			split_failed_job(queue, tried->pdata[i]);
	}
	return ok;
}

/* Joins adjacent bad ranges, and adds an empty one at the end of each truncated file. */
static void
merge_bad_ranges(GArray *bad_ranges, const struct session *session)
{
	unsigned kept = 0;

	for (size_t i = 0; i < session->files->len; i++) {
		const struct stream_file *file =
			&g_array_index(session->files, struct stream_file, i);
		const struct packet_range end = { file, file->member->size, file->member->size };

		if (file->cut)
			g_array_append_val(bad_ranges, end);
	}
	g_array_sort(bad_ranges, packet_range_compare);

	struct packet_range *ranges = (struct packet_range *)bad_ranges->data;

	for (size_t i = 0; i < bad_ranges->len; i++) {
		if (kept && ranges[kept - 1].file == ranges[i].file &&
		    ranges[kept - 1].end == ranges[i].begin)
			ranges[kept - 1].end = ranges[i].end;
		else
			ranges[kept++] = ranges[i];
	}
	g_array_set_size(bad_ranges, kept);
}

bool
decode_session(struct decode_result *decoded, const struct session *session, kind_set payloads,
	       GError **err)
{
	g_autoptr(GHashTable) tried_traces = g_hash_table_new(NULL, NULL);
	struct job_queue queue = {
		.decoded = decoded,
		.session = session,
		.payloads = payloads,
		.round = g_ptr_array_new_with_free_func(job_free),
		.tried_traces = tried_traces,
		.max_failures = FAILURES_ALLOWED + FAILURES_FOR_EACH_FILE * session->files->len,
	};
	bool ok = true;

	decoded->jobs = g_ptr_array_new_with_free_func(job_free);
	decoded->bad_ranges = g_array_new(FALSE, FALSE, sizeof(struct packet_range));
	for (size_t slot = 0; slot < PROCESS_POOL_MAX; slot++) {
		decoded->files[slot] = scratch_open(err);
		ok &= decoded->files[slot] >= 0;
	}
	for (size_t i = 0; i < session->traces->len; i++)
		distribute_streams(&queue, session->traces->pdata[i]);
	while (ok && queue.round->len)
		ok = run_round(&queue, err);
	g_ptr_array_unref(queue.round);
	merge_bad_ranges(decoded->bad_ranges, session);
	return ok;
}

void
decode_result_clear(struct decode_result *decoded)
{
	for (size_t slot = 0; decoded->jobs && slot < PROCESS_POOL_MAX; slot++)
		file_close(&decoded->files[slot]);
	g_clear_pointer(&decoded->jobs, g_ptr_array_unref);
	g_clear_pointer(&decoded->bad_ranges, g_array_unref);
}

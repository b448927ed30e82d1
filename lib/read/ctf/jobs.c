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
#include "lib/read/ctf/handover.h"

/* When this many jobs have failed, what fails next is given up whole. */
#define FAILURES_ALLOWED 200
#define FAILURES_FOR_EACH_FILE 2

struct gathering {
	struct harvest *harvest;
	const struct session *session;
	kind_set payloads;
	GPtrArray *round; /* of jobs */
	uint64_t ends[CREW_MAX];
	GHashTable *tried_traces; /* whose metadata is known to be sound, or is being tried */
	size_t failures_left;
};

static struct job *
job_new(GPtrArray *round, const struct ctf_trace *trace, const struct piece *pieces, size_t count)
{
	struct job *job = g_new0(struct job, 1);

	job->trace = trace;
	job->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
	g_array_append_vals(job->pieces, pieces, (unsigned)count);
	g_ptr_array_add(round, job);
	return job;
}

static void
job_free(void *self)
{
	struct job *job = self;

	if (!job)
		return;
	g_array_unref(job->pieces);
	g_clear_pointer(&job->catalogue, g_variant_unref);
	g_free(job);
}

int
piece_compare(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return (a->begin > b->begin) - (a->begin < b->begin);
}

/* The files of one stream, which the library must see together to count its losses. */
struct load {
	const struct stream_file *first;
	size_t count;
	uint64_t size;
};

static int
largest_first(const void *left, const void *right)
{
	const struct load *a = left, *b = right;

	return (a->size < b->size) - (a->size > b->size);
}

static GArray *
loads_of(const struct session *session, const struct ctf_trace *trace)
{
	GArray *loads = g_array_new(FALSE, TRUE, sizeof(struct load));
	struct load *load = NULL;

	for (size_t i = 0; i < session->files->len; i++) {
		const struct stream_file *file =
			&g_array_index(session->files, struct stream_file, i);

		if (file->trace != trace)
			continue;
		if (!load || load->first->stream != file->stream) {
			g_array_append_val(loads, ((struct load){ .first = file }));
			load = &g_array_index(loads, struct load, loads->len - 1);
		}
		load->count++;
		load->size += file->member->size;
	}
	g_array_sort(loads, largest_first);
	return loads;
}

/* Each stream goes to the job that has least so far. */
static void
share_out(struct gathering *gathering, const struct ctf_trace *trace)
{
	g_autoptr(GArray) loads = loads_of(gathering->session, trace);
	const unsigned seats = crew_size();
	struct job *jobs[CREW_MAX] = { 0 };
	uint64_t sizes[CREW_MAX] = { 0 };

	for (size_t i = 0; i < loads->len && g_array_index(loads, struct load, i).size; i++) {
		const struct load *load = &g_array_index(loads, struct load, i);
		unsigned least = 0;

		for (unsigned seat = 1; seat < seats; seat++)
			least = sizes[seat] < sizes[least] ? seat : least;
		if (!jobs[least])
			jobs[least] = job_new(gathering->round, trace, NULL, 0);
		sizes[least] += load->size;
		for (const struct stream_file *file = load->first; file < load->first + load->count;
		     file++)
			g_array_append_val(jobs[least]->pieces,
					   ((struct piece){ file, 0, file->member->size }));
	}
}

static int
run_job(void *self, size_t number, unsigned seat, const char *folder)
{
	const struct gathering *gathering = self;
	const struct job *job = gathering->round->pdata[number];

	return (int)child_decode(&(struct child_task){
		.session = gathering->session,
		.trace = job->trace,
		.pieces = (const struct piece *)job->pieces->data,
		.count = job->pieces->len,
		.payloads = gathering->payloads,
		.folder = folder,
		.out = gathering->harvest->files[seat],
	});
}

static bool
read_catalogue(struct job *job, uint64_t end, GError **err)
{
	uint64_t size;

	if (!scratch_read(job->fd, end - sizeof(size), &size, sizeof(size), err))
		return false;

	void *bytes = g_malloc(size);

	job->catalogue = g_variant_ref_sink(g_variant_new_from_data(
		G_VARIANT_TYPE(CATALOGUE_TYPE), bytes, size, FALSE, g_free, bytes));
	return scratch_read(job->fd, end - sizeof(size) - size, bytes, size, err);
}

static bool
job_ended(void *self, size_t number, unsigned seat, int status, GError **err)
{
	struct gathering *gathering = self;
	struct job *job = gathering->round->pdata[number];
	const char *metadata = job->trace->metadata->path;

	job->fd = gathering->harvest->files[seat];
	/* The metadata is tried alone only after its streams have failed. */
	if (status == CHILD_DONE && !job->pieces->len && job->trace->lacks_packet_times &&
	    child_needs_packet_times())
		return fail(err,
			    "%s: its packets have no timestamp_begin, on which this version of "
			    "libbabeltrace2 aborts; 2.0 reads them",
			    metadata);
	if (status == CHILD_DONE) {
		g_hash_table_add(gathering->tried_traces, (void *)job->trace);
		gathering->ends[seat] = (uint64_t)lseek(job->fd, 0, SEEK_CUR);
		return read_catalogue(job, gathering->ends[seat], err);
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
	lseek(job->fd, (off_t)gathering->ends[seat], SEEK_SET);
	return job->pieces->len ||
	       fail(err, "%s: the CTF metadata is damaged or cut short", metadata);
}

/* Between streams if it has several, else between the files of its stream. */
static void
halve_files(GPtrArray *round, const struct job *job)
{
	const struct piece *pieces = (const struct piece *)job->pieces->data;
	const size_t count = job->pieces->len;
	size_t half = count / 2;

	while (half < count && pieces[half].file->stream == pieces[half - 1].file->stream)
		half++;
	if (half == count)
		for (half = count / 2;
		     half && pieces[half].file->stream == pieces[half - 1].file->stream;)
			half--;
	half = half ? half : count / 2;
	job_new(round, job->trace, pieces, half);
	job_new(round, job->trace, pieces + half, count - half);
}

/* A whole file most likely fails because it is cut short, in its last packet. */
static bool
halve_piece(const struct gathering *gathering, const struct job *job)
{
	const struct piece piece = g_array_index(job->pieces, struct piece, 0);
	const bool whole = piece.end - piece.begin == piece.file->member->size;
	uint64_t at;

	if (!piece_find_packet(gathering->session, piece, whole, &at))
		return false;
	job_new(gathering->round, job->trace, &(struct piece){ piece.file, piece.begin, at }, 1);
	job_new(gathering->round, job->trace, &(struct piece){ piece.file, at, piece.end }, 1);
	return true;
}

static void
try_again(struct gathering *gathering, const struct job *job)
{
	const bool allowed = gathering->failures_left > 0;

	gathering->failures_left -= allowed;
	if (g_hash_table_add(gathering->tried_traces, (void *)job->trace))
		job_new(gathering->round, job->trace, NULL, 0); /* the metadata alone */
	if (job->pieces->len > 1)
		halve_files(gathering->round, job);
	else if (!allowed || !halve_piece(gathering, job))
		g_array_append_vals(gathering->harvest->rejects, job->pieces->data, 1);
}

static bool
run_round(struct gathering *gathering, GError **err)
{
	const struct crew_work work = { gathering, run_job, job_ended };
	const bool ok = crew_run(&work, gathering->round->len, err);
	g_autoptr(GPtrArray) tried = gathering->round;

	gathering->round = g_ptr_array_new_with_free_func(job_free);
	for (size_t i = 0; ok && i < tried->len; i++) {
		if (((struct job *)tried->pdata[i])->catalogue)
			g_ptr_array_add(gathering->harvest->jobs,
					g_steal_pointer(&tried->pdata[i]));
		else
			try_again(gathering, tried->pdata[i]);
	}
	return ok;
}

/* Neighbours become one, and a file that ends too soon gets an empty one at its end. */
static void
tidy_rejects(GArray *rejects, const struct session *session)
{
	unsigned kept = 0;

	for (size_t i = 0; i < session->files->len; i++) {
		const struct stream_file *file =
			&g_array_index(session->files, struct stream_file, i);
		const struct piece end = { file, file->member->size, file->member->size };

		if (file->cut)
			g_array_append_val(rejects, end);
	}
	g_array_sort(rejects, piece_compare);

	struct piece *pieces = (struct piece *)rejects->data;

	for (size_t i = 0; i < rejects->len; i++) {
		if (kept && pieces[kept - 1].file == pieces[i].file &&
		    pieces[kept - 1].end == pieces[i].begin)
			pieces[kept - 1].end = pieces[i].end;
		else
			pieces[kept++] = pieces[i];
	}
	g_array_set_size(rejects, kept);
}

bool
harvest_gather(struct harvest *harvest, const struct session *session, kind_set payloads,
	       GError **err)
{
	g_autoptr(GHashTable) tried_traces = g_hash_table_new(NULL, NULL);
	struct gathering gathering = {
		.harvest = harvest,
		.session = session,
		.payloads = payloads,
		.round = g_ptr_array_new_with_free_func(job_free),
		.tried_traces = tried_traces,
		.failures_left = FAILURES_ALLOWED + FAILURES_FOR_EACH_FILE * session->files->len,
	};
	bool ok = true;

	harvest->jobs = g_ptr_array_new_with_free_func(job_free);
	harvest->rejects = g_array_new(FALSE, FALSE, sizeof(struct piece));
	for (size_t seat = 0; seat < CREW_MAX; seat++) {
		harvest->files[seat] = scratch_open(err);
		ok &= harvest->files[seat] >= 0;
	}
	for (size_t i = 0; i < session->traces->len; i++)
		share_out(&gathering, session->traces->pdata[i]);
	while (ok && gathering.round->len)
		ok = run_round(&gathering, err);
	g_ptr_array_unref(gathering.round);
	tidy_rejects(harvest->rejects, session);
	return ok;
}

void
harvest_clear(struct harvest *harvest)
{
	for (size_t seat = 0; harvest->jobs && seat < CREW_MAX; seat++)
		if (harvest->files[seat] >= 0)
			close(harvest->files[seat]);
	g_clear_pointer(&harvest->jobs, g_ptr_array_unref);
	g_clear_pointer(&harvest->rejects, g_array_unref);
}

/* Reads perf.data, from perf or from Android's simpleperf, as a file, a pipe or a directory. */
#include <inttypes.h>

#include "lib/read/perf/events.h"
#include "lib/read/readers.h"

struct perf {
	struct perf_session *session;
	struct ordered_events queue;
	struct record_decoder decoder;
	bool started;
};

static bool
perf_probe(const struct input *input)
{
	const struct members *parts = input_parts(input);
	bool big_endian;

	if (!parts)
		return header_probe(input_head(input), &big_endian);

	g_autoptr(Input) data = input_open_member(parts, members_at(parts, 0), NULL);

	return data && header_probe(input_head(data), &big_endian);
}

static void *
perf_open(struct input *input, struct trace_info *info, GError **err)
{
	struct perf_session *session = perf_session_open(input, info, err);

	if (!session)
		return NULL;

	struct perf *reader = g_new0(struct perf, 1);

	reader->decoder.session = reader->session = session;
	return reader;
}

static void
perf_close(void *self)
{
	struct perf *reader = self;

	ordered_events_clear(&reader->queue);
	record_decoder_clear(&reader->decoder);
	perf_session_free(reader->session);
	g_free(reader);
}

static void
perf_rewind(void *self)
{
	struct perf *reader = self;

	ordered_events_clear(&reader->queue);
	ordered_events_init(&reader->queue, &reader->session->runs);
	record_decoder_clear(&reader->decoder);
	reader->started = false;
}

static void
report(struct batch *batch, const struct data_file *file, uint64_t offset, const char *cause)
{
	batch_damage(batch, "%soffset %" PRIu64 ": %s", file->prefix, offset, cause);
}

__attribute__((flatten)) static bool
perf_next(void *self, struct batch *batch)
{
	struct perf *reader = self;
	struct ordered_events *queue = &reader->queue;

	if (!reader->started && reader->session->damage)
		batch_damages(batch, reader->session->damage_count, reader->session->damage);
	reader->started = true;
	for (const struct open_run *open; (open = ordered_events_next(queue));) {
		const char *cause = record_decoder_add(&reader->decoder, &open->record, batch);

		if (G_UNLIKELY(cause))
			report(batch, open->run->file, open->offset, cause);
		if (batch_is_full(batch))
			return true;
	}
	record_decoder_finish(&reader->decoder, batch);
	if (queue->unreadable)
		report(batch, queue->unreadable, queue->unreadable_offset,
		       "the file changed while it was read");
	return false;
}

static void
perf_fill_in(void *self, struct batch *batch)
{
	samples_fill_in(((const struct perf *)self)->session, batch);
}

const struct reader_ops perf_ops = {
	.name = "perf.data",
	.probe = perf_probe,
	.open = perf_open,
	.rewind = perf_rewind,
	.next = perf_next,
	.fill_in = perf_fill_in,
	.close = perf_close,
};

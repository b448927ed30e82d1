/* perf.data, from perf or from Android's simpleperf: a file, a pipe or a directory. */
#include <inttypes.h>

#include "lib/read/perf/events.h"
#include "lib/read/readers.h"

struct perf {
	struct recording *recording;
	struct merger merger;
	struct translator translator;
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
	struct recording *recording = recording_open(input, info, err);

	if (!recording)
		return NULL;

	struct perf *reader = g_new0(struct perf, 1);

	reader->translator.recording = reader->recording = recording;
	return reader;
}

static void
perf_close(void *self)
{
	struct perf *reader = self;

	merger_clear(&reader->merger);
	translator_clear(&reader->translator);
	recording_free(reader->recording);
	g_free(reader);
}

static void
perf_rewind(void *self)
{
	struct perf *reader = self;

	merger_clear(&reader->merger);
	merger_init(&reader->merger, &reader->recording->runs);
	translator_clear(&reader->translator);
	reader->started = false;
}

static void
report(struct batch *batch, const struct volume *volume, uint64_t offset, const char *cause)
{
	batch_damage(batch, "%soffset %" PRIu64 ": %s", volume->place, offset, cause);
}

static bool
perf_next(void *self, struct batch *batch)
{
	struct perf *reader = self;
	struct merger *merger = &reader->merger;

	if (!reader->started && reader->recording->damage)
		batch_damages(batch, reader->recording->damage_count, reader->recording->damage);
	reader->started = true;
	for (const struct open_run *open; (open = merger_next(merger));) {
		const char *cause = translator_add(&reader->translator, &open->record, batch);

		if (G_UNLIKELY(cause))
			report(batch, open->run->volume, open->offset, cause);
		if (batch_is_full(batch))
			return true;
	}
	translator_finish(&reader->translator, batch);
	if (merger->unreadable)
		report(batch, merger->unreadable, merger->unreadable_offset,
		       "the file changed while it was read");
	return false;
}

static void
perf_fill_in(void *self, struct batch *batch)
{
	samples_fill_in(((const struct perf *)self)->recording, batch);
}

static const struct symbols *
perf_symbols(void *self)
{
	const struct perf *reader = self;

	return kernel_text_symbols(&reader->recording->tracing->kernel.text);
}

const struct reader_ops perf_ops = {
	.name = "perf.data",
	.probe = perf_probe,
	.open = perf_open,
	.rewind = perf_rewind,
	.next = perf_next,
	.fill_in = perf_fill_in,
	.symbols = perf_symbols,
	.close = perf_close,
};

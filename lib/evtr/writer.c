#include "lib/evtr/writer.h"

#include <string.h>

#include "lib/base/error.h"
#include "lib/base/put.h"

#define FLUSH_SIZE (16 * EVTR_BLOCK_SIZE)
#define DRAGONFLY_MAX_STRING 1024
#define FORMATS 0 /* the index of the formats' table, among those of the namespaces */

struct evtr_writer {
	evtr_sink sink;
	void *self;
	GString *pending;
	uint64_t flushed;
	GHashTable *ids[1 + EVTR_NAMESPACES];
	GError *error;
};

static char *
put_number(char *to, uint64_t value, size_t size)
{
	value = GUINT64_TO_LE(value);
	return put_bytes(to, &value, size);
}

static void
flush(struct evtr_writer *writer)
{
	if (!writer->error && writer->pending->len)
		writer->sink(writer->self, writer->pending->str, writer->pending->len,
			     &writer->error);
	writer->flushed += writer->pending->len;
	g_string_truncate(writer->pending, 0);
}

/* Adds a zeroed record and its padding within one block, and returns the byte after its type. */
static char *
add_record(struct evtr_writer *writer, enum evtr_record type, size_t size)
{
	if (writer->pending->len >= FLUSH_SIZE)
		flush(writer);

	const size_t padded = evtr_next_record(size);
	const size_t room =
		EVTR_BLOCK_SIZE - (writer->flushed + writer->pending->len) % EVTR_BLOCK_SIZE;
	const size_t skipped = padded > room ? room : 0;
	char *to = memset(put_room(writer->pending, skipped + padded), 0, skipped + padded);

	g_assert(padded <= EVTR_BLOCK_SIZE);
	put_done(writer->pending, to + skipped + padded);
	return put_number(to + skipped, type, 1);
}

struct evtr_writer *
evtr_writer_new(size_t cpus, uint64_t hz, evtr_sink sink, void *self)
{
	struct evtr_writer *writer = g_new0(struct evtr_writer, 1);
	const double frequency = (double)hz;
	uint64_t bits;

	writer->sink = sink;
	writer->self = self;
	writer->pending = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(writer->ids); i++)
		writer->ids[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	cpus = MIN(cpus, EVTR_NO_CPU);
	memcpy(&bits, &frequency, sizeof(bits));
	put_number(add_record(writer, EVTR_SYSINFO, 3), cpus, 2);
	for (size_t cpu = 0; cpu < cpus; cpu++)
		put_number(put_number(add_record(writer, EVTR_CPUINFO, 10), bits, 8), cpu, 1);
	return writer;
}

void
evtr_writer_free(struct evtr_writer *writer)
{
	for (size_t i = 0; i < G_N_ELEMENTS(writer->ids); i++)
		g_hash_table_unref(writer->ids[i]);
	g_string_free(writer->pending, TRUE);
	g_clear_error(&writer->error);
	g_free(writer);
}

void
evtr_writer_refuse(struct evtr_writer *writer, const char *cause)
{
	flush(writer);
	if (!writer->error)
		error_set(&writer->error, ERROR_FAILED, "%s", cause);
}

/* Sets `id`, and returns true if it is a new one. */
static bool
assign_id(struct evtr_writer *writer, size_t table, const char *text, uint32_t *id)
{
	GHashTable *ids = writer->ids[table];

	*id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, text));
	if (*id)
		return false;
	if (g_hash_table_size(ids) == (table == EVTR_ARGUMENTS ? EVTR_MAX_OWN_ID : EVTR_MAX_ID)) {
		evtr_writer_refuse(writer, table == EVTR_ARGUMENTS
						   ? "evtr holds at most 16,777,215 different names"
						   : "evtr holds at most 65,535 different formats, "
						     "paths or functions");
		return false;
	}
	*id = g_hash_table_size(ids) + 1;
	g_hash_table_insert(ids, g_strdup(text), GUINT_TO_POINTER(*id));
	return true;
}

uint16_t
evtr_write_format(struct evtr_writer *writer, const char *text)
{
	const size_t length = strlen(text);
	uint32_t id;

	g_assert(length <= EVTR_MAX_FORMAT);
	if (assign_id(writer, FORMATS, text, &id)) {
		char *to = add_record(writer, EVTR_FORMAT, 13 + length) + sizeof(ticks);

		put_bytes(put_number(put_number(to, id, 2) + 1, length, 1), text, length);
	}
	return (uint16_t)id;
}

uint32_t
evtr_write_string(struct evtr_writer *writer, enum evtr_namespace space, const char *text)
{
	uint32_t id;

	if (assign_id(writer, space, text, &id)) {
		const size_t length = strnlen(text, DRAGONFLY_MAX_STRING);
		char *to = add_record(writer, EVTR_STRING, 17 + length) + sizeof(ticks);

		to = put_number(put_number(put_number(to, space, 2), id, 4), length, 2);
		put_bytes(to, text, length);
	}
	return id;
}

void
evtr_write_probe(struct evtr_writer *writer, const struct evtr_probe *probe)
{
	char *record =
		add_record(writer, EVTR_PROBE, PROBE_HEAD_SIZE + (size_t)probe->data_size) - 1;

	put_number(record + PROBE_TIME, probe->time, 8);
	put_number(record + PROBE_FILE, probe->file, 2);
	put_number(record + PROBE_HIGH_CPU, probe->high_cpu, 2);
	put_number(record + PROBE_LINE, probe->line, 2);
	put_number(record + PROBE_FORMAT, probe->format, 2);
	put_number(record + PROBE_DATA_SIZE, probe->data_size, 2);
	put_number(record + PROBE_CPU, probe->cpu, 1);
	if (probe->data_size)
		put_bytes(record + PROBE_HEAD_SIZE, probe->data, probe->data_size);
}

bool
evtr_writer_flush(struct evtr_writer *writer, GError **err)
{
	flush(writer);
	return !writer->error || fail(err, "%s", writer->error->message);
}

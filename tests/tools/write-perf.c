/*
 * usage: write-perf [WORD...] <SCENARIO >FILE
 *
 * Encodes a scenario as perf's perf.data-file-format.txt describes. Beside the words of
 * perf_records.h:
 *
 *	pipe		pipe mode
 *	zstd, zstd2	one stream in COMPRESSED or COMPRESSED2 records
 *	piece=N		which is cut every N bytes
 *	directory	as `perf record --threads`, with data.N written to the current folder
 *	simpleperf	its META_INFO names the events, and the tracing data is in split records
 *	unfinished	as perf leaves a file when it is killed
 *	auxtrace	an AUXTRACE record after each buffer, whose payload is a copy of that buffer
 *	backward	each buffer newest first, as with --overwrite
 *	overwrite	the attrs say so too
 *	round=N		the buffers are emptied every N steps, and otherwise at the end
 *	attr=N		the size of a perf_event_attr
 *	kernel=TEXT	its release
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "tests/support/bytes.h"
#include "tests/support/perf_records.h"

#define MAGIC UINT64_C(0x32454c4946524550)
#define FILE_HEADER_SIZE 104
#define KALLSYMS_PART 3
#define LARGEST_PIECE 65000

enum {
	HEADER_ATTR = 64,
	HEADER_TRACING_DATA = 66,
	FINISHED_ROUND = 68,
	ID_INDEX = 69,
	AUXTRACE = 71,
	HEADER_FEATURE = 80,
	COMPRESSED = 81,
	COMPRESSED2 = 83,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END = 32773,
	SIMPLEPERF_TRACING_DATA = 32777,
};

enum {
	TRACING_DATA = 1,
	HOSTNAME = 3,
	OSRELEASE = 4,
	ARCH = 6,
	NRCPUS = 7,
	EVENT_DESC = 12,
	DIR_FORMAT = 24,
	COMPRESSION = 27,
	META_INFO = 129,
	FEATURES = 256,
};

static struct perf_writer writer;
static unsigned cpus;
static size_t attr_size;

static void
put_header_string(GString *out, const char *text)
{
	const size_t size = (strlen(text) / 64 + 1) * 64;

	put(out, size, 4);
	put_char_array(out, text, size);
}

static const struct perf_attr *
attr_at(size_t index)
{
	return &g_array_index(writer.attrs, struct perf_attr, index);
}

static uint64_t
flag(unsigned bit)
{
	return UINT64_C(1) << (is_big_endian() ? 63 - bit : bit);
}

static void
put_attr(GString *out, size_t index)
{
	const struct perf_attr *attr = attr_at(index);
	const uint64_t sample_id_all = flag(18), enable_on_exec = flag(12),
		       write_backward = flag(27);
	const size_t end = out->len + attr_size;

	put(out, attr->type, 4);
	put(out, attr_size, 4);
	put(out, attr->config, 8);
	put(out, 1, 8);
	put(out, attr->sample_type, 8);
	put(out, attr->read_format, 8);
	put(out,
	    sample_id_all | (tool_has("own") || tool_has("own-records") ? enable_on_exec : 0) |
		    (tool_has("overwrite") ? write_backward : 0),
	    8);
	if (tool_has("dwarf")) {
		fill_to(out, out->len + 32);
		put(out, PERF_USER_REGISTERS, 8);
	}
	fill_to(out, end);
}

static void
put_ids(GString *out, size_t attr)
{
	for (unsigned cpu = 0; cpu < cpus; cpu++)
		put(out, perf_id(attr, cpu), 8);
}

static void
put_tracing_data(GString *out)
{
	g_string_append_printf(out, "\x17\x08%ctracing0.6%c", 0x44, '\0');
	put(out, is_big_endian(), 1);
	put(out, writer.kernel.long_size, 1);
	put(out, 4096, 4);
	for (unsigned part = 0; part < KERNEL_PARTS; part++) {
		if (part == KALLSYMS_PART && tool_has("pipe")) /* perf would seek past them */
			put(out, 0, 4);
		else
			kernel_put_part(&writer.kernel, out, part);
	}
	align(out, 8);
}

static void
put_event_desc(GString *out)
{
	put(out, writer.attrs->len, 4);
	put(out, attr_size, 4);
	for (size_t i = 0; i < writer.attrs->len; i++) {
		put_attr(out, i);
		put(out, cpus, 4);
		put_header_string(out, attr_at(i)->name);
		put_ids(out, i);
	}
}

static void
put_meta_info(GString *out)
{
	put_string(out, "event_type_info");
	for (size_t i = 0; i < writer.attrs->len; i++)
		g_string_append_printf(out, "%s%s,%" PRIu32 ",%" PRIu64, i ? "\n" : "",
				       attr_at(i)->name, attr_at(i)->type, attr_at(i)->config);
	g_string_append_c(out, '\0');
}

static void
put_compression(GString *out)
{
	static const uint32_t version_type_level_ratio_buffer[] = { 0, 1, 1, 1, 1 << 24 };

	for (size_t i = 0; i < G_N_ELEMENTS(version_type_level_ratio_buffer); i++)
		put(out, version_type_level_ratio_buffer[i], 4);
}

/* Returns a feature's section, which is empty if the file has no such feature. */
static GString *
feature_of(unsigned feature)
{
	GString *out = g_string_new(NULL);

	if (feature == TRACING_DATA && !tool_has("simpleperf") && !tool_has("pipe"))
		put_tracing_data(out);
	else if (feature == HOSTNAME)
		put_header_string(out, "testhost");
	else if (feature == OSRELEASE)
		put_header_string(out, tool_setting("kernel=", "6.1.0"));
	else if (feature == ARCH)
		put_header_string(out, "x86_64");
	else if (feature == NRCPUS)
		put(out, (uint64_t)cpus << 32 | cpus, 8);
	else if (feature == EVENT_DESC && !tool_has("simpleperf"))
		put_event_desc(out);
	else if (feature == DIR_FORMAT && tool_has("directory"))
		put(out, 1, 8);
	else if (feature == COMPRESSION && (tool_has("zstd") || tool_has("zstd2")))
		put_compression(out);
	else if (feature == META_INFO && tool_has("simpleperf"))
		put_meta_info(out);
	return out;
}

static void
put_piece(GString *out, const char *bytes, size_t size)
{
	g_autoptr(GString) body = g_string_new(NULL);

	if (tool_has("zstd2")) {
		put(body, size, 8);
		perf_put_record(out, COMPRESSED2, 0,
				g_string_append_len(body, bytes, (gssize)size));
		return;
	}
	put(out, COMPRESSED, 4); /* the one record that is not padded */
	put(out, 0, 2);
	put(out, 8 + size, 2);
	g_string_append_len(out, bytes, (gssize)size);
}

/* The stream is flushed, and never ended. */
static void
put_compressed(GString *out, ZSTD_CCtx *stream, const GString *records)
{
	ZSTD_inBuffer in = { records->str, records->len, 0 };
	const size_t size = strtoul(tool_setting("piece=", G_STRINGIFY(LARGEST_PIECE)), NULL, 10);
	char piece[LARGEST_PIECE];

	for (size_t left = 1; left;) {
		ZSTD_outBuffer packed = { piece, CLAMP(size, 1, sizeof(piece)), 0 };

		left = ZSTD_compressStream2(stream, &packed, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			tool_die("%s", ZSTD_getErrorName(left));
		if (packed.pos)
			put_piece(out, piece, packed.pos);
	}
}

static void
put_auxtrace(GString *out, const GString *payload)
{
	g_autoptr(GString) body = g_string_new(NULL);

	put(body, payload->len, 8);
	fill_to(body, 40);
	perf_put_record(out, AUXTRACE, 0, body);
	put_all(out, payload);
}

static void
empty_buffer(GString *out, ZSTD_CCtx *stream, GPtrArray *queue)
{
	g_autoptr(GString) records = g_string_new(NULL);

	for (size_t i = 0; i < queue->len; i++) {
		g_autoptr(GString) record =
			queue->pdata[tool_has("backward") ? queue->len - 1 - i : i];

		put_all(records, record);
	}
	g_ptr_array_set_size(queue, 0);
	if (tool_has("zstd") || tool_has("zstd2"))
		put_compressed(out, stream, records);
	else
		put_all(out, records);
	if (tool_has("auxtrace"))
		put_auxtrace(out, records);
}

static void
save_part(unsigned cpu)
{
	g_autofree char *name = g_strdup_printf("data.%u", cpu);
	g_autoptr(GString) part = g_string_new(NULL);
	ZSTD_CCtx *stream = ZSTD_createCCtx();

	empty_buffer(part, stream, writer.queues[cpu]);
	ZSTD_freeCCtx(stream);
	if (!g_file_set_contents(name, part->str, (gssize)part->len, NULL))
		tool_die("cannot write %s", name);
}

static void
put_split_tracing_data(GString *out)
{
	g_autoptr(GString) data = g_string_new(NULL);
	g_autoptr(GString) whole = g_string_new(NULL);
	g_autoptr(GString) piece = g_string_new(NULL);

	put_tracing_data(data);
	put(whole, SIMPLEPERF_TRACING_DATA, 4);
	put(whole, (12 + data->len) >> 16, 2);
	put(whole, 12 + data->len, 2);
	put_sized(whole, data, 4);
	for (size_t at = 0; at < whole->len; at += 4096) {
		g_string_append_len(piece, whole->str + at, (gssize)MIN(4096, whole->len - at));
		perf_put_record(out, SIMPLEPERF_SPLIT, 0, piece);
		g_string_truncate(piece, 0);
	}
	perf_put_record(out, SIMPLEPERF_SPLIT_END, 0, piece);
}

static void
put_id_index(GString *out)
{
	g_autoptr(GString) body = g_string_new(NULL);

	put(body, cpus, 8);
	for (unsigned cpu = 0; cpu < cpus; cpu++) {
		put(body, perf_id(0, cpu), 8);
		put(body, cpu, 8);
		put(body, cpu, 8);
		put(body, UINT64_MAX, 8);
	}
	perf_put_record(out, ID_INDEX, 0, body);
}

static void
put_records(GString *out)
{
	const size_t steps = writer.kernel.scenario->count;
	const size_t round = strtoul(tool_setting("round=", "0"), NULL, 10);
	g_autoptr(GString) nothing = g_string_new(NULL);
	ZSTD_CCtx *stream = ZSTD_createCCtx();

	if (tool_has("simpleperf"))
		put_split_tracing_data(out);
	put_id_index(out);
	perf_put_names(&writer, out);
	for (size_t done = 1; done <= steps; done++) {
		perf_queue_step(&writer, done - 1);
		if (done < steps && (!round || done % round))
			continue;
		for (unsigned cpu = 0; cpu < cpus; cpu++) {
			if (tool_has("directory"))
				save_part(cpu);
			else
				empty_buffer(out, stream, writer.queues[cpu]);
		}
		perf_put_record(out, FINISHED_ROUND, 0, nothing);
	}
	put_all(out, writer.epilogue);
	ZSTD_freeCCtx(stream);
}

static void
put_pipe(GString *out)
{
	g_autoptr(GString) body = g_string_new(NULL);
	g_autoptr(GString) tracing_data = g_string_new(NULL);

	put(out, 16, 8);
	for (size_t i = 0; i < writer.attrs->len; i++) {
		put_attr(g_string_truncate(body, 0), i);
		put_ids(body, i);
		perf_put_record(out, HEADER_ATTR, 0, body);
	}
	for (unsigned feature = 0; feature < FEATURES; feature++) {
		g_autoptr(GString) content = feature_of(feature);

		put(g_string_truncate(body, 0), feature, 8);
		put_all(body, content);
		if (content->len)
			perf_put_record(out, HEADER_FEATURE, 0, body);
	}
	put_tracing_data(tracing_data);
	put(g_string_truncate(body, 0), tracing_data->len, 4);
	perf_put_record(out, HEADER_TRACING_DATA, 0, body);
	put_all(out, tracing_data);
	put_records(out);
}

/* Appends the bitmap to `header`, and to `out` the table and features that start at `offset`. */
static void
put_features(GString *header, GString *out, size_t offset)
{
	const unsigned width = 8 * writer.kernel.long_size;
	GString *contents[FEATURES];
	uint64_t longs[FEATURES / 32] = { 0 };

	for (unsigned feature = 0; feature < FEATURES; feature++) {
		contents[feature] = feature_of(feature);
		offset += contents[feature]->len ? 16 : 0;
		longs[feature / width] |= (uint64_t)(contents[feature]->len > 0) << feature % width;
	}
	for (size_t i = 0; i < FEATURES / width; i++)
		put(header, longs[i], width / 8);
	for (unsigned feature = 0; feature < FEATURES; offset += contents[feature++]->len) {
		if (contents[feature]->len) {
			put(out, offset, 8);
			put(out, contents[feature]->len, 8);
		}
	}
	for (unsigned feature = 0; feature < FEATURES; feature++) {
		put_all(out, contents[feature]);
		g_string_free(contents[feature], TRUE);
	}
}

static void
put_file(GString *out)
{
	const size_t count = writer.attrs->len, id_bytes = 8 * (size_t)cpus;
	const size_t attrs = FILE_HEADER_SIZE + count * id_bytes;
	const size_t data = attrs + count * (attr_size + 16);
	g_autoptr(GString) records = g_string_new(NULL);
	g_autoptr(GString) features = g_string_new(NULL);

	put_records(records);
	put(out, FILE_HEADER_SIZE, 8);
	put(out, attr_size + 16, 8);
	put(out, attrs, 8);
	put(out, data - attrs, 8);
	put(out, data, 8);
	put(out, tool_has("unfinished") ? 0 : records->len, 8);
	fill_to(out, out->len + 16);
	put_features(out, features, data + records->len);
	for (size_t i = 0; i < count; i++)
		put_ids(out, i);
	for (size_t i = 0; i < count; i++) {
		put_attr(out, i);
		put(out, FILE_HEADER_SIZE + i * id_bytes, 8);
		put(out, id_bytes, 8);
	}
	put_all(out, records);
	if (!tool_has("unfinished"))
		put_all(out, features);
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
	g_autoptr(GString) out = g_string_new(NULL);

	tool_start(argv);
	perf_writer_init(&writer);
	cpus = writer.kernel.scenario->cpus;
	attr_size = strtoul(tool_setting("attr=", "128"), NULL, 10);
	put(out, MAGIC, 8);
	(tool_has("pipe") ? put_pipe : put_file)(out);
	tool_write(out->str, out->len);
	return 0;
}

#include "lib/read/linux/tracing_data.h"

#include "lib/symbols/symbolizer.h"

#include <pthread.h>
#include <stdlib.h>

/* Linux keeps at most this many. */
#define MAX_SAVED_NAMES 32768

struct format_text {
	const char *system;
	struct cursor text;
};

static const struct symbols *
symbols_of(void *text)
{
	return kernel_text_symbols(text);
}

struct tracing_data *
tracing_data_new(struct trace_info *info)
{
	struct tracing_data *data = g_new0(struct tracing_data, 1);
	struct traced_code *code = symbolizer_code(info->symbolizer);

	code->symbols = symbols_of;
	code->self = &data->kernel.text;
	data->kernel.symbolizer = info->symbolizer;
	data->info = info;
	data->tracepoints = g_ptr_array_new_with_free_func((GDestroyNotify)tracepoint_free);
	return data;
}

void
tracing_data_free(struct tracing_data *data)
{
	g_ptr_array_unref(data->tracepoints);
	idmap_clear(&data->formats, g_free);
	kernel_text_clear(&data->kernel.text);
	g_free(data);
}

/* Works as cursor_match() does, but counts missing bytes as an overrun. */
static bool
expect(struct cursor *c, const char *word, size_t size)
{
	if (cursor_left(c) < size)
		cursor_take(c, size);
	return cursor_match(c, word, size);
}

bool
tracing_data_read_preamble(struct tracing_data *data, struct cursor *c,
			   struct tracing_preamble *preamble)
{
	if (!expect(c, TRACING_MAGIC, strlen(TRACING_MAGIC)))
		return false;
	preamble->version = cursor_string(c);
	data->kernel.big_endian = c->big_endian = cursor_u8(c);
	/* This is the size of the recorder's long. header_page gives the kernel's later. */
	data->kernel.long_size = cursor_u8(c) == 4 ? 4 : 8;
	preamble->page_size = cursor_u32(c);
	return !c->overrun;
}

/* Reads the size of a long from "field: local_t commit; offset:8; size:8;". */
static void
learn_long_size(struct kernel *kernel, struct cursor header_page)
{
	g_autofree char *text = g_strndup((const char *)header_page.base, header_page.length);
	const char *commit = text ? strstr(text, " commit;") : NULL;
	const char *size = commit ? strstr(commit, "size:") : NULL;

	if (size && (g_str_has_prefix(size, "size:4;") || g_str_has_prefix(size, "size:8;")))
		kernel->long_size = (unsigned)g_ascii_digit_value(size[strlen("size:")]);
}

static bool
read_headers(struct tracing_data *data, struct cursor *c)
{
	if (!expect(c, "header_page", sizeof("header_page")))
		return false;
	learn_long_size(&data->kernel, cursor_part(c, cursor_u64(c)));
	if (!expect(c, "header_event", sizeof("header_event")))
		return false;
	cursor_take(c, cursor_u64(c));
	return true;
}

static void
read_system(struct tracing_data *data, const char *system, struct cursor *c)
{
	for (uint32_t left = cursor_u32(c); left && !c->overrun; left--) {
		const struct format_text format = { system, cursor_part(c, cursor_u64(c)) };
		const int32_t id = format.text.length ? format_id(format.text) : -1;

		if (id >= 0 && !idmap_get(&data->formats, (uint64_t)id))
			idmap_set(&data->formats, (uint64_t)id, g_memdup2(&format, sizeof(format)));
	}
}

bool
tracing_data_read_part(struct tracing_data *data, enum tracing_part part, struct cursor *c)
{
	switch (part) {
	case PART_HEADERS:
		return read_headers(data, c) && !c->overrun;
	case PART_FTRACE_FORMATS:
		read_system(data, "ftrace", c);
		break;
	case PART_EVENT_FORMATS:
		for (uint32_t left = cursor_u32(c); left && !c->overrun; left--)
			read_system(data, cursor_string(c), c);
		break;
	case PART_KALLSYMS:
		data->kernel.text.kallsyms = cursor_part(c, cursor_u32(c));
		break;
	case PART_PRINTK:
		data->kernel.text.printk_formats = cursor_part(c, cursor_u32(c));
		break;
	default:
		data->cmdlines = cursor_part(c, cursor_u64(c));
	}
	return !c->overrun;
}

bool
tracing_data_read(struct tracing_data *data, struct cursor *c)
{
	struct tracing_preamble preamble;

	if (!tracing_data_read_preamble(data, c, &preamble))
		return false;

	const enum tracing_part end =
		strcmp(preamble.version, "0.5") == 0 ? PART_CMDLINES : PART_COUNT;

	for (enum tracing_part part = 0; part < end; part++)
		if (!tracing_data_read_part(data, part, c))
			return false;
	return true;
}

const struct tracepoint *
tracing_data_compile(struct tracing_data *data, uint16_t id)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static const struct format_text none;
	const struct format_text *format = idmap_get(&data->formats, id);

	if (!format)
		format = &none;
	pthread_mutex_lock(&lock);
	if (!data->compiled[id]) {
		struct tracepoint *tracepoint =
			tracepoint_new(data->info, &data->kernel, format->system, id, format->text);

		g_ptr_array_add(data->tracepoints, tracepoint);
		data->compiled[id] = tracepoint;
	}
	pthread_mutex_unlock(&lock);
	return data->compiled[id];
}

/* The saved names are lines such as "412 Web Content". */
void
tracing_data_add_names(const struct tracing_data *data, struct batch *batch)
{
	g_autofree char *text = g_strndup((const char *)data->cmdlines.base, data->cmdlines.length);
	char *rest = text;

	for (size_t count = 0; rest && count < MAX_SAVED_NAMES; count++) {
		char *line = strsep(&rest, "\n"), *name;
		const unsigned long id = strtoul(line, &name, 10);

		if (!id || id > INT32_MAX || *name++ != ' ')
			continue;

		struct event *event = batch_add(batch, NULL, EVENT_NAME, 0, CPU_NONE);

		event->flags = EVENT_TIMELESS | EVENT_HINT;
		event->thread.task = id;
		event->thread.comm = name_intern(name, strlen(name));
	}
}

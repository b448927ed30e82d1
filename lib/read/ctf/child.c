#include "lib/read/ctf/child.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/put.h"
#include "lib/read/ctf/child_folder.h"
#include "lib/read/ctf/pack.h"
#include "lib/read/ctf/translate.h"
#include "lib/read/ctf/watchdog.h"

#define FLUSH_SIZE (128 * 1024)
/* Past this many, a run goes on though time steps back, and the trace gets sorted instead. */
#define MAX_RUNS 4096
/* The version of the message protocol that CTF 2 needs, which came with libbabeltrace2 2.1. */
#define CTF2_MIP_VERSION 1

struct decoder {
	const struct child_task *task;
	uint64_t events_left; /* each takes a byte at least, unless the metadata is damaged */
	const bt_trace *trace;
	struct translator translator;
	bool trusts_packet_ends;
	uint64_t streams, hz, user_losses;

	GString *out;
	GArray *runs;

	/* These describe the current stream. */
	struct run_header run;
	bool timed_packets, any_packet;
	ticks packet_end; /* of the packet before */

	/* These describe the current packet. */
	bool packets_missing; /* packets were discarded just before it */
	uint64_t discarded;
	ticks latest;
};

static void
flush(struct decoder *decoder)
{
	if (!file_write(decoder->task->out, decoder->out->str, decoder->out->len))
		_exit(CHILD_NO_SCRATCH);
	decoder->translator.flushed += decoder->out->len;
	g_string_truncate(decoder->out, 0);
}

static void
end_run(struct decoder *decoder)
{
	struct run_header *run = &decoder->run;

	run->end = decoder->translator.flushed + decoder->out->len;
	g_array_append_vals(decoder->runs, run, 1);
	*run = (struct run_header){ .begin = run->end, .range = run->range, .cpu = run->cpu };
}

static void
add_loss(struct decoder *decoder, uint64_t count, ticks time)
{
	if (!decoder->translator.kernel) { /* no scheduler events were lost */
		decoder->user_losses += count == COUNT_UNKNOWN ? 1 : count;
		return;
	}
	decoder->run.last = MAX(decoder->run.last, time);
	translate_loss(count, decoder->run.last, (uint16_t)decoder->run.cpu, decoder->out);
}

static int64_t
trace_number(const bt_trace *trace, const char *key)
{
	const bt_value *value = bt_trace_borrow_environment_entry_value_by_name_const(trace, key);

	return value && bt_value_is_signed_integer(value) ? bt_value_integer_signed_get(value) : 0;
}

/* Zephyr is taken to have one CPU, unless its threads prove otherwise. */
static uint16_t
default_cpu(const struct decoder *decoder)
{
	return decoder->translator.from_zephyr ? 0 : CPU_NONE;
}

static void
begin_stream(struct decoder *decoder, const bt_stream *stream)
{
	const bt_stream_class *class = bt_stream_borrow_class_const(stream);
	const bt_clock_class *clock = bt_stream_class_borrow_default_clock_class_const(class);
	const char *file = strrchr(bt_stream_get_name(stream), '/') + 1;

	if (!clock)
		_exit(CHILD_NO_CLOCK);
	if (!decoder->trace) {
		decoder->trace = bt_stream_borrow_trace_const(stream);
		translator_init(&decoder->translator, decoder->trace, decoder->task->payloads);
		/* Earlier versions may end a packet before its last event. */
		decoder->trusts_packet_ends = decoder->translator.from_lttng &&
					      trace_number(decoder->trace, "tracer_minor") >= 11;
	}
	decoder->hz = bt_clock_class_get_frequency(clock);
	decoder->timed_packets =
		bt_stream_class_packets_have_beginning_default_clock_snapshot(class) &&
		bt_stream_class_packets_have_end_default_clock_snapshot(class);
	decoder->any_packet = false;
	decoder->run.range = (uint32_t)g_ascii_strtoull(file, NULL, 10);
	decoder->run.cpu = default_cpu(decoder);
}

static uint16_t
cpu_of(const bt_packet *packet, uint16_t otherwise)
{
	const bt_field *context = bt_packet_borrow_context_field_const(packet);
	const bt_field *field =
		context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id")
			: NULL;

	if (!field || field_form_of(bt_field_borrow_class_const(field)).shape != SHAPE_UNSIGNED)
		return otherwise;

	const uint64_t cpu = bt_field_integer_unsigned_get_value(field);

	return cpu < MAX_CPUS ? (uint16_t)cpu : CPU_NONE;
}

/*
 * A full buffer drops events while its last packet stays open, so a packet's losses lie at its
 * end; but if a timer had closed the packet before it, they may lie before its start too.
 */
static void
begin_packet(struct decoder *decoder, const bt_message *message)
{
	ticks time = 0;

	if (decoder->timed_packets)
		time = bt_clock_snapshot_get_value(
			bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
	decoder->run.cpu = cpu_of(bt_message_packet_beginning_borrow_packet_const(message),
				  default_cpu(decoder));
	if (!decoder->any_packet && decoder->translator.from_lttng && decoder->translator.kernel)
		decoder->run.opened = time;
	if (decoder->packets_missing)
		add_loss(decoder, COUNT_UNKNOWN, time);
	else if (decoder->discarded && decoder->any_packet && time > decoder->packet_end)
		add_loss(decoder, 0, time);
	decoder->any_packet = true;
	decoder->packets_missing = false;
}

static bool
end_packet(struct decoder *decoder, const bt_message *message)
{
	decoder->packet_end = decoder->run.last;
	if (decoder->timed_packets)
		decoder->packet_end = bt_clock_snapshot_get_value(
			bt_message_packet_end_borrow_default_clock_snapshot_const(message));
	if (decoder->trusts_packet_ends && decoder->latest > decoder->packet_end)
		return false;
	if (decoder->discarded)
		add_loss(decoder, decoder->discarded, decoder->packet_end);
	decoder->discarded = decoder->latest = 0;
	return true;
}

static inline bool
handle_event(struct decoder *decoder, const bt_message *message)
{
	const ticks time = bt_clock_snapshot_get_value(
		bt_message_event_borrow_default_clock_snapshot_const(message));

	if (G_UNLIKELY(time < decoder->run.last) && decoder->runs->len < MAX_RUNS)
		end_run(decoder);
	if (G_UNLIKELY(!decoder->run.first))
		decoder->run.first = time;
	decoder->run.last = time;
	decoder->latest = MAX(decoder->latest, time);
	return decoder->events_left-- &&
	       translate(&decoder->translator, bt_message_event_borrow_event_const(message), time,
			 (uint16_t)decoder->run.cpu, decoder->out);
}

static inline bool
handle_message(struct decoder *decoder, const bt_message *message)
{
	switch (bt_message_get_type(message)) {
	case BT_MESSAGE_TYPE_EVENT:
		return handle_event(decoder, message);
	case BT_MESSAGE_TYPE_PACKET_END:
		return end_packet(decoder, message);
	case BT_MESSAGE_TYPE_PACKET_BEGINNING:
		begin_packet(decoder, message);
		return true;
	case BT_MESSAGE_TYPE_STREAM_BEGINNING:
		begin_stream(decoder, bt_message_stream_beginning_borrow_stream_const(message));
		return true;
	case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
		if (bt_message_discarded_events_get_count(message, &decoder->discarded) !=
		    BT_PROPERTY_AVAILABILITY_AVAILABLE)
			decoder->discarded = COUNT_UNKNOWN;
		return true;
	case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
		decoder->packets_missing = true;
		return true;
	default:
		return true;
	}
}

static bool
handle_stream(struct decoder *decoder, bt_message_iterator *iterator)
{
	bt_message_iterator_next_status status;
	bt_message_array_const messages;
	uint64_t count;

	while ((status = bt_message_iterator_next(iterator, &messages, &count)) ==
	       BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
		for (uint64_t i = 0; i < count; i++) {
			if (!handle_message(decoder, messages[i]))
				return false;
			bt_message_put_ref(messages[i]);
		}
		if (decoder->out->len >= FLUSH_SIZE)
			flush(decoder);
		watchdog_reset();
	}
	decoder->run.ends_in_damage = status != BT_MESSAGE_ITERATOR_NEXT_STATUS_END;
	bt_current_thread_clear_error();

	/* Zephyr has no packets to read on from, and a capture mostly stops within an event. */
	const bool usable = !decoder->run.ends_in_damage || decoder->translator.from_zephyr;

	end_run(decoder);
	return usable;
}

/* Reads one stream after another, so that only one is mapped at a time. */
static bt_component_class_sink_consume_method_status
consume(bt_self_component_sink *sink)
{
	struct decoder *decoder =
		bt_self_component_get_data(bt_self_component_sink_as_self_component(sink));
	const uint64_t ports = bt_component_sink_get_input_port_count(
		bt_self_component_sink_as_component_sink(sink));

	for (uint64_t i = 0; i < ports; i++) {
		bt_message_iterator *iterator;

		if (bt_message_iterator_create_from_sink_component(
			    sink, bt_self_component_sink_borrow_input_port_by_index(sink, i),
			    &iterator) !=
			    BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK ||
		    !handle_stream(decoder, iterator))
			_exit(CHILD_DAMAGED);
		bt_message_iterator_put_ref(iterator);
	}
	return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

static bt_component_class_initialize_method_status
add_ports(bt_self_component_sink *sink, bt_self_component_sink_configuration *config G_GNUC_UNUSED,
	  const bt_value *parameters G_GNUC_UNUSED, void *decoder)
{
	bt_self_component_set_data(bt_self_component_sink_as_self_component(sink), decoder);
	for (uint64_t i = 0; i < ((struct decoder *)decoder)->streams; i++) {
		g_autofree char *name = g_strdup_printf("%" PRIu64, i);

		if (bt_self_component_sink_add_input_port(sink, name, NULL, NULL) < 0)
			return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
	}
	return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

static const bt_component_class_source *
find_source_class(void)
{
	const bt_plugin *plugin;

	bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
	g_setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", TRUE);
	if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin) !=
	    BT_PLUGIN_FIND_STATUS_OK)
		return NULL;
	return bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs");
}

static bool
run_graph(struct decoder *decoder, const bt_component_class_source *source_class)
{
	bt_graph *graph = bt_graph_create(decoder->task->trace->is_ctf2 ? CTF2_MIP_VERSION : 0);
	bt_component_class_sink *sink_class = bt_component_class_sink_create("records", consume);
	bt_value *parameters = bt_value_map_create(), *inputs;
	const bt_component_source *source;
	const bt_component_sink *sink;

	bt_component_class_sink_set_initialize_method(sink_class, add_ports);
	if (bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs) < 0 ||
	    bt_value_array_append_string_element(inputs, decoder->task->folder) < 0 ||
	    bt_graph_add_source_component(graph, source_class, "source", parameters,
					  BT_LOGGING_LEVEL_NONE, &source) < 0)
		return false;
	decoder->streams = bt_component_source_get_output_port_count(source);
	if (bt_graph_add_sink_component_with_initialize_method_data(
		    graph, sink_class, "sink", NULL, decoder, BT_LOGGING_LEVEL_NONE, &sink) < 0)
		return false;
	for (uint64_t i = 0; i < decoder->streams; i++)
		if (bt_graph_connect_ports(
			    graph, bt_component_source_borrow_output_port_by_index_const(source, i),
			    bt_component_sink_borrow_input_port_by_index_const(sink, i), NULL) < 0)
			return false;
	return bt_graph_run(graph) == BT_GRAPH_RUN_STATUS_OK;
}

static GStrv
list_environment(const bt_trace *trace, const struct translator *translator)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	if (translator->from_zephyr)
		g_strv_builder_add_many(words, "tracer_name", ZEPHYR_TRACER, NULL);
	if (translator->zephyr.is_smp)
		g_strv_builder_add_many(words, "smp", "1", NULL);
	for (uint64_t i = 0; trace && i < bt_trace_get_environment_entry_count(trace); i++) {
		const bt_value *value;
		const char *key;

		bt_trace_borrow_environment_entry_by_index_const(trace, i, &key, &value);

		g_autofree char *number = g_strdup_printf("%" PRId64, trace_number(trace, key));

		g_strv_builder_add_many(
			words, key, bt_value_is_string(value) ? bt_value_string_get(value) : number,
			NULL);
	}
	return g_strv_builder_end(words);
}

static void
append_footer(struct decoder *decoder)
{
	const struct translator *translator = &decoder->translator;
	const char **names = g_new0(const char *, translator->last_name + 1);
	GVariantBuilder types;

	for (name_id name = 1; name <= translator->last_name; name++)
		names[name - 1] = name_text(name);
	g_variant_builder_init(&types, G_VARIANT_TYPE("aaay"));
	for (size_t i = 0; translator->types && i < translator->types->len; i++)
		g_variant_builder_add(&types, "^aay", translator->types->pdata[i]);

	GVariant *footer = g_variant_new(
		FOOTER_FORMAT, decoder->hz, decoder->user_losses,
		list_environment(decoder->trace, translator), names, g_variant_builder_end(&types),
		g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, decoder->runs->data,
					  decoder->runs->len * sizeof(struct run_header), 1));
	const uint64_t size = g_variant_get_size(footer);

	append_bytes(decoder->out, g_variant_get_data(footer), size);
	append_bytes(decoder->out, &size, sizeof(size));
}

enum child_status
child_decode(const struct child_task *task)
{
	const bt_component_class_source *source_class = find_source_class();
	struct decoder decoder = {
		.task = task,
		.out = g_string_new(NULL),
		.translator = { .out_fd = task->out,
				.flushed = (uint64_t)lseek(task->out, 0, SEEK_CUR) },
		.runs = g_array_new(FALSE, FALSE, sizeof(struct run_header)),
	};

	if (!source_class)
		return CHILD_NO_PLUGIN;
	if (task->trace->is_ctf2 && bt_get_maximal_mip_version() < CTF2_MIP_VERSION)
		return CHILD_NO_CTF2;
	if (!child_folder_fill(task))
		return CHILD_NO_SCRATCH;
	decoder.run.begin = decoder.translator.flushed;
	for (size_t i = 0; i < task->count; i++)
		decoder.events_left += task->ranges[i].end - task->ranges[i].begin;
	watchdog_start(task->trace->metadata->size);
	if (!run_graph(&decoder, source_class))
		return CHILD_DAMAGED;
	append_footer(&decoder);
	flush(&decoder);
	return CHILD_DONE;
}

bool
child_needs_packet_times(void)
{
	return bt_version_get_major() == 2 && bt_version_get_minor() == 1 &&
	       bt_version_get_patch() <= 1;
}

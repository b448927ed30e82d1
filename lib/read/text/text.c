/*
 * Reads text from tracefs, trace-cmd report, perf script, atrace, systrace and NuttX.
 *
 *	next()    source.c decodes bytes, and lines.c cuts a chunk of whole lines into a batch
 *	parse()   columns.c reads the start of each line, types.c finds the event that it names,
 *	          body.c matches the rest against the forms in forms.c, and decode.c fills in the
 *	          event; remarks.c sorts out the other lines
 *	settle()  numbers the lines that were not read, and does the little that needs order:
 *	          see dumps.h, instances.h, sideband.h and losses.h
 *
 * Only parse() looks at every line, and it needs nothing from the lines before, so it runs on
 * every core. What a line cannot tell alone, dialect.c has learnt from the start of the text.
 */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/read/readers.h"
#include "lib/read/text/decode.h"
#include "lib/read/text/dumps.h"
#include "lib/read/text/instances.h"
#include "lib/read/text/losses.h"
#include "lib/read/text/remarks.h"
#include "lib/read/text/sideband.h"

#define QUOTED_LENGTH 100
/* No line gives more than one event for every four of its bytes. */
#define MAX_CHUNK_EVENTS (CHUNK_ROOM / 4)

struct text_reader {
	struct trace_info *info;
	struct chunker chunker;
	struct dialect dialect;
	struct process_dump process_dump;
	bool started; /* this scan has had a batch */
	struct text_types *types;
	struct losses losses;
	struct dumps *dumps;
	size_t whole_dumps; /* how many headers say that nothing was overwritten */
	struct idmap recent_events, own_threads;
	uint64_t lines, noise; /* so far in this scan */
	uint64_t most_noise;   /* the most in any scan, since one may stop early */
	char *first_noise, *notice;
};

/* This counts the lines of one batch that were not read. */
struct unread {
	uint64_t count;
	uint64_t line; /* the first, counted within the batch */
	struct token text;
	const char *cause;
};

/* This is the state of parsing one batch. It lies at the start of the batch's bytes. */
struct parse_state {
	const char *text;
	struct chunk chunk;
	struct unread noise, broken;
	bool has_pending; /* see losses.h */
	size_t whole_dumps;
	uint32_t *event_lines; /* see dumps.h */
	bool source_damaged, page_unfinished;
	size_t stack_owner; /* one more than the index of the event that frames belong to, or 0 */
};

static struct parse_state *
parse_state_of(const struct batch *batch)
{
	return (struct parse_state *)batch->bytes;
}

static bool
is_latency_tracer(const struct dialect *dialect)
{
	static const char *const tracers[] = { "wakeup",  "wakeup_rt",	"wakeup_dl",
					       "irqsoff", "preemptoff", "preemptirqsoff",
					       NULL };

	return dialect->tracer && g_strv_contains(tracers, dialect->tracer);
}

/* These tracers print lines of their own design. */
static bool
is_unread_tracer(const struct dialect *dialect)
{
	return g_strcmp0(dialect->tracer, "sched_switch") == 0 ||
	       (!dialect->events && g_strcmp0(dialect->tracer, "function_graph") == 0);
}

static bool
text_probe(const struct input *input)
{
	struct chunker chunker;
	struct dialect dialect;

	if (!input_head(input).length)
		return false;
	chunker_init(&chunker, input_head(input), NULL);
	dialect_learn(&dialect, &chunker);

	const bool found = chunker.is_page || source_is_packed(chunker.source) ||
			   source_is_json(chunker.source) || dialect_is_trace(&dialect) ||
			   is_unread_tracer(&dialect) || is_latency_tracer(&dialect);

	chunker_clear(&chunker);
	return found;
}

static void
text_close(void *self)
{
	struct text_reader *reader = self;

	text_types_free(reader->types);
	losses_clear(&reader->losses);
	g_clear_pointer(&reader->dumps, dumps_free);
	idmap_clear(&reader->recent_events, g_free);
	idmap_clear(&reader->own_threads, NULL);
	chunker_clear(&reader->chunker);
	process_dump_clear(&reader->process_dump);
	g_free(reader->first_noise);
	g_free(reader->notice);
	g_free(reader);
}

static bool
check_readable(const struct text_reader *reader, GError **err)
{
	const struct dialect *dialect = &reader->dialect;

	if (is_unread_tracer(dialect))
		return fail(err,
			    "the %s tracer's text is not read; record with the nop "
			    "tracer, or use trace-cmd and give its trace.dat",
			    dialect->tracer);
	if (is_latency_tracer(dialect))
		return fail(err,
			    "the %s tracer keeps only its worst latency, on one CPU; record with "
			    "the nop tracer and `echo 'sched:*' >set_event`",
			    dialect->tracer);
	if (source_is_json(reader->chunker.source) && !dialect->events)
		return fail(err, "this is Chrome's Trace Event JSON with no ftrace text in "
				 "systemTraceEvents, so it has no scheduler events; if Perfetto "
				 "made it, give -f the original");
	if (reader->chunker.is_page && !dialect->has_header)
		return fail(err, "a systrace page with no kernel trace in it");
	return true;
}

static void *
text_open(struct input *input, struct trace_info *info, GError **err)
{
	struct text_reader *reader = g_new0(struct text_reader, 1);
	const struct dialect *dialect = &reader->dialect;

	reader->info = info;
	chunker_init(&reader->chunker, input_head(input), input);
	reader->chunker.dump = &reader->process_dump;
	dialect_learn(&reader->dialect, &reader->chunker);
	reader->chunker.dump = NULL;
	reader->types = text_types_new(info, dialect);
	if (!check_readable(reader, err)) {
		text_close(reader);
		return NULL;
	}
	info->hz = dialect->in_cycles ? 0 : NS_PER_SECOND;
	info->cpus = dialect->cpus;
	info->never_overwritten = dialect->never_overwritten;
	info->variant = dialect->name;
	info->host = dialect->host;
	info->kernel = dialect->kernel;
	info->machine = dialect->machine;
	return reader;
}

static void
text_rewind(void *self)
{
	struct text_reader *reader = self;

	chunker_rewind(&reader->chunker);
	losses_rewind(&reader->losses);
	g_clear_pointer(&reader->dumps, dumps_free);
	reader->dumps = dumps_new(reader->dialect.shuffled);
	idmap_clear(&reader->recent_events, g_free);
	idmap_clear(&reader->own_threads, NULL);
	reader->lines = reader->noise = reader->whole_dumps = 0;
	reader->started = false;
}

static bool
text_next(void *self, struct batch *batch)
{
	struct chunker *chunker = &((struct text_reader *)self)->chunker;
	struct parse_state *parse = (struct parse_state *)batch_take(batch, sizeof(*parse));
	uint32_t *event_lines = (uint32_t *)batch_take(batch, MAX_CHUNK_EVENTS * sizeof(uint32_t));
	char *text = (char *)batch_take(batch, CHUNK_ROOM);

	*parse = (struct parse_state){ .chunk = chunker_next(chunker, text),
				       .text = text,
				       .event_lines = event_lines };
	parse->source_damaged = parse->chunk.last && source_is_damaged(chunker->source);
	parse->page_unfinished = parse->chunk.last && chunker->in_trace;
	return !parse->chunk.last;
}

static void
count_unread(struct unread *unread, const struct batch *batch, struct token line, const char *cause)
{
	if (!unread->count++)
		*unread = (struct unread){ 1, batch->lines, line, cause };
}

static void
add_pending(struct batch *batch, enum pending what, uint16_t cpu, uint64_t count)
{
	parse_state_of(batch)->has_pending = true;
	*batch_add(batch, NULL, EVENT_LOST, NO_TIME, cpu) = pending_placeholder(what, cpu, count);
}

static inline bool
may_be_cut(const struct parse_state *parse)
{
	return parse->chunk.unterminated && parse->chunk.at == parse->chunk.end;
}

/* Counts a broken line, and adds a loss for its event, unless it is a truncated last line. */
static void
report_broken(struct batch *batch, struct token line, uint16_t cpu, const char *cause)
{
	struct parse_state *parse = parse_state_of(batch);

	parse->stack_owner = 0;
	count_unread(&parse->broken, batch, line, may_be_cut(parse) ? "cut short" : cause);
	if (!may_be_cut(parse))
		add_pending(batch, PENDING_LOSS, cpu, 1);
}

static void
take_remark(struct batch *batch, struct token line)
{
	struct parse_state *parse = parse_state_of(batch);
	const struct remark remark = remark_read(line);

	parse->whole_dumps += remark.kind == REMARK_HEADER && !remark.count;
	if (remark.kind == REMARK_LOSS)
		add_pending(batch, PENDING_LOSS, remark.cpu, remark.count);
	else if (remark.kind == REMARK_START)
		add_pending(batch, PENDING_START, remark.cpu, remark.count);
	else if (remark.kind == REMARK_HEADER)
		add_pending(batch, PENDING_HEADER, CPU_NONE, remark.count);
	else if (remark.kind == REMARK_UNTIMED)
		parse->stack_owner = 0;
	else if (remark.kind == REMARK_BROKEN && holds_cpu_past_limit(line))
		report_broken(batch, line, CPU_NONE, "more than " G_STRINGIFY(MAX_CPUS) " CPUs");
	else if (remark.kind == REMARK_BROKEN || (remark.kind == REMARK_NOISE && may_be_cut(parse)))
		report_broken(batch, line, CPU_NONE, "a broken event");
	else if (remark.kind == REMARK_NOISE)
		count_unread(&parse->noise, batch, line, NULL);
}

static void
take_frame(struct batch *batch, struct token line)
{
	const size_t owner = parse_state_of(batch)->stack_owner;

	if (owner) {
		struct event *event = &batch->events[owner - 1];

		event_set_payload(event, event->payload,
				  (size_t)((const uint8_t *)token_end(line) - event->payload));
	}
}

/* Old systrace ends with a made-up marker at time 0. */
static inline bool
is_systrace_filler(const struct columns *columns)
{
	return !columns->time && token_is(columns_thread_name(columns), "dummy");
}

static inline void
take_event(struct text_reader *reader, struct batch *batch, struct token line,
	   const struct columns *columns)
{
	struct parse_state *parse = parse_state_of(batch);
	struct text_type *type = text_types_find(reader->types, columns);
	const size_t before = batch->count;

	parse->stack_owner = 0;
	g_assert(before + 1 < MAX_CHUNK_EVENTS);
	/* A switch on no CPU is two events. */
	parse->event_lines[before] = parse->event_lines[before + 1] = (uint32_t)batch->lines;
	if (G_UNLIKELY(!type))
		report_broken(batch, line, columns->cpu,
			      "more than " G_STRINGIFY(MAX_TYPES) " types of event");
	else if (G_UNLIKELY(columns->in_cycles != reader->dialect.in_cycles))
		report_broken(batch, line, columns->cpu, "a time in other units than the rest");
	else if (G_UNLIKELY(!decode_event(type, columns, may_be_cut(parse), batch)))
		report_broken(batch, line, columns->cpu, "a broken event");
	else if (batch->count > before)
		parse->stack_owner = before + 1;
}

static void
text_parse(void *self, struct batch *batch)
{
	struct text_reader *reader = self;
	struct chunk *chunk = &parse_state_of(batch)->chunk;
	struct columns columns = { 0 };

	chunk_prepare(chunk);
	for (batch->lines = chunk->skipped; chunk->at < chunk->end;) {
		const struct token line = chunk_take_line(chunk);

		batch->lines++;
		if (G_UNLIKELY(chunk->has_tabs) && !line_is_frame(line.at))
			columns_untab(line, reader->dialect.flag_count);
		if (G_UNLIKELY(line.length > MAX_LINE_LENGTH))
			report_broken(batch, line, CPU_NONE, "longer than the limit of 64 KiB");
		else if (line_is_frame(line.at))
			take_frame(batch, line);
		else if (line_is_comment(line.at) ||
			 !columns_read(&columns, line, reader->dialect.flag_count))
			take_remark(batch, line);
		else if (!is_systrace_filler(&columns))
			take_event(reader, batch, line, &columns);
	}
}

static char *
describe(const struct text_reader *reader, const struct unread *unread)
{
	const struct token text =
		token_between(skip_spaces(unread->text.at), token_end(unread->text));
	GString *out = g_string_new(NULL);

	g_string_printf(out, "line %" PRIu64 ": ", reader->lines + unread->line);
	if (unread->cause)
		g_string_append_printf(out, "%s: ", unread->cause);
	append_safe(out, text.at, MIN(text.length, QUOTED_LENGTH));
	if (text.length > QUOTED_LENGTH)
		append_literal(out, "...");
	return g_string_free(out, FALSE);
}

static void
settle_noise(struct text_reader *reader, const struct unread *noise)
{
	if (!reader->first_noise)
		reader->first_noise = describe(reader, noise);
	reader->noise += noise->count;
	reader->most_noise = MAX(reader->most_noise, reader->noise);

	GString *notice = g_string_new("passed over ");

	append_counted(notice, reader->most_noise, "line that is not an event,",
		       "lines that are not events; the first is");
	g_string_append_printf(notice, " %s", reader->first_noise);
	g_free(reader->notice);
	reader->info->notice = reader->notice = g_string_free(notice, FALSE);
}

static void
settle_unread(struct text_reader *reader, struct batch *batch)
{
	const struct parse_state *parse = parse_state_of(batch);

	if (parse->noise.count)
		settle_noise(reader, &parse->noise);
	if (parse->broken.count) {
		g_autofree char *first = describe(reader, &parse->broken);

		batch_damages(batch, parse->broken.count, first);
	}
	reader->lines += batch->lines;
	if (parse->source_damaged)
		batch_damage(batch, "line %" PRIu64 ": the encoded text is damaged or cut short",
			     reader->lines);
	else if (parse->page_unfinished && !parse->broken.count)
		batch_damage(batch, "line %" PRIu64 ": the page is cut short", reader->lines);
}

static void
text_settle(void *self, struct batch *batch)
{
	struct text_reader *reader = self;
	const struct parse_state *parse = parse_state_of(batch);
	const bool repeats = dumps_take(reader->dumps, batch,
					(struct event_lines){ reader->lines, parse->event_lines });

	reader->whole_dumps += parse->whole_dumps;
	settle_unread(reader, batch);
	if (reader->dialect.has_instances)
		instances_drop_duplicates(&reader->recent_events, batch, parse->text);
	if (reader->dialect.own_threads_only)
		sideband_keep_to_own_threads(&reader->own_threads, batch);
	losses_place(&reader->losses, batch, parse->has_pending || repeats, parse->chunk.last);
	if (!reader->started)
		process_dump_add_events(&reader->process_dump, batch);
	reader->started = true;
	if (!parse->chunk.last)
		return;
	dumps_add_gaps(reader->dumps, batch);
	/* The first header does not speak for the other dumps. */
	if (reader->info->never_overwritten && reader->whole_dumps < dumps_count(reader->dumps))
		reader->info->never_overwritten = false;
}

const struct reader_ops text_ops = {
	.name = "text",
	.probe = text_probe,
	.open = text_open,
	.rewind = text_rewind,
	.next = text_next,
	.parse = text_parse,
	.settle = text_settle,
	.close = text_close,
	.sequential = true,
	.unordered = true,
};

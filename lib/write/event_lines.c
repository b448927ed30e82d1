#include "lib/write/event_lines.h"

#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/query/listing.h"
#include "lib/trace/fields.h"

/*
 * A batch of real events makes less text than this, but a format or a name can make lines very
 * long.
 */
#define ENOUGH_TEXT (8 * 1024 * 1024)
#define CACHE_SIZE 256
#define CACHED_LENGTH 48

/*
 * Escaped names are cached: escaping costs more than the rest of a line, and few are in use at a
 * time.
 */
struct escaped {
	const void *key;
	uint8_t length;
	char text[CACHED_LENGTH];
};

struct printer {
	GString *out;
	const struct line_style *style;
	uint64_t hz;
	double ticks_per_microsecond;
	ticks previous, first;
	struct escaped names[CACHE_SIZE], types[CACHE_SIZE];
};

G_GNUC_NO_INLINE static void
escape_and_cache(struct printer *printer, struct escaped *cached, const void *key, const char *text)
{
	GString *out = printer->out;
	const size_t start = out->len;

	(printer->style->json ? append_json : append_safe)(out, text, strlen(text));
	if (out->len - start <= CACHED_LENGTH) {
		cached->key = key;
		cached->length = (uint8_t)(out->len - start);
		memcpy(cached->text, out->str + start, cached->length);
	}
}

static inline bool
append_cached(GString *out, const struct escaped *cached, const void *key)
{
	if (cached->key != key)
		return false;
	put_done(out, (char *)memcpy(put_room(out, CACHED_LENGTH), cached->text, CACHED_LENGTH) +
			      cached->length);
	return true;
}

static inline void
append_name(struct printer *printer, name_id name)
{
	struct escaped *cached = &printer->names[name % CACHE_SIZE];

	if (!append_cached(printer->out, cached, GUINT_TO_POINTER(name)))
		escape_and_cache(printer, cached, GUINT_TO_POINTER(name), name_text(name));
}

static inline void
append_type(struct printer *printer, const struct event_type *type)
{
	struct escaped *cached = &printer->types[type->index % CACHE_SIZE];

	if (!append_cached(printer->out, cached, type))
		escape_and_cache(printer, cached, type, type->name);
}

static void
append_id(const struct printer *printer, task_id id)
{
	char *to = put_room(printer->out, ID_TEXT_SIZE);

	put_done(printer->out, to + strlen(query_id_text(printer->style->query, id, to)));
}

/* An event out of order shows a negative time. A timeless event has no time to show. */
static inline int64_t
time_shown(const struct printer *printer, const struct event *event)
{
	const ticks origin =
		printer->style->time == TIME_DELTA ? printer->previous : printer->first;

	if (event->flags & EVENT_TIMELESS || origin == TICKS_MAX)
		return 0;
	return (int64_t)(event->time - origin);
}

static inline char *
put_time(const struct printer *printer, char *to, const struct event *event)
{
	const bool absolute = printer->style->time == TIME_ABSOLUTE;
	const int64_t signed_time = absolute ? 0 : time_shown(printer, event);
	const ticks time = absolute	     ? event->time
			   : signed_time < 0 ? -(ticks)signed_time
					     : (ticks)signed_time;

	if (signed_time < 0)
		*to++ = '-';
	if (!printer->hz)
		return put_literal(put_unsigned(to, time), " cycles");
	/* This uses floating point as DragonFly does, so that a tie rounds the same way. */
	if (printer->style->time == TIME_DELTA && printer->hz != NS_PER_SECOND)
		return put_literal(
			put_thousandths(to,
					MIN((double)time / printer->ticks_per_microsecond, 0x1p63)),
			" usecs");

	const uint64_t ns = ticks_to_ns(time, printer->hz);

	if (printer->style->time == TIME_DELTA)
		return put_literal(
			put_padded(put_literal(put_unsigned(to, ns / 1000), "."), ns % 1000, 3),
			" usecs");
	to = put_literal(put_unsigned(to, ns / NS_PER_SECOND), ".");
	return put_literal(put_padded(to, ns % NS_PER_SECOND, 9), " secs");
}

__attribute__((flatten)) static inline void
append_text_line(struct printer *printer, const struct event *event)
{
	GString *out = printer->out;

	if (event->task_name)
		append_name(printer, event->task_name);
	else if (event->task != TASK_NONE)
		append_id(printer, event->task);
	else
		append_literal(out, "unknown");

	char *to = put_time(printer, put_literal(put_room(out, 4 * PUT_NUMBER_ROOM), "\t"), event);

	to = put_literal(to, "\t[");
	to = event->cpu == CPU_NONE ? put_literal(to, "---")
				    : put_padded(to, event->cpu, event->cpu < 1000 ? 3 : 4);
	put_done(out, put_literal(to, "]\t"));
	if (event->type->ops->describe) {
		event->type->ops->describe(event, out);
	} else {
		append_type(printer, event->type);
		append_literal(out, " !\t");
		event->type->ops->fields(event, &(struct field_list){ .out = out });
	}
	append_literal(out, "\n");
}

static char *
put_optional(char *to, bool known, uint64_t value)
{
	return known ? put_unsigned(to, value) : put_literal(to, "null");
}

static void
append_json_times(const struct printer *printer, const struct event *event)
{
	const bool timed = !(event->flags & EVENT_TIMELESS);
	const bool absolute = printer->style->time == TIME_ABSOLUTE;
	const int64_t shown = absolute ? 0 : time_shown(printer, event);
	const uint64_t magnitude = shown < 0 ? -(ticks)shown : (ticks)shown;
	char *to = put_room(printer->out, 6 * PUT_NUMBER_ROOM);

	to = printer->hz ? put_literal(to, "{\"time_ns\":") : put_literal(to, "{\"time_cycles\":");
	to = put_optional(to, timed, ticks_to_ns(event->time, printer->hz));
	if (!absolute) {
		to = printer->style->time == TIME_DELTA ? put_literal(to, ",\"delta_")
							: put_literal(to, ",\"relative_");
		to = printer->hz ? put_literal(to, "ns\":") : put_literal(to, "cycles\":");
		*to = '-';
		to = put_optional(to + (shown < 0), timed, ticks_to_ns(magnitude, printer->hz));
	}
	to = put_optional(put_literal(to, ",\"cpu\":"), timed && event->cpu != CPU_NONE,
			  event->cpu);
	to = put_optional(put_literal(to, ",\"pid\":"), event->pid != PID_NONE,
			  (uint64_t)event->pid);
	put_done(printer->out, to);
}

static void
append_json_line(struct printer *printer, const struct event *event)
{
	GString *out = printer->out;

	append_json_times(printer, event);
	if (event->task == TASK_NONE) {
		append_literal(out, ",\"id\":null,\"thread\":");
	} else {
		append_literal(out, ",\"id\":\"");
		append_id(printer, event->task);
		append_literal(out, "\",\"thread\":");
	}
	if (event->task_name)
		append_name(printer, event->task_name);
	else
		append_literal(out, "null");
	append_literal(out, ",\"event\":");
	append_type(printer, event->type);
	append_literal(out, ",\"fields\":{");
	event->type->ops->fields(event, &(struct field_list){ .out = out, .json = true });
	append_literal(out, "}}\n");
}

size_t
event_lines_append(GString *out, const struct line_style *style, const struct event *events,
		   size_t count, ticks previous, ticks first)
{
	struct printer printer = {
		.out = out,
		.style = style,
		.hz = style->query->hz,
		.ticks_per_microsecond = (double)style->query->hz / 1e6,
		.previous = previous,
		.first = first,
	};

	for (size_t i = 0; i < count; i++) {
		if (G_UNLIKELY(out->len >= ENOUGH_TEXT))
			return i;
		if (style->json)
			append_json_line(&printer, &events[i]);
		else
			append_text_line(&printer, &events[i]);
		printer.previous = listing_time(&events[i]);
	}
	return count;
}

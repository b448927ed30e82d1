#include "lib/export/chrome/items.h"

#include "lib/base/put.h"
#include "lib/base/text.h"

/* This much text is written before more is made, since names can be very long. */
#define ENOUGH_TEXT (4 * 1024 * 1024)
/* For the keys, numbers and places of an item's events. */
#define ITEM_ROOM 1024
/* Most titles are no longer, and a copy of a fixed size is inlined. */
#define SHORT_TITLE 64
#define WAKE_UP_TITLE ",\"cat\":\"wake\",\"name\":\"wakes\""

struct place
place_of(uint64_t pid, uint64_t tid)
{
	char text[3 * PUT_NUMBER_ROOM] = "";
	const char *end = put_unsigned(
		put_literal(put_unsigned(put_literal(text, ",\"pid\":"), pid), ",\"tid\":"), tid);
	struct place place = { .length = (uint8_t)(end - text) };

	g_assert(place.length <= sizeof(place.text));
	memcpy(place.text, text, sizeof(place.text));
	return place;
}

struct title *
title_new(const char *category, const char *name, const char *id)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, ",\"cat\":\"%s\",\"name\":", category);
	append_json(text, name, strlen(name));
	if (id)
		g_string_append_printf(text, ",\"args\":{\"id\":\"%s\"}", id);

	struct title *title = g_malloc0(sizeof(*title) + MAX(text->len, SHORT_TITLE));

	title->length = text->len;
	memcpy(title->text, text->str, text->len);
	return title;
}

static inline char *
put_place(char *to, const struct place *place)
{
	return (char *)memcpy(to, place, sizeof(*place)) + place->length;
}

static inline char *
put_title(char *to, const struct title *title)
{
	if (G_UNLIKELY(title->length > SHORT_TITLE))
		return put_bytes(to, title->text, title->length);
	return (char *)memcpy(to, title->text, SHORT_TITLE) + title->length;
}

static inline char *
put_microseconds(char *to, uint64_t ns)
{
	return put_padded(put_literal(put_unsigned(to, ns / 1000), "."), ns % 1000, 3);
}

/* A number's text, for one that is written more than once. */
struct spelling {
	char text[2 * PUT_NUMBER_ROOM];
	size_t length;
};

static inline char *
put_spelling(char *to, const struct spelling *spelling)
{
	return (char *)memcpy(to, spelling->text, PUT_NUMBER_ROOM) + spelling->length;
}

/* Writes a slice up to its title. */
static inline char *
put_slice(char *to, struct range ns, const struct place *place)
{
	to = put_microseconds(put_literal(to, ",\n{\"ph\":\"X\",\"ts\":"), ns.begin);
	return put_place(put_microseconds(put_literal(to, ",\"dur\":"), range_length(ns)), place);
}

static inline char *
put_wake_up(char *to, struct range ns, const struct item *item)
{
	struct spelling time, id;

	time.length = (size_t)(put_microseconds(time.text, ns.begin) - time.text);
	id.length = (size_t)(put_unsigned(id.text, item->id) - id.text);
	to = put_spelling(put_literal(to, ",\n{\"ph\":\"X\",\"ts\":"), &time);
	to = put_place(put_literal(to, ",\"dur\":0.000"), item->place);
	to = put_spelling(put_literal(to, WAKE_UP_TITLE "},\n{\"ph\":\"s\",\"ts\":"), &time);
	to = put_place(put_spelling(put_literal(to, ",\"id\":"), &id), item->place);
	to = put_literal(to, WAKE_UP_TITLE "},\n{\"ph\":\"f\",\"bp\":\"e\",\"ts\":");
	to = put_spelling(put_literal(put_microseconds(to, ns.end), ",\"id\":"), &id);
	return put_literal(put_place(to, item->wakee), WAKE_UP_TITLE "}");
}

static void
append_section_title(GString *text, const struct item *item)
{
	append_literal(text, ",\"cat\":\"span\",\"name\":");
	append_json(text, item->name, item->name_length);
	if (item->is_unfinished)
		append_literal(text, ",\"args\":{\"unfinished\":true}");
}

static void
append_async_edge(GString *text, const struct item *item, char phase, uint64_t ns)
{
	char *to = put_literal(put_room(text, ITEM_ROOM), ",\n{\"ph\":\"");

	*to = phase;
	to = put_unsigned(put_literal(to + 1, "\",\"id2\":{\"local\":\""), item->id);
	put_done(text, put_place(put_literal(to, "\"}"), item->place));
	append_section_title(text, item);
	to = put_literal(put_room(text, ITEM_ROOM), ",\"ts\":");
	put_done(text, put_literal(put_microseconds(to, ns), "}"));
}

static void
append_track_name(GString *text, const struct item *item)
{
	char *to = put_literal(put_room(text, ITEM_ROOM), ",\n{\"ph\":\"M\",\"name\":\"");

	to = item->type == ITEM_THREAD_NAME ? put_literal(to, "thread_name\"")
					    : put_literal(to, "process_name\"");
	put_done(text, put_literal(put_place(to, item->place), ",\"args\":{\"name\":"));
	append_json(text, item->name, item->name_length);
	append_literal(text, "}}");
}

G_GNUC_NO_INLINE static void
append_named(GString *text, struct range ns, const struct item *item)
{
	if (item->type == ITEM_SECTION) {
		put_done(text, put_slice(put_room(text, ITEM_ROOM), ns, item->place));
		append_section_title(text, item);
		append_literal(text, "}");
	} else if (item->type == ITEM_ASYNC_SECTION) {
		append_async_edge(text, item, 'b', ns.begin);
		append_async_edge(text, item, 'e', ns.end);
	} else {
		append_track_name(text, item);
	}
}

/* Returns how far it came. */
__attribute__((flatten)) static size_t
append_items(GString *text, const struct query *query, const GString *items, size_t done)
{
	while (done < items->len && text->len < ENOUGH_TEXT) {
		const struct item *item = (const void *)(items->str + done);
		const struct range ns = export_range(query, item->range);

		done += sizeof(*item);
		if (item->type == ITEM_SLICE) {
			char *to = put_slice(put_room(text, ITEM_ROOM + item->title->length), ns,
					     item->place);

			put_done(text, put_literal(put_title(to, item->title), "}"));
		} else if (item->type == ITEM_WAKE_UP) {
			put_done(text, put_wake_up(put_room(text, ITEM_ROOM), ns, item));
		} else {
			append_named(text, ns, item);
			done += item_size(item->name_length);
		}
	}
	return done;
}

static void
format_more(void *self, const GString *items, unsigned worker)
{
	struct item_texts *texts = self;
	struct item_text *part = &texts->of_worker[worker];

	if (!part->text)
		part->text = g_string_new(NULL);

	/* Its length changes all the time, and on the heap it may share a cache line. */
	GString text = *g_string_truncate(part->text, 0);

	part->done = append_items(&text, texts->job->query, items, part->done);
	*part->text = text;
}

static void
write_all(void *self, const GString *items, unsigned worker)
{
	struct item_texts *texts = self;
	struct item_text *part = &texts->of_worker[worker];

	export_write(texts->job, part->text);
	while (part->done < items->len) {
		format_more(texts, items, worker);
		export_write(texts->job, part->text);
	}
	part->done = 0;
}

struct item_writer
item_texts_writer(struct item_texts *texts)
{
	return (struct item_writer){ texts, format_more, write_all };
}

void
item_texts_clear(const struct item_texts *texts)
{
	for (size_t worker = 0; worker < PIPELINE_MAX_WORKERS; worker++)
		if (texts->of_worker[worker].text)
			g_string_free(texts->of_worker[worker].text, TRUE);
}

#include "lib/analysis/sections/pairing.h"

#include "lib/base/idmap.h"
#include "lib/base/put.h"
#include "lib/base/text.h"
#include "lib/trace/fields.h"

/* Past this, the oldest open section makes room for a new one. */
#define MAX_OPEN_BYTES (16 * 1024 * 1024)
/* An end looks this far down its thread's sections for one with its own text. */
#define MAX_SEARCHED 256
#define TOP_LEVEL 31

enum role {
	BEGINS = 1 << 0,
	ENDS = 1 << 1,
	ROLE_KNOWN = 1 << 2,
};

struct open_section {
	GList by_age;
	struct open_section *outer, *inner; /* in its thread, unless it is asynchronous */
	const struct thread *thread, *ender;
	ticks begin;
	ticks time_before[LIVE_STATES]; /* its thread's `time_in` at `begin` */
	uint64_t key;			/* a hash of what its end must repeat */
	uint16_t cpu, name_length;
	uint8_t level;
	bool is_async;
	char name[];
};

/* A thread that has begun a section. */
struct marking_thread {
	struct open_section *innermost;
	uint32_t levels; /* a bit for each that is taken */
	ticks spans_until;
	ticks time_in[LIVE_STATES]; /* in the window, up to then */
};

struct pairing {
	const struct query *query;
	struct section_globs globs;
	section_func *on_section;
	void *self;
	GQueue open; /* the oldest first */
	size_t open_bytes;
	GHashTable *async;  /* the open ones, by key */
	GPtrArray *threads; /* a struct marking_thread or NULL, by index */
	GByteArray *roles;  /* enum role of each type of event, by its name */
	GString *text;
	uint64_t stray_ends;
};

bool
event_type_matches(const struct event_type *type, const char *glob)
{
	g_autofree char *full_name = g_strjoin(":", type->system, type->name, NULL);

	return strcmp(glob, type->name) == 0 || text_matches(glob, type->name) ||
	       (type->system && text_matches(glob, full_name));
}

bool
section_is_selected(const struct query *query, const struct marked_section *section)
{
	return query_selects_thread_at(query, section->thread, section->range.end) &&
	       query_selects_cpu(query, section->cpu) &&
	       section->range.end >= query_held_bounds(query).begin &&
	       section->range.begin < query_held_bounds(query).end;
}

kind_set
pairing_kinds(struct section_globs globs)
{
	return globs.begin ? KINDS_ALL : KIND(EVENT_MARK);
}

struct pairing *
pairing_new(const struct query *query, struct section_globs globs, section_func *on_section,
	    void *self)
{
	struct pairing *pairing = g_new(struct pairing, 1);

	*pairing = (struct pairing){ .query = query,
				     .globs = globs,
				     .on_section = on_section,
				     .self = self,
				     .async = g_hash_table_new(g_int64_hash, g_int64_equal),
				     .threads = g_ptr_array_new_with_free_func(g_free),
				     .roles = g_byte_array_new(),
				     .text = g_string_new(NULL) };
	return pairing;
}

void
pairing_free(struct pairing *pairing)
{
	while (pairing->open.head)
		g_free(g_queue_pop_head_link(&pairing->open)->data);
	g_hash_table_unref(pairing->async);
	g_ptr_array_unref(pairing->threads);
	g_byte_array_unref(pairing->roles);
	g_string_free(pairing->text, TRUE);
	g_free(pairing);
}

/* This is FNV-1a. GLib's hashes have 32 bits, too few to stand for the text. */
static uint64_t
key_of(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
	return hash;
}

static struct marking_thread *
find_thread(const struct pairing *pairing, const struct thread *thread)
{
	return thread->index < pairing->threads->len ? pairing->threads->pdata[thread->index]
						     : NULL;
}

static void
leave_thread(struct marking_thread *thread, const struct open_section *open,
	     struct marked_section *section)
{
	*(open->inner ? &open->inner->outer : &thread->innermost) = open->outer;
	if (open->outer)
		open->outer->inner = open->inner;
	thread->levels &= ~(1U << open->level);
	for (size_t state = 0; state < LIVE_STATES; state++)
		section->time_in[state] = thread->time_in[state] - open->time_before[state];
	section->pending =
		range_clip(section->range, (struct range){ thread->spans_until, TICKS_MAX });
}

static void
close_section(struct pairing *pairing, struct open_section *open, enum section_ending ending,
	      ticks end, uint16_t cpu)
{
	struct marked_section section = { .range = { open->begin, MAX(open->begin, end) },
					  .thread = open->thread,
					  .ender = open->ender,
					  .name = open->name,
					  .ending = ending,
					  .cpu = cpu,
					  .level = open->level,
					  .is_async = open->is_async };

	if (ending != SECTION_FORGOTTEN &&
	    gaps_overlap(sched_gaps(pairing->query->sched), section.range))
		section.ending = SECTION_CUT;
	if (open->is_async)
		g_hash_table_remove(pairing->async, &open->key);
	else
		leave_thread(find_thread(pairing, open->thread), open, &section);
	g_queue_unlink(&pairing->open, &open->by_age);
	pairing->open_bytes -= sizeof(*open) + open->name_length;
	pairing->on_section(pairing->self, &section);
	g_free(open);
}

static void
forget_section(struct pairing *pairing, struct open_section *open)
{
	close_section(pairing, open, SECTION_FORGOTTEN, open->begin, open->cpu);
}

static struct open_section *
open_section(struct pairing *pairing, const struct event *event, const struct thread *task,
	     const char *name, uint64_t key)
{
	while (pairing->open_bytes >= MAX_OPEN_BYTES)
		forget_section(pairing, pairing->open.head->data);

	const size_t length = text_length_within(name, MAX_SECTION_NAME);
	struct open_section *open = g_malloc(sizeof(*open) + length + 1);

	*open = (struct open_section){ .by_age.data = open,
				       .thread = task,
				       .ender = task,
				       .begin = event->time,
				       .key = key,
				       .cpu = event->cpu,
				       .name_length = (uint16_t)length };
	*(char *)put_bytes(open->name, name, length) = '\0';
	g_queue_push_tail_link(&pairing->open, &open->by_age);
	pairing->open_bytes += sizeof(*open) + length;
	return open;
}

static void
begin_in_thread(struct pairing *pairing, const struct event *event, const struct thread *task,
		const char *name, uint64_t key)
{
	struct open_section *open = open_section(pairing, event, task, name, key);

	if (task->index >= pairing->threads->len)
		g_ptr_array_set_size(pairing->threads, (int)task->index + 1);
	if (!find_thread(pairing, task))
		pairing->threads->pdata[task->index] = g_new0(struct marking_thread, 1);

	struct marking_thread *thread = find_thread(pairing, task);

	open->level = (uint8_t)__builtin_ctz(~thread->levels | 1U << TOP_LEVEL);
	thread->levels |= 1U << open->level;
	memcpy(open->time_before, thread->time_in, sizeof(open->time_before));
	if ((open->outer = thread->innermost))
		open->outer->inner = open;
	thread->innermost = open;
}

/* `open` may be NULL. */
static void
end_section(struct pairing *pairing, const struct event *event, const struct thread *task,
	    struct open_section *open)
{
	const struct query *query = pairing->query;

	if (open) {
		open->ender = task;
		close_section(pairing, open, SECTION_WHOLE, event->time, event->cpu);
	} else {
		pairing->stray_ends += range_holds(query_held_bounds(query), event->time) &&
				       query_selects_cpu(query, event->cpu) &&
				       query_selects_thread_at(query, task, event->time);
	}
}

/* Returns the thread's section that has this key, or else its innermost, or NULL. */
static struct open_section *
find_in_thread(const struct pairing *pairing, const struct thread *task, uint64_t key)
{
	const struct marking_thread *thread = find_thread(pairing, task);
	struct open_section *innermost = thread ? thread->innermost : NULL, *open = innermost;

	for (size_t searched = 0; open && searched < MAX_SEARCHED; searched++, open = open->outer)
		if (open->key == key)
			return open;
	return innermost;
}

/* The text is "S|PID|NAME|COOKIE", or the same with an F. */
static void
take_async(struct pairing *pairing, const struct event *event, const struct thread *task,
	   char *name)
{
	const uint64_t key = key_of(pairing->text->str + (pairing->text->len > 0));
	struct open_section *open = g_hash_table_lookup(pairing->async, &key);
	char *cookie = strrchr(name, '|');

	if (event->mark.type == MARKER_ASYNC_END) {
		end_section(pairing, event, task, open);
		return;
	}
	if (open)
		forget_section(pairing, open);
	if (cookie)
		*cookie = '\0';
	open = open_section(pairing, event, task, name, key);
	open->is_async = true;
	g_hash_table_insert(pairing->async, &open->key, open);
}

static void
take_marker(struct pairing *pairing, const struct event *event, const struct thread *task)
{
	if (event->mark.type == MARKER_END) {
		end_section(pairing, event, task, find_in_thread(pairing, task, 0));
		return;
	}
	event_read_text(event, pairing->text);

	char *name = pairing->text->str + MIN(event->mark.name_offset, pairing->text->len);

	if (event->mark.type == MARKER_BEGIN)
		begin_in_thread(pairing, event, task, name, 0);
	else
		take_async(pairing, event, task, name);
}

static unsigned
roles_of_type(struct pairing *pairing, const struct event_type *type)
{
	while (G_UNLIKELY(type->index >= pairing->roles->len))
		g_byte_array_append(pairing->roles, &(uint8_t){ 0 }, 1);

	uint8_t *roles = &pairing->roles->data[type->index];

	if (G_UNLIKELY(!*roles))
		*roles = ROLE_KNOWN |
			 (event_type_matches(type, pairing->globs.begin) ? BEGINS : 0) |
			 (event_type_matches(type, pairing->globs.end) ? ENDS : 0);
	return *roles & (BEGINS | ENDS);
}

static uint64_t
key_from_wildcard(const char *text, const char *glob)
{
	return key_of(text + strnlen(text, strcspn(glob, "*?[\\")));
}

/* With one glob for both, each event ends a section and begins the next. */
static void
take_by_globs(struct pairing *pairing, const struct event *event, const struct thread *task)
{
	const struct section_globs globs = pairing->globs;
	const bool is_marker = event->kind == EVENT_MARK;
	unsigned roles = roles_of_type(pairing, event->type);

	if (is_marker) {
		event_read_text(event, pairing->text);
		roles |= (text_matches(globs.begin, pairing->text->str) ? BEGINS : 0) |
			 (text_matches(globs.end, pairing->text->str) ? ENDS : 0);
	}

	const char *text = is_marker ? pairing->text->str : event->type->name;
	const bool repeats = roles == (BEGINS | ENDS) && strcmp(globs.begin, globs.end) == 0;

	if (roles & ENDS) {
		struct open_section *open =
			find_in_thread(pairing, task, key_from_wildcard(text, globs.end));

		if (open || !repeats)
			end_section(pairing, event, task, open);
	}
	if (roles == BEGINS || repeats)
		begin_in_thread(pairing, event, task, text, key_from_wildcard(text, globs.begin));
}

bool
pairing_wants(struct pairing *pairing, const struct event *event)
{
	if (!event->type)
		return false;
	if (pairing->globs.begin)
		return event->kind == EVENT_MARK || roles_of_type(pairing, event->type);
	return event->kind == EVENT_MARK && event->mark.type != MARKER_TEXT &&
	       event->mark.type != MARKER_OTHER;
}

void
pairing_take(struct pairing *pairing, const struct event *event, const struct thread *task)
{
	if (task && pairing_wants(pairing, event))
		(pairing->globs.begin ? take_by_globs : take_marker)(pairing, event, task);
}

void
pairing_take_span(struct pairing *pairing, const struct span *span)
{
	struct marking_thread *thread = find_thread(pairing, span->thread);

	if (!thread)
		return;
	thread->time_in[span->type] += range_length(span->seen);
	thread->spans_until = span->whole.end;
	for (struct open_section *open = thread->innermost; open && open->begin > span->whole.begin;
	     open = open->outer)
		open->time_before[span->type] +=
			range_length(range_clip(span->seen, (struct range){ 0, open->begin }));
}

void
pairing_finish(struct pairing *pairing)
{
	while (pairing->open.head) {
		struct open_section *open = pairing->open.head->data;
		const bool died = open->thread->died && !open->is_async;

		close_section(pairing, open, SECTION_UNFINISHED,
			      died ? open->thread->death : query_extent(pairing->query).end,
			      open->cpu);
	}
}

uint64_t
pairing_stray_ends(const struct pairing *pairing)
{
	return pairing->stray_ends;
}

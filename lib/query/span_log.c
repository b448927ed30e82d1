#include "lib/query/span_log.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/fuzzing.h"
#include "lib/base/pipeline.h"
#include "lib/base/put.h"

#define BLOCK_SIZE SMALLER_IF_FUZZING(128 * 1024, 128)
#define BYTES_IN_MEMORY SMALLER_IF_FUZZING(4 * 1024 * 1024, 2048)
/* Past this, another pass is the smaller burden. */
#define MAX_OPTIONAL_BYTES (512 * 1024 * 1024)
/* A pipe that is kept in the same folder cannot do without its room. */
#define FREE_SPACE_DIVISOR 8

/* What one of these begins may end, or be counted, at any later time. */
#define KINDS_LASTING                                                                              \
	(KIND(EVENT_MARK) | KIND(EVENT_COUNTER) | KIND(EVENT_ENTITY_STATE) |                       \
	 KIND(EVENT_CPU_FREQUENCY) | KIND(EVENT_CPU_OFFLINE) | KIND(EVENT_CPU_ONLINE) |            \
	 KIND(EVENT_PRIORITY))
#define TYPES_WITH_DETAIL (TYPE(STATE_RUNNABLE) | TYPES_OF_INTERRUPTS)
/* A reader's functions may read a word past a payload's end. */
#define PAYLOAD_SLACK 16
#define EVENT_ALIGNMENT 8

/* In place of a length, this marks a struct full_entry. */
#define IS_FULL UINT32_MAX
/* What follows a raw span's times. */
#define REST_SIZE (offsetof(struct raw_span, prio) + 1 - sizeof(struct range))

/* Most spans take this much. */
struct __attribute__((packed)) entry {
	uint32_t length;
	uint32_t end; /* from its block's base */
	uint8_t rest[REST_SIZE];
};

/* This follows the entry of a wait that a thread woke, where there is no more to tell. */
struct __attribute__((packed)) short_waker {
	const struct thread *thread;
	uint32_t lead; /* from the waking to the wait's start */
	uint16_t cpu;
};

#define LONGEST_SHORT_ENTRY (sizeof(struct entry) + sizeof(struct short_waker))

/*
 * A span that does not fit in an entry, or that has a detail. An event and its payload follow, or
 * else the rest of the detail, if that matters.
 */
struct full_entry {
	uint32_t length; /* IS_FULL */
	uint32_t size;	 /* of all that */
	struct raw_span span;
	union span_subject of;
};

struct block {
	ticks begins[SPAN_TYPES], end; /* the earliest of each type, and the latest of all */
	ticks base, latest_before;
	kind_set lasting; /* those of KINDS_LASTING that it has */
	uint64_t offset;  /* in the file, unless it has `bytes` */
	uint8_t *bytes;
	size_t size;
};

struct span_log {
	struct log_needs needs;
	GArray *blocks;
	GString *packed; /* the open block's */
	struct block open;
	ticks latest;
	size_t largest; /* of the blocks */
	uint64_t in_memory, on_file, most_on_file;
	int fd;
	bool lacks_details;
	GError *error; /* after which the log holds nothing */
};

void
log_needs_add(struct log_needs *needs, const struct log_needs *more)
{
	needs->types |= more->types;
	needs->detailed |= more->detailed;
	needs->kinds |= more->kinds;
	needs->columns = MAX(needs->columns, more->columns);
	needs->every_detail |= more->every_detail;
	needs->whole_trace |= more->whole_trace;
	needs->required |= more->required;
}

static void
open_block(struct span_log *log)
{
	log->open = (struct block){ .latest_before = log->latest };
	memset(log->open.begins, 0xff, sizeof(log->open.begins));
	g_string_truncate(log->packed, 0);
}

static void
clear_block(void *block)
{
	g_free(((struct block *)block)->bytes);
}

struct span_log *
span_log_new(const struct log_needs *needs)
{
	struct span_log *log = g_new(struct span_log, 1);

	*log = (struct span_log){ *needs, g_array_new(FALSE, FALSE, sizeof(struct block)),
				  g_string_new(NULL), .fd = -1 };
	g_array_set_clear_func(log->blocks, clear_block);
	open_block(log);
	return log;
}

static void
drop_blocks(struct span_log *log)
{
	g_array_set_size(log->blocks, 0);
	file_close(&log->fd);
}

void
span_log_free(struct span_log *log)
{
	drop_blocks(log);
	g_array_unref(log->blocks);
	g_string_free(log->packed, TRUE);
	g_clear_error(&log->error);
	g_free(log);
}

/* Passing the limit on a file's size would be fatal. */
static uint64_t
room_for_optional(int fd)
{
	struct rlimit file_size;
	struct statvfs space;

	if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || fstatvfs(fd, &space) != 0)
		return 0;

	const uint64_t share = (uint64_t)space.f_bavail * space.f_frsize / FREE_SPACE_DIVISOR;

	return MIN(MIN(share, (uint64_t)file_size.rlim_cur), MAX_OPTIONAL_BYTES);
}

static bool
spill(struct span_log *log)
{
	if (log->fd < 0) {
		if ((log->fd = scratch_open(&log->error)) < 0)
			return false;
		log->most_on_file = log->needs.required ? UINT64_MAX : room_for_optional(log->fd);
	}
	log->open.offset = log->on_file;
	log->on_file += log->packed->len;
	return log->on_file <= log->most_on_file
		       ? scratch_write(log->fd, log->packed->str, log->packed->len, &log->error)
		       : fail(&log->error, "no room for a scratch file");
}

static void
close_block(struct span_log *log)
{
	log->open.size = log->packed->len;
	log->largest = MAX(log->largest, log->open.size);
	if (log->in_memory < BYTES_IN_MEMORY) {
		log->open.bytes = g_memdup2(log->packed->str, log->open.size);
		log->in_memory += log->open.size;
	} else if (!spill(log)) {
		drop_blocks(log);
		return;
	}
	g_array_append_val(log->blocks, log->open);
	open_block(log);
}

G_GNUC_NO_INLINE static void
put_full(struct span_log *log, const struct raw_span *span, const struct span_detail *detail)
{
	static const uint8_t zeros[PAYLOAD_SLACK + EVENT_ALIGNMENT];
	const struct event *event = span->type == SPAN_EVENT ? detail->of.event : NULL;

	/* Only a close-up draws single migrations. */
	if (event && (!(log->needs.kinds & KIND(event->kind)) ||
		      (log->lacks_details && event->kind == EVENT_MIGRATE)))
		return;

	const size_t start = log->packed->len,
		     payload = event && event->payload ? event_size(event) : 0;
	const size_t padding = event ? -start % EVENT_ALIGNMENT : 0,
		     slack = payload ? PAYLOAD_SLACK + -payload % EVENT_ALIGNMENT : 0;
	const bool is_asleep = TYPES_ASLEEP & TYPE(span->type);
	const size_t rest = is_asleep || span->flags & SPAN_THROTTLED
				    ? sizeof(*detail) - sizeof(detail->of)
				    : 0;
	const struct full_entry full = {
		IS_FULL,
		(uint32_t)(sizeof(full) +
			   (event ? padding + sizeof(*event) + payload + slack : rest)),
		*span, detail->of
	};
	char *to = put_bytes(put_room(log->packed, full.size), &full, sizeof(full));

	to = put_bytes(to, &detail->of + 1, rest);
	if (event)
		to = put_bytes(put_bytes(to, zeros, padding), event, sizeof(*event));
	if (payload)
		to = put_bytes(put_bytes(to, event->payload, payload), zeros, slack);
	put_done(log->packed, to);
	if (event)
		log->open.lasting |= KINDS_LASTING & KIND(event->kind);
}

/* Returns the length from which a span keeps its detail. The window can only prove to be longer. */
static ticks
least_detailed(struct span_log *log, struct range window)
{
	if (log->needs.every_detail || !log->needs.columns || log->in_memory < BYTES_IN_MEMORY)
		return 0;
	log->lacks_details = true;
	return range_length(range_clip((struct range){ 0, log->latest }, window)) /
	       log->needs.columns;
}

/* Whether a thread's span has nothing in its detail. A stack is set only if it is `wanted`. */
static inline bool
is_plain(const struct raw_span *span, const struct span_detail *detail, type_set wanted)
{
	if (span->type == STATE_RUNNABLE)
		return !(span->flags & SPAN_WOKEN) &&
		       !(wanted & TYPE(STATE_RUNNABLE) && detail->of.stack);
	return TYPES_ASLEEP & wanted & TYPE(span->type) && !detail->of.stack &&
	       !detail->syscall.active;
}

/* Whether a struct short_waker holds all of a wait's detail. Its stacks are set only if wanted. */
static inline bool
has_short_waker(const struct raw_span *span, const struct waker *waker)
{
	return span->flags & SPAN_WOKEN && !waker->is_interrupt && !waker->stack &&
	       !waker->wakee_stack && span->whole.begin - waker->time <= UINT32_MAX;
}

/* A span that was read from a log has SPAN_NO_DETAIL, unless a struct short_waker follows it. */
static inline void
put_entry(char *to, const struct raw_span *span, ticks base, uint16_t more_flags)
{
	struct entry *entry = (void *)to;
	const uint16_t flags = span->flags | more_flags;

	entry->length = (uint32_t)range_length(span->whole);
	entry->end = (uint32_t)(span->whole.end - base);
	memcpy(entry->rest, (const char *)span + sizeof(struct range), REST_SIZE);
	memcpy(entry->rest + (offsetof(struct raw_span, flags) - sizeof(struct range)), &flags,
	       sizeof(flags));
}

static inline bool
fits_entry(const struct raw_span *span, ticks base)
{
	return span->whole.end - base <= UINT32_MAX && !(span->flags & SPAN_THROTTLED);
}

/* Packs a span that may need its detail, and returns the end of what it wrote. */
static inline char *
put_detailed(struct span_log *log, char *to, const struct span_batch *batch,
	     const struct raw_span *span)
{
	const struct span_detail *detail = &batch->details[span - batch->spans];
	const struct waker *waker = &detail->of.waker;

	if (G_LIKELY(range_length(span->whole) < IS_FULL && fits_entry(span, log->open.base))) {
		if (is_plain(span, detail, log->needs.detailed)) {
			put_entry(to, span, log->open.base, SPAN_NO_DETAIL);
			return to + sizeof(struct entry);
		}
		if (has_short_waker(span, waker)) {
			put_entry(to, span, log->open.base, 0);
			*(struct short_waker *)(to + sizeof(struct entry)) =
				(struct short_waker){ waker->thread,
						      (uint32_t)(span->whole.begin - waker->time),
						      waker->cpu };
			return to + LONGEST_SHORT_ENTRY;
		}
	}
	put_done(log->packed, to);
	put_full(log, span, detail);
	return put_room(log->packed,
			(size_t)(batch->spans + batch->count - span) * LONGEST_SHORT_ENTRY);
}

void
span_log_add(struct span_log *log, const struct span_batch *batch, struct range window)
{
	if (log->error || !batch->count)
		return;

	const type_set detailed =
		log->needs.every_detail || log->needs.columns ? TYPES_WITH_DETAIL : 0;
	const struct range kept = log->needs.whole_trace ? (struct range){ 0, TICKS_MAX } : window;
	const ticks least = least_detailed(log, window);
	const ticks base = log->open.base =
		log->packed->len ? log->open.base : batch->spans[0].whole.end;
	char *to = put_room(log->packed, batch->count * LONGEST_SHORT_ENTRY);
	ticks latest = log->latest, begins[SPAN_TYPES];
	ticks longest[SPAN_TYPES]; /* from this length on, a span may need more than an entry */
	size_t sizes[SPAN_TYPES];  /* 0 for a type that is not kept */

	for (size_t type = 0; type < SPAN_TYPES; type++) {
		const bool keeps = log->needs.types & TYPE(type);

		begins[type] = TICKS_MAX;
		sizes[type] = keeps ? sizeof(struct entry) : 0;
		longest[type] = type == SPAN_EVENT || (keeps && log->needs.detailed & TYPE(type))
					? 0
				: keeps && detailed & TYPE(type) ? MIN(least, IS_FULL)
								 : IS_FULL;
	}
	for (const struct raw_span *restrict span = batch->spans, *end = span + batch->count;
	     span < end; span++) {
		const size_t type = span->type;

		if (G_UNLIKELY(span->whole.end < kept.begin || span->whole.begin >= kept.end) &&
		    type != SPAN_EVENT)
			continue;
		latest = MAX(latest, span->whole.end);
		begins[type] = MIN(begins[type], span->whole.begin);
		if (G_LIKELY(range_length(span->whole) < longest[type] && fits_entry(span, base))) {
			/* Types cannot be predicted, so each is packed, and some overwritten. */
			put_entry(to, span, base, SPAN_NO_DETAIL);
			to += sizes[type];
		} else if (sizes[type] || type == SPAN_EVENT) {
			to = put_detailed(log, to, batch, span);
		}
	}
	put_done(log->packed, to);
	for (size_t type = 0; type < SPAN_TYPES; type++)
		log->open.begins[type] = MIN(log->open.begins[type], begins[type]);
	log->latest = latest;
	log->open.end = MAX(log->open.end, latest);
	if (log->packed->len >= BLOCK_SIZE)
		close_block(log);
}

bool
span_log_finish(struct span_log *log, GError **err)
{
	if (!log->error && log->packed->len)
		close_block(log);
	return !log->error || !log->needs.required || fail(err, "%s", log->error->message);
}

bool
span_log_holds(const struct span_log *log, const struct log_needs *needs)
{
	return !log->error && !(needs->types & ~log->needs.types) &&
	       !(needs->kinds & ~log->needs.kinds) && !(needs->detailed & ~log->needs.detailed) &&
	       (log->needs.whole_trace || !needs->whole_trace) &&
	       (!log->lacks_details ||
		(!needs->every_detail && needs->columns <= log->needs.columns));
}

/* An event stays where it is, and is given the address that its payload has now. */
static size_t
unpack_full(uint8_t *bytes, size_t at, struct raw_span *span, struct span_detail *detail)
{
	struct full_entry full;

	memcpy(&full, bytes + at, sizeof(full));
	*span = full.span;
	detail->of = full.of;
	if (span->type == SPAN_EVENT) {
		struct event *event = (void *)(bytes + at + sizeof(full) + -at % EVENT_ALIGNMENT);

		event->payload = event->payload ? (const uint8_t *)(event + 1) : NULL;
		detail->of.event = event;
	} else {
		memcpy(&detail->of + 1, bytes + at + sizeof(full), full.size - sizeof(full));
	}
	return full.size;
}

static void
unpack(uint8_t *bytes, const struct block *block, struct span_batch *batch)
{
	const ticks base = block->base;
	struct raw_span *span = batch->spans;

	for (size_t at = 0, size = block->size; at < size; span++) {
		const struct entry *entry = (const void *)(bytes + at);

		if (G_UNLIKELY(entry->length == IS_FULL)) {
			at += unpack_full(bytes, at, span, &batch->details[span - batch->spans]);
			continue;
		}
		span->whole =
			(struct range){ base + entry->end - entry->length, base + entry->end };
		memcpy((char *)span + sizeof(struct range), entry->rest, REST_SIZE);
		at += sizeof(*entry);
		if (!(span->flags & SPAN_NO_DETAIL)) {
			const struct short_waker *waker = (const void *)(bytes + at);

			batch->details[span - batch->spans].of.waker =
				(struct waker){ waker->thread, span->whole.begin - waker->lead,
						.cpu = waker->cpu };
			at += sizeof(*waker);
		}
	}
	batch->count = (size_t)(span - batch->spans);
}

/* One core reads and unpacks a block while another gives the one before to the reader. */
struct reading {
	const struct span_log *log;
	const struct log_reader *reader;
	size_t next;
	GError *error;
	struct unpacked {
		const struct block *block; /* NULL after the last */
		uint8_t *bytes;
		struct span_batch batch;
		GError *error;
		bool was_given;
	} of_worker[PIPELINE_MAX_WORKERS];
};

static struct range
covered_by(const struct block *block, const struct log_reader *reader)
{
	const kind_set lasting = block->lasting & reader->kinds;
	const ticks reach = lasting == KIND(EVENT_MARK) && reader->marker_reach
				    ? reader->marker_reach
			    : lasting ? TICKS_MAX
				      : 0;
	ticks begin = block->end;

	for (size_t type = 0; type < SPAN_TYPES; type++)
		if (reader->types & TYPE(type))
			begin = MIN(begin, block->begins[type]);
	return (struct range){ begin - MIN(begin, reach),
			       block->end + MIN(reach, TICKS_MAX - block->end) };
}

static bool
choose_block(void *self, unsigned worker)
{
	struct reading *reading = self;
	const struct log_reader *reader = reading->reader;
	const GArray *blocks = reading->log->blocks;

	while (reading->next++ < blocks->len) {
		const struct block *block = &g_array_index(
			blocks, struct block,
			reader->backwards ? blocks->len - reading->next : reading->next - 1);

		if (reader->wants(reader->self, covered_by(block, reader)))
			return (reading->of_worker[worker].block = block);
	}
	return (reading->of_worker[worker].block = NULL);
}

static bool
unpack_block(void *self, unsigned worker)
{
	struct reading *reading = self;
	struct unpacked *job = &reading->of_worker[worker];
	const struct block *block = job->block;

	if (!block)
		return true;
	if (!job->bytes) {
		job->bytes = g_malloc(reading->log->largest);
		job->batch.spans =
			g_new(struct raw_span, reading->log->largest / sizeof(struct entry));
		job->batch.details =
			g_new(struct span_detail, reading->log->largest / sizeof(struct entry));
	}
	if (block->bytes ||
	    scratch_read(reading->log->fd, block->offset, job->bytes, block->size, &job->error))
		unpack(block->bytes ? block->bytes : job->bytes, block, &job->batch);
	return true;
}

static bool
give_block(void *self, unsigned worker)
{
	struct reading *reading = self;
	struct unpacked *job = &reading->of_worker[worker];

	if (job->error && !reading->error)
		reading->error = g_error_copy(job->error);
	g_clear_error(&job->error);
	job->was_given = job->block && !reading->error;
	if (job->was_given)
		reading->reader->on_block(reading->reader->self, &job->batch,
					  job->block->latest_before);
	return !reading->error;
}

static bool
follow_block(void *self, unsigned worker)
{
	const struct reading *reading = self;

	if (reading->of_worker[worker].was_given)
		reading->reader->after_block(reading->reader->self);
	return true;
}

bool
span_log_read(const struct span_log *log, const struct log_reader *reader, GError **err)
{
	static const struct pipeline_stage stages[] = { { true, choose_block },
							{ false, unpack_block },
							{ true, give_block },
							{ true, follow_block } };
	struct reading reading = { log, reader, .next = 0 };

	pipeline_run(stages, G_N_ELEMENTS(stages) - !reader->after_block, &reading);
	for (struct unpacked *job = reading.of_worker;
	     job < reading.of_worker + PIPELINE_MAX_WORKERS; job++) {
		g_free(job->bytes);
		g_free(job->batch.spans);
		g_free(job->batch.details);
		g_clear_error(&job->error);
	}
	if (reading.error)
		g_propagate_error(err, reading.error);
	return !reading.error;
}

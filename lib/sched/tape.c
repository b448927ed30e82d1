#include "lib/sched/tape.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/pipeline.h"

#define REEL_SIZE (256 * 1024)
/* Past this, another pass is the smaller burden. */
#define MAX_TAPE_SIZE (512 * 1024 * 1024)
/* A pipe that is kept in the same folder cannot do without its room. */
#define FREE_SPACE_DIVISOR 8

enum entry_kind {
	ENTRY_BRIEFS,
	ENTRY_SLICE,
	ENTRY_SPAN,
	ENTRY_IN_KERNEL,
	ENTRY_INTERRUPT,
	ENTRY_EVENT,
};

/* Its `size` bytes follow it. */
struct entry {
	uint16_t kind, brief_kind;
	uint32_t size;
};

struct taped_span {
	struct span span;
	struct waker waker;
};

struct taped_event {
	struct event event;
	const struct thread *task, *other;
};

struct reel {
	size_t used;
	uint8_t bytes[REEL_SIZE - sizeof(size_t)];
};

struct tape {
	int fd; /* -1 until a reel is full */
	bool broken;
	kind_set with_payloads;
	size_t full_reels, most_reels;
	/* Briefs need no order, so each lane has a reel that stays in its cache. The last is for
	 * the rest. */
	struct reel reels[PIPELINE_MAX_WORKERS + 1];
};

struct tape *
tape_new(void)
{
	struct tape *tape = g_new0(struct tape, 1);

	tape->fd = -1;
	return tape;
}

static void
erase(void *self)
{
	struct tape *tape = self;

	if (tape->fd >= 0)
		close(tape->fd);
	tape->fd = -1;
	tape->broken = false;
	tape->full_reels = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(tape->reels); i++)
		tape->reels[i].used = 0;
}

void
tape_free(struct tape *tape)
{
	erase(tape);
	g_free(tape);
}

static void
give_up(struct tape *tape)
{
	erase(tape);
	tape->broken = true;
}

static void
open_file(struct tape *tape)
{
	struct rlimit file_size; /* passing it would be fatal */
	struct statvfs space;

	tape->fd = scratch_open(NULL);
	tape->most_reels = 0;
	if (tape->fd < 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0 ||
	    fstatvfs(tape->fd, &space) != 0)
		return;

	const uint64_t share = (uint64_t)space.f_bavail * space.f_frsize / FREE_SPACE_DIVISOR;

	tape->most_reels = MIN(MIN(share, file_size.rlim_cur), MAX_TAPE_SIZE) / sizeof(struct reel);
}

static void
put_away(struct tape *tape, struct reel *reel)
{
	if (tape->fd < 0)
		open_file(tape);
	if (++tape->full_reels > tape->most_reels || !file_write(tape->fd, reel, sizeof(*reel)))
		give_up(tape);
	reel->used = 0;
}

static void
record(struct tape *tape, struct entry entry, const void *bytes)
{
	struct reel *reel =
		&tape->reels[entry.kind == ENTRY_BRIEFS ? pipeline_worker() : PIPELINE_MAX_WORKERS];

	if (tape->broken)
		return;
	if (reel->used + sizeof(entry) + entry.size > sizeof(reel->bytes))
		put_away(tape, reel);
	memcpy(reel->bytes + reel->used, &entry, sizeof(entry));
	memcpy(reel->bytes + reel->used + sizeof(entry), bytes, entry.size);
	reel->used += sizeof(entry) + entry.size;
}

static void
record_briefs(void *tape, enum brief_kind kind, const struct brief *briefs, size_t count)
{
	record(tape,
	       (struct entry){ ENTRY_BRIEFS, (uint16_t)kind, (uint32_t)(count * sizeof(*briefs)) },
	       briefs);
}

static void
record_slice(void *tape, const struct slice *slice)
{
	record(tape, (struct entry){ ENTRY_SLICE, 0, sizeof(*slice) }, slice);
}

static void
record_span(void *tape, const struct span *span)
{
	const struct taped_span taped = { *span, span->waker ? *span->waker : (struct waker){ 0 } };

	record(tape, (struct entry){ ENTRY_SPAN, 0, sizeof(taped) }, &taped);
}

static void
record_in_kernel(void *tape, const struct span *span)
{
	record(tape, (struct entry){ ENTRY_IN_KERNEL, 0, sizeof(*span) }, span);
}

static void
record_interrupt(void *tape, const struct interrupt_span *span)
{
	record(tape, (struct entry){ ENTRY_INTERRUPT, 0, sizeof(*span) }, span);
}

static void
record_event(void *self, const struct event *event, const struct thread *task,
	     const struct thread *other)
{
	struct tape *tape = self;
	struct taped_event taped = { *event, task, other };

	taped.event.payload = NULL;
	if (tape->with_payloads & KIND(event->kind))
		give_up(tape);
	record(tape, (struct entry){ ENTRY_EVENT, 0, sizeof(taped) }, &taped);
}

struct observer
tape_recorder(struct tape *tape, const struct observer *player)
{
	struct observer recorder = *player;

	g_assert(player->briefs && player->slice && player->span && player->in_kernel &&
		 player->interrupt && player->event);
	tape->with_payloads = player->payloads;
	recorder.self = tape;
	recorder.start = erase;
	recorder.briefs = record_briefs;
	recorder.slice = record_slice;
	recorder.span = record_span;
	recorder.in_kernel = record_in_kernel;
	recorder.interrupt = record_interrupt;
	recorder.event = record_event;
	recorder.payloads = 0;
	return recorder;
}

bool
tape_is_whole(const struct tape *tape)
{
	return !tape->broken;
}

static void
play_span(const struct taped_span *taped, const struct observer *player)
{
	struct span span = taped->span;

	span.waker = span.waker ? &taped->waker : NULL;
	span.runqueue_unknown |= span.migrations != NULL; /* the list is not kept */
	span.migrations = NULL;
	player->span(player->self, &span);
}

static void
play_reel(const struct reel *reel, const struct observer *player)
{
	const struct entry *entry;

	for (size_t at = 0; at < reel->used; at += sizeof(*entry) + entry->size) {
		entry = (const struct entry *)(reel->bytes + at);

		const void *what = entry + 1;
		const struct taped_event *taped = what;

		if (entry->kind == ENTRY_BRIEFS)
			player->briefs(player->self, entry->brief_kind, what,
				       entry->size / sizeof(struct brief));
		else if (entry->kind == ENTRY_SLICE)
			player->slice(player->self, what);
		else if (entry->kind == ENTRY_SPAN)
			play_span(what, player);
		else if (entry->kind == ENTRY_IN_KERNEL)
			player->in_kernel(player->self, what);
		else if (entry->kind == ENTRY_INTERRUPT)
			player->interrupt(player->self, what);
		else
			player->event(player->self, &taped->event, taped->task, taped->other);
	}
}

bool
tape_play(const struct tape *tape, const struct observer *player, GError **err)
{
	g_autofree struct reel *reel = g_new(struct reel, 1);

	for (size_t i = 0; i < tape->full_reels; i++) {
		if (!scratch_read(tape->fd, i * sizeof(*reel), reel, sizeof(*reel), err))
			return false;
		play_reel(reel, player);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(tape->reels); i++)
		play_reel(&tape->reels[i], player);
	return true;
}

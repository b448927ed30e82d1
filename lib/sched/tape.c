#include "lib/sched/tape.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"

#define REEL_SIZE (256 * 1024)
/* 512 MiB. Past that, another pass is the smaller burden. */
#define MAX_REELS 2048

enum entry_kind {
	ENTRY_END_OF_REEL,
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

struct tape {
	int fd; /* -1 until a reel is full */
	bool broken;
	size_t full_reels, used;
	uint8_t *reel;
};

struct tape *
tape_new(void)
{
	struct tape *tape = g_new(struct tape, 1);

	*tape = (struct tape){ .fd = -1, .reel = g_malloc0(REEL_SIZE) };
	return tape;
}

static void
erase(void *self)
{
	struct tape *tape = self;

	if (tape->fd >= 0)
		close(tape->fd);
	*tape = (struct tape){ .fd = -1, .reel = tape->reel };
}

void
tape_free(struct tape *tape)
{
	erase(tape);
	g_free(tape->reel);
	g_free(tape);
}

static void
end_reel(const struct tape *tape)
{
	*(struct entry *)(tape->reel + tape->used) = (struct entry){ .kind = ENTRY_END_OF_REEL };
}

static void
change_reel(struct tape *tape)
{
	end_reel(tape);
	tape->used = 0;
	if (tape->broken)
		return;
	if (tape->fd < 0)
		tape->fd = scratch_open(NULL);
	if (tape->fd < 0 || ++tape->full_reels > MAX_REELS ||
	    !file_write(tape->fd, tape->reel, REEL_SIZE)) {
		erase(tape);
		tape->broken = true;
	}
}

static void
record(struct tape *tape, struct entry entry, const void *bytes)
{
	if (tape->used + entry.size + 2 * sizeof(entry) > REEL_SIZE)
		change_reel(tape);
	memcpy(tape->reel + tape->used, &entry, sizeof(entry));
	memcpy(tape->reel + tape->used + sizeof(entry), bytes, entry.size);
	tape->used += sizeof(entry) + entry.size;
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
record_event(void *tape, const struct event *event, const struct thread *task,
	     const struct thread *other)
{
	const struct taped_event taped = { *event, task, other };

	record(tape, (struct entry){ ENTRY_EVENT, 0, sizeof(taped) }, &taped);
}

struct observer
tape_recorder(struct tape *tape, const struct observer *player)
{
	struct observer recorder = *player;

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
	player->span(player->self, &span);
}

static void
play_reel(const uint8_t *at, const struct observer *player)
{
	for (const struct entry *entry; (entry = (const void *)at)->kind != ENTRY_END_OF_REEL;
	     at += sizeof(*entry) + entry->size) {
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
tape_play(struct tape *tape, const struct observer *player, GError **err)
{
	g_autofree uint8_t *reel = g_malloc(REEL_SIZE);

	for (size_t i = 0; i < tape->full_reels; i++) {
		if (!scratch_read(tape->fd, i * REEL_SIZE, reel, REEL_SIZE, err))
			return false;
		play_reel(reel, player);
	}
	end_reel(tape);
	play_reel(tape->reel, player);
	return true;
}

/*
 * The model's spans, as changes of value in time order. The model reports a span when it ends,
 * so the starts are collected in one pass, sorted, and played back a moment at a time.
 */
#pragma once

#include "lib/export/change_sort.h"
#include "lib/export/export.h"

/* Every subject is unknown until its first change. */
enum change_kind {
	CHANGE_CPU,	  /* CPU `subject` has an occupant */
	CHANGE_INTERRUPT, /* line `subject` becomes 1 or 0 */
	CHANGE_THREAD,	  /* the thread of index `subject` enters a phase */
	CHANGE_MODE,	  /* it enters or leaves a system call */
	CHANGE_MIGRATION, /* it comes to another CPU: see migration_from() */
	CHANGE_FORK,	  /* it makes the thread of index `value` */
};

#define CHANGES(kind) (1U << (kind))

enum occupant {
	OCCUPANT_UNKNOWN,
	OCCUPANT_IDLE,
	OCCUPANT_OTHER,	 /* a thread that the filter leaves out */
	OCCUPANT_THREAD, /* plus a thread's index */
};

enum mode {
	MODE_UNKNOWN,
	MODE_USER,
	MODE_KERNEL,
};

/* Returns the CPU that a CHANGE_MIGRATION leaves. */
static inline unsigned
migration_from(const struct change *change)
{
	return change->value >> 16;
}

/* Returns the CPU that it goes to. */
static inline unsigned
migration_to(const struct change *change)
{
	return change->value & UINT16_MAX;
}

/* One interrupt on one CPU. */
struct line {
	struct interrupt interrupt;
	uint32_t which; /* dense, and the same for this interrupt on every CPU */
	uint16_t cpu;
};

typedef struct changes Changes;

/* Runs a pass, and sorts its changes. `kinds` is a set of CHANGES(). */
struct changes *changes_new(struct query *query, unsigned kinds, GError **err);
/* Frees the changes. */
void changes_free(struct changes *changes);

/* Returns the window, in the nanoseconds that moments have. */
struct range changes_window(const struct changes *changes);
/* Counts the lines that occur. */
size_t changes_line_count(const struct changes *changes);
/* Returns the line that is the subject of a CHANGE_INTERRUPT. */
struct line changes_line(const struct changes *changes, uint32_t subject);
/* Returns the set of CHANGES() that a thread has. */
unsigned changes_of_thread(const struct changes *changes, const struct thread *thread);
/* Returns a thread's mode at the window's start. */
enum mode changes_first_mode(const struct changes *changes, const struct thread *thread);

/* Plays the changes, as change_sort_play() does. Their times are as export_ns() gives them. */
bool changes_play(struct changes *changes, moment_func *on_moment, void *self, GError **err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)

/* What fill.c and the files named below share while a panel is filled. */
#pragma once

#include "lib/analysis/aggregate/groups.h"
#include "lib/analysis/cpus/power_states.h"
#include "lib/analysis/timeline/annotations.h"
#include "lib/analysis/timeline/assign_rows.h"

/*
 * Where a thread's span goes. Which thread comes next cannot be predicted, so it is quicker to look
 * that up, and to sum even what nobody wants, than to branch.
 */
struct sink {
	struct lane *lane;
	enum colour_index colour_index;
	bool keeps_pieces;
};

struct row_sinks {
	struct sink of_type[SPAN_TYPES];
};

struct builder {
	const struct query *query;
	struct timeline *timeline;
	struct scale scale;
	const struct role *roles;
	size_t role_count;
	ticks now; /* of the span or event in hand, if the rows are cgroups */
	uint16_t row_of_cpu[MAX_CPUS + 1]; /* plus 1, or 0 if it has none */
	struct row_sinks *sinks;	   /* by role.row */
	struct lane nowhere;		   /* takes what is not drawn */
	ticks least_piece;		   /* a shorter span is surely not a piece */
	struct column_sums *sums;

	GArray *waits, *wait_pieces; /* that are wide enough for a tooltip; may be NULL */
	size_t migrations;
	struct power_states power;
	struct annotations *annotations;
	struct entities *entities; /* may be NULL */
};

/* Returns a grouping whose subjects the roles go by. */
static inline enum grouping
grouping_of_roles(const struct timeline *timeline)
{
	return timeline->rows_by == UNIT_CGROUP ? BY_CGROUP : BY_THREAD;
}

/* Returns the role of a subject. A later pass may meet new threads, which get no row. */
static inline struct role
role_at(const struct builder *builder, uint32_t subject)
{
	return subject < builder->role_count
		       ? builder->roles[subject]
		       : (struct role){ .colour_index = COLOUR_OTHER, .selected = true };
}

/* Returns a thread's role. */
static inline struct role
role_of(const struct builder *builder, const struct thread *thread)
{
	return role_at(builder, own_subject_at(builder->query, grouping_of_roles(builder->timeline),
					       thread, CPU_NONE, builder->now));
}

/* Returns a thread's row, or NULL if it has none or is NULL. */
static inline struct thread_row *
row_of(const struct builder *builder, const struct thread *thread)
{
	const uint16_t row = thread ? role_of(builder, thread).row : 0;

	return row ? &builder->timeline->rows[row - 1] : NULL;
}

/* Adds a stretch of time to a lane's shares, never as a piece. */
static inline void
accumulate(const struct builder *builder, struct lane *lane, enum colour_index colour_index,
	   struct range seen)
{
	const struct scale *scale = &builder->scale;

	lane_accumulate(lane, scale, colour_index, scale_place(scale, seen.begin),
			scale_place(scale, seen.end));
}

/* Returns the colour of an interrupt, or of a slice without data. */
static inline enum colour_index
colour_on_cpu_row(unsigned type)
{
	return type == SPAN_HARDIRQ   ? COLOUR_HARDIRQ
	       : type == SPAN_SOFTIRQ ? COLOUR_SOFTIRQ
				      : COLOUR_UNKNOWN;
}

/* Returns the lane of a CPU's row that has this colour. */
static inline struct lane *
cpu_row_lane(struct cpu_row *row, enum colour_index colour_index)
{
	return colour_index <= COLOUR_UNKNOWN ? &row->slices : &row->interrupts;
}

/* column_sums.c: spans that lie within one column, as nearly all do in a long trace. */

/* Makes empty sums for no column, once the timeline has its rows. */
void column_sums_begin(struct builder *builder);
/* Sums the spans that lie within the column. Returns the first that needs more, or `end`. */
const struct raw_span *column_sums_add(const struct builder *builder, const struct raw_span *span,
				       const struct raw_span *end);
/* Moves on to the column of this time, if that is a later one in the window. */
void column_sums_advance(struct builder *builder, struct range window, ticks time);
/* Adds the last sums to the lanes, and frees them. */
void column_sums_finish(struct builder *builder);

/* spans.c: slices, spans and events, into the lanes. */

/* Makes the table of where each span goes, once the timeline has its rows. */
struct row_sinks *row_sinks_new(struct builder *builder);
/* Returns the observer that fills the timeline. */
struct observer builder_observer(struct builder *builder, const struct timeline_request *request);

/* wait_reasons.c: the reasons in the tooltips of waits. */

/* Notes that the lane's last piece is this wait, or a part of it. */
void wait_reasons_add(struct builder *builder, struct lane *lane, const struct span *span);
/* Gives those pieces their reasons, if the query has a log that tells them. */
bool wait_reasons_finish(const struct builder *builder, GError **err);

/* close_up.c: wake-ups and migrations, which are drawn only where they are few. */

/* Decides whether the timeline is a close-up. */
void close_up_begin(struct builder *builder);
/* Takes a span of a thread that has a row. */
void close_up_take(struct builder *builder, struct thread_row *row, const struct span *span);
/* Takes a migration. `row` is that of the thread that moves, and may be NULL. */
void close_up_take_migration(struct builder *builder, struct thread_row *row,
			     const struct event *event);
/* Drops the wake-ups if they are too many, but for that of the focus, which may be NULL. */
void close_up_finish(const struct builder *builder, const struct wait *focus);

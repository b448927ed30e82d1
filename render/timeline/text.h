/*
 * These functions make a timeline's text. The caller frees each result that is not const. `subject`
 * is the row's thread or entity, or NULL in a row that many share.
 */
#pragma once

#include "lib/analysis/timeline/timeline.h"

/* Returns the tooltip of a piece. */
char *piece_text(const struct timeline *timeline, const struct piece *piece, const char *subject);
/* Returns the tooltip for all that has one colour in a row. */
char *colour_text(const struct timeline *timeline, unsigned colour_index, const char *subject);
/* Returns the tooltip of a mark. */
char *mark_text(const struct timeline *timeline, const struct mark *mark, const char *subject);
/* Returns the tooltip of a wake-up's arrow. */
char *wakeup_text(const struct timeline *timeline, const struct wakeup *wakeup);
/* Joins a name and an id, as in "spin-4 (398)". */
char *subject_text(const char *name, const char *id);

/* Names a row's thread in the same way. For a group it also says what a full bar stands for. */
char *row_text(const struct thread_row *row, uint64_t most_running);

/* Returns the window's length and totals, joined by SEPARATOR. */
char *timeline_facts(const struct timeline *timeline);
/* Says how the wait in focus began and who held its CPU, joined by SEPARATOR. */
char *focus_facts(const struct timeline *timeline);
/* Describes the wait in focus, as in "waited 56.8 ms for CPU 0". */
char *focus_text(const struct timeline *timeline);

/* Returns the heading above the rows, as in "Top 10 of 54 threads". */
char *rows_heading(const struct timeline *timeline);
/* Returns what a colour stands for: "thread", "name", "process" or "cgroup". */
const char *grouping_noun(enum row_unit grouping);
/* Returns the legend's name for a colour. */
const char *colour_name(enum colour_index colour_index);
/* Formats a count with commas. */
char *count_text(uint64_t count);
/* Formats `part` as a percentage of `whole`, or as a dash if that is 0. */
char *percent_text(double part, double whole);

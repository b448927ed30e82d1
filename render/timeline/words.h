/* Everything that a timeline says in sentences. The caller frees each. */
#pragma once

#include "lib/analysis/timeline/timeline.h"

/* Tooltips. `subject` is the row's thread or entity, or NULL in a row that many share. */
char *piece_words(const struct timeline *timeline, const struct piece *piece, const char *subject);
char *colour_words(const struct timeline *timeline, unsigned colour_index, const char *subject);
char *mark_words(const struct timeline *timeline, const struct mark *mark, const char *subject);
char *wakeup_words(const struct timeline *timeline, const struct wakeup *wakeup);
/* "spin-4 (398)" */
char *subject_words(const char *name, const char *id);

/* The same, and for a group what a full bar stands for. */
char *row_words(const struct thread_row *row, uint64_t most_running);

/* These are facts joined by SEPARATOR. */
char *timeline_facts(const struct timeline *timeline);
char *focus_facts(const struct timeline *timeline);
/* "waited 56.8 ms for CPU 0" */
char *focus_words(const struct timeline *timeline);

/* "Top 10 of 54 threads" */
char *rows_heading(const struct timeline *timeline);
/* "thread", "name" or "process": what has a colour. */
const char *grouping_noun(enum row_unit grouping);
/* As a legend has it. */
const char *colour_name(enum colour_index colour_index);
char *count_words(uint64_t count);
char *percent_words(double part, double whole);

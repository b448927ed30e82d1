/* The results of causes_analysis, for callers that need more than its table. */
#pragma once

#include "lib/analysis/analysis.h"

#define KINDS_WITH_STACKS (KIND(EVENT_SWITCH) | KIND(EVENT_SWITCH_OUT) | KIND(EVENT_STACK))

/* These serve another analysis, whose observer has the needs and payloads of this run's. */

/* The name of each state off the CPU, which is the cause when no more is known. */
extern const char *const bare_causes[LIVE_STATES];
/* Whether a span off the CPU counts, as one longer than --max-sleep may not. */
bool causes_include(const struct analysis_run *run, const struct span *span);
/* Returns the cause of such a span. */
name_id causes_name(struct analysis_run *run, const struct span *span);
/* Returns the cause of a sleep, given that from causes_name() and the interrupt that ended it. */
name_id causes_after_interrupt(const struct analysis_run *run, name_id cause,
			       enum thread_state state, struct interrupt interrupt);
/* Returns the innermost function of the program itself, not of libc or a runtime; or else NULL. */
const char *causes_function(struct analysis_run *causes, stack_id stack);
/* Notes the modules whose frames were to be named, and could not be. */
void note_user_frames(struct table *table, const struct query *query);
/* Notes what the trace lacks to tell causes. */
void causes_add_notes(struct analysis_run *run, struct table *table);

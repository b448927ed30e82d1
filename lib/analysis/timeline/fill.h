/* The pass that fills a timeline's rows, once they have been cast. */
#pragma once

#include "lib/analysis/timeline/cast.h"

bool fill_panel(struct panel *panel, const struct timeline_request *request, GError **err);

/* Each of these is interned. */
const char *thread_id_text(const struct query *query, const struct thread *thread);
/* NULL if it is unknown. */
const char *waker_name(const struct query *query, const struct waker *waker);
/* Runs the query's first pass, if it has had none, and tapes it to spare fill_panel() another. */
bool survey_panel(struct panel *panel, const struct timeline_request *request, GError **err);

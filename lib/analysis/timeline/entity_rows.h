/* The rows of a statemap's entities. */
#pragma once

#include "lib/analysis/statemap/entities.h"
#include "lib/analysis/timeline/build.h"

struct entity_rows {
	struct query *query;
	struct timeline *timeline;
	struct entities *source; /* fills the rows as it takes events */
	uint16_t *row_of_entity; /* plus one, or 0; NULL until the rows are chosen */
	uint8_t *place_of_state; /* among timeline.states */
};

/* Begins the entity rows of a timeline. */
struct entity_rows *entity_rows_new(struct query *query, struct timeline *timeline);
/* Frees them, but not the timeline's rows. It accepts NULL. */
void entity_rows_free(struct entity_rows *rows);

/* Runs a pass or reads the last again, and gives the timeline its states and empty rows. */
bool entity_rows_choose(struct entity_rows *rows, const struct timeline_request *request,
			GError **err);

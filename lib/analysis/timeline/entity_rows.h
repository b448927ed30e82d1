/* The rows of a statemap's entities. */
#pragma once

#include "lib/analysis/statemap/entities.h"
#include "lib/analysis/timeline/build.h"

struct entity_rows;

/* Begins the entity rows of a timeline. */
struct entity_rows *entity_rows_new(struct query *query, struct timeline *timeline);
/* Frees them, but not the timeline's rows. It accepts NULL. */
void entity_rows_free(struct entity_rows *rows);

/* Reads the last pass again, and gives the timeline its states and empty rows. */
bool entity_rows_choose(struct entity_rows *rows, const struct timeline_request *request,
			GError **err);
/* Returns the entities that fill the rows as they take events, once the timeline has its scale. */
struct entities *entity_rows_source(const struct entity_rows *rows);

/* What makes a flight recorder write, and the pass that judges one segment against that. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/query/query.h"

enum trigger_kind {
	TRIGGER_WAIT,
	TRIGGER_OFF,
	TRIGGER_BLOCKED,
	TRIGGER_SPAN,
	TRIGGER_KINDS
};

/* As --trigger spells each. */
extern const char *const trigger_names[TRIGGER_KINDS];

struct triggers {
	ticks over[TRIGGER_KINDS]; /* what must be exceeded; 0 for no such trigger */
	struct filter threads;	   /* it has only --thread */
};

/* What fired a trigger. */
struct firing {
	enum trigger_kind kind;
	struct range range; /* empty if none has */
	bool is_open;	    /* it had not ended */
	task_id thread;
	name_id thread_name;
	name_id span_name; /* of TRIGGER_SPAN */
};

/* Set the first two members, and zero the rest. */
struct trigger_judge {
	const struct triggers *triggers;
	ticks least_open;    /* what has not ended fires only once it has lasted this long too */
	ticks ignored_until; /* what had passed its limit by this time does not fire */
	struct idmap
		off_cpu; /* a struct range by thread id: its sleep before a wait that is open */
};

/* Adds a value of --trigger, such as "wait>20ms". */
bool triggers_add(struct triggers *triggers, const char *text, GError **err);
/* Whether there is any trigger. */
bool triggers_any(const struct triggers *triggers);
/* Fails if a trigger could never fire in a recording of switches alone. */
bool triggers_do_without_tracepoints(const struct triggers *triggers, GError **err);
/* Runs the pass of the next segment, and sets `first` to what fired first in it. */
bool trigger_judge_run(struct trigger_judge *judge, struct query *segment, struct firing *first,
		       GError **err);
/* Frees what the judge holds. */
void trigger_judge_clear(struct trigger_judge *judge);

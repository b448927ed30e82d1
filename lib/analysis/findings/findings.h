/* The diagnosis of a trace: the faults that it proves, with the most harmful first. */
#pragma once

#include "lib/analysis/path/question.h"

enum finding_kind {
	FINDING_THROTTLED,
	FINDING_INVERSION,
	FINDING_INTERRUPT,
	FINDING_HIGHER_PRIORITY,
	FINDING_CONFINED,
	FINDING_OVERLOADED,
	FINDING_CONVOY,
	FINDING_SERIAL,
	FINDING_SLOW_SPAN,
	FINDING_BLOCKED,
	FINDING_KINDS
};

/* As `kind` and --fail-on spell each, and then NULL. */
extern const char *const finding_kinds[FINDING_KINDS + 1];

struct finding {
	enum finding_kind kind;
	GPtrArray *victims, *culprits; /* threads, of which the first matter most */
	ticks time;		       /* that it cost */
	bool is_real_time;	       /* the throttled threads are real-time */
	bool lacks_deadline;	       /* the delayed threads are neither real-time nor periodic */
	bool may_be_idle;  /* of a convoy: its victims may only have been waiting for work */
	bool is_lock_wait; /* the victims were blocked on a futex, and not in the kernel */
	GString *text;
	char *command;			     /* that draws it, after the program and the trace */
	bool keeps_filters;		     /* the command is for the user's own selection */
	struct path_subject subject;	     /* its worst case */
	const struct found_section *section; /* if that is a span; else NULL */
};

struct cause_time {
	name_id cause;
	ticks time;
};

/* These are about programs' threads, and not the kernel's or the recorder's. */
struct diagnosis {
	GPtrArray *findings;
	GArray *held_up;   /* the struct cause_time of waits and of blocked sleeps, largest first */
	char *unexplained; /* a delay that is too long for a healthy trace, in words; may be NULL */
	bool has_programs;
	/* For each kind that the trace could not show, why not; else NULL. */
	const char *obstacles[FINDING_KINDS];
	struct analysis_run *causes; /* for path_find() */
};

/*
 * Adds what a diagnosis needs to `runs`, and returns the run to give to diagnose(). It shares any
 * run of spans or of locks that is there already.
 */
struct analysis_run *diagnosis_begin(GPtrArray *runs, const struct query *query,
				     struct analysis_options options, GError **err);
/* Makes the diagnosis after the pass. It belongs to the run. */
const struct diagnosis *diagnose(struct analysis_run *run, GError **err);
/* Sets the subject to the worst wait, of a program's thread if any waited; else its thread is NULL.
 */
bool diagnosis_worst_wait(struct analysis_run *run, struct path_subject *subject, GError **err);

/* Whoever wants the model's output is an observer. Each gets its own selection of it, clipped. */
#pragma once

#include "lib/query/selection.h"
#include "lib/query/span_log.h"

struct query;

struct span {
	struct range whole, seen; /* the true extent, and the part inside the window */
	/* Of a slice: the one that was believed to be on the CPU, if any. NULL for an interrupt. */
	const struct thread *thread;
	const struct span_detail *detail;
	const struct raw_span *raw;
	uint8_t type; /* enum span_type; a SPAN_RUN comes as SPAN_BUSY and STATE_RUNNING */
	uint16_t cpu;
	uint16_t flags;		 /* enum span_flags */
	uint32_t earlier_queues; /* of a wait: how many SPAN_QUEUED lie before `raw` */
	bool counted;		 /* it ends inside the selection, and not in the next */
	bool ends_here;	   /* that, or it is open where the trace ends; most counts want this */
	bool in_selection; /* it ends there, or has some part there */
	bool thread_selected;
};

/* An event, after the model has taken it. */
struct observed_event {
	const struct event *event;
	/*
	 * The thread that it happened in, and the one that it is about. Either may be NULL, or
	 * idle.
	 */
	const struct thread *task, *other;
	bool selected; /* by the whole filter */
};

/* What an observer wants that the selection would leave out. */
enum observer_scope {
	ANY_PLACE = 1 << 0,  /* spans outside the window and the CPUs */
	ANY_THREAD = 1 << 1, /* other threads' spans; slices and interrupts are never filtered so */
	ANY_EVENT = 1 << 2,
	ANY_QUEUE = 1 << 3, /* waits that were queued on a selected CPU, and ended on another */
	/* It looks at no thread, so on_event() may get NULL for them, and run beside the model. */
	NO_THREADS = 1 << 4,
};

/*
 * Stages for work that needs no model, and so can run beside it: see lib/base/pipeline.h. They
 * follow each batch of a pass, but not the spans that end with the trace, nor a replay.
 */
struct observer_stages {
	void *self;
	void (*end_batch)(void *self, unsigned worker); /* in the model's stage */
	void (*format)(void *self, unsigned worker);	/* several at once */
	void (*deliver)(void *self, unsigned worker);	/* in order */
};

/* Every function is optional. */
struct observer {
	void *self;
	type_set types;	    /* of the spans that on_span() gets */
	kind_set kinds;	    /* of the events that on_event() gets */
	kind_set payloads;  /* the kinds whose payloads are looked into */
	kind_set starts_at; /* unless it is 0, spans before the first such event may be left out */
	ticks marker_reach; /* for a replay, as in struct log_reader */
	unsigned scope;	    /* enum observer_scope */
	unsigned needs;	    /* enum model_needs */
	struct log_needs log; /* what it will read once the pass is over */
	/*
	 * An observer that goes by cgroup sets this. It then gets a span in parts, one for each
	 * cgroup that the thread was in, unless it has ANY_PLACE. Before each call, this is set to
	 * a time in the part, or to the event's. If no thread moved, it is left alone.
	 */
	ticks *cgroup_time;

	/* Forgets what was observed. It is called before a pass, and again if that starts over. */
	void (*start)(void *self);
	void (*on_span)(void *self, const struct span *);
	void (*on_event)(void *self, const struct observed_event *);
	/* Gets every selected event that counts as one, but only its type, time and CPU. */
	void (*on_counted)(void *self, const struct event *events, size_t count);
	/* Gets the raw output first, and passes on what it likes through observe_one(). */
	void (*on_batch)(void *self, const struct observer *, const struct span_batch *);
	/* After a pass: whether it has learnt that it needs another. */
	bool (*needs_another_pass)(void *self);
	const struct observer_stages *stages; /* may be NULL; only one of a pass's may have them */
};

/* Gives the observer what it wants of a batch. */
void observe_batch(const struct observer *observer, const struct query *query,
		   const struct span_batch *batch);
/* Gives it one element of a batch, if it wants that. */
void observe_one(const struct observer *observer, const struct query *query,
		 const struct span_batch *batch, size_t index);

/* Returns who woke a waiting thread; NULL after preemption. It needs NEEDS_WAKERS. */
static inline const struct waker *
span_waker(const struct span *span)
{
	return span->flags & SPAN_WOKEN ? &span->detail->of.waker : NULL;
}

/* Returns until when a wait was throttled, or else its start. It needs NEEDS_THROTTLING. */
static inline ticks
throttled_until(const struct raw_span *wait, const struct span_detail *detail)
{
	return wait->flags & SPAN_THROTTLED ? detail->throttled_until : wait->whole.begin;
}

/* A part of a wait that was spent on one CPU's run queue. */
struct queued {
	struct range range;
	uint16_t cpu;
};

/* Returns one of a wait's parts, from 0 to `earlier_queues`, in time order. It may be empty. */
static inline struct queued
span_queued(const struct span *wait, size_t index)
{
	const struct raw_span *part = wait->raw - wait->earlier_queues + index;

	if (index < wait->earlier_queues)
		return (struct queued){ part->whole, part->cpu };
	return (struct queued){ { index ? part[-1].whole.end : wait->whole.begin, wait->whole.end },
				wait->cpu };
}

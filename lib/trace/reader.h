/* Each format implements this interface. A reader knows bytes, and nothing of scheduling. */
#pragma once

#include <stdatomic.h>

#include "lib/input/input.h"
#include "lib/trace/batch.h"

/* The entities of a statemap can be in such a state. */
struct entity_state {
	const char *name;
	uint32_t rgb;
	bool has_colour;
};

struct entity {
	const char *name;
	const char *description; /* may be NULL */
};

/* A tag subdivides the time in a state. Untagged time has a tag whose strings are NULL. */
struct entity_tag {
	const char *name;  /* as records spell it: "49a7f42" */
	const char *label; /* short, for people: "postgres" */
	const char *text;  /* its definition, if any: "pid=565 tid=1 execname=postgres" */
	uint32_t state;
};

/* This holds what a trace says of itself. The reader fills it in, and keeps the strings valid. */
struct trace_info {
	/* The caller sets this before open(), to every kind whose payload any scan will want. */
	kind_set payloads;
	/* The caller sets this too. The reader gives it the mappings and symbols that it finds. */
	struct symbolizer *symbolizer;

	/* open() sets these, and they do not change after it. */
	uint64_t hz;		/* NS_PER_SECOND, another frequency, or 0 if unknown */
	uint32_t cpus;		/* as declared; 0 if it is not */
	const char *variant;	/* such as "v7, zstd"; each of these may be NULL */
	const char *host;	/* as uname(1) gives them */
	const char *kernel;	/* "6.1.0-47-amd64" */
	const char *machine;	/* "x86_64" */
	bool ids_are_addresses; /* so thread ids are printed and stored in hex */
	bool names_are_formats; /* so they may hold anything, a glob's characters too */
	bool never_overwritten; /* it says that every CPU's buffer holds all from the start */
	/* These say how the traced system differs from Linux. */
	bool idle_by_name;	     /* idle threads are known only by name */
	bool events_lack_task;	     /* only switches say who runs */
	bool pids_from_syscalls;     /* only system calls give a thread's process */
	bool lacks_stacks;	     /* the tracer cannot record stacks */
	bool foreign_syscalls;	     /* the numbers are not Linux's, and there are no futexes */
	bool never_throttles;	     /* it has no quotas */
	bool hz_is_estimate;	     /* so --hz may overrule it */
	const char *switches_advice; /* how to record context switches; NULL for Linux's advice */
	/* A statemap sets these. The numbers in an EVENT_ENTITY_STATE are indexes into them. */
	const struct entity_state *states;
	const struct entity *entities;
	const struct entity_tag *tags;
	size_t state_count, entity_count, tag_count;
	const char *title, *entity_kind;

	/* Read these only between scans. */
	ticks kernel_end;   /* if not 0, the kernel's events end here, and only programs' go on */
	const char *notice; /* one line on something passed over that is not damage */

	atomic_uint type_count;
};

/* Sets what follows from a tracer that knows threads only by address, as Linux's never do. */
static inline void
trace_info_set_address_ids(struct trace_info *info, bool are_addresses)
{
	info->ids_are_addresses = info->idle_by_name = info->events_lack_task = are_addresses;
	info->pids_from_syscalls = info->lacks_stacks = info->foreign_syscalls = are_addresses;
	info->hz_is_estimate = info->never_throttles = are_addresses;
}

/* Adds a trait, such as "zstd", to the variant if it holds. The text must last. */
static inline void
trace_info_add_trait(struct trace_info *info, bool holds, const char *trait)
{
	if (holds)
		info->variant =
			info->variant ? text_intern_printf("%s, %s", info->variant, trait) : trait;
}

/* Makes a type with the next index, on any thread. The strings must last as long as the type. */
static inline struct event_type
event_type_new(struct trace_info *info, const char *system, const char *name,
	       const struct event_ops *ops)
{
	return (struct event_type){ system, name, ops, info->type_count++ };
}

struct reader_ops {
	const char *name; /* as `summary` gives it */
	/* Tells whether the input has this format, going by input_head() or input_session(). */
	bool (*probe)(const struct input *);
	void *(*open)(struct input *, struct trace_info *, GError **);
	/* Starts each scan, the first too. Every scan must give the same events. */
	void (*rewind)(void *reader);
	/*
	 * Adds events to an empty batch, perhaps none, and returns false if no more follow. They
	 * should be in time order. If they are not, the trace is sorted, which takes longer.
	 */
	bool (*next)(void *reader, struct batch *);
	/*
	 * These two are optional. parse() does the work on a batch that needs nothing from earlier
	 * ones, and several run at once, beside next(). settle() then sees the batches in order.
	 */
	void (*parse)(void *reader, struct batch *);
	void (*settle)(void *reader, struct batch *);
	/*
	 * This may replace those two. It runs as parse() does, but completes only the `wanted`
	 * events.
	 */
	void (*fill_in)(void *reader, struct batch *);
	void (*close)(void *reader);

	/* next() reads the input once, front to back, so a pipe need not be kept for it. */
	bool sequential;
	/* Nothing in the format promises time order, so that is checked before a line is shown. */
	bool unordered;
};

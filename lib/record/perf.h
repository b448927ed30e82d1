/* Wraps perf_event_open(2), and the ring buffers that the kernel writes its records to. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "lib/base/cursor.h"
#include "lib/base/ticks.h"

#define ANY_CPU (-1)
#define ALL_THREADS (-1)

/* Returns the time on the clock that stamps every record. */
ticks perf_now(void);

/* Makes an event's records carry a thread and a time, as struct ring_record needs. */
void perf_attr_set_sample_id(struct perf_event_attr *attr);
/* Returns an event that counts nothing, and needs no privilege. */
struct perf_event_attr perf_attr_dummy(void);
/* Returns one that samples a thread's stack as it leaves a CPU, for use without tracepoints. */
struct perf_event_attr perf_attr_switch_stacks(struct perf_event_attr how);

/* Opens an event. Returns a descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
/* Does the same, and adds the event to the group that the descriptor `leader` leads. */
int perf_open_in_group(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader);
/* Returns 0 if the event can be opened on this thread, or else the errno. */
int perf_try(const struct perf_event_attr *attr);
/* Fails with errno's cause, and its remedy if there is one. */
bool perf_fail(GError **err, const char *action);
/* Fails if the kernel lets this user record nothing at all. */
bool perf_check(GError **err);

struct ring_record {
	uint32_t type;
	uint16_t misc;
	int32_t pid, tid; /* of the thread that was running; -1 once it has been reaped */
	ticks time;
	struct cursor body;
};

/* The thread that a FORK or EXIT record is about. */
struct perf_task {
	pid_t pid, tid;
};

/* Returns the thread of a PERF_RECORD_FORK or PERF_RECORD_EXIT. */
struct perf_task perf_task_of(const struct ring_record *record);
/* Returns the count in a PERF_RECORD_LOST. */
uint64_t perf_lost_count(const struct ring_record *record);

struct ring {
	struct perf_event_mmap_page *page; /* NULL if it is not mapped */
	const uint8_t *data;
	size_t size;
	uint64_t head, tail;
	uint64_t full_at;	   /* the head when the ring was last seen full, or 0 */
	struct ring_record next;   /* valid after ring_peek() */
	size_t next_size, largest; /* of that record, and of any so far */
	uint8_t *joined;	   /* a record that wraps around the end */
};

/* Maps an event's ring of `size` bytes, a power of two and at least a page. Failure sets errno. */
bool ring_map(struct ring *ring, int fd, size_t size);
/* Unmaps a ring, if it is mapped. */
void ring_clear(struct ring *ring);

/* Releases the space of the records that were popped, and looks for new ones. */
void ring_refresh(struct ring *ring);
/* Parses the next record into `next`, if there is one. Times never go back within a ring. */
bool ring_peek(struct ring *ring);

/* Moves past the record that ring_peek() found. */
static inline void
ring_pop(struct ring *ring)
{
	ring->tail += ring->next_size;
}

/*
 * Tells whether the ring was full at its last record. The kernel reports a loss only with the next
 * record that fits, which may never come.
 */
static inline bool
ring_ends_full(const struct ring *ring)
{
	return ring->full_at && ring->full_at == ring->head;
}

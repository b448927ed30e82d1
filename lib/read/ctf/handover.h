/*
 * What a child leaves in a scratch file for its parent: runs of records, each in time order, and
 * then a catalogue of what they refer to, and then the catalogue's size in eight bytes.
 */
#pragma once

#include "lib/trace/event.h"

/* A struct event in fewer bytes. Its payload follows it, if that is wanted. */
struct __attribute__((packed)) record {
	ticks time;
	uint64_t other;
	uint32_t task; /* UINT32_MAX for TASK_NONE */
	int32_t pid;   /* in an EVENT_STATEDUMP, the CPU that the thread is queued on */
	int32_t number;
	name_id task_name, other_name; /* the child's own */
	uint16_t type;		       /* 0 in a note; else counts from 1 in the catalogue */
	uint16_t cpu;
	uint16_t payload_size;
	uint8_t kind, flags;
};

#define MAX_PAYLOAD UINT16_MAX

/* Zephyr's traces have no environment, so the child gives them this tracer_name, and "smp". */
#define ZEPHYR_TRACER "zephyr"

struct run_header {
	uint64_t begin, end; /* in the scratch file */
	ticks opened;	     /* when its stream's first packet began; 0 in a later run of it */
	ticks first, last;   /* of its events, if it has any */
	uint32_t piece;	     /* which of the job's pieces its stream starts in */
	uint32_t cpu;
	uint64_t ends_in_damage; /* its stream could be read no further */
};

/*
 * The catalogue is a GVariant: the clock's frequency; the events lost from user space; the
 * environment, as keys and values by turns; the text of each name from 1 on; each type, as its
 * name and then its fields'; and the run headers.
 */
#define CATALOGUE_FORMAT "(tt^aay^aay@aaay@ay)"
#define CATALOGUE_BORROWED "(tt^a&ay^a&ay@aaay@ay)"
#define CATALOGUE_TYPE "(ttaayaayaaayay)"

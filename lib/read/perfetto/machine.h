/* Collects what the other packets say of the machine: its kernel, its threads and its losses. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/read/perfetto/wire.h"
#include "lib/trace/batch.h"

/* This starts zeroed. */
struct machine_info {
	const char *kernel, *architecture;
	uint32_t cpus;
	bool is_export;		    /* see stand_in.h */
	bool has_idle_threads;	    /* a process tree names some */
	struct idmap threads;	    /* by tid */
	struct idmap command_lines; /* a name_id by pid */
	struct idmap overruns;	    /* by CPU */
	/* What the statistics say of Perfetto's own buffers. */
	bool has_buffer_stats, has_overwritten, has_discarded;
};

/* Frees all that has been collected. */
void machine_clear(struct machine_info *machine);

/* Parses system info, a process tree or statistics, according to the packet's key. */
void machine_parse(struct machine_info *machine, uint64_t key, struct cursor message);

/* Records what is known of a thread. A tid may be reused, so the first description is kept. */
void machine_describe_thread(struct machine_info *machine, uint64_t tid, uint64_t pid,
			     struct cursor name, bool is_idle);
/* Gives a process the command line whose words have this key in a message. The last one holds. */
void machine_describe_process(struct machine_info *machine, uint64_t pid, struct cursor message,
			      uint64_t argument_key);

/* Adds a timeless hint for each thread, and each command line. */
void machine_add_names(const struct machine_info *machine, struct batch *batch);
/* Returns how many events the kernel says that it lost on this CPU while it was traced. */
uint64_t machine_lost(const struct machine_info *machine, uint16_t cpu);

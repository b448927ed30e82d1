/* What a Linux system call is called, on the machine that a trace comes from. */
#pragma once

#include "lib/base/idmap.h"
#include "lib/query/query.h"

struct syscall_names {
	uint32_t architecture; /* libseccomp's token, or 0 if it is unknown */
	struct idmap by_number;
};

/* Chooses the architecture. `machine`, as uname(1) spells it, overrules the trace's unless NULL. */
bool syscall_names_init(struct syscall_names *names, const struct query *query, const char *machine,
			GError **err);
/* Frees the cached names. */
void syscall_names_clear(struct syscall_names *names);

/* Looks up a call's name, and caches it. */
name_id syscall_name_of_number(struct syscall_names *names, int32_t number);

/* Returns a call's name, which is never 0: an unknown call is named like "syscall 202". */
static inline name_id
syscall_name(struct syscall_names *names, const struct syscall *call)
{
	const name_id known =
		call->name ? call->name
			   : GPOINTER_TO_UINT(idmap_get(&names->by_number, (uint32_t)call->number));

	return known ? known : syscall_name_of_number(names, call->number);
}

/* Returns the call that a kernel function such as __x64_sys_read serves, or NULL. */
const char *syscall_of_function(const char *function);

/* How a note begins if there is no `architecture`. */
extern const char why_syscalls_lack_names[];

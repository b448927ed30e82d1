#include "lib/analysis/threads/syscall_names.h"

#include <stdlib.h>

#include "lib/base/error.h"
#include "lib/base/text.h"

#ifdef HAVE_libseccomp

#include <seccomp.h>

#define MACHINE_ADVICE "write it as uname -m does, as in x86_64 or aarch64"

const char why_syscalls_lack_names[] =
	"The trace does not say which machine it is from; without --machine x86_64 or the like";

static char *
resolve_number(uint32_t architecture, int32_t number)
{
	return seccomp_syscall_resolve_num_arch(architecture, number);
}

static uint32_t
architecture_of(const char *machine)
{
	/* Where libseccomp's name is not uname's. */
	static const char *const spellings[][2] = {
		{ "i?86", "x86" },
		{ "amd64", "x86_64" },
		{ "arm64", "aarch64" },
		{ "armv*", "arm" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (text_matches(spellings[i][0], machine))
			return seccomp_arch_resolve_name(spellings[i][1]);
	return seccomp_arch_resolve_name(machine);
}

#else

#define MACHINE_ADVICE "this build was made without libseccomp, which names system calls"
#define resolve_number(architecture, number) NULL
#define architecture_of(machine) 0

const char why_syscalls_lack_names[] = "As this build was made without libseccomp";

#endif

bool
syscall_names_init(struct syscall_names *names, const struct query *query, const char *machine,
		   GError **err)
{
	const char *recorded = query->info->machine;

	if (machine || recorded)
		names->architecture = architecture_of(machine ? machine : recorded);
	return !machine || names->architecture ||
	       misuse(err, "--machine %s: " MACHINE_ADVICE, machine);
}

void
syscall_names_clear(struct syscall_names *names)
{
	idmap_clear(&names->by_number, NULL);
}

/* libseccomp may be older than these. Linux gives a new call one number on all its machines. */
static const char *
futex_call(int32_t number)
{
	static const struct {
		int32_t number;
		const char *name;
	} calls[] = {
		{ 422, "futex_time64" }, { 449, "futex_waitv" },   { 454, "futex_wake" },
		{ 455, "futex_wait" },	 { 456, "futex_requeue" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i].number == number)
			return calls[i].name;
	return NULL;
}

name_id
syscall_name_of_number(struct syscall_names *names, int32_t number)
{
	char *known = names->architecture && number >= 0
			      ? resolve_number(names->architecture, number)
			      : NULL;
	g_autofree char *numbered = g_strdup_printf("syscall %d", number);
	const char *text = known ? known : futex_call(number);
	const name_id name = name_for(text ? text : numbered);

	free(known);
	idmap_set(&names->by_number, (uint32_t)number, GUINT_TO_POINTER(name));
	return name;
}

const char *
syscall_of_function(const char *function)
{
	static const char *const prefixes[] = {
		"__x64_sys_", "__ia32_sys_", "__arm64_sys_", "__riscv_sys_", "__s390x_sys_",
		"__do_sys_",  "__se_sys_",   "SyS_",	     "sys_",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(function, prefixes[i]))
			return function + strlen(prefixes[i]);
	return NULL;
}

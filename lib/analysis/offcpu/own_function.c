#include "lib/analysis/offcpu/own_function.h"

#include "lib/base/text.h"
#include "lib/symbols/symbolizer.h"

/* clang-format off */
static const char *const runtime_modules[] = {
	"libc.so*", "libc-[0-9]*", "libc.musl*", "ld-*.so*", "libpthread*", "librt[.-]*", "libdl[.-]*",
	"libm[.-]*", "libstdc++*", "libc++*", "libgcc_s*", "libgomp*", "libomp*", "libaio*",
	"liburing*", "lib?san.so*", "libstd-*", "libjvm.so", "libjava.so", "libnio.so", "libnet.so",
	"libart.so", "libpython*", "?vdso?", "?vsyscall?", NULL,
};

/* These are compiled into a program: templates, Rust's and Go's libraries, and a static libc. */
static const char *const runtime_functions[] = {
	"std::*", "<std::*", "core::*", "<core::*", "alloc::*", "<alloc::*", "parking_lot*::*",
	"tokio::*", "<tokio::*", "mio::*", "runtime.*", "runtime/*", "syscall.*", "internal/*",
	"sync.*", "os.*", "net.*", "time.Sleep", "java.*", "jdk.*", "Ljava/*", "Ljdk/*", "__*", "_IO_*",
	"_dl_*", "_start", "start_thread", "clone", "clone3", "syscall", "pthread_*", "sem_*wait*",
	"do_futex_wait", "futex_wait", "read", "write", "pread*", "pwrite*", "recv", "recvfrom",
	"recvmsg", "send", "sendto", "sendmsg", "accept", "accept4", "connect", "poll", "ppoll",
	"select", "pselect", "epoll_*wait*", "fsync", "fdatasync", "sleep", "usleep", "nanosleep",
	"clock_nanosleep", "wait4", "waitpid", "sched_yield", NULL,
};
/* clang-format on */

/* A parenthesis that follows one of these is part of the name, as in Go's main.(*Store).Commit. */
static bool
starts_parameters(const char *symbol, const char *at)
{
	return *at == '(' && at > symbol && !strchr(".: ", at[-1]);
}

char *
bare_function_name(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.", ".constprop.", ".part.",
						".cold",  ".lto_priv.",	 ".llvm." };
	const char *start = symbol, *at = symbol;
	size_t length = strlen(symbol);

	for (int depth = 0; *at; at++) {
		if (!depth && starts_parameters(symbol, at))
			return g_strndup(start, (size_t)(at - start));
		if (!depth && *at == ' ' && !g_str_has_prefix(start, "operator "))
			start = at + 1;
		depth += strchr("<(", *at) ? 1 : depth && strchr(">)", *at) ? -1 : 0;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
		if ((at = strstr(symbol, suffixes[i])))
			length = MIN(length, (size_t)(at - symbol));
	return g_strndup(symbol, length);
}

const char *
own_function(const struct query *query, stack_id stack)
{
	struct frame frames[MAX_FRAMES];
	const size_t count = stacks_frames(sched_stacks(query->sched), stack, frames);

	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		if (frame->module == MODULE_KERNEL ||
		    (frame->module != MODULE_UNKNOWN &&
		     text_matches_any(runtime_modules, module_name(frame->module))))
			continue;

		const name_id symbol = symbolizer_function(query->info->symbolizer, frame);
		g_autofree char *name = symbol ? bare_function_name(name_text(symbol)) : NULL;

		if (!name || !text_matches_any(runtime_functions, name))
			return text_intern(name);
	}
	return NULL;
}

#include "lib/read/foreign.h"

#include <string.h>

#define NEAR_START_SIZE 4096

#define AT_START(bytes) false, bytes, sizeof(bytes) - 1
#define NEAR_START(bytes) true, bytes, sizeof(bytes) - 1
#define PERF_REPORT(command)                                                                       \
	"the output of `perf " command "`; give -f the perf.data that it was made from"

struct foreign {
	bool floats;
	const char *bytes;
	size_t size;
	const char *explanation;
};

static const struct foreign formats[] = {
#ifndef HAVE_yajl
	{ NEAR_START("\"states\""), "a statemap, but this build was made without yajl; install "
				    "that library and build again" },
#endif
	{ AT_START("\x57\x1d\xd1\x75"), "the metadata of a CTF trace; give -f its directory" },
	{ AT_START("\x75\xd1\x1d\x57"), "the metadata of a CTF trace; give -f its directory" },
	{ AT_START("/* CTF 1."), "the metadata of a CTF trace; give -f its directory" },
	{ AT_START("\xc1\x1f\xfc\xc1"), "one stream of a CTF trace; give -f its directory" },
	{ AT_START("\xc1\xfc\x1f\xc1"), "one stream of a CTF trace; give -f its directory" },
	{ NEAR_START("{ cpu_id = "),
	  "babeltrace's text; give -f the CTF directory that it was printed from" },
	{ NEAR_START("sch delay"), PERF_REPORT("sched timehist") },
	{ NEAR_START("sched-in     run-time"), PERF_REPORT("sched timehist") },
	{ NEAR_START("Runtime ms  |"), PERF_REPORT("sched latency") },
	{ NEAR_START(" secs A0 => "), PERF_REPORT("sched map") },
	{ NEAR_START("# Overhead "), PERF_REPORT("report") },
	{ NEAR_START("Performance counter stats for"),
	  "the output of `perf stat`, which has no events; record with `perf sched record`" },
	{ NEAR_START(" offcpu-time: "), "only the totals of `perf record --off-cpu`, which have no "
					"times; record with `perf sched record`" },
	{ AT_START("# tracer: "),
	  "tracefs's text, but few of its lines are events; read it again with the options raw, "
	  "hex, bin and verbose off, and context-info on" },
	{ NEAR_START("\"ph\":"),
	  "Chrome's Trace Event JSON, which has no scheduler events of its own" },
	{ NEAR_START("trusted_packet_sequence_id:"),
	  "a Perfetto trace as text; convert it with `traceconv binary`" },
	{ NEAR_START("$timescale"), "a VCD waveform; give -f the trace that it was made from" },
	{ NEAR_START("<svg"), "an SVG picture; give -f the trace that it was drawn from" },
	{ AT_START("\x10\x00\x04\x46\x78\x54\x16\x00"),
	  "a Fuchsia trace (FXT), which Perfetto's UI opens" },
	{ AT_START("Ftrace!"), "a uftrace recording, which traces functions; record the scheduler "
			       "with `perf sched record`" },
	{ AT_START("SIMPLEPERF"),
	  "a simpleperf report; give -f the perf.data that it was made from" },
	{ AT_START("go 1."), "a Go execution trace, of goroutines; `go tool trace` opens it" },
	{ AT_START("FLR\0"), "a Java Flight Recorder file; `jfr print` reads it" },
	{ AT_START("\x7f"
		   "ELF"),
	  "a program, not a trace; to trace it, run `evtranalyze record -- PROGRAM`" },
	{ AT_START("\x04\x22\x4d\x18"),
	  "compressed with lz4; unpack it with `lz4 -dc FILE | evtranalyze -f - ...`" },
	{ AT_START("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive; unpack it with `7z x`" },
	{ AT_START("Rar!\x1a\x07"), "a RAR archive; unpack it with `unrar x`" },
	{ AT_START("version https://git-lfs"),
	  "a Git LFS pointer, not the file itself; run `git lfs pull`" },
};

static bool
matches(const struct foreign *format, struct cursor head)
{
	if (format->floats)
		return memmem(head.base, MIN(head.length, NEAR_START_SIZE), format->bytes,
			      format->size);
	return cursor_match(&head, format->bytes, format->size);
}

const char *
foreign_explain(const struct input *input)
{
#ifndef HAVE_babeltrace2
	if (input_session(input))
		return "a CTF trace, but this build was made without libbabeltrace2; "
		       "install that library and build again";
#endif
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (matches(&formats[i], input_head(input)))
			return formats[i].explanation;
	return NULL;
}

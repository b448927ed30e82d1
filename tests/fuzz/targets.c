/*
 * usage: fuzzer --target=NAME [--trace=FILE] [--stacks=FOLDER] [--scratch=FILE] [--command=N]
 *		 [--verbose] [LIBFUZZER-OPTION]... PATH...
 *
 * A reader's input is a trace as it stands, so what the fuzzer finds can be given to the program.
 * A hash of it picks one of the commands below, unless --command does; --verbose says which.
 * The targets that read no trace ask about --trace. Those that name frames use the recordings and
 * the symfs in --stacks, which tests/fuzz/seed makes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/analysis/offcpu/own_function.h"
#include "lib/analysis/statements/syntax.h"
#include "lib/read/evtr/printf.h"
#include "lib/symbols/demangle.h"
#include "tests/fuzz/program.h"
#include "tests/support/scripted_machine.h"
#include "tests/support/tool.h"

#define MAX_WORDS 16
#define TAR_BLOCK 512
#define TAR_CHECKSUM 148
#define TAR_MAGIC 257

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

struct job {
	unsigned weight; /* pictures are slow, and so rare */
	enum output_kind output;
	const char *words[MAX_WORDS];
};

/* These words stand for a job's trace, and for the file that --scratch names. */
static const char INPUT[] = "INPUT", SCRATCH[] = "SCRATCH";

static const struct job jobs[] = {
	{ 40, OUTPUT_TEXT, { "show" } },
	{ 30, OUTPUT_JSON, { "show", "--format=json" } },
	{ 6, OUTPUT_TEXT, { "show", "-i-1ms:", "--thread=*a*", "--time=absolute" } },
	{ 4, OUTPUT_TEXT, { "show", "-f*s*", "--cpu=0", "--time=relative", "--hz=3" } },
	{ 6, OUTPUT_TEXT, { "summary" } },
	{ 2, OUTPUT_JSON, { "summary", "--format=json" } },
	{ 20, OUTPUT_TEXT, { "stats" } },
	{ 6, OUTPUT_TEXT, { "stats", "threads", "--columns=all" } },
	{ 3, OUTPUT_JSON, { "stats", "threads", "--format=json", "-i1us:+1s" } },
	{ 3, OUTPUT_TEXT, { "stats", "processes", "--format=markdown" } },
	{ 3, OUTPUT_TEXT, { "stats", "cpus", "--columns=all" } },
	{ 3, OUTPUT_TEXT, { "stats", "latency", "--by=name" } },
	{ 3, OUTPUT_TEXT, { "stats", "waits", "--columns=all" } },
	{ 4, OUTPUT_TEXT, { "stats", "causes", "--format=csv" } },
	{ 3, OUTPUT_JSON, { "stats", "locks", "--format=json" } },
	{ 4, OUTPUT_TEXT, { "stats", "reasons" } },
	{ 2, OUTPUT_JSON, { "stats", "reasons", "--by=cgroup", "--format=json" } },
	{ 2, OUTPUT_TEXT, { "stats", "threads", "--by=cgroup", "--cgroup=/*" } },
	{ 3, OUTPUT_TEXT, { "stats", "parallelism" } },
	{ 3, OUTPUT_TEXT, { "stats", "spans", "--columns=all" } },
	{ 2, OUTPUT_TEXT, { "stats", "spans", "--begin=*wak*", "--end=*switch*", "-i2us:" } },
	{ 3, OUTPUT_TEXT, { "stats", "timers", "--columns=all" } },
	{ 3, OUTPUT_TEXT, { "stats", "power" } },
	{ 4, OUTPUT_JSON, { "stats", "--format=json", "-i2us:-2us" } },
	{ 2, OUTPUT_TEXT, { "-f", INPUT, "stats" } },
	{ 1, OUTPUT_TEXT, { "-f", INPUT, "stats", "reasons", "--by=name" } },
	{ 3, OUTPUT_TEXT, { "stats", "wakers" } },
	{ 3, OUTPUT_TEXT, { "stats", "irqs" } },
	{ 3, OUTPUT_TEXT, { "stats", "syscalls" } },
	{ 3, OUTPUT_TEXT, { "stats", "counters" } },
	{ 3, OUTPUT_TEXT, { "stats", "events" } },
	{ 3, OUTPUT_TEXT, { "stats", "states" } },
	{ 2, OUTPUT_TEXT, { "stats", "integer", "depth" } },
	{ 2, OUTPUT_TEXT, { "stats", "completion", "io", "Start", "Done" } },
	{ 4, OUTPUT_TEXT, { "why" } },
	{ 3, OUTPUT_JSON, { "why", "--thread=7", "--steps", "--format=json" } },
	{ 2, OUTPUT_TEXT, { "why", "--begin=*wak*", "--end=*switch*" } },
	{ 3, OUTPUT_TEXT, { "why", "--span=*" } },
	{ 1, OUTPUT_XML, { "why", "-o-" } },
	{ 1, OUTPUT_XML, { "why", "--thread=7", "-o-" } },
	{ 3, OUTPUT_JSON, { "export", "chrome" } },
	{ 2, OUTPUT_JSON, { "export", "statemap" } },
	{ 2, OUTPUT_JSON, { "export", "statemap", "--by=thread" } },
	{ 2, OUTPUT_TEXT, { "export", "vcd", "-o-" } },
	{ 6, OUTPUT_TEXT, { "export", "folded" } },
	{ 3, OUTPUT_TEXT, { "export", "folded", "--wakers", "-i1us:" } },
	{ 2, OUTPUT_TEXT, { "stats", "sleeps" } },
	{ 3, OUTPUT_XML, { "flame", "-o-", "--wakers" } },
	{ 1, OUTPUT_XML, { "-f", INPUT, "flame", "-o-", "--state=waiting,blocked" } },
	{ 2, OUTPUT_TEXT, { "export", "sqlite", "-o", SCRATCH } },
	{ 3, OUTPUT_BINARY, { "export", "evtr" } },
	{ 3, OUTPUT_BINARY, { "export", "perfetto" } },
	{ 2, OUTPUT_BINARY, { "export", "perfetto", "-i1us:", "--cpu=0" } },
	{ 3, OUTPUT_BINARY, { "export", "evtr", "-i2us:-2us" } },
	{ 4, OUTPUT_XML, { "svg", "-o-" } },
	{ 2, OUTPUT_XML, { "svg", "-o-", "--worst" } },
	{ 1, OUTPUT_XML, { "svg", "-o-", "--mark=*", "--group=process", "-i:1ms" } },
	{ 1, OUTPUT_XML, { "svg", "-o-", "--counter=page-faults", "--group=name" } },
	{ 1, OUTPUT_XML, { "svg", "-o-", "--group=cgroup", "--begin=*wak*", "--end=*switch*" } },
	{ 2, OUTPUT_TEXT, { "report", "-o-" } },
};

static struct {
	const char *trace, *command, *stacks, *scratch;
	bool verbose;
} given;

static const struct job *
pick_job(const uint8_t *bytes, size_t size)
{
	const struct job *job = jobs;
	unsigned long total = 0;

	if (given.command)
		return &jobs[strtoul(given.command, NULL, 10) % G_N_ELEMENTS(jobs)];
	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
		total += jobs[i].weight;
	for (unsigned long lot = crc32_z(0, bytes, size) % total; lot >= job->weight; job++)
		lot -= job->weight;
	return job;
}

/* `interval` may be NULL. */
static void
run_job(const struct job *job, const char *trace, const char *interval)
{
	const char *words[4 + MAX_WORDS] = { "-f", trace, "-i", interval };
	const char **next = words + (interval ? 4 : 2);

	for (const char *const *word = job->words; *word; word++)
		*next++ = *word == INPUT ? trace : *word == SCRATCH ? given.scratch : *word;
	*next = NULL;
	if (given.verbose) {
		g_autofree char *line = g_strjoinv(" ", (char **)job->words);

		dprintf(STDERR_FILENO, "--command=%td: %s\n", job - jobs, line);
	}
	program_run(words, job->output);
}

static void
fuzz_trace(const uint8_t *bytes, size_t size)
{
	run_job(pick_job(bytes, size), program_input(bytes, size), NULL);
}

static void
fuzz_machine(const uint8_t *bytes, size_t size)
{
	g_autoptr(GString) trace = scripted_machine_trace(bytes, size);

	run_job(pick_job(bytes, size), program_input((const uint8_t *)trace->str, trace->len),
		NULL);
}

/* Checksums are mended first, or no change to a tar's header would get past libarchive. */
static void
fuzz_archive(const uint8_t *bytes, size_t size)
{
	g_autofree uint8_t *copy = g_memdup2(bytes, size);

	for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK) {
		uint8_t *header = copy + at;
		unsigned sum = 0;

		if (memcmp(header + TAR_MAGIC, "ustar", 5) != 0)
			continue;
		memset(header + TAR_CHECKSUM, ' ', 8);
		for (size_t i = 0; i < TAR_BLOCK; i++)
			sum += header[i];
		snprintf((char *)header + TAR_CHECKSUM, 7, "%06o", sum & 0777777);
	}
	fuzz_trace(copy, size);
}

/* The input is a format, a NUL, and the arguments. */
static void
fuzz_printf(const uint8_t *bytes, size_t size)
{
	static struct evtr_strings strings;
	g_autofree char *text = g_strndup((const char *)bytes, size);
	const size_t skipped = MIN(strlen(text) + 1, size);
	struct printf_format format;

	evtr_strings_define(&strings, EVTR_ARGUMENTS, 1, cursor_over("a\033\xc3\xa4\xff", 5, false),
			    0);
	printf_compile(&format, text);
	for (enum word_size word = 0; word < WORD_SIZES; word++) {
		const size_t needed = format.data_size[word];
		g_autofree uint8_t *probe = g_malloc0(PROBE_HEAD_SIZE + needed);
		uint8_t *data = probe + PROBE_HEAD_SIZE;
		const struct arguments arguments = { &format, &strings, data, word };
		g_autoptr(GString) out = g_string_new(NULL);

		memcpy(data, bytes + skipped, MIN(needed, size - skipped));
		printf_append(out, &arguments, true);
		forbid(text_fault(out->str, out->len));
		printf_append(out, &arguments, false);
	}
	printf_clear(&format);
}

static const char *
look_up(void *self G_GNUC_UNUSED, const char *variable)
{
	return *variable == 'u' ? NULL : *variable == 's' ? "\"text\"" : "7";
}

static void
fuzz_statement(const uint8_t *bytes, size_t size)
{
	const struct scope scope = { NULL, look_up };
	g_autofree char *text = g_strndup((const char *)bytes, size);
	g_autoptr(GString) variable = g_string_new(NULL);
	g_autoptr(GString) again = g_string_new(NULL);
	g_autoptr(GString) constructor = g_string_new(NULL);
	g_autoptr(GString) spelling = g_string_new(NULL);
	struct value value = { .constructor = constructor, .text = spelling };

	if (!statement_parse(text, &scope, variable, &value))
		return;

	const char *canonical = variable->str;

	require(statement_take_variable(&canonical, &scope, again) &&
			g_string_equal(variable, again),
		"a variable's canonical spelling reads as another");
}

static void
ask_causes(const char *option, const uint8_t *bytes, size_t size)
{
	program_run((const char *[]){ "-f", given.trace, "stats", "causes", option,
				      program_input(bytes, size), NULL },
		    OUTPUT_TEXT);
}

static void
fuzz_rules(const uint8_t *bytes, size_t size)
{
	ask_causes("--rules", bytes, size);
}

static void
fuzz_kallsyms(const uint8_t *bytes, size_t size)
{
	ask_causes("--kallsyms", bytes, size);
}

static void
fold(const char *trace, const char *symfs)
{
	g_autofree char *folder = g_build_filename(given.stacks, symfs, NULL);

	program_run((const char *[]){ "-f", trace, "export", "folded", "--symfs", folder, NULL },
		    OUTPUT_TEXT);
}

/* The input is a recording whose program is at hand, so that its stacks are unwound. */
static void
fuzz_unwind(const uint8_t *bytes, size_t size)
{
	fold(program_input(bytes, size), "symfs");
}

/* The input takes the place of a file in a symfs. */
static void
fold_with_file(const char *trace, const char *file, const uint8_t *bytes, size_t size)
{
	g_autofree char *recording = g_build_filename(given.stacks, trace, NULL);
	g_autofree char *link = g_build_filename(given.stacks, "fuzzed", file, NULL);

	unlink(link);
	require(symlink(program_input(bytes, size), link) == 0, "--stacks lacks a folder");
	fold(recording, "fuzzed");
}

static void
fuzz_elf(const uint8_t *bytes, size_t size)
{
	fold_with_file("ledger.perf.data", "usr/local/bin/ledger", bytes, size);
}

static void
fuzz_jit_map(const uint8_t *bytes, size_t size)
{
	fold_with_file("jit.perf.data", "tmp/perf-7.map", bytes, size);
}

static void
fuzz_symbol(const uint8_t *bytes, size_t size)
{
	g_autofree char *symbol = g_strndup((const char *)bytes, size);
	const char *name = name_text(demangle(symbol));

	g_free(bare_function_name(name ? name : ""));
}

static void
fuzz_interval(const uint8_t *bytes, size_t size)
{
	g_autofree char *text = g_strndup((const char *)bytes, size);

	run_job(pick_job(bytes, size), given.trace, text);
}

/* None of these names a file to read or write. */
static bool
is_harmless(const char *word)
{
	static const char *const options[] = {
		"--by=",	"--columns=", "--counter=", "--cpu=",	  "--event=",
		"--fail-if=",	"--format=",  "--group=",   "--hz=",	  "--idle=",
		"--interval=",	"--machine=", "--mark=",    "--pid=",	  "--sort=",
		"--max-sleep=", "--text=",    "--theme=",   "--thread=",  "--time=",
		"--title=",	"--top=",     "--width=",   "--worst=",	  "--begin=",
		"--end=",	"--span=",    "--cgroup=",  "--fail-on=", "--state=",
		"--steps",	"--wakers",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
		if (g_str_has_prefix(word, options[i]))
			return true;
	return *word != '-';
}

/* The input is a command and its arguments, one a line. */
static void
fuzz_options(const uint8_t *bytes, size_t size)
{
	static const char *const printers[] = { "show", "stats", "summary", "why", NULL };
	g_autofree char *text = g_strndup((const char *)bytes, size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_WORDS);
	const char *words[4 + MAX_WORDS] = { "-f", given.trace };
	const bool draws = g_strcmp0(lines[0], "svg") == 0 || g_strcmp0(lines[0], "flame") == 0;
	size_t count = 2;

	if (!lines[0] || !(draws || g_strv_contains(printers, lines[0])))
		return;
	for (char **line = lines; *line; line++)
		if (**line && is_harmless(*line))
			words[count++] = *line;
	words[count] = draws ? "-o-" : NULL;
	program_run(words, draws ? OUTPUT_XML : OUTPUT_TEXT);
}

/* The readers differ only in their seeds, which tests/fuzz/seed makes. */
static const struct target {
	const char *name;
	void (*run)(const uint8_t *bytes, size_t size);
} targets[] = {
	{ "evtr", fuzz_trace },		{ "tracedat", fuzz_trace },
	{ "perf", fuzz_trace },		{ "text", fuzz_trace },
	{ "perfetto", fuzz_trace },	{ "statemap", fuzz_trace },
	{ "archive", fuzz_archive },	{ "ctf", fuzz_archive },
	{ "printf", fuzz_printf },	{ "statement", fuzz_statement },
	{ "rules", fuzz_rules },	{ "kallsyms", fuzz_kallsyms },
	{ "interval", fuzz_interval },	{ "options", fuzz_options },
	{ "unwind", fuzz_unwind }, { "elf", fuzz_elf }, { "jit", fuzz_jit_map }, { "symbol", fuzz_symbol },
	{ "machine", fuzz_machine },
}, *target;

int
LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv)
{
	tool_start(*argv);
	given.trace = tool_setting("--trace=", NULL);
	given.stacks = tool_setting("--stacks=", NULL);
	given.scratch = tool_setting("--scratch=", NULL);
	given.command = tool_setting("--command=", NULL);
	given.verbose = tool_has("--verbose");
	for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
		if (strcmp(targets[i].name, tool_setting("--target=", "")) == 0)
			target = &targets[i];
	require(target != NULL, "--target= names no target");
	program_prepare();
	if (target->run == fuzz_archive)
		program_follow_children();
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size)
		target->run(bytes, size);
	return 0;
}

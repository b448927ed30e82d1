#include "tests/support/scenario.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/names.h"
#include "lib/base/ticks.h"

#define START_NS (100 * NS_PER_SECOND)
#define SCENARIO_CPUS 1024
#define DEFAULT_PRIORITY 120
/* A priority lies among the names, under its tid with this bit. */
#define PRIORITY_KEY (UINT64_C(1) << 40)

bool
step_is(const struct step *step, const char *event)
{
	return strcmp(step->event, event) == 0;
}

const char *
step_text(const struct step *step, const char *key, const char *otherwise)
{
	const size_t length = strlen(key);

	for (char **word = step->words; *word; word++)
		if (strncmp(*word, key, length) == 0 && (*word)[length] == '=')
			return *word + length + 1;
	return otherwise;
}

bool
step_matches(const struct step *step, const char *event)
{
	g_autofree char *named = g_strjoin(" ", step->event, step_text(step, "name", ""), NULL);

	return step_is(step, event) || strcmp(named, event) == 0;
}

int64_t
step_number(const struct step *step, const char *key, int64_t otherwise)
{
	const char *text = step_text(step, key, NULL);

	return text ? (int64_t)strtoull(text, NULL, 0) : otherwise;
}

static int64_t
plain_field(const struct step *step, const char *key, int64_t otherwise)
{
	if (strcmp(key, "task") == 0)
		return (int64_t)step->task;
	if (strcmp(key, "target") == 0 || strcmp(key, "from") == 0)
		return step_number(step, key, step->cpu);
	return step_number(step, key, strcmp(key, "old") == 0 ? (int64_t)step->task : otherwise);
}

int64_t
step_field(const struct step *step, const char *key, int64_t otherwise)
{
	if (*key == '%') {
		const char *prio = g_hash_table_lookup(
			step->names,
			GSIZE_TO_POINTER(PRIORITY_KEY | (uint64_t)plain_field(step, key + 1, 0)));

		return step_number(step, "prio", prio ? strtoll(prio, NULL, 0) : DEFAULT_PRIORITY);
	}
	return plain_field(step, key, otherwise);
}

unsigned
step_context_flags(const struct step *step)
{
	const char *context = step_text(step, "in", "");

	return strcmp(context, "hardirq") == 0 ? 0x08 : strcmp(context, "softirq") == 0 ? 0x10 : 0;
}

GStrv
step_frames(const struct step *step)
{
	return g_strsplit(step_text(step, "frames", ""), ",", -1);
}

const char *
step_name(const struct step *step, uint64_t tid)
{
	const char *name = g_hash_table_lookup(step->names, GSIZE_TO_POINTER(tid));
	g_autofree char *plain =
		tid ? g_strdup_printf("t%" PRIu64, tid) : g_strdup_printf("swapper/%u", step->cpu);

	return name ? name : text_intern(plain);
}

static void
copy_name(void *tid, void *name, void *into)
{
	g_hash_table_insert(into, tid, name);
}

/* A name may hold C escapes, such as \033. */
static GHashTable *
with_name(GHashTable *names, const char *tid, const char *name)
{
	GHashTable *renamed = g_hash_table_new(NULL, NULL);

	g_hash_table_foreach(names, copy_name, renamed);
	g_hash_table_insert(renamed, GSIZE_TO_POINTER(strtoull(tid, NULL, 0)), g_strcompress(name));
	return renamed;
}

static struct step
parse_step(char **words, GHashTable *names, uint64_t current[SCENARIO_CPUS])
{
	struct step step = { .event = words[2], .words = words + 3, .names = names };
	uint64_t cpu;

	if (!duration_parse(words[0], &step.ns) || !g_str_has_prefix(words[1], "cpu") ||
	    !g_ascii_string_to_unsigned(words[1] + 3, 10, 0, SCENARIO_CPUS - 1, &cpu, NULL))
		tool_die("scenario: bad time or CPU: %s %s", words[0], words[1]);
	step.ns += START_NS;
	step.cpu = (unsigned)cpu;
	step.task = (uint64_t)step_number(&step, step_is(&step, "switch") ? "prev" : "task",
					  (int64_t)current[cpu]);
	if (step_is(&step, "switch"))
		current[cpu] = (uint64_t)step_number(&step, "next", 0);
	return step;
}

const struct scenario *
scenario_read(void)
{
	static struct scenario scenario;
	static GPtrArray *kept; /* so that a leak checker finds everything */
	uint64_t current[SCENARIO_CPUS] = { 0 };
	GArray *steps = g_array_new(FALSE, FALSE, sizeof(struct step));
	GHashTable *names = g_hash_table_new(NULL, NULL);
	g_autofree char *line = NULL;
	size_t capacity = 0;

	kept = g_ptr_array_new();
	g_ptr_array_add(kept, names);
	while (getline(&line, &capacity, stdin) > 0) {
		char **words;
		int count;

		if (!*g_strstrip(line) || *line == '#')
			continue;
		if (!g_shell_parse_argv(line, &count, &words, NULL) || count < 3)
			tool_die("scenario: cannot read: %s", line);
		g_ptr_array_add(kept, words);
		if (strcmp(words[0], "thread") == 0) {
			names = with_name(names, words[1], words[2]);
			if (words[3])
				g_hash_table_insert(names,
						    GSIZE_TO_POINTER(PRIORITY_KEY |
								     strtoull(words[1], NULL, 0)),
						    words[3]);
			g_ptr_array_add(kept, names);
			continue;
		}

		const struct step step = parse_step(words, names, current);

		scenario.cpus = MAX(scenario.cpus, step.cpu + 1);
		g_array_append_val(steps, step);
	}
	scenario.count = steps->len;
	scenario.steps = (struct step *)g_array_free(steps, FALSE);
	return &scenario;
}

/*
 * usage: damage ROUNDS FILE...
 *
 * Gives evtranalyze ROUNDS damaged copies of each file, the same ones every time: of every twelve,
 * the first three are cut short and the rest have bytes changed. The copies go to the commands
 * below in turn. Each run must end in time, with status 0 or 1, and keep the invariants of
 * invariants.h. One that does not is printed, and its copy is left in the current folder.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/support/invariants.h"
#include "tests/support/tool.h"

#define CHANGES 4
#define HEADER_SIZE 4096

static const struct {
	const char *words;
	enum output_kind output;
} commands[] = {
	{ "show --format json", OUTPUT_JSON },
	{ "stats --format json", OUTPUT_JSON },
	{ "svg -o - --mark '*'", OUTPUT_XML },
	{ "show", OUTPUT_TEXT },
	{ "stats", OUTPUT_TEXT },
	{ "svg -o -", OUTPUT_XML },
	{ "why -o -", OUTPUT_XML },
};

/* Much of a binary trace is padding, so a run of zeros is passed over. */
static size_t
pick_place(GRand *random, const char *bytes, size_t size)
{
	const size_t reach = g_rand_boolean(random) ? size : MIN(size, HEADER_SIZE);
	const size_t first = g_rand_int(random) % reach;
	size_t place = first;

	while (place < size && !bytes[place])
		place++;
	return place == size ? first : MIN(place + g_rand_int(random) % 4, size - 1);
}

/* Changes some bytes. A byte copied from elsewhere in the file is likely to mean something. */
static void
change_bytes(GRand *random, char *bytes, size_t size)
{
	for (unsigned i = 0; i < CHANGES; i++) {
		const size_t place = pick_place(random, bytes, size);
		const uint32_t drawn = g_rand_int(random);

		bytes[place] = (char)(i % 2 ? (uint8_t)drawn : (uint8_t)bytes[drawn % size]);
	}
}

static GString *
slurp(const char *path)
{
	g_autofree char *bytes = NULL;
	size_t size;

	if (!g_file_get_contents(path, &bytes, &size, NULL))
		tool_die("cannot read %s", path);
	return g_string_new_len(bytes, (gssize)size);
}

/* Gives the program's status, or -1 after printing what is wrong. */
static int
try_copy(const char *copy, size_t command)
{
	g_autofree char *quoted = g_shell_quote(copy);
	g_autofree char *line =
		g_strdup_printf("timeout 60 evtranalyze -f %s %s >damage.out 2>damage.err", quoted,
				commands[command].words);
	const int ending = system(line);
	const int status = WIFEXITED(ending) ? WEXITSTATUS(ending) : -1;
	g_autoptr(GString) output = slurp("damage.out");
	g_autoptr(GString) messages = slurp("damage.err");
	const char *fault = status == 0 || status == 1
				    ? messages_fault(messages->str, messages->len, status)
				    : "it crashed, hung or leaked";

	if (!fault)
		fault = output_fault(output->str, output->len, commands[command].output);
	if (!fault)
		return status;
	printf("%s: status %d: %s\n%s", line, status, fault, messages->str);
	return -1;
}

/* Tries each damaged copy, and counts in `noticed` those that the program reported. */
static bool
try_file(const char *path, unsigned rounds, unsigned *noticed)
{
	g_autoptr(GString) whole = slurp(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
	bool survived = true;

	if (!whole->len)
		tool_die("%s is empty", path);
	for (unsigned round = 0; round < rounds; round++) {
		g_autofree char *copy = g_strdup_printf("%s.%u", name, round);
		g_autofree char *bytes = g_memdup2(whole->str, whole->len);
		const bool cuts = round % 12 < 3;
		const size_t size = cuts ? g_rand_int(random) % whole->len : whole->len;

		if (!cuts)
			change_bytes(random, bytes, size);
		if (!g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
					      0666, NULL))
			tool_die("cannot write %s", copy);

		const int status = try_copy(copy, round % G_N_ELEMENTS(commands));

		*noticed += status == 1;
		survived &= status >= 0;
		if (status >= 0)
			remove(copy);
	}
	return survived;
}

int
main(int argc, char **argv)
{
	unsigned noticed = 0;
	bool survived = true;

	if (argc < 3)
		tool_die("usage: damage ROUNDS FILE...");
	for (int i = 2; i < argc; i++)
		survived &= try_file(argv[i], (unsigned)strtoul(argv[1], NULL, 10), &noticed);
	if (survived && !noticed)
		tool_die("no damage was noticed, so perhaps none was done");
	return !survived;
}

#include "cmd/offcpu_options.h"

#include "lib/base/put.h"
#include "lib/read/readers.h"

#define PIECE_SIZE (256 * 1024)
/* A kernel with every module has about 30 MB of symbols. */
#define MAX_TEXT_SIZE (128 * 1024 * 1024)

/* Reads a file as a trace is read: it may be compressed or a pipe, and no output replaces it. */
static GString *
read_text(const char *path, GError **err)
{
	g_autoptr(Input) input = input_open(path, reader_exists, err);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t got = PIECE_SIZE; input && got == PIECE_SIZE && text->len <= MAX_TEXT_SIZE;) {
		char *to = put_room(text, PIECE_SIZE);

		got = input_read(input, text->len, to, PIECE_SIZE);
		put_done(text, to + got);
	}
	if (input && input_fault(input))
		error_set(err, ERROR_FAILED, "%s", input_fault(input)->message);
	else if (input && !input_head(input).length)
		error_set(err, ERROR_FAILED, "it is a trace of several files");
	else if (text->len > MAX_TEXT_SIZE)
		error_set(err, ERROR_FAILED, "larger than 128 MiB");
	else if (input)
		return g_steal_pointer(&text);
	return NULL;
}

bool
set_rules(void *rules_pointer, const struct option_spec *spec G_GNUC_UNUSED, const char *path,
	  GError **err)
{
	struct rules **rules = rules_pointer;
	g_autoptr(GString) text = read_text(path, err);

	if (!*rules)
		*rules = rules_new();
	if (text && rules_add(*rules, text->str, text->len, err))
		return true;
	g_prefix_error(err, "%s: ", path);
	return false;
}

bool
set_kallsyms(void *symbols_pointer, const struct option_spec *spec G_GNUC_UNUSED, const char *path,
	     GError **err)
{
	struct symbols **symbols = symbols_pointer;
	g_autoptr(GString) text = read_text(path, err);

	g_clear_pointer(symbols, symbols_free);
	if (text && (*symbols = symbols_parse(text->str, text->len)))
		return true;
	error_set(err, ERROR_FAILED,
		  "no function has an address there; copy /proc/kallsyms as root");
	g_prefix_error(err, "%s: ", path);
	return false;
}

bool
set_folder(void *pointer, const struct option_spec *spec, const char *path, GError **err)
{
	*(const char **)pointer = path;
	return g_file_test(path, G_FILE_TEST_IS_DIR) ||
	       fail(err, "--%s %s: there is no such folder", spec->name, path);
}

bool
set_duration(void *ns, const struct option_spec *spec, const char *value, GError **err)
{
	return (duration_parse(value, ns) && *(uint64_t *)ns) ||
	       misuse(err, "--%s %s: write a duration with its unit, as in 5ms", spec->name, value);
}

void
offcpu_options_clear(struct analysis_options *options)
{
	g_clear_pointer(&options->rules, rules_free);
	g_clear_pointer(&options->symbols, symbols_free);
}

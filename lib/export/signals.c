#include "lib/export/signals.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"

/* GTKWave's flags for the rows that follow. */
#define SAVE_TEXT "@20"
#define SAVE_WIRE "@28"
#define SAVE_OPEN_GROUP "@800200"
#define SAVE_CLOSE_GROUP "@1000200"
/* Its zoom says how long a frame of 200 pixels is, and about this many fit beside the names. */
#define WAVE_FRAMES 4

static void
append_file_name(GString *save, const char *key, const char *path)
{
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *safe = text_safe(base);

	g_string_append_printf(save, "[%s] \"./%s\"\n", key, safe);
}

/* Given both names, GTKWave finds the dump beside the save file, wherever they are moved. */
static void
begin_save_file(GString *save, const struct export_request *request, struct range window)
{
	const double frame_ns = (double)MAX(range_length(window), WAVE_FRAMES) / WAVE_FRAMES;

	append_file_name(save, "dumpfile", request->path);
	append_file_name(save, "savefile", request->companion_path ? request->companion_path : "");
	g_string_append_printf(save, "[timestart] %" PRIu64 "\n[size] 1400 900\n", window.begin);
	g_string_append_printf(save, "*%.3f -1\n[signals_width] 320\n", -log2(frame_ns));
}

void
signals_begin(struct signals *signals, const struct export_job *job, struct range window)
{
	*signals = (struct signals){ job->out, job->companion, g_string_new(NULL), 0 };
	g_string_append(job->out, "$version evtranalyze " VERSION " $end\n$timescale 1ns $end\n");
	begin_save_file(job->companion, job->request, window);
}

void
signals_end(struct signals *signals)
{
	g_string_append(signals->vcd, "$enddefinitions $end\n");
	g_string_free(signals->path, TRUE);
}

/*
 * Viewers take dots, colons and brackets for scopes and bit ranges, and GTKWave stops reading at a
 * byte that is not ASCII.
 */
static char *
identifier(const char *name)
{
	g_autofree char *valid = g_utf8_make_valid(name, -1);
	GString *text = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at))
		g_string_append_c(text, g_ascii_isalnum(*at) || *at == '-' ? *at : '_');
	return g_string_free(text, FALSE);
}

void
signals_open_scope(struct signals *signals, const char *name)
{
	g_autofree char *safe = identifier(name);

	g_string_append_printf(signals->vcd, "$scope module %s $end\n", safe);
	g_string_append_printf(signals->save, SAVE_OPEN_GROUP "\n-%s\n", safe);
	g_string_append_printf(signals->path, "%s.", safe);
}

void
signals_close_scope(struct signals *signals)
{
	GString *path = signals->path;

	g_string_truncate(path, path->len - 1);

	const char *dot = strrchr(path->str, '.'), *name = dot ? dot + 1 : path->str;

	g_string_append(signals->vcd, "$upscope $end\n");
	g_string_append_printf(signals->save, SAVE_CLOSE_GROUP "\n-%s\n", name);
	g_string_truncate(path, (size_t)(name - path->str));
}

/* Spells a code with the characters from '%' on, so that it starts no $keyword or #time. */
static struct code
code_of(uint32_t number)
{
	const unsigned base = '~' - '%' + 1;
	struct code code = { 0 };

	do {
		code.text[code.length++] = (char)('%' + number % base);
		number /= base;
	} while (number);
	return code;
}

static struct code
add(struct signals *signals, const char *type, const char *flags, const char *name)
{
	g_autofree char *safe = identifier(name);
	const struct code code = code_of(signals->count++);

	g_string_append_printf(signals->vcd, "$var %s 1 %s %s $end\n", type, code.text, safe);
	g_string_append_printf(signals->save, "%s\n%s%s\n", flags, signals->path->str, safe);
	return code;
}

struct code
signals_add_text(struct signals *signals, const char *name)
{
	return add(signals, "string", SAVE_TEXT, name);
}

struct code
signals_add_wire(struct signals *signals, const char *name)
{
	return add(signals, "wire", SAVE_WIRE, name);
}

void
append_signal_text(GString *out, const char *text)
{
	g_autofree char *safe = text_safe(text);

	for (const char *at = safe; *at; at++) {
		if (g_ascii_isgraph(*at) && *at != '\\' && *at != '$')
			g_string_append_c(out, *at);
		else
			g_string_append_printf(out, "\\%03o", (unsigned char)*at);
	}
}

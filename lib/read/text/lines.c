#include "lib/read/text/lines.h"

#define ESCAPE '\x1b'

static bool
is_systrace_page(struct token text)
{
	while (text.length && g_ascii_isspace(*text.at))
		text = token_between(text.at + 1, token_end(text));
	return token_starts(text, "<") && !token_starts(text, "<idle>") &&
	       !token_starts(text, "<...>") &&
	       (token_find(text, "Android System Trace</title>") ||
		token_find(text, "<script class=\"trace-data\"") ||
		token_find(text, "var linuxPerfData = \""));
}

void
cutter_init(struct cutter *cutter, struct cursor head, struct input *input)
{
	g_autofree char *start = g_malloc(MAX_LINE_LENGTH);
	struct source *source = source_new(head, input);
	const struct token text = { start, source_read(source, start, MAX_LINE_LENGTH) };

	*cutter = (struct cutter){
		.source = source,
		.is_page = is_systrace_page(text),
		.bare_returns = !token_find(text, "\n"),
		.unused = g_byte_array_sized_new(1),
	};
	cutter->bare_returns &= token_find(text, "\r") != NULL;
	cutter_rewind(cutter);
}

void
cutter_clear(struct cutter *cutter)
{
	source_free(cutter->source);
	g_byte_array_unref(cutter->unused);
}

void
cutter_rewind(struct cutter *cutter)
{
	source_rewind(cutter->source);
	g_byte_array_set_size(cutter->unused, 0);
	cutter->in_trace = cutter->in_long_line = false;
}

/* Of the line that `at` is in. */
static char *
line_start(char *begin, const char *at)
{
	char *newline = memrchr(begin, '\n', (size_t)(at - begin));

	return newline ? newline + 1 : begin;
}

/* Before the last event of these whole lines, whose stack may go on after them. */
static char *
cut_point(char *begin, char *end)
{
	for (char *line = end; line > begin;) {
		line = line_start(begin, line - 1);
		if (end - line > MAX_LINE_LENGTH)
			break;
		if (!line_is_frame(line) && *line != '\n' && *line != '\r')
			return line;
	}
	return end;
}

/* The first line that starts with `text`, after any spaces; else the chunk's end. */
static char *
find_line(const struct chunk *chunk, const char *text)
{
	for (char *at = chunk->at, *found;
	     (found = memmem(at, (size_t)(chunk->end - at), text, strlen(text)));
	     at = (char *)memchr(found, '\n', (size_t)(chunk->end - found)) + 1) {
		char *line = line_start(at, found);

		if (skip_spaces(line) == found)
			return line;
	}
	return chunk->end;
}

static void
keep_trace_of_page(struct cutter *cutter, struct chunk *chunk)
{
	if (!cutter->in_trace) {
		for (const char *start = find_line(chunk, "# tracer:"); chunk->at < start;)
			chunk->skipped += *chunk->at++ == '\n';
		cutter->in_trace = chunk->at < chunk->end;
	}

	char *end = find_line(chunk, "</script>");

	if (end < chunk->end) {
		chunk->end = end;
		chunk->last = true;
		chunk->unterminated = cutter->in_trace = false;
	}
}

/* Adds to the end of the chunk. */
static void
read_more(struct cutter *cutter, struct chunk *chunk)
{
	char *const fresh = chunk->end;
	const size_t got = source_read(cutter->source, fresh, CHUNK_READ);

	chunk->last = !got;
	chunk->end += got;
	for (size_t i = 0; cutter->bare_returns && i < got; i++)
		if (fresh[i] == '\r')
			fresh[i] = '\n';
	if (cutter->in_long_line) {
		char *newline = memchr(fresh, '\n', got);

		cutter->in_long_line = !newline;
		chunk->at = newline ? newline + 1 : chunk->end;
	}
}

struct chunk
cutter_next(struct cutter *cutter, char *buffer)
{
	struct chunk chunk = { .at = buffer, .end = buffer + cutter->unused->len };

	memcpy(buffer, cutter->unused->data, cutter->unused->len);
	g_byte_array_set_size(cutter->unused, 0);
	read_more(cutter, &chunk);

	char *const partial = line_start(chunk.at, chunk.end);

	if (!chunk.last && chunk.end - partial <= MAX_LINE_LENGTH) {
		char *cut = cut_point(chunk.at, partial);

		g_byte_array_append(cutter->unused, (guint8 *)cut, (guint)(chunk.end - cut));
		chunk.end = cut;
	} else if (partial < chunk.end) {
		*chunk.end++ = '\n';
		chunk.unterminated = chunk.last;
		cutter->in_long_line = !chunk.last;
	}
	if (cutter->is_page)
		keep_trace_of_page(cutter, &chunk);
	return chunk;
}

/* Past a sequence such as ESC [ 1;31 m, or NULL. grep --color also writes ESC [ K. */
static const char *
after_colour(const char *at)
{
	if (at[0] != ESCAPE || at[1] != '[')
		return NULL;
	for (at += 2; is_digit(*at) || *at == ';';)
		at++;
	return *at == 'm' || *at == 'K' ? at + 1 : NULL;
}

void
chunk_prepare(struct chunk *chunk)
{
	char *to = memchr(chunk->at, ESCAPE, (size_t)(chunk->end - chunk->at));

	chunk->has_tabs = memchr(chunk->at, '\t', (size_t)(chunk->end - chunk->at)) != NULL;
	if (!to)
		return;
	for (const char *from = to; from < chunk->end;) {
		const char *after = after_colour(from);

		if (after)
			from = after;
		else
			*to++ = *from++;
	}
	chunk->end = to;
}

static char *
unescape(char *line, const char *end)
{
	char *to = line;

	for (const char *from = line; from < end; from++) {
		from += from[0] == '\\' && from + 1 < end && strchr("\\\"'", from[1]);
		*to++ = *from;
	}
	return to;
}

static char *
trim(const char *line, char *end)
{
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	return end;
}

char *
chunk_trim_line(struct chunk *chunk, char *line, char *end)
{
	char *kept = trim(line, end);
	const struct token text = token_between(line, kept);
	const size_t ending = token_ends(text, "\\n\\") ? 3 : token_ends(text, "\\n\";") ? 4 : 0;

	if (ending) {
		kept = trim(line, unescape(line, kept - ending));
		chunk->escaped = true;
	}
	memset(kept, '\n', (size_t)(end - kept));
	return kept;
}

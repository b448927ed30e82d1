#include "lib/read/text/lines.h"

#include "lib/base/text.h"

#define ESCAPE '\x1b'

static bool
is_systrace_page(struct token text)
{
	text = token_trim(text);
	return token_starts(text, "<") && !token_starts(text, "<idle>") &&
	       !token_starts(text, "<...>") &&
	       (token_find(text, "Android System Trace</title>") ||
		token_find(text, "<script class=\"trace-data\"") ||
		token_find(text, "var linuxPerfData = \""));
}

void
chunker_init(struct chunker *chunker, struct cursor head, struct input *input)
{
	g_autofree char *start = g_malloc(MAX_LINE_LENGTH);
	struct source *source = source_new(head, input);
	const struct token text = { start, source_read(source, start, MAX_LINE_LENGTH) };

	*chunker = (struct chunker){
		.source = source,
		.is_page = is_systrace_page(text),
		.bare_returns = !token_find(text, "\n") && token_find(text, "\r"),
		.unused = g_byte_array_sized_new(1),
	};
	chunker_rewind(chunker);
}

void
chunker_clear(struct chunker *chunker)
{
	source_free(chunker->source);
	g_byte_array_unref(chunker->unused);
}

void
chunker_rewind(struct chunker *chunker)
{
	source_rewind(chunker->source);
	g_byte_array_set_size(chunker->unused, 0);
	chunker->in_trace = chunker->in_long_line = false;
}

/* Returns the start of the line that holds `at`. */
static char *
line_start(char *begin, const char *at)
{
	char *newline = find_last_byte(begin, '\n', (size_t)(at - begin));

	return newline ? newline + 1 : begin;
}

/*
 * Returns the start of the last event in these whole lines, since its stack may go on after them.
 */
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

/* Returns the first line that starts with `text` after any spaces, or else the chunk's end. */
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

/* Passes over the lines before the page's next trace, and returns their number. */
static size_t
skip_to_trace(struct chunker *chunker, struct chunk *chunk)
{
	size_t count = 0;

	if (chunker->in_trace)
		return 0;
	for (const char *start = find_line(chunk, "# tracer:"); chunk->at < start; count++) {
		char *end = memchr(chunk->at, '\n', (size_t)(start - chunk->at));

		if (chunker->dump)
			process_dump_take(chunker->dump, token_between(chunk->at, end));
		chunk->at = end + 1;
	}
	chunker->in_trace = chunk->at < chunk->end;
	if (chunker->in_trace)
		chunker->dump = NULL;
	return count;
}

/* The lines between two traces become blank, so that those after them keep their numbers. */
static void
keep_traces_of_page(struct chunker *chunker, struct chunk *chunk)
{
	chunk->skipped = skip_to_trace(chunker, chunk);

	struct chunk rest = *chunk;

	for (chunk->end = chunk->at; rest.at < rest.end;) {
		const size_t size = (size_t)(find_line(&rest, "</script>") - rest.at);

		if (chunk->end != rest.at)
			memmove(chunk->end, rest.at, size);
		rest.at += size;
		chunker->in_trace = rest.at == rest.end;

		const size_t blanks = skip_to_trace(chunker, &rest);

		memset(chunk->end + size, '\n', blanks);
		chunk->end += size + blanks;
	}
	chunk->unterminated &= chunker->in_trace;
}

/* Reads more text onto the end of the chunk. */
static void
read_more(struct chunker *chunker, struct chunk *chunk)
{
	char *const fresh = chunk->end;
	const size_t got = source_read(chunker->source, fresh, CHUNK_READ);

	chunk->last = !got;
	chunk->end += got;
	for (size_t i = 0; chunker->bare_returns && i < got; i++)
		if (fresh[i] == '\r')
			fresh[i] = '\n';
	if (chunker->in_long_line) {
		char *newline = memchr(fresh, '\n', got);

		chunker->in_long_line = !newline;
		chunk->at = newline ? newline + 1 : chunk->end;
	}
}

struct chunk
chunker_next(struct chunker *chunker, char *buffer)
{
	struct chunk chunk = { .at = buffer, .end = buffer + chunker->unused->len };

	memcpy(buffer, chunker->unused->data, chunker->unused->len);
	g_byte_array_set_size(chunker->unused, 0);
	read_more(chunker, &chunk);

	char *const partial = line_start(chunk.at, chunk.end);

	if (!chunk.last && chunk.end - partial <= MAX_LINE_LENGTH) {
		char *cut = cut_point(chunk.at, partial);

		g_byte_array_append(chunker->unused, (guint8 *)cut, (guint)(chunk.end - cut));
		chunk.end = cut;
	} else if (partial < chunk.end) {
		*chunk.end++ = '\n';
		chunk.unterminated = chunk.last;
		chunker->in_long_line = !chunk.last;
	}
	if (chunker->is_page)
		keep_traces_of_page(chunker, &chunk);
	return chunk;
}

/* Returns the end of a sequence such as ESC [ 1;31 m, or NULL. grep --color also writes ESC [ K. */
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

/* The text in chunks of whole lines, and each line without what saving it may have added. */
#pragma once

#include "lib/read/text/scan.h"
#include "lib/read/text/source.h"

#define MAX_LINE_LENGTH (64 * 1024)
#define CHUNK_READ (384 * 1024)
/* What a chunk's buffer must hold. */
#define CHUNK_ROOM (2 * MAX_LINE_LENGTH + CHUNK_READ + 1 + SCAN_SLACK)

struct chunk {
	char *at, *end;	   /* the lines not yet taken; each ends in '\n' */
	uint64_t skipped;  /* lines of a web page that came before these */
	bool last;	   /* no chunk follows */
	bool unterminated; /* the text ended without the last line's '\n' */
	bool has_tabs;
	bool escaped; /* a line taken was part of a JavaScript string */
};

struct cutter {
	struct source *source;
	bool is_page;	    /* HTML, with the trace somewhere inside */
	bool bare_returns;  /* lines end in '\r' alone */
	bool in_trace;	    /* of a page */
	bool in_long_line;  /* whose start has been handed on */
	GByteArray *unused; /* the end of the last read */
};

/* The arguments are those of source_new(). */
void cutter_init(struct cutter *cutter, struct cursor head, struct input *input);
void cutter_clear(struct cutter *cutter);
void cutter_rewind(struct cutter *cutter);
/* An event stays in one chunk with the lines of its stack. */
struct chunk cutter_next(struct cutter *cutter, char *buffer);

/* Drops colour codes, and looks for tabs. Call it before taking lines. */
void chunk_prepare(struct chunk *chunk);
char *chunk_trim_line(struct chunk *chunk, char *line, char *end);

/* The chunk is not empty. The byte after the line is '\n'. */
static inline struct token
chunk_take_line(struct chunk *chunk)
{
	char *const line = chunk->at, *end = memchr(line, '\n', (size_t)(chunk->end - line));

	chunk->at = end + 1;
	if (G_UNLIKELY(end > line && (end[-1] <= ' ' || end[-1] == '\\' || end[-1] == ';')))
		end = chunk_trim_line(chunk, line, end);
	return token_between(line, end);
}

/* "\tffffffff81c3a2b0 schedule+0x5a ([kernel.kallsyms])", as perf prints a frame. */
static inline bool
line_is_perf_frame(const char *line)
{
	uint64_t address;

	if (*line != '\t')
		return false;
	line = skip_spaces(line + 1);
	/* An id follows a thread with a name such as "dd", in a line that a tab indents. */
	return take_hex(&line, &address) && g_ascii_isspace(*line) &&
	       (*line == '\n' || !is_digit(*skip_spaces(line + 1)));
}

/* That, or " => schedule" as the kernel and trace-cmd do. */
static inline bool
line_is_frame(const char *line)
{
	return line_is_perf_frame(line) ||
	       memcmp(line + (*line == ' ' || *line == '\t'), "=> ", 3) == 0;
}

/*
 * Splits the text into chunks of whole lines, and strips what saving it may have added to each
 * line.
 */
#pragma once

#include "lib/base/fuzzing.h"
#include "lib/read/text/process_dump.h"
#include "lib/read/text/source.h"

#define MAX_LINE_LENGTH (64 * 1024)
#define CHUNK_READ SMALLER_IF_FUZZING(384 * 1024, 2048)
/* A chunk's buffer must have this size. */
#define CHUNK_ROOM (2 * MAX_LINE_LENGTH + CHUNK_READ + 1 + SCAN_SLACK)

struct chunk {
	char *at, *end;	   /* the lines not yet taken; each ends in '\n' */
	uint64_t skipped;  /* lines of a web page that came before these */
	bool last;	   /* no chunk follows */
	bool unterminated; /* the text ended without the last line's '\n' */
	bool has_tabs;
	bool escaped; /* a line taken was part of a JavaScript string */
};

struct chunker {
	struct source *source;
	bool is_page;		   /* HTML, with traces somewhere inside */
	bool bare_returns;	   /* lines end in '\r' alone */
	bool in_trace;		   /* the position is inside a page's trace */
	bool in_long_line;	   /* the start of this line is in an earlier chunk */
	GByteArray *unused;	   /* what the last read left over */
	struct process_dump *dump; /* if not NULL, it takes a page's lines up to the first trace */
};

/* Starts a chunker. The arguments are those of source_new(). */
void chunker_init(struct chunker *chunker, struct cursor head, struct input *input);
/* Frees the chunker's memory. */
void chunker_clear(struct chunker *chunker);
/* Goes back to the start of the text. */
void chunker_rewind(struct chunker *chunker);
/* Reads the next chunk into `buffer`. An event stays in one chunk with the lines of its stack. */
struct chunk chunker_next(struct chunker *chunker, char *buffer);

/* Drops colour codes, and looks for tabs. Call it before taking lines. */
void chunk_prepare(struct chunk *chunk);
/* Strips trailing spaces and JavaScript escapes from a line, and returns its new end. */
char *chunk_trim_line(struct chunk *chunk, char *line, char *end);

/* Returns the next line of a chunk that is not empty. The byte after the line is '\n'. */
static inline struct token
chunk_take_line(struct chunk *chunk)
{
	char *const line = chunk->at, *end = memchr(line, '\n', (size_t)(chunk->end - line));

	chunk->at = end + 1;
	if (G_UNLIKELY(end > line && (end[-1] <= ' ' || end[-1] == '\\' || end[-1] == ';')))
		end = chunk_trim_line(chunk, line, end);
	return token_between(line, end);
}

/* Recognises perf's frames, such as "\tffffffff81c3a2b0 schedule+0x5a ([kernel.kallsyms])". */
static inline bool
line_is_perf_frame(const char *line)
{
	uint64_t address;

	if (*line != '\t')
		return false;
	line = skip_spaces(line + 1);
	/*
	 * In a tab-indented event, a comm such as "dd" looks like an address, but a tid follows it.
	 */
	return take_hex(&line, &address) && g_ascii_isspace(*line) &&
	       (*line == '\n' || !is_digit(*skip_spaces(line + 1)));
}

/* Recognises perf's frames, and those such as " => schedule" from the kernel and trace-cmd. */
static inline bool
line_is_frame(const char *line)
{
	return line_is_perf_frame(line) ||
	       memcmp(line + (*line == ' ' || *line == '\t'), "=> ", 3) == 0;
}
